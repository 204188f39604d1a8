"""DeLong's placements: for each row, how many rows of the other class score above it.

They are doubled, so that a tied row adds 1 and they stay whole numbers.
"""

import numpy as np

from fastroc._kernels.intrinsics import add_to_sum
from fastroc._kernels.jit import lean_kernel


@lean_kernel
def place_rows(
    bits: np.ndarray, positive: np.ndarray, rows: np.ndarray, tp: int, fp: int, placed: np.ndarray
) -> int:
    """Fill `placed[rows]` from rows by falling score, which come after `tp` and `fp` others.

    Returns the sum over the negatives, which is twice the pairs that positives win.
    """
    twice_won = start = 0
    while start < len(bits):
        stop, tied_tp = start + 1, np.int64(positive[np.uint64(start)])
        while stop < len(bits) and bits[np.uint64(stop)] == bits[np.uint64(start)]:
            stop, tied_tp = stop + 1, tied_tp + positive[np.uint64(stop)]
        tied_fp = stop - start - tied_tp
        of_negative, of_positive = 2 * tp + tied_tp, 2 * fp + tied_fp
        for row in range(np.uint64(start), np.uint64(stop)):
            placed[rows[row]] = of_negative + (of_positive - of_negative) * positive[row]
        twice_won += of_negative * tied_fp
        start, tp, fp = stop, tp + tied_tp, fp + tied_fp
    return twice_won


@lean_kernel
def squared_gaps(
    positive: np.ndarray, a: np.ndarray, b: np.ndarray, positive_mean: float, negative_mean: float
) -> tuple[float, float]:
    """The squared distances of `a - b` from its class's mean, summed over each class."""
    over_positives = over_negatives = 0.0
    for row in range(len(positive)):
        gap = np.int64(a[row]) - np.int64(b[row])
        square = (gap - (positive_mean if positive[row] else negative_mean)) ** 2
        over_positives = add_to_sum(over_positives, square * positive[row])
        over_negatives = add_to_sum(over_negatives, square * (not positive[row]))
    return over_positives, over_negatives
