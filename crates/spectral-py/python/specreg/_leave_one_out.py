"""`RidgeCV` without `cv`: exact leave-one-out."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from . import _native, _scores
from ._arrays import Floats
from ._scores import Outcome, Path
from ._warnings import warn


class _Identity(RegressorMixin, BaseEstimator):
    """What a scorer gets in place of a model. It is given the predictions as X."""

    def predict(self, predictions: Floats) -> Floats:
        return predictions

    decision_function = predict


class Judge:
    """Scores what the native module shows it, and chooses the penalties.

    `scoring` is None for minus the mean of w e² over the rows, one of `FROM_SQUARES`, or a scorer
    to call with `params`. `y` has the caller's shape.
    """

    def __init__(
        self, path: Path, y: Floats, scoring: Any, params: dict[str, Any], store: bool
    ) -> None:
        self.path, self.y, self.scoring, self.params = path, y, scoring, params
        self.needs_squares = not callable(scoring)
        self.needs_residuals = store or callable(scoring)
        self.scores = np.empty((path.rows.y.shape[1] if path.per_target else 1, len(path.alphas)))
        self.stored = np.empty((*y.shape, len(path.alphas))) if store else None
        self.seen = 0

    def see_squares(self, squares: Floats) -> None:
        """Take the sums of w e², with one row a target and one column a penalty."""
        if self.scoring is None:
            self.scores = self.path.pool(-squares / len(self.y))
        else:
            every = np.arange(len(self.y), dtype=np.uintp)
            scores = _scores.from_squares(self.scoring, squares, self.path.rows, every)
            self.scores = self.path.pool(scores)

    def see_residuals(self, batch: Floats) -> None:
        """Take the next penalties' residuals, with one row for each target and penalty."""
        _, y, weights, _ = self.path.rows
        for residuals in batch.reshape(y.shape[1], -1, len(y)).transpose(1, 2, 0):
            if self.scoring is None:
                values = residuals**2 if weights is None else residuals**2 * weights[:, None]
            else:
                values = y - residuals
            if self.stored is not None:
                self.stored[..., self.seen] = values.reshape(self.y.shape)
            if callable(self.scoring):
                self.scores[:, self.seen] = self._score(values)
            self.seen += 1

    def _score(self, predictions: Floats) -> list[float]:
        pairs = [(predictions.reshape(self.y.shape), self.y)]
        if self.path.per_target:
            pairs = list(zip(predictions.T, self.path.rows.y.T, strict=True))
        return [self.scoring(_Identity(), *pair, **self.params) for pair in pairs]

    def chosen(self) -> Any:
        """As in scikit-learn, nothing beats a first score of NaN."""
        return np.where(np.isnan(self.scores[:, 0]), 0, _scores.best(self.scores))

    def choose(self) -> Any:
        """Each target's penalty."""
        return np.broadcast_to(self.path.alphas[self.chosen()], self.path.rows.y.shape[1]).tolist()

    def run(self) -> Outcome:
        """Score every penalty, and fit the best from the same decomposition."""
        rows, intercept, alphas, _, threads = self.path
        if (len(rows.y) if rows.weights is None else np.count_nonzero(rows.weights)) > 1:
            fit = _native.ridge_leave_one_out(rows, intercept, alphas.tolist(), self, threads)[:2]
        else:
            fit = self._fit_single_row()
        return Outcome(self.scores, self.chosen(), *fit)

    def _fit_single_row(self) -> tuple[Floats, Floats]:
        """A fit to no rows predicts zero, or nothing at all if it needs an intercept."""
        rows, intercept, alphas, _, _ = self.path
        fit = self.path.fit([0])
        if intercept:
            warn("1 sample can't be left out, so the first alpha is taken", RuntimeWarning)
        residuals = np.repeat(rows.y.T * (np.nan if intercept else 1), len(alphas), axis=0)
        if self.needs_squares:
            squares = residuals**2 @ (np.ones(1) if rows.weights is None else rows.weights)
            self.see_squares(squares.reshape(-1, len(alphas)))
        if self.needs_residuals:
            self.see_residuals(residuals)
        return fit
