"""Regularised linear regression by spectral filtering.

`SpectralRegressor` fits any filter and chooses its strength. `RidgeCV` replaces scikit-learn's.
"""

from ._decomposition import Decomposition
from ._native import VERSION
from ._regressor import SpectralRegressor, load
from ._report import Report
from ._ridge_classifier import RidgeClassifierCV
from ._ridge_cv import RidgeCV
from ._theory import Risk, filter_values, risk
from ._warnings import SpectralWarning

__version__ = VERSION
__all__ = [
    "Decomposition",
    "Report",
    "RidgeCV",
    "RidgeClassifierCV",
    "Risk",
    "SpectralRegressor",
    "SpectralWarning",
    "filter_values",
    "load",
    "risk",
]
