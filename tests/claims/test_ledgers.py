"""The bundled ledgers, and what becomes of their true formulas when one thing in them is changed."""

import random
from dataclasses import replace
from itertools import zip_longest

import pytest
import sympy as sp

from symbolic_ibf.api.verification import Verification
from symbolic_ibf.claims import Judge, judge_files, read_claims
from symbolic_ibf.claims.scope import ProblemScope, Scope
from symbolic_ibf.claims.sides import Side
from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.intrinsic import Deriver
from symbolic_ibf.numeric import sample_points
from symbolic_ibf.syntax import to_text

LEDGERS = ("dmochowski-1994", "clarke-2019")
FORMULAS = [
    pytest.param(claim, key, id=f"{claim.label}: {key}")
    for name in LEDGERS
    for claim in read_claims(name).claims
    for key in ("right", "pi0", "pi1")
    if claim.expect == "true" and hasattr(claim.statement, key)
]


@pytest.fixture(scope="module")
def result():
    return Verification(judge_files(LEDGERS))


@pytest.fixture(scope="module")
def judge():
    return Judge()


def test_every_claim_gets_the_verdict_that_it_expects(result):
    assert [entry.label for entry in result if not entry.as_expected] == []
    assert {entry.verdict for entry in result} == {"true", "false"}


def test_the_known_errors_are_found_and_put_right(result):
    printed = result["Example 2, H as printed"]
    assert (printed.verdict, printed.factor) == ("false", None)
    assert "Dawson" in to_text(printed.finding.truth)
    assert result["Example 2, H as printed, if the prior of M1 is 1/σ²"].factor == 2
    for label in ("(5)", "Section 2, the extra term of PBIC"):
        mended = result[f"{label} as printed"].finding.diagnosis.mended
        assert mended == result[f"{label} corrected"].claim.statement.right


@pytest.mark.needs("latexmk", "pdftotext")
def test_the_report_is_typeset(result, tmp_path, pdf_text):
    result.save(tmp_path / "ledger.pdf")
    text = pdf_text(tmp_path / "ledger.pdf")
    assert "Example 2, H as printed" in text
    assert "This is a check, not a proof" in text
    assert "root mean square distance of each simulated statistic" in text


def changes(expr):
    """Every formula that differs in one place, as pairs of the kind of change and the result."""
    if isinstance(expr, sp.Tuple):
        return
    if isinstance(expr, sp.Piecewise):
        for place, (value, condition) in enumerate(expr.args):
            for kind, other in changes(value):
                yield kind, sp.Piecewise(*expr.args[:place], (other, condition), *expr.args[place + 1 :])
        return
    yield "sign", -expr
    if expr.is_Rational:
        yield from (("constant", expr + 1), ("constant", expr + sp.Rational(1, 10**12)))
    elif expr.is_Atom:
        yield from (("constant", 2 * expr), ("exponent", expr**2))
    elif expr.is_Pow:
        yield "exponent", expr.base ** (expr.exp + 1)
    for place, part in enumerate(expr.args):
        for kind, other in changes(part):
            yield kind, expr.func(*expr.args[:place], other, *expr.args[place + 1 :])


def mutants(formula, count):
    """Chosen by a seed, with the three kinds of change in turn."""
    found = [(k, m) for k, m in dict.fromkeys(changes(formula)) if m != formula and not m.has(sp.I, sp.zoo)]
    random.Random(0).shuffle(found)
    by_kind = [[m for k, m in found if k == kind] for kind in ("sign", "constant", "exponent")]
    return [mutant for each in zip_longest(*by_kind) for mutant in each if mutant is not None][:count]


def is_harmless(claim, key, mutant):
    """Whether the changed formula says the same, as p^2 does for p = 1. SymPy's own arithmetic decides."""
    statement = claim.statement
    scope = ProblemScope(claim, Deriver(claim.problem)) if claim.problem else Scope(claim)
    (old, new), region = scope.bind(getattr(statement, key), mutant)
    if claim.kind == "Inequality":
        (left, new), region = scope.bind(statement.left, mutant)
        old = left
    old, new = (Side.of(formula, region).worked for formula in (old, new))
    for point in sample_points(region, sorted_symbols(old, new), 8, seed=7):

        def at(formula, point=point, **moved):
            return formula.subs({s: moved.get(s.name, value) for s, value in point.items()}).evalf(
                60, maxn=500
            )

        if claim.kind == "Inequality":
            same = sp.Rel(at(old), at(new), statement.relation)
        elif claim.kind == "Asymptotic":
            gap = (new / old - 1 if statement.relative else new - old) / statement.rate
            near, far = (abs(at(gap, n=sp.S(10) ** power)) for power in (40, 80))
            same = far < 1e-30 or (not statement.vanishes and far <= 1.001 * near)
        elif claim.kind == "UpToConstant":
            same = abs(at(new / old) - at(new / old, t=1)) < 1e-50
        else:
            same = abs(at(new) - at(old)) < 1e-50
        if not same:
            return False
    return True


@pytest.mark.parametrize(("claim", "key"), FORMULAS)
def test_no_changed_formula_that_differs_is_called_true(judge, claim, key):
    # Each change inside an expectation is a new integral for the engine, which takes a second or more.
    for mutant in mutants(getattr(claim.statement, key), 1 if claim.applies("E") else 3):
        changed = replace(claim, statement=replace(claim.statement, **{key: mutant}))
        if judge.finding(changed, explained=False).verdict == "true":
            assert is_harmless(claim, key, mutant), to_text(mutant)
