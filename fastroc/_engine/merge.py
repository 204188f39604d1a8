"""The counts of several sets of rows, as the counts of their union."""

from collections.abc import Sequence

import numpy as np

from fastroc._engine.counts import Counts
from fastroc._inputs.batches import common_score_type


def merge_counts(parts: Sequence[Counts]) -> Counts:
    """The result is weighted if any part is, and its thresholds hold every part's exactly."""
    if len(parts) == 1:
        return parts[0]
    dtype = common_score_type([part.thresholds for part in parts])
    scores = np.concatenate([part.thresholds for part in parts], dtype=dtype, casting="unsafe")
    # A stable sort finds the parts as sorted runs, and only merges them.
    order = np.argsort(scores, kind="stable")[::-1]
    scores = scores[order]
    ends = np.flatnonzero(np.append(scores[:-1] != scores[1:], True))

    def merged(totals: list[np.ndarray]) -> np.ndarray:
        return np.concatenate([np.diff(total, prepend=0) for total in totals])[order].cumsum()[ends]

    tps, fps = merged([part.tps for part in parts]), merged([part.fps for part in parts])
    return Counts(scores[ends], tps, fps, all(part.bfloat16 for part in parts))
