import math
from dataclasses import replace

import mpmath
import pytest
import sympy as sp

from symbolic_ibf.core.deadline import TimeLimitError
from symbolic_ibf.core.errors import InputError
from symbolic_ibf.core.steps import Outcome
from symbolic_ibf.intrinsic import Deriver, checked, derive, projection
from symbolic_ibf.models import Model, load

LOCATION = ("Normal(t, 1)", "1")
SHIFTED = Model(density="exp(t - x)", support="x > t", prior="1")


def statuses(derivation):
    return tuple(solution.status for solution in derivation.solution.values())


def value(source, name, **at):
    return float(
        (source.quantity(name) if isinstance(source, Deriver) else source[name]).evaluate(at, digits=10)
    )


@pytest.mark.parametrize("name", ["paper-example-1", "paper-example-2", "paper-example-3"])
def test_the_examples_of_the_paper_pass_their_checks(name):
    derivation = derive(load(name))
    for key in ("m0", "H1.arithmetic", "H1.geometric", "P0." + derivation.problem.M0.parameters[0].name):
        assert not derivation[key].notes
        assert all(check.status != "failed" for check in derivation[key].checks)
    assert [check.status for check in derivation["m0"].checks] == ["passed"]
    assert derivation.training.shortfall.size == derivation.k - 1


def test_both_particular_solutions_of_the_first_example(bundled):
    assert value(bundled("paper-example-1"), "pi1.arithmetic", theta=1) == pytest.approx(0.2397500611)
    second = Deriver(load("paper-example-1"), u="1/Phi(-theta/sqrt(2))", check=False)
    assert value(second, "pi1.arithmetic", theta=1) == pytest.approx(0.4795001222)
    assert value(second, "pi1.arithmetic", theta=-3) == pytest.approx(1)


def test_the_general_solution_holds_u_at_the_projection(bundled):
    deriver = bundled("paper-example-2")
    (free,) = deriver.quantity("pi1.arithmetic.general").expr.atoms(sp.core.function.AppliedUndef)
    assert str(free) == "u(sqrt(mu**2 + sigma**2))"


def test_the_two_numbers_of_the_third_example(bundled):
    solution = bundled("paper-example-3").solution("geometric")
    assert pytest.approx((0.2917812087, 3.427225504)) == (
        solution.contradiction.H1,
        solution.contradiction.H0,
    )
    assert bundled("paper-example-3").quantity("pi1.geometric").form == "undefined"
    assert "H0.arithmetic" in bundled("paper-example-3").solution("arithmetic").obstacles


def test_the_power_law_for_exponential_against_lognormal(bundled):
    solution = bundled("exponential-vs-lognormal").solution("geometric")
    assert value(bundled("exponential-vs-lognormal"), "pi0.geometric", theta=2) == pytest.approx(
        2**-1.2487916828
    )
    assert solution.checks[0].status == "passed"


def test_only_what_is_asked_for_is_derived():
    deriver = Deriver(load("paper-example-2"), check=False)
    deriver.quantity("B01")
    assert list(deriver.so_far().quantities) == ["B01"]


def test_H0_of_nested_models_where_H1_is_singular(bundled):
    assert value(bundled("paper-example-2"), "H0.arithmetic", sigma=2) == pytest.approx(math.pi**-1.5)


@pytest.mark.parametrize(
    ("first", "second", "k", "wanted"),
    [
        ("Normal(0, 1)", "Normal(1, 1)", 0, ("exists", "exists")),
        (LOCATION, "Normal(0, 1)", 1, ("undefined", "exists")),
        ("Normal(0, 1)", (*LOCATION, "t >= 1"), 1, ("none", "none")),
        ((*LOCATION, "t <= 1"), (*LOCATION, "t >= 0"), 1, ("undefined", "exists")),
        (("Normal(t, 1)", "exp(t^2/4)", "t <= 0"), LOCATION, 1, ("undefined", "exists")),
        (("Uniform(0, t)", "1/t", "t <= 1"), ("Uniform(0, t)", "1/t"), 1, ("undefined", "undefined")),
        (("Uniform(0, t)", "1/t", "t >= 1"), ("Uniform(0, t)", "1/t"), 1, ("exists", "exists")),
        (("Uniform(0, t)", "1/t"), ("Exponential(mean=m)", "1/m"), 1, ("undefined", "undefined")),
        (("Rayleigh(s)", "1/s^2"), ("Exponential(rate=r)", "1/r"), 1, ("undefined", "exists")),
        ("Exponential(mean=1)", ("Exponential(mean=m)", "1"), 2, ("exists", "exists")),
    ],
)
def test_size_and_status(pair, first, second, k, wanted):
    derivation = derive(pair(first, second), check=False)
    assert (derivation.k, statuses(derivation)) == (k, wanted)


def test_the_larger_model_in_M0_is_pointed_out(pair):
    derivation = derive(pair(LOCATION, "Normal(0, 1)"), check=False)
    assert not derivation.nested
    assert "larger model is in M0" in derivation.notes[0]
    assert value(derivation, "pi0.geometric", t=2) / value(derivation, "pi1.geometric") == pytest.approx(
        math.exp(-2.5) / math.sqrt(2 * math.pi)
    )


