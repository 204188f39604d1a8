"""Sums over cumulative counts, from which the areas follow.

`tp` and `fp` are the counts just before the first point, so that parts of a curve add up.
"""

from typing import Any

import numpy as np

from fastroc._kernels.intrinsics import add_to_sum, bits_of_float, float_of_bits, greater, lesser
from fastroc._kernels.jit import inner, kernel
from fastroc._kernels.signatures import Count, In

# Unweighted precisions are summed in fixed point, as a high and a low word in this base. Integer
# sums vectorise, and do not depend on how the curve was cut into parts.
WORD_BITS = 31
WORD = 1 << WORD_BITS
# Parts of the smallest weights would round to nothing. The largest sums leave room for this much.
_AREA_SCALE = 2.0**22


@kernel
def twice_u(tps: In[np.int64], fps: In[np.int64], tp: int, fp: int) -> int:
    """Twice the Mann-Whitney U: 2 for each pair that the positive wins, and 1 for a tie."""
    total = (fps[0] - fp) * (tps[0] + tp)
    for point in range(len(tps) - 1):
        total += (fps[point + 1] - fps[point]) * (tps[point + 1] + tps[point])
    return total


@inner
def scale_to_one(total: float) -> float:
    """A power of two, so that scaling is exact. A float's exponent starts at bit 52."""
    return float_of_bits(lesser(2045 - (bits_of_float(total) >> 52), 2023) << 52)


@kernel
def weighted_auc(tps: In[np.float64], fps: In[np.float64]) -> float:
    """The share of pairs won, NaN without pairs. Dividing by won + lost keeps it in [0, 1]."""
    tp_scale, fp_scale = scale_to_one(tps[-1]), scale_to_one(fps[-1])
    won = lost = tp = fp = 0.0
    for point in range(len(tps)):
        next_tp, next_fp = tps[point] * tp_scale, fps[point] * fp_scale
        won = add_to_sum(won, (next_fp - fp) * (next_tp + tp))
        lost = add_to_sum(lost, (next_tp - tp) * (next_fp + fp))
        tp, fp = next_tp, next_fp
    return won / (won + lost)


# A float of this size has a whole number in its low bits. That converts either way in vectors,
# for which only AVX-512 has instructions.
_WHOLE, _WHOLE_BITS = 2.0**52, 0x4330000000000000


@inner
def _as_float(count: int) -> float:
    return float_of_bits(count | _WHOLE_BITS) - _WHOLE


@inner
def precision_words(tp: int, fp: int) -> tuple[int, int]:
    """`tp / (tp + fp)` in fixed point."""
    scaled = _as_float(np.int64(tp)) / _as_float(np.int64(tp + fp)) * WORD
    high = np.floor(scaled)
    low = np.floor((scaled - high) * WORD + 0.5)
    return bits_of_float(high + _WHOLE) & 0xFFFFFFFF, bits_of_float(low + _WHOLE) & 0xFFFFFFFF


@kernel
def precision_word_sums(tps: In[np.int64], fps: In[np.int64], tp: int) -> tuple[int, int]:
    """The precision at each positive, summed: its high word and its low word.

    There must be fewer than 2**32 rows in all.
    """
    high_sum = low_sum = 0
    for point in range(len(tps)):
        high, low = precision_words(tps[point], fps[point])
        gain, tp = np.int64(tps[point] - tp) & 0xFFFFFFFF, tps[point]
        high_sum, low_sum = high_sum + gain * high, low_sum + gain * low
    return high_sum, low_sum


@inner
def fixed_point_mean(high: Any, low: Any, count: Any) -> Any:
    """Of sums of `precision_words`. Python runs it too: numbers and arrays round alike."""
    return (high + (low >> WORD_BITS) + (low & WORD - 1) / WORD) / WORD / count


@kernel
def weighted_precision_sums(tps: In[Count], fps: In[Count], tp: float) -> tuple[float, float]:
    """The area under the precision-recall steps, and that above them, in one fixed unit."""
    under = above = 0.0
    for point in range(len(tps)):
        precision = tps[point] / (tps[point] + fps[point])
        gain = (tps[point] - tp) * _AREA_SCALE
        under = add_to_sum(under, gain * precision)
        above = add_to_sum(above, gain * (1 - precision))
        tp = tps[point]
    return under, above


@inner
def largest_gap(tps: np.ndarray, fps: np.ndarray, weights: Any) -> float:
    """The KS statistic of a whole curve that has both classes."""
    positives, negatives = tps[-1], fps[-1]
    gap = tps.dtype.type(0)
    for point in range(len(tps)):
        if weights is None:  # Whole numbers vectorise, and keep equal gaps equal.
            gap = greater(gap, abs(tps[point] * negatives - fps[point] * positives))
        else:
            gap = greater(gap, abs(tps[point] / positives - fps[point] / negatives))
    return gap / (positives * negatives) if weights is None else gap
