"""The counts of several sets of rows, as the counts of their union."""

from collections.abc import Sequence

import numpy as np

from fastroc._engine.binary import ranked_counts
from fastroc._engine.counts import Counts
from fastroc._inputs.batches import common_score_type
from fastroc._inputs.samples import Samples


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
