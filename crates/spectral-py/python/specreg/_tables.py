"""Data frames that are read by the command line's rules: categories, gaps and columns by name."""

import itertools
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from . import _native
from ._arrays import Floats, Table
from ._warnings import warn

# A column's numbers, with NaN for a gap, or its text, with None.
Cells: TypeAlias = Floats | list[str | None]

# What Dask lists as the categories of a column until it has seen them.
_UNKNOWN = "__UNKNOWN_CATEGORIES__"


def is_dask(X: Table) -> bool:
    """Whether X is a lazy collection of Dask's, which need not be installed."""
    return hasattr(type(X), "__dask_graph__") and type(X).__module__.startswith("dask")


def is_frame(X: Table) -> bool:
    """Whether X is a data frame in memory, of pandas, Polars or Arrow."""
    return not isinstance(X, np.ndarray) and bool(nw.dependencies.is_into_dataframe(X))


def names(X: Table) -> list[str]:
    """The columns of a frame, as text."""
    return _wrap(X).columns


def has_text(X: Table) -> bool:
    """Whether X is a frame with categories, dates, or text that doesn't read as numbers."""
    return bool(_text_columns(X))


def learn(X: Table) -> tuple[_native.Recipe, Floats, NDArray[np.bool_]]:
    """How a frame becomes features, those features, and which rows have no missing value."""
    frame = _wrap(X)
    categorical = [name for name, dtype in frame.schema.items() if _is_category(dtype)]
    columns = [(name, _cells(frame[name])) for name in frame.columns]
    recipe, features, used, warnings = _native.Recipe.learn(columns, categorical)
    for message in warnings:
        warn(message)
    if len(dropped := np.flatnonzero(~used)):
        warn(
            f"dropped {len(dropped)} of the {len(used)} rows of X for missing values; the first is "
            f"at position {dropped[0]}"
        )
    return recipe, features, used


def declared(X: Table) -> _native.Recipe | None:
    """How pieces with the columns of X become features, if their types list categories."""
    if not (texts := _text_columns(X)):
        return None
    frame = _wrap(X)
    levels = {name: _levels(frame[name]) for name in texts}
    # Numbers that neither stay the same nor count the rows give the reader nothing to remark on.
    count = max(3, *map(len, levels.values()))
    numbers = np.sqrt(np.arange(count))
    columns: list[tuple[str, Cells]] = [
        (
            name,
            [*itertools.islice(itertools.cycle(levels[name]), count)]
            if name in levels
            else numbers,
        )
        for name in frame.columns
    ]
    recipe, _, _, warnings = _native.Recipe.learn(columns, texts)
    for message in warnings:
        warn(message)
    return recipe


def refuse_text(X: Table) -> None:
    """Refuse a piece with text, when the first piece declared no categories."""
    if texts := _text_columns(X):
        raise _undeclared(texts[0])


def features(recipe: _native.Recipe, X: Table) -> Floats:
    """A frame as a model's columns, with categories encoded and stored means filled in."""
    (wanted, sources), categories = recipe.names(), recipe.categories()
    frame = _wrap(X, {*wanted, *sources})
    encoded = set(wanted) <= set(frame.columns)
    if encoded and all(map(_is_number, frame.select(wanted).schema.dtypes())):
        values = _floats(frame.select(wanted))
        if not (np.isnan(values).any() or _holds_a_code(recipe, values)):
            return values
    # The reader takes no account of spaces around a name.
    present = {name.strip(): name for name in frame.columns} | {
        name: name for name in frame.columns
    }
    if absent := [name for name in sources if name not in present]:
        raise ValueError(f"X lacks {len(absent)} of the model's columns: {absent[:5]}")
    cells = [(name, _cells(frame[present[name]], as_labels=name in categories)) for name in sources]
    return _read(recipe, cells)


def groups(model: _native.Model, X: Table) -> Table:
    """The runs that delays stay inside, if a frame has the training rows' column of groups."""
    name = model.recipe().groups_name() if model.has_delays() and is_frame(X) else None
    if name is None or name not in (frame := _wrap(X, {name})).columns:
        return None
    return frame[name].to_numpy()


