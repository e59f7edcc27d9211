"""Tables for a model that finds its columns by name, read by the command line's rules."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import scipy.sparse

from . import _native
from ._arrays import Floats, Table
from ._warnings import warn


def is_frame(X: Table) -> bool:
    """Whether X is a data frame in memory, of pandas, Polars or Arrow."""
    return bool(nw.dependencies.is_into_dataframe(X))


def features(model: _native.Model, X: Table) -> Floats:
    """A frame as the model's features, with categories encoded and stored means filled in."""
    wanted, sources = model.names()
    frame = _wrap(X, {*wanted, *sources})
    encoded = set(wanted) <= set(frame.columns)
    if encoded and all(map(_is_number, frame.select(wanted).schema.dtypes())):
        values = _floats(frame.select(wanted))
        if not (np.isnan(values).any() or _holds_a_code(model, values)):
            return values
    if absent := [name for name in sources if name not in frame.columns]:
        raise ValueError(f"X lacks {len(absent)} of the model's columns: {absent[:5]}")
    # Row numbers keep a row of missing values from reading as a blank line.
    return _read(model, frame.select(sources).with_row_index("(row)").write_csv())


def without_codes(model: _native.Model, X: Table) -> Table:
    """A matrix of features, with the stored means where it holds a code for a missing value."""
    if not _holds_a_code(model, X):
        return X
    wanted, sources = model.names()
    if wanted != sources or scipy.sparse.issparse(X):
        raise ValueError(
            f"X holds one of the model's codes for a missing value, {model.missing_numbers()}; "
            "give the table as a data frame, so that they can be filled in"
        )
    names = ('"' + name.replace('"', '""') + '"' for name in sources)
    return _read(model, "\n".join(map(",".join, [names, *X.astype(str)])))


def _wrap(X: Table, names: set[str]) -> nw.DataFrame[Any]:
    """Columns are named by text, as in a file. Only those of `names` must be there just once."""
    if nw.dependencies.is_pandas_like_dataframe(X):
        X = X.rename(columns=str)
        X = X.loc[:, X.columns.isin(names)]
    frame: nw.DataFrame[Any] = nw.from_native(X, eager_only=True)
    return frame


def _is_number(dtype: Any) -> bool:
    return bool(dtype.is_numeric() or dtype == nw.Boolean)


def _floats(frame: nw.DataFrame[Any]) -> Floats:
    values = frame.to_numpy()
    if values.dtype.kind not in "fiub":
        values = frame.select(nw.all().cast(nw.Float64)).to_numpy()
    return np.asarray(values, dtype=np.float64)


def _holds_a_code(model: _native.Model, X: Table) -> bool:
    codes = model.missing_numbers()
    if not codes:
        return False
    wanted, sources = model.names()
    if wanted != sources:
        X = X[:, np.flatnonzero(np.isin(wanted, sources))]
    # In a column of float32, the code -99.9 is another number.
    with np.errstate(over="ignore"):
        codes += np.array(codes, dtype=np.float32).tolist()
    return bool(np.isin(X.data if scipy.sparse.issparse(X) else X, codes).any())


def _read(model: _native.Model, text: str) -> Floats:
    values, warnings = model.features_of(text)
    for message in warnings:
        warn(message)
    return values
