"""The estimator for every filter and selection rule."""

import copy
import os
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _arrays, _native, _pieces, _scores, _settings, _tables
from ._arrays import Floats, Table
from ._report import Report
from ._threads import threads
from ._warnings import warn

# What a fit sets, and `partial_fit` leaves to be worked out on first use.
_RESULTS = (
    "_model",
    "coef_",
    "intercept_",
    "filter_",
    "strength_",
    "members_",
    "dof_",
    "held_out_mse_",
    "singular_values_",
)


class SpectralRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """A linear model that keeps a chosen share of each singular direction of X.

    With the defaults, it gives the same model as the command line's ``specreg fit``.

    Parameters
    ----------
    filter : str, default="auto"
        A filter spec, such as ``"ridge"``, ``"pcr:k=5"`` or ``"gd:steps=200"``. A strength that is
        left out is chosen from the data, for each target separately.
    select : {"loo", "cv", "holdout", "gcv", "sure", "evidence", "none"}, default=None
        How the strength is chosen and the model scored. The default is ``"loo"`` for ridge and
        least squares and ``"cv"`` otherwise, or if there are groups or `cv` is given. A large
        sparse X is scored on one held-out split.
    cv : int, splitter or iterable of splits, default=None
        A number of shuffled folds, by default ten, or any scikit-learn splitter.
    scale : bool, default=True
        Whether columns are standardised. `coef_` is in the data's own units either way.
    fit_intercept : bool, default=True
        Whether to fit an unpenalised intercept.
    grid : array-like, default=None
        The strengths to try. By default the search spans the spectrum and refines its best point.
    one_se : bool, default=False
        Whether to take the strength that shrinks most within one standard error of the best.
    shared_strength : bool, default=False
        Whether all targets get the same strength.
    random_state : int, RandomState or None, default=0
        The seed of the folds.
    max_memory : int, default=None
        The bytes that a fit may use beyond its data. Larger work is refused before it starts. The
        default is half of the memory available.
    n_jobs : int, default=None
        The number of threads. The default is all cores, or `OMP_NUM_THREADS` if that is fewer,
        and one for each Dask task.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,) or (n_targets, n_features)
    intercept_ : float
        If y has two dimensions, this and the next five attributes have an entry for each target.
    filter_ : str
        The spec of the filter, with its strength.
    strength_ : float or None
        The strength that was given or chosen.
    members_ : list of str
        The filters that ``"auto"`` averaged.
    dof_ : float or None
        The effective degrees of freedom, without the intercept.
    held_out_mse_ : float or None
        The mean squared error that `select` estimates. If it also chose the strength, it is a
        little optimistic.
    singular_values_ : ndarray or None
        Those of X after centring and scaling. A fit without a decomposition has none.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Present if X had columns named by strings.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from specreg import SpectralRegressor
    >>> model = SpectralRegressor("pcr:k=4").fit(*load_diabetes(return_X_y=True))
    >>> model.dof_
    4.0
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = _settings.CONSTRAINTS
    # These are set once there is a fit, and not by the constructor.
    _stream: tuple[_native.Summaries, _settings.Settings] | None = None
    _summarised = False
    _by_name = False
    _targets: list[Any] | None = None

    def __init__(
        self,
        filter: str = "auto",
        *,
        select: str | None = None,
        cv: Any = None,
        scale: bool = True,
        fit_intercept: bool = True,
        grid: ArrayLike | None = None,
        one_se: bool = False,
        shared_strength: bool = False,
        random_state: int | np.random.RandomState | None = 0,
        max_memory: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.filter = filter
        self.select = select
        self.cv = cv
        self.scale = scale
        self.fit_intercept = fit_intercept
        self.grid = grid
        self.one_se = one_se
        self.shared_strength = shared_strength
        self.random_state = random_state
        self.max_memory = max_memory
        self.n_jobs = n_jobs

    def fit(self, X: Table, y: Table, sample_weight: Table = None, groups: Table = None) -> Self:
        """Choose the filter, fit it and score it.

        Parameters
        ----------
        X : array-like, sparse matrix, or Dask array or frame, of shape (n_samples, n_features)
            Dask blocks are summarised on their workers, so there is no leave-one-out and there
            are no intervals.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
        sample_weight : float or array-like of shape (n_samples,), default=None
            The weight of each row, in the fit and in its score.
        groups : array-like of shape (n_samples,), default=None
            Labels of rows that stay together in every split. A splitter is given them too.
        """
        self._forget()
        self._validate_params()
        if _is_dask(X):
            from . import _dask

            _pieces.check_cv(self.cv)
            validate_data(self, _dask.outline(X), y, skip_check_array=True)
            settings = _settings.of(self, y)
            each = settings._replace(threads=1) if self.n_jobs is None else settings
            summaries = _dask.summarise(each, X, y, sample_weight, groups)
            self._y_ndim, self._targets = y.ndim if _is_dask(y) else np.ndim(y), _arrays.labels(y)
            self._summarised = True
            return self._adopt(summaries.fit(settings))
        checked_X, checked_y = _arrays.validate(self, X, y)
        settings, count = _settings.of(self, y), checked_X.shape[0]
        weights = _arrays.weights(sample_weight, count)
        rows = _arrays.rows(checked_X, checked_y, weights, groups, settings.threads)
        settings = _settings.with_splits(settings, self.cv, count, X, y, groups)
        self._y_ndim, self._targets = checked_y.ndim, _arrays.labels(y)
        return self._adopt(_native.fit(settings, rows))

    def partial_fit(
        self, X: Table, y: Table, sample_weight: Table = None, groups: Table = None
    ) -> Self:
        """Take in more rows, in memory that doesn't grow with their number.

        Only a summary of each fold is kept, so there is no leave-one-out and there are no
        intervals. The model is worked out when it is next used, and is what `fit` with
        ``select="cv"`` gives on all rows so far. The arguments are those of `fit`.
        """
        self._validate_params()
        _pieces.check_cv(self.cv)
        if _is_dask(X):
            raise TypeError("partial_fit takes rows in memory; give a Dask collection to fit")
        fitted = self.__sklearn_is_fitted__()
        targets = _arrays.labels(y)
        if self._stream is not None and (known := self._targets or self._stream[1].target_names):
            y, given, targets = _arrays.by_name(y, known), targets, known
            if given is not None and set(given) != set(known):
                raise ValueError(f"y has the targets {given}, but earlier pieces had {known}")
        checked_X, checked_y = _arrays.validate(self, X, y, reset=not fitted)
        settings, seen = _settings.of(self, y), 0
        if self._stream is not None:
            earlier, before = self._stream
            if settings.summary_layout() != before.summary_layout():
                raise ValueError("select, cv and fit_intercept can't change between partial fits")
            settings = settings._replace(
                seed=before.seed, target_names=before.target_names or settings.target_names
            )
            seen = earlier.rows()
        summaries = _pieces.summarise(
            settings, checked_X, checked_y, sample_weight, groups, first_row=seen, shown_row=0
        )
        if self._stream is not None:
            summaries = earlier.merged(summaries, settings.threads)
        elif fitted:
            warn("partial_fit starts afresh, since only partial_fit keeps a summary of its rows")
        self._forget()
        self._stream, self._y_ndim = (summaries, settings), checked_y.ndim
        self._summarised, self._targets = True, targets
        return self

    def predict(self, X: Table) -> Table:
        """Predictions, of shape (n_samples,) or (n_samples, n_targets).

        A Dask array or frame gives a lazy Dask array.
        """
        check_is_fitted(self)
        if _is_dask(X):
            from . import _dask

            return _dask.predict(self._for_blocks(X).predict, X, self.coef_.shape[:-1])
        count = threads(self.n_jobs)
        predictions = self._model.predict(_arrays.design(self._features(X), count), count)
        return predictions[0] if self._y_ndim == 1 else predictions.T

    def score(self, X: Table, y: Table, sample_weight: Table = None) -> float:
        """R², averaged over the targets. The columns of a frame y are matched by name."""
        check_is_fitted(self)
        if not _is_dask(X):
            return float(super().score(X, _arrays.by_name(y, self._targets), sample_weight))
        from . import _dask

        return _scores.r2_of_blocks(_dask.tally(self._for_blocks(X)._squares, X, y, sample_weight))

    def _squares(self, X: Table, y: Table, sample_weight: Table) -> _scores.Squares | None:
        return _scores.squares(_arrays.by_name(y, self._targets), self.predict(X), sample_weight)

    def _features(self, X: Table) -> Table:
        """Rows in memory as a dense or CSR matrix of the model's features."""
        if self._by_name and _tables.is_frame(X):
            return _tables.features(self._model, X)
        X = validate_data(self, X, reset=False, **_arrays.CHECK_X)
        return _tables.without_codes(self._model, X)

    def _for_blocks(self, X: Table) -> Self:
        """A copy for the workers, so that a later fit doesn't change what a lazy array holds."""
        from . import _dask

        outline = _dask.outline(X)
        if not (self._by_name and _tables.is_frame(outline)):
            validate_data(self, outline, reset=False, skip_check_array=True)
        model, frozen = self._model, copy.copy(self)
        frozen.set_params(cv=None, n_jobs=self.n_jobs or 1)
        frozen._model, frozen._stream = model, None
        return frozen

    def predict_interval(self, X: Table, level: float = 0.9) -> tuple[Table, Table]:
        """Lower and upper bounds that cover a new response with probability `level`.

        They come from held-out residuals, and have the same width for every row.
        """
        check_is_fitted(self)
        if self._summarised:
            raise ValueError("intervals need a second pass, which partial_fit and Dask don't make")
        widths = np.array(self._model.half_widths(level))
        predictions = self.predict(X)
        return predictions - widths, predictions + widths

    def report(self, path: str | os.PathLike[str] | None = None, *, title: str = "Fit") -> Report:
        """A page that explains the fit. It is also written to `path`, if that is given."""
        check_is_fitted(self)
        report = Report(self._model.report(title))
        if path is not None:
            report.save(path)
        return report

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, which `specreg.load` and the command line read."""
        check_is_fitted(self)
        self._model.save(path)

    def _forget(self) -> None:
        for name in (*_RESULTS, "_stream", "_summarised", "_by_name", "_targets"):
            self.__dict__.pop(name, None)

    def _adopt(self, model: _native.Model, *, quietly: bool = False) -> Self:
        fields, single = model.fields(), self._y_ndim == 1

        def numbers(values: Any) -> Any:
            if single or all(value is None for value in values):
                return values[0]
            return np.array(values, dtype=np.float64)

        self._model = model
        self.coef_: Floats = fields["coefficients"][0] if single else fields["coefficients"]
        self.intercept_ = numbers(fields["intercepts"])
        self.filter_: Any = fields["filters"][0] if single else fields["filters"]
        self.strength_ = numbers(fields["strengths"])
        self.members_: Any = fields["members"][0] if single else fields["members"]
        self.dof_ = numbers(fields["dofs"])
        self.held_out_mse_ = numbers(fields["errors"])
        spectrum = fields["singular_values"]
        self.singular_values_: Floats | None = None if spectrum is None else np.array(spectrum)
        for message in [] if quietly else fields["warnings"]:
            warn(message)
        return self

    if not TYPE_CHECKING:  # A type checker would take every misspelt attribute for a real one.

        def __getattr__(self, name: str) -> Any:
            if name in _RESULTS and self._stream is not None:
                summaries, settings = self._stream
                self._adopt(summaries.fit(settings))
            return object.__getattribute__(self, name)

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self) or self._stream is not None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def load(path: str | os.PathLike[str]) -> SpectralRegressor:
    """Read a model file, written by `SpectralRegressor.save` or by ``specreg fit --out``.

    If its columns have names, the model finds them in a data frame as the command line does in a
    table: extra columns are ignored, categories are encoded and stored means fill missing values.
    """
    model = _native.Model.load(path)
    fields = model.fields()
    filters = fields["filters"]
    spec = filters[0] if len(set(filters)) == 1 else filters[0].partition(":")[0]
    loaded = SpectralRegressor(spec, scale=fields["scaled"], fit_intercept=fields["has_intercept"])
    loaded._y_ndim = min(len(filters), 2)
    loaded.n_features_in_ = fields["coefficients"].shape[1]
    loaded._targets = fields["targets"]
    if model.has_names():
        loaded.feature_names_in_, loaded._by_name = np.array(model.names()[0], dtype=object), True
    return loaded._adopt(model, quietly=True)


def _is_dask(X: Table) -> bool:
    return hasattr(type(X), "__dask_graph__") and type(X).__module__.startswith("dask")
