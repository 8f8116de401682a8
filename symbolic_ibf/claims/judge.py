"""Give a claim its verdict."""

from dataclasses import replace

import sympy as sp
from sympy import Expr, Symbol

from symbolic_ibf.calculus import tidy
from symbolic_ibf.claims import statements
from symbolic_ibf.claims.diagnosis import diagnose, with_one_sign_changed
from symbolic_ibf.claims.equality import Comparison
from symbolic_ibf.claims.equations import bound_priors, equations, judge_solvability
from symbolic_ibf.claims.findings import Basis, Finding, undecided
from symbolic_ibf.claims.growth import judge_growth
from symbolic_ibf.claims.inequality import InequalityTrial
from symbolic_ibf.claims.relations import judge_divergence, judge_up_to_constant
from symbolic_ibf.claims.scope import ProblemScope, Scope
from symbolic_ibf.claims.statements import Claim, Verdict
from symbolic_ibf.core.errors import InputError, NumericalError
from symbolic_ibf.core.region import Region
from symbolic_ibf.core.symbols import sorted_symbols
from symbolic_ibf.intrinsic import Deriver
from symbolic_ibf.models import Problem
from symbolic_ibf.models.probing import interior
from symbolic_ibf.numeric.landmarks import depth


class Judge:
    """Keeps what it has derived, so that claims about one problem share the work."""

    def __init__(self) -> None:
        self._derivers: dict[Problem, Deriver] = {}

    def finding(self, claim: Claim, *, explained: bool = True) -> Finding:
        """With `explained`, a false formula gets the right one and a diagnosis."""
        try:
            found = _Trial(claim, self._scope(claim), explained).finding()
        except NumericalError as error:
            return undecided(str(error).rstrip("."))
        is_unexplained = found.verdict is Verdict.FALSE and found.diagnosis.factor is None
        if explained and is_unexplained and found.diagnosis.valid_where is None:
            return replace(found, diagnosis=replace(found.diagnosis, mended=self._mended(claim)))
        return found

    def _scope(self, claim: Claim) -> Scope:
        if claim.problem is None:
            return Scope(claim)
        if claim.problem not in self._derivers:
            self._derivers[claim.problem] = Deriver(claim.problem)
        return ProblemScope(claim, self._derivers[claim.problem])

    def _mended(self, claim: Claim) -> Expr | None:
        statement = claim.statement
        if not isinstance(statement, (statements.Equality, statements.Asymptotic)):
            return None
        for changed in with_one_sign_changed(statement.right):
            other = replace(claim, statement=replace(statement, right=changed))
            if self.finding(other, explained=False).verdict is Verdict.TRUE:
                return changed
        return None


class _Trial:
    def __init__(self, claim: Claim, scope: Scope, explained: bool) -> None:
        self.claim, self.scope, self.explained = claim, scope, explained

    def finding(self) -> Finding:
        scope = self.scope
        match self.claim.statement:
            case statements.Equality(left, right):
                return self._of_equality(self._comparison(left, right))
            case statements.Inequality(left, right, relation):
                return InequalityTrial(self._comparison(left, right), relation).finding()
            case statements.Divergence(left, diverges):
                (side,), region = scope.sides(left)
                return judge_divergence(side, diverges, region)
            case statements.UpToConstant() as statement:
                return self._of_constant_offset(statement)
            case statements.Asymptotic() as statement:
                return self._of_growth(statement)
            case statement:
                assert isinstance(scope, ProblemScope)
                return self._of_problem(statement, scope)

    def _comparison(self, left: Expr, right: Expr) -> Comparison:
        (first, second), region = self.scope.sides(left, right)
        return Comparison(first, second, region)

    def _of_problem(
        self,
        statement: statements.Solvability | statements.Priors | statements.SampleLimit,
        scope: ProblemScope,
    ) -> Finding:
        if isinstance(statement, statements.Solvability):
            return judge_solvability(statement, scope)
        if isinstance(statement, statements.Priors):
            return self._of_priors(statement, scope)
        from symbolic_ibf.claims.simulation import judge_sample_limit  # needs NumPy and SciPy

        return judge_sample_limit(statement, scope)

    def _of_equality(self, comparison: Comparison) -> Finding:
        found = comparison.finding()
        if self.claim.quantity == "k" and found.verdict is not Verdict.UNDECIDED:
            return Finding(found.verdict, Basis.DERIVATION, truth=comparison.left.worked)
        if found.verdict is not Verdict.FALSE or not self.explained:
            return found
        found = replace(found, diagnosis=diagnose(comparison))
        if self.claim.applies("u") or self.claim.quantity.endswith("general"):
            # Both sides hold the stand-in for u, which is of no use to a reader.
            return replace(found, truth=self._general_formula())
        truth, claimed = (
            side if depth(side) else tidy(side, comparison.region.facts) for side in comparison.formulas
        )
        was_open = self.claim.applies("E", "expectation") or depth(comparison.right.stated)
        return replace(found, truth=truth, claimed=claimed if was_open and not depth(claimed) else None)

    def _general_formula(self) -> Expr | None:
        scope, name = self.scope, self.claim.quantity
        return scope.quantity(name).expr if isinstance(scope, ProblemScope) and name else None

    def _of_priors(self, statement: statements.Priors, scope: ProblemScope) -> Finding:
        (pi0, null), _ = bound_priors(statement, scope)
        # Zero solves the equations, and so does the negative of a solution; neither is a prior.
        null &= Region(sp.And(*(s > 0 for s in sorted_symbols(pi0) if s not in scope.problem.symbols)))
        positive = InequalityTrial(
            Comparison.of(pi0, sp.S.Zero, Region(interior(null.condition))), ">"
        ).finding()
        if positive.verdict is Verdict.FALSE:
            return replace(positive, subject="sign")
        findings = []
        for name, comparison in equations(statement, scope):
            findings.append(replace(self._of_equality(comparison), subject=name))
            if findings[-1].verdict is not Verdict.TRUE:
                return findings[-1]
        return min(findings, key=lambda found: (found.basis is Basis.ALGEBRA, found.digits))

    def _of_constant_offset(self, statement: statements.UpToConstant) -> Finding:
        comparison = self._comparison(statement.left, statement.right)
        symbols = sorted_symbols(comparison.left.stated, comparison.right.stated)
        varying = [_among(name, symbols, "varying") for name in statement.varying]
        varying = varying or [s for s in symbols if s not in self.scope.constants]
        return judge_up_to_constant(comparison, varying, additive=statement.additive)

    def _of_growth(self, statement: statements.Asymptotic) -> Finding:
        (left, right, rate), region = self.scope.bind(statement.left, statement.right, statement.rate)
        size = _among(statement.size, sorted_symbols(left, right, rate, region.condition), "grows")
        return judge_growth(replace(statement, left=left, right=right, rate=rate, size=size), region)


def _among(name: Symbol, symbols: list[Symbol], key: str) -> Symbol:
    """The symbol of that name, which may have turned out to be an integer."""
    found = next((s for s in symbols if s.name == name.name), None)
    if found is None:
        raise InputError(f"the formulas do not hold {name.name}", key)
    return found
