"""scikit-learn's own checks, and its meta-estimators."""

import inspect

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn import linear_model
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from specreg import (
    KernelRegressor,
    RidgeClassifierCV,
    RidgeCV,
    SpectralClassifier,
    SpectralRegressor,
)

pytestmark = pytest.mark.filterwarnings(
    "ignore::specreg.SpectralWarning", "ignore::sklearn.exceptions.SkipTestWarning"
)


@pytest.mark.parametrize(
    "estimator",
    [
        RidgeCV(),
        RidgeCV(cv=3),
        RidgeClassifierCV(),
        RidgeClassifierCV(cv=2),
        SpectralRegressor("ridge:lambda=0.1"),
        SpectralRegressor(),
        KernelRegressor("rbf:gamma=0.1", "ridge:lambda=0.1"),
        KernelRegressor(),
        SpectralClassifier(),
        SpectralClassifier(kernel="rbf"),
    ],
    ids=repr,
)
def test_estimator_checks(estimator):
    excused = {}
    if "lambda" not in (getattr(estimator, "filter", "lambda") or ""):
        reason = "leaving out a row of weight 2 is not leaving out one of two copies"
        kinds = ("dense", "sparse")
        excused = {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in kinds}
    estimator_checks.check_estimator(estimator, expected_failed_checks=excused)
    estimator_checks.check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@pytest.mark.parametrize("kind", [RidgeCV, RidgeClassifierCV])
def test_a_replacement_has_the_same_parameters_and_one_more(kind):
    kinds = kind, getattr(linear_model, kind.__name__)
    ours, theirs = (inspect.signature(kind).parameters for kind in kinds)
    described = [[(p.name, p.kind, p.default) for p in one.values()] for one in (ours, theirs)]
    assert described[0][:-1] == described[1]


def test_grid_search_over_a_pipeline_in_worker_processes(problem):
    X, y = problem()
    penalties = [0.1, 10, 1000]
    ours = GridSearchCV(
        make_pipeline(StandardScaler(), SpectralRegressor(scale=False)),
        {"spectralregressor__filter": [f"ridge:lambda={penalty}" for penalty in penalties]},
        n_jobs=2,
    )
    theirs = GridSearchCV(
        make_pipeline(StandardScaler(), linear_model.Ridge()), {"ridge__alpha": penalties}
    )
    assert_allclose(*(one.fit(X, y).cv_results_["mean_test_score"] for one in (ours, theirs)))


def test_groups_are_routed_through_cross_val_score(problem):
    X, y = problem()
    groups, cv = np.arange(len(y)) % 6, GroupKFold(3)
    with sklearn.config_context(enable_metadata_routing=True):
        model = SpectralRegressor("ridge").set_fit_request(groups=True)
        scores = cross_val_score(model, X, y, cv=cv, params={"groups": groups})
    by_hand = [
        SpectralRegressor("ridge").fit(X[a], y[a], groups=groups[a]).score(X[b], y[b])
        for a, b in cv.split(X, y, groups)
    ]
    assert_allclose(scores, by_hand)
