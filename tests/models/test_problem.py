import pytest
import sympy as sp

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.models import Model, Problem, bundled_files, load
from symbolic_ibf.syntax import parse_formula

NULL = Model("Normal(0, 1)")
FILE = '[M0]\nmodel = "Normal(0, 1)"\n\n[M1]\nmodel = "Normal(μ, 1)"\nprior = 1\n'


@pytest.mark.parametrize(
    ("model", "parameters", "space"),
    [
        (Model("Normal(mu, sigma)"), "(mu, sigma)", "sigma > 0"),
        (Model("Normal(b10 + b2, exp(t))"), "(b2, b10, t)", "True"),
        (Model("Normal(0, 1/sqrt(tau))"), "(tau,)", "tau > 0"),
        (Model("Normal(mean=0, var=s^2)"), "(s,)", "s > 0"),
        (Model("Normal(mean=0, var=1/s^2)"), "(s,)", "s > 0"),
        (Model("Normal(0, s)", where="s >= 2"), "(s,)", "s >= 2"),
        (Model("Uniform(-t, t)"), "(t,)", "t > 0"),
        (Model(density="cases(1/t if 0 < x < t, 0 otherwise)", where="t > 0"), "(t,)", "t > 0"),
    ],
)
def test_parameters_and_their_space(model, parameters, space):
    read = Problem(NULL, model).M1
    assert (str(read.parameters), str(read.space.condition)) == (parameters, space)


def test_constants_get_the_ranges_that_the_models_imply():
    problem = Problem(Model("Binomial(n, p0)"), Model("Binomial(n, p)"), constants="n, p0")
    trials, p0 = problem.constants
    assert trials.is_integer
    assert problem.ranges.facts.holds((trials >= 1) & (p0 > 0) & (p0 < 1))


def test_values_for_constants():
    problem = load("normal-mean-known-sd")
    fixed = problem.with_values({"sigma0": "1.5"})
    assert [constant.name for constant in fixed.constants] == ["mu0"]
    assert fixed.M1.member.by_keyword["sd"] == sp.Rational(3, 2)
    with pytest.raises(InputError, match="sigma0 > 0"):
        problem.with_values({"sigma0": -1})
    with pytest.raises(InputError, match="mu is not a constant"):
        problem.with_values({"mu": 0})


def test_sympy_expressions_with_their_assumptions():
    x, rate = sp.Symbol("x"), sp.Symbol("rate", positive=True)
    typed = Model(density=rate * sp.exp(-rate * x), support=x > 0, prior=1 / rate)
    problem = Problem(Model("Exponential(rate=2)"), typed)
    assert str(problem.nesting.embedding) == "{rate: 2}"
    assert problem.M1.prior == parse_formula("1/rate")


def test_a_prior_is_needed_only_when_it_is_used():
    problem = Problem(NULL, Model("Normal(mu, 1)"))
    assert problem.M0.prior == 1
    with pytest.raises(InputError, match=r"M1\.prior: a prior for mu is needed"):
        _ = problem.M1.prior


@pytest.mark.parametrize(
    ("model", "prior"),
    [
        (Model("Normal(mu, sigma)", prior="jeffreys"), "1/sigma^2"),
        (Model("Laplace(mu, b)", prior="jeffreys"), "1/b^2"),
        (Model("Cauchy(0, exp(t))", prior="jeffreys"), "1"),
        (Model("Uniform(0, t)", prior="jeffreys"), "1/t"),
        (Model("Weibull(shape=c, scale=s)", prior="jeffreys"), "1/s"),
        (Model("Gamma(shape=a, rate=b)", prior="jeffreys"), "sqrt(a*polygamma(1, a) - 1)/b"),
        (Model("Binomial(5, p)", prior="jeffreys"), "1/sqrt(p*(1 - p))"),
        (Model(pmf="p*(1 - p)^x", where="0 < p < 1", prior="jeffreys"), "1/(p*sqrt(1 - p))"),
        (Model("Normal(a + b*z, s)", prior="jeffreys"), "1/s^3"),
    ],
)
def test_jeffreys_prior(model, prior):
    null = Model("Poisson(1)") if model.pmf or "Binomial" in model.model else NULL
    read = Problem(null, model, covariates=["z"]).M1
    at = dict.fromkeys(read.parameters, sp.Rational(2, 7))
    assert float(read.prior.subs(at)) == pytest.approx(float(parse_formula(prior).subs(at)))


