"""`RidgeCV` with `cv`: what a grid search over `Ridge` gives, from one decomposition a fold."""

import numbers
import traceback
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Ridge
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.validation import _check_method_params, validate_data

from . import _native, _scores
from ._arrays import Floats, Indices, Split, Table
from ._scores import Outcome, Path
from ._warnings import warn


def can_sum_squares(path: Path, splits: list[Split], scoring: str) -> bool:
    """Whether X is dense and every split has a score. Otherwise the scorer says what is wrong."""
    weights, least = path.rows.weights, 2 if scoring == "r2" else 1
    return isinstance(path.rows.x, np.ndarray) and all(
        len(train) > 0
        and len(test) >= least
        and (weights is None or (weights[train].any() and weights[test].any()))
        for train, test in splits
    )


def score_by_squares(path: Path, splits: list[Split], scoring: str, contiguous: bool) -> Floats:
    """The mean score over the splits, for all targets and penalties in batched products."""
    rows, intercept, alphas, _, threads = path
    # The native module's own folds share a summary each, which pays if those are smaller than the
    # data. They skip rows of weight zero, and `KFold` does not.
    small = len(splits) * np.shape(rows.x)[1] <= len(rows.y)  # type: ignore[arg-type]
    own = contiguous and small and (rows.weights is None or rows.weights.all())
    folds = len(splits) if own else splits
    each = _native.ridge_fold_squares(rows, intercept, alphas.tolist(), folds, threads)
    scores = [
        path.pool(_scores.from_squares(scoring, squares, rows, test))
        for squares, (_, test) in zip(each, splits, strict=True)
    ]
    return np.asarray(np.mean(scores, axis=0))


class Scorer(NamedTuple):
    """Any scorer, which gets a fitted `Ridge` and the caller's own test rows."""

    call: Any
    params: dict[str, Any]
    X: Table
    y: Table

    def over_splits(self, path: Path, splits: list[Split]) -> Floats:
        """The mean score over the splits."""
        X, y = indexable(self.X, self.y)
        scorer = self._replace(X=X, y=y)
        each = [scorer.on_split(path, *split) for split in splits]
        fitted = [scores for scores in each if scores is not None]
        if not fitted:
            raise ValueError("no split of cv has a training row of positive weight")
        means: Floats = np.mean(fitted, axis=0)
        if len(fitted) < len(each):
            warn("a split of cv has no training row of positive weight", FitFailedWarning)
            means.fill(np.nan)
        return means

    def on_split(self, path: Path, train: Indices, test: Indices) -> Floats | None:
        """One split's scores, or None if it has nothing to train on."""
        # For ridge, a row that is listed twice is a row of twice the weight.
        weights = np.bincount(train.astype(np.intp), minlength=len(path.rows.y)).astype(float)
        if path.rows.weights is not None:
            weights *= path.rows.weights
        if not weights.any():
            return None
        tested = test.astype(np.intp)
        X, y = _safe_indexing(self.X, tested), _safe_indexing(self.y, tested)
        params = _check_method_params(self.X, self.params, indices=tested)
        model = Ridge(fit_intercept=path.intercept)
        validate_data(model, self.X, skip_check_array=True)
        one_dimensional = np.asarray(y).ndim == 1
        scores: list[list[float]] = []

        def score(coefficients: Floats, intercepts: Any, y: Table) -> Any:
            model.alpha = path.alphas[len(scores)]
            model.coef_, model.intercept_ = coefficients, intercepts if path.intercept else 0.0
            return self.on_rows(model, X, y, params)

        def visit(coefficients: Floats, intercepts: Floats) -> None:
            if path.per_target:
                scores.append(list(map(score, coefficients, intercepts, path.rows.y[test].T)))
            else:
                flat = coefficients[0] if len(intercepts) == 1 else coefficients
                scores.append([score(flat, intercepts[0] if one_dimensional else intercepts, y)])

        path._replace(rows=path.rows._replace(weights=weights)).solve(path.alphas[:, None], visit)
        return np.array(scores, dtype=np.float64).T

    def on_rows(self, model: Ridge, X: Table, y: Table, params: dict[str, Any]) -> Any:
        """As in a grid search, a scorer that fails gives NaN and a warning."""
        try:
            score = self.call(model, X, y, **params)
        except Exception:  # noqa: BLE001
            details = traceback.format_exc()
            warn(f"Scoring failed, so this split scores nan. Details:\n{details}", UserWarning)
            return np.nan
        if isinstance(score, np.ndarray) and score.size == 1:
            score = score.item()
        if not isinstance(score, numbers.Number):
            message = f"scoring must return a number, got {score} ({type(score)}) instead"
            raise ValueError(message)  # noqa: TRY004 (it is scikit-learn's kind of error)
        return score


def refit(path: Path, scores: Floats) -> Outcome:
    """Choose by the mean scores, and fit all rows."""
    if not np.isfinite(scores).all():
        warn(f"One or more of the test scores are non-finite: {scores.squeeze()}", UserWarning)
    chosen = _scores.best(scores)
    return Outcome(scores, chosen, *path.fit(chosen))
