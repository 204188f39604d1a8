"""DeLong's placements: for each row, how many rows of the other class score above it.

They are doubled, so that a tied row adds 1 and they stay whole numbers.
"""

from typing import TypeVar

import numpy as np

from fastroc._kernels.intrinsics import add_to_sum
from fastroc._kernels.jit import kernel
from fastroc._kernels.signatures import In, Key, Out

Placement = TypeVar("Placement", np.uint32, np.int64)


@kernel
def place_rows(
    bits: In[Key],
    positive: In[np.uint8],
    rows: In[np.uint32],
    tp: int,
    fp: int,
    placed: Out[Placement],
) -> int:
    """Fill `placed[rows]` from rows by falling score, which come after `tp` and `fp` others.

    Returns the sum over the negatives, which is twice the Mann-Whitney U.
    """
    twice_u = start = 0
    while start < len(bits):
        stop, tied_tp = start + 1, np.int64(positive[np.uint64(start)])
        while stop < len(bits) and bits[np.uint64(stop)] == bits[np.uint64(start)]:
            stop, tied_tp = stop + 1, tied_tp + positive[np.uint64(stop)]
        tied_fp = stop - start - tied_tp
        of_negative, of_positive = 2 * tp + tied_tp, 2 * fp + tied_fp
        for row in range(np.uint64(start), np.uint64(stop)):
            placed[rows[row]] = of_negative + (of_positive - of_negative) * positive[row]
        twice_u += of_negative * tied_fp
        start, tp, fp = stop, tp + tied_tp, fp + tied_fp
    return twice_u


@kernel
def squared_gaps(
    positive: In[np.bool_],
    a: In[Placement],
    b: In[Placement],
    positive_mean: float,
    negative_mean: float,
) -> tuple[float, float]:
    """The squared distances of `a - b` from its class's mean, summed over each class."""
    over_positives = over_negatives = 0.0
    for row in range(len(positive)):
        mean = positive_mean if positive[row] else negative_mean
        gap = np.int64(a[row]) - np.int64(b[row]) - mean
        square = gap * gap
        over_positives = add_to_sum(over_positives, square * positive[row])
        over_negatives = add_to_sum(over_negatives, square * (not positive[row]))
    return over_positives, over_negatives
