"""The functions of `binary` for tensors, sorted and counted where they lie by PyTorch.

CUDA has no integer dot product, so sums of products are spelled out.
"""

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from fastroc._engine.counts import Counts, auc_of_pairs
from fastroc._inputs.arrays import as_array, is_bfloat16, is_out_of_memory
from fastroc._inputs.tensors import DeviceSamples, device_samples


def attempt[Result](
    measure: Callable[[DeviceSamples], Result],
    y_true: Any,
    y_score: Any,
    sample_weight: Any,
    pos_label: Any,
    *,
    flatten: bool = False,
) -> Result | None:
    """One of the functions below, or None if the input is not for a GPU or does not fit in it."""
    if type(y_score) is np.ndarray:
        return None
    try:
        samples = device_samples(y_true, y_score, sample_weight, pos_label, flatten=flatten)
        return None if samples is None else measure(samples)
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        return None  # The traceback, and with it the work arrays, are freed before the host's turn.


def roc_auc(samples: DeviceSamples) -> float:
    _, tps, fps = _counts_from_zero(samples)
    if samples.weights is None:
        return auc_of_pairs(*_fetch(_twice_u(tps, fps), tps[-1], fps[-1]))
    # Shares of each class cannot overflow, and are NaN if the class is absent.
    tps, fps = tps / tps[-1], fps / fps[-1]
    won, lost = _fetch(_twice_u(tps, fps), _twice_u(fps, tps))
    return won / (won + lost)


def average_precision(samples: DeviceSamples) -> float:
    _, tps, fps = _counts_from_zero(samples)
    gains, tps, fps = _gains(tps).double(), tps[1:].double(), fps[1:]
    # Term by term the first sum is at most the second, so the quotient cannot pass 1.
    area, positives = _fetch((gains * (tps / (tps + fps))).sum(), gains.sum())
    return area / positives if positives else math.nan


def threshold_counts(samples: DeviceSamples) -> Counts:
    scores, *totals = _counts_from_zero(samples)
    thresholds = as_array(scores, "y_score") + 0  # Adding 0 turns -0.0 into 0.0.
    tps, fps = (total[1:].numpy(force=True) for total in totals)
    if samples.weights is not None:
        tps, fps = np.maximum.accumulate(tps), np.maximum.accumulate(fps)  # See `_gains`.
    return Counts(thresholds, tps, fps, is_bfloat16(scores))


def _counts_from_zero(samples: DeviceSamples) -> tuple[Any, Any, Any]:
    """The arrays of `Counts` on the device, with a 0 before `tps` and `fps`."""
    torch = sys.modules["torch"]
    scores, order = samples.scores.sort(descending=True)
    positive = samples.positive[order]
    is_edge = positive.new_ones(len(scores) + 1)
    is_edge[1:-1] = scores[1:] != scores[:-1]
    rows_above = is_edge.nonzero()[:, 0]
    tps = _running_total(positive, torch.int64)[rows_above]
    fps = rows_above - tps
    if samples.weights is not None:
        # Each class is summed alone, so that its total stays put across the other's rows.
        weights = samples.weights[order]
        tps = _running_total(weights[positive], torch.float64)[tps]
        fps = _running_total(weights[~positive], torch.float64)[fps]
    return scores[rows_above[:-1]], tps, fps


def _running_total(values: Any, dtype: Any) -> Any:
    sums = values.cumsum(0, dtype=dtype)
    return sys.modules["torch"].cat([sums.new_zeros(1), sums])


def _gains(totals: Any) -> Any:
    # A GPU adds floats in a tree, so a running total can fall by a rounding error.
    return totals.diff().clamp_(min=0)


def _twice_u(winners: Any, losers: Any) -> Any:
    return (_gains(losers) * (winners[1:] + winners[:-1])).sum()


def _fetch(*sums: Any) -> list[Any]:
    """Python numbers, in one transfer."""
    return sys.modules["torch"].stack(sums).tolist()
