"""The weighted AUC of each bucket, without finishing a sort: the larger class probes the smaller.

The weight of the pairs that go each way is summed on its own. No sum then cancels, and a perfect
ranking has an area of exactly 1.
"""

from typing import Any

import numpy as np

from fastroc._kernels.areas import scale_to_one
from fastroc._kernels.intrinsics import BURST, WINDOW, add_to_sum, stack_array, weigh_window
from fastroc._kernels.jit import inner, kernel
from fastroc._kernels.partition import gather
from fastroc._kernels.probes import (
    CROWDED,
    ProbeArrays,
    ProbeWorkspace,
    can_probe,
    fine_bins,
    place_padded,
)
from fastroc._kernels.radix import count_bins, number_bins
from fastroc._kernels.signatures import Float, In, In2D, Key, Out, Out2D

TOO_CROWDED = -1.0  # in place of an AUC


def weight_workspace(weights: np.ndarray, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Room for a bucket's weights, and for the smaller class's by bin with two running sums."""
    return np.empty(rows + BURST, weights.dtype), np.empty((3, rows // 2 + 2 * WINDOW))


@kernel
def weigh_pairs(
    all_keys: In[Key],
    all_weights: In[Float],
    pieces: In2D[np.uint32],
    first: int,
    arrays: ProbeArrays[Key],
    weights: Out[Float],
    sums: Out2D[np.float64],
    results: Out2D[np.float64],
) -> None:
    """`sweep.weighted_aucs` of the buckets from `first` on. An AUC may be `TOO_CROWDED`."""
    work = ProbeWorkspace(*arrays)
    for bucket in range(len(results)):
        middle, stop = gather(all_keys, pieces, first + bucket, work.keys)
        gather(all_weights, pieces, first + bucket, weights)
        negatives, positives = _total(weights[:middle]), _total(weights[middle:stop])
        area, fewer_positives = np.nan, stop - middle <= middle
        if 0 < middle < stop:
            few = slice(middle, stop) if fewer_positives else slice(0, middle)
            many = slice(0, middle) if fewer_positives else slice(middle, stop)
            few_scale = scale_to_one(positives if fewer_positives else negatives)
            many_scale = scale_to_one(negatives if fewer_positives else positives)
            lower, higher = _weigh(
                work.keys[few],
                weights[few],
                few_scale,
                work.keys[many],
                weights[many],
                many_scale,
                work,
                sums,
            )
            area = TOO_CROWDED
            if lower + higher > 0:
                area = (lower if fewer_positives else higher) / (lower + higher)
        results[bucket, 0], results[bucket, 1], results[bucket, 2] = negatives, positives, area


@inner
def _total(weights: np.ndarray) -> float:
    total = 0.0
    for row in range(len(weights)):
        total = add_to_sum(total, weights[row])
    return total


@inner
def _weigh(
    few: np.ndarray,
    few_weights: np.ndarray,
    few_scale: float,
    many: np.ndarray,
    many_weights: np.ndarray,
    many_scale: float,
    work: ProbeWorkspace,
    sums: np.ndarray,
) -> tuple[Any, Any]:
    """The weight of the pairs in which the key from `few` is the lower, and the higher.

    A tie counts half to each. Both are 0 if the bins are too crowded.
    """
    numbers, edges, placed = work.numbers, work.edges, work.keys[len(work.keys) >> 1 :]
    bins = fine_bins(few, many)
    if bins.size == 1:
        return 1.0, 1.0
    fullest = count_bins(few, bins, numbers, edges)
    if not can_probe(few, bins) or (bins.shift and fullest > CROWDED):
        return 0.0, 0.0
    by_bin, before, after = sums[0], sums[1], sums[2]
    place_padded(few, numbers, edges, placed, few_weights, by_bin)
    _running_sums(by_bin, len(few), few_scale, before, after)
    number_bins(many, bins, numbers)
    lower = higher = 0.0
    if bins.shift == 0:  # Each bin is one value.
        for row in range(len(many)):
            start, stop, weight = (
                edges[numbers[row]],
                edges[numbers[row] + 1],
                many_weights[row] * many_scale,
            )
            lower += weight * (before[start] + before[stop])
            higher += weight * (after[start] + after[stop])
        return lower, higher
    lanes = stack_array(np.float64)
    for lane in range(2 * WINDOW):
        lanes[lane] = 0
    for row in range(len(many)):
        start, weight = np.int64(edges[numbers[row]]), many_weights[row] * many_scale
        lower += weight * before[np.uint64(start)]
        weigh_window(placed, by_bin, start, many[row], weight, lanes)
        start += WINDOW
        while fullest > WINDOW and start < edges[numbers[row] + 1]:
            weigh_window(placed, by_bin, start, many[row], weight, lanes)
            start += WINDOW
        higher += weight * after[np.uint64(start)]
    for lane in range(WINDOW):
        lower, higher = lower + lanes[lane] / 2, higher + lanes[WINDOW + lane] / 2
    return lower, higher


@inner
def _running_sums(
    weights: np.ndarray, rows: int, scale: float, before: np.ndarray, after: np.ndarray
) -> None:
    """Scale and pad the weights, and sum those before each place, and those from it on."""
    for row in range(rows):
        weights[row] *= scale
    for row in range(rows, rows + WINDOW + 1):
        weights[row] = after[row] = 0
    rising = falling = before[0] = 0.0
    for row in range(rows):
        back = np.uint64(rows - 1 - row)
        rising, falling = rising + weights[row], falling + weights[back]
        before[row + 1], after[back] = rising, falling
