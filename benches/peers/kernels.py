"""Kernel fits of Friedman's first problem, timed on training rows and scored on others."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import specreg

from .measure import Run, call

GAMMA, PENALTIES, TEST_ROWS = 0.05, np.geomspace(1e-2, 1e5, 20), 2_000


def prepare(rows: int) -> None:
    """Twenty uniform columns, of which five matter, and noise of variance 1."""
    x, y = make_friedman1(TEST_ROWS + rows, 20, noise=1, random_state=0)
    np.save("X.npy", x)
    np.save("y.npy", y)


def fit(make: Callable[[], Any], rows: int) -> Run:
    """The answer is the predictions for new rows, and the remark gives their error."""
    (new_x, x), (new_y, y) = (np.split(np.load(name), [TEST_ROWS]) for name in ("X.npy", "y.npy"))
    model = make()
    run = call(lambda: model.fit(x[:rows], y[:rows]))
    run.answer = model.predict(new_x)
    run.remark = f"test error {np.mean((run.answer - new_y) ** 2):.2f}"
    return run


def ours(centers: int | None = None) -> Any:
    """Tunes the penalty by leave-one-out."""
    return specreg.KernelRegressor(
        f"rbf:gamma={GAMMA}", scale=False, grid=PENALTIES, centers=centers
    )


def grid_search() -> Any:
    """Tunes the penalty in five folds."""
    return GridSearchCV(KernelRidge(kernel="rbf", gamma=GAMMA), {"alpha": PENALTIES})


def nystroem(centers: int) -> Any:
    """Holds the features of every row."""
    features = Nystroem(gamma=GAMMA, n_components=centers, random_state=0)
    return make_pipeline(features, RidgeCV(PENALTIES))


def boosting() -> Any:
    """CatBoost with its default settings."""
    from catboost import CatBoostRegressor

    return CatBoostRegressor(verbose=0, allow_writing_files=False)
