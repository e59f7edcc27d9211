"""Dask arrays and frames: each block is summarised or predicted on the worker that holds it."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import delayed
from sklearn.utils import check_array

from . import _arrays, _native, _pieces
from ._arrays import Floats, Table
from ._settings import Settings


def _is_frame(values: Table) -> bool:
    return hasattr(values, "to_dask_array")


def outline(X: Table) -> Table:
    """An array or frame with X's columns and no rows."""
    if _is_frame(X):
        X = X._meta
    if X.ndim != 2:
        raise ValueError(f"X has {X.ndim} dimensions, but must have 2: rows and features")
    if hasattr(X, "columns"):
        return X
    if np.isnan(X.shape[1]):
        raise ValueError("X has an unknown number of columns; call X.compute_chunk_sizes() first")
    return np.empty((0, X.shape[1]))


def _sized(values: Table) -> Table:
    """A Dask array whose blocks have known lengths. Finding them out takes a pass."""
    if _is_frame(values):
        # Dask would make the same conversion of text or categories, with a warning.
        if values.ndim == 1 and not isinstance(values.dtype, np.dtype):
            values = values.astype(object)
        return values.to_dask_array(lengths=True)
    if not isinstance(values, da.Array):
        return da.from_array(np.asarray(values), chunks=-1, name=False)
    return values.copy().compute_chunk_sizes() if np.isnan(values.shape).any() else values


def _blocks(values: Table, lengths: tuple[int, ...]) -> list[Any]:
    """Whole rows, in blocks of these lengths."""
    return list(values.rechunk((lengths, *[-1] * (values.ndim - 1))).to_delayed().ravel())


def _beside(name: str, values: Table, lengths: tuple[int, ...]) -> list[Any]:
    """The blocks of y, the weights or the groups that go with those of X."""
    if values is None or np.isscalar(values):
        return [values] * len(lengths)
    values = _sized(values)
    if values.shape[:1] != (sum(lengths),):
        raise ValueError(f"{name} has the shape {values.shape}, but X has {sum(lengths)} rows")
    return _blocks(values, lengths)


def _summarise(settings: Settings, first: int, X: Table, y: Table, *rest: Table) -> Any:
    X = check_array(X, input_name="X", **_arrays.CHECK_X)
    y = check_array(y, input_name="y", **_arrays.CHECK_Y)
    weights, groups = rest
    return _pieces.summarise(settings, X, y, weights, groups, first, first)


def _merge(threads: int, first: _native.Summaries, second: _native.Summaries) -> Any:
    return first.merged(second, threads)


def summarise(
    settings: Settings, X: Table, y: Table, weights: Table, groups: Table
) -> tuple[_native.Summaries, int]:
    """The summaries of all rows, and how many dimensions y has."""
    X, y = _sized(X), _sized(y)
    lengths = X.chunks[0]
    others = {"y": y, "sample_weight": weights, "groups": groups}
    blocks = zip(
        itertools.accumulate(lengths, initial=0),
        _blocks(X, lengths),
        *(_beside(name, values, lengths) for name, values in others.items()),
        strict=False,
    )
    one = delayed(functools.partial(_summarise, settings), name="summarise")
    merge = delayed(functools.partial(_merge, settings.threads), name="merge")
    level = [one(*block) for length, block in zip(lengths, blocks, strict=True) if length > 0]
    if not level:
        raise ValueError("X has no rows")
    # The tree is fixed by the blocks, so the model doesn't depend on which worker does what.
    while len(level) > 1:
        pairs = [level[at : at + 2] for at in range(0, len(level), 2)]
        level = [merge(*pair) if len(pair) == 2 else pair[0] for pair in pairs]
    return level[0].compute(), y.ndim


def _predict(predict: Callable[[Table], Floats], targets: tuple[int, ...], X: Table) -> Floats:
    return predict(X) if X.shape[0] > 0 else np.empty((0, *targets))


def predict(predict: Callable[[Table], Floats], X: Table, targets: tuple[int, ...]) -> Table:
    """A lazy array of each block's predictions. `targets` is the shape of one row's."""
    if _is_frame(X):
        blocks, lengths = X.to_delayed(), [np.nan] * X.npartitions
    else:
        blocks, lengths = X.rechunk({1: -1}).to_delayed().ravel(), X.chunks[0]
    # As a node of its own, the model is sent once and not with every block.
    model, one = (
        delayed(functools.partial(_predict, predict, targets), traverse=False),
        delayed(_call),
    )
    parts = [
        da.from_delayed(one(model, block), (length, *targets), dtype=np.float64)
        for block, length in zip(blocks, lengths, strict=True)
    ]
    return da.concatenate(parts)


def _call(function: Callable[[Table], Floats], block: Table) -> Floats:
    return function(block)
