"""The multiplications and additions that an answer needs, by the cheapest route that is known.

They are counted as if in float64, so a fit that multiplies in float32 can pass the machine's rate.
"""

# In cubes of the size: a Cholesky factor with its inverse, a tridiagonal form with its orthogonal
# matrix, and all eigenvectors.
FACTOR, TRIDIAGONAL, EIGEN = 2 / 3, 8 / 3, 14 / 3

# A long path for many targets is compressed to about so many penalties.
COMPRESSED = 7


def ridge(rows: int, columns: int, targets: int, penalties: int) -> float:
    """Leave-one-out at each penalty, and the coefficients at the best."""
    path = min(penalties, COMPRESSED)
    solved = min(FACTOR * penalties, TRIDIAGONAL) * rows**3 + 2 * rows**2 * targets * penalties
    decomposed = EIGEN * rows**3 + 2 * rows**2 * targets * (path + 2)
    by_rows = min(solved, decomposed) + rows * columns * (rows + 2 * targets)
    by_columns = EIGEN * columns**3 + 3 * rows * columns**2
    by_columns += 2 * columns * targets * (2 * columns + rows * (path + 1))
    return min(by_rows, by_columns)


def auto(rows: int, columns: int, folds: int = 5) -> float:
    """Two decompositions of all the rows, and two in each fold. Tall data shares one XᵀX."""
    if rows > columns:
        return rows * columns**2 + 2 * (folds + 1) * EIGEN * columns**3
    sizes = [rows] + folds * [rows * (1 - 1 / folds)]
    return sum(2 * size**2 * (columns + EIGEN * size) for size in sizes)


def pls(rows: int, columns: int, components: int, folds: int) -> float:
    """Each step of each fit is a product with X and with Xᵀ, or one with a Gram matrix."""
    steps, (short, long) = components * (folds + 1), sorted((rows, columns))
    return min(4 * steps * rows * columns, short**2 * (long + 2 * steps))
