"""`ibf derive` from a cold start beside importing SymPy, each report format, and numeric limits H."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from processes import IBF, best_of
from sympy.core.cache import clear_cache

import symbolic_ibf as ibf
from symbolic_ibf.core.resources import DERIVATIONS
from symbolic_ibf.numeric import sample_points

NUMERIC = (
    ("paper-example-1", "H1.geometric"),
    ("paper-example-3", "H1.arithmetic"),
    ("normal-one-sided-unknown-sd", "H1.geometric"),
    ("exponential-vs-weibull", "H1.arithmetic"),
    ("poisson-mean", "H1.geometric"),
    ("exponential-vs-gamma", "H1.arithmetic"),
    ("exponential-vs-gamma", "H1.geometric"),
)


def cold_derivations() -> None:
    print(f"`ibf --help` takes {best_of(5, *IBF, '--help').seconds:.2f} s.\n")
    print("| Problem | Seconds | `import sympy` | Ratio | Peak MB |\n|---|---:|---:|---:|---:|")
    for path in sorted(DERIVATIONS.glob("*.toml")):
        # In turns, since the machine's speed drifts.
        jobs = (sys.executable, "-c", "import sympy"), (*IBF, "derive", path.stem)
        turns = [[best_of(1, *words) for words in jobs] for _ in range(3)]
        unit, seconds = (min(run.seconds for run in runs) for runs in zip(*turns, strict=True))
        row = f"{seconds:.2f} | {unit:.2f} | {seconds / unit:.1f} | {turns[0][1].megabytes:.0f}"
        print(f"| {path.stem} | {row} |", flush=True)


def formats() -> None:
    print("| Command | " + " | ".join(suffixes := ("txt", "md", "tex", "html", "pdf")) + " |")
    print("|---|" + "---:|" * len(suffixes))
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "data.txt")
        np.savetxt(data, np.random.default_rng(0).normal(0.3, 1, 200))
        commands = [("derive",), ("criteria", str(data)), ("compare", str(data))]
        jobs = [(name, "paper-example-2", *rest) for name, *rest in commands]
        for words in [*jobs, ("verify", "dmochowski-1994", "clarke-2019")]:
            runs = [best_of(1, *IBF, *words, "-o", f"{folder}/report.{suffix}") for suffix in suffixes]
            print(f"| {words[0]} | " + " | ".join(f"{run.seconds:.1f} s" for run in runs) + " |", flush=True)


def _seconds(job, *arguments, **keywords) -> str:
    clear_cache()
    start = time.perf_counter()
    job(*arguments, **keywords)
    return f"{time.perf_counter() - start:.2f} s"


def _curve(h, *at) -> None:
    h.to_numpy()(*at)


def numeric_limits() -> None:
    print("| Numeric H | 15 digits | 50 digits | 200-point curve |\n|---|---:|---:|---:|")
    for problem, name in NUMERIC:
        h = ibf.derive(problem, check=False)[name]
        (point,) = sample_points(h.quantity.region, h.arguments, 1, seed=7)[:1]
        first, *others = (float(point[argument]) for argument in h.arguments)
        single = problem != "exponential-vs-gamma"
        times = [
            _seconds(h.evaluate, point, 15),
            _seconds(h.evaluate, point, 50) if single else "not timed",
            _seconds(_curve, h, first * np.linspace(1, 3, 200), *others),
        ]
        print(f"| {problem}, {name} | " + " | ".join(times) + " |", flush=True)