def without_codes(model: _native.Model, X: Table) -> Table:
    """A matrix of features, with the stored means where it holds a code for a missing value."""
    if not model.has_missing_numbers() or not _holds_a_code(recipe := model.recipe(), X):
        return X
    wanted, sources = recipe.names()
    if wanted != sources or scipy.sparse.issparse(X):
        raise ValueError(
            f"X holds one of the model's codes for a missing value, {recipe.missing_numbers()}; "
            "give the table as a data frame, so that they can be filled in"
        )
    return _read(recipe, [(name, _doubles(X[:, at])) for at, name in enumerate(sources)])


def _text_columns(X: Table) -> list[str]:
    if not is_frame(X):
        return []
    # Wrapping each of many thousand columns would take longer than fitting them.
    if nw.dependencies.is_pandas_like_dataframe(X):
        X = X.select_dtypes(exclude=["number", "bool"])
    frame = _wrap(X)
    others = [name for name, dtype in frame.schema.items() if not _is_number(dtype)]
    return [name for name in others if not _reads_as_numbers(frame[name])]


def _reads_as_numbers(column: nw.Series[Any]) -> bool:
    if _is_category(column.dtype) or column.dtype.is_temporal():
        return False
    try:
        column.drop_nulls().to_numpy().astype(np.float64)
    except (TypeError, ValueError):
        return False
    return True


def _levels(column: nw.Series[Any]) -> list[str]:
    """The categories that a column's type lists. Those of Polars's `Categorical` are global."""
    native, levels = column.to_native(), []
    if isinstance(column.dtype, nw.Enum):
        levels = list(column.dtype.categories)
    elif _is_category(column.dtype) and nw.dependencies.is_pandas_like_series(native):
        levels = native.cat.categories.tolist()
    if levels in ([], [_UNKNOWN]):
        raise _undeclared(column.name)
    return [_label(level) for level in levels]


def _undeclared(name: str) -> ValueError:
    return ValueError(
        f"column {name!r} holds text, but partial_fit and Dask see it a piece at a time; give it a "
        "type that lists all its categories, as Dask's X.categorize() does, or drop it"
    )


def _cells(column: nw.Series[Any], *, as_labels: bool = False) -> Cells:
    if _is_number(column.dtype) and not as_labels:
        return _doubles(column.cast(nw.Float64).to_numpy())
    values = zip(column.to_list(), column.is_null().to_list(), strict=True)
    return [None if is_null else _label(value) for value, is_null in values]


def _label(value: object) -> str:
    """One gap turns pandas's whole numbers into floats, which must not change their labels."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _doubles(values: Table) -> Floats:
    return np.ascontiguousarray(values, dtype=np.float64)


def _wrap(X: Table, only: set[str] | None = None) -> nw.DataFrame[Any]:
    """Columns are named by text, as in a file. With `only`, others may be left out."""
    if nw.dependencies.is_pandas_like_dataframe(X):
        X = X.rename(columns=str)
        X = X if only is None else X.loc[:, [name in only or name.strip() in only for name in X]]
    frame: nw.DataFrame[Any] = nw.from_native(X, eager_only=True)
    return frame


def _is_category(dtype: Any) -> bool:
    return isinstance(dtype, nw.Categorical | nw.Enum)


def _is_number(dtype: Any) -> bool:
    return bool(dtype.is_numeric() or dtype == nw.Boolean)


def _floats(frame: nw.DataFrame[Any]) -> Floats:
    values = frame.to_numpy()
    if values.dtype.kind not in "fiub":
        values = frame.select(nw.all().cast(nw.Float64)).to_numpy()
    return np.asarray(values, dtype=np.float64)


def _holds_a_code(recipe: _native.Recipe, X: Table) -> bool:
    if not (codes := recipe.missing_numbers()):
        return False
    wanted, sources = recipe.names()
    if wanted != sources:
        X = X[:, np.flatnonzero(np.isin(wanted, sources))]
    return bool(np.isin(X.data if scipy.sparse.issparse(X) else X, codes).any())


def _read(recipe: _native.Recipe, columns: list[tuple[str, Cells]]) -> Floats:
    values, warnings = recipe.features_of(columns)
    for message in warnings:
        warn(message)
    return values
