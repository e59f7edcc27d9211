"""What is compared with what. To add a comparison, yield a `Case` from one of these functions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any

from sklearn.linear_model import LogisticRegressionCV, RidgeClassifierCV, RidgeCV
from sklearn.model_selection import KFold

import specreg

from . import (
    calibration,
    classes,
    devices,
    dual,
    genotypes,
    kernels,
    mixed,
    operations,
    problems,
    sides,
    structure,
)
from .measure import Run, crates, fit_command

ARRAYS = "X.npy --y y.npy"


@dataclass
class Case:
    """Two ways to one answer, which must agree to a relative `tolerance` if there is one.

    `prepare` writes the data, and neighbours that share it share the files. `operations` counts
    the arithmetic that the answer needs, if that is known.
    """

    group: str
    label: str
    prepare: Callable[[], None]
    ours: Callable[[], Run]
    peer: Callable[[], Run]
    tolerance: float | None = 1e-6
    operations: float | None = None

    @property
    def name(self) -> str:
        """What it is selected by."""
        return f"{self.group}: {self.label}"


def _ridge(
    kind: Callable[..., None], shape: tuple[int, ...], counts: tuple[int, ...], repeats: int = 1
) -> Iterator[Case]:
    """RidgeCV on both sides. A third size is the number of targets, each with its own penalty."""
    data, (rows, columns, targets) = partial(kind, *shape), (*shape, 1)[:3]
    for count in counts:
        ours, peer = (
            partial(sides.ridge_cv, side, count, repeats, alpha_per_target=targets > 1)
            for side in (specreg.RidgeCV, RidgeCV)
        )
        label = f"{kind.__name__} {rows:,}×{columns:,}, {count} penalties"
        label += f", {targets:,} targets" if targets > 1 else ""
        # In float32 the peer's own errors change which penalty some targets get.
        tolerance = 0.05 if kind is problems.delays else 1e-6
        needed = operations.ridge(rows, columns, targets, count)
        yield Case("ridge", label, data, ours, peer, tolerance, needed)


def _ridges() -> Iterator[Case]:
    yield from _ridge(problems.spectra, (10_000, 1_000), (3, 20))
    yield from _ridge(problems.spectra, (1_000, 2_000), (3, 20))
    yield from _ridge(problems.square, (2_000, 2_000), (3, 20))
    yield from _ridge(problems.indicators, (100_000, 200), (3, 20))
    yield from _ridge(problems.levels, (50_000, 500), (3, 20))
    yield from _ridge(problems.markers, (2_000, 20_000), (3, 20))
    yield from _ridge(problems.delays, (3_000, 2_000, 2_000), (3, 20))
    yield from _ridge(problems.correlated, (100_000, 200), (50,))
    yield from _ridge(problems.correlated, (20_000, 1_000), (3, 50))
    yield from _ridge(problems.correlated, (1_000, 20_000), (50,))
    yield from _ridge(problems.correlated, (1_000, 50), (3,), repeats=100)
    yield from _ridge(problems.correlated, (50, 5), (3,), repeats=500)
    (many,) = _ridge(problems.correlated, (3_000, 1_000, 2_000), (50,))
    yield many
    options: dict[str, Any] = {"cv": 5, "scoring": "neg_mean_squared_error"}
    ours = partial(sides.ridge_cv, specreg.RidgeCV, 50, alpha_per_target=True, **options)
    peer = partial(sides.himalaya_ridge_cv, 50, 5)
    yield Case("ridge", f"{many.label}, 5 folds, against himalaya", many.prepare, ours, peer)


def _regressor() -> Iterator[Case]:
    """The estimator that also reports the spectrum."""
    model = specreg.SpectralRegressor("ridge", grid=sides.penalties(20), scale=False)
    ours, peer = partial(sides.fit, model), partial(sides.ridge_cv, RidgeCV, 20)
    shapes = (1_000, 2_000), (2_000, 2_000), (2_000, 20_000)
    kinds = problems.spectra, problems.square, problems.markers
    for kind, (rows, columns) in zip(kinds, shapes, strict=True):
        label, data = f"{kind.__name__} {rows:,}×{columns:,}", partial(kind, rows, columns)
        yield Case(
            "regressor", label, data, ours, peer, 1e-6, operations.ridge(rows, columns, 1, 20)
        )
    data, label = partial(dual.prepare, 1_000, 20_000, 5_000), "1,000×20,000, 5,000 targets"
    yield Case("dual", f"{label}, against himalaya", data, dual.ours, dual.himalaya_kernel, None)


def _default() -> Iterator[Case]:
    ours, peer = (
        partial(sides.fit, specreg.SpectralRegressor()),
        partial(sides.ridge_cv, RidgeCV, 20),
    )
    for kind, rows, columns in (problems.spectra, 10_000, 1_000), (problems.markers, 2_000, 20_000):
        label, data = f"{kind.__name__} {rows:,}×{columns:,}", partial(kind, rows, columns)
        yield Case("default", label, data, ours, peer, None, operations.auto(rows, columns))


def _components() -> Iterator[Case]:
    def ours(family: str) -> Callable[[], Run]:
        model = specreg.SpectralRegressor(family, grid=range(1, 31), scale=False, cv=KFold(10))
        return partial(sides.fit, model)

    # Each shape gets the quicker of ikpls's two algorithms.
    for rows, columns, algorithm in (500, 2_000, 1), (20_000, 500, 2):
        data, peer = partial(problems.spectra, rows, columns), partial(sides.ikpls_folds, algorithm)
        label, needed = f"pls, spectra {rows:,}×{columns:,}", operations.pls(rows, columns, 30, 10)
        yield Case("components", label, data, ours("pls"), peer, operations=needed)
    data = partial(problems.correlated, 500, 2_000)
    yield Case("components", "pcr, correlated 500×2,000", data, ours("pcr"), sides.pcr_search)


def _kernels() -> Iterator[Case]:
    data = partial(kernels.prepare, 1_000_000)

    def side(make: Callable[..., Any], rows: int, *settings: int) -> Callable[[], Run]:
        return partial(kernels.fit, partial(make, *settings), rows)

    ours, peer = side(kernels.ours, 2_000), side(kernels.grid_search, 2_000)
    yield Case("kernels", "2,000 rows, against a grid search", data, ours, peer, 0.02)
    ours, peer = side(kernels.ours, 30_000, 1_000), side(kernels.nystroem, 30_000, 1_000)
    yield Case("kernels", "30,000 rows, 1,000 centres, against Nystroem", data, ours, peer, 0.05)
    for rows in 400, 3_000:
        ours, peer = side(specreg.KernelRegressor, rows), side(kernels.boosting, rows)
        yield Case("kernels", f"auto, {rows:,} rows, against CatBoost", data, ours, peer, None)
    # Time should grow tenfold with the rows, and memory not at all.
    for rows in 100_000, 1_000_000:
        tenth, whole = (side(kernels.ours, count, 500) for count in (rows // 10, rows))
        label = f"500 centres, {rows // 10:,} rows against {rows:,}"
        yield Case("kernels", label, data, tenth, whole, None)


def _structure() -> Iterator[Case]:
    data, label = partial(structure.herd, 2_000, 20_000), "GBLUP 2,000×20,000, against plain ridge"
    plain = partial(sides.fit, specreg.SpectralRegressor("ridge", scale=False))
    yield Case("structure", label, data, structure.gblup, plain, None)
    data, label = partial(structure.spaces, 1_200, 1_000), "three bands, against himalaya"
    yield Case("structure", label, data, structure.bands, structure.himalaya_bands, None)
    data, label = partial(structure.voxels, 1_000, 5_000), "1,000 permutations of 1,000×5,000"
    ours, peer = (
        partial(structure.permutations, 1_000),
        partial(structure.numpy_permutations, 1_000),
    )
    yield Case("permutations", f"{label}, against NumPy", data, ours, peer, None)


def _calibration() -> Iterator[Case]:
    data, label = partial(problems.spectra, 1_000, 1_000), "500×1,000: preprocess, fit, T² and Q"
    yield Case("calibration", label, data, calibration.ours, calibration.scikit_learn)


def _classes() -> Iterator[Case]:
    data, grid = partial(classes.prepare, 20_000, 500, 10), sides.penalties(20)
    ours, peer = (
        partial(classes.fit, kind(grid)) for kind in (specreg.RidgeClassifierCV, RidgeClassifierCV)
    )
    yield Case("classes", "RidgeClassifierCV, 20 penalties", data, ours, peer)
    peer = partial(classes.fit, LogisticRegressionCV())
    for spec in "ridge", "auto":
        ours = partial(classes.fit, specreg.SpectralClassifier(spec))
        yield Case("classes", f"{spec}, against LogisticRegressionCV", data, ours, peer, None)


def _devices() -> Iterator[Case]:
    if find_spec("torch") is None:
        return
    # In float32, rounding changes which of two nearly equal penalties some targets get.
    ours, peer = partial(devices.ours, 5), partial(devices.himalaya_folds, 5)
    yield Case("devices", "5 folds, against himalaya", devices.prepare, ours, peer, 0.01)
    ours, peer = partial(devices.ours, None), devices.scikit_learn
    yield Case("devices", "leave-one-out, against scikit-learn", devices.prepare, ours, peer, 0.01)


def _command() -> Iterator[Case]:
    data, peer = partial(problems.correlated, 100_000, 200), partial(sides.ridge_cv, RidgeCV, 50)
    ridge = partial(fit_command, f"{ARRAYS} --filter ridge --no-scale --grid 1e-2:1e5:50")
    yield Case("command", "100,000×200, ridge", data, ridge, peer)
    yield Case(
        "command", "100,000×200, the default", data, partial(fit_command, ARRAYS), peer, None
    )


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


def _genotypes() -> Iterator[Case]:
    # Only the kinship matrix is counted, against the time of the whole command.
    for rows, columns in (1_500, 40_000), (5_000, 200_000):
        data, label = partial(genotypes.prepare, rows, columns), f".bed of {rows:,}×{columns:,}"
        ours, peer = genotypes.ours, genotypes.numpy_by_panels
        yield Case("genotypes", label, data, ours, peer, operations=rows**2 * columns)
    data = partial(genotypes.prepare, 4_000, 100_000)
    for flags in "--filter ridge --select evidence --no-scale", "--filter gblup":
        label, ours = f"REML on a .bed of 4,000×100,000, {flags}", partial(genotypes.reml, flags)
        yield Case("genotypes", label, data, ours, genotypes.numpy_in_single, None)


def _mixed() -> Iterator[Case]:
    # The peer is our own fit of one component, so "times faster" must stay above 0.2.
    for markers in 2_000, 50_000:
        data, size = partial(mixed.prepare, 2_000, markers), f"2,000×{markers:,}"
        yield Case(
            "mixed", f"three components against one, {size}", data, mixed.three, mixed.one, None
        )
        yield Case("mixed", f"a scan against none, {size}", data, mixed.scanned, mixed.one)


CASES = [
    *_ridges(),
    *_regressor(),
    *_default(),
    *_components(),
    *_kernels(),
    *_structure(),
    *_calibration(),
    *_classes(),
    *_devices(),
    *_command(),
    *_simulation(),
    *_scale(),
    *_genotypes(),
    *_mixed(),
]
