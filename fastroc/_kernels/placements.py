"""DeLong's placements: for each row, how many rows of the other class score above it.

They are doubled, so that a tied row adds 1 and they stay whole numbers. Their sum over the
negatives is then twice the pairs that positives win, which both ways of placing return.
"""

from typing import Any

import numpy as np

from fastroc._kernels.jit import kernel
from fastroc._kernels.sort import sort_keys, sort_workspace


@kernel
def sort_and_place(
    keys: np.ndarray,
    bounds: np.ndarray,
    largest: int,
    rows: Any,
    before: np.ndarray,
    placed: np.ndarray,
) -> int:
    """Fill `placed[rows]` from a stretch of buckets, given as to the kernels of `sweep`."""
    workspace, order = sort_workspace(keys, largest), np.empty(largest, np.uint32)
    positives_before = np.empty(largest + 1, np.uint32)
    tie_starts = np.empty(largest, np.uint32)
    twice_won = 0
    for bucket in range(len(before)):
        start, middle, stop = bounds[2 * bucket], bounds[2 * bucket + 1], bounds[2 * bucket + 2]
        if start == stop:
            continue
        run, run_rows, negatives = keys[start:stop], rows[start:stop], middle - start
        sort_keys(run, order, workspace)
        fp_before, tp_before = before[bucket, 0], before[bucket, 1]
        positives_before[0] = positives = tie_start = 0
        previous = run[0]
        for row in range(len(run)):
            tie_start = max(tie_start, row * (run[row] != previous))
            positives += order[row] >= negatives
            previous, tie_starts[row], positives_before[row + 1] = run[row], tie_start, positives
        tie_end = np.uint64(len(run))
        for step in range(len(run)):
            at = np.uint64(len(run) - 1 - step)
            first, is_positive = tie_starts[at], order[at] >= negatives
            twice_tp = np.int64(positives_before[first] + positives_before[tie_end])
            twice_fp = np.int64(first + tie_end) - twice_tp + 2 * fp_before
            twice_tp += 2 * tp_before
            placed[run_rows[order[at]]] = twice_tp + (twice_fp - twice_tp) * is_positive
            twice_won += twice_tp * (not is_positive)
            tie_end = at if at == first else tie_end
    return twice_won


@kernel
def place_ranked(
    positive: np.ndarray, ranks: np.ndarray, tps: np.ndarray, fps: np.ndarray, placed: np.ndarray
) -> int:
    """Fill `placed` from threshold counts and each row's index among them."""
    twice_won = 0
    for row in range(len(ranks)):
        rank = np.uint64(ranks[row])
        above = rank - np.uint64(rank > 0)
        twice_tp = tps[rank] + tps[above] * (rank > 0)
        twice_fp = fps[rank] + fps[above] * (rank > 0)
        # A branch on the class would be mispredicted.
        placed[row] = twice_tp ^ ((twice_tp ^ twice_fp) & -np.int64(positive[row]))
        twice_won += twice_tp * (not positive[row])
    return twice_won


@kernel
def squared_gaps(
    positive: np.ndarray, a: np.ndarray, b: np.ndarray, positive_mean: float, negative_mean: float
) -> tuple[float, float]:
    """The squared distances of `a - b` from its class's mean, summed over each class."""
    over_positives = over_negatives = 0.0
    for row in range(len(positive)):
        gap = np.int64(a[row]) - np.int64(b[row])
        over_positives += (gap - positive_mean) ** 2 * positive[row]
        over_negatives += (gap - negative_mean) ** 2 * (not positive[row])
    return over_positives, over_negatives
