"""The answer does not depend on how a problem is written.

For x exponential with rate r, and a null value r0, H1 is r r0/(r + r0)^2 or (r0/r) exp(-EulerGamma - r0/r).
"""

import math
import random

import pytest

from symbolic_ibf.intrinsic import Deriver
from symbolic_ibf.models import Model, Problem

EULER = 0.5772156649015329
NAMES = ["lambda", "gamma", "beta", "E", "I", "N", "S", "t", "u", "z", "w", "theta", "n", "j", "y"]

# The rate, in terms of the parameter {p}; the prior 1/r carried over; the range; and the rate as a number.
RATES = [
    ("{p}", "1/{p}", "{p} > 0", lambda p: p),
    ("(1/{p})", "1/{p}", "{p} > 0", lambda p: 1 / p),
    ("exp({p})", "1", None, math.exp),
    ("({p}^2)", "2/{p}", "{p} > 0", lambda p: p * p),
    ("(1/sqrt({p}))", "1/(2*{p})", "{p} > 0", lambda p: p**-0.5),
]
# The density of x, log x, 1/x, the root of x and the square of x.
DATA = [
    ("{r}*exp(-{r}*x)", "x > 0"),
    ("{r}*exp(x - {r}*exp(x))", None),
    ("{r}*exp(-{r}/x)/x^2", "x > 0"),
    ("2*{r}*x*exp(-{r}*x^2)", "x > 0"),
    ("{r}*exp(-{r}*sqrt(x))/(2*sqrt(x))", "x > 0"),
]
# The same for the sd of a normal law, with the prior 1/sd.
SCALES = [
    ("sd={p}", "1/{p}", lambda p: p),
    ("var={p}", "1/(2*{p})", math.sqrt),
    ("var=1/{p}", "1/(2*{p})", lambda p: p**-0.5),
    ("sd=exp({p})", "1", math.exp),
]


def assert_closed(problem, at, arithmetic, geometric):
    deriver = Deriver(problem, check=False)
    assert problem.nesting.nested
    for name, wanted in (("H1.arithmetic", arithmetic), ("H1.geometric", geometric)):
        found = deriver.quantity(name)
        assert found.form == "closed", found.expr
        assert float(found.evaluate(at)) == pytest.approx(wanted, rel=1e-12)
    return deriver


@pytest.mark.parametrize("seed", range(len(RATES) * len(DATA)))
def test_a_rate_in_any_names_parametrisation_and_scale_of_the_data(seed):
    generator = random.Random(seed)
    name, null = generator.sample(NAMES, 2)
    (rate, prior, where, as_number), (density, support) = RATES[seed % len(RATES)], DATA[seed // len(RATES)]
    problem = Problem(
        Model(density=density.format(r=null), support=support),
        Model(
            density=density.format(r=rate.format(p=name)),
            support=support,
            where=where and where.format(p=name),
            prior=prior.format(p=name),
        ),
        constants=f"{null} > 0",
    )
    at = {name: generator.uniform(0.3, 3), null: generator.uniform(0.3, 3)}
    ratio = at[null] / as_number(at[name])
    assert_closed(problem, at, ratio / (1 + ratio) ** 2, ratio * math.exp(-EULER - ratio))


@pytest.mark.parametrize("seed", range(2 * len(SCALES)))
def test_the_second_example_in_any_names_and_parametrisation(bundled, seed):
    generator = random.Random(seed)
    mean, name = generator.sample(NAMES, 2)
    scale, prior, as_sd = (
        part.format(p=name) if isinstance(part, str) else part for part in SCALES[seed // 2]
    )
    call = "Normal(mean={}, " + scale + ")"
    if seed % 2:
        keyword, _, value = scale.partition("=")
        call = "LogNormal({}, " + (value if keyword == "sd" else f"sqrt({value})") + ")"
    problem = Problem(Model(call.format(0), prior=prior), Model(call.format(mean), prior=prior))
    at = {mean: generator.uniform(-2, 2), name: generator.uniform(0.3, 3)}
    plain, original = {"mu": at[mean], "sigma": as_sd(at[name])}, bundled("paper-example-2")
    wanted = [
        float(original.quantity(f"H1.{average}").evaluate(plain)) for average in ("arithmetic", "geometric")
    ]
    projection = assert_closed(problem, at, *wanted).quantity(f"P0.{name}")
    assert projection.form == "closed"
    assert as_sd(float(projection.evaluate(at))) == pytest.approx(math.hypot(*plain.values()))


def test_a_family_typed_out():
    typed = Model(density="exp(-abs(x - S)/2)/4", prior="1")
    problem = Problem(Model("Laplace(0, 2)"), typed)
    assert_closed(problem, {"S": 3}, 2.5 * math.exp(-1.5) / 8, math.exp(-1.5 - math.exp(-1.5)) / 4)
