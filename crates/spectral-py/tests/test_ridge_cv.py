"""`RidgeCV` against scikit-learn's: the same values, shapes and types."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.metrics import make_scorer, mean_squared_error
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut, ShuffleSplit, TimeSeriesSplit

from specreg import RidgeCV, _native

ALPHAS = np.geomspace(0.01, 100, 5)
MSE, MAE = "neg_mean_squared_error", "neg_mean_absolute_error"
SHAPES = pytest.mark.parametrize("shape", [(40, 6), (15, 30)], ids=["tall", "wide"])
WEIGHTED = pytest.mark.parametrize("weighted", [False, True], ids=["plain", "weighted"])


def fitted(model):
    return {name: value for name, value in vars(model).items() if name.endswith("_")}


def assert_same(X, y, alphas=ALPHAS, fit=None, tolerance=1e-7, **options):
    got, want = (
        kind(alphas, **options).fit(X, y, **fit or {}) for kind in (RidgeCV, linear_model.RidgeCV)
    )
    assert fitted(got).keys() == fitted(want).keys()
    pairs = {name: (getattr(got, name), value) for name, value in fitted(want).items()}
    for name, (ours, theirs) in {**pairs, "predict": (got.predict(X), want.predict(X))}.items():
        assert type(ours) is type(theirs), name
        if name == "feature_names_in_":
            assert_array_equal(ours, theirs, strict=True)
        else:
            size = tolerance * np.abs(np.nan_to_num(theirs)).max()
            assert_allclose(ours, theirs, rtol=tolerance, atol=size, err_msg=name, strict=True)
    return got


def weights(rng, y, weighted=True):
    return {"sample_weight": rng.uniform(0.2, 3, len(y))} if weighted else {}


def worst_error(estimator, X, y, sample_weight=None):
    return -float(np.max(np.abs(estimator.predict(X) - y)))


@SHAPES
@WEIGHTED
@pytest.mark.parametrize("targets", [None, 1, 3])
@pytest.mark.parametrize("scoring", [None, MSE, "neg_root_mean_squared_error", "r2", MAE])
@pytest.mark.parametrize("per_target", [False, True])
def test_leave_one_out(problem, rng, shape, weighted, targets, scoring, per_target):
    X, y = problem(*shape, targets)
    options = {"scoring": scoring, "fit": weights(rng, y, weighted)}
    # scikit-learn can't give a scorer the targets of a vector one at a time.
    options["alpha_per_target"] = per_target and not (scoring and targets is None)
    assert_same(X, y, **options)
    assert_same(X, y, **options, store_cv_results=True, fit_intercept=False)
    assert_same(X, y, **options, store_cv_results=True, gcv_mode="svd")


@SHAPES
@WEIGHTED
@pytest.mark.parametrize("targets", [None, 1, 3])
@pytest.mark.parametrize("scoring", [None, MSE, "neg_root_mean_squared_error", MAE])
def test_folds(problem, rng, shape, weighted, targets, scoring):
    X, y = problem(*shape, targets)
    assert_same(X, y, cv=3, scoring=scoring, fit=weights(rng, y, weighted), fit_intercept=weighted)


@pytest.mark.parametrize("scoring", [MSE, MAE])
@pytest.mark.parametrize(
    "cv",
    [
        KFold(4, shuffle=True, random_state=0),
        ShuffleSplit(3, train_size=0.5, test_size=0.2, random_state=0),
        TimeSeriesSplit(3),
        LeaveOneOut(),
        [([0, 0, 1, 2, 3, 4, 4, 5, 6], [7, 7, -1]), (np.arange(20) % 2 == 0, np.arange(20) > 12)],
    ],
    ids=["shuffled", "sampled", "series", "single", "repeats-and-masks"],
)
def test_splitters(problem, rng, cv, scoring):
    X, y = problem(20, 4, 2)
    assert_same(X, y, cv=cv, scoring=scoring, fit=weights(rng, y))


@pytest.mark.parametrize("cv", [None, 3])
@pytest.mark.parametrize("scoring", [worst_error, make_scorer(mean_squared_error), "neg_max_error"])
def test_other_scorers(problem, cv, scoring):
    assert_same(*problem(), cv=cv, scoring=scoring)


def test_scorer_sees_a_fitted_ridge_and_the_callers_rows(problem):
    def scorer(ridge, X, y):
        assert list(ridge.feature_names_in_) == list(X.columns) and X.index.equals(y.index)
        return ridge.score(X, y) - abs(ridge.coef_).sum() + np.log(ridge.alpha) / 9

    X, y = problem(30, 3)
    assert_same(pd.DataFrame(X, columns=list("abc")), pd.Series(y), cv=3, scoring=scorer)


@pytest.mark.parametrize("cv", [None, 5])
@pytest.mark.parametrize("scoring", [None, MSE])
def test_many_targets_need_no_coefficients_but_the_chosen(problem, monkeypatch, cv, scoring):
    solve, asked = _native.ridge_solve, []
    monkeypatch.setattr(_native, "ridge_solve", lambda *a: asked.append(len(a[2])) or solve(*a))
    assert_same(*problem(150, 40, 70), np.geomspace(0.01, 1e4, 25), cv=cv, scoring=scoring)
    assert sum(asked) <= 1


@pytest.mark.parametrize("scoring", [None, MSE, MAE])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_alpha_per_target_with_folds_is_a_search_for_each(problem, rng, scoring, form):
    X, Y = problem(50, 10, 4)
    options, fit = {"cv": 4, "scoring": scoring}, weights(rng, Y)
    got = RidgeCV(ALPHAS, alpha_per_target=True, **options).fit(form(X), Y, **fit)
    each = [linear_model.RidgeCV(ALPHAS, **options).fit(X, y, **fit) for y in Y.T]
    assert len(set(got.alpha_)) > 1
    for name in ("alpha_", "best_score_", "coef_", "intercept_"):
        assert_allclose(getattr(got, name), [getattr(one, name) for one in each], rtol=1e-6)


@WEIGHTED
@pytest.mark.parametrize("shape", [(2500, 600), (40, 6), (20, 20), (15, 30)])
@pytest.mark.parametrize("intercept", [False, True])
def test_sparse_leave_one_out(rng, weighted, shape, intercept):
    X = scipy.sparse.random_array(shape, density=0.2, format="csr", rng=rng)
    Y = X @ rng.standard_normal((shape[1], 2)) + rng.standard_normal((shape[0], 2))
    options = {"fit": weights(rng, Y, weighted), "fit_intercept": intercept}
    assert_same(X, Y, ALPHAS[1:3], store_cv_results=True, alpha_per_target=True, **options)


@SHAPES
@pytest.mark.parametrize("kind", ["csr_matrix", "csc_array", "coo_array", "lil_matrix"])
def test_sparse_folds_give_the_dense_answer(problem, rng, shape, kind):
    # scikit-learn's own sparse solver stops at a tolerance of 1e-4.
    X, y = problem(*shape)
    X[rng.random(shape) < 0.6] = 0
    fit = weights(rng, y)
    got = RidgeCV(ALPHAS, cv=3).fit(getattr(scipy.sparse, kind)(X), y, **fit)
    for name, want in fitted(linear_model.RidgeCV(ALPHAS, cv=3).fit(X, y, **fit)).items():
        assert_allclose(getattr(got, name), want, rtol=1e-7, atol=1e-9, err_msg=name)


@pytest.mark.parametrize("options", [{"store_cv_results": True}, {"cv": 3}], ids=["loo", "folds"])
@pytest.mark.parametrize("targets", [None, 2])
@pytest.mark.parametrize(
    "form",
    [
        lambda X: X.astype(np.float32),
        lambda X: (10 * X).astype(np.int32),
        lambda X: X > X.mean(axis=0),
        lambda X: X.astype(">f8").astype(object),
        lambda X: X.tolist(),
        lambda X: pd.DataFrame(X, dtype=np.float32).add_prefix("x"),
        lambda X: pd.DataFrame(X).astype("Float64"),
    ],
    ids=["float32", "int", "bool", "object", "list", "frame32", "nullable"],
)
def test_dtypes(problem, options, targets, form):
    X, y = problem(targets=targets)
    # scikit-learn's folds compute in single precision when X has it.
    assert_same(form(X), y.astype(np.float32), tolerance=1e-4, **options)


@pytest.mark.parametrize("cv", [None, 3])
@pytest.mark.parametrize("alphas", [[2.0], [1, 10, 100], (10.0, 0.1, 10.0), range(1, 4)], ids=str)
def test_forms_of_alphas(problem, cv, alphas):
    assert_same(*problem(), alphas, cv=cv)


def test_scalar_alpha_and_scalar_weight(problem):
    assert_same(*problem(), 2.0, fit={"sample_weight": 3.0}, store_cv_results=True)


def test_extreme_alphas(problem, rng):
    X, y = problem()
    assert assert_same(X, X.sum(axis=1) + y / 1e3, [1.0, 0.0], cv=3).alpha_ == 0
    assert_allclose(RidgeCV([np.inf]).fit(X, y).predict(X), y.mean())
    assert_same(X, y, [np.inf, 1.0], store_cv_results=True)


@pytest.mark.parametrize("cv", [None, 3])
def test_ties_go_to_the_first_alpha(problem, cv):
    X, y = problem()
    assert assert_same(X, np.full_like(y, 2), [3.0, 1.0, 9.0], cv=cv).alpha_ == 3
    assert assert_same(X, y, [3.0, 1.0, 9.0], cv=cv, scoring=lambda *_: 1.0).alpha_ == 3


@SHAPES
@pytest.mark.parametrize("options", [{"store_cv_results": True}, {"cv": 3}], ids=["loo", "folds"])
def test_weights_of_zero(problem, rng, shape, options):
    X, y = problem(*shape)
    assert_same(X, y, fit={"sample_weight": (np.arange(len(y)) % 4 > 0) * 2.0}, **options)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@SHAPES
def test_row_of_weight_zero_is_predicted_from_the_others(problem, form, shape):
    # scikit-learn divides by the weight here, and its scorer refuses the NaN.
    X, y = problem(*shape)
    w = np.arange(len(y)) % 3.0
    model = RidgeCV([2.0], scoring=MAE, store_cv_results=True).fit(form(X), y, w)
    refits = [
        linear_model.Ridge(2.0).fit(X, y, w * (np.arange(len(y)) != row)).predict(X[[row]])
        for row in range(len(y))
    ]
    assert_allclose(model.cv_results_, refits)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("intercept", [False, True])
def test_single_row(intercept):
    assert_same([[1.0, 2.0]], [3.0], [1.0], fit_intercept=intercept, store_cv_results=True)


def test_gaussian_features_whose_tails_are_too_small_to_square(rng):
    t = np.linspace(0, 9, 45)
    X, y = np.exp(-((t[:, None] - np.arange(32)) ** 2)), np.sin(t) + rng.standard_normal(45) / 9
    assert_same(X, y, cv=3)
    assert_same(scipy.sparse.csr_array(X), y, store_cv_results=True)
    with pytest.raises(ValueError, match="rescale"):
        RidgeCV().fit(X * 1e-150, y)


@pytest.mark.parametrize("rows", [10, 16, 17, 18, 24, 60])
@pytest.mark.parametrize("intercept", [False, True])
def test_leave_one_out_on_powers_that_are_nearly_dependent(rng, rows, intercept):
    t = np.linspace(0, 1, rows)
    X, y = t[:, None] ** np.arange(1, 17), np.sin(5 * t) + rng.standard_normal(rows) / 9
    options = {"store_cv_results": True, "gcv_mode": "svd", "fit_intercept": intercept}
    assert_same(X + rng.standard_normal(X.shape) * 1e-12, y, [1e-4, 0.01, 1], **options)


def test_collinear_and_constant_columns(problem):
    X, y = problem()
    for cv in (None, 3):
        assert_same(np.c_[X, X[:, :2], np.ones(len(X))], y, cv=cv)


@pytest.mark.parametrize("cv", [None, GroupKFold(3)])
@pytest.mark.parametrize("scoring", [None, "unweighted", "aliased", "extra"])
def test_metadata_routing(problem, rng, cv, scoring):
    def tilted(y, predicted, tilt):
        return -float(np.mean(tilt * (y - predicted) ** 2))

    X, y = problem()
    fit = weights(rng, y) | ({"groups": np.arange(len(y)) % 5} if cv else {})
    with sklearn.config_context(enable_metadata_routing=True):
        if scoring == "extra":
            scoring = make_scorer(tilted).set_score_request(tilt=True)
            fit["tilt"] = rng.random(len(y))
        elif scoring:
            request = "other" if scoring == "aliased" else False
            fit |= {"other": rng.random(len(y))} if request else {}
            scoring = make_scorer(mean_squared_error, greater_is_better=False)
            scoring.set_score_request(sample_weight=request)
        assert_same(X, y, cv=cv, scoring=scoring, fit=fit)
