"""Every claim of some files, with its verdict."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from symbolic_ibf.claims.files import read_claims
from symbolic_ibf.claims.findings import Finding, undecided
from symbolic_ibf.claims.judge import Judge
from symbolic_ibf.claims.statements import Claim, ClaimsFile, Verdict
from symbolic_ibf.core.deadline import TimeLimitError, deadline
from symbolic_ibf.core.errors import located

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    file: ClaimsFile
    claim: Claim
    finding: Finding

    @property
    def label(self) -> str:
        return self.claim.label

    @property
    def verdict(self) -> Verdict:
        return self.finding.verdict

    @property
    def as_expected(self) -> bool:
        return self.verdict is self.claim.expect

    @property
    def factor(self) -> float | None:
        """The formula over the truth, when that is a constant."""
        factor = self.finding.diagnosis.factor
        return float(factor) if factor is not None and factor.is_number else None


@dataclass(frozen=True)
class Ledger:
    files: tuple[ClaimsFile, ...]
    entries: tuple[Entry, ...]
    timed_out: bool = False


def judge_files(names: Sequence[str | os.PathLike[str]], time_limit: float | None = None) -> Ledger:
    """All files are read before any claim is tried. At the time limit, the claims left are undecided."""
    files: tuple[ClaimsFile, ...] = ()
    entries: list[Entry] = []
    try:
        with deadline(time_limit):
            files = tuple(read_claims(name) for name in names)
            for entry in _entries(files):
                entries.append(entry)  # one by one, so that those before an interruption are kept
    except TimeLimitError:
        if not files:
            raise
        left = [(file, claim) for file in files for claim in file.claims][len(entries) :]
        entries += [Entry(file, claim, undecided("the time limit ran out")) for file, claim in left]
        return Ledger(files, tuple(entries), timed_out=True)
    return Ledger(files, tuple(entries))


def _entries(files: Sequence[ClaimsFile]) -> Iterator[Entry]:
    judge = Judge()
    for file in files:
        for number, claim in enumerate(file.claims, 1):
            _log.info("trying claim %d of %d in %s", number, len(file.claims), file.path.name)
            with located(str(file.path)), located(f"claim {number}"):
                finding = judge.finding(claim)
            yield Entry(file, claim, finding)
