"""AUC and average precision of threshold counts. Both are NaN where undefined."""

import math

import numpy as np

from fastroc._engine.counts import Counts


def auc_of_pairs(twice_won: int, positives: int, negatives: int) -> float:
    """Unweighted AUC. A tied pair adds 1 to `twice_won`, and a pair in the right order 2."""
    return twice_won / (2 * positives * negatives) if positives and negatives else math.nan


def roc_auc_of(counts: Counts) -> float:
    if not (counts.positives and counts.negatives):
        return math.nan
    tps, fps = np.append(0, counts.tps), np.append(0, counts.fps)
    won = (np.diff(fps) @ (tps[1:] + tps[:-1])).item()
    return won / (won + (np.diff(tps) @ (fps[1:] + fps[:-1])).item())


def average_precision_of(counts: Counts) -> float:
    if not counts.positives:
        return math.nan
    precision = counts.tps / (counts.tps + counts.fps)
    return min(1.0, float(np.diff(counts.tps, prepend=0) @ precision / counts.positives))
