"""The decomposition of some rows of X on their device, with gains from the native module."""

from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arrays import Floats, Table
from ._device import Device, to_host


class InaccurateError(ArithmeticError):
    """The device's routines would lose too many digits."""


class Basis(NamedTuple):
    """Ridge's coefficients are `right` · (`inverses` ∘ `left`ᵀỹ), for centred and weighted ỹ.

    Tall data has UΣ on the left and V on the right. Wide data has U and VΣ, and its U `spans` all
    that centring leaves. Neither divides by a singular value, so no rank has to be decided.
    """

    left: Table
    right: Table
    spans: bool
    # 1 − g and g/σ², with one row a penalty.
    removed: Table
    inverses: Table
    means: Table


def centre(device: Device, values: Table, weights: Floats) -> tuple[Table, Table]:
    """Values less their weighted means, and those means.

    A row is taken off first, so that a large mean costs no digits and a constant becomes zero.
    """
    origin = values[int(weights.argmax()), :]
    values = values - origin
    offsets = device.put(weights / weights.sum(), values.dtype) @ values
    values -= offsets
    return values, origin + offsets


def unleveraged(device: Device, basis: Basis, weights: Floats, intercept: bool) -> Table:
    """1 − h, with one row a row of X and one column a penalty."""
    squares = basis.left * basis.left
    if basis.spans:
        return squares @ basis.removed.T
    free = 1 - intercept * weights[:, None] / weights.sum()
    return device.put(free, device.wide) - squares @ basis.inverses.T


def decompose(
    device: Device, X: Table, weights: Floats, intercept: bool, penalties: Floats, left_out: bool
) -> tuple[Basis, Any]:
    """Eigenvectors of the smaller Gram matrix or, if those are not accurate enough, the SVD.

    With it comes the type that products need. `left_out` says that it is for leave-one-out.
    """
    xp, wide = device.xp, device.wide
    X, roots = device.put(X, wide), device.put(np.sqrt(weights)[:, None], wide)
    means = xp.zeros_like(X[0, :])
    if intercept:
        X, means = centre(device, X, weights)
    X = X * roots
    # The Gram matrix holds squares, and its eigenvalues sums of them.
    if not float(xp.max(xp.abs(X))) < float(xp.finfo(wide).max) ** 0.4:
        raise InaccurateError
    tolerance = float(xp.finfo(device.dtype).eps) ** 0.5
    for route, power in (_by_gram, 1), (_by_svd, 0.5):
        left, right, eigenvalues, spans = route(device, X, roots if intercept else None)
        d = np.maximum(to_host(eigenvalues).astype(np.float64), 0)
        floor = d.min(initial=np.inf) + penalties.min()
        condition = max(1, d.max(initial=0) / floor) if floor > 0 else np.inf
        # This bounds the relative error of a fit at the smallest penalty.
        error = float(xp.finfo(wide).eps) * condition**power
        if error > tolerance:
            continue
        tables = _native.ridge_gains(d, penalties.tolist())
        removed, inverses = (device.put(table, wide) for table in tables)
        basis, margin = Basis(left, right, spans, removed, inverses, means), 1.0
        if left_out and not spans:
            # Both e and 1 − h are then differences, which cancel as a leverage nears 1.
            margin = float(xp.min(unleveraged(device, basis, weights, intercept)))
        if error < margin * max(tolerance, 1e-6):
            return basis, device.dtype if margin > tolerance else wide
    raise InaccurateError


def _by_gram(device: Device, X: Table, constant: Table) -> tuple[Table, Table, Table, bool]:
    xp = device.xp
    if X.shape[0] > X.shape[1] + (constant is not None):
        eigenvalues, V = xp.linalg.eigh(X.T @ X)
        return X @ V, V, eigenvalues, False
    gram, skipped = X @ X.T, 0
    if constant is not None:
        # Centring took out the direction of the intercept. A negative eigenvalue sets it apart
        # from any other null directions, and puts it first.
        size = float(xp.linalg.trace(gram)) / X.shape[0] or 1.0
        gram -= (constant * (size / xp.sum(constant * constant))) @ constant.T
        skipped = 1
    eigenvalues, U = xp.linalg.eigh(gram)
    order = xp.argsort(eigenvalues)[skipped:]
    U = xp.take(U, order, axis=1)
    return U, X.T @ U, xp.take(eigenvalues, order), True


def _by_svd(device: Device, X: Table, _: Table) -> tuple[Table, Table, Table, bool]:
    U, sigma, Vt = device.xp.linalg.svd(X, full_matrices=False)
    return U * sigma, Vt.T, sigma * sigma, False
