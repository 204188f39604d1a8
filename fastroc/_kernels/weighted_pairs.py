"""The weighted AUC of each bucket, without finishing a sort: the larger class probes the smaller.

The weight of the pairs that go each way is summed on its own. No sum then cancels, and a perfect
ranking has an area of exactly 1.
"""

from typing import Any

import numpy as np

from fastroc._kernels.areas import scale_to_one
from fastroc._kernels.intrinsics import BURST, add_to_sum, never_inline
from fastroc._kernels.jit import inner, kernel
from fastroc._kernels.partition import gather
from fastroc._kernels.probes import (
    CROWDED,
    ProbeArrays,
    ProbeWorkspace,
    can_probe,
    fine_bins,
    place_padded,
    probe_workspace,
)
from fastroc._kernels.radix import RadixBins, count_bins, number_bins
from fastroc._kernels.signatures import Float, In, In2D, Key, Out, Out2D
from fastroc._kernels.windows import WINDOW, window_rank

TOO_CROWDED = -1.0  # in place of an AUC


def weight_workspace(
    keys: np.ndarray, weights: np.ndarray, rows: int
) -> tuple[ProbeArrays[Any], np.ndarray, np.ndarray]:
    """The words are ranks. The rest holds a bucket's weights, and each class's weight by rank."""
    arrays = probe_workspace(keys, rows, rows)
    return arrays, np.empty(rows + BURST, weights.dtype), np.empty((2, rows + 2))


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
    never_inline()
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
    place_padded(few, numbers, edges, placed)
    few_by_rank, many_by_rank = sums[0, : 2 * len(few) + 2], sums[1, : 2 * len(few) + 2]
    _weigh_ranks(few, few_weights, bins, fullest, work, few_by_rank)
    number_bins(many, bins, numbers)
    _weigh_ranks(many, many_weights, bins, fullest, work, many_by_rank)
    lower = higher = few_before = many_before = 0.0
    for rank in range(len(few) + 1):
        own = few_by_rank[2 * rank + 1] * few_scale
        between, tied = many_by_rank[2 * rank] * many_scale, many_by_rank[2 * rank + 1] * many_scale
        both, half = between + tied, own * tied / 2
        lower += both * few_before + half
        higher += own * (many_before + between) + half
        few_before, many_before = few_before + own, many_before + both
    return lower, higher


@inner
def _weigh_ranks(
    keys: np.ndarray,
    weights: np.ndarray,
    bins: RadixBins,
    fullest: int,
    work: ProbeWorkspace,
    by_rank: np.ndarray,
) -> None:
    """Sum the weights by rank: twice the placed keys that are lower, and 1 more if any is equal.

    `work.numbers` must hold the bins of these keys.
    """
    never_inline()
    numbers, edges, placed = work.numbers, work.edges, work.keys[len(work.keys) >> 1 :]
    ranks = work.words
    if bins.shift == 0:  # Each bin is one value.
        for row in range(len(keys)):
            earlier = edges[numbers[row]]
            ranks[row] = 2 * earlier + (earlier < edges[numbers[row] + 1])
    else:  # `probe`, with the later windows in a loop of their own so that the first unrolls.
        for row in range(len(keys)):
            start = edges[numbers[row]]
            ranks[row] = 2 * start + window_rank(placed, start, keys[row])
        for row in range(len(keys) if fullest > WINDOW else 0):
            start = np.int64(edges[numbers[row]])
            while (start := start + WINDOW) < edges[numbers[row] + 1]:
                more = window_rank(placed, start, keys[row])
                ranks[row] = (ranks[row] + (more & ~1)) | (more & 1)  # A tie counts once.
    for rank in range(len(by_rank)):
        by_rank[rank] = 0
    for row in range(len(keys)):
        by_rank[ranks[row]] += weights[row]
