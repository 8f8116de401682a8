"""The named families. A family is one function here: everything else is derived from its density."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

import sympy as sp
from sympy import Abs, Basic, Expr, S, Symbol, exp, factorial, gamma, log, pi, sqrt

from symbolic_ibf.core.errors import InputError
from symbolic_ibf.core.inequalities import relation
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import symbol
from symbolic_ibf.models.law import Law

Definition = tuple[Expr, Basic, Basic]
"""The density, the support, and the condition on the arguments."""


@dataclass(frozen=True)
class Family:
    """One parametrisation of a family. Its keywords are those of `define`, after the observation."""

    name: str
    define: Callable[..., Definition]
    discrete: bool
    whole: tuple[str, ...]
    """The keywords whose values are whole numbers."""

    @cached_property
    def keywords(self) -> tuple[str, ...]:
        return tuple(inspect.signature(self.define).parameters)[1:]

    @cached_property
    def slots(self) -> tuple[Symbol, ...]:
        """A symbol for each argument, with a name that no formula can hold."""
        return tuple(symbol(f"{keyword}'", integer=keyword in self.whole) for keyword in self.keywords)

    def law(self, observation: Symbol, arguments: Sequence[Expr]) -> Law:
        density, support, valid = self.define(observation, *arguments)
        return Law(observation, density, Region(support), Region(valid))


@dataclass(frozen=True)
class Member:
    """A family with a formula for each argument."""

    family: Family
    arguments: tuple[Expr, ...]

    @property
    def by_keyword(self) -> dict[str, Expr]:
        return dict(zip(self.family.keywords, self.arguments, strict=True))


FAMILIES: list[Family] = []


def _family(
    name: str, *, discrete: bool = False, whole: tuple[str, ...] = ()
) -> Callable[[Callable[..., Definition]], Family]:
    def register(define: Callable[..., Definition]) -> Family:
        FAMILIES.append(Family(name, define, discrete, whole))
        return FAMILIES[-1]

    return register


def _positive(*values: Expr) -> Basic:
    return sp.And(*(relation(value, ">", S.Zero) for value in values))


def _probability(p: Expr) -> Basic:
    return _positive(p) & relation(p, "<", S.One)


def _between(low: Expr, x: Expr, high: Expr) -> Basic:
    return relation(x, ">=", low) & relation(x, "<=", high)


@_family("Normal")
def normal(x: Expr, mean: Expr, sd: Expr) -> Definition:
    return exp(-((x - mean) ** 2) / (2 * sd**2)) / (sqrt(2 * pi) * sd), S.true, _positive(sd)


@_family("Normal")
def normal_by_variance(x: Expr, mean: Expr, var: Expr) -> Definition:
    return exp(-((x - mean) ** 2) / (2 * var)) / (sqrt(2 * pi) * sqrt(var)), S.true, _positive(var)


@_family("LogNormal")
def log_normal(x: Expr, meanlog: Expr, sdlog: Expr) -> Definition:
    return normal.define(log(x), meanlog, sdlog)[0] / x, _positive(x), _positive(sdlog)


@_family("HalfNormal")
def half_normal(x: Expr, scale: Expr) -> Definition:
    return 2 * normal.define(x, S.Zero, scale)[0], relation(x, ">=", S.Zero), _positive(scale)


@_family("Laplace")
def laplace(x: Expr, loc: Expr, scale: Expr) -> Definition:
    return exp(-Abs(x - loc) / scale) / (2 * scale), S.true, _positive(scale)


@_family("Cauchy")
def cauchy(x: Expr, loc: Expr, scale: Expr) -> Definition:
    return scale / (pi * (scale**2 + (x - loc) ** 2)), S.true, _positive(scale)


@_family("Logistic")
def logistic(x: Expr, loc: Expr, scale: Expr) -> Definition:
    odds = exp((loc - x) / scale)
    return odds / (scale * (1 + odds) ** 2), S.true, _positive(scale)


@_family("Gumbel")
def gumbel(x: Expr, loc: Expr, scale: Expr) -> Definition:
    z = (loc - x) / scale
    return exp(z - exp(z)) / scale, S.true, _positive(scale)


@_family("StudentT")
def student_t(x: Expr, df: Expr, loc: Expr, scale: Expr) -> Definition:
    height = gamma((df + 1) / 2) / (gamma(df / 2) * sqrt(pi) * sqrt(df) * scale)
    return height * (1 + (x - loc) ** 2 / (df * scale**2)) ** (-(df + 1) / 2), S.true, _positive(df, scale)


@_family("Exponential")
def exponential(x: Expr, rate: Expr) -> Definition:
    return rate * exp(-rate * x), relation(x, ">=", S.Zero), _positive(rate)


@_family("Exponential")
def exponential_by_mean(x: Expr, mean: Expr) -> Definition:
    return exp(-x / mean) / mean, relation(x, ">=", S.Zero), _positive(mean)


@_family("Gamma")
def gamma_by_rate(x: Expr, shape: Expr, rate: Expr) -> Definition:
    density = rate**shape * x ** (shape - 1) * exp(-rate * x) / gamma(shape)
    return density, _positive(x), _positive(shape, rate)


@_family("Gamma")
def gamma_by_scale(x: Expr, shape: Expr, scale: Expr) -> Definition:
    density = x ** (shape - 1) * exp(-x / scale) / (gamma(shape) * scale**shape)
    return density, _positive(x), _positive(shape, scale)


@_family("InverseGamma")
def inverse_gamma(x: Expr, shape: Expr, scale: Expr) -> Definition:
    density = scale**shape * x ** (-shape - 1) * exp(-scale / x) / gamma(shape)
    return density, _positive(x), _positive(shape, scale)


@_family("Weibull")
def weibull(x: Expr, shape: Expr, scale: Expr) -> Definition:
    density = shape * x ** (shape - 1) * exp(-((x / scale) ** shape)) / scale**shape
    return density, _positive(x), _positive(shape, scale)


@_family("Rayleigh")
def rayleigh(x: Expr, scale: Expr) -> Definition:
    return x * exp(-(x**2) / (2 * scale**2)) / scale**2, _positive(x), _positive(scale)


@_family("Pareto")
def pareto(x: Expr, shape: Expr, minimum: Expr) -> Definition:
    return shape * minimum**shape * x ** (-shape - 1), relation(x, ">=", minimum), _positive(shape, minimum)


@_family("InverseGaussian")
def inverse_gaussian(x: Expr, mean: Expr, shape: Expr) -> Definition:
    kernel = exp(-shape * (x - mean) ** 2 / (2 * mean**2 * x))
    return sqrt(shape) * kernel / (sqrt(2 * pi) * sqrt(x) ** 3), _positive(x), _positive(mean, shape)


@_family("HalfCauchy")
def half_cauchy(x: Expr, scale: Expr) -> Definition:
    return 2 * cauchy.define(x, S.Zero, scale)[0], relation(x, ">=", S.Zero), _positive(scale)


@_family("HalfStudentT")
def half_student_t(x: Expr, df: Expr, scale: Expr) -> Definition:
    return 2 * student_t.define(x, df, S.Zero, scale)[0], relation(x, ">=", S.Zero), _positive(df, scale)


@_family("BetaPrime")
def beta_prime(x: Expr, a: Expr, b: Expr, scale: Expr) -> Definition:
    density = gamma(a + b) * scale**b * x ** (a - 1) * (x + scale) ** (-a - b) / (gamma(a) * gamma(b))
    return density, _positive(x), _positive(a, b, scale)


@_family("Beta")
def beta(x: Expr, a: Expr, b: Expr) -> Definition:
    density = gamma(a + b) * x ** (a - 1) * (1 - x) ** (b - 1) / (gamma(a) * gamma(b))
    return density, _probability(x), _positive(a, b)


@_family("Uniform")
def uniform(x: Expr, low: Expr, high: Expr) -> Definition:
    return 1 / (high - low), _between(low, x, high), relation(high, ">", low)


@_family("Bernoulli", discrete=True)
def bernoulli(x: Expr, p: Expr) -> Definition:
    return p**x * (1 - p) ** (1 - x), _between(S.Zero, x, S.One), _probability(p)


@_family("Binomial", discrete=True, whole=("trials",))
def binomial(x: Expr, trials: Expr, p: Expr) -> Definition:
    mass = sp.binomial(trials, x) * p**x * (1 - p) ** (trials - x)
    return mass, _between(S.Zero, x, trials), relation(trials, ">=", S.One) & _probability(p)


@_family("Poisson", discrete=True)
def poisson(x: Expr, mean: Expr) -> Definition:
    return mean**x * exp(-mean) / factorial(x), relation(x, ">=", S.Zero), _positive(mean)


@_family("Geometric", discrete=True)
def geometric(x: Expr, p: Expr) -> Definition:
    return p * (1 - p) ** x, relation(x, ">=", S.Zero), _probability(p)


@_family("NegativeBinomial", discrete=True)
def negative_binomial(x: Expr, successes: Expr, p: Expr) -> Definition:
    mass = gamma(x + successes) * p**successes * (1 - p) ** x / (gamma(successes) * factorial(x))
    return mass, relation(x, ">=", S.Zero), _positive(successes) & _probability(p)


# Books disagree on what these arguments mean, or on their order, so each must be named.
_MUST_BE_NAMED = {
    "Exponential": ("rate", "mean"),
    "Gamma": ("rate", "scale"),
    "InverseGamma": ("scale",),
    "Weibull": ("shape", "scale"),
    "Pareto": ("shape", "minimum"),
    "InverseGaussian": ("shape",),
}


def member(name: str, positional: Sequence[Expr], named: Mapping[str, Expr]) -> Member:
    """The member of a family that a call such as `Gamma(shape=a, rate=b)` means."""
    candidates = [family for family in FAMILIES if family.name == name]
    if not candidates:
        raise InputError(_unknown(name))
    usage = " or ".join(f"{name}({', '.join(f'{k}=' for k in family.keywords)})" for family in candidates)
    for family in candidates:
        unnamed, rest = family.keywords[: len(positional)], family.keywords[len(positional) :]
        if len(unnamed) < len(positional) or set(rest) != set(named):
            continue
        if set(unnamed) & set(_MUST_BE_NAMED.get(name, ())):
            raise InputError(f"books disagree on the arguments of {name}, so name them: {usage}")
        if "sd" in unnamed and _is_square(positional[unnamed.index("sd")]):
            raise InputError(f"a square may be meant as the sd or as the variance, so name it: {usage}")
        return Member(family, (*positional, *(named[keyword] for keyword in rest)))
    raise InputError(f"the arguments do not fit {usage}")


def _is_square(expr: Expr) -> bool:
    return any(factor.is_Pow and factor.exp == 2 for factor in sp.Mul.make_args(expr))


def _unknown(name: str) -> str:
    names = {family.name.lower(): family.name for family in FAMILIES}
    close = get_close_matches(name.lower(), names, n=1)
    hint = f"did you mean {names[close[0]]}?" if close else f"the families are {', '.join(names.values())}"
    return f"there is no family {name}; {hint}"
