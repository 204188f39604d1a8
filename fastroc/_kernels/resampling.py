"""Bootstrap resamples as re-weightings of rows that were sorted once.

A unit is what a resample draws: a row, or a cluster of rows. `units` and `weights` (or None) list
the positive rows and then the negative ones, each from the highest score down. `ends[0]` and
`ends[1]` say how many of each are at or above each threshold.
"""

from typing import Any, TypeVar

import numpy as np

from fastroc._kernels.areas import (
    fixed_point_mean,
    largest_gap,
    precision_word_sums,
    twice_u,
    weighted_auc,
    weighted_precision_sums,
)
from fastroc._kernels.intrinsics import STACK_ROWS, lesser, stack_array
from fastroc._kernels.jit import inner, kernel
from fastroc._kernels.signatures import (
    Choice,
    Count,
    In,
    In2D,
    Out,
    Out2D,
    Strided,
    counts_suit_weights,
)

Running = TypeVar("Running", np.uint32, np.int64, np.float64)  # Narrow sums spare the cache.

NAMED_METRICS = ("roc_auc", "average_precision", "ks")
_ROC_AUC, _AVERAGE_PRECISION, _KS = range(3)

_STEP = np.uint64(0x9E3779B97F4A7C15)
_HALF, _LOW_HALF = np.uint64(32), np.uint64(0xFFFFFFFF)


def _sums_suit_weights(choice: Choice) -> bool:
    return counts_suit_weights(choice) and choice[None] != (choice[Running] is np.float64)


@inner
def _random_bits(state: np.uint64) -> np.uint64:
    """The SplitMix64 generator. Its state is a counter, so any part can be made on its own."""
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inner
def _below(bits: np.uint64, size: np.uint64) -> np.uint64:
    """`bits * size >> 64` for a 32-bit size. From half the bits, large sizes would be uneven."""
    return ((bits >> _HALF) * size + ((bits & _LOW_HALF) * size >> _HALF)) >> _HALF


@kernel
def draw(key: int, first: int, strata: In[np.int64], draws: Out2D[np.uint8]) -> None:
    """Fill each uint8 row of `draws` with how often a resample picks each unit, from `first` on.

    Each run of units between two of the `strata` is drawn from as often as it is long. A byte
    holds the count: the chance that a unit is picked 256 times is below 1e-500.
    """
    picks = stack_array(np.uint32)  # Making picks vectorises, and counting them does not.
    state = np.uint64(key) + np.uint64(first) * np.uint64(strata[-1]) * _STEP
    for resample in range(len(draws)):
        for stratum in range(len(strata) - 1):
            times = draws[resample][strata[stratum] : strata[stratum + 1]]
            for unit in range(len(times)):
                times[unit] = 0
            size = np.uint64(len(times)) & _LOW_HALF
            for start in range(0, len(times), STACK_ROWS):
                count = lesser(STACK_ROWS, len(times) - start)
                for index in range(count):
                    state += _STEP
                    picks[index] = _below(_random_bits(state), size)
                for index in range(count):
                    times[picks[index]] += 1


@kernel
def line_up(
    positive: Strided[np.bool_], ranks: In[np.uint32], ends: Out2D[np.uint32], order: Out[np.uint32]
) -> None:
    """Put the row numbers in `order` by a stable counting sort, and fill `ends` from zeros."""
    for row in range(len(ranks)):
        ends[1 - positive[row], ranks[row]] += 1
    for side in range(2):
        start = 0
        for rank in range(ends.shape[1]):
            start, ends[side, rank] = start + ends[side, rank], start
    positives = len(ranks) - start
    for row in range(len(ranks)):
        side = 1 - positive[row]
        order[side * positives + ends[side, ranks[row]]] = row
        ends[side, ranks[row]] += 1


@kernel(where=_sums_suit_weights)
def recount(
    times: In[np.uint8],
    units: In[np.uint32],
    weights: In[np.float64] | None,
    ends: In2D[np.uint32],
    running: Out[Running],
    counts: Out2D[Count],
) -> bool:
    """Fill `counts` with one resample's (tps, fps). False if it lost a class."""
    intact = True
    for side in range(2):
        side_ends, side_counts = ends[side], counts[side]
        start = side * np.int64(ends[0, -1])
        side_units = units[start : start + side_ends[-1]]
        total = running[0] = counts.dtype.type(0)
        for row in range(len(side_units)):
            weight = 1 if weights is None else weights[np.uint64(start + row)]
            total += times[side_units[row]] * weight
            running[row + 1] = total
        for point in range(len(side_ends)):
            side_counts[point] = running[side_ends[point]]
        intact &= total > 0 or len(side_units) == 0
    return intact


@kernel
def drop_empty(tps: Out[Count], fps: Out[Count], kept: Out[np.int64]) -> int:
    """Move the thresholds that hold a drawn row to the front, note them in `kept`, count them."""
    length = np.uint64(0)
    last_tp = last_fp = tps.dtype.type(0)
    for point in range(len(tps)):
        tp, fp = tps[point], fps[point]
        tps[length], fps[length], kept[length] = tp, fp, point
        length += np.uint64((tp != last_tp) | (fp != last_fp))
        last_tp, last_fp = tp, fp
    return np.int64(length)


@inner
def _metric_of(metric: int, tps: np.ndarray, fps: np.ndarray, weights: Any) -> float:
    positives, negatives = tps[-1], fps[-1]
    if metric == _KS:
        return largest_gap(tps, fps, weights)
    first = 0
    while tps[first] + fps[first] == 0:  # Above every drawn row there is no precision.
        first += 1
    tps, fps = tps[first:], fps[first:]
    if weights is None:
        if metric == _ROC_AUC:
            return twice_u(tps, fps, 0, 0) / (2.0 * positives * negatives)
        high, low = precision_word_sums(tps, fps, 0)
        return fixed_point_mean(high, low, positives)
    if metric == _ROC_AUC:
        return weighted_auc(tps, fps)
    under, above = weighted_precision_sums(tps, fps, 0.0)
    return under / (under + above)


@kernel(where=_sums_suit_weights)
def named_metric(
    metric: int,
    draws: In2D[np.uint8],
    units: In[np.uint32],
    weights: In[np.float64] | None,
    ends: In2D[np.uint32],
    running: Out[Running],
    counts: Out2D[Count],
    values: Out[np.float64],
) -> None:
    """Fill `values` with `NAMED_METRICS[metric]` of each resample, or NaN if it lost a class."""
    for resample in range(len(draws)):
        intact = recount(draws[resample], units, weights, ends, running, counts)
        values[resample] = _metric_of(metric, counts[0], counts[1], weights) if intact else np.nan
