"""What is compared with what."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from sklearn.linear_model import RidgeCV

import specreg

from . import problems, sides
from .measure import Run, crates, fit_command

ARRAYS = "X.npy --y y.npy"


@dataclass
class Case:
    """Two ways to one answer, which must agree to a relative `tolerance` if there is one."""

    group: str
    label: str
    prepare: Callable[[], None]
    ours: Callable[[], Run]
    peer: Callable[[], Run]
    tolerance: float | None = 1e-6


def _command() -> Iterator[Case]:
    peer = partial(sides.ridge_cv, RidgeCV, 50)
    ridge = partial(fit_command, f"{ARRAYS} --filter ridge --no-scale --grid 1e-2:1e5:50")
    for rows, columns in (100_000, 200), (20_000, 1_000):
        data = partial(problems.correlated, rows, columns)
        yield Case("command", f"{rows:,}×{columns:,}, ridge", data, ridge, peer)
    data, auto = partial(problems.correlated, 100_000, 200), partial(fit_command, ARRAYS)
    yield Case("command", "100,000×200, the default", data, auto, peer, None)
    data = partial(problems.correlated, 500, 2_000)
    for family in "pcr", "pls":
        # A grid of 300 points in the logarithm rounds to every whole number up to 30.
        flags = f"--filter {family} --no-scale --no-shuffle --grid 1:30:300"
        ours, search = partial(fit_command, f"{ARRAYS} {flags}"), partial(sides.grid_search, family)
        yield Case("tuning", f"500×2,000, {family}", data, ours, search)


def _python() -> Iterator[Case]:
    def case(label: str, shape: tuple[int, ...], count: int, **options: Any) -> Case:
        ours, peer = (
            partial(sides.ridge_cv, kind, count, **options) for kind in (specreg.RidgeCV, RidgeCV)
        )
        label = f"{shape[0]:,}×{shape[1]:,}, {count} penalties{label}"
        return Case("python", label, partial(problems.correlated, *shape), ours, peer)

    yield case("", (100_000, 200), 50)
    yield case("", (20_000, 1_000), 50)
    yield case("", (20_000, 1_000), 3)
    yield case("", (1_000, 20_000), 50)
    yield case(", 2,000 targets", (3_000, 1_000, 2_000), 50, alpha_per_target=True)
    options: dict[str, Any] = {"cv": 5, "scoring": "neg_mean_squared_error"}
    folds = case(", 2,000 targets, 5 folds, against himalaya", (3_000, 1_000, 2_000), 50)
    folds.ours = partial(sides.ridge_cv, specreg.RidgeCV, 50, alpha_per_target=True, **options)
    folds.peer = partial(sides.himalaya_ridge_cv, 50, 5)
    yield folds
    yield case("", (2_000, 2_000), 3)
    yield case(", σ² falling as 1/i³", (20_000, 1_000, 1, 3), 3)
    yield case("", (1_000, 50), 3, repeats=100)
    yield case("", (50, 5), 3, repeats=500)


def _simulation() -> Iterator[Case]:
    data, ours = partial(problems.correlated, 1_000, 200), partial(crates, "simulate 20000")
    yield Case("simulation", "against NumPy", data, ours, partial(sides.simulate, 20_000), 0.01)
    two, one = (partial(ours, RAYON_NUM_THREADS=threads) for threads in "21")
    yield Case("simulation", "two threads against one", data, two, one, 0)


def _scale() -> Iterator[Case]:
    data = partial(problems.tenfold, 5_000_000, 100)
    for spec in "ridge", "auto":
        tenth, whole = (f"X{end}.npy --y y{end}.npy --filter {spec}" for end in ("-tenth", ""))
        small, large = (partial(fit_command, f"{one} --max-memory 100M") for one in (tenth, whole))
        yield Case("streaming", f"{spec}, 400 MB against 4 GB", data, small, large, None)
        in_memory = partial(fit_command, tenth)
        yield Case("streaming", f"{spec}, 400 MB against in memory", data, small, in_memory)

    data = partial(problems.sparse, 200_000, 100_000, 2_000_000, sides.penalties(50))
    for solver in "sparse_cg", "lsqr":
        ours, peer = partial(crates, "sparse-path 1e-6"), partial(sides.sparse_ridges, solver, 1e-7)
        yield Case("sparse", f"the path, against {solver}", data, ours, peer, 1e-5)
    ours = partial(sides.tune_sparse, specreg.SpectralRegressor)
    yield Case("sparse", "tuned, refitted and scored, against lsqr", data, ours, peer, None)

    data, reading = partial(problems.table, 200_000, 100), partial(crates, "read-table")
    yield Case("csv", "200 MB, read", data, reading, partial(sides.read_csv, "sums"), 1e-12)
    flags = "table.csv --target y --filter ridge:lambda=1 --no-scale --select none"
    ours, peer = partial(fit_command, flags), partial(sides.read_csv, "fit")
    yield Case("csv", "200 MB, read and fitted", data, ours, peer)


CASES = [*_command(), *_python(), *_simulation(), *_scale()]
