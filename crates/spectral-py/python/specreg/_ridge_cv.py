"""scikit-learn's `RidgeCV`, with the fit replaced."""

import numbers
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike
from sklearn import linear_model
from sklearn.metrics import r2_score
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from . import _arrays, _device
from ._arrays import Table
from ._device import Device, to_host
from ._ridge_search import Problem, RidgeSearch
from ._scores import StandIns
from ._warnings import warn


class RidgeCV(RidgeSearch, linear_model.RidgeCV):
    """Ridge regression with built-in cross-validation, in place of scikit-learn's class.

    Parameters
    ----------
    alphas : array-like of shape (n_alphas,), default=(0.1, 1.0, 10.0)
        The penalties to try. Zero is allowed only with `cv`.
    fit_intercept : bool, default=True
        Whether to fit an unpenalised intercept. Columns are never scaled.
    scoring : str or callable, default=None
        A scikit-learn scorer. The default is minus the mean squared error for leave-one-out, and
        R² with `cv`. These, ``"neg_mean_squared_error"``, ``"neg_root_mean_squared_error"`` and
        ``"r2"`` are computed for all targets and penalties at once, and are the fastest.
    cv : int, splitter or iterable of splits, default=None
        None means exact leave-one-out, and an integer so many contiguous folds.
    gcv_mode : {"auto", "svd", "eigen"}, default=None
        It has no effect: the route follows from how well conditioned X is.
    store_cv_results : bool, default=False
        Whether to keep `cv_results_`. It needs ``cv=None``.
    alpha_per_target : bool, default=False
        Whether each target gets its own penalty. Unlike in scikit-learn, it works with `cv` too.
    n_jobs : int, default=None
        The number of threads. The default is all cores, or `OMP_NUM_THREADS` if that is fewer.

    Attributes
    ----------
    alpha_, best_score_ : float or ndarray of shape (n_targets,)
        The penalty that was chosen, and its score.
    coef_ : ndarray of shape (n_features,) or (n_targets, n_features)
    intercept_ : float or ndarray of shape (n_targets,)
    cv_results_ : ndarray of shape (n_samples, n_alphas) or (n_samples, n_targets, n_alphas)
        Leave-one-out squared errors times the weights or, with `scoring`, the predictions.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Present if X had columns named by strings.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from specreg import RidgeCV
    >>> RidgeCV([0.001, 0.01, 0.1, 1.0]).fit(*load_diabetes(return_X_y=True)).alpha_
    0.01
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **linear_model.RidgeCV._parameter_constraints,
        "n_jobs": [numbers.Integral, None],
    }

    def __init__(
        self,
        alphas: ArrayLike = (0.1, 1.0, 10.0),
        *,
        fit_intercept: bool = True,
        scoring: Any = None,
        cv: Any = None,
        gcv_mode: str | None = None,
        store_cv_results: bool = False,
        alpha_per_target: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            alphas,
            fit_intercept=fit_intercept,
            scoring=scoring,
            cv=cv,
            gcv_mode=gcv_mode,
            store_cv_results=store_cv_results,
            alpha_per_target=alpha_per_target,
        )
        self.n_jobs = n_jobs

    def fit(self, X: Table, y: Table, sample_weight: Table = None, **params: Any) -> Self:
        """Choose the penalty, and fit all rows with it.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            An array of PyTorch or CuPy is fitted on its device, and the results are there too.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            It may be a NumPy array while X is on a device.
        sample_weight : float or array-like of shape (n_samples,), default=None
            The weight of each row, in the fits and in the scores.
        **params : dict
            Metadata for the scorer and the splitter, if metadata routing is enabled.
        """
        self._check_call(params)
        sample_weight = to_host(sample_weight)
        if _device.holds(X):
            checked_X, checked_y = self._check_on_device(X, reset=True), self._check_targets(y)
        else:
            y = to_host(y)
            checked_X, checked_y = _arrays.validate(self, X, y, check_y=_arrays.CHECK_SINGLE_Y)
        weights = _arrays.weights(sample_weight, checked_X.shape[0])
        if weights is not None:
            params["sample_weight"] = weights if np.isscalar(sample_weight) else sample_weight
        if self.cv is None and self.gcv_mode == "svd" and scipy.sparse.issparse(X):
            warn("scikit-learn will refuse gcv_mode='svd' for sparse X", FutureWarning)
        self._fit(Problem(checked_X, checked_y, weights, X, y, StandIns(), params))
        return self

    def _check_targets(self, y: Table) -> Table:
        """Targets for a device, which keep their type and their place, since they may be large."""
        if y is None:
            validate_data(self, y=y, skip_check_array=True)
        if not _device.holds(y):
            return check_array(y, input_name="y", **_arrays.CHECK_SINGLE_Y)
        if y.ndim not in (1, 2) or 0 in y.shape:
            raise ValueError(f"y has the shape {tuple(y.shape)}, but needs a column a target")
        return Device(y).put(y)

    def predict(self, X: Table) -> Table:
        """Predictions, of shape (n_samples,) or (n_samples, n_targets). They are where X is."""
        return self._linear(X) if self._leaves_the_host(X) else super().predict(X)

    def score(self, X: Table, y: Table, sample_weight: Table = None) -> float:
        """R², averaged over the targets."""
        y, predicted, weights = map(to_host, (y, self.predict(X), sample_weight))
        return float(r2_score(y, predicted, sample_weight=weights))
