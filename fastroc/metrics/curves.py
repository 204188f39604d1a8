"""Curves from labels and scores, as in `sklearn.metrics`.

Labels, scores and weights have shape (n,). `pos_label` is needed unless the labels are bool,
{0, 1} or {-1, 1}.
"""

from typing import Any

import numpy as np

from fastroc._engine import binary
from fastroc._engine.counts import Counts, Stretches
from fastroc._inputs.curves import check_points, check_two_classes, one_against_another
from fastroc._inputs.options import check_flag
from fastroc._inputs.positives import Rule, one_against_rest
from fastroc._inputs.samples import Samples, check_samples
from fastroc._inputs.tracing import untraced
from fastroc._warnings import warn
from fastroc.results import curves


@untraced
def roc_curve(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = True,
) -> curves.RocCurve:
    """`(fpr, tpr, thresholds)`: float64 arrays of one length, from an infinite threshold down.

    `drop_intermediate` leaves out points that lie halfway between their neighbours. The rate of
    an absent class is NaN, with a warning.

    >>> fpr, tpr, thresholds = roc_curve([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
    >>> fpr.tolist(), tpr.tolist()
    ([0.0, 0.0, 0.5, 0.5, 1.0], [0.0, 0.5, 0.5, 1.0, 1.0])
    """
    check_flag("drop_intermediate", drop_intermediate)
    counts = binary.count_stretches(_check(y_true, y_score, sample_weight, pos_label))
    _warn_of_absent_class(counts)
    return curves.roc_curve(counts, drop_intermediate)


@untraced
def precision_recall_curve(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = False,
) -> curves.PrecisionRecallCurve:
    """`(precision, recall, thresholds)`, from the lowest threshold up.

    The rates end with one more point than there are thresholds: precision 1 at recall 0.
    `drop_intermediate` leaves out points with the same recall as both neighbours. With no
    positive row, recall is set to 1, with a warning.

    >>> precision, recall, thresholds = precision_recall_curve([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
    >>> recall.tolist(), thresholds.tolist()
    ([1.0, 1.0, 0.5, 0.5, 0.0], [0.1, 0.4, 0.6, 0.8])
    """
    check_flag("drop_intermediate", drop_intermediate)
    counts = binary.count_stretches(_check(y_true, y_score, sample_weight, pos_label))
    curve = curves.precision_recall_curve(counts, drop_intermediate)
    if not counts.positives:
        warn("No positive class found in y_true, so recall is set to 1 throughout.", UserWarning)
        curve.recall[:-1] = 1
    return curve


@untraced
def det_curve(
    y_true: Any,
    y_score: Any,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = False,
) -> curves.DetCurve:
    """`(fpr, fnr, thresholds)`: the two error rates, as float64 arrays of one length.

    Thresholds rise from the last that misses no positive to the first that flags no negative,
    which may be infinite. `y_true` must have exactly two classes.

    >>> fpr, fnr, thresholds = det_curve([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
    >>> fpr.tolist(), fnr.tolist(), thresholds.tolist()
    ([0.5, 0.5, 0.0], [0.0, 0.5, 0.5], [0.4, 0.6, 0.8])
    """
    check_flag("drop_intermediate", drop_intermediate)
    counts = binary.threshold_counts(
        _check(y_true, y_score, sample_weight, pos_label, one_against_another)
    )
    if not (counts.positives and counts.negatives):
        check_two_classes(y_true)  # A class that has only zero weights is no error.
        _warn_of_absent_class(counts)
    return curves.det_curve(counts, drop_intermediate)


@untraced
def confusion_matrix_at_thresholds(
    y_true: Any, y_score: Any, *, pos_label: Any = None, sample_weight: Any = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """`(tns, fps, fns, tps, thresholds)`: float64 counts at each distinct score, highest first.

    >>> tns, fps, fns, tps, thresholds = confusion_matrix_at_thresholds([0, 1, 1], [1, 1, 2])
    >>> fps.tolist(), tps.tolist(), thresholds.tolist()
    ([0.0, 1.0], [1.0, 2.0], [2, 1])
    """
    counts = binary.threshold_counts(_check(y_true, y_score, sample_weight, pos_label))
    fps, tps = counts.fps.astype(np.float64, copy=False), counts.tps.astype(np.float64, copy=False)
    return counts.negatives - fps, fps, counts.positives - tps, tps, counts.thresholds


@untraced
def auc(x: Any, y: Any) -> float:
    """The area under the straight lines through the points. `x` must only rise or only fall.

    For labels and scores, `roc_auc_score` is quicker than this on a curve.

    >>> auc([0, 0.5, 1], [0, 1, 1])
    0.75
    """
    widths, heights = check_points(x, y)
    return float(((heights[1:] + heights[:-1]) * widths).sum()) / 2


def _check(
    y_true: Any, y_score: Any, sample_weight: Any, pos_label: Any, rule: Rule = one_against_rest
) -> Samples:
    return check_samples(
        y_true, y_score, sample_weight, pos_label, drop_in_rule=rule, sort_next=True
    )


def _warn_of_absent_class(counts: Counts | Stretches) -> None:
    if not counts.negatives:
        warn("No negative samples in y_true, so the false positive rate is undefined.")
    if not counts.positives:
        warn("No positive samples in y_true, so the rates of positives are undefined.")
