"""Writes this folder with version 0.1.0, so that tests can hold later versions to it.

Build commit c45a4a7, install its Python package, and run `python make.py PATH/TO/specreg`. To add
a case, add it here and run that version again. Never write these files with a later one.
"""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse

import specreg

TABLE = "table.csv --target y --features a..d"
# The arguments of `fit`, whose first word is also the data to predict.
FITS = {
    "auto": TABLE,
    "ridge": f"{TABLE} --filter ridge --weights weight",
    "pcr": f"{TABLE} --filter pcr --groups batch",
    "pls": f"{TABLE} --filter pls --folds 4 --seed 7 --no-scale",
    "gd": f"{TABLE} --filter gd --no-shuffle --one-se",
    "gcv": f"{TABLE} --filter ridge --select gcv",
    "wiener": f"{TABLE} --filter wiener --no-intercept",
    "gaps": "table.csv --target y,z --drop weight,batch --na=-200 --missing mean --filter ridge",
    "wide": "wide.npy --y y.npy --filter ridge",
    "sparse": "sparse.mtx --y y.npy --filter ridge:lambda=2",
}


def write_data(rng: np.random.Generator) -> pd.DataFrame:
    X = (rng.standard_normal((40, 4)) + rng.standard_normal((40, 1))).round(3)
    y = (5 + X @ [1, -2, 0.5, 0] + rng.standard_normal(40)).round(3)
    rows = np.arange(40)
    table = pd.DataFrame(X, columns=list("abcd")).assign(
        e=np.where(rows % 9 == 4, -200, rng.standard_normal(40).round(3)),
        site=np.array(["north", "south", "west"])[rows % 3],
        weight=1 + rows % 4,
        batch=rows // 5,
        y=y,
        z=np.where(rows % 7 == 3, np.nan, (X[:, 2] + rng.standard_normal(40)).round(3)),
    )
    table.to_csv("table.csv", index=False)
    wide = X @ rng.standard_normal((4, 50)) + rng.standard_normal((40, 50))
    np.save("wide.npy", wide.astype(np.float32))
    np.save("y.npy", y)
    scipy.io.mmwrite("sparse.mtx", scipy.sparse.coo_array(np.where(abs(X) > 1, X, 0)))
    return table


def write_fits(binary: str) -> None:
    def run(words: str) -> str:
        return subprocess.check_output([binary, *words.split()], text=True)

    for name, words in FITS.items():
        Path(f"{name}.json").write_text(run(f"fit {words} --json --out {name}.specreg"))
        interval = "" if name == "gcv" else "--interval 0.8"
        run(f"predict {name}.specreg {words.split()[0]} {interval} --out {name}.csv")
    Path("fits.json").write_text(json.dumps(FITS, indent=1) + "\n")


def write_pickles(table: pd.DataFrame) -> None:
    X, Y = table[list("abcd")], table[["y", "e"]].clip(lower=-3)
    models = {
        "ridge_cv": specreg.RidgeCV([0.1, 3, 100], alpha_per_target=True).fit(X, Y),
        "regressor": specreg.SpectralRegressor("pcr", cv=5).fit(X, table.y, table.weight),
        "partial": specreg.SpectralRegressor("ridge", cv=4).partial_fit(X[:25], Y[:25]),
        "loaded": specreg.load("gaps.specreg"),
    }
    results = {}
    for name, model in models.items():
        Path(f"{name}.pickle").write_bytes(pickle.dumps(model))
        results[name] = {"predictions": model.predict(table if name == "loaded" else X).tolist()}
        for attribute, value in vars(model).items():
            if attribute.endswith("_"):
                results[name][attribute] = np.asarray(value).tolist()
    finished = models["partial"].partial_fit(X[25:], Y[25:])
    results["finished"] = {"coef_": finished.coef_.tolist()}
    results["finished"]["held_out_mse_"] = finished.held_out_mse_.tolist()
    Path("pickles.json").write_text(json.dumps(results) + "\n")
    # The bytes inside a pickle, for the tests in Rust.
    Path("regressor.snapshot").write_bytes(models["regressor"]._model.__reduce__()[1][0])


if __name__ == "__main__":
    assert specreg.__version__ == "0.1.0"
    binary = os.path.abspath(sys.argv[1])
    os.chdir(Path(__file__).parent)
    table = write_data(np.random.default_rng(0))
    write_fits(binary)
    write_pickles(table)
