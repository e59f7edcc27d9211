"""The Python side of each comparison. Inputs are loaded before the clock starts."""

import contextlib
from typing import Any

import himalaya.ridge
import himalaya.scoring
import ikpls.fast_cross_validation.numpy
import ikpls.numpy
import numpy as np
import pandas as pd
import scipy.io
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

from .measure import Run, call


def penalties(count: int) -> np.ndarray:
    """Three are scikit-learn's default, and more span seven decades."""
    return np.geomspace(0.1, 10, 3) if count == 3 else np.geomspace(1e-2, 1e5, count)


def fit(model: Any, repeats: int = 1) -> Run:
    """Any estimator that has `coef_`."""
    x, y = np.load("X.npy"), np.load("y.npy")
    return call(lambda: model.fit(x, y).coef_, repeats)


def ridge_cv(kind: Any, count: int, repeats: int = 1, **options: Any) -> Run:
    """A class with the interface of scikit-learn's RidgeCV."""
    return fit(kind(penalties(count), **options), repeats)


def ikpls_folds(algorithm: int) -> Run:
    """One to 30 components by ten contiguous folds, then all rows, on unscaled columns."""
    x, y = np.load("X.npy"), np.load("y.npy")
    settings = {"algorithm": algorithm, "scale_X": False, "scale_Y": False}

    def squares(observed: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return np.square(predicted - observed).sum(axis=(1, 2))

    def work() -> np.ndarray:
        folds, model = np.arange(len(y)) * 10 // len(y), ikpls.numpy.PLS(**settings)
        search = ikpls.fast_cross_validation.numpy.PLS(**settings)
        errors = search.cross_validate(x, y, 30, folds, squares, n_jobs=1, verbose=0)
        model.fit(x, y, 30)
        return model.B[np.argmin(sum(errors.values()))]

    # It prints a line even when it is told not to.
    with contextlib.redirect_stdout(None):
        return call(work)


def himalaya_ridge_cv(count: int, folds: int) -> Run:
    """Larger batches save it under a tenth of its time, and take more memory."""
    settings = {"n_alphas_batch": 10, "n_targets_batch": 500, "conservative": False}
    settings["score_func"] = himalaya.scoring.l2_neg_loss
    model = himalaya.ridge.RidgeCV(
        penalties(count), fit_intercept=True, cv=KFold(folds), solver_params=settings
    )
    x, y = np.load("X.npy"), np.load("y.npy")
    return call(lambda: model.fit(x, y).coef_.T)


def pcr_search() -> Run:
    """One to 30 components by ten contiguous folds, on columns that aren't scaled."""
    model = make_pipeline(PCA(random_state=0), LinearRegression())
    grid = {"pca__n_components": range(1, 31)}
    search = GridSearchCV(model, grid, scoring="neg_mean_squared_error", cv=KFold(10))
    x, y = np.load("X.npy"), np.load("y.npy")
    run = call(lambda: search.fit(x, y).best_score_)
    # At this size PCA is randomised by default, so the answer comes from an exact refit.
    best = search.best_estimator_.set_params(pca__svd_solver="full").fit(x, y)
    run.answer = best[1].coef_ @ best[0].components_
    return run


def simulate(replicates: int) -> Run:
    """The risk of ridge with a penalty of 1 under unit noise, given the design's SVD."""
    x, beta = np.load("X.npy"), np.load("beta.npy")
    u, sigma, _ = np.linalg.svd(x, full_matrices=False)

    def work() -> np.ndarray:
        signal = x @ beta
        y = np.random.default_rng(0).standard_normal((replicates, len(x)))
        y += signal
        errors = (y @ u * (sigma**2 / (sigma**2 + 1))) @ u.T
        errors -= signal
        return np.asarray(np.einsum("ij,ij->i", errors, errors).mean() / len(x))

    return call(work)


def sparse_ridges(solver: str, tolerance: float) -> Run:
    """A fit for each penalty, one column each."""
    x, y = scipy.io.mmread("X.mtx").tocsr(), np.load("y.npy")
    models = [Ridge(one, solver=solver, tol=tolerance) for one in np.load("penalties.npy")]
    return call(lambda: np.column_stack([model.fit(x, y).coef_ for model in models]))


def tune_sparse(kind: Any) -> Run:
    """The same penalties through the estimator, which chooses one on held-out rows."""
    x, y = scipy.io.mmread("X.mtx").tocsr(), np.load("y.npy")
    model = kind("ridge", grid=np.load("penalties.npy"), scale=False)
    return call(lambda: model.fit(x, y).coef_)


def read_csv(answer: str) -> Run:
    """Only the reading is timed. The "sums" or the "fit" after it show what was read."""
    frames = []
    run = call(lambda: frames.append(pd.read_csv("table.csv")) or np.empty(0))
    x, y = frames[0].drop(columns="y"), frames[0]["y"]
    run.answer = x.sum().to_numpy() if answer == "sums" else Ridge(1).fit(x, y).coef_
    return run
