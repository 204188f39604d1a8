"""Warnings, reported at the line of the user's own call."""

import os
import sys
import warnings

_PACKAGE_FOLDER = os.path.dirname(__file__) + os.sep


class UndefinedMetricWarning(UserWarning):
    """A metric has no value on this input, such as the AUC of a single class."""


def warn(message: str, category: type[Warning] = UndefinedMetricWarning) -> None:
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE_FOLDER):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
