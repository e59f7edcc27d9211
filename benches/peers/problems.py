"""Data for the benchmarks. Each function writes its files into the current folder."""

import numpy as np
import pandas as pd
import scipy.fft
import scipy.io
import scipy.signal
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


def _save(x: np.ndarray, targets: int = 1, dtype: type = np.float64) -> None:
    """Writes a design, with responses whose noise is as large as their signal."""
    rng = np.random.default_rng(1)
    signal = x @ rng.standard_normal((x.shape[1], targets))
    y = signal + signal.std(axis=0) * rng.standard_normal(signal.shape)
    np.save("X.npy", x.astype(dtype))
    np.save("y.npy", (y[:, 0] if targets == 1 else y).astype(dtype))


def spectra(rows: int, columns: int) -> None:
    """Mixtures of overlapping peaks, with a little detector noise: σ² spans about 10⁹."""
    rng = np.random.default_rng(0)
    places = np.linspace(0, columns, columns // 10)
    peaks = np.exp(-(((np.arange(columns) - places[:, None]) / 20) ** 2))
    x = rng.uniform(0, 1, (rows, len(peaks))) @ peaks
    _save(x + rng.normal(0, 1e-4, x.shape))


def square(rows: int, columns: int) -> None:
    """Independent columns, which are ill-conditioned only because there are so many."""
    _save(np.random.default_rng(0).normal(size=(rows, columns)))


def indicators(rows: int, columns: int) -> None:
    """Numbers beside categories that keep all of their ten levels, and so are dependent."""
    rng = np.random.default_rng(0)
    levels = rng.integers(10, size=(rows, columns // 20, 1))
    categories = (levels == np.arange(10)).reshape(rows, -1)
    _save(np.hstack([categories, rng.normal(size=(rows, columns - categories.shape[1]))]))


def levels(rows: int, columns: int) -> None:
    """Twenty numbers beside categories of 96 levels each, as a table's encoding makes them."""
    rng = np.random.default_rng(0)
    codes = rng.integers(96, size=(rows, (columns - 20) // 96, 1))
    categories = (codes == np.arange(96)).reshape(rows, -1)
    _save(np.hstack([categories, rng.normal(size=(rows, columns - categories.shape[1]))]))


def markers(rows: int, columns: int) -> None:
    """Counts of an allele, from 0 to 2."""
    rng = np.random.default_rng(0)
    frequencies = rng.beta(2, 4, columns)
    _save(sum(rng.random((rows, columns), np.float32) < frequencies for _ in range(2)) * 1.0)


def delays(rows: int, columns: int, targets: int) -> None:
    """Four delays of slow, correlated features, in float32, as encoding models of the brain use."""
    rng, features = np.random.default_rng(0), columns // 4
    slow = scipy.signal.lfilter([1], [1, -0.8], rng.normal(size=(rows + 3, features)), axis=0)
    stimulus = scipy.fft.idct(slow / np.arange(1, features + 1), norm="ortho") * features**0.5
    _save(np.hstack([stimulus[3 - lag :][:rows] for lag in range(4)]), targets, np.float32)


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
