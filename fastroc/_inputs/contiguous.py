"""Columns of any stride and type, as the contiguous arrays of one type that a kernel reads."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from fastroc._threads import ROWS_PER_THREAD, map_parts, row_slices

Result = TypeVar("Result")

_COPIED_ROWS = 1 << 16  # A copy of this many is still in the cache when the kernel reads it.


def map_contiguous(
    work: Callable[..., Result], *columns: tuple[np.ndarray, Any], in_order: bool = False
) -> list[Result]:
    """`work(rows, *arrays)` for slices that cover the rows. A column is an array and its new dtype.

    Threads share the slices, unless they must come `in_order`.
    """

    def run(rows: slice) -> Result:
        return work(rows, *[np.ascontiguousarray(array[rows], dtype) for array, dtype in columns])

    length = len(columns[0][0])
    if length < ROWS_PER_THREAD:
        return [work(slice(0, length), *[np.ascontiguousarray(*column) for column in columns])]
    if all(array.dtype == dtype and array.flags.c_contiguous for array, dtype in columns):
        parts = [slice(0, length)] if in_order else row_slices(length)
    else:
        parts = [slice(start, start + _COPIED_ROWS) for start in range(0, length, _COPIED_ROWS)]
    return list(map(run, parts)) if in_order else map_parts(run, parts)
