"""scikit-learn's `RidgeCV`, with the fit replaced."""

import math
import numbers
from collections.abc import Callable
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
import scipy.sparse
import sklearn
from numpy.typing import ArrayLike, NDArray
from sklearn import linear_model
from sklearn.model_selection import GridSearchCV, check_cv
from sklearn.utils import check_scalar, indexable
from sklearn.utils.metadata_routing import process_routing

from . import _arrays, _folds, _native, _scores
from ._arrays import Floats, Table
from ._leave_one_out import Judge
from ._scores import Outcome, Path
from ._threads import threads
from ._warnings import warn

# It stands in for an infinite penalty, and shrinks as completely.
_LARGEST = 1e300

# The native module refuses a column too small to square, as the tail of a Gaussian feature can be.
# Unscaled, and beside values of ordinary size, it has no effect on a fit.
_NEGLIGIBLE = 1e-100

_Search: TypeAlias = Callable[[Path], Outcome]


class RidgeCV(linear_model.RidgeCV):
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
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
        sample_weight : float or array-like of shape (n_samples,), default=None
            The weight of each row, in the fits and in the scores.
        **params : dict
            Metadata for the scorer and the splitter, if metadata routing is enabled.
        """
        self._validate_params()
        if params and not _routing():
            raise ValueError(
                "Passing extra keyword arguments to RidgeCV.fit is only supported if "
                f"enable_metadata_routing=True, which `sklearn.set_config` sets: {set(params)}"
            )
        if self.cv is not None and self.store_cv_results:
            raise ValueError("cv!=None and store_cv_results=True are incompatible")
        alphas, count = self._alphas(), threads(self.n_jobs)
        checked_X, checked_y = _arrays.validate(self, X, y)
        weights = _arrays.weights(sample_weight, checked_X.shape[0])
        if weights is not None:
            params["sample_weight"] = weights if np.isscalar(sample_weight) else sample_weight
        rows = _arrays.rows(checked_X, checked_y, weights, None, count)
        several = bool(self.alpha_per_target) and rows.y.shape[1] > 1
        penalties = np.minimum(alphas.astype(np.float64), _LARGEST)
        path = Path(rows, bool(self.fit_intercept), penalties, several, count)

        if self.cv is None:
            given = getattr(X, "dtype", None)
            dtype = given if getattr(given, "kind", None) == "f" else np.dtype(np.float64)
            if self.gcv_mode == "svd" and scipy.sparse.issparse(X):
                warn("scikit-learn will refuse gcv_mode='svd' for sparse X", FutureWarning)
            search = self._leave_one_out(checked_y, params, dtype)
        else:
            dtype, search = checked_X.dtype, self._cross_validate(X, y, len(checked_y), params)
        try:
            outcome = search(path)
        except _native.MagnitudeError:
            if abs(checked_X).max() < _NEGLIGIBLE**0.5:
                raise
            flushed = _arrays.design(_arrays.without_values_below(checked_X, _NEGLIGIBLE), count)
            outcome = search(path._replace(rows=rows._replace(x=flushed)))
        self._keep(outcome, alphas, checked_y.ndim, dtype)
        return self

    def _alphas(self) -> NDArray[Any]:
        alphas = np.atleast_1d(np.asarray(self.alphas))
        if len(alphas) == 0:
            raise ValueError("alphas is empty, but must hold at least one penalty")
        zero = "neither" if self.cv is None else "left"
        given = self.alphas if isinstance(self.alphas, (list, tuple)) else alphas.tolist()
        for at, alpha in enumerate(given):
            name = f"alphas[{at}]" if len(alphas) > 1 else "alphas"
            if not (isinstance(alpha, float) and alpha > 0):
                check_scalar(alpha, name, numbers.Real, min_val=0.0, include_boundaries=zero)
                if math.isnan(alpha):
                    raise ValueError(f"{name} is NaN, but must be a number")
        return alphas

    def _leave_one_out(self, y: Floats, params: dict[str, Any], dtype: Any) -> _Search:
        scored = process_routing(self, "fit", **params).scorer.score if _routing() else params
        scoring, weights = self.scoring, params.get("sample_weight")
        if scoring is not None and not _scores.follows_from_squares(scoring, scored, weights):
            scoring = self._get_scorer()

        def search(path: Path) -> Outcome:
            judge = Judge(path, y, scoring, scored, bool(self.store_cv_results))
            outcome = judge.run()
            if judge.stored is not None:
                self.cv_results_ = judge.stored.astype(dtype, copy=False)
            return outcome

        return search

    def _cross_validate(self, X: Table, y: Table, rows: int, params: dict[str, Any]) -> _Search:
        scorer, ridge = self._get_scorer(), linear_model.Ridge()
        if _routing():
            ridge.set_fit_request(sample_weight=True)
        # This is never fitted. It says which metadata goes to the scorer and the splitter.
        router = GridSearchCV(ridge, {}, cv=self.cv, scoring=scorer)
        routed = router._get_routed_params_for_fit(params)
        given = check_cv(self.cv).split(*indexable(X, y), **routed.splitter.split)
        splits, name, scored = (
            _arrays.splits(given, rows),
            self.scoring or "r2",
            routed.scorer.score,
        )
        summed = _scores.follows_from_squares(name, scored, params.get("sample_weight"))

        def search(path: Path) -> Outcome:
            if summed and _folds.can_sum_squares(path, splits, name):
                contiguous = isinstance(self.cv, numbers.Integral)
                scores = _folds.score_by_squares(path, splits, name, contiguous)
            else:
                scores = _folds.Scorer(scorer, scored, X, y).over_splits(path, splits)
            return _folds.refit(path, scores)

        return search

    def _keep(self, outcome: Outcome, alphas: NDArray[Any], y_ndim: int, dtype: Any) -> None:
        """Set the fitted attributes, in the types and shapes that scikit-learn gives them."""
        scores, chosen, coefficients, intercepts = outcome
        best = scores[np.arange(len(chosen)), chosen]
        self.alpha_: Any
        self.best_score_: Any
        if len(chosen) > 1:
            self.alpha_, self.best_score_ = alphas[chosen].astype(np.float64), best
        elif self.cv is not None:
            self.alpha_, self.best_score_ = alphas[chosen[0]], best[0]
        else:
            self.alpha_ = float(alphas[chosen[0]])
            self.best_score_ = best[0] if self.scoring is None else float(best[0])
            if self.alpha_per_target and y_ndim == 2:
                self.best_score_ = best
        coefficients, intercepts = (a.astype(dtype, copy=False) for a in (coefficients, intercepts))
        self.coef_: NDArray[Any] = coefficients[0] if len(intercepts) == 1 else coefficients
        self.intercept_: Any = 0.0
        if self.fit_intercept:
            self.intercept_ = intercepts[0] if y_ndim == 1 else intercepts

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.array_api_support = False
        return tags


def _routing() -> bool:
    return bool(sklearn.get_config()["enable_metadata_routing"])
