"""Sort once, then ask anything."""

from typing import Any

from fastroc._engine import binary, device
from fastroc._inputs.samples import check_samples
from fastroc._inputs.tensors import device_samples
from fastroc.results.evaluation import Evaluation


def evaluate(
    y_true: Any, y_score: Any, sample_weight: Any = None, pos_label: Any = None
) -> Evaluation:
    """Sort the scores once, for any number of questions about areas, curves and thresholds.

    `y_true`, `y_score` and `sample_weight` have one shape: (n,), or any other such as (N, H, W)
    masks. Labels are bool, {0, 1} or {-1, 1}, or two values of which `pos_label` names one.
    A higher score means positive.

    >>> ev = evaluate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
    >>> ev.roc_auc, ev.at(0.5).recall, ev.best("f1").threshold
    (0.75, 0.5, 0.4)
    """
    if on_gpu := device_samples(y_true, y_score, sample_weight, pos_label, flatten=True):
        return Evaluation(device.threshold_counts(on_gpu))
    samples = check_samples(y_true, y_score, sample_weight, pos_label, flatten=True, sort_next=True)
    return Evaluation(binary.threshold_counts(samples))
