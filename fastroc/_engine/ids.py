"""A bucket for each of very many integer ids.

Tables and cursors for all of them would miss the cache on every row. So the ids are first
partitioned as scores are, and each range of them is then coded and split alone.
"""

from typing import Any

import numpy as np

from fastroc._engine.buckets import (
    BucketRange,
    Buckets,
    as_bits,
    by_score,
    room_for,
    sample_keys,
    sample_rows,
)
from fastroc._engine.counts import estimate_distinct
from fastroc._engine.keys import refuse_scores, score_bits
from fastroc._inputs.classes import encode
from fastroc._inputs.samples import Samples
from fastroc._kernels import partition
from fastroc._kernels.intrinsics import BURST

MANY_ROWS, _MANY_IDS, _WIDE_SPAN = 1 << 20, 100_000, 1 << 20
_SAMPLED_ROWS, _RANGE_ROWS = 1 << 14, 1 << 17


def by_id(samples: Samples, ids: Any) -> tuple[np.ndarray, Buckets] | None:
    """The rising ids and the buckets of `by_group`, or None if `ids` do not suit this route."""
    rows = len(samples.scores)
    is_column = type(ids) is np.ndarray and ids.shape == (rows,) and samples.kept is None
    if not (is_column and rows >= MANY_ROWS and ids.dtype.kind in "iu" and ids.itemsize >= 4):
        return None
    if not _would_miss_the_cache(ids):
        return None
    sample, as_scores = sample_keys(ids), Samples(samples.positive, ids)
    bits, flip = score_bits(samples.scores)
    weights = None
    if samples.weights is not None:  # A partition carries one payload, and lays each out alike.
        weights = by_score(as_scores, samples.weights, sample).payload
    ranges = by_score(as_scores, bits, sample)
    keys, moved = np.empty(rows + BURST, bits.dtype), room_for(weights, rows)

    def split(own: BucketRange) -> tuple[np.ndarray, np.ndarray]:
        own_ids = _gathered(ranges.keys, ranges, own) ^ ranges.flip
        distinct, codes = encode(own_ids.view(ids.dtype), "groups")
        positive = np.tile([False, True], own.end - own.first).repeat(np.diff(own.bounds))
        bounds = np.zeros((1, 2 * len(distinct) + 1), np.uint32)
        own_bits = _gathered(ranges.payload, ranges, own)
        payload = None if weights is None else as_bits(_gathered(weights, ranges, own))
        source = own_bits, flip, positive, payload, np.ascontiguousarray(codes, np.uint32)
        start = rows - own.bounds.item(-1)  # The ranges fall, as scores would.
        if not partition.split_by_group(*source, len(codes), start, bounds, keys, as_bits(moved)):
            refuse_scores(samples.scores)
        return distinct, bounds[0, 1:]

    distinct, ends = zip(*reversed(ranges.map_ranges(split, _RANGE_ROWS)), strict=True)
    bounds = np.concatenate([np.zeros(1, np.uint32), *ends])
    return np.concatenate(distinct), Buckets(keys, flip, bounds[None], bounds, moved)


def _would_miss_the_cache(ids: np.ndarray) -> bool:
    """Whether a sample shows many ids, spread widely, in rows that seldom repeat the last id."""
    rows = sample_rows(len(ids) - 1, _SAMPLED_ROWS)
    sample = ids[rows]
    if np.count_nonzero(sample == ids[rows + 1]) > len(rows) // 4:
        return False
    sample.sort()
    is_wide = sample.item(-1) - sample.item(0) >= _WIDE_SPAN
    return is_wide and estimate_distinct(sample) >= _MANY_IDS


def _gathered(values: Any, ranges: Buckets, own: BucketRange) -> np.ndarray:
    found = np.empty(own.bounds.item(-1) - own.bounds.item(0) + BURST, values.dtype)
    partition.gather_buckets(as_bits(values), ranges.pieces, own.first, own.end, as_bits(found))
    return found[:-BURST]
