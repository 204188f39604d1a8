"""Sums over cumulative counts, from which the areas follow.

`tp` and `fp` are the counts just before the first point, so that stretches of a curve add up.
"""

import math

import numpy as np

from fastroc._kernels.intrinsics import add_to_sum
from fastroc._kernels.jit import inner, lean_kernel

# Unweighted precisions are summed in fixed point, as two digits of this size. Integer sums
# vectorise, and do not depend on how the curve was cut into stretches.
DIGIT = 1 << 31


@lean_kernel
def twice_pairs_won(tps: np.ndarray, fps: np.ndarray, tp: int, fp: int) -> int:
    total = (fps[0] - fp) * (tps[0] + tp)
    for point in range(len(tps) - 1):
        total += (fps[point + 1] - fps[point]) * (tps[point + 1] + tps[point])
    return total


@inner
def _scale_to_one(total: float) -> float:
    """A power of two, so that scaling is exact."""
    return math.ldexp(1.0, min(-math.frexp(total)[1], 1000))


@lean_kernel
def weighted_auc(tps: np.ndarray, fps: np.ndarray) -> float:
    """The share of pairs won, NaN without pairs. Dividing by won + lost keeps it in [0, 1]."""
    tp_scale, fp_scale = _scale_to_one(tps[-1]), _scale_to_one(fps[-1])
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
    return np.int64(count | _WHOLE_BITS).view(np.float64) - _WHOLE


@inner
def precision_digits(tp: int, fp: int) -> tuple[int, int]:
    scaled = _as_float(np.int64(tp)) / _as_float(np.int64(tp + fp)) * DIGIT
    high = np.floor(scaled)
    low = np.floor((scaled - high) * DIGIT + 0.5)
    high_bits, low_bits = np.float64(high + _WHOLE), np.float64(low + _WHOLE)
    return high_bits.view(np.int64) & 0xFFFFFFFF, low_bits.view(np.int64) & 0xFFFFFFFF


@lean_kernel
def precision_digit_sums(tps: np.ndarray, fps: np.ndarray, tp: int) -> tuple[int, int]:
    """The precision at each positive, summed: its high digit and its low digit.

    There must be fewer than 2**32 rows in all.
    """
    high_sum = low_sum = 0
    for point in range(len(tps)):
        high, low = precision_digits(tps[point], fps[point])
        gain, tp = np.int64(tps[point] - tp) & 0xFFFFFFFF, tps[point]
        high_sum, low_sum = high_sum + gain * high, low_sum + gain * low
    return high_sum, low_sum


@lean_kernel
def weighted_precision_sums(tps: np.ndarray, fps: np.ndarray, tp: float) -> tuple[float, float]:
    """The area under the precision-recall steps, and the area above them, in units of weight."""
    under = above = 0.0
    for point in range(len(tps)):
        precision = tps[point] / (tps[point] + fps[point])
        under = add_to_sum(under, (tps[point] - tp) * precision)
        above = add_to_sum(above, (tps[point] - tp) * (1 - precision))
        tp = tps[point]
    return under, above
