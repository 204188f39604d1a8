"""Warnings at the line of the user's own call, and the message for a missing extra."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

_PACKAGE_FOLDER = os.path.dirname(__file__) + os.sep


class UndefinedMetricWarning(UserWarning):
    """A metric has no value on this input, such as the AUC of a single class."""


def warn(message: str, category: type[Warning] = UndefinedMetricWarning) -> None:
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE_FOLDER):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of an optional part, so that a missing library says how to get it.

    `extra` is a key of `[project.optional-dependencies]` in pyproject.toml.
    """
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"This part of fastroc needs the {extra!r} extra ({error}). "
            f'From the fastroc checkout, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
