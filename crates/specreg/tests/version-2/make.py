"""Writes models of format version 2, with their JSON and predictions: `make.py PATH/TO/specreg`.

They hold later releases to that format. Add cases, but never write these ones again.
"""

import json
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
NUMBERS = "--target y --features a..d"
# The arguments of `fit`, and then those of `predict`.
FITS = {
    "steps": (
        f"{NUMBERS} --preprocess msc+savgol:window=3,order=1 --filter pls:k=2",
        "--diagnostics --interval 0.8 --local",
    ),
    "bands": (
        f"{NUMBERS} --fixed site --band low=a..b --delays 0,1 --groups batch --uncertainty",
        "--se --parts",
    ),
    "smooth": (f"{NUMBERS} --smooth 1 --filter ridge --select lcurve --uncertainty", "--se"),
    "rbf": (f"{NUMBERS} --kernel rbf --fixed site --select evidence --uncertainty", "--se"),
    "centres": (f"{NUMBERS} --kernel matern --centers 10", "--interval 0.8"),
    "stack": (f"{NUMBERS} --kernel auto", "--interval 0.8"),
    "learnt": (f"{NUMBERS} --kernel auto --centers 10", ""),
    "classes": ("--target site --features a..d", ""),
}


def run(words: str) -> str:
    table = words.replace("table.csv", "../release/table.csv")
    done = subprocess.run(
        [sys.argv[1], *table.split()], cwd=HERE, stdout=subprocess.PIPE, check=True
    )
    return done.stdout.decode()


for name, (fit, predict) in FITS.items():
    if not (HERE / f"{name}.specreg").exists():
        (HERE / f"{name}.json").write_text(run(f"fit table.csv {fit} --out {name}.specreg --json"))
        (HERE / f"{name}.csv").write_text(run(f"predict {name}.specreg table.csv {predict}"))
flags = {name: predict for name, (_, predict) in FITS.items()}
(HERE / "predict.json").write_text(json.dumps(flags, indent=1) + "\n")
