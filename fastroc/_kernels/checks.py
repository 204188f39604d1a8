"""Checks of every value in an array. None stops within a block, which lets it vectorise."""

from typing import TypeVar

import numpy as np

from fastroc._kernels.intrinsics import item_size, prefetch_rows
from fastroc._kernels.jit import inner, kernel
from fastroc._kernels.signatures import Float, In, Out

Label = TypeVar("Label", np.int8, np.uint8, np.int32, np.int64, np.float32, np.float64)

SAW_ZERO, SAW_MINUS_ONE, SAW_OTHER = 1, 2, 4
_BLOCK_BYTES, _BLOCKS_AHEAD = 1024, 4


@kernel
def mark_ones(labels: In[Label], is_one: Out[np.bool_]) -> int:
    """Fill `is_one`, and return the `SAW_` flag of the remaining labels, or 0 if there are none.

    `SAW_OTHER`, which stands for a mix of 0 and -1 too, may leave `is_one` unfinished.
    """
    own = labels.dtype.type
    negative, flag, start = own(0), SAW_ZERO, 0
    while start < len(labels):
        block, marks, stray = labels[start : _next_block(labels, start)], is_one[start:], False
        for row in range(len(block)):
            marks[row] = block[row] == own(1)
            stray |= (block[row] != own(1)) & (block[row] != negative)
        start += len(block)
        if stray:
            if flag == SAW_MINUS_ONE or own(-1) > 0:
                return SAW_OTHER
            negative, flag, start = own(-1), SAW_MINUS_ONE, 0
    for row in range(len(labels)):
        if not is_one[row]:
            return flag
    return 0


@kernel
def all_finite(values: In[Float]) -> bool:
    finite = True
    for row in range(len(values)):
        finite &= values[row] - values[row] == 0  # NaN for both NaN and infinity.
    return finite


@kernel
def all_between(values: In[Float], low: float, high: float) -> bool:
    """Whether `low < value < high` for every value, which NaN is not."""
    between, quarter = True, len(values) // 4
    for row in range(quarter):  # Memory serves four streams sooner than one.
        for stream in range(4):
            value = values[np.uint64(row + stream * quarter)]
            between &= (low < value) & (value < high)
    for row in range(4 * quarter, len(values)):
        between &= (low < values[row]) & (values[row] < high)
    return between


@inner
def _next_block(values: np.ndarray, start: int) -> int:
    """Where the next block starts. Prefetches a later one, sooner than the processor would."""
    rows = _BLOCK_BYTES // item_size(values)
    prefetch_rows(values, start + _BLOCKS_AHEAD * rows, rows)
    return start + rows
