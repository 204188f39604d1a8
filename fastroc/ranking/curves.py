"""Curves from labels and scores, as in `sklearn.metrics`, and the area under any curve."""

from typing import Any

import numpy as np

from fastroc._engine import binary
from fastroc._engine.counts import ChunkedCounts, Counts
from fastroc._inputs.arrays import as_array, as_column
from fastroc._inputs.classes import encode_labels
from fastroc._inputs.errors import check_flag
from fastroc._inputs.lazy import compute_together
from fastroc._inputs.numbers import check_scores
from fastroc._inputs.positives import (
    Rule,
    one_against_another,
    one_against_rest,
)
from fastroc._inputs.samples import Samples, check_samples
from fastroc._inputs.tracing import untraced
from fastroc._types import ArrayLike
from fastroc._warnings import warn
from fastroc.ranking import curve_points


@untraced
def roc_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: object = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = True,
) -> curve_points.RocCurve:
    """The false and true positive rates at each threshold.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Binary labels.
    y_score : array-like of shape (n,)
        Scores, higher for the positive class.
    pos_label : label, optional
        The positive class. Needed unless labels are bool, {0, 1} or {-1, 1}.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    drop_intermediate : bool
        Leave out points that lie halfway between their neighbours.

    Returns
    -------
    RocCurve
        `(fpr, tpr, thresholds)`: float64 arrays of one length, from an infinite threshold down. The
        rate of an absent class is NaN, with a warning.

    Examples
    --------
    >>> fpr, tpr, thresholds = roc_curve([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
    >>> fpr.tolist(), tpr.tolist()
    ([0.0, 0.0, 0.5, 0.5, 1.0], [0.0, 0.5, 0.5, 1.0, 1.0])
    """
    check_flag("drop_intermediate", drop_intermediate)
    counts = binary.chunked_counts(_check_curve_samples(y_true, y_score, sample_weight, pos_label))
    _warn_of_absent_class(counts)
    return curve_points.roc_curve(counts, drop_intermediate)


@untraced
def precision_recall_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: object = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = False,
) -> curve_points.PrecisionRecallCurve:
    """Precision and recall at each threshold.

    With no positive row, recall is set to 1, with a warning.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Binary labels.
    y_score : array-like of shape (n,)
        Scores, higher for the positive class.
    pos_label : label, optional
        The positive class. Needed unless labels are bool, {0, 1} or {-1, 1}.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    drop_intermediate : bool
        Leave out points with the same recall as both neighbours.

    Returns
    -------
    PrecisionRecallCurve
        `(precision, recall, thresholds)`, from the lowest threshold up. The rates end with a point
        that has no threshold: precision 1 at recall 0.

    Examples
    --------
    >>> precision, recall, thresholds = precision_recall_curve([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
    >>> recall.tolist(), thresholds.tolist()
    ([1.0, 1.0, 0.5, 0.5, 0.0], [0.1, 0.4, 0.6, 0.8])
    """
    check_flag("drop_intermediate", drop_intermediate)
    counts = binary.chunked_counts(_check_curve_samples(y_true, y_score, sample_weight, pos_label))
    curve = curve_points.precision_recall_curve(counts, drop_intermediate)
    if not counts.positives:
        warn("No positive class found in y_true, so recall is set to 1 throughout.", UserWarning)
        curve.recall[:-1] = 1
    return curve


@untraced
def det_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    pos_label: object = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = False,
) -> curve_points.DetCurve:
    """The two error rates at each threshold: the detection error tradeoff.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Labels of exactly two classes.
    y_score : array-like of shape (n,)
        Scores, higher for the positive class.
    pos_label : label, optional
        The positive class. Needed unless labels are bool, {0, 1} or {-1, 1}.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    drop_intermediate : bool
        Leave out points with the same recall as both neighbours.

    Returns
    -------
    DetCurve
        `(fpr, fnr, thresholds)`: float64 arrays of one length. Thresholds rise from the last that
        misses no positive to the first that flags no negative, which may be infinite.

    Examples
    --------
    >>> fpr, fnr, thresholds = det_curve([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
    >>> fpr.tolist(), fnr.tolist(), thresholds.tolist()
    ([0.5, 0.5, 0.0], [0.0, 0.5, 0.5], [0.4, 0.6, 0.8])
    """
    check_flag("drop_intermediate", drop_intermediate)
    counts = binary.threshold_counts(
        _check_curve_samples(y_true, y_score, sample_weight, pos_label, one_against_another)
    )
    if not (counts.positives and counts.negatives):
        _check_two_classes(y_true)  # A class that has only zero weights is no error.
        _warn_of_absent_class(counts)
    return curve_points.det_curve(counts, drop_intermediate)


@untraced
def confusion_matrix_at_thresholds(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: object = None,
    sample_weight: ArrayLike | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The four confusion counts at each distinct score.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Binary labels.
    y_score : array-like of shape (n,)
        Scores, higher for the positive class.
    pos_label : label, optional
        The positive class. Needed unless labels are bool, {0, 1} or {-1, 1}.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.

    Returns
    -------
    tns, fps, fns, tps : ndarray of float64
        The counts, or sums of weights, of predicting positive where `score >= threshold`.
    thresholds : ndarray
        The distinct scores, highest first.

    Examples
    --------
    >>> tns, fps, fns, tps, thresholds = confusion_matrix_at_thresholds([0, 1, 1], [1, 1, 2])
    >>> fps.tolist(), tps.tolist(), thresholds.tolist()
    ([0.0, 1.0], [1.0, 2.0], [2, 1])
    """
    counts = binary.threshold_counts(
        _check_curve_samples(y_true, y_score, sample_weight, pos_label)
    )
    fps, tps = counts.fps.astype(np.float64, copy=False), counts.tps.astype(np.float64, copy=False)
    return counts.negatives - fps, fps, counts.positives - tps, tps, counts.thresholds


@untraced
def auc(x: ArrayLike, y: ArrayLike) -> float:
    """The area under the straight lines through the points.

    For labels and scores, `roc_auc_score` is quicker than this on a curve.

    Parameters
    ----------
    x : array-like of shape (n,)
        Two or more positions, which only rise or only fall.
    y : array-like of shape (n,)
        The height at each position.

    Returns
    -------
    float
        The area, by the trapezoidal rule.

    Examples
    --------
    >>> auc([0, 0.5, 1], [0, 1, 1])
    0.75
    """
    widths, heights = _check_points(x, y)
    return float(((heights[1:] + heights[:-1]) * widths).sum()) / 2


def _check_curve_samples(
    y_true: ArrayLike,
    y_score: ArrayLike,
    sample_weight: ArrayLike | None,
    pos_label: object,
    rule: Rule = one_against_rest,
) -> Samples:
    return check_samples(
        y_true, y_score, sample_weight, pos_label, drop_in_rule=rule, sort_next=True
    )


def _warn_of_absent_class(counts: Counts | ChunkedCounts) -> None:
    if not counts.negatives:
        warn("No negative samples in y_true, so the false positive rate is undefined.")
    if not counts.positives:
        warn("No positive samples in y_true, so the rates of positives are undefined.")


def _check_two_classes(y_true: ArrayLike) -> None:
    if len(encode_labels(y_true)[0]) < 2:
        raise ValueError("Only one class is present in y_true. A DET curve needs rows of both.")


def _check_points(x: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The absolute steps of `x`, which must be monotonic, and `y` as a flat array."""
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
