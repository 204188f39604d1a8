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


@inner
def _precision_digits(tp: int, fp: int) -> tuple[int, int]:
    scaled = tp / (tp + fp) * DIGIT
    high = np.int64(scaled)
    return high, np.int64((scaled - high) * DIGIT + 0.5)


@lean_kernel
def precision_digit_sums(tps: np.ndarray, fps: np.ndarray, tp: int) -> tuple[int, int]:
    """The precision at each positive, summed: its high digit and its low digit."""
    high, low = _precision_digits(tps[0], fps[0])
    high_sum, low_sum = (tps[0] - tp) * high, (tps[0] - tp) * low
    for point in range(len(tps) - 1):
        high, low = _precision_digits(tps[point + 1], fps[point + 1])
        high_sum += (tps[point + 1] - tps[point]) * high
        low_sum += (tps[point + 1] - tps[point]) * low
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
