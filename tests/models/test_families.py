import pytest
import sympy as sp
from scipy import stats

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.core.symbols import symbol
from symbolic_ibf.models import Model, Problem
from symbolic_ibf.models.families import FAMILIES
from symbolic_ibf.models.naming import recognise
from symbolic_ibf.models.totals import definition
from symbolic_ibf.numeric import evaluate

A, B, C, P = 0.75, 2.5, 1.25, 0.375

COUNTERPARTS = {
    ("Normal", "mean", "sd"): ((A, B), stats.norm(A, B)),
    ("Normal", "mean", "var"): ((A, B), stats.norm(A, B**0.5)),
    ("LogNormal", "meanlog", "sdlog"): ((A, B), stats.lognorm(B, scale=float(sp.exp(A)))),
    ("HalfNormal", "scale"): ((B,), stats.halfnorm(0, B)),
    ("HalfCauchy", "scale"): ((B,), stats.halfcauchy(0, B)),
    ("HalfStudentT", "df", "scale"): ((1, B), stats.halfcauchy(0, B)),
    ("Laplace", "loc", "scale"): ((A, B), stats.laplace(A, B)),
    ("Cauchy", "loc", "scale"): ((A, B), stats.cauchy(A, B)),
    ("Logistic", "loc", "scale"): ((A, B), stats.logistic(A, B)),
    ("Gumbel", "loc", "scale"): ((A, B), stats.gumbel_r(A, B)),
    ("StudentT", "df", "loc", "scale"): ((B, A, C), stats.t(B, A, C)),
    ("Exponential", "rate"): ((B,), stats.expon(0, 1 / B)),
    ("Exponential", "mean"): ((B,), stats.expon(0, B)),
    ("Gamma", "shape", "rate"): ((A, B), stats.gamma(A, scale=1 / B)),
    ("Gamma", "shape", "scale"): ((A, B), stats.gamma(A, scale=B)),
    ("InverseGamma", "shape", "scale"): ((A, B), stats.invgamma(A, scale=B)),
    ("Weibull", "shape", "scale"): ((A, B), stats.weibull_min(A, scale=B)),
    ("Rayleigh", "scale"): ((B,), stats.rayleigh(0, B)),
    ("Pareto", "shape", "minimum"): ((B, A), stats.pareto(B, scale=A)),
    ("InverseGaussian", "mean", "shape"): ((A, B), stats.invgauss(A / B, scale=B)),
    ("BetaPrime", "a", "b", "scale"): ((A, B, C), stats.betaprime(A, B, scale=C)),
    ("Beta", "a", "b"): ((A, B), stats.beta(A, B)),
    ("Uniform", "low", "high"): ((A, B), stats.uniform(A, B - A)),
    ("Bernoulli", "p"): ((P,), stats.bernoulli(P)),
    ("Binomial", "trials", "p"): ((7, P), stats.binom(7, P)),
    ("Poisson", "mean"): ((B,), stats.poisson(B)),
    ("Geometric", "p"): ((P,), stats.geom(P, loc=-1)),
    ("NegativeBinomial", "successes", "p"): ((B, P), stats.nbinom(B, P)),
}


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: "-".join((family.name, *family.keywords)))
def test_a_family_has_mass_one_and_agrees_with_scipy(family):
    arguments, theirs = COUNTERPARTS[family.name, *family.keywords]
    x = symbol("x", integer=family.discrete)
    law = family.law(x, [sp.Rational(value) for value in arguments])
    assert [float(end) for end in law.ends] == pytest.approx(theirs.support())
    assert evaluate(definition(law.density, law.boxes), digits=9) == pytest.approx(1)
    for at in theirs.ppf([0.2, 0.9]):
        expected = theirs.pmf(at) if family.discrete else theirs.pdf(at)
        assert evaluate(law.density, {x: sp.Rational(at)}) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("density", "support", "name", "arguments"),
    [
        ("2*s/(pi*(s^2 + x^2))", "x > 0", "HalfCauchy", ["s"]),
        ("s/(s + x)^2", "x > 0", "BetaPrime", ["1", "1", "s"]),
        ("exp(-(x - 1)^2/(4*s))/sqrt(4*pi*s)", None, "Normal", ["1", "sqrt(2)*sqrt(s)"]),
        ("s*exp(-s/x)/x^2", "x > 0", "InverseGamma", ["1", "s"]),
        ("6*x*(1 - x)", "0 < x < 1", "Beta", ["2", "2"]),
    ],
)
def test_a_typed_density_is_recognised(density, support, name, arguments):
    typed = Model(density=density, support=support)
    member = recognise(Problem(typed, Model("Gumbel(m, 1)"), constants="s > 0").M0)
    assert (member.family.name, [str(argument) for argument in member.arguments]) == (name, arguments)


def test_a_density_of_no_family_gets_no_name():
    typed = Model(density="(1 + abs(x))*exp(-abs(x))/4")
    assert recognise(Problem(typed, Model("Gumbel(m, 1)")).M0) is None


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("Normall(m, 1)", "did you mean Normal"),
        ("Gamma(a, b)", "rate=.* or .*scale="),
        ("Weibull(a, b)", "name them"),
        ("Normal(m, 2^2)", "sd=.*var="),
        ("Normal(m)", "do not fit"),
        ("Normal(m, scale=1)", "do not fit"),
        ("Normal(m, -1)", "needs sd > 0"),
        ("Normal(x, 1)", "x is the observation"),
        ("Uniform(2, 1)", "needs high > low"),
    ],
)
def test_a_bad_call_is_refused(call, words):
    with pytest.raises(InputError, match=f"M1.model: .*{words}"):
        Problem(Model("Normal(0, 1)"), Model(call))
