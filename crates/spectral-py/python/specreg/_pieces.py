"""Summaries of rows that arrive in pieces."""

from typing import Any

import scipy.sparse

from . import _arrays, _native
from ._arrays import Floats, Table
from ._settings import Settings, is_splitter

# A sparse piece is made dense so many numbers at a time.
_DENSE = 2**24


def check_cv(cv: Any) -> None:
    """Refuse splits, which need all the rows at once."""
    if is_splitter(cv):
        raise ValueError(
            "cv must be None or a number of folds for partial_fit and Dask, which never see all "
            "rows at once; pass groups to keep rows together"
        )


def summarise(
    settings: Settings,
    X: Table,
    y: Floats,
    sample_weight: Table,
    groups: Table,
    first_row: int,
    shown_row: int,
) -> _native.Summaries:
    """Summarise validated rows from `first_row` of the whole. Messages count from `shown_row`."""
    weights = _arrays.weights(sample_weight, X.shape[0], may_be_zero=True)
    rows = _arrays.rows(X, y, weights, groups, settings.threads)
    if not scipy.sparse.issparse(X):
        return _native.summarise(settings, rows, first_row, shown_row)

    step = max(1, _DENSE // X.shape[1])

    def block(start: int, seen: int) -> _native.Summaries:
        own = slice(start, start + step)
        x, y = _arrays.dense(X[own].toarray()), _arrays.dense(rows.y[own])
        weights, groups = (None if part is None else part[own] for part in rows[2:])
        piece = _arrays.Rows(x, y, weights, groups)  # type: ignore[arg-type]
        return _native.summarise(settings, piece, first_row + seen, shown_row + start)

    total = block(0, 0)
    for start in range(step, X.shape[0], step):
        total = total.merged(block(start, total.rows()), settings.threads)
    return total
