"""The areas and the KS statistic of many groups, without a Python call for each."""

import numpy as np

from fastroc._kernels.areas import (
    fixed_point_mean,
    largest_gap,
    precision_word_sums,
    twice_u,
    weighted_auc,
    weighted_precision_sums,
)
from fastroc._kernels.jit import kernel
from fastroc._kernels.signatures import Count, In, Key, Out, Out2D, counts_suit_weights
from fastroc._kernels.sweep import sweep


@kernel(where=counts_suit_weights)
def summarise_groups(
    bits: In[Key],
    positive: In[np.uint8],
    weights: In[np.float64] | None,
    edges: In[np.int64],
    all_tps: Out[Count],
    all_fps: Out[Count],
    results: Out2D[np.float64],
) -> None:
    """`results[group]`: positives, negatives, AUC, average precision and KS, NaN where undefined.

    The rows between two `edges` are a group by falling score. The counts have room for the largest.
    """
    zero = all_tps.dtype.type(0)
    for group in range(len(results)):
        rows = edges[group], edges[group + 1]
        points = sweep(bits, positive, weights, rows, zero, zero, None, all_tps, all_fps)
        tps, fps, own = all_tps[:points], all_fps[:points], results[group]
        positives, negatives = tps[points - 1], fps[points - 1]
        own[0], own[1] = positives, negatives
        if weights is None:
            high, low = precision_word_sums(tps, fps, 0)
            own[2] = twice_u(tps, fps, 0, 0) / (2 * positives * negatives)
            own[3] = fixed_point_mean(high, low, positives)
        else:
            under, above = weighted_precision_sums(tps, fps, 0.0)
            own[2], own[3] = weighted_auc(tps, fps), under / (under + above)
        own[4] = largest_gap(tps, fps, weights) if positives > 0 and negatives > 0 else np.nan
