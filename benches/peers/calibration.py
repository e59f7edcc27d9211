"""A calibration from raw spectra, with the T² and Q of as many new ones."""

import numpy as np
from scipy.signal import savgol_filter
from sklearn.decomposition import PCA
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold

import specreg

from .measure import Run, call
from .sides import penalties


def _halves() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    x, new = np.split(np.load("X.npy"), 2)
    return x, np.load("y.npy")[: len(x)], new


def ours() -> Run:
    """The answer is the logarithm of each new row's T² and Q."""
    x, y, new = _halves()
    steps = "snv+savgol:window=11,order=2,deriv=1"
    model = specreg.SpectralRegressor("ridge", grid=penalties(20), scale=False, preprocess=steps)

    def work() -> np.ndarray:
        found = model.fit(x, y).diagnose(new)
        return np.log([found["t2"], found["q"]])

    return call(work)


def _prepare(x: np.ndarray) -> np.ndarray:
    snv = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, ddof=1, keepdims=True)
    return savgol_filter(snv, 11, 2, deriv=1)


def _distances(training: np.ndarray, new: np.ndarray, solver: str) -> np.ndarray:
    pca = PCA(20, svd_solver=solver, random_state=0).fit(training)
    scores = pca.transform(new)
    t2 = (scores**2 / pca.explained_variance_).sum(axis=1)
    return np.array([t2, ((new - pca.inverse_transform(scores)) ** 2).sum(axis=1)])


def scikit_learn() -> Run:
    """The same work. As in specreg, the folds that set the limits find rough components."""
    x, y, new = _halves()

    def work() -> np.ndarray:
        prepared = _prepare(x)
        RidgeCV(penalties(20)).fit(prepared, y)
        for training, test in KFold(5).split(prepared):
            _distances(prepared[training], prepared[test], "randomized")
        return np.log(_distances(prepared, _prepare(new), "arpack"))

    return call(work)
