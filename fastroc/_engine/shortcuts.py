"""Routes for rows that need no sort. Those that may not apply return None."""

import numpy as np

from fastroc._engine.counts import Counts, auc_of_pairs
from fastroc._engine.keys import KEY_FORMATS, are_narrow, refuse_scores, score_bits, scores_of
from fastroc._engine.ordered import Ordered
from fastroc._inputs.samples import Samples
from fastroc._kernels import shortcuts as kernels
from fastroc._threads import ROWS_PER_THREAD, map_parts, row_slices, thread_count

_INT64: np.dtype = np.dtype(np.int64)
_FLOAT64: np.dtype = np.dtype(np.float64)


def auc_of_few(positive: np.ndarray, scores: np.ndarray) -> float:
    bits, flip = score_bits(scores)
    twice_u, negatives = kernels.count_every_pair(bits, flip, positive)
    if negatives < 0:
        refuse_scores(scores)
    return auc_of_pairs(twice_u, len(scores) - negatives, negatives)


def auc_if_sorted(positive: np.ndarray, scores: np.ndarray) -> float | None:
    """By Mann and Whitney's sum of ranks, for more than a few rows."""
    probe = scores[:: len(scores) // 8].tolist()
    if sorted(probe) not in (probe, probe[::-1]):
        return None
    (bits, flip), positive = score_bits(scores), np.ascontiguousarray(positive)
    sums = map_parts(
        lambda part: kernels.sum_sorted_ranks(bits, flip, positive, part.start, part.stop),
        row_slices(len(bits)),
    )
    totals, counts, falling = zip(*sums, strict=True)
    if min(counts) < 0:
        return None
    positives, negatives = sum(counts), len(bits) - sum(counts)
    twice_earlier = (sum(totals) - positives * (positives - 1)) % 2**64  # The kernel's sums wrap.
    twice_u = 2 * positives * negatives - twice_earlier if falling[0] else twice_earlier
    return auc_of_pairs(twice_u, positives, negatives)


def quick_counts(samples: Samples) -> Counts | None:
    """Of a few rows, or of many unweighted ones that have few distinct scores."""
    scores, weights = samples.scores, samples.weights
    if (rows := len(scores)) > kernels.ALL_PAIRS_ROWS:
        return _histogram_counts(samples) if weights is None and rows >= ROWS_PER_THREAD else None
    (bits, flip), kind = score_bits(scores), _INT64
    if weights is not None:
        weights, kind = weights.astype(_FLOAT64, copy=False), _FLOAT64
    distinct, tps, fps = np.empty(rows, bits.dtype), np.empty(rows, kind), np.empty(rows, kind)
    size = kernels.count_few(bits, flip, samples.positive, weights, distinct, tps, fps)
    if size < 0:
        refuse_scores(scores)
    if size < rows:
        distinct, tps, fps = distinct[:size], tps[:size], fps[:size]
    return Counts(scores_of(distinct, scores.dtype), tps, fps, samples.bfloat16)


def _histogram_counts(samples: Samples) -> Counts | None:
    positive, scores = np.ascontiguousarray(samples.positive), samples.scores
    probe = scores[:: len(scores) // 64].tolist()
    if len(set(probe)) > len(probe) - 3:
        return None
    parts, entries = row_slices(len(scores), thread_count()), 1 << kernels.HISTOGRAM_BITS
    seen = np.zeros((len(parts), entries), KEY_FORMATS[scores.dtype.char][0])
    sizes = np.zeros((len(parts), 2 * entries), np.uint32)

    def fill(at: int) -> bool:
        own, labels, room = scores[parts[at]], positive[parts[at]], entries // 4
        step = ROWS_PER_THREAD if are_narrow(own) else len(own)
        for start in range(0, len(own), step):
            bits = score_bits(own[start : start + step])[0]
            room = kernels.add_to_histogram(bits, labels[start:], seen[at], sizes[at], room)
            if room < 0:
                return False
        return True

    if not all(map_parts(fill, range(len(parts)))):
        return None
    used = np.flatnonzero(sizes != 0)
    distinct = scores_of(seen.take(used >> 1), scores.dtype)
    if not np.isfinite(distinct).all():
        return None
    # Each entry becomes one row, whose weight is its size.
    rows = Samples(used & 1 == 1, distinct, sizes.take(used).astype(np.float64))
    thresholds, tps, fps, _ = Ordered(rows).counts()
    return Counts(thresholds, tps.astype(np.int64), fps.astype(np.int64), samples.bfloat16)
