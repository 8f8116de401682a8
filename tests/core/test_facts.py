import pytest
import sympy as sp

from symbolic_ibf.core.facts import Facts
from symbolic_ibf.core.functions import Phi
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.signs import ANY, NEGATIVE, NONNEGATIVE, POSITIVE
from symbolic_ibf.core.symbols import symbol

a, b, p, q, x, y = map(symbol, "abpqxy")
j = symbol("j", integer=True)
KNOWN = Facts().given(a > 0, b > a, p > 0, p < 1, q > 0, q < 1, j >= 0)


@pytest.mark.parametrize(
    ("expr", "signs"),
    [
        (b, POSITIVE),
        (p + q - p * q, POSITIVE),
        (1 - (1 - p) * (1 - q), POSITIVE),
        (sp.log(p), NEGATIVE),
        (sp.log(b / a), POSITIVE),
        (1 - sp.exp(-a), POSITIVE),
        (b**p - a**p, POSITIVE),
        (Phi(x + a) - Phi(x - a), POSITIVE),
        (sp.pi / 2 - sp.atan(x), POSITIVE),
        (x**2 - 2 * x * y + y**2, NONNEGATIVE),
        (x**2 - x * y + y**2 + 1, POSITIVE),
        (j, NONNEGATIVE),
        (j + sp.S.Half, POSITIVE),
        (sp.Max(a, x) - x, NONNEGATIVE),
        (p - q, ANY),
        (b - 1, ANY),
        (x * y, ANY),
    ],
)
def test_signs(expr, signs):
    assert KNOWN.signs(expr) == signs


@pytest.mark.parametrize(
    ("condition", "variables", "boxes"),
    [
        (sp.Abs(x) >= 1, [x], {((x, -sp.oo, -1),), ((x, 1, sp.oo),)}),
        (sp.And(x > 0, x**2 < 4), [x], {((x, 0, 2),)}),
        (sp.And(x > 0, 1 / x < a), [x], {((x, 1 / a, sp.oo),)}),
        (sp.And(x > 0, x > a), [x], {((x, a, sp.oo),)}),
        (sp.And(sp.exp(x) > 0, sp.exp(x) < 2), [x], {((x, -sp.oo, sp.log(2)),)}),
        (sp.And(x > 0, x < y), [x, y], {((x, 0, y), (y, 0, sp.oo))}),
        (sp.Or(x < 1, x < 2), [x], {((x, -sp.oo, 1),), ((x, 1, 2),)}),
        (sp.And(j > 0, j < 5), [j], {((j, 1, 4),)}),
        (sp.And(x < 0, x > 1), [x], set()),
    ],
)
def test_boxes(condition, variables, boxes):
    assert set(Region(condition).boxes(variables, KNOWN.without(j))) == boxes


def test_a_limit_never_holds_its_own_variable():
    share = 1 / (1 + x * y)
    assert Region((x > 0) & (share > 0) & (share < 1)).boxes([x, y]) == [((x, 0, sp.oo), (y, 0, sp.oo))]


@pytest.mark.parametrize(
    ("total", "signs"), [(5 - p - q - 2 * x, POSITIVE), (p + q + x - 4, NEGATIVE), (p + q - x, ANY)]
)
def test_long_sums_of_bounded_symbols(total, signs):
    assert KNOWN.given(x >= 0, x <= 1).signs(total) == signs
