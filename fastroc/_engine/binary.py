"""What the engine can tell of one column of scores, and the route that each input takes.

Areas are NaN where undefined. A route that may not apply returns None.
"""

import numpy as np

from fastroc._engine import within
from fastroc._engine.buckets import by_score, sample_keys, sample_rows
from fastroc._engine.counts import (
    ChunkedCounts,
    Counts,
    auc_of_pairs,
    auc_of_ranges,
    average_precision_of,
    estimate_distinct,
    precision_of_areas,
    precision_of_words,
    roc_auc_of,
    weighted_auc_of_ranges,
)
from fastroc._engine.keys import KEY_FORMATS, are_narrow, refuse_scores, score_bits, scores_of
from fastroc._engine.ordered import Ordered
from fastroc._inputs.samples import Samples
from fastroc._kernels import hashing, shortcuts
from fastroc._kernels.probes import SPARSE_BITS
from fastroc._kernels.shortcuts import ALL_PAIRS_ROWS
from fastroc._threads import ROWS_PER_THREAD, map_parts, row_slices, thread_count

# A histogram pays while the distinct scores are few beside the rows, and its table fits the cache.
_ROWS_PER_DISTINCT, _MOST_DISTINCT = 64, 1 << 14
# Keys are dense if they fill much of their range. Probing them for an area is quick too.
_ROWS_PER_DENSE_DISTINCT = 1024
_FEWEST_ENTRY_BITS, _MOST_ENTRY_BITS, _SPARE_BITS = 12, 17, 3
_SAMPLED_LABELS, _IMBALANCED_SHARE = 512, 1 / 6
_INT64: np.dtype = np.dtype(np.int64)
_FLOAT64: np.dtype = np.dtype(np.float64)


def roc_auc(samples: Samples) -> float:
    if samples.weights is None:
        if len(samples.scores) <= ALL_PAIRS_ROWS:
            return _auc_of_few(samples.positive, samples.scores)
        if (area := _auc_if_sorted(samples.positive, samples.scores)) is not None:
            return area
    sample = sample_keys(samples.scores)
    if counts := _counts_without_sort(samples, sample, for_area=True):
        return roc_auc_of(counts)
    wide = samples.weights is not None and _suit_wide_buckets(samples.positive, sample)
    buckets = by_score(samples, samples.weights, sample, wide=wide)
    if samples.weights is not None:
        negatives, positives, aucs = within.weighted_aucs(buckets).T
        return (
            aucs.item() if buckets.is_single else weighted_auc_of_ranges(aucs, positives, negatives)
        )
    twice_u = within.twice_u_of_each(buckets)
    if buckets.is_single:
        _, middle, rows = buckets.bounds.tolist()
        return auc_of_pairs(twice_u.item(), rows - middle, middle)
    negatives, positives = buckets.sizes().T
    return auc_of_ranges(twice_u, positives, negatives)


def average_precision(samples: Samples) -> float:
    sample = sample_keys(samples.scores)
    if counts := _counts_without_sort(samples, sample, for_area=True):
        return average_precision_of(counts)
    buckets = by_score(samples, samples.weights, sample)
    if buckets.is_single:
        first, second = within.precision_sums(buckets, None).tolist()[0]
        positives = len(samples.scores) - buckets.bounds.item(1)
    else:
        totals = within.class_totals(buckets)
        first, second = within.precision_sums(buckets, totals).sum(axis=0).tolist()
        positives = totals[:, 1].sum().item()
    if samples.weights is None:
        return precision_of_words(first, second, positives)
    return precision_of_areas(first, second)


def threshold_counts(samples: Samples) -> Counts:
    sample = sample_keys(samples.scores)
    return _counts_without_sort(samples, sample) or Ordered(samples, sample=sample).counts()


def chunked_counts(samples: Samples) -> ChunkedCounts:
    sample = sample_keys(samples.scores)
    return (_counts_without_sort(samples, sample) or Ordered(samples, sample=sample)).in_chunks()


def ranked_counts(samples: Samples) -> tuple[Counts, np.ndarray]:
    """The counts, and for each row the uint32 index of its score among their thresholds."""
    ordered = Ordered(samples, numbered=True)
    return ordered.counts(), ordered.ranks()


def _suit_wide_buckets(positive: np.ndarray, sample: np.ndarray | None) -> bool:
    """Weighted probing holds only the smaller class. But large ties are quicker kept apart."""
    if sample is None or estimate_distinct(sample) <= _MOST_DISTINCT:
        return False
    sampled = positive[sample_rows(len(positive), _SAMPLED_LABELS)]
    share = np.count_nonzero(sampled) / len(sampled)
    return bool(min(share, 1 - share) < _IMBALANCED_SHARE)


