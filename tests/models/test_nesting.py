import pytest

from symbolic_ibf.models import Model, Problem, Relation

EXPONENTIAL_POWER = Model(density="b/(2*a*Gamma(1/b))*exp(-(abs(x - m)/a)^b)", where="a > 0, b > 0")
TRINOMIAL = Model(
    pmf="cases(a if x == 0, b if x == 1, 1 - a - b otherwise)",
    support="0 <= x <= 2",
    where="a > 0, b > 0, a + b < 1",
)


def nesting(small, large, **keys):
    return Problem(*(Model(m) if isinstance(m, str) else m for m in (small, large)), **keys).nesting


def predictor(count):
    return "a + " + " + ".join(f"b{i}*z{i}" for i in range(count))


@pytest.mark.parametrize(
    ("small", "large", "embedding"),
    [
        ("Exponential(mean=m)", "Weibull(shape=c, scale=s)", "{c: 1, s: m}"),
        ("Rayleigh(s)", "Weibull(shape=c, scale=s)", "{c: 2, s: sqrt(2)*s}"),
        ("Gamma(shape=2, scale=s)", "Gamma(shape=a, rate=b)", "{a: 2, b: 1/s}"),
        ("Cauchy(m, s)", "StudentT(v, m, s)", "{v: 1, m: m, s: s}"),
        ("Geometric(p)", "NegativeBinomial(r, p)", "{r: 1, p: p}"),
        ("Uniform(0, 1)", "Beta(a, b)", "{a: 1, b: 1}"),
        ("Uniform(-t, t)", "Uniform(a, b)", "{a: -t, b: t}"),
        ("Normal(t, t)", "Normal(mean=m, var=1/w)", "{m: t, w: t**(-2)}"),
        ("Normal(0, 1)", Model(density="2*exp(-x^2/2)*Phi(a*x)/sqrt(2*pi)"), "{a: 0}"),
        ("Normal(m, s)", EXPONENTIAL_POWER, "{a: sqrt(2)*s, b: 2, m: m}"),
        ("Laplace(3, s)", Model(density="r*exp(-abs(r*x - t))/2", where="r > 0"), "{r: 1/s, t: 3/s}"),
        ("Binomial(2, 1/2)", TRINOMIAL, "{a: 1/4, b: 1/2}"),
        ("Normal(0, 1)", Model("Normal(t, 1)", where="t >= 0"), "{t: 0}"),
    ],
)
def test_nesting_is_found_across_families(small, large, embedding):
    found = nesting(small, large)
    assert (found.relation, str(found.embedding)) == (Relation.NESTED, embedding)


@pytest.mark.parametrize(
    ("first", "second", "relation"),
    [
        ("Normal(m, s)", "Normal(0, s)", Relation.REVERSED),
        ("Normal(0, 1)", Model("Normal(t, 1)", where="t > 0"), Relation.BOUNDARY),
        ("Normal(m, s)", "StudentT(v, m, s)", Relation.NON_NESTED),
        ("Poisson(m)", "NegativeBinomial(r, p)", Relation.NON_NESTED),
        ("Gamma(shape=a, scale=s)", "Weibull(shape=a, scale=s)", Relation.NON_NESTED),
        ("Normal(m, 1)", "Normal(exp(t), s)", Relation.NON_NESTED),
        ("HalfNormal(s)", "Normal(0, s)", Relation.NON_NESTED),
        (Model("Normal(t, 1)", where="t <= 1"), Model("Normal(t, 1)", where="t >= 0"), Relation.NON_NESTED),
    ],
)
def test_other_relations(first, second, relation):
    found = nesting(first, second)
    assert found.relation is relation
    assert not found.nested


def test_nesting_must_hold_for_every_value_of_the_constants():
    half_line = Model("Normal(t, 1)", where="t >= 0")
    assert not nesting("Normal(c, 1)", half_line, constants="c").nested
    assert nesting("Normal(c, 1)", half_line, constants="c > 0").nested


@pytest.mark.parametrize("family", ["Normal({}, s)", "Poisson(exp({}))", "Bernoulli(1/(1 + exp(-({}))))"])
def test_a_regression_with_thirty_coefficients(family):
    columns = [f"z{i}" for i in range(30)]
    found = nesting(family.format(predictor(10)), family.format(predictor(30)), covariates=columns)
    assert [p.name for p, value in found.embedding.items() if value != p] == [f"b{i}" for i in range(10, 30)]
    assert {value for p, value in found.embedding.items() if value != p} == {0}


@pytest.mark.parametrize(
    ("small", "large", "embedding"),
    [
        ("Normal(m, s)", "Normal(m1*(1 - g) + m2*g, s)", "{m1: m, m2: m, s: s}"),
        ("Normal(m, s)", "Normal(cases(m1 if g == 0, m2 otherwise), s)", "{m1: m, m2: m, s: s}"),
        ("Normal(a + b*g, s)", "Normal(a + b*g^c, s)", "{a: a, b: b, c: 1, s: s}"),
        ("Bernoulli(p)", "Bernoulli(1/(1 + exp(-a - b*g)))", "{a: log(p/(1 - p)), b: 0}"),
    ],
)
def test_nesting_holds_for_every_row(small, large, embedding):
    assert str(nesting(small, large, covariates=["g"]).embedding) == embedding
