"""Importing the libraries that only some parts of fastroc need."""

from collections.abc import Iterator
from contextlib import contextmanager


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
