"""`ibf compare` on the paper's Example 2, beside a plain NumPy script. Each run is a process of its own."""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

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
_COMMAND = "from symbolic_ibf.cli import main; main()"


class Measurement(NamedTuple):
    name: str
    seconds: float
    megabytes: float
    """The peak of the whole process."""


def measure(rows: int = 8000, many_rows: int = 1_000_000, repeats: int = 3) -> list[Measurement]:
    """The best of so many runs each. Raises AssertionError if the answers differ from the peer's."""
    with tempfile.TemporaryDirectory() as folder:
        data, large = _simulated(Path(folder), rows), _simulated(Path(folder), many_rows)
        jobs = {
            "peer": [_NUMPY, data],
            "command": [_COMMAND, "compare", "paper-example-2", data, "--json"],
            "again": [_DERIVED_ONCE, data],
            "large": [_COMMAND, "compare", "paper-example-2", large, "--json"],
        }
        rounds = [{name: _run(words) for name, words in jobs.items()} for _ in range(repeats)]
    for name in ("command", "again"):
        logs = rounds[0][name].output["log_B10"]
        assert None not in logs.values()
        for average, peer in zip(
            ("arithmetic", "geometric", "median"), rounds[0]["peer"].output["corrections"], strict=True
        ):
            assert math.isclose(logs[average] - logs["uncorrected"], peer, abs_tol=1e-9)

    def best(label: str, name: str, *, inner: bool = False) -> Measurement:
        runs = [each[name] for each in rounds]
        seconds = min(run.output["seconds"] if inner else run.seconds for run in runs)
        return Measurement(label, seconds, max(run.megabytes for run in runs))

    return [
        best(f"NumPy script, {rows:,} rows, whole process", "peer"),
        best(f"ibf compare, {rows:,} rows, whole process with the derivation", "command"),
        best(f"NumPy script, {rows:,} rows, its arithmetic alone", "peer", inner=True),
        best(f"Comparison.on, {rows:,} rows, formulas already derived", "again", inner=True),
        best(f"ibf compare, {many_rows:,} rows, whole process with the derivation", "large"),
    ]


class _Run(NamedTuple):
    seconds: float
    megabytes: float
    output: dict


def _simulated(folder: Path, rows: int) -> str:
    path = folder / f"{rows}.txt"
    np.savetxt(path, np.random.default_rng(1994).normal(0.03, 1, rows), fmt="%.17g")
    return str(path)


def _run(words: list[str]) -> _Run:
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", *words], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    unit = 1 if sys.platform == "darwin" else 1024
    return _Run(time.perf_counter() - start, usage.ru_maxrss * unit / 1e6, json.loads(output))


if __name__ == "__main__":
    for name, seconds, megabytes in measure():
        print(f"{name:<66}{seconds:6.2f} s{megabytes:7.0f} MB")
