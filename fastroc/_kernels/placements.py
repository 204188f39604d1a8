"""DeLong's placements: for each row, the rows or the weight of the other class above it.

They are doubled, so that a tied row adds 1 and they stay whole numbers without weights.
"""

from typing import TypeVar

import numpy as np

from fastroc._kernels.intrinsics import add_to_sum, lesser, prefetch
from fastroc._kernels.jit import kernel
from fastroc._kernels.signatures import Choice, Count, In, Key, Out, counts_suit_weights
from fastroc._kernels.sweep import count_row

Placement = TypeVar("Placement", np.uint32, np.int64, np.float64)
Whole = TypeVar("Whole", np.uint32, np.int64)

_ROWS_AHEAD = 128


def _floats_with_weights(choice: Choice) -> bool:
    return counts_suit_weights(choice) and choice[None] != (choice[Placement] is np.float64)


@kernel(where=_floats_with_weights)
def place_rows(
    bits: In[Key],
    positive: In[np.uint8],
    weights: In[np.float64] | None,
    rows: In[np.uint32],
    tp: Count,
    fp: Count,
    placed: Out[Placement],
) -> Count:
    """Fill `placed[rows]` from rows by falling score, which come after `tp` and `fp` others.

    Without weights, the result is twice the Mann-Whitney U.
    """
    twice_u, start = tp - tp, 0
    while start < len(bits):
        prefetch(placed, rows[np.uint64(lesser(start + _ROWS_AHEAD, len(bits) - 1))])
        stop = start + 1
        next_tp, next_fp = count_row(positive, weights, np.uint64(start), tp, fp)
        while stop < len(bits) and bits[np.uint64(stop)] == bits[np.uint64(start)]:
            next_tp, next_fp = count_row(positive, weights, np.uint64(stop), next_tp, next_fp)
            stop += 1
        of_negative, of_positive = tp + next_tp, fp + next_fp
        # Products, as a branch on the class is a coin toss. The first row is set apart,
        # since most tie with no other and then need no loop.
        own = np.int64(positive[np.uint64(start)])
        placed[rows[np.uint64(start)]] = of_positive * own + of_negative * (1 - own)
        for row in range(np.uint64(start + 1), np.uint64(stop)):
            own = np.int64(positive[row])
            placed[rows[row]] = of_positive * own + of_negative * (1 - own)
        twice_u += of_negative * (next_fp - fp)
        start, tp, fp = stop, next_tp, next_fp
    return twice_u


@kernel
def add_influences(
    positive: In[np.bool_],
    placed: In[np.float64],
    weights: In[np.float64],
    clusters: In[np.uint32],
    totals: In[np.float64],
    auc: float,
    sums: Out[np.float64],
) -> None:
    """Add each row's influence on the AUC to its cluster. `totals` is (negatives, positives)."""
    for row in range(len(positive)):
        own = np.int64(positive[row])
        above = placed[row] / (2 * totals[np.uint64(1 - own)])
        won = own + (1 - 2 * own) * above  # A positive wins the pairs that are not above it.
        sums[clusters[row]] += weights[row] / totals[np.uint64(own)] * (won - auc)


@kernel
def squared_gaps(
    positive: In[np.bool_],
    a: In[Whole],
    b: In[Whole],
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
