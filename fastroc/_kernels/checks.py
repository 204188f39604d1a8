"""Checks of every value in an array. They never stop early, which lets them vectorise."""

from typing import TypeVar

import numpy as np

from fastroc._kernels.jit import kernel
from fastroc._kernels.signatures import Float, In, Out

Label = TypeVar("Label", np.int8, np.uint8, np.int32, np.int64, np.float32, np.float64)

SAW_ZERO, SAW_MINUS_ONE, SAW_OTHER = 1, 2, 4


@kernel
def mark_ones(labels: In[Label], is_one: Out[np.bool_]) -> int:
    """Fill `is_one`, and return the `SAW_` flags of the remaining labels."""
    zero = minus_one = other = False
    for row in range(len(labels)):
        label = labels[row]
        is_one[row] = label == 1
        zero |= label == 0
        minus_one |= label == -1
        other |= (label != 1) & (label != 0) & (label != -1)
    return zero * SAW_ZERO + minus_one * SAW_MINUS_ONE + other * SAW_OTHER


@kernel
def all_finite(values: In[Float]) -> bool:
    finite = True
    for row in range(len(values)):
        finite &= values[row] - values[row] == 0  # NaN for both NaN and infinity.
    return finite


@kernel
def all_between(values: In[Float], low: float, high: float) -> bool:
    """Whether `low < value < high` for every value, which NaN is not."""
    between = True
    for row in range(len(values)):
        between &= (low < values[row]) & (values[row] < high)
    return between
