"""Verdicts on stated formulas, with the evidence for each."""

from symbolic_ibf.claims.files import read_claims
from symbolic_ibf.claims.findings import Basis, Finding
from symbolic_ibf.claims.judge import Judge
from symbolic_ibf.claims.ledger import Entry, Ledger, judge_files
from symbolic_ibf.claims.statements import Claim, Verdict

__all__ = ["Basis", "Claim", "Entry", "Finding", "Judge", "Ledger", "Verdict", "judge_files", "read_claims"]