def test_information_of_a_row():
    read = Problem(Model("Poisson(1)"), Model("Poisson(exp(a + b*z))"), covariates=["z"]).M1
    z, mean = read.covariates[0], read.member.arguments[0]
    assert sp.simplify(read.fisher_information - mean * sp.Matrix([[1, z], [z, z**2]])) == sp.zeros(2)


@pytest.mark.parametrize(
    ("model", "keys", "message"),
    [
        (Model("Normal(m, 1)", prior="1/sigma"), {}, "M1.prior: sigma is neither"),
        (Model("Normal(m, 1)", prior="m"), {}, "M1.prior: it is negative at m = -"),
        (Model("Normal(m, 1)", prior="1/sqrt(m)"), {}, "M1.prior: it is not a real number"),
        (Model("Normal(m, 1)", prior="0"), {}, "M1.prior: a density must be positive"),
        (Model("Normal(1, 1)", prior="2"), {}, "takes no prior"),
        (Model("Normal(m, 1)", where="m < 0, m > 1"), {}, "M1.where: .* empty"),
        (Model("Normal(m, 1)", where="m == 1"), {}, "M1.where: .* no room"),
        (Model("Normal(m, 1)", where="q > 0"), {}, "M1.where: q is neither"),
        (Model("Normal(m, 1)", support="x > 0"), {}, "M1.support"),
        (Model("Normal(m, 1)", density="1"), {}, "exactly one"),
        (Model(density="37*exp(-abs(x - m))/2"), {}, "M1.density: .* its mass is 37$"),
        (Model(density="exp(-a*x)", support="x > 0", where="a > 0"), {}, "its mass is 1/a"),
        (Model(density="1/x", support="x > 1"), {}, "its mass is infinite"),
        (Model(density="4*x - 1", support="0 < x < 1"), {}, "negative"),
        (Model(density="1", support="1 < x < 0"), {}, "support is empty"),
        (Model("Poisson(m)"), {}, "M1 is discrete and M0 is continuous"),
        (Model("Binomial(n, 1/2)"), {}, "n is a whole number"),
        (Model(density="exp(-x^2/2)/sqrt(2*pi)"), {}, "same model.*constants"),
        (Model("Normal(m, 1)"), {"constants": "x"}, "x is declared twice"),
        (Model("Normal(m, c)"), {"constants": "c < 0"}, "empty"),
        (Model("Normal(m, 1)"), {"observed": "a + b"}, "observed: .* not a plain name"),
        (Model("Normal(m, 1)"), {"training_size": -1}, "training_size"),
        (Model("Normal(x1, 1)"), {}, "x1 is the name of an observation"),
        ("Normal(m, 1)", {}, "expected a Model"),
    ],
)
def test_bad_input_is_refused_with_its_place_and_cause(model, keys, message):
    with pytest.raises(InputError, match=message):
        Problem(NULL, model, **keys)


def test_a_file_with_a_byte_order_mark_and_windows_line_ends(tmp_path):
    path = tmp_path / "problem.toml"
    path.write_bytes(FILE.replace("\n", "\r\n").encode("utf-8-sig"))
    assert str(load(path).nesting.embedding) == "{mu: 0}"


def test_errors_name_the_file(tmp_path):
    path = tmp_path / "problem.toml"
    path.write_text(FILE.replace("prior = 1", 'prior = "1/s"'), encoding="utf-8")
    with pytest.raises(InputError, match=r"problem\.toml: M1\.prior"):
        load(path)
    with pytest.raises(InputError, match="folder"):
        load(tmp_path)
    with pytest.raises(InputError, match="did you mean paper-example-2"):
        load("paper-example2")


@pytest.mark.parametrize("name", bundled_files())
def test_bundled_files_load_by_name(name):
    assert load(name).title
