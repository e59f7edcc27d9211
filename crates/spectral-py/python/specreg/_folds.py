"""`RidgeCV` with `cv`: what a grid search over `Ridge` gives, from one decomposition a fold."""

import numbers
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import FitFailedWarning
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.validation import _check_method_params, validate_data

from . import _scores
from ._arrays import Floats, Indices, Split, Table
from ._device import to_host
from ._device_path import DevicePath
from ._path import HostPath, Path
from ._scores import Outcome, StandIns
from ._warnings import warn


def score_by_squares(
    path: Path, splits: list[Split], scoring: str, contiguous: bool
) -> Floats | None:
    """The mean score over the splits, for all targets and penalties in batched products.

    There is none if X is sparse, or if a split has no score. The scorer then says what is wrong.
    """
    weights, least = path.weights, 2 if scoring == "r2" else 1
    scorable = all(
        len(train) > 0
        and len(test) >= least
        and (weights is None or (weights[train].any() and weights[test].any()))
        for train, test in splits
    )
    if not scorable or (each := path.fold_squares(splits, contiguous)) is None:
        return None
    scores = [
        path.pool(_scores.from_squares(scoring, squares, path, test))
        for squares, (_, test) in zip(each, splits, strict=True)
    ]
    return np.asarray(np.mean(scores, axis=0))


class Scorer(NamedTuple):
    """Any scorer. It gets a fitted model and the caller's own test rows.

    If X is on a device, it gets the predictions in place of X, as it does in leave-one-out.
    """

    call: Any
    params: dict[str, Any]
    X: Table
    y: Table
    stand_ins: StandIns

    def over_splits(self, path: Path, splits: list[Split]) -> Floats:
        """The mean score over the splits."""
        X = np.empty((path.shape[0], 0)) if isinstance(path, DevicePath) else to_host(self.X)
        X, y = indexable(X, to_host(self.y))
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
        weights = path.training_weights(train)
        if not weights.any():
            return None
        tested = test.astype(np.intp)
        X, y = _safe_indexing(self.X, tested), _safe_indexing(self.y, tested)
        params = _check_method_params(self.X, self.params, indices=tested)
        responses, flat = path.responses()[tested], np.ndim(y) == 1 and path.shape[1] == 1
        scores: list[list[float]] = []

        def score(stand_in: Callable[[Any], tuple[Any, Table]]) -> None:
            """`stand_in` gives an estimator and its X, for one target or a slice of them."""
            whole: Any = 0 if flat else slice(None)
            pairs = enumerate(responses.T) if path.per_target else [(whole, y)]
            scores.append([self.on_rows(*stand_in(at), own, params) for at, own in pairs])

        if isinstance(path, DevicePath):
            identity = self.stand_ins.identity()

            def predicted(residuals: Floats, at: Any) -> tuple[Any, Table]:
                return identity, responses[:, at] - residuals[:, at]

            for residuals in path.residuals(weights, test):
                score(partial(predicted, residuals))
        elif isinstance(path, HostPath):
            model = self.stand_ins.model().set_params(fit_intercept=path.intercept)
            validate_data(model, self.X, skip_check_array=True)

            def fitted(coefficients: Floats, intercepts: Floats, at: Any) -> tuple[Any, Table]:
                model.alpha = path.alphas[len(scores)]
                model.coef_ = coefficients[0 if len(intercepts) == 1 else at]
                model.intercept_ = intercepts[at] if path.intercept else 0.0
                return model, X

            path.solve(weights, path.alphas[:, None], lambda *fit: score(partial(fitted, *fit)))
        return np.array(scores, dtype=np.float64).T

    def on_rows(self, model: Any, X: Table, y: Table, params: dict[str, Any]) -> Any:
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