def test_a_support_in_two_parts(pair):
    parts = Model(density="1/2", support="-2 < x < -1 or 1 < x < 2")
    derivation = derive(pair(parts, LOCATION))
    assert value(derivation, "H1.arithmetic", t=0) == pytest.approx(float(mpmath.ncdf(2) - mpmath.ncdf(1)))
    assert (value(derivation, "H1.geometric", t=0), value(derivation, "H0.geometric")) == (0, 0.5)


def test_a_support_that_moves(pair):
    derivation = derive(pair("Exponential(rate=1)", SHIFTED))
    assert value(derivation, "B01", x1=-1) == 0
    assert value(derivation, "H1.arithmetic", t=-2) == pytest.approx(math.exp(-2) / 2)
    assert value(derivation, "pi1.geometric", t=2) == pytest.approx(math.exp(-3))
    assert value(derivation, "pi1.geometric", t=-2) == 0
    assert "assumptions" in derivation.solution["geometric"].notes[0]


@pytest.mark.parametrize(
    ("name", "proper", "mass", "law"),
    [
        ("normal-mean-known-sd", True, "1", "Normal"),
        ("normal-sd-known-mean", True, "1", "HalfCauchy"),
        ("gamma-scale", True, "1", "BetaPrime"),
        ("bernoulli-proper-prior", True, "1", "Beta"),
        ("normal-sd-unknown-mean", True, "1", "HalfCauchy"),
        ("normal-interval-null", True, "2*delta", None),
        ("paper-example-1", False, "oo", None),
    ],
)
def test_propriety_mass_and_name(name, proper, mass, law):
    found = derive(load(name), check=False).solution["arithmetic"].propriety
    assert (found.proper, str(found.mass.expr), found.law and found.law.name) == (proper, mass, law)


def test_a_wrong_formula_is_never_shown(monkeypatch):
    honest = checked.total

    def wrong(integrand, boxes, facts):
        return Outcome(honest(integrand, boxes, facts).value * sp.Rational(1001, 1000))

    monkeypatch.setattr(checked, "total", wrong)
    m1 = Deriver(load("exponential-rate")).quantity("m1")
    assert m1.form == "numeric"
    assert "failed its check" in m1.notes[0]
    assert float(m1.evaluate({"x1": 4})) == pytest.approx(0.25)


def test_a_wrong_divergence_does_not_raise_k(monkeypatch):
    honest = checked.total

    def wrong(integrand, boxes, facts):
        names = {s.name for s in integrand.free_symbols}
        return Outcome(sp.oo) if "x1" in names and "x2" not in names else honest(integrand, boxes, facts)

    monkeypatch.setattr(checked, "total", wrong)
    assert Deriver(load("normal-mean-training-3")).training.k == 1


def test_a_wrong_projection_is_never_shown(monkeypatch):
    honest = projection.maximise

    def wrong(problem):
        return [replace(p, point={u: 2 * v for u, v in p.point.items()}) for p in honest(problem)]

    monkeypatch.setattr(projection, "maximise", wrong)
    found = Deriver(load("paper-example-2")).projection("P0")
    assert (found.kind, found.coordinates) == ("unsolved", {})


def test_a_time_limit_keeps_what_was_derived(monkeypatch):
    def interrupted(*_, **__):
        raise TimeLimitError

    monkeypatch.setattr(Deriver, "mean", interrupted)
    derivation = derive(load("normal-mean-known-sd"), check=False)
    assert derivation.timed_out
    assert list(derivation.quantities) == ["m0", "m1", "B01"]
    assert statuses(derivation) == ("unsolved", "unsolved")


def test_a_chosen_u_must_solve_the_non_nested_equations():
    problem = load("normal-vs-laplace")
    assert value(Deriver(problem, u="exp(mu)", check=False), "pi1.arithmetic", nu=1, b=2) == pytest.approx(
        mpmath.e / 2
    )
    with pytest.raises(InputError, match="u: it does not solve"):
        derive(problem, u="sigma", check=False)


@pytest.mark.parametrize(
    ("second", "keys", "u", "message"),
    [
        ("Normal(t, 1)", {}, None, "M1.prior: a prior for t is needed"),
        (("Normal(t, 1)", "exp(t^4)"), {}, None, "M1.prior: there is no training size"),
        (("Normal(t, s)", "1/s"), {"training_size": 1}, None, "below the minimal training size, k = 2"),
        (("Normal(t*z, 1)", "1"), {"covariates": ["z"]}, None, "without covariates"),
        (LOCATION, {}, "t", "u: t is neither"),
        (LOCATION, {}, "-1", "u: it is negative"),
    ],
)
def test_refusals(pair, second, keys, u, message):
    with pytest.raises(InputError, match=message):
        derive(pair("Normal(0, 1)", second, **keys), u=u, check=False)


def test_counts_need_a_finite_marginal_at_every_sample(pair):
    with pytest.raises(InputError, match="no training size"):
        derive(pair("Bernoulli(1/2)", ("Bernoulli(p)", "1/(p*(1 - p))")))


def test_an_unknown_name_suggests_a_known_one(bundled):
    with pytest.raises(InputError, match=r"did you mean H1\.arithmetic"):
        bundled("paper-example-1").quantity("H1.arithmetc")
