"""Verdicts on the claims of one or more files."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mpmath
from sympy import Basic

from symbolic_ibf.api.problems import input_files
from symbolic_ibf.api.result import Result
from symbolic_ibf.claims import Entry, Ledger, judge_files
from symbolic_ibf.claims.findings import Point
from symbolic_ibf.core.errors import InputError
from symbolic_ibf.syntax import to_text

if TYPE_CHECKING:
    from symbolic_ibf.report.document import Report


def verify(*claims: str | os.PathLike[str], time_limit: float | None = None) -> "Verification":
    """Try every claim of these files, each given by its path or its bundled name."""
    if not claims or not all(isinstance(name, str | os.PathLike) for name in claims):
        raise InputError("expected the path or the bundled name of a claims file, or several")
    return Verification(judge_files(claims, time_limit))


@dataclass(frozen=True, repr=False)
class Verification(Result):
    """Iterate over it for the claims in file order, or index it by label."""

    ledger: Ledger

    @property
    def claims(self) -> tuple[Entry, ...]:
        return self.ledger.entries

    @property
    def as_expected(self) -> bool:
        """Whether every claim got the verdict that it expects."""
        return all(entry.as_expected for entry in self.claims)

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.claims)

    def __getitem__(self, label: str) -> Entry:
        for entry in self.claims:
            if entry.label == label:
                return entry
        raise InputError(f"no claim has the label {label!r}")

    @property
    def inputs(self) -> tuple[Path, ...]:
        files = self.ledger.files
        problems = [path for file in files for problem in file.problems for path in input_files(problem)]
        return (*(file.path.absolute() for file in files), *problems)

    @property
    def timed_out(self) -> bool:
        return self.ledger.timed_out

    def as_dict(self) -> dict[str, Any]:
        return {"as_expected": self.as_expected, "claims": [_entry_as_dict(entry) for entry in self.claims]}

    def report(self) -> "Report":
        from symbolic_ibf.report.document import Report
        from symbolic_ibf.report.ledger import ledger_values

        files = self.ledger.files
        title = files[0].title if len(files) == 1 else "Ledger of claims"
        return Report("verify.j2", title, ledger_values(self.ledger))


def _entry_as_dict(entry: Entry) -> dict[str, Any]:
    """A key that does not apply to the claim is left out."""
    claim, finding = entry.claim, entry.finding
    example, trend, diagnosis = finding.counterexample, finding.convergence, finding.diagnosis
    found: dict[str, Any] = {
        "label": entry.label,
        "file": entry.file.path.name,
        "verdict": entry.verdict.value,
        "expect": claim.expect.value,
        "kind": claim.kind,
        "read_as": _formulas(vars(claim.statement)),
        "basis": finding.basis.value,
        "points": finding.points or None,
        "digits": finding.digits or None,
        "reason": finding.reason or (finding.solution and finding.solution.reason),
        "factor": entry.factor,
        **_formulas({"truth": finding.truth}),
        "diagnosis": _formulas(vars(diagnosis)) or None,
    }
    if example:
        values = {"left": example.left, "right": example.right, "gap": example.gap}
        numbers = {key: mpmath.nstr(value, 10) for key, value in values.items() if value is not None}
        found["counterexample"] = {"at": _point(example.point), **numbers}
    if trend:
        errors = [mpmath.nstr(error, 4) for error in trend.errors]
        found["convergence"] = {
            "at": _point(trend.point),
            "sizes": [*map(float, trend.sizes)],
            "errors": errors,
        }
    return {key: value for key, value in found.items() if value is not None}


def _formulas(values: dict[str, Any]) -> dict[str, str]:
    return {key: to_text(value) for key, value in values.items() if isinstance(value, Basic)}


def _point(point: Point) -> dict[str, str]:
    return {symbol.name: to_text(value) for symbol, value in point.items()}
