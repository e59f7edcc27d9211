"""Scores of a ridge path, and the choice among them."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.utils import check_array

from . import _arrays, _native
from ._arrays import Floats, Indices, Rows, Table
from ._path import Path

# These follow from each target's sum of squared errors, and so need no predictions.
FROM_SQUARES = ("neg_mean_squared_error", "neg_root_mean_squared_error", "r2")


class Outcome(NamedTuple):
    """Scores with one column a penalty, the best column of each row, and the fit there."""

    scores: Floats
    chosen: Any
    coefficients: Table
    intercepts: Table
    stored: Floats | None = None


class _Identity(RegressorMixin, BaseEstimator):
    def predict(self, predictions: Floats) -> Floats:
        return predictions

    decision_function = predict


class StandIns:
    """What a scorer gets in place of a fitted estimator. These are for regression."""

    def model(self) -> Any:
        """An estimator whose coefficients are still to be set."""
        return Ridge()

    def identity(self) -> Any:
        """An estimator that is given its own linear predictions as X."""
        return _Identity()

    def left_out(self, Y: Floats) -> tuple[Any, Table]:
        """Such an estimator for leave-one-out, and the y that goes with the responses Y."""
        return self.identity(), Y


def follows_from_squares(scoring: object, params: dict[str, Any], sample_weight: object) -> bool:
    """Whether the score is one of `FROM_SQUARES`, with the fit's own weights and nothing else."""
    return (
        scoring in FROM_SQUARES
        and params.keys() <= {"sample_weight"}
        and params.get("sample_weight") is sample_weight
    )


def from_squares(scoring: str, squares: Floats, path: Path, tested: Indices) -> Floats:
    """Scores from the sums of w e² over the `tested` rows, with one row a target."""
    if scoring == "r2":
        return r2(squares, path.total_squares(tested)[:, None])
    errors: Floats = squares / (len(tested) if path.weights is None else path.weights[tested].sum())
    return -errors if scoring == "neg_mean_squared_error" else -np.sqrt(errors)


def r2(squares: Floats, totals: Floats) -> Floats:
    """A constant target scores 1 if it is fitted exactly, and otherwise 0."""
    varies = totals > 0
    return np.where(varies, 1 - squares / np.where(varies, totals, 1), squares == 0)


class Squares(NamedTuple):
    """A block's weight, and each target's mean, Σ w (y − ȳ)² and Σ w e²."""

    weight: float
    means: Floats
    totals: Floats
    errors: Floats


def squares(y: Table, predictions: Floats, sample_weight: Table) -> Squares | None:
    """The sums of a block, or None if it has no weight."""
    y = _arrays.columns(check_array(y, input_name="y", ensure_2d=False, dtype=np.float64))
    if y.shape != (predictions := _arrays.columns(predictions)).shape:
        raise ValueError(f"y has {y.shape[1]} targets, but the model has {predictions.shape[1]}")
    given = _arrays.weights(sample_weight, len(y), may_be_zero=True)
    weights = np.ones(len(y)) if given is None else given
    if not weights.any():
        return None
    totals = _native.total_squares(Rows(y, y, weights), np.arange(len(y), dtype=np.uintp))
    # About one of the rows, so that the mean of a constant target is exact.
    origin = y[weights.argmax()]
    means = origin + np.average(y - origin, axis=0, weights=weights)
    return Squares(weights.sum(), means, totals, weights @ (y - predictions) ** 2)


def r2_of_blocks(blocks: list[Squares | None]) -> float:
    """The mean R² of the targets. The total is that within blocks plus that between them."""
    if not any(blocks):
        raise ValueError("Sample weights must contain at least one non-zero number.")
    weights, means, totals, errors = map(np.array, zip(*filter(None, blocks), strict=True))
    between = _native.total_squares(
        Rows(means, means, weights), np.arange(len(means), dtype=np.uintp)
    )
    return float(r2(errors.sum(axis=0), totals.sum(axis=0) + between).mean())


def best(scores: Floats) -> Any:
    """The place of the best score in each row, by the choice that every fit makes."""
    return np.array(_native.choose(_arrays.dense(scores)))
