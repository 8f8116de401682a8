import pytest
import sympy as sp

import symbolic_ibf as ibf
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.steps import Step
from symbolic_ibf.core.symbols import sorted_symbols, symbol
from symbolic_ibf.numeric import evaluate
from symbolic_ibf.report.working import Narrator

x, a = symbol("x"), symbol("a")
INTEGRAL = sp.Integral(x, (x, 0, a))
LEAF = Step("leaf", INTEGRAL, a**2 / 2)


def rules_told(*steps):
    return [move.rules for move in Narrator().tell(steps)[0]]


def test_a_step_is_told_once_and_a_long_one_is_only_named():
    long = Step("long", a, sp.Add(*(sp.log(a + j) * x**j for j in range(1, 40))))
    narrator = Narrator()
    moves, only_named = narrator.tell([LEAF, long])
    assert ([move.rules for move in moves], only_named) == ([("leaf",)], ["long"])
    assert narrator.tell([LEAF]) == ([], ["leaf"])


def test_a_split_that_is_too_long_to_display_is_still_announced():
    long = sp.Add(*(sp.log(a + j) * sp.Integral(x**j, (x, 0, a)) for j in range(1, 40)))
    assert rules_told(Step("split", 2 * INTEGRAL, long, children=(LEAF,), value=a**2)) == [
        ("split",),
        ("leaf",),
    ]


def test_a_step_comes_after_the_results_it_uses_and_before_the_work_it_leaves():
    uses = Step("parent", 2 * INTEGRAL, a**2, children=(LEAF,))
    leaves = Step("parent", 2 * INTEGRAL, INTEGRAL + a**2 / 2, children=(LEAF,), value=a**2)
    assert rules_told(uses) == [("leaf",), ("parent",)]
    assert rules_told(leaves) == [("parent",), ("leaf",)]


def test_work_that_is_too_long_to_show_becomes_one_equation_with_all_its_rules():
    terms = [Step("power", sp.Integral(x**j, (x, 0, 1)), sp.Rational(1, j + 1)) for j in range(20)]
    before = sp.Integral(sum(x**j for j in range(20)), (x, 0, 1))
    whole = Step(
        "linearity", before, sum(t.before for t in terms), children=tuple(terms), value=sp.harmonic(20)
    )
    (move,) = Narrator().tell([whole])[0]
    assert (move.rules, move.before, move.after) == (("linearity", "power"), before, sp.harmonic(20))


def test_a_case_is_stated_down_to_the_last_step_but_not_what_goes_without_saying():
    case = Step("case", 2 * INTEGRAL, a**2, (1 / a > 0, a < 1), children=(LEAF,))
    moves, _ = Narrator().tell([case], Region(a > 0))
    assert [move.conditions for move in moves] == [(a < 1,), (a < 1,)]


@pytest.mark.parametrize(
    ("problem", "name"), [("paper-example-2", "H1.arithmetic"), ("exponential-vs-lognormal", "H0.arithmetic")]
)
def test_the_equations_are_true_as_they_are_displayed(problem, name):
    quantity = ibf.derive_quantity(problem, name).quantity
    moves, _ = Narrator().tell(quantity.steps, quantity.region)
    simple = [
        m for m in moves if all(len(i.limits) == 1 for s in (m.before, m.after) for i in s.atoms(sp.Integral))
    ]
    assert len(simple) > 2
    for move in simple:
        symbols = sorted_symbols(sp.Tuple(move.before, move.after))
        at = {s: sp.Rational(j + 2, 7) for j, s in enumerate(symbols)}
        assert float(evaluate(move.before, at, 8)) == pytest.approx(float(evaluate(move.after, at, 8)))
