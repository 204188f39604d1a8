"""Checks of every value in an array. They never stop early, which lets them vectorise."""

import numpy as np

from fastroc._kernels.jit import lean_kernel

SAW_ZERO, SAW_MINUS_ONE, SAW_OTHER = 1, 2, 4


@lean_kernel
def mark_ones(labels: np.ndarray, is_one: np.ndarray) -> int:
    """Fill `is_one`, and return the `SAW_` flags of the remaining labels."""
    zero = minus_one = other = False
    for row in range(len(labels)):
        label = labels[row]
        is_one[row] = label == 1
        zero |= label == 0
        minus_one |= label == -1
        other |= (label != 1) & (label != 0) & (label != -1)
    return zero * SAW_ZERO + minus_one * SAW_MINUS_ONE + other * SAW_OTHER


@lean_kernel
def all_finite(values: np.ndarray) -> bool:
    finite = True
    for row in range(len(values)):
        finite &= values[row] - values[row] == 0  # NaN for both NaN and infinity.
    return finite


@lean_kernel
def all_between(values: np.ndarray, low: float, high: float) -> bool:
    """Whether `low < value < high` for every value, which NaN is not."""
    between = True
    for row in range(len(values)):
        between &= (low < values[row]) & (values[row] < high)
    return between
