"""The Python side of each comparison. Inputs are loaded before the clock starts."""

from typing import Any

import himalaya.ridge
import himalaya.scoring
import numpy as np
import pandas as pd
import scipy.io
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

from .measure import Run, call


def penalties(count: int) -> np.ndarray:
    """The grid of every comparison."""
    return np.geomspace(1e-2, 1e5, count)


def ridge_cv(kind: Any, count: int, repeats: int = 1, **options: Any) -> Run:
    """A class with the interface of scikit-learn's RidgeCV."""
    x, y = np.load("X.npy"), np.load("y.npy")
    return call(lambda: kind(penalties(count), **options).fit(x, y).coef_, repeats)


def himalaya_ridge_cv(count: int, folds: int) -> Run:
    """Larger batches save it under a tenth of its time, and take more memory."""
    settings = {"n_alphas_batch": 10, "n_targets_batch": 500, "conservative": False}
    settings["score_func"] = himalaya.scoring.l2_neg_loss
    model = himalaya.ridge.RidgeCV(
        penalties(count), fit_intercept=True, cv=KFold(folds), solver_params=settings
    )
    x, y = np.load("X.npy"), np.load("y.npy")
    return call(lambda: model.fit(x, y).coef_.T)


def grid_search(family: str) -> Run:
    """One to 30 components by ten contiguous folds, on columns that aren't scaled."""
    pcr = make_pipeline(PCA(random_state=0), LinearRegression()), "pca__n_components"
    model, name = pcr if family == "pcr" else (PLSRegression(scale=False), "n_components")
    grid = {name: range(1, 31)}
    search = GridSearchCV(model, grid, scoring="neg_mean_squared_error", cv=KFold(10))
    x, y = np.load("X.npy"), np.load("y.npy")
    run = call(lambda: search.fit(x, y).best_score_)
    best = search.best_estimator_
    if family == "pls":
        run.answer = best.coef_
    else:
        # At this size PCA is randomised by default, so the answer comes from an exact refit.
        best.set_params(pca__svd_solver="full").fit(x, y)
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
