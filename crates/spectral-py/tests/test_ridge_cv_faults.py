"""`RidgeCV` against scikit-learn's: the same kinds of error and warning."""

import warnings

import numpy as np
import pytest
import scipy.sparse
import sklearn
from numpy.testing import assert_allclose
from sklearn import linear_model
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import GroupKFold, LeaveOneOut

from specreg import RidgeCV

X = np.random.default_rng(0).standard_normal((12, 3))
y = X.sum(axis=1) + np.arange(12) % 3
FIRST = np.arange(12) == 0

FAULTS = {
    "zero alpha": ({"alphas": [1.0, 0.0]}, {}, r"alphas\[1\] == 0.0, must be > 0"),
    "negative alpha": ({"alphas": [1, -1], "cv": 3}, {}, r"alphas\[1\] == -1, must be >= 0"),
    "text alpha": ({"alphas": [1, "2"]}, {}, r"alphas\[1\] must be an instance"),
    "nested alphas": ({"alphas": [[1.0], [2.0]]}, {}, r"alphas\[0\] must be an instance"),
    "mode": ({"gcv_mode": "qr"}, {}, "gcv_mode"),
    "scoring": ({"scoring": "best"}, {}, "scoring"),
    "metric": ({"scoring": mean_squared_error}, {}, "make_scorer"),
    "text score": ({"scoring": lambda *_: "good", "cv": 3}, {}, "must return a number"),
    "stored folds": ({"cv": 3, "store_cv_results": True}, {}, "incompatible"),
    "one fold": ({"cv": 1}, {}, "cv"),
    "many folds": ({"cv": 13}, {}, "n_splits=13"),
    "no splits": ({"cv": []}, {}, "no splits"),
    "no groups": ({"cv": GroupKFold(2)}, {}, "groups"),
    "unrouted": ({}, {"groups": y}, "enable_metadata_routing"),
    "scorer without weights": ({"scoring": lambda m, X, y: 0}, {"sample_weight": y**2}, "weight"),
    "split out of range": ({"cv": [([0, 1], [12])]}, {}, "12"),
}
DATA_FAULTS = {
    "nan": ({"X": np.where(FIRST[:, None], np.nan, X)}, "Input X contains NaN"),
    "infinity": ({"y": np.where(FIRST, np.inf, y)}, "Input y contains infinity"),
    "sparse nan": ({"X": scipy.sparse.csr_array(X * np.nan)}, "Input X contains NaN"),
    "unweighted nan": ({"y": np.where(FIRST, np.nan, y), "sample_weight": ~FIRST}, "NaN"),
    "vector": ({"X": y}, "2D"),
    "no rows": ({"X": X[:0], "y": y[:0]}, "0 sample"),
    "no columns": ({"X": X[:, :0]}, "0 feature"),
    "lengths": ({"y": y[1:]}, "inconsistent"),
    "no y": ({"y": None}, "requires y"),
    "cube": ({"y": X[:, :, None]}, "dim 3"),
    "complex": ({"X": X + 1j}, "Complex"),
    "text": ({"X": np.full(X.shape, "a")}, "string"),
    "short weights": ({"sample_weight": [1, 2]}, "sample_weight"),
    "zero weights": ({"sample_weight": 0 * y}, "non-zero"),
    "nan weight": ({"sample_weight": np.where(FIRST, np.nan, 1)}, "sample_weight"),
    "negative weight": ({"sample_weight": np.where(FIRST, -1, 1)}, r"sample_weight\[0\]"),
}


def assert_same_fault(options, arguments, message):
    arguments = {"X": X, "y": y, **arguments}
    kinds = (ValueError, TypeError, IndexError)
    with warnings.catch_warnings(action="ignore"), pytest.raises(kinds) as theirs:
        linear_model.RidgeCV(**options).fit(**arguments)
    with pytest.raises(tuple(k for k in kinds if isinstance(theirs.value, k)), match=message):
        RidgeCV(**options).fit(**arguments)


@pytest.mark.parametrize("fault", FAULTS)
def test_bad_settings(fault):
    assert_same_fault(*FAULTS[fault])


@pytest.mark.parametrize("fault", DATA_FAULTS)
def test_bad_data(fault):
    assert_same_fault({}, *DATA_FAULTS[fault])
    with pytest.raises(ValueError, match=DATA_FAULTS[fault][1]):
        RidgeCV(cv=3).fit(**{"X": X, "y": y, **DATA_FAULTS[fault][0]})


def test_sparse_targets():
    assert_same_fault({}, {"y": scipy.sparse.csr_array(X)}, "Sparse")


@pytest.mark.parametrize("cv", [None, 3])
def test_weights_that_no_scorer_asked_for(cv):
    with sklearn.config_context(enable_metadata_routing=True):
        assert_same_fault({"scoring": "r2", "cv": cv}, {"sample_weight": y**2}, "sample_weight")


@pytest.mark.parametrize("alphas", [[], [1.0, np.nan]])
def test_alphas_that_scikit_learn_lets_through(alphas):
    with pytest.raises(ValueError, match="alphas"):
        RidgeCV(alphas).fit(X, y)


def test_decomposition_beyond_any_memory_is_refused():
    huge = scipy.sparse.eye_array(2_000_000, format="csr")
    with pytest.raises(MemoryError, match="GB"):
        RidgeCV().fit(huge, np.ones(huge.shape[0]))


def fails_at_first(model, X, y):
    return model.score(X, y) / int(model.alpha > 0.1)


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ({"cv": LeaveOneOut()}, {}),
        ({"cv": 3, "scoring": fails_at_first}, {}),
        ({"cv": 3, "scoring": "neg_max_error"}, {"sample_weight": y**2}),
        ({"cv": 3}, {"sample_weight": np.arange(12) > 3}),
        ({"cv": 3}, {"sample_weight": np.arange(12) < 4}),
        ({"gcv_mode": "svd"}, {"X": scipy.sparse.csr_array(X)}),
    ],
    ids=["r2-of-one-row", "scorer-fails", "unweighted-scorer", "empty-test", "empty-train", "svd"],
)
def test_same_warnings_and_same_model(options, arguments):
    results = []
    for kind in (RidgeCV, linear_model.RidgeCV):
        with warnings.catch_warnings(record=True, action="always") as caught:
            model = kind(**options).fit(**{"X": X, "y": y, **arguments})
        results.append(({one.category for one in caught}, [model.alpha_, model.best_score_]))
    assert results[0][0] == results[1][0] != set()
    assert_allclose(results[0][1], results[1][1])
