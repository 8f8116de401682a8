"""`ibf compare` on the paper's Example 2, beside a plain NumPy script. Each run is a process of its own."""

import json
import math
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from processes import IBF, best_of

# The peer does less: it knows B01 already, and gives three corrections without errors.
_NUMPY = """
import json, sys, time
import numpy as np
x = np.loadtxt(sys.argv[1])
start = time.perf_counter()
i, j = np.triu_indices(len(x), 1)
a, b = x[i], x[j]
B01 = np.abs(a - b) / (np.pi * (a * a + b * b))
corrections = [np.log(B01.mean()), np.log(B01).mean(), np.log(np.median(B01))]
print(json.dumps({"seconds": time.perf_counter() - start, "corrections": corrections}))
"""
_DERIVED_ONCE = """
import json, sys, time
import numpy as np
import symbolic_ibf as ibf
x = np.loadtxt(sys.argv[1])
first = ibf.compare("paper-example-2", x[:20])
start = time.perf_counter()
found = first.on(x)
print(json.dumps({"seconds": time.perf_counter() - start, "log_B10": found.log_B10}))
"""


class Measurement(NamedTuple):
    name: str
    seconds: float
    megabytes: float
    """The peak of the whole process."""


def measure(rows: int = 8000, many_rows: int = 1_000_000, repeats: int = 7) -> list[Measurement]:
    """The best of so many runs each. Raises AssertionError if the answers differ from the peer's."""
    with tempfile.TemporaryDirectory() as folder:
        data, large = _simulated(Path(folder), rows), _simulated(Path(folder), many_rows)
        jobs = {
            "peer": (sys.executable, "-c", _NUMPY, data),
            "command": (*IBF, "compare", "paper-example-2", data, "--json"),
            "again": (sys.executable, "-c", _DERIVED_ONCE, data),
            "large": (*IBF, "compare", "paper-example-2", large, "--json"),
        }
        # Back to back: the peer is several times slower when the system must first find its 2 GB.
        runs = {name: [best_of(1, *words) for _ in range(repeats)] for name, words in jobs.items()}
    outputs = {name: json.loads(each[0].output) for name, each in runs.items()}
    for name in ("command", "again"):
        logs = outputs[name]["log_B10"]
        assert None not in logs.values()
        for average, peer in zip(
            ("arithmetic", "geometric", "median"), outputs["peer"]["corrections"], strict=True
        ):
            assert math.isclose(logs[average] - logs["uncorrected"], peer, abs_tol=1e-9)

    def best(label: str, name: str, *, inner: bool = False) -> Measurement:
        seconds = min(json.loads(run.output)["seconds"] if inner else run.seconds for run in runs[name])
        return Measurement(label, seconds, max(run.megabytes for run in runs[name]))

    return [
        best(f"NumPy script, {rows:,} rows, whole process", "peer"),
        best(f"ibf compare, {rows:,} rows, whole process with the derivation", "command"),
        best(f"NumPy script, {rows:,} rows, its arithmetic alone", "peer", inner=True),
        best(f"Comparison.on, {rows:,} rows, formulas already derived", "again", inner=True),
        best(f"ibf compare, {many_rows:,} rows, whole process with the derivation", "large"),
    ]


def _simulated(folder: Path, rows: int) -> str:
    path = folder / f"{rows}.txt"
    np.savetxt(path, np.random.default_rng(1994).normal(0.03, 1, rows), fmt="%.17g")
    return str(path)


def main() -> None:
    print("| Job | Seconds | Peak MB |\n|---|---:|---:|")
    for name, seconds, megabytes in measure():
        print(f"| {name} | {seconds:.2f} | {megabytes:.0f} |")
