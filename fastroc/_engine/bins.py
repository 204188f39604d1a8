"""Threshold counts in a bounded number of bins.

The bins are the occupied values of `key >> shift`, for the smallest shift that leaves few enough.
That depends only on the set of scores, so any split or order of the rows gives the same bins.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastroc._engine.counts import Counts
from fastroc._engine.merge import merge_counts

_HALF, _ONE = np.array([0.5, 1.0]).view(np.int64) >> 1


class Bins(NamedTuple):
    """Counts that are exact, or else have each bin's smallest score as its threshold."""

    counts: Counts
    maxima: np.ndarray | None = None  # each bin's largest score; None while the counts are exact


def merge_bins(parts: Sequence[Bins], max_bins: int | None) -> Bins:
    """The union of the parts, which stays exact if it has at most `max_bins` distinct scores."""
    tables, shifts = [part.counts for part in parts], []
    for counts, maxima in parts:
        if maxima is not None:
            # As weightless scores, the maxima pass through the merge and head their new bins.
            nothing = np.zeros_like(counts.tps)
            tables.append(Counts(maxima, nothing, nothing, counts.bfloat16))
            shifts.append(int((_keys(counts.thresholds) ^ _keys(maxima)).max()).bit_length())
    merged = merge_counts(tables)
    if max_bins is None or (len(merged.thresholds) <= max_bins and not shifts):
        return Bins(merged)
    return _coarsened(merged, max_bins, max(shifts, default=0))


def _coarsened(counts: Counts, max_bins: int, shift: int) -> Bins:
    scores, tps, fps, bfloat16 = counts
    keys = _keys(scores)
    # Two neighbours lie in different bins if their keys differ in a bit that survives the shift.
    differences = keys[:-1] ^ keys[1:]
    if len(scores) > max_bins:
        shift = max(shift, int(np.partition(differences, -max_bins)[-max_bins]).bit_length())
    ends = np.append(np.flatnonzero(differences >= 1 << shift), len(scores) - 1)
    maxima = scores[np.append(0, ends[:-1] + 1)]
    return Bins(Counts(scores[ends], tps[ends], fps[ends], bfloat16), maxima)


def _keys(scores: np.ndarray) -> np.ndarray:
    """Integers in the order of the scores, and the same for a value in any dtype.

    A float's bits grow finer toward 0. Probabilities crowd toward 1 too, so from 0.5 to 1 the
    key follows the exact `1 - score`. Dropping the last bit makes room for that stretch.
    """
    values = scores.astype(np.float64)
    keys = np.abs(values).view(np.int64) >> 1
    keys[values > 1] += 2 * _HALF - _ONE
    near_one = (values > 0.5) & (values <= 1)
    keys[near_one] = 2 * _HALF - ((1 - values[near_one]).view(np.int64) >> 1)
    np.invert(keys, out=keys, where=values < 0)
    return keys.view(np.uint64)  # Only the differing bits are read, so the sign may wrap.
