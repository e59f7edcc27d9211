"""Warnings that point at the caller's line."""

import inspect
import warnings
from pathlib import Path


class SpectralWarning(UserWarning):
    """Something that may make a model or its score misleading."""


class OutsideWarning(SpectralWarning):
    """Some rows are so unlike the training rows that their predictions can't be trusted."""


def warn(message: str, category: type[Warning] = SpectralWarning) -> None:
    """Warn from the first frame outside this package."""
    package, frame, level = Path(__file__).parent, inspect.currentframe(), 1
    while frame is not None and Path(frame.f_code.co_filename).parent == package:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
