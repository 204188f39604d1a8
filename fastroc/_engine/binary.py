"""What the engine can tell of one column of scores. Areas are NaN where undefined."""

import numpy as np

from fastroc._engine.areas import average_precision_of, roc_auc_of
from fastroc._engine.counts import Counts
from fastroc._inputs.samples import Samples


def roc_auc(samples: Samples) -> float:
    return roc_auc_of(threshold_counts(samples))


def average_precision(samples: Samples) -> float:
    return average_precision_of(threshold_counts(samples))


def threshold_counts(samples: Samples) -> Counts:
    return ranked_counts(samples)[0]


def ranked_counts(samples: Samples) -> tuple[Counts, np.ndarray]:
    """The counts, and for each row the uint32 index of its score among their thresholds."""
    distinct, codes = np.unique(samples.scores, return_inverse=True)
    ranks = len(distinct) - 1 - codes
    tps, fps = (
        np.bincount(
            ranks[rows], None if samples.weights is None else samples.weights[rows], len(distinct)
        ).cumsum(dtype=np.int64 if samples.weights is None else np.float64)
        for rows in (samples.positive, ~samples.positive)
    )
    return Counts(distinct[::-1].copy(), tps, fps, samples.bfloat16), ranks.astype(np.uint32)
