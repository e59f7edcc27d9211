"""`risk`, `filter_values` and `Decomposition` against literal formulas."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

import specreg


def test_risk_of_ridge_from_its_hat_matrix(problem, rng):
    X, beta = problem()[0], rng.standard_normal(8)
    hat = X @ np.linalg.solve(X.T @ X + 5 * np.eye(8), X.T)
    bias2, variance = np.mean((hat @ X @ beta - X @ beta) ** 2), 4 * np.sum(hat**2) / len(X)
    ridge, ols = specreg.risk(X, beta, 2, ["ridge:lambda=5", "ols"])
    assert_allclose([ridge.bias2, ridge.variance, ridge.risk], [bias2, variance, bias2 + variance])
    assert ols.risk == pytest.approx(4 * 8 / len(X))
    signal = (np.linalg.svd(X, full_matrices=False)[0].T @ X @ beta) ** 2
    assert ridge.oracle == pytest.approx(np.sum(4 * signal / (4 + signal)) / len(X))
    assert specreg.risk(X, beta, 2, "ols") == ols


def test_filter_values_keep_their_shape():
    sigma2 = np.array([[0.5, 0], [1, 0.1]]).T
    assert_allclose(specreg.filter_values("gd:eta=0.5,steps=7", sigma2), 1 - (1 - sigma2 / 2) ** 7)
    assert_allclose(specreg.filter_values("ridge:lambda=1", 3), np.array(0.75), strict=True)


@pytest.mark.parametrize("shape", [(50, 6), (12, 30)])
@pytest.mark.parametrize("intercept", [False, True])
def test_decomposition_serves_new_targets(problem, rng, shape, intercept):
    X, Y = problem(*shape, 3)
    w, given = rng.integers(0, 4, len(X)), X.copy()
    decomposition = specreg.Decomposition(
        given, sample_weight=w, scale=False, fit_intercept=intercept
    )
    given[:] = 0
    for y in (Y, Y[:, 1]):
        path = decomposition.path(y, ["ridge:lambda=0.1", "ridge:lambda=9"])
        for penalty, coefficients, intercepts in zip((0.1, 9), *path, strict=True):
            want = Ridge(penalty, fit_intercept=intercept).fit(X, y, w)
            assert_allclose(coefficients, want.coef_, strict=True)
            assert_allclose(intercepts, want.intercept_)


def test_decomposition_has_the_regressors_defaults(problem):
    X, y = problem()
    decomposition, spec = specreg.Decomposition(X), "flow:time=0.02"
    model = specreg.SpectralRegressor(spec).fit(X, y)
    assert_allclose(np.r_[decomposition.solve(y, spec)], np.r_[model.coef_, model.intercept_])
    assert_allclose(decomposition.singular_values, model.singular_values_)
    assert decomposition.dof(spec) == pytest.approx(model.dof_)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X: specreg.risk(X, [1, 2], 1, "ols"), "beta"),
        (lambda X: specreg.risk(X, X[0], -1, "ols"), "noise"),
        (lambda X: specreg.risk(X * np.nan, X[0], 1, "ols"), "NaN"),
        (lambda X: specreg.risk(X, X[0], 1, "pls:k=2"), "depends on the response"),
        (lambda X: specreg.filter_values("ridge", [1]), "strength"),
        (lambda X: specreg.filter_values("ols", [-1]), "-1"),
        (lambda X: specreg.Decomposition(X * np.nan), "NaN"),
        (lambda X: specreg.Decomposition(X).solve(X[1:], "ols"), "59"),
        (lambda X: specreg.Decomposition(X).solve(X * np.nan, "ols"), "NaN"),
        (lambda X: specreg.Decomposition(X).path(X, []), "empty"),
    ],
)
def test_refusals(problem, call, message):
    with pytest.raises(ValueError, match=message):
        call(problem()[0])
