"""Exact ROC curves, AUC and threshold metrics, fast."""

from fastroc._threads import threads
from fastroc._warnings import UndefinedMetricWarning
from fastroc.inference.delong import compare, delong_test
from fastroc.inference.resampling import bootstrap, bootstrap_difference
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
from fastroc.metrics.curves import (
    auc,
    confusion_matrix_at_thresholds,
    det_curve,
    precision_recall_curve,
    roc_curve,
)
from fastroc.metrics.evaluate import evaluate
from fastroc.metrics.groups import roc_auc_by_group
from fastroc.results.comparison import Comparison
from fastroc.results.confusion import Confusion
from fastroc.results.evaluation import Evaluation
from fastroc.results.groups import GroupAUCs
from fastroc.results.interval import Interval
from fastroc.results.paired import PairedTest
from fastroc.streaming.accumulator import Accumulator
from fastroc.streaming.one_vs_rest import OneVsRestAccumulator
from fastroc.streaming.per_class import OneVsRestEvaluation

__version__ = "0.1.0"

__all__ = [
    "Accumulator",
    "Comparison",
    "Confusion",
    "Evaluation",
    "GroupAUCs",
    "Interval",
    "OneVsRestAccumulator",
    "OneVsRestEvaluation",
    "PairedTest",
    "UndefinedMetricWarning",
    "accuracy_score",
    "auc",
    "average_precision_score",
    "balanced_accuracy_score",
    "bootstrap",
    "bootstrap_difference",
    "compare",
    "confusion_matrix",
    "confusion_matrix_at_thresholds",
    "delong_test",
    "det_curve",
    "evaluate",
    "f1_score",
    "false_positive_rate",
    "fbeta_score",
    "matthews_corrcoef",
    "precision_recall_curve",
    "precision_recall_fscore_support",
    "precision_score",
    "recall_score",
    "roc_auc_by_group",
    "roc_auc_score",
    "roc_curve",
    "specificity_score",
    "threads",
]
