"""Runs the comparisons, and prints a Markdown table for each group of them."""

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


def _rounded(value: float) -> str:
    """Two digits, which is all that a timing has."""
    return f"{value:#.2g}".rstrip(".") if value < 99 else f"{value:.0f}"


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
    spread = f" ({_rounded(min(ratios))} to {_rounded(max(ratios))})"
    cells = [
        case.label + (remarks and f" ({remarks})"),
        *(_rounded(each) for each in seconds),
        _rounded(statistics.median(ratios)) + (spread if rounds > 1 else ""),
        "" if case.operations is None else f"{case.operations / seconds[0] / rate:.0%}",
        *(f"{max(run.peak_bytes for run in runs) / 1e6:.0f}" for runs in sides),
        "" if case.tolerance is None else f"{gap:.0e}",
    ]
    print("|", " | ".join(cells), "|", flush=True)
    return bool(gap <= (case.tolerance or 0))


def main() -> int:
    """Fails if some answers disagree."""
    parser = argparse.ArgumentParser(prog="peers")
    parser.add_argument("names", nargs="*", help="run the cases whose name has one of these")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--list", action="store_true", help="only print their names")
    arguments = parser.parse_args()
    for name in arguments.names:
        if not any(name in case.name for case in CASES):
            parser.error(f"no case has {name!r}; try {sorted({case.group for case in CASES})}")
    cases = [case for case in CASES if any(name in case.name for name in arguments.names or [""])]
    if arguments.list:
        print(*(case.name for case in cases), sep="\n")
        return 0

    packages = "numpy", "scipy", "scikit-learn", "himalaya", "ikpls", "pandas"
    print(", ".join(f"{name} {version(name)}" for name in packages))
    for pool in threadpoolctl.threadpool_info():
        print(pool["internal_api"], pool.get("architecture", ""), pool["num_threads"], "threads")
    rate = apart(product_rate)
    print(f"NumPy multiplies matrices at {rate / 1e9:.0f} × 10⁹ operations a second")
    costs = "ours, s", "peer, s", "times faster", "share of the rate", "ours, MB", "peer, MB"
    disagree, prepared, group = [], None, None
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for case in cases:
            if case.group != group:
                print(f"\n| {(group := case.group)} |", " | ".join(costs), "| gap in answers |")
                print("|---" * (len(costs) + 2) + "|")
            if case.prepare is not prepared:
                apart(prepared := case.prepare)
                # Writing the data back to disk must not run beside a timing.
                os.sync()
            if not compare(case, arguments.rounds, rate):
                disagree.append(case.name)
    if disagree:
        print("The answers disagree in:", "; ".join(disagree), file=sys.stderr)
    return int(bool(disagree))


if __name__ == "__main__":
    sys.exit(main())
