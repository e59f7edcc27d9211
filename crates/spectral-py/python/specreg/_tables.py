"""Data frames for a model that was loaded, which finds its columns by name."""

from . import _native
from ._arrays import Table
from ._warnings import warn


def features(model: _native.Model, frame: Table) -> Table:
    """A pandas frame of the model's features, with categories encoded and means filled in."""
    names = model.names()
    if names is None:
        return frame
    (wanted, sources), frame = names, frame.rename(columns=str)
    if set(wanted) <= set(frame.columns) and not frame[wanted].isna().any(axis=None):
        return frame[wanted]
    if absent := [name for name in sources if name not in frame.columns]:
        raise ValueError(f"X lacks {len(absent)} of the model's columns: {absent[:5]}")
    # Row numbers keep a row of missing values from reading as a blank line.
    text = frame[sources].reset_index(drop=True).to_csv(index_label="(row)")
    values, warnings = model.features_of(text)
    for message in warnings:
        warn(message)
    return type(frame)(values, columns=wanted, index=frame.index)
