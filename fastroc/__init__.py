"""Exact ROC curves, AUC and threshold metrics, fast."""

from fastroc._threads import threads
from fastroc._warnings import UndefinedMetricWarning
from fastroc.metrics.areas import average_precision_score, roc_auc_score

__version__ = "0.1.0"

__all__ = [
    "UndefinedMetricWarning",
    "average_precision_score",
    "roc_auc_score",
    "threads",
]
