"""Exported priors, run by Python and by R, against mpmath's values of the same formulas."""

import math
import runpy
import subprocess

import mpmath
import numpy as np
import pytest

import symbolic_ibf as ibf
from symbolic_ibf.intrinsic import Derivation, Solution, Status
from symbolic_ibf.numeric import Quantity
from symbolic_ibf.report.code import prior_as_code
from symbolic_ibf.syntax import parse_formula

mp = mpmath.mp.clone()
mp.dps = 150


def in_python(source, function, columns, folder):
    (folder / "prior.py").write_text(source)
    return runpy.run_path(str(folder / "prior.py"))[function](*map(np.array, columns)).tolist()


def in_r(source, function, columns, folder):
    vectors = ", ".join(f"c({', '.join(map(repr, column))})" for column in columns)
    script = f'{source}\noptions(warn = 2)\ncat(sprintf("%.17g", {function}({vectors})))'
    (folder / "prior.R").write_text(script)
    done = subprocess.run(["Rscript", "--vanilla", folder / "prior.R"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [float(word) for word in done.stdout.split()]


@pytest.fixture(params=[".py", pytest.param(".r", marks=pytest.mark.needs("Rscript"))])
def exported(request, tmp_path):
    def values(derivation, function, points):
        run = in_python if request.param == ".py" else in_r
        return run(
            prior_as_code(derivation, request.param), function, list(zip(*points, strict=True)), tmp_path
        )

    return values


@pytest.fixture(scope="module")
def with_prior():
    """A derivation whose pi1 is any formula in a real t and a positive lambda."""
    problem = ibf.Problem(ibf.Model("Normal(0, 1)"), ibf.Model("Normal(t, lambda)", prior="flat"))
    solution = {"arithmetic": Solution("arithmetic", Status.EXISTS, "")}

    def derivation(formula):
        priors = {"pi0.arithmetic": "1", "pi1.arithmetic": formula}
        quantities = {name: Quantity(name, parse_formula(text)) for name, text in priors.items()}
        return Derivation(problem, quantities=quantities, solution=solution)

    return derivation


def dawson(z):
    return z * mp.hyp1f1(1, 1.5, -(z**2))


FORMULAS = {
    "Dawson(t/lambda)/t": (
        lambda t, s: dawson(t / s) / t,
        [(0, 2), (1e-200, 1), (0, 1e-6), (3, 1), (-6.4, 1), (6.6, 1), (1e8, 1e-3)],
    ),
    "exp(Ei(-t^2/lambda^2))/t^2": (
        lambda t, s: mp.exp(mp.ei(-(t**2) / s**2)) / t**2,
        [(0, 1), (1e-9, 3), (0.9, 1), (1.1, 1), (3, 1), (1e5, 1)],
    ),
    "Phi(lambda - t) - Phi(-lambda - t)": (
        lambda t, s: mp.ncdf(s - abs(t)) - mp.ncdf(-s - abs(t)),
        [(0, 1), (60, 1), (-60, 1), (1e4, 0.1)],
    ),
    "(lambda*log(lambda) - lambda + 1)/(lambda - 1)^2": (
        lambda t, s: (s * mp.log(s) - s + 1) / (s - 1) ** 2,
        [(0, 1), (0, 1 + 1e-9), (0, 1 - 1e-5), (0, 1.002), (0, 1e-30), (0, 1e30)],
    ),
    "exp(-lambda)*cosh(2*sqrt(lambda))*besseli(1, lambda)*besselk(2, lambda)/Gamma(lambda)": (
        lambda t, s: mp.exp(-s) * mp.cosh(2 * mp.sqrt(s)) * mp.besseli(1, s) * mp.besselk(2, s) / mp.gamma(s),
        [(0, 1e-8), (0, 2.5), (0, 1e6)],
    ),
    "cases(t^2/lambda if 1 < t < 2, 0 if t < -3 or t > 5, max(t, 1, lambda)^(-t) otherwise)": (
        lambda t, s: t**2 / s if 1 < t < 2 else 0 if t < -3 or t > 5 else max(t, 1, s) ** -t,
        [(1.5, 2), (-4, 1), (3, 2), (-1, 7)],
    ),
    "integral(exp(-(x - t)^2/lambda^2 - abs(x)), x, -oo, oo)": (
        lambda t, s: (
            sum(mp.exp(s**2 / 4 + a) * mp.erfc(s / 2 + a / s) for a in (t, -t)) * s * mp.sqrt(mp.pi) / 2
        ),
        [(0, 1), (2000, 0.01), (-3, 40)],
    ),
    "exp(integral(integral(log(x*y)*exp(-x - y/lambda), x, 0, oo), y, 0, oo))": (
        lambda t, s: mp.exp(s * (mp.log(s) - 2 * mp.euler)),
        [(0, 0.5), (0, 30)],
    ),
    "integral((x*(1 - x))^(lambda - 1), x, 0, 1)": (
        lambda t, s: mp.beta(s, s),
        [(0, 0.04), (0, 0.2), (0, 3), (0, 1e4)],
    ),
    "(lambda^2 - 4*lambda + 5)*3^((lambda^2 + 1)/(lambda + 1)^2)/(t^2 + 12)^3": (
        lambda t, s: (s**2 - 4 * s + 5) * 3 ** ((s**2 + 1) / (s + 1) ** 2) / (t**2 + 12) ** 3,
        [(0, 1), (1, 1e200), (-1e200, 2), (0, 1e-200)],
    ),
    "(t + (t - 2)*exp(t) + 2)*exp(-t*exp(t)/(exp(t) - 1))/(exp(t) - 1)^3": (
        lambda t, s: (t + (t - 2) * mp.exp(t) + 2) * mp.exp(t / mp.expm1(-t)) / mp.expm1(t) ** 3,
        [(0, 1), (1e-8, 1e-8), (1e-3, 1e-3), (1e9, 1)],
    ),
    "hyper([1, 1], [2, 5/2], -t^2)": (
        lambda t, s: mp.hyp2f2(1, 1, 2, 2.5, -(t**2)),
        [(0, 1), (1e-7, 1), (9, 1)],
    ),
    "exp(-2*lambda)*Ei(lambda) - lambda*Ei(-lambda)": (
        lambda t, s: mp.exp(-2 * s) * mp.ei(s) - s * mp.ei(-s),
        [(0, 0.5), (0, 50), (0, 650), (0, 1e4)],
    ),
    "sum(lambda^j*(uppergamma(j + 1, 2) - uppergamma(j + 1, 4))/factorial(j)^2, j, 0, oo)": (
        lambda t, s: mpmath.quad(lambda x: mpmath.exp(-x) * mpmath.besseli(0, 2 * (s * x) ** 0.5), [2, 4]),
        [(0, 1), (0, 600)],
    ),
    "(3*t - (3 + 2*t^2)*Dawson(t))/t^5": (
        lambda t, s: ((3 + 2 * t**2) * -dawson(t) + 3 * t) / t**5,
        [(1e-4, 1)],
    ),
    "exp(exp(t + exp(t))*Ei(-exp(t)))": (
        lambda t, s: mp.exp(mp.exp(t + mp.exp(t)) * mp.ei(-mp.exp(t))),
        [(0, 1), (30, 1)],
    ),
    "exp(t - t*exp(t)/(exp(t) - 1))": (lambda t, s: mp.exp(-t / mp.expm1(t)), [(0, 1), (40, 1)]),
    "exp(-t^2)*besseli(1, t^2)/t^2": (
        lambda t, s: mp.exp(-(t**2)) * mp.besseli(1, t**2) / t**2,
        [(1e-200, 1), (1e9, 1)],
    ),
    "integral(abs(x^5 + x - t), x, 0, 2)": (lambda t, s: mp.mpf(34) / 3, [(2, 1)]),
    "exp(integral(exp(-(x - t)^2/2)*log(Phi(x)), x, -oo, oo)/sqrt(2*pi))": (
        lambda t, s: mp.exp(-1) if t < 1 else 1,
        [(0, 1), (60, 1), (80, 1), (100, 1), (1000, 1)],
    ),
    "sum(lambda^j/factorial(j)^2, j, 0, oo)": (
        lambda t, s: mp.besseli(0, 2 * mp.sqrt(s)),
        [(0, 0.1), (0, 1e7)],
    ),
    "LambertW(lambda)*uppergamma(t, lambda)*OwenT(t, 1/2)*polylog(2, -lambda)^2": (
        lambda t, s: (
            mp.lambertw(s)
            * mp.gammainc(t, s)
            * mpmath.quad(lambda x: mpmath.exp(-(t**2) * (1 + x**2) / 2) / (1 + x**2), [0, 0.5])
            / (2 * mp.pi)
            * mp.polylog(2, -s).real ** 2
        ),
        [(0.5, 0.2), (-2, 3000)],
    ),
    "integral((t*(1 - t))^x*gamma(2*x + 2)/(gamma(x + 1)*gamma(x + 3/2)), x, 0, oo)": (
        lambda t, s: -2 / (mp.sqrt(mp.pi) * mp.log(4 * t * (1 - t))),
        [(0.1, 1), (0.499, 1), (0.5 + 2**-30, 1)],
    ),
    "hyper([1/2, 1], [3/2, 3/2], -t^2)": (
        lambda t, s: mp.hyp2f2(0.5, 1, 1.5, 1.5, -(t**2)),
        [(0.3, 1), (25, 1)],
    ),
}


@pytest.mark.parametrize("formula", FORMULAS)
def test_log_prior_is_accurate_at_singularities_and_in_the_tails(formula, with_prior, exported):
    exact, points = FORMULAS[formula]
    nudge = mp.mpf(10) ** -40
    expected = [float(mp.log(exact(mp.mpf(t) + nudge, mp.mpf(s) + nudge))) for t, s in points]
    assert exported(with_prior(formula), "log_prior", points) == pytest.approx(expected, rel=1e-9, abs=1e-8)


def test_log_prior_is_minus_infinity_outside_the_space(with_prior, exported):
    assert exported(with_prior("1/lambda"), "log_prior", [(0, -1), (0, 1)]) == [-math.inf, 0]


@pytest.mark.filterwarnings("error")
def test_an_integral_that_keeps_few_digits_says_so(with_prior, exported):
    rough = with_prior("integral(3000 + sign(sin(lambda*x)), x, 0, 1)")
    with pytest.raises((RuntimeWarning, AssertionError), match="kept only 3 to 6 digits"):
        exported(rough, "log_prior", [(0, 200)])


@pytest.mark.filterwarnings("error")
def test_a_difference_that_keeps_few_digits_says_so(with_prior, exported):
    tail = with_prior("1/3 - integral((1 + x)^(-4), x, 0, lambda)")
    with pytest.raises((RuntimeWarning, AssertionError), match="difference in the prior kept only"):
        exported(tail, "log_prior", [(0, 700)])


def test_a_divergent_integral_gives_no_number(with_prior, exported):
    values = exported(with_prior("integral(x^(-lambda), x, 1, oo)"), "log_prior", [(0, 1), (0, 0.5), (0, 3)])
    assert values == pytest.approx([math.nan, math.nan, -math.log(2)], nan_ok=True)


def test_a_series_whose_terms_are_lost_in_rounding_gives_no_number(with_prior, exported):
    noisy = with_prior("sum(lambda^j*(exp(2^(-j)) - 1 - 2^(-j))/factorial(j), j, 0, oo)")
    small, large = exported(noisy, "log_prior", [(0, 1e-12), (0, 180)])
    assert small == pytest.approx(math.log(math.e - 2))
    assert math.isnan(large)


def test_logarithms_that_cancel_give_no_number(with_prior, exported):
    values = exported(with_prior("2^exp(t)*(2 - exp(-t))^(-exp(t))"), "log_prior", [(0, 1), (50, 1)])
    assert values == pytest.approx([math.log(2), math.nan], nan_ok=True)


def test_arrays_broadcast_and_numbers_stay_numbers(with_prior, tmp_path):
    (tmp_path / "prior.py").write_text(prior_as_code(with_prior("exp(-t^2)/lambda"), ".py"))
    module = runpy.run_path(str(tmp_path / "prior.py"))
    assert module["log_prior"]([[1], [2]], lambda_=[1, 1, 1]).tolist() == [[-1] * 3, [-4] * 3]
    assert isinstance(module["log_prior"](1, 1), float)
    assert module["log_pi0_arithmetic"]() == 0
