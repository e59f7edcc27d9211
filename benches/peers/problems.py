"""Data for the benchmarks. Each function writes its files into the current folder."""

import numpy as np
import pandas as pd
import scipy.fft
import scipy.io
import scipy.sparse

BLOCK = 50_000


def correlated(rows: int, columns: int, targets: int = 1, decay: float = 1) -> None:
    """Columns with means far from zero, whose σ² falls as i to the power -decay along cosines."""
    rng = np.random.default_rng(0)
    sizes = np.arange(1, columns + 1) ** (-decay / 2)
    means, beta = rng.uniform(1, 5, columns), rng.standard_normal((columns, targets))
    signal = np.linalg.norm(sizes[:, None] * scipy.fft.dct(beta, axis=0, norm="ortho"), axis=0)
    noise = signal * np.geomspace(1, 4, targets)
    x = np.lib.format.open_memmap("X.npy", "w+", float, (rows, columns))
    y = np.empty((rows, targets))
    for start in range(0, rows, BLOCK):
        scores = rng.standard_normal((min(BLOCK, rows - start), columns)) * sizes
        block = scipy.fft.idct(scores, norm="ortho") + means
        x[start : start + BLOCK] = block
        y[start : start + BLOCK] = block @ beta + noise * rng.standard_normal((len(block), targets))
    x.flush()
    np.save("y.npy", y[:, 0] if targets == 1 else y)
    np.save("beta.npy", beta[:, 0])


def table(rows: int, columns: int) -> None:
    """The same as a CSV file, with eight significant digits."""
    correlated(rows, columns)
    frame = pd.DataFrame(np.load("X.npy")).add_prefix("x").assign(y=np.load("y.npy"))
    frame.to_csv("table.csv", index=False, float_format="%.8g")


def tenfold(rows: int, columns: int) -> None:
    """A design, and its first tenth as the files X-tenth.npy and y-tenth.npy."""
    correlated(rows, columns)
    for name in "Xy":
        np.save(f"{name}-tenth.npy", np.load(f"{name}.npy", mmap_mode="r")[: rows // 10])


def sparse(rows: int, columns: int, entries: int, penalties: np.ndarray) -> None:
    """Entries uniform on (0, 1), at random places."""
    rng = np.random.default_rng(0)
    density = entries / (rows * columns)
    x = scipy.sparse.random_array((rows, columns), density=density, format="csr", rng=rng)
    scipy.io.mmwrite("X.mtx", x)
    np.save("y.npy", 7 + x @ rng.standard_normal(columns) + rng.standard_normal(rows))
    np.save("penalties.npy", penalties)
