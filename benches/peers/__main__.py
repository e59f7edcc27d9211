"""Runs the comparisons and prints a table. `cargo xtask bench` sets up what this needs."""

import argparse
import multiprocessing
import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from typing import Any

import numpy as np
import threadpoolctl

from .cases import CASES, Case
from .measure import Run, product_rate

# Importing the peers takes longer than most fits, so each process is forked from one that has.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["peers.cases"])

# A side that takes this many seconds is timed once, since repeats would add little but time.
SLOW = 10


def apart(work: Callable[[], Any]) -> Any:
    """Calls `work` in a new process, where nothing is warm and no memory is held."""
    with ProcessPoolExecutor(1, PROCESSES) as pool:
        return pool.submit(work).result()


def compare(case: Case, rounds: int, rate: float) -> bool:
    """Alternates the two sides, prints their row, and says whether their answers agree."""
    pairs: list[tuple[Run, Run]] = [(apart(case.ours), apart(case.peer))]
    for _ in range(rounds - 1):
        again = zip((case.ours, case.peer), pairs[0], strict=True)
        ours, peer = (first if first.seconds > SLOW else apart(side) for side, first in again)
        pairs.append((ours, peer))
    ratios = [peer.seconds / ours.seconds for ours, peer in pairs]
    got, wanted = (np.ravel(run.answer) for run in pairs[0])
    gap = 0 if case.tolerance is None else np.linalg.norm(got - wanted) / np.linalg.norm(wanted)
    sides = list(zip(*pairs, strict=True))
    seconds = [statistics.median(run.seconds for run in runs) for runs in sides]
    remarks = "; peer: ".join(dict.fromkeys(run.remark for run in pairs[0]))
    cells = [
        f"{case.group}: {case.label}" + (remarks and f" ({remarks})"),
        *(f"{each:.3g}" for each in seconds),
        f"{statistics.median(ratios):.3g} ({min(ratios):.3g} to {max(ratios):.3g})",
        "" if case.operations is None else f"{case.operations / seconds[0] / rate:.0%}",
        *(f"{max(run.peak_bytes for run in runs) / 1e6:.0f}" for runs in sides),
        "" if case.tolerance is None else f"{gap:.0e}",
    ]
    print("|", " | ".join(cells), "|", flush=True)
    return bool(gap <= (case.tolerance or 0))


def main() -> int:
    """Fails if some answers disagree."""
    parser = argparse.ArgumentParser(prog="peers")
    parser.add_argument("name", nargs="?", default="", help="run the cases whose name has this")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    cases = [case for case in CASES if arguments.name in f"{case.group}: {case.label}"]
    if not cases:
        parser.error(f"no such case; try one of {sorted({case.group for case in CASES})}")

    packages = "numpy", "scipy", "scikit-learn", "himalaya", "ikpls", "pandas"
    print(", ".join(f"{name} {version(name)}" for name in packages))
    for pool in threadpoolctl.threadpool_info():
        print(pool["internal_api"], pool.get("architecture", ""), pool["num_threads"], "threads")
    rate = apart(product_rate)
    print(f"NumPy multiplies matrices at {rate / 1e9:.0f} × 10⁹ operations a second\n")
    costs = "ours, s", "peer, s", "times faster", "share of that rate", "ours, MB", "peer, MB"
    print("| case |", " | ".join(costs), "| gap in answers |")
    print("|---" * (len(costs) + 2) + "|")
    disagree, prepared = [], None
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for case in cases:
            if case.prepare is not prepared:
                apart(prepared := case.prepare)
                # Writing the data back to disk must not run beside a timing.
                os.sync()
            if not compare(case, arguments.rounds, rate):
                disagree.append(case.label)
    if disagree:
        print("The answers disagree in:", "; ".join(disagree), file=sys.stderr)
    return int(bool(disagree))


if __name__ == "__main__":
    sys.exit(main())
