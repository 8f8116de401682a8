"""Seeded random problems, with their laws restated for SciPy so that brute force shares nothing with us."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from scipy import stats

import symbolic_ibf as ibf


@dataclass(frozen=True)
class Family:
    """A family in one parameter t. `c` in its text is a constant that sets the scale of the problem."""

    text: str
    law: Callable
    kind: str
    """location, scale, inverse (a rate), shape, mean (of counts) or probability."""
    group: str
    """Families of one group have the same support."""
    kinks: bool = False


FAMILIES = [
    Family("Normal(t, {c})", lambda t, c: stats.norm(t, c), "location", "line"),
    Family("Laplace(t, {c})", lambda t, c: stats.laplace(t, c), "location", "line", kinks=True),
    Family("Logistic(t, {c})", lambda t, c: stats.logistic(t, c), "location", "line"),
    Family("Gumbel(t, {c})", lambda t, c: stats.gumbel_r(t, c), "location", "line"),
    Family("Cauchy(t, {c})", lambda t, c: stats.cauchy(t, c), "location", "heavy"),
    Family("StudentT(3, t, {c})", lambda t, c: stats.t(3, t, c), "location", "heavy"),
    Family("Normal(0, t)", lambda t, c: stats.norm(0, t), "scale", "centred"),
    Family("Laplace(0, t)", lambda t, c: stats.laplace(0, t), "scale", "centred"),
    Family("Exponential(mean=t)", lambda t, c: stats.expon(scale=t), "scale", "positive"),
    Family("HalfNormal(t)", lambda t, c: stats.halfnorm(scale=t), "scale", "positive"),
    Family("Rayleigh(t)", lambda t, c: stats.rayleigh(scale=t), "scale", "positive"),
    Family("Weibull(shape=3/2, scale=t)", lambda t, c: stats.weibull_min(1.5, scale=t), "scale", "positive"),
    Family("Gamma(shape=5/2, scale=t)", lambda t, c: stats.gamma(2.5, scale=t), "scale", "positive"),
    Family("InverseGamma(shape=4, scale=t)", lambda t, c: stats.invgamma(4, scale=t), "scale", "inverse"),
    Family("Uniform(0, t)", lambda t, c: stats.uniform(0, t), "scale", "uniform", kinks=True),
    Family("Gamma(shape=3, rate=t)", lambda t, c: stats.gamma(3, scale=1 / t), "inverse", "rate"),
    Family("Pareto(shape=t, minimum={c})", lambda t, c: stats.pareto(t, scale=c), "shape", "pareto"),
    Family("Beta(t, 1)", lambda t, c: stats.beta(t, 1), "shape", "unit"),
    Family("LogNormal(0, t)", lambda t, c: stats.lognorm(t), "shape", "lognormal"),
    Family("Poisson(t)", lambda t, c: stats.poisson(t), "mean", "poisson"),
    Family("Geometric(t)", lambda t, c: stats.nbinom(1, t), "probability", "geometric"),
    Family("NegativeBinomial(3, t)", lambda t, c: stats.nbinom(3, t), "probability", "negative"),
]
PRIORS = {
    "location": {"1": np.ones_like},
    "scale": {"1/t": lambda t: 1 / t, "t^(-3/2)": lambda t: t**-1.5},
    "inverse": {"1/t": lambda t: 1 / t, "1": np.ones_like},
    "shape": {"1/t": lambda t: 1 / t},
    "mean": {"t^(-1/2)": lambda t: t**-0.5, "1": np.ones_like},
    "probability": {"1/t": lambda t: 1 / t, "1/(t*sqrt(1 - t))": lambda t: 1 / (t * np.sqrt(1 - t))},
}
HEAVY_ENDS = {
    "1": (False, True),
    "1/t": (True, True),
    "t^(-3/2)": (True, False),
    "t^(-1/2)": (False, True),
    "1/(t*sqrt(1 - t))": (True, False),
}
"""Whether the prior has infinite mass at 0, and at infinity."""
SPACES = {"location": (-np.inf, np.inf), "probability": (0, 1)}


@dataclass(frozen=True)
class Side:
    """One model: its family on low <= t <= high, which may be a single point."""

    family: Family
    constant: Decimal
    low: Decimal | None
    high: Decimal | None
    prior: str

    @property
    def is_point(self):
        return self.low is not None and self.low == self.high

    @property
    def ends(self):
        whole = SPACES.get(self.family.kind, (0, np.inf))
        return tuple(
            w if end is None else float(end) for end, w in zip((self.low, self.high), whole, strict=True)
        )

    @property
    def is_proper(self):
        heavy_below, heavy_above = HEAVY_ENDS[self.prior]
        below = self.low is None and (heavy_below or self.family.kind == "location")
        return not (below or (self.high is None and heavy_above and self.family.kind != "probability"))

    def law(self, t):
        return self.family.law(t, float(self.constant))

    def weight(self, t):
        return PRIORS[self.family.kind][self.prior](t)

    def model(self):
        text = self.family.text.format(c=f"{self.constant:f}")
        if self.is_point:
            return ibf.Model(at_point(text, f"{self.low:f}"))
        bounds = [
            f"t {sign} {end:f}" for sign, end in ((">=", self.low), ("<=", self.high)) if end is not None
        ]
        return ibf.Model(text, prior=self.prior, where=", ".join(bounds) or None)


def at_point(text, value):
    return "".join(value if word == "t" else word for word in re.split(r"\b", text))


@dataclass(frozen=True)
class Case:
    M0: Side
    M1: Side
    unit: float
    inside: float
    """A value of M1's parameter at which to compare."""

    def problem(self):
        return ibf.Problem(self.M0.model(), self.M1.model(), training_size=1)


def random_case(seed):
    draw = random.Random(seed)
    family = draw.choice(FAMILIES)
    constant = Decimal(draw.choice((1, 2, 5, 25))).scaleb(draw.randint(-8, 7) * (draw.random() < 0.7))
    unit = constant if family.kind in ("location", "scale", "inverse") else Decimal(1)
    steps = (
        (2, 3, 5, 7)
        if family.kind == "probability"
        else (-15, -5, 0, 10)
        if family.kind == "location"
        else (6, 10, 15, 25)
    )
    a, b = (unit * step / 10 for step in sorted(draw.sample(steps, 2)))
    layouts = {
        "point": ((a, a), (None, None)),
        "below": ((None, a), (None, None)),
        "above": ((a, None), (None, None)),
        "interval": ((a, b), (None, None)),
        "point and half": ((a, a), (a, None)),
        "touching": ((None, a), (a, None)),
        "apart": ((None, a), (b, None)),
        "families": ((None, None), (None, None)),
        "point of another": ((a, a), (None, None)),
    }
    others = [other for other in FAMILIES if other.group == family.group and other != family]
    layout = draw.choice([name for name in layouts if others or name not in ("families", "point of another")])
    first = draw.choice(others) if layout in ("families", "point of another") else family
    null, alternative = layouts[layout]
    sides = [
        Side(f, constant, *ends, draw.choice(sorted(PRIORS[f.kind])))
        for f, ends in ((first, null), (family, alternative))
    ]
    start = float(b if layout == "apart" else a)
    reach = (1 - start) if family.kind == "probability" else float(unit)
    lowest = 0.1 if alternative[0] is not None else -0.15
    return Case(*sides, float(unit), float(f"{start + reach * draw.uniform(lowest, 0.9):.4g}"))
