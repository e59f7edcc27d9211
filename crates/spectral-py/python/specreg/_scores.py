"""Scores of a ridge path, and the choice among them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from . import _native
from ._arrays import Floats, Indices, Rows
from ._warnings import warn

# These follow from each target's sum of squared errors, and so need no predictions.
FROM_SQUARES = ("neg_mean_squared_error", "neg_root_mean_squared_error", "r2")


class Path(NamedTuple):
    """A ridge problem with its candidate penalties."""

    rows: Rows
    intercept: bool
    alphas: Floats
    per_target: bool
    threads: int

    def solve(self, penalties: Floats, visit: Callable[[Floats, Floats], object]) -> None:
        """Give `visit` the coefficients and intercepts at each row of `penalties`.

        It has one column a target, or a single one for all.
        """
        targets = self.rows.y.shape[1]

        def unpack(fits: tuple[Floats, Floats, bool]) -> None:
            coefficients, intercepts, converged = fits
            if not converged:
                message = "the sparse solver ran out of steps; scale X, or drop the smallest alphas"
                warn(message, ConvergenceWarning)
            for first in range(0, len(intercepts), targets):
                visit(coefficients[first : first + targets], intercepts[first : first + targets])

        table = np.broadcast_to(penalties, (len(penalties), targets)).copy()
        _native.ridge_solve(self.rows, self.intercept, table, unpack, self.threads)

    def fit(self, chosen: Any) -> tuple[Floats, Floats]:
        """The fit to all rows, given the index of each target's penalty, or of the shared one."""
        fits: list[tuple[Floats, Floats]] = []
        self.solve(self.alphas[chosen][None, :], lambda *fit: fits.append(fit))
        return fits[0]

    def pool(self, scores: Floats) -> Floats:
        """Each target's scores, or their mean as a single row."""
        return scores if self.per_target else scores.mean(axis=0, keepdims=True)


class Outcome(NamedTuple):
    """Scores with one column a penalty, the best column of each row, and the fit there."""

    scores: Floats
    chosen: Any
    coefficients: Floats
    intercepts: Floats


def follows_from_squares(scoring: object, params: dict[str, Any], sample_weight: object) -> bool:
    """Whether the score is one of `FROM_SQUARES`, with the fit's own weights and nothing else."""
    return (
        scoring in FROM_SQUARES
        and params.keys() <= {"sample_weight"}
        and params.get("sample_weight") is sample_weight
    )


def from_squares(scoring: str, squares: Floats, rows: Rows, tested: Indices) -> Floats:
    """Scores from the sums of w e² over the `tested` rows, with one row a target."""
    if scoring == "r2":
        totals = _native.total_squares(rows, tested)[:, None]
        varies = totals > 0
        # A constant target scores 1 if it is fitted exactly, and otherwise 0.
        return np.where(varies, 1 - squares / np.where(varies, totals, 1), squares == 0)
    errors: Floats = squares / (len(tested) if rows.weights is None else rows.weights[tested].sum())
    return -errors if scoring == "neg_mean_squared_error" else -np.sqrt(errors)


def best(scores: Floats) -> Any:
    """The first of the highest scores in each row. NaN ranks last."""
    return np.where(np.isnan(scores), -np.inf, scores).argmax(axis=1)
