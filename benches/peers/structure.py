"""Genomic prediction and banded ridge."""

from typing import Any

import himalaya.ridge
import numpy as np
from sklearn.metrics import r2_score

import specreg

from . import problems
from .measure import Run, call

BANDS = 20, 160, 600


def herd(rows: int, markers: int) -> None:
    """Sex and age, with large effects, and then markers."""
    problems.markers(rows, markers)
    fixed = np.c_[np.arange(rows) % 2, np.random.default_rng(2).normal(50, 9, rows)]
    x, y = np.load("X.npy"), np.load("y.npy")
    np.save("X.npy", np.hstack([fixed, x]))
    np.save("y.npy", y + y.std() * fixed @ [2, 0.1])


def gblup() -> Run:
    """With the variance components and the standard errors of the fixed effects."""
    x, y = np.load("X.npy"), np.load("y.npy")
    model = specreg.SpectralRegressor("ridge", select="evidence", scale=False, fixed=[0, 1])
    run = call(lambda: model.fit(x, y).coef_)
    run.remark = f"heritability {model.heritability_:.2f}"
    return run


def spaces(rows: int, targets: int) -> None:
    """Twice the rows, in float32. Each target follows one band, and a quarter of it is signal."""
    rng, band = np.random.default_rng(0), np.repeat(np.arange(len(BANDS)), BANDS)
    x = rng.standard_normal((2 * rows, len(band)))
    follows = band[:, None] == np.arange(targets) % len(BANDS)
    beta = follows * rng.standard_normal(follows.shape) / np.sqrt(3 * follows.sum(axis=0))
    np.save("X.npy", x.astype(np.float32))
    np.save("y.npy", (x @ beta + rng.standard_normal((len(x), targets))).astype(np.float32))


def _scored(model: Any) -> Run:
    """Times a fit of the first half, and remarks on its score on the second."""
    (x, new_x), (y, new_y) = (np.split(np.load(name), 2) for name in ("X.npy", "y.npy"))
    run = call(lambda: model.fit(x, y).coef_)
    run.remark = f"R² {r2_score(new_y, model.predict(new_x)):.3f}"
    return run


def bands() -> Run:
    """Ridge with its default search."""
    columns = np.split(np.arange(sum(BANDS)), np.cumsum(BANDS)[:-1])
    named = {f"band {at}": own.tolist() for at, own in enumerate(columns)}
    return _scored(specreg.SpectralRegressor("ridge", bands=named))


def himalaya_bands() -> Run:
    """Thirty random weightings and twenty penalties, by five folds."""
    search = {"n_iter": 30, "alphas": np.geomspace(0.1, 1e6, 20), "progress_bar": False}
    groups = np.repeat(np.arange(len(BANDS)), BANDS)
    settings = {"cv": 5, "fit_intercept": True, "random_state": 0}
    return _scored(himalaya.ridge.GroupRidgeCV(groups, solver_params=search, **settings))
