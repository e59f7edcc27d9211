"""A `SpectralRegressor`'s parameters, checked and in the native module's form."""

import numbers
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import check_cv
from sklearn.utils import check_array, check_random_state, indexable
from sklearn.utils._param_validation import Interval

from . import _arrays
from ._arrays import Split, Table
from ._threads import threads
from ._warnings import warn

CONSTRAINTS = {
    "filter": [str],
    "select": [str, None],
    "cv": ["cv_object"],
    "scale": ["boolean"],
    "fit_intercept": ["boolean"],
    "grid": ["array-like", None],
    "one_se": ["boolean"],
    "shared_strength": ["boolean"],
    "random_state": ["random_state"],
    "max_memory": [Interval(numbers.Real, 1, None, closed="left"), None],
    "n_jobs": [numbers.Integral, None],
}


class Settings(NamedTuple):
    """Everything about a fit but its rows."""

    filter: str
    select: str | None
    folds: int | None
    scale: bool
    intercept: bool
    grid: list[float] | None
    one_se: bool
    shared_strength: bool
    seed: int
    max_memory: int | None
    threads: int
    feature_names: list[str] | None
    target_names: list[str] | None
    splits: list[Split] | None = None

    def summary_layout(self) -> tuple[object, ...]:
        """What summaries must agree in to be merged. The rest matters only when they are fitted."""
        return self.select, self.folds, self.intercept


def of(estimator: Any, y: Table) -> Settings:
    """The settings of an estimator that has seen its feature names. `y` is the caller's own."""
    seed, grid = estimator.random_state, estimator.grid
    if not isinstance(seed, numbers.Integral):
        seed = check_random_state(seed).randint(2**31 - 1)
    if grid is not None:
        grid = check_array(grid, ensure_2d=False, dtype=np.float64, input_name="grid")
        if grid.ndim != 1:
            raise ValueError(f"grid has the shape {grid.shape}, but must be a list of strengths")
    names = getattr(estimator, "feature_names_in_", None)
    return Settings(
        filter=estimator.filter,
        select=estimator.select,
        folds=min(int(estimator.cv), 2**63) if isinstance(estimator.cv, numbers.Integral) else None,
        scale=bool(estimator.scale),
        intercept=bool(estimator.fit_intercept),
        grid=None if grid is None else grid.tolist(),
        one_se=bool(estimator.one_se),
        shared_strength=bool(estimator.shared_strength),
        seed=int(seed),
        max_memory=None if estimator.max_memory is None else min(int(estimator.max_memory), 2**63),
        threads=threads(estimator.n_jobs),
        feature_names=None if names is None else names.tolist(),
        target_names=_target_names(y),
    )


def is_splitter(cv: object) -> bool:
    """Whether `cv` lists its own splits, and is not a number of folds."""
    return cv is not None and not isinstance(cv, numbers.Integral)


def with_splits(settings: Settings, cv: Any, count: int, *data: Table) -> Settings:
    """Add the splits that `cv` makes of X, y and groups, which have `count` rows."""
    if not is_splitter(cv):
        return settings
    if (settings.select or "cv").lower() not in ("cv", "holdout"):
        warn(f"the splits of cv have no effect with the rule {settings.select}")
        return settings
    return settings._replace(splits=_arrays.splits(check_cv(cv).split(*indexable(*data)), count))


def _target_names(y: Table) -> list[str] | None:
    names = _arrays.labels(y)
    return names if names and all(isinstance(name, str) and name for name in names) else None
