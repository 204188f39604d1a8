"""Exact ROC curves, AUC and threshold metrics, fast."""

from fastroc import _moved
from fastroc._threads import threads
from fastroc._warnings import UndefinedMetricWarning
from fastroc.inference.bootstrap import bootstrap, bootstrap_difference
from fastroc.inference.comparison import Comparison, compare
from fastroc.inference.delong import delong_interval, delong_test, delong_test_unpaired
from fastroc.labels.agreement import (
    accuracy_score,
    balanced_accuracy_score,
    cohen_kappa_score,
    confusion_matrix,
    matthews_corrcoef,
    multilabel_confusion_matrix,
)
from fastroc.labels.class_rates import (
    false_positive_rate,
    precision_score,
    recall_score,
    specificity_score,
)
from fastroc.labels.f_scores import (
    f1_score,
    fbeta_score,
    jaccard_score,
    precision_recall_fscore_support,
)
from fastroc.labels.report import classification_report
from fastroc.ranking.areas import average_precision_score, roc_auc_score
from fastroc.ranking.columns import roc_auc_by_column
from fastroc.ranking.confusion import BestConfusion, Confusion
from fastroc.ranking.curve_points import DetCurve, PrecisionRecallCurve, RocCurve
from fastroc.ranking.curves import (
    auc,
    confusion_matrix_at_thresholds,
    det_curve,
    precision_recall_curve,
    roc_curve,
)
from fastroc.ranking.differences import PairedTest
from fastroc.ranking.evaluation import Evaluation, evaluate
from fastroc.ranking.groups import GroupAUCs, roc_auc_by_group
from fastroc.ranking.interval import Interval
from fastroc.ranking.probabilities import Calibration
from fastroc.ranking.probability_metrics import brier_score_loss, calibration_curve, log_loss
from fastroc.ranking.slices import GroupEvaluations, evaluate_by_group
from fastroc.ranking.top_k import top_k_accuracy_score
from fastroc.streaming.accumulator import Accumulator
from fastroc.streaming.one_vs_rest import OneVsRestAccumulator
from fastroc.streaming.per_class import OneVsRestEvaluation

__version__ = "0.2.0"

__all__ = [
    "Accumulator",
    "BestConfusion",
    "Calibration",
    "Comparison",
    "Confusion",
    "DetCurve",
    "Evaluation",
    "GroupAUCs",
    "GroupEvaluations",
    "Interval",
    "OneVsRestAccumulator",
    "OneVsRestEvaluation",
    "PairedTest",
    "PrecisionRecallCurve",
    "RocCurve",
    "UndefinedMetricWarning",
    "accuracy_score",
    "auc",
    "average_precision_score",
    "balanced_accuracy_score",
    "bootstrap",
    "bootstrap_difference",
    "brier_score_loss",
    "calibration_curve",
    "classification_report",
    "cohen_kappa_score",
    "compare",
    "confusion_matrix",
    "confusion_matrix_at_thresholds",
    "delong_interval",
    "delong_test",
    "delong_test_unpaired",
    "det_curve",
    "evaluate",
    "evaluate_by_group",
    "f1_score",
    "false_positive_rate",
    "fbeta_score",
    "jaccard_score",
    "log_loss",
    "matthews_corrcoef",
    "multilabel_confusion_matrix",
    "precision_recall_curve",
    "precision_recall_fscore_support",
    "precision_score",
    "recall_score",
    "roc_auc_by_column",
    "roc_auc_by_group",
    "roc_auc_score",
    "roc_curve",
    "specificity_score",
    "threads",
    "top_k_accuracy_score",
]

_moved.publish(__name__)
_moved.alias_old_modules()
