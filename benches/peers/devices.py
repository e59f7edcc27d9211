"""An encoding model on PyTorch's arrays: at full size with CUDA, and otherwise small on the CPU.

PyTorch is not among the requirements, since its build depends on the machine. It is imported only
inside a timed process, because CUDA does not survive a fork.
"""

import os
from collections.abc import Callable
from typing import Any

import himalaya.backend
import himalaya.ridge
import himalaya.scoring
import numpy as np
import sklearn
from sklearn import linear_model
from sklearn.model_selection import KFold

import specreg

from . import problems
from .measure import Run, call
from .sides import penalties

PENALTIES = penalties(20)


def _place() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def prepare() -> None:
    """10,000×4,000 with 50,000 targets, or 1,000×400 with 2,000."""
    problems.delays(*((10_000, 4_000, 50_000) if _place() == "cuda" else (1_000, 400, 2_000)))


def _fit(make: Callable[[], Any]) -> Run:
    """The answer is the predictions for the first rows. Bringing them back waits for the GPU."""
    import torch

    x, y = (torch.from_numpy(np.load(name)).to(_place()) for name in ("X.npy", "y.npy"))

    def work(x: Any, y: Any) -> np.ndarray:
        return torch.as_tensor(make().fit(x, y).predict(x[:100])).cpu().numpy()

    work(x[:200, :50], y[:200, :50])  # The first call loads the libraries.
    run = call(lambda: work(x, y))
    run.remark = f"{x.shape[0]:,}×{x.shape[1]:,}, {y.shape[1]:,} targets, {_place()}"
    return run


def ours(folds: int | None) -> Run:
    """By leave-one-out, or by contiguous folds."""
    scoring = folds and "neg_mean_squared_error"
    return _fit(
        lambda: specreg.RidgeCV(PENALTIES, cv=folds, scoring=scoring, alpha_per_target=True)
    )


def himalaya_folds(folds: int) -> Run:
    """Its batches must be set by hand."""
    himalaya.backend.set_backend("torch_cuda" if _place() == "cuda" else "torch")
    settings = {"n_alphas_batch": 5, "n_targets_batch": 5_000, "conservative": False}
    settings["score_func"] = himalaya.scoring.l2_neg_loss
    options = {"fit_intercept": True, "cv": KFold(folds), "solver_params": settings}
    return _fit(lambda: himalaya.ridge.RidgeCV(PENALTIES, **options))


def scikit_learn() -> Run:
    """It gives each target its own penalty only by leave-one-out."""
    os.environ["SCIPY_ARRAY_API"] = "1"
    with sklearn.config_context(array_api_dispatch=True):
        return _fit(lambda: linear_model.RidgeCV(PENALTIES, alpha_per_target=True))
