"""The command, `SpectralRegressor` and `RidgeCV` choose the same penalty from the same settings."""

import numpy as np
import pytest
from sklearn.model_selection import KFold

from specreg import RidgeCV, SpectralRegressor

GRID = np.geomspace(1e-3, 1e3, 61)


@pytest.mark.parametrize(("cv", "flags"), [(None, []), (KFold(10), ["--no-shuffle"])])
def test_same_penalty(problem, command, tmp_path, cv, flags):
    X, y = problem(60, 25)
    np.save(tmp_path / "X.npy", X)
    np.save(tmp_path / "y.npy", y)
    words = "fit X.npy --y y.npy --filter ridge --no-scale --grid 1e-3:1e3:61 --json"
    chosen = command(*words.split(), *flags)["targets"][0]["strength"]
    assert GRID[0] < chosen < GRID[-1]
    regressor = SpectralRegressor("ridge", scale=False, grid=GRID, cv=cv)
    ridge = RidgeCV(GRID, cv=cv, scoring="neg_mean_squared_error")
    assert [regressor.fit(X, y).strength_, ridge.fit(X, y).alpha_] == pytest.approx([chosen] * 2)
