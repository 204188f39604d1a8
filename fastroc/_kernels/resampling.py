"""Bootstrap resamples as re-weightings of rows that were sorted once.

A unit is what a resample draws: a row, or a cluster of rows.
"""

import numpy as np

from fastroc._kernels.jit import inner, kernel

_BATCH = 1024  # Picks made at a time: making them vectorises, and tallying them does not.
_STEP = np.uint64(0x9E3779B97F4A7C15)
_HALF, _LOW_HALF = np.uint64(32), np.uint64(0xFFFFFFFF)


@inner
def _random_bits(state: np.uint64) -> np.uint64:
    """The SplitMix64 generator. Its state is a counter, so any stretch can be made on its own."""
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inner
def _below(bits: np.uint64, size: np.uint64) -> np.uint64:
    """`bits * size >> 64` for a 32-bit size. From half the bits, large sizes would be uneven."""
    return ((bits >> _HALF) * size + ((bits & _LOW_HALF) * size >> _HALF)) >> _HALF


@kernel
def draw(key: int, resample: int, strata: np.ndarray, times: np.ndarray) -> None:
    """Fill the uint8 `times` with how often this resample picks each unit.

    Each stretch of units between two of the `strata` is drawn from as often as it is long. A byte
    holds the tally: the chance that a unit is picked 256 times is below 1e-500.
    """
    for unit in range(len(times)):
        times[unit] = 0
    picks = np.empty(_BATCH, np.uint32)
    state = np.uint64(key) + np.uint64(resample) * np.uint64(len(times)) * _STEP
    for stratum in range(len(strata) - 1):
        tally = times[strata[stratum] : strata[stratum + 1]]
        size = np.uint64(len(tally)) & _LOW_HALF
        for start in range(0, len(tally), _BATCH):
            count = min(_BATCH, len(tally) - start)
            for index in range(count):
                state += _STEP
                picks[index] = _below(_random_bits(state), size)
            for index in range(count):
                tally[picks[index]] += 1


@kernel
def order_by_rank(ranks: np.ndarray, ends: np.ndarray, order: np.ndarray) -> None:
    """A stable counting sort. `ends` starts as zeros, and gets the rows at or before each rank."""
    for rank in ranks:
        ends[rank] += 1
    start = 0
    for rank in range(len(ends)):
        start, ends[rank] = start + ends[rank], start
    for row in range(len(ranks)):
        order[ends[ranks[row]]] = row
        ends[ranks[row]] += 1


@kernel
def recount(
    times: np.ndarray,
    units: np.ndarray,
    weights: np.ndarray | None,
    ends: np.ndarray,
    running: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Fill `counts` with the resampled weight of the first `ends` rows. `running` is scratch."""
    running[0] = 0
    total = running[0]
    for row in range(len(units)):
        if weights is None:
            total += times[units[row]]
        else:
            total += times[units[row]] * weights[row]
        running[row + 1] = total
    for index in range(len(ends)):
        counts[index] = running[ends[index]]


@kernel
def drop_empty(tps: np.ndarray, fps: np.ndarray, kept: np.ndarray) -> int:
    """Move the thresholds that hold a drawn row to the front, note them in `kept`, count them."""
    length = np.uint64(0)
    last_tp = last_fp = tps.dtype.type(0)
    for index in range(len(tps)):
        tp, fp = tps[index], fps[index]
        tps[length], fps[length], kept[length] = tp, fp, index
        length += np.uint64((tp != last_tp) | (fp != last_fp))
        last_tp, last_fp = tp, fp
    return int(length)
