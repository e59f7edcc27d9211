"""Pickles that version 0.1.0 wrote open whole, and agree with what it computed."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from numpy.testing import assert_allclose
from sklearn.base import clone

import specreg

FOLDER = ROOT / "crates/specreg/tests/release"
RESULTS = json.loads((FOLDER / "pickles.json").read_text())
TABLE = pd.read_csv(FOLDER / "table.csv")
X, Y = TABLE[list("abcd")], TABLE[["y", "e"]].clip(lower=-3)


def opened(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


def assert_agrees(model, results, rows):
    for name, old in results.items():
        new = model.predict(rows) if name == "predictions" else getattr(model, name)
        if np.asarray(old).dtype.kind == "f":
            assert_allclose(new, np.asarray(old), rtol=1e-8, err_msg=name, strict=True)
        else:
            assert np.asarray(new).tolist() == old, name


@pytest.mark.parametrize("name", ["ridge_cv", "regressor", "partial", "loaded"])
def test_attributes_and_predictions(name):
    rows = TABLE if name == "loaded" else X
    assert_agrees(opened(name), RESULTS[name], rows)
    assert_agrees(pickle.loads(pickle.dumps(opened(name))), RESULTS[name], rows)


@pytest.mark.parametrize(
    ("name", "data"), [("ridge_cv", (X, Y)), ("regressor", (X, TABLE.y, TABLE.weight))]
)
def test_a_clone_fits_the_same_model(name, data):
    assert_agrees(clone(opened(name)).fit(*data), RESULTS[name], X)


def test_settings_that_came_later_have_their_defaults():
    assert opened("regressor").get_params() == specreg.SpectralRegressor("pcr", cv=5).get_params()


def test_partial_fit_carries_on():
    assert_agrees(opened("partial").partial_fit(X[25:], Y[25:]), RESULTS["finished"], X)


def test_the_report_has_the_figures_that_a_model_file_lacks(tmp_path):
    model = opened("regressor")
    model.save(tmp_path / "m")
    figures = [one.report().html.count("<svg") for one in (model, specreg.load(tmp_path / "m"))]
    assert figures[0] >= figures[1] + 2
    fresh = clone(model).fit(X, TABLE.y, TABLE.weight)
    assert_allclose(model.predict_interval(X), fresh.predict_interval(X))
