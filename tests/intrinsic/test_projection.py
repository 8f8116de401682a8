import math

import mpmath
import pytest

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.intrinsic import project

NAN = math.nan
NORMAL = "Normal(m, s)"


@pytest.mark.parametrize(
    ("source", "onto", "where", "kind", "at", "wanted"),
    [
        (NORMAL, "Normal(0, exp(t))", None, "interior", {"m": 3, "s": 4}, [math.log(5)]),
        (NORMAL, "Normal(t, t)", None, "interior", {"m": 1, "s": 1}, [1]),
        (NORMAL, "Gumbel(n, b)", None, "interior", {"m": 1, "s": 2}, [0, 2]),
        (NORMAL, NORMAL, "m >= 2, s <= 6", "boundary", {"m": -1, "s": 4}, [2, 5]),
        (NORMAL, NORMAL, "m <= s", "boundary", {"m": 2, "s": 1}, [6**0.5 - 1] * 2),
        ("Normal(m, 1)", "Normal(m, 1)", "-1 < m < 1", "boundary", {"m": 3}, [1]),
        ("Exponential(rate=r)", "Exponential(rate=r)", "r <= 1 or r >= 2", "boundary", {"r": 1.45}, [2]),
        ("Logistic(m, 1)", "Logistic(m, 1)", "m <= 0", "boundary", {"m": 1}, [0]),
        ("Uniform(a, b)", "Uniform(-t, t)", None, "boundary", {"a": -3, "b": 1}, [3]),
        ("Uniform(a, b)", "Uniform(m - s, m + s)", None, "boundary", {"a": -3, "b": 1}, [-1, 2]),
        ("Uniform(1, 2)", "Pareto(shape=a, minimum=m)", None, "boundary", {}, [1 / (math.log(4) - 1), 1]),
        ("Exponential(rate=r)", "Laplace(n, b)", None, "interior", {"r": 2}, [math.log(2) / 2] * 2),
        ("Binomial(3, p)", "Poisson(m)", None, "interior", {"p": 0.5}, [1.5]),
        (NORMAL, "Cauchy(n, b)", None, "root", {"m": 1, "s": 2}, [1, 2 * 0.6120031809624808]),
        ("Normal(0, 1)", "Normal(t, 1)", "abs(t) >= 1", "tied", {}, [NAN]),
        ("Uniform(0, 1)", "Uniform(m, m + 2)", None, "tied", {}, [NAN]),
        ("Cauchy(m, 1)", "Normal(n, 1)", None, "missing", {"m": 0}, [NAN]),
        ("Normal(m, 1)", "Normal(exp(t), 1)", None, "missing", {"m": -1}, [NAN]),
        ("Uniform(t, t + 1)", "Uniform(m, m + 1)", "m <= 0", "missing", {"t": -2}, [-2]),
        ("Normal(m, 1)", "Normal(t^2, 1)", None, "unsolved", {}, []),
        ("Poisson(m)", "Binomial(3, p)", None, "missing", {"m": 1}, [NAN]),
        ("Uniform(0, t)", "Uniform(0, t)", "t <= 1", "missing", {"t": 2}, [NAN]),
        ("Pareto(shape=a, minimum=1)", "Exponential(mean=m)", None, "missing", {"a": 3}, [1.5]),
    ],
)
def test_a_projection(source, onto, where, kind, at, wanted):
    found = project(source, onto, where, check=False)
    assert found.kind == kind
    values = [float(coordinate.evaluate(at, digits=10)) for coordinate in found.coordinates.values()]
    assert values == pytest.approx(wanted, nan_ok=True, abs=1e-9)


def test_the_root_of_a_transcendental_score():
    found = project("LogNormal(m, s)", "Gamma(shape=a, rate=b)")
    shape, rate = (float(q.evaluate({"m": 1, "s": 2}, digits=12)) for q in found.coordinates.values())
    assert math.log(shape) - mpmath.digamma(shape) == pytest.approx(2)
    assert shape / rate == pytest.approx(math.exp(3))
    assert all(check.status == "passed" for q in found.coordinates.values() for check in q.checks)


def test_an_isolated_tie_is_undefined_only_there():
    found = project("Normal(m, 1)", "Normal(t, 1)", "abs(t) >= 1")
    (t,) = found.coordinates.values()
    assert str(found.ties) == "Eq(m, 0)"
    assert mpmath.isnan(t.evaluate({"m": 0}))
    assert t.evaluate({"m": "-0.1"}) == -1
    assert "global" in found.argument


def test_an_open_space_is_closed_with_a_note():
    assert "closure" in project("Normal(m, 1)", "Normal(t, 1)", "t > 0").notes[0]


def test_the_divergence():
    found = project(NORMAL, "Normal(0, s)").divergence
    assert float(found.evaluate({"m": 3, "s": 4})) == pytest.approx(math.log(5 / 4))
    assert project("Exponential(rate=r)", "Uniform(0, t)").divergence.form == "infinite"
    assert project("Normal(m, 1)", "Normal(0, 1)").divergence.evaluate({"m": 2}) == 2


def test_counts_do_not_project_onto_reals():
    with pytest.raises(InputError, match="discrete"):
        project("Poisson(m)", NORMAL)
