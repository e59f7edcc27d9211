"""One timed run, in a process of its own so that its peak memory is its own."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

# A child's peak memory starts from its parent's, so commands are started by a small process.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss * 1024, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass
class Run:
    """What one side of a comparison cost, and what it found."""

    seconds: float
    peak_bytes: float
    answer: np.ndarray
    remark: str = ""


def _memory(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(field))


def call(work: Callable[[], np.ndarray], repeats: int = 1) -> Run:
    """Times a function. Its memory is the peak beyond what the process held before."""
    Path("/proc/self/clear_refs").write_text("5")
    before, start = _memory("VmRSS"), time.perf_counter()
    for _ in range(repeats):
        answer = work()
    return Run((time.perf_counter() - start) / repeats, _memory("VmHWM") - before, answer)


def product_rate(size: int = 2_000) -> float:
    """The operations a second of NumPy's best product of float64 matrices, on all cores."""
    a, b, out = np.random.default_rng(0).standard_normal((3, size, size))
    return 2 * size**3 / min(call(lambda: np.matmul(a, b, out=out)).seconds for _ in range(10))


def _launch(program: str, words: str, **variables: str) -> tuple[float, float, str]:
    path = Path(os.environ["SPECREG_PROGRAMS"]) / program
    command = [sys.executable, "-S", "-c", LAUNCHER, str(path), *words.split()]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | variables, check=False
    )
    if done.returncode:
        raise RuntimeError(f"{program} {words} failed: {done.stderr}")
    seconds, peak = done.stderr.split()[-2:]
    return float(seconds), float(peak), done.stdout


def fit_command(words: str) -> Run:
    """Times the whole of `specreg fit`. Its memory is the whole process's, data included."""
    seconds, peak, printed = _launch("specreg", f"fit {words} --json")
    return Run(seconds, peak, np.array(json.loads(printed)["targets"][0]["coefficients"]))


def crates(words: str, **variables: str) -> Run:
    """Runs src/timed.rs, which times itself."""
    _, peak, printed = _launch("timed", words, **variables)
    return Run(float(printed), peak, np.load("answer.npy"))
