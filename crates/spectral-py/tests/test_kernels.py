"""`KernelRegressor` against scikit-learn's `KernelRidge`, and by every route."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import cross_val_predict

import specreg
from specreg import KernelRegressor, SpectralRegressor, SpectralWarning

PLAIN = {"filter": "ridge:lambda=0.1", "scale": False, "fit_intercept": False}


@pytest.fixture
def curved(rng):
    def make(rows):
        X = rng.uniform(-2, 2, (rows, 3))
        return X, np.sin(2 * X[:, 0]) + X[:, 1] ** 2 + 0.1 * rng.standard_normal(rows)

    return make


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_same_model_as_kernel_ridge(curved, form):
    (X, y), (new, _) = curved(50), curved(9)
    model = KernelRegressor("rbf:gamma=0.4", **PLAIN).fit(form(X), y)
    want = KernelRidge(0.1, kernel="rbf", gamma=0.4).fit(X, y)
    assert_allclose(model.predict(form(new)), want.predict(new))
    assert_allclose(model.dual_coef_, want.dual_coef_)
    assert model.kernel_ == "rbf:gamma=0.4" and not hasattr(model, "coef_")


@pytest.mark.filterwarnings("ignore::specreg.OutsideWarning")
def test_cross_validation_cuts_a_precomputed_matrix_both_ways(curved):
    X, y = curved(45)
    got = cross_val_predict(KernelRegressor("precomputed", **PLAIN), rbf_kernel(X), y, cv=3)
    assert_allclose(got, cross_val_predict(KernelRidge(0.1, kernel="rbf"), X, y, cv=3))


def test_centres_on_dask_come_from_all_blocks_whatever_their_size(curved):
    (X, y), (new, truth) = curved(600), curved(200)
    X, y = X[X[:, 0].argsort()], y[X[:, 0].argsort()]
    weights, model = np.arange(600) % 5, KernelRegressor("rbf", centers=80)
    got = [model.fit(da.from_array(X, (rows, 3)), y, weights).predict(new) for rows in (600, 70)]
    assert_allclose(*got, atol=1e-5)
    assert np.std(got[0] - truth) < 0.2 and model.dual_coef_.shape == (80,)


def test_pieces_share_the_centres_of_the_first(curved):
    (X, y), (new, _) = curved(150), curved(9)
    model = KernelRegressor("rbf:gamma=0.9", centers=20, **PLAIN).partial_fit(X[:20], y[:20])
    model = pickle.loads(pickle.dumps(model)).partial_fit(X[20:], y[20:])
    K, K_new = (rbf_kernel(rows, X[:20], gamma=0.9) for rows in (X, new))
    assert_allclose(model.predict(new), K_new @ np.linalg.solve(K.T @ K + 0.1 * K[:20], K.T @ y))
    with pytest.raises(ValueError, match="^kernel can't change"):
        model.set_params(kernel="rbf").partial_fit(X, y)


def test_auto_needs_all_rows_at_once(curved):
    X, y = curved(40)
    assert not hasattr(KernelRegressor(), "partial_fit")
    with pytest.raises(ValueError, match="kernel.*Dask"):
        KernelRegressor().fit(da.from_array(X, 20), y)


def test_auto_finds_the_columns_that_matter_and_survives_a_round_trip(curved, tmp_path):
    (X, y), (new, truth) = curved(120), curved(200)
    X, new = (pd.DataFrame(rows, columns=list("abc")) for rows in (X, new))
    model = KernelRegressor().fit(X, y)
    assert np.std(model.predict(new) - truth) < 0.3
    assert sum(model.member_weights_.values()) == pytest.approx(1)
    assert min(model.column_weights_, key=model.column_weights_.get) == "c"
    with pytest.warns(SpectralWarning, match="holds 120 training rows"):
        model.save(tmp_path / "m")
    for other in specreg.load(tmp_path / "m"), pickle.loads(pickle.dumps(model)):
        assert type(other) is KernelRegressor and other.get_params() == model.get_params()
        assert_array_equal(other.predict_interval(new), model.predict_interval(new))


def test_a_default_linear_fit_names_the_estimator_that_would_do_better(curved):
    with pytest.warns(SpectralWarning, match="KernelRegressor"):
        SpectralRegressor().fit(*curved(150))
