"""Model files as estimators."""

import os
from typing import Any

import numpy as np

from . import _native
from ._classifier import SpectralClassifier
from ._kernel_regressor import KernelRegressor
from ._labels import Labels
from ._regressor import SpectralRegressor


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model file, written by an estimator's `save` or by ``specreg fit --out``.

    It gives a `SpectralRegressor`, a `KernelRegressor` or a `SpectralClassifier`. If its columns
    have names, the model finds them in a data frame as the command line does in a table: extra
    columns are ignored, categories are encoded and stored means fill missing values.
    """
    model = _native.Model.load(path)
    fields, recipe = model.fields(), model.recipe()
    filters, kernel = fields["filters"], fields["kernel"]
    parameters = {
        "filter": filters[0] if len(set(filters)) == 1 else filters[0].partition(":")[0],
        **model.parameters(),
    }
    loaded: SpectralClassifier | KernelRegressor | SpectralRegressor
    if (classes := model.classes()) is not None:
        loaded = SpectralClassifier(kernel=kernel)
        loaded.classes_ = Labels(*classes).values()
    else:
        loaded = SpectralRegressor() if kernel is None else KernelRegressor(kernel)
        loaded._y_ndim, loaded._targets = min(len(filters), 2), fields["targets"]
    loaded.set_params(**{name: parameters[name] for name in parameters.keys() & vars(loaded)})
    names = recipe.names()[0]
    loaded._model, loaded.n_features_in_ = model, len(names)
    if recipe.has_names():
        loaded.feature_names_in_, loaded._by_name = np.array(names, dtype=object), True
    loaded._adopt(fields)
    return loaded
