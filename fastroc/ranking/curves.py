"""Curves from labels and scores, as in `sklearn.metrics`.

Labels, scores and weights have shape (n,). `pos_label` is needed unless the labels are bool,
{0, 1} or {-1, 1}.
"""

from typing import Any

import numpy as np

from fastroc._engine import binary
from fastroc._engine.counts import ChunkedCounts, Counts
from fastroc._inputs.arrays import as_array, as_column
from fastroc._inputs.classes import encode_labels
from fastroc._inputs.errors import check_flag
from fastroc._inputs.lazy import compute_together
from fastroc._inputs.numbers import check_scores
from fastroc._inputs.positives import Rule, TooManyClassesError, one_against_rest
from fastroc._inputs.samples import Samples, check_samples
from fastroc._inputs.tracing import untraced
from fastroc._warnings import warn
from fastroc.ranking import curve_points


@untraced
def roc_curve(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = True,
) -> curve_points.RocCurve:
    """`(fpr, tpr, thresholds)`: float64 arrays of one length, from an infinite threshold down.

    `drop_intermediate` leaves out points that lie halfway between their neighbours. The rate of
    an absent class is NaN, with a warning.

    >>> fpr, tpr, thresholds = roc_curve([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
    >>> fpr.tolist(), tpr.tolist()
    ([0.0, 0.0, 0.5, 0.5, 1.0], [0.0, 0.5, 0.5, 1.0, 1.0])
    """
    check_flag("drop_intermediate", drop_intermediate)
    counts = binary.chunked_counts(_check(y_true, y_score, sample_weight, pos_label))
    _warn_of_absent_class(counts)
    return curve_points.roc_curve(counts, drop_intermediate)


@untraced
def precision_recall_curve(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = False,
) -> curve_points.PrecisionRecallCurve:
    """`(precision, recall, thresholds)`, from the lowest threshold up.

    The rates end with one more point than there are thresholds: precision 1 at recall 0.
    `drop_intermediate` leaves out points with the same recall as both neighbours. With no
    positive row, recall is set to 1, with a warning.

    >>> precision, recall, thresholds = precision_recall_curve([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
    >>> recall.tolist(), thresholds.tolist()
    ([1.0, 1.0, 0.5, 0.5, 0.0], [0.1, 0.4, 0.6, 0.8])
    """
    check_flag("drop_intermediate", drop_intermediate)
    counts = binary.chunked_counts(_check(y_true, y_score, sample_weight, pos_label))
    curve = curve_points.precision_recall_curve(counts, drop_intermediate)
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
) -> curve_points.DetCurve:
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
    return curve_points.det_curve(counts, drop_intermediate)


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


def _warn_of_absent_class(counts: Counts | ChunkedCounts) -> None:
    if not counts.negatives:
        warn("No negative samples in y_true, so the false positive rate is undefined.")
    if not counts.positives:
        warn("No positive samples in y_true, so the rates of positives are undefined.")


def one_against_another(classes: list[Any], pos_label: Any) -> Any:
    """The rule of `det_curve`, which takes no third class."""
    if len(classes) > 2:
        raise TooManyClassesError
    return one_against_rest(classes, pos_label)


def check_two_classes(y_true: Any) -> None:
    if len(encode_labels(y_true)[0]) < 2:
        raise ValueError("Only one class is present in y_true. A DET curve needs rows of both.")


def check_points(x: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The steps between the `x`, which go one way, made positive; and the flat `y`."""
    x, y = compute_together(x, y)
    xs, ys = _coordinates(x, "x"), _coordinates(y, "y")
    if len(xs) != len(ys):
        raise ValueError(
            f"x has {len(xs)} points but y has {len(ys)}. Their lengths must be equal."
        )
    if len(xs) < 2:
        raise ValueError(f"An area needs at least 2 points; got {len(xs)}.")
    ahead, behind = xs[1:], xs[:-1]
    if (falls := ahead < behind).any():
        if not (holds := ahead <= behind).all():
            turn = max(np.argmax(falls), np.argmin(holds)) + 1
            raise ValueError(
                f"x is neither increasing nor decreasing: it turns at position {turn}. Sort the "
                "points by x. For labels and scores, use roc_auc_score."
            )
        ahead, behind = behind, ahead
    if xs.dtype.kind == "f":
        return _as_floats(ahead) - _as_floats(behind), _as_floats(ys)
    # Unsigned differences are exact, where floats would round large integers such as timestamps.
    return _as_floats(ahead.astype(np.uint64) - behind.astype(np.uint64)), _as_floats(ys)


def _coordinates(values: Any, name: str) -> np.ndarray:
    column = as_column(as_array(values, name), name)
    return column if column.dtype.kind in "fiub" else check_scores(column, name)


def _as_floats(values: np.ndarray) -> np.ndarray:
    """Float32 stays, as in scikit-learn. Integers and float16 could overflow."""
    return values if values.dtype.char in "fdg" else values.astype(np.float64)
