"""A large batch as views of its parts, before any check or conversion copies it."""

import math
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fastroc._inputs.arrays import is_tensor
from fastroc._inputs.samples import Samples

# A bounded stream checks and sorts a large batch this many scores at a time.
CHUNK_SCORES = 1 << 18
_FRAME_LIBRARIES = ("pandas", "polars", "pyarrow")

Shape = tuple[int, ...]


def is_large(values: Any) -> bool:
    """Whether `values` is more than a chunk, in a container that can be cut."""
    return (values.size if type(values) is np.ndarray else math.prod(_shape(values))) > CHUNK_SCORES


def split_batch(columns: Sequence[Any], *, whole_rows: bool) -> Iterator[Sequence[Any]]:
    """Chunks with as many dimensions as the whole. None stays None.

    Columns that disagree in shape, or that cannot be cut, come back whole for the checks to judge.
    """
    shapes = [_shape(values) for values in columns if values is not None]
    largest = max(map(math.prod, shapes))
    axis = next((axis for axis, length in enumerate(shapes[0]) if length > 1), 0)
    leading = shapes[0][: axis + 1]
    agree = bool(leading) and all(shape[: axis + 1] == leading for shape in shapes)
    if largest <= CHUNK_SCORES or not agree or leading[-1] == 1 or (axis and whole_rows):
        yield columns
        return
    step = max(CHUNK_SCORES * leading[-1] // largest, 1)
    for start in range(0, leading[-1], step):
        part = [None if x is None else _cut(x, axis, slice(start, start + step)) for x in columns]
        yield from split_batch(part, whole_rows=whole_rows)


def split_samples(samples: Samples) -> Iterator[Samples]:
    """Chunks of rows that are checked already."""
    columns = samples.positive, samples.scores, samples.weights
    for positive, scores, weights in split_batch(columns, whole_rows=True):
        yield samples._replace(positive=positive, scores=scores, weights=weights, kept=None)


def _shape(values: Any) -> Shape:
    """As far as `_cut` can follow it, so empty for an unknown container."""
    if isinstance(values, np.ndarray):
        return values.shape
    if is_tensor(values):
        return tuple(values.shape) if values.layout == sys.modules["torch"].strided else ()
    if type(values) in (list, tuple):
        return (len(values),)
    library = type(values).__module__.partition(".")[0]
    if library in _FRAME_LIBRARIES and hasattr(values, "__len__"):
        return getattr(values, "shape", (len(values),))
    return ()


def _cut(values: Any, axis: int, span: slice) -> Any:
    by_position = getattr(values, "iloc", values)
    return by_position[(slice(None),) * axis + (span,)] if axis else by_position[span]
