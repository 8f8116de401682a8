import numpy as np
import pytest

from symbolic_ibf.core.symbols import symbol
from symbolic_ibf.numeric import vectorise
from symbolic_ibf.syntax import parse_formula

x, y = symbol("x"), symbol("y")


@pytest.mark.parametrize(
    ("text", "function"),
    [
        ("abs(x - y)/(pi*(x^2 + y^2))", lambda x, y: abs(x - y) / (np.pi * (x * x + y * y))),
        ("(x + y)*abs(x + y) + 1/(x + y)/y", lambda x, y: (x + y) * abs(x + y) + 1 / (x + y) / y),
        ("log(abs(x))*y*3 + abs(x)", lambda x, y: np.log(abs(x)) * y * 3 + abs(x)),
    ],
)
@pytest.mark.parametrize("shapes", [((70, 1), (1, 90)), ((5000, 1), (5000, 3)), ((6000,), (6000,))])
def test_reusing_memory_spoils_neither_the_arguments_nor_a_shared_part(text, function, shapes):
    first, second = (np.random.default_rng(i).normal(size=shape) for i, shape in enumerate(shapes))
    first.flags.writeable = second.flags.writeable = False
    found = vectorise(parse_formula(text), [x, y], careful=False)(first, second)
    np.testing.assert_allclose(found, function(first, second), rtol=1e-10)
