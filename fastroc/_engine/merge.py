"""The union of threshold counts: exact, or in a bounded number of bins.

The bins are the occupied values of `key >> shift`, for the smallest shift that leaves few enough.
That depends only on the set of scores, so any split or order of the rows gives the same bins.
"""

import bisect
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastroc._engine.binary import ranked_counts
from fastroc._engine.counts import Counts
from fastroc._inputs.samples import Samples
from fastroc._kernels.keys import differing_bits


def merge_counts(parts: Sequence[Counts]) -> Counts:
    """The result is weighted if any part is, and its thresholds hold every part's exactly."""
    if len(parts) == 1:
        return parts[0]
    dtype = common_score_type([part.thresholds for part in parts])
    scores = np.concatenate([part.thresholds for part in parts], dtype=dtype, casting="unsafe")
    distinct, ranks = ranked_counts(Samples(np.zeros(len(scores), np.bool_), scores))

    def merged(totals: list[np.ndarray]) -> np.ndarray:
        steps = np.concatenate([np.diff(total, prepend=0) for total in totals])
        summed = np.zeros(len(distinct.thresholds), steps.dtype)
        np.add.at(summed, ranks, steps)
        return summed.cumsum(out=summed)

    tps, fps = merged([part.tps for part in parts]), merged([part.fps for part in parts])
    return Counts(distinct.thresholds, tps, fps, all(part.bfloat16 for part in parts))


def common_score_type(batches: Sequence[np.ndarray]) -> np.dtype:
    """A type that holds every score exactly, so that no two become tied."""
    types = {batch.dtype for batch in batches}
    promoted = np.result_type(*types)
    if promoted.kind != "f" or not any(t.kind in "iu" and t.itemsize == 8 for t in types):
        return promoted
    for dtype in map(np.dtype, (np.float64, np.int64, np.uint64)):
        if all(batch.dtype == dtype or _holds(dtype, batch) for batch in batches):
            return dtype
    raise ValueError(
        f"y_score mixes batches of {' and '.join(sorted(map(str, types)))}, and no 64-bit type "
        "holds all their values exactly. Convert each to float64 if rounding is acceptable."
    )


def _holds(dtype: np.dtype, scores: np.ndarray) -> bool:
    if len(scores) == 0 or (dtype.kind == "f" and scores.dtype.kind in "fb"):
        return True
    if dtype.kind == "f":
        rounded = scores.astype(dtype)
        return _holds(scores.dtype, rounded) and (rounded.astype(scores.dtype) == scores).all()
    limits = np.iinfo(dtype)
    whole = scores.dtype.kind != "f" or bool((scores == np.floor(scores)).all())
    return whole and limits.min <= scores.min().item() and scores.max().item() <= limits.max


class BinnedCounts(NamedTuple):
    """Counts that are exact, or else have each bin's smallest score as its threshold."""

    counts: Counts
    maxima: np.ndarray | None = None  # each bin's largest score; None while the counts are exact


def merge_bins(parts: Sequence[BinnedCounts], max_bins: int | None) -> BinnedCounts:
    """The union of the parts, which stays exact if it has at most `max_bins` distinct scores."""
    tables, shifts = [part.counts for part in parts], []
    for counts, maxima in parts:
        if maxima is not None:
            # As weightless scores, the maxima pass through the merge and head their new bins.
            nothing = np.zeros_like(counts.tps)
            tables.append(Counts(maxima, nothing, nothing, counts.bfloat16))
            shifts.append(int(_differing_bits(counts.thresholds, maxima).max()))
    merged = merge_counts(tables)
    if max_bins is None or (len(merged.thresholds) <= max_bins and not shifts):
        return BinnedCounts(merged)
    return _coarsened(merged, max_bins, max(shifts, default=0))


def _coarsened(counts: Counts, max_bins: int, shift: int) -> BinnedCounts:
    scores, tps, fps, bfloat16 = counts
    values = scores.astype(np.float64, copy=False)
    # Two neighbours lie in different bins if their keys differ in a bit that survives the shift.
    bits = _differing_bits(values[:-1], values[1:])
    if len(scores) > max_bins:
        shift = bisect.bisect_left(
            range(64), True, shift, key=lambda own: int(np.count_nonzero(bits > own)) < max_bins
        )
    ends = np.append(np.flatnonzero(bits > shift), len(scores) - 1)
    maxima = scores[np.append(0, ends[:-1] + 1)]
    return BinnedCounts(Counts(scores[ends], tps[ends], fps[ends], bfloat16), maxima)


def _differing_bits(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    bits = np.empty(len(first), np.uint8)
    differing_bits(
        first.astype(np.float64, copy=False), second.astype(np.float64, copy=False), bits
    )
    return bits
