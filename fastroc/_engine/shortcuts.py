"""Routes for rows that need no sort. Those that may not apply return None."""

import numpy as np

from fastroc._engine.areas import auc_of_pairs
from fastroc._engine.buckets import KEY_FORMATS, refuse_scores
from fastroc._engine.counts import Counts
from fastroc._engine.ordered import Ordered
from fastroc._inputs.samples import Samples
from fastroc._kernels import shortcuts as kernels
from fastroc._threads import ROWS_PER_THREAD, map_parts, row_slices, thread_count

FEW_ROWS = 384  # Up to here, comparing every pair is quickest.
_INT64, _FLOAT64 = np.dtype(np.int64), np.dtype(np.float64)


def auc_of_few(positive: np.ndarray, scores: np.ndarray) -> float:
    dtype, flip = KEY_FORMATS[scores.dtype.char]
    twice_won, negatives = kernels.count_every_pair(scores.view(dtype), flip, positive)
    if negatives < 0:
        refuse_scores(scores)
    return auc_of_pairs(twice_won, len(scores) - negatives, negatives)


def auc_if_sorted(positive: np.ndarray, scores: np.ndarray) -> float | None:
    """By Mann and Whitney's sum of ranks, for more than a few rows."""
    probe = scores[:: len(scores) // 8].tolist()
    if sorted(probe) not in (probe, probe[::-1]):
        return None
    dtype, flip = KEY_FORMATS[scores.dtype.char]
    bits = scores.view(dtype)
    sums = map_parts(
        lambda part: kernels.sum_sorted_ranks(bits, flip, positive, part.start, part.stop),
        row_slices(len(bits)),
    )
    totals, counts, falling = zip(*sums, strict=True)
    if min(counts) < 0:
        return None
    positives, negatives = sum(counts), len(bits) - sum(counts)
    twice_earlier = (sum(totals) - positives * (positives - 1)) % 2**64  # The kernel's sums wrap.
    twice_won = 2 * positives * negatives - twice_earlier if falling[0] else twice_earlier
    return auc_of_pairs(twice_won, positives, negatives)


def quick_counts(samples: Samples) -> Counts | None:
    """Of a few rows, or of many unweighted ones that have few distinct scores."""
    positive, scores, weights, _, _, bfloat16 = samples
    if (rows := len(scores)) > FEW_ROWS:
        return _tallied_counts(samples) if weights is None and rows >= ROWS_PER_THREAD else None
    (dtype, flip), kind = KEY_FORMATS[scores.dtype.char], _INT64 if weights is None else _FLOAT64
    bits, tps, fps = np.empty(rows, dtype), np.empty(rows, kind), np.empty(rows, kind)
    size = kernels.count_few(scores.view(dtype), flip, positive, weights, bits, tps, fps)
    if size < 0:
        refuse_scores(scores)
    if size < rows:
        bits, tps, fps = bits[:size], tps[:size], fps[:size]
    return Counts(bits.view(scores.dtype), tps, fps, bfloat16)


def _tallied_counts(samples: Samples) -> Counts | None:
    positive, scores = samples[:2]
    probe = scores[:: len(scores) // 64].tolist()
    if len(set(probe)) > len(probe) - 3:
        return None
    bits = scores.view(KEY_FORMATS[scores.dtype.char][0])
    parts = row_slices(len(scores), thread_count())
    seen = np.zeros((len(parts), 1 << kernels.TALLY_BITS), bits.dtype)
    sizes = np.zeros((len(parts), 2 << kernels.TALLY_BITS), np.uint32)

    def tally(at: int) -> bool:
        return kernels.tally_scores(bits[parts[at]], positive[parts[at]], seen[at], sizes[at])

    if not all(map_parts(tally, range(len(parts)))):
        return None
    used = np.flatnonzero(sizes != 0)
    distinct = seen.take(used >> 1).view(scores.dtype)
    if not np.isfinite(distinct).all():
        return None
    # Each entry becomes one row, whose weight is its size.
    entries = Samples(used & 1 == 1, distinct, sizes.take(used).astype(np.float64))
    thresholds, tps, fps, _ = Ordered(entries).counts()
    return Counts(thresholds, tps.astype(np.int64), fps.astype(np.int64), samples.bfloat16)
