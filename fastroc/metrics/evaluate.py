"""Sort once, then ask anything."""

from typing import Any

from fastroc._engine import binary, device
from fastroc._inputs.samples import check_samples
from fastroc._inputs.tracing import untraced
from fastroc.results.evaluation import Evaluation


@untraced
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
    given = y_true, y_score, sample_weight, pos_label
    counts = device.attempt(device.threshold_counts, *given, flatten=True)
    if counts is None:
        counts = binary.threshold_counts(check_samples(*given, flatten=True, sort_next=True))
    return Evaluation(counts)
