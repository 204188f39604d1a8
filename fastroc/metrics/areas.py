"""Areas under the ROC and precision-recall curves."""

from typing import Any

from fastroc._engine import binary
from fastroc._inputs.positives import greater_of_two, named_of_two
from fastroc._inputs.samples import check_samples
from fastroc._warnings import warn


def roc_auc_score(
    y_true: Any, y_score: Any, *, sample_weight: Any = None, pos_label: Any = None
) -> float:
    """The area under the ROC curve."""
    samples = check_samples(y_true, y_score, sample_weight, pos_label, drop_in_rule=greater_of_two)
    area = binary.roc_auc(samples)
    if area != area:
        warn("Only one class is present in y_true, so its AUC is undefined.")
    return area


def average_precision_score(
    y_true: Any, y_score: Any, *, pos_label: Any = 1, sample_weight: Any = None
) -> float:
    """The step sum under the precision-recall curve."""
    samples = check_samples(y_true, y_score, sample_weight, pos_label, drop_in_rule=named_of_two)
    area = binary.average_precision(samples)
    if area != area:
        warn("y_true has no positive row, so its average precision is set to 0.", UserWarning)
        return 0.0
    return area