def _auc_of_few(positive: np.ndarray, scores: np.ndarray) -> float:
    bits, flip = score_bits(scores)
    twice_u, negatives = shortcuts.count_every_pair(bits, flip, positive)
    if negatives < 0:
        refuse_scores(scores)
    return auc_of_pairs(twice_u, len(scores) - negatives, negatives)


def _auc_if_sorted(positive: np.ndarray, scores: np.ndarray) -> float | None:
    """By Mann and Whitney's sum of ranks, for more than a few rows."""
    probe = scores[:: len(scores) // 8].tolist()
    if sorted(probe) not in (probe, probe[::-1]):
        return None
    (bits, flip), positive = score_bits(scores), np.ascontiguousarray(positive)
    sums = map_parts(
        lambda part: shortcuts.sum_sorted_ranks(bits, flip, positive, part.start, part.stop),
        row_slices(len(bits)),
    )
    totals, counts, falling = zip(*sums, strict=True)
    if min(counts) < 0:
        return None
    positives, negatives = sum(counts), len(bits) - sum(counts)
    twice_earlier = (sum(totals) - positives * (positives - 1)) % 2**64  # The kernel's sums wrap.
    twice_u = 2 * positives * negatives - twice_earlier if falling[0] else twice_earlier
    return auc_of_pairs(twice_u, positives, negatives)


def _counts_without_sort(
    samples: Samples, sample: np.ndarray | None, *, for_area: bool = False
) -> Counts | None:
    """Of a few rows, or of many unweighted ones that have few distinct scores."""
    scores, weights = samples.scores, samples.weights
    if (rows := len(scores)) > ALL_PAIRS_ROWS:
        if weights is not None or rows < ROWS_PER_THREAD or sample is None:
            return None
        return _histogram_counts(samples, sample, for_area)
    (bits, flip), kind = score_bits(scores), _INT64
    if weights is not None:
        weights, kind = weights.astype(_FLOAT64, copy=False), _FLOAT64
    distinct, tps, fps = np.empty(rows, bits.dtype), np.empty(rows, kind), np.empty(rows, kind)
    size = shortcuts.count_few(bits, flip, samples.positive, weights, distinct, tps, fps)
    if size < 0:
        refuse_scores(scores)
    if size < rows:
        distinct, tps, fps = distinct[:size], tps[:size], fps[:size]
    return Counts(scores_of(distinct, scores.dtype), tps, fps, samples.bfloat16)


def _histogram_counts(samples: Samples, sample: np.ndarray, for_area: bool) -> Counts | None:
    scores, distinct = samples.scores, estimate_distinct(sample)
    are_dense = for_area and sample.item(-1) - sample.item(0) < distinct << SPARSE_BITS
    rows_per_distinct = _ROWS_PER_DENSE_DISTINCT if are_dense else _ROWS_PER_DISTINCT
    if distinct > min(len(scores) // rows_per_distinct, _MOST_DISTINCT):
        return None
    positive, parts = (
        np.ascontiguousarray(samples.positive),
        row_slices(len(scores), thread_count()),
    )
    # The estimate is low for skewed scores, so long input can afford a table with more to spare.
    spare_bits = min(max(len(scores).bit_length() - 20, 0), _SPARE_BITS) + _SPARE_BITS
    entries = 1 << min(
        max(distinct.bit_length() + spare_bits, _FEWEST_ENTRY_BITS), _MOST_ENTRY_BITS
    )

    def fill(part: slice) -> np.ndarray | None:
        own, labels, room = scores[part], positive[part], entries // 2
        table = np.zeros((entries, 2), np.uint64)
        halves = table.reshape(-1).view(np.uint32)
        step = ROWS_PER_THREAD if are_narrow(own) else len(own)
        for start in range(0, len(own), step):
            bits = score_bits(own[start : start + step])[0]
            room = hashing.add_to_histogram(bits, labels[start:], table, halves, room)
            if room == hashing.GAVE_UP:
                return None
        return table.take(np.flatnonzero(table[:, 1] != 0), axis=0)

    tables = [table for table in map_parts(fill, parts) if table is not None]
    if len(tables) < len(parts):
        return None
    found = np.concatenate(tables)
    sizes = found[:, 1].copy().view(np.uint32)  # Each entry's negatives, and its positives.
    used = np.flatnonzero(sizes != 0)
    bits = found[:, 0].take(used >> 1).astype(KEY_FORMATS[scores.dtype.char][0])
    values = scores_of(bits, scores.dtype)
    if not np.isfinite(values).all():
        return None
    # Each entry becomes one row, whose weight is its size.
    rows = Samples(used & 1 == 1, values, sizes.take(used).astype(np.float64))
    thresholds, tps, fps, _ = Ordered(rows).counts()
    return Counts(thresholds, tps.astype(np.int64), fps.astype(np.int64), samples.bfloat16)
