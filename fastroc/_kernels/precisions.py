"""Unweighted average precision without finishing a sort: each positive probes both classes."""

from typing import Any

import numpy as np

from fastroc._kernels.areas import precision_words
from fastroc._kernels.jit import kernel
from fastroc._kernels.partition import gather
from fastroc._kernels.probes import (
    CROWDED,
    ProbeArrays,
    ProbeWorkspace,
    can_probe,
    fine_bins,
    place_padded,
    probe,
    probe_workspace,
)
from fastroc._kernels.radix import count_bins
from fastroc._kernels.signatures import In, In2D, Key, Out2D
from fastroc._kernels.windows import count_through


def precision_workspace(keys: np.ndarray, rows: int) -> ProbeArrays[Any]:
    """Its words are, for each class, how many of its rows are at or above each positive."""
    return probe_workspace(keys, rows, 2 * rows)


@kernel
def probe_precisions(
    all_keys: In[Key],
    pieces: In2D[np.uint32],
    first: int,
    arrays: ProbeArrays[Key],
    before: In2D[np.int64],
    sums: Out2D[np.int64],
) -> bool:
    """`sweep.precision_sums` of the buckets from `first` on, or False if one is too crowded."""
    work = ProbeWorkspace(*arrays)
    keys, numbers, edges = work.keys, work.numbers, work.edges
    placed, fps, tps = keys[len(keys) >> 1 :], work.words, work.words[len(numbers) :]
    for bucket in range(len(sums)):
        middle, stop = gather(all_keys, pieces, first + bucket, keys)
        sums[bucket, 0] = sums[bucket, 1] = 0
        if middle == stop:
            continue
        negatives, positives, probes = keys[:middle], keys[middle:stop], numbers[middle:stop]
        more, fewer = (negatives, positives) if 2 * middle > stop else (positives, negatives)
        bins = fine_bins(more, fewer)
        # The positives come first, as their bins' numbers serve both classes.
        for run, own, reached in ((positives, probes, tps), (negatives, numbers, fps)):
            fullest = count_bins(run, bins, own, edges)
            if bins.shift == 0:  # Each bin is one value.
                for row in range(len(probes)):
                    reached[row] = edges[probes[row] + 2]
                continue
            if fullest > CROWDED or not can_probe(run, bins):
                return False
            place_padded(run, own, edges, placed)
            for row in range(len(probes)):
                earlier, within = probe(
                    count_through, placed, edges, fullest, probes[row], positives[row], None
                )
                reached[row] = earlier + within
        fp, tp, high_sum, low_sum = before[bucket, 0], before[bucket, 1], 0, 0
        for row in range(len(probes)):
            high, low = precision_words(tp + tps[row], fp + fps[row])
            high_sum, low_sum = high_sum + high, low_sum + low
        sums[bucket, 0], sums[bucket, 1] = high_sum, low_sum
    return True
