"""Classes as the model file holds them: as text, with the kind of value that the text spells."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray


class Labels(NamedTuple):
    """The classes in order, and their weights as ``"balanced"`` or one for each."""

    levels: list[str]
    kind: str
    weights: str | list[float] | None = None

    @classmethod
    def of(cls, classes: NDArray[Any], class_weight: Mapping[Any, float] | str | None) -> Self:
        """From an estimator's `classes_` and `class_weight`."""
        values = classes.tolist()
        kinds = {"b": "boolean", "i": "integer", "u": "integer", "f": "real"}
        levels, kind = [*map(str, values)], kinds.get(np.array(values).dtype.kind, "text")
        if not isinstance(class_weight, Mapping):
            return cls(levels, kind, class_weight)
        # As in scikit-learn, a fold may lack a class, so a spare key is a mistake only if some
        # class goes without.
        spare = [key for key in class_weight if key not in values]
        if spare and any(value not in class_weight for value in values):
            raise ValueError(f"class_weight names {spare[:5]}, but the classes are {values[:20]}")
        return cls(levels, kind, [float(class_weight.get(value, 1)) for value in values])

    def values(self) -> NDArray[Any]:
        """The classes as they went in."""
        if self.kind == "boolean":
            return np.array([level.lower() == "true" for level in self.levels])
        read = {"integer": int, "real": float}.get(self.kind)
        return np.array([*map(read, self.levels)]) if read else np.array(self.levels, dtype=object)
