import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[3]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def problem(rng):
    """Correlated columns off the origin, and targets whose noise asks for different penalties."""

    def make(rows=60, features=8, targets=None):
        X = rng.standard_normal((rows, features)) / np.sqrt(np.arange(1, features + 1))
        X += 0.5 * X[:, :1] + rng.standard_normal(features)
        noise = np.geomspace(0.3, 5, targets or 1) * rng.standard_normal((rows, targets or 1))
        Y = 3 + X @ rng.standard_normal((features, targets or 1)) + noise
        return X, (Y if targets else Y[:, 0].copy())

    return make


@pytest.fixture
def labelled(rng):
    """Twenty columns, and letters that follow the largest of the first few, with noise."""

    def make(classes, rows=90):
        X = rng.standard_normal((rows, 20))
        largest = (X[:, :classes] + rng.standard_normal((rows, classes))).argmax(axis=1)
        return X, np.array(list("abcdef"))[largest]

    return make


@pytest.fixture
def command(tmp_path):
    """Runs the command line, which `cargo build` makes, in the test's folder."""
    binary = os.environ.get("SPECREG", ROOT / "target/debug/specreg")

    def run(*words):
        done = subprocess.run(
            [binary, *map(str, words)], cwd=tmp_path, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) if "--json" in words else done.stdout

    return run
