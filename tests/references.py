"""Slow, plainly right versions of what the engine computes."""

from fractions import Fraction

import numpy as np


def naive_auc(y, s, w=None):
    """Every pair compared, in exact arithmetic."""
    weights = [1] * len(y) if w is None else [Fraction(x) for x in np.asarray(w).tolist()]
    rows = list(zip(np.asarray(y).tolist(), np.asarray(s).tolist(), weights, strict=True))
    positives = [(score, weight) for label, score, weight in rows if label == 1]
    negatives = [(score, weight) for label, score, weight in rows if label != 1]
    won = sum(u * v * (2 * (a > b) + (a == b)) for a, u in positives for b, v in negatives)
    pairs = sum(u for _, u in positives) * sum(v for _, v in negatives)
    return float(Fraction(won) / (2 * pairs)) if pairs else float("nan")


def searched_auc(y, s):
    """The exact pair count by binary search, for inputs too long for `naive_auc`."""
    if s.dtype == np.float16:  # With AVX-512, NumPy can leave long float16 arrays out of order.
        s = s.astype(np.float32)
    negatives, positives = np.sort(s[y != 1]), np.sort(s[y == 1])
    won = sum(int(np.searchsorted(negatives, positives, side).sum()) for side in ("left", "right"))
    return won / (2 * len(positives) * len(negatives))
