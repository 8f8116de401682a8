"""Time and peak memory of a command in a process of its own."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

IBF = (sys.executable, "-c", "from symbolic_ibf.cli import main; main()")


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: bytes


def run(*words: str) -> Run:
    start = time.perf_counter()
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, words)
    unit = 1 if sys.platform == "darwin" else 1024
    return Run(time.perf_counter() - start, usage.ru_maxrss * unit / 1e6, output)


def best_of(count: int, *words: str) -> Run:
    return min(run(*words) for _ in range(count))
