"""The engine beside SymPy and Maxima, on the integrals of the bundled problems that have a closed form.

A peer's answer counts if it has the right value at the entry's check point. Each system has 10 s a try, and
the peers a second try with logarithms expanded, of which only the successful one is timed. Starting up is
not timed, and SymPy's cache is cleared before every call.
"""

import json
import math
import re
import select
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean

import sympy as sp
from sympy.core.cache import clear_cache

import symbolic_ibf as ibf
from symbolic_ibf.core.deadline import TimeLimitError, deadline

ENTRIES = Path(__file__).parent.parent / "tests" / "calculus" / "integrals.json"
SECONDS = 10
# Maxima asks about signs; this answers truthfully for the check point, and "no" to anything else.
_ANSWERS = (
    ':lisp (defun retrieve (question flag) (declare (ignore flag)) (let ((value (and (search "positive" '
    '(format nil "~a" (last question))) ($float (mfuncall \'$subst $point (third question)))))) '
    '(cond ((search "nonzero" (format nil "~a" (last question))) \'$nonzero) ((not value) \'$no) '
    "((and (numberp value) (< value 0)) '$neg) (t '$pos))))\n"
)


class Entry:
    def __init__(self, row: dict) -> None:
        self.row = row
        self.indices = [limit[0] for limit in row["over"]] if row["sum"] else []
        names = {*row["at"], *(limit[0] for limit in row["over"])}
        self.symbols = {name: self._symbol(name) for name in names}
        self.integrand = self.read(row["integrand"])
        self.limits = [tuple(map(self.read, limit)) for limit in row["over"]]
        self.where = [self.read(condition) for condition in row.get("assume", [])]

    def _symbol(self, name: str) -> sp.Symbol:
        if name in self.indices:
            return sp.Symbol(name, integer=True, nonnegative=True)
        return sp.Symbol(name, positive=True) if name in self.row["positive"] else sp.Symbol(name, real=True)

    def read(self, text: str) -> sp.Basic:
        return sp.sympify(text, locals=self.symbols)  # the project's own file, in SymPy's notation

    def agrees(self, value: complex) -> bool:
        return abs(value - float(self.row["value"])) < 1e-8 * abs(float(self.row["value"]))


def _timed(job: Callable[[], object]) -> tuple[object, float]:
    clear_cache()
    start = time.perf_counter()
    with deadline(SECONDS):
        return job(), time.perf_counter() - start


def ours(entry: Entry) -> float | None:
    total = ibf.summation if entry.indices else ibf.integrate
    found, seconds = _timed(lambda: total(entry.integrand, *entry.limits, where=entry.where, check=False))
    at = {argument.name: entry.row["at"][argument.name] for argument in found.arguments}
    return seconds if found.form == "closed" and entry.agrees(found.evaluate(at)) else None


def with_sympy(entry: Entry) -> float | None:
    total = sp.summation if entry.indices else sp.integrate
    point = {entry.symbols[name]: sp.Rational(value) for name, value in entry.row["at"].items()}
    for integrand in dict.fromkeys([entry.integrand, sp.expand_log(entry.integrand, force=True)]):
        try:
            found, seconds = _timed(lambda integrand=integrand: total(integrand, *entry.limits))
            with deadline(SECONDS):
                value = found.subs(point)
                if not value.has(sp.Integral, sp.Sum) and entry.agrees(complex(value.evalf(20))):
                    return seconds
        except (TimeLimitError, ArithmeticError, ValueError, TypeError, RuntimeError, sp.PolynomialError):
            continue
    return None


def _for_maxima(text: str) -> str:
    text = re.sub(r"Piecewise\(\((.*), (.*) >= (.*)\), \(0, True\)\)", r"(\1)*unit_step(\2 - \3)", text)
    for old, new in ((r"\*\*", "^"), (r"\bpi\b", "%pi"), ("-oo", "minf"), (r"\boo\b", "inf"), ("Abs", "abs")):
        text = re.sub(old, new, text)
    return text


def _reply(maxima: subprocess.Popen, command: str) -> str | None:
    """What Maxima prints for a command, or None if it takes too long."""
    maxima.stdin.write(f'{command}\nprint("#done")$\n'.encode())
    printed, end = b"", time.monotonic() + SECONDS
    while b"#done" not in printed:
        if not select.select([maxima.stdout], [], [], max(0, end - time.monotonic()))[0]:
            return None
        if not (more := maxima.stdout.read(1 << 16)):
            return None
        printed += more
    return printed.decode(errors="replace")


def with_maxima(entry: Entry) -> float | None:
    row = entry.row
    facts = [*(f"{name} > 0" for name in row["positive"]), *row.get("assume", [])]
    point = ", ".join(f"{name} = {value}" for name, value in row["at"].items())
    setup = f"display2d: false$ point: [{point}]$ assume({', '.join(facts)})$\n"
    setup += "integrate(z*exp(-z^2), z, 0, inf)$\n"
    setup += "load(simplify_sum)$\n" * row["sum"] + _ANSWERS
    for integrand in ("{}", "ev({}, logexpand = super)")[: 1 + ("log" in row["integrand"])]:
        call = integrand.format(row["integrand"])
        for limit in row["over"]:
            call = ("simplify_sum(sum({}, {}))" if row["sum"] else "integrate({}, {})").format(
                call, ", ".join(limit)
            )
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(["maxima", "--very-quiet"], bufsize=0, **pipes) as maxima:
            _reply(maxima, setup)
            start = time.perf_counter()
            finished = _reply(maxima, f"found: {_for_maxima(call)}$")
            seconds = time.perf_counter() - start
            printed = finished and _reply(
                maxima, 'print("#value", float(rectform(float(subst(point, found)))))$'
            )
            maxima.kill()
        number = re.search(r"#value\s+(-?\s?[\d.]+(?:[eE][-+]?\d+)?)\s*\n", printed or "")
        if number and entry.agrees(float(number[1].replace(" ", ""))):
            return seconds
    return None


def main() -> None:
    entries = [Entry(row) for row in json.loads(ENTRIES.read_text()) if row["closed"]]
    z = sp.Symbol("z", real=True)
    for warm_up in (ibf.integrate, sp.integrate):
        warm_up(z * sp.exp(-(z**2)), (z, 0, sp.oo))
    systems = {"symbolic_ibf": ours, "SymPy": with_sympy}
    systems |= {"Maxima": with_maxima} if shutil.which("maxima") else {}
    # The systems take turns at each entry, so that a change in the machine's speed affects all alike.
    results = [{name: system(entry) for name, system in systems.items()} for entry in entries]
    own = [result["symbolic_ibf"] for result in results]
    print("| System | Right | Its geometric mean | Ours on the same | Ratio |\n|---|---:|---:|---:|---:|")
    for name in systems:
        times = [result[name] for result in results]
        right = [(theirs, mine or math.inf) for theirs, mine in zip(times, own, strict=True) if theirs]
        theirs, mine = (1000 * geometric_mean(column) for column in zip(*right, strict=True))
        count = f"{len(right)} of {len(entries)}"
        print(f"| {name} | {count} | {theirs:.1f} ms | {mine:.1f} ms | {theirs / mine:.1f} |", flush=True)
