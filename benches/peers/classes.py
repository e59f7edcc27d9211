"""Classifiers, timed on training rows and scored on as many others."""

from typing import Any

import numpy as np
from sklearn.metrics import log_loss

from . import problems
from .measure import Run, call


def prepare(rows: int, columns: int, classes: int) -> None:
    """Labels drawn from a multinomial logistic model of correlated columns."""
    problems.correlated(2 * rows, columns)
    rng, x = np.random.default_rng(1), np.load("X.npy")
    scores = (x - x.mean(axis=0)) @ rng.standard_normal((columns, classes))
    np.save("y.npy", (scores + rng.gumbel(size=scores.shape)).argmax(axis=1))


def fit(model: Any) -> Run:
    """The answer is the coefficients, and the remark gives the scores on new rows."""
    (x, new_x), (y, new_y) = (np.split(np.load(name), 2) for name in ("X.npy", "y.npy"))
    run = call(lambda: model.fit(x, y).coef_)
    run.remark = f"accuracy {model.score(new_x, new_y):.4f}"
    if hasattr(model, "predict_proba"):
        run.remark += f", log loss {log_loss(new_y, model.predict_proba(new_x)):.4f}"
    return run
