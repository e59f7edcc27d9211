"""Fits on a cluster of two worker processes on this machine."""

import os

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from distributed import Client, LocalCluster, get_worker
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import KFold

from specreg import SpectralRegressor, _native


@pytest.fixture(scope="module", autouse=True)
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        yield client


@pytest.mark.parametrize("spec", ["ridge", "gd:steps=30", "auto"])
def test_same_model_as_in_memory(problem, rng, monkeypatch, spec):
    X, Y = problem(500, 6, 2)
    w = rng.uniform(0.2, 3, len(X))
    want = SpectralRegressor(spec).partial_fit(X, Y, w)
    # The workers have their own modules, so this shows that no rows are summarised here.
    monkeypatch.delattr(_native, "summarise")
    got = SpectralRegressor(spec)
    got.fit(da.from_array(X, ((3, 0, 297, 200), 4)), da.from_array(Y, (170, 1)), w)
    assert_allclose(got.coef_, want.coef_, rtol=1e-6)
    assert_allclose(got.held_out_mse_, want.held_out_mse_, rtol=1e-6)


def test_frames_with_groups_and_rows_filtered_out(problem):
    X, y = problem(300, 3)
    table = pd.DataFrame(X, columns=list("abc")).assign(
        y=y, site=[f"s{i % 31}" for i in range(300)]
    )
    frame = dd.from_pandas(table, npartitions=4)
    table, frame = (rows[rows.a > X[:, 0].mean()] for rows in (table, frame))
    got = SpectralRegressor("ridge").fit(frame[list("abc")], frame.y, groups=frame.site)
    want = SpectralRegressor("ridge").partial_fit(table[list("abc")], table.y, groups=table.site)
    assert list(got.feature_names_in_) == list("abc")
    assert got.held_out_mse_ == pytest.approx(want.held_out_mse_)
    predictions = got.predict(frame[list("abc")])
    assert_allclose(predictions.compute(), want.predict(table[list("abc")]), rtol=1e-6)
    with pytest.raises(ValueError, match="feature names"):
        got.predict(frame[list("cba")])


def test_blocks_that_are_sparse_or_of_unknown_length(problem):
    X, y = problem(200, 3)
    lazy, keep = da.from_array(X, (50, 3)), np.arange(200) >= 60
    want, model = SpectralRegressor("ols").fit(X[keep], y[keep]), SpectralRegressor("ols")
    unknown = lazy[da.from_array(keep, 50)]
    assert_allclose(model.fit(unknown, y[keep]).coef_, want.coef_)
    assert_allclose(model.predict(unknown).compute(), want.predict(X[keep]))
    assert np.isnan(unknown.shape[0])
    sparse = lazy.map_blocks(scipy.sparse.csr_array)
    assert_allclose(model.fit(sparse, y, sample_weight=keep).coef_, want.coef_)


@pytest.mark.parametrize("targets", [None, 2])
def test_predictions_are_lazy(problem, tmp_path, targets):
    def noted(block):
        (tmp_path / "read").touch()
        return block

    X, y = problem(targets=targets)
    model = SpectralRegressor("ridge").fit(X, y)
    lazy = da.from_array(X, (25, 5)).map_blocks(noted, meta=X[:0])
    want, got = model.predict_interval(X), model.predict_interval(lazy)
    assert got[0].shape == y.shape and not (tmp_path / "read").exists()
    model.fit(X, -y)
    assert_allclose(dask.compute(*got), want)


def test_faults(problem):
    X, y = problem()
    lazy, model = da.from_array(X, (20, 8)), SpectralRegressor("ridge")
    for arguments, message in [
        ((lazy, y[1:]), "60 rows"),
        ((lazy, None), "requires y"),
        ((lazy[:, 0], y), "dimensions"),
        ((lazy[:0], y[:0]), "no rows"),
        ((lazy, np.where(np.arange(60) == 47, np.nan, y)), r"\[47, 0\]"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(*arguments)
    with pytest.raises(ValueError, match="cv must"):
        SpectralRegressor(cv=KFold()).fit(lazy, y)
    with pytest.raises(ValueError, match="7 features"):
        model.fit(lazy, y).predict(lazy[:, 1:])
    with pytest.raises(ValueError, match="second pass"):
        model.predict_interval(lazy)


def test_losing_a_worker_in_mid_fit_changes_nothing(problem, client, tmp_path):
    def fatal(block):
        """Ends the first worker to reach its fourth block, with the summaries that it holds."""
        worker = get_worker()
        worker.blocks_read = getattr(worker, "blocks_read", 0) + 1
        if worker.blocks_read == 4:
            try:
                (tmp_path / "lost").touch(exist_ok=False)
            except FileExistsError:
                return block
            os._exit(1)
        return block

    X, y = problem(1600, 6)
    lazy, before = da.from_array(X, (100, 6)), set(client.run(os.getpid).values())
    want = SpectralRegressor("ridge").fit(lazy, y)
    got = SpectralRegressor("ridge").fit(lazy.map_blocks(fatal, meta=X[:0]), y)
    client.wait_for_workers(2)
    assert len(before - set(client.run(os.getpid).values())) == 1
    assert_array_equal(got.coef_, want.coef_)
    assert got.held_out_mse_ == want.held_out_mse_
