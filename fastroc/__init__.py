"""Exact ROC curves, AUC and threshold metrics, fast."""

from fastroc._threads import threads
from fastroc._warnings import UndefinedMetricWarning
from fastroc.metrics.agreement import (
    accuracy_score,
    balanced_accuracy_score,
    confusion_matrix,
    matthews_corrcoef,
)
from fastroc.metrics.areas import average_precision_score, roc_auc_score
from fastroc.metrics.class_rates import (
    f1_score,
    false_positive_rate,
    fbeta_score,
    precision_recall_fscore_support,
    precision_score,
    recall_score,
    specificity_score,
)

__version__ = "0.1.0"

__all__ = [
    "UndefinedMetricWarning",
    "accuracy_score",
    "average_precision_score",
    "balanced_accuracy_score",
    "confusion_matrix",
    "f1_score",
    "false_positive_rate",
    "fbeta_score",
    "matthews_corrcoef",
    "precision_recall_fscore_support",
    "precision_score",
    "recall_score",
    "roc_auc_score",
    "specificity_score",
    "threads",
]
