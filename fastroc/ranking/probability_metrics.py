"""Losses and calibration of predicted probabilities, as drop-ins for scikit-learn's."""

import math
from typing import Any, Literal

import numpy as np

from fastroc._inputs.classes import encode_labels
from fastroc._inputs.columns import positive_cells
from fastroc._inputs.errors import check_choice, check_flag
from fastroc._inputs.positives import one_against_another
from fastroc._inputs.tracing import untraced
from fastroc._kernels.losses import GRID_STEPS, add_to_bins, split_rows, sum_losses
from fastroc._types import ArrayLike, FloatArray
from fastroc._warnings import warn
from fastroc.labels.checks import check_whole_number
from fastroc.ranking.row_passes import BLOCK_CELLS, ScoredRows, map_blocks, read_rows


@untraced
def log_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike | None = None,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    y_pred: ArrayLike | Literal["deprecated"] = "deprecated",
) -> float:
    """The cross-entropy: the mean of -log(p), where p is the probability of a row's own class.

    To keep the loss finite, p is clipped to [eps, 1 - eps], with the eps of its dtype.

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, k)
        Labels, or a matrix of 0 and 1.
    y_proba : array-like of shape (n,) or (n, k)
        The probability of the greater of two labels, or of each class in sorted order.
    normalize : bool
        If false, give the sum.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    labels : array-like, optional
        All the classes, if `y_true` lacks some.
    y_pred : array-like, optional
        The name of `y_proba` before scikit-learn 1.9. It gives a `FutureWarning`.

    Returns
    -------
    float
        In nats. Lower is better.

    Examples
    --------
    >>> round(log_loss([0, 1, 1], [0.2, 0.9, 0.5]), 4)
    0.3406
    """
    check_flag("normalize", normalize)
    if not (isinstance(y_pred, str) and y_pred == "deprecated"):
        if y_proba is not None:
            raise ValueError("y_pred is an older name of y_proba. Pass y_proba alone.")
        warn("y_pred is an older name of y_proba. Use that instead.", FutureWarning)
        y_proba = y_pred
    if y_proba is None:
        raise ValueError("log_loss needs the probabilities, y_proba.")
    rows = read_rows(y_true, y_proba, sample_weight, "y_proba")
    if rows.scores.ndim == 2 or rows.has_label_matrix:
        total = _loss_of_classes(rows, labels, logarithmic=True)
    else:
        total = _loss_of_two(rows, _greater_class(rows, labels), logarithmic=True)
    return total / _total_weight(rows) if normalize else total


@untraced
def brier_score_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: object = None,
    labels: ArrayLike | None = None,
    scale_by_half: bool | Literal["auto"] = "auto",
) -> float:
    """The Brier score: the squared errors of all classes' probabilities, averaged over the rows.

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, k)
        Labels, or a matrix of 0 and 1.
    y_proba : array-like of shape (n,) or (n, k)
        The probability of the positive class, or of each class in sorted order.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    pos_label : label, optional
        For one probability a row. By default 1 of {0, 1} or {-1, 1}, else the greater number.
    labels : array-like, optional
        All the classes of a matrix of probabilities, if `y_true` lacks some.
    scale_by_half : bool or "auto"
        Halve the score, so that it ends at 1 and not at 2. "auto" does so for two classes.

    Returns
    -------
    float
        0 for certain and right predictions. Lower is better.

    Examples
    --------
    >>> brier_score_loss([0, 1], [0.25, 0.5])
    0.15625
    """
    is_auto = isinstance(scale_by_half, str) and scale_by_half == "auto"
    if not (is_auto or isinstance(scale_by_half, bool | np.bool_)):
        raise ValueError(f"scale_by_half must be True, False or 'auto'; got {scale_by_half!r}.")
    rows = read_rows(y_true, y_proba, sample_weight, "y_proba")
    if rows.scores.ndim == 2:
        total = _loss_of_classes(rows, labels, logarithmic=False)
    else:  # The other class has the same error.
        positive = rows.positives(pos_label, _named_or_greater_number)
        total = 2 * _loss_of_two(rows, positive, logarithmic=False)
    halved = rows.classes == 2 if is_auto else scale_by_half
    return total / _total_weight(rows) / (2 if halved else 1)


@untraced
def calibration_curve(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    pos_label: object = None,
    n_bins: int | Literal["cube_root"] = 5,
    strategy: Literal["uniform", "quantile"] = "uniform",
) -> tuple[FloatArray, FloatArray]:
    """The share of positives against the mean probability, in bins of the probability.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Binary labels.
    y_prob : array-like of shape (n,)
        The probability of the positive class.
    pos_label : label, optional
        The positive class. Not needed for bool, {0, 1} or {-1, 1}.
    n_bins : int or "cube_root"
        How many bins, or the cube root of n rounded up. Each includes its upper edge.
    strategy : {"uniform", "quantile"}
        Bins of equal width, or of about equally many rows.

    Returns
    -------
    prob_true, prob_pred : ndarray
        The share and the mean of each bin that has rows, lowest first.

    Examples
    --------
    >>> calibration_curve([0, 1, 1, 1], [0.1, 0.3, 0.7, 0.9], n_bins=2)
    (array([0.5, 1. ]), array([0.2, 0.8]))
    """
    check_choice("strategy", strategy, ("uniform", "quantile"))
    rows = read_rows(y_true, y_prob, None, "y_prob")
    if isinstance(n_bins, str) and n_bins == "cube_root":
        n_bins = math.ceil(len(rows.scores) ** (1 / 3))
    bins = check_whole_number("n_bins", n_bins, 1)
    positive = rows.positives(pos_label, one_against_another)
    inner = np.linspace(0, 1, bins + 1)[1:-1]
    if strategy == "quantile" and bins > 1:
        # NumPy sorts with vectors, and then selects faster than it would have from the start.
        ordered = np.sort(rows.scores if rows.scores.dtype.kind == "f" else rows.scores * 1.0)
        if not 0 <= ordered[0] <= ordered[-1] <= 1:
            rows.refuse_improbable()
        inner = np.percentile(ordered, 100 * inner, overwrite_input=True)
    edges = inner.astype(np.float64, copy=False)
    first_bins = edges.searchsorted(np.arange(GRID_STEPS + 2) / GRID_STEPS).astype(np.uint64)

    def count(positive: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        sums = np.zeros((bins, 3))
        if not add_to_bins(positive, probabilities, edges, first_bins, sums):
            sums[0] = np.nan
        return sums

    columns = (positive, np.bool_), (rows.scores, rows.float_type)
    blocks = map_blocks(count, *columns, cells=max(BLOCK_CELLS, 32 * bins))
    negatives, positives, total = np.sum(blocks, axis=0).T
    if math.isnan(total[0]):
        rows.refuse_improbable()
    sizes = negatives + positives
    used = sizes > 0
    return positives[used] / sizes[used], total[used] / sizes[used]


def _named_or_greater_number(classes: list[Any], pos_label: object) -> object:
    if pos_label is None and not isinstance(classes[0], str | bytes) and classes not in ([0], [-1]):
        pos_label = classes[-1]
    return one_against_another(classes, pos_label)


def _greater_class(rows: ScoredRows, labels: ArrayLike | None) -> np.ndarray:
    """Which rows have the greater of exactly two classes."""
    if labels is not None:
        return rows.class_ids(_sorted(labels)) == 1
    positive = rows.positives(None, lambda classes, _: one_against_another(classes, classes[-1]))
    if np.count_nonzero(positive) in (0, len(positive)):
        raise ValueError("y_true has one class, which could be either. Name both in labels.")
    return positive


def _sorted(labels: ArrayLike) -> np.ndarray:
    classes, order = encode_labels(labels, "labels")
    if (order[1:] < order[:-1]).any():
        warn(
            "labels is not sorted, but the columns of y_proba are read in the sorted order, "
            f"{classes.tolist()}.",
            UserWarning,
        )
    return classes[np.sort(order)]


def _loss_of_two(rows: ScoredRows, positive: np.ndarray, logarithmic: bool) -> float:
    clip = rows.epsilon()
    columns = (positive, np.bool_), (rows.scores, rows.float_type), (rows.weights, np.float64)
    total = math.fsum(map_blocks(lambda y, p, w: sum_losses(y, p, w, logarithmic, clip), *columns))
    if math.isnan(total):
        rows.refuse_improbable()
    return total


def _loss_of_classes(rows: ScoredRows, labels: ArrayLike | None, logarithmic: bool) -> float:
    clip = rows.epsilon()

    # Each gives a block's loss, and the furthest that a row's sum lies from 1.
    def of_ids(ids: np.ndarray, block: np.ndarray, weights: np.ndarray | None) -> list[float]:
        own, rest = np.empty((2, len(ids)))
        furthest = split_rows(ids, block, own, rest)
        loss = sum_losses(np.ones(len(ids), np.bool_), own, weights, logarithmic, clip)
        if not logarithmic and not math.isnan(furthest):
            loss += (rest if weights is None else rest * weights).sum()
        return [loss, furthest]

    def of_marks(marks: np.ndarray, block: np.ndarray, weights: np.ndarray | None) -> list[float]:
        block = np.column_stack([1 - block, block]) if block.ndim == 1 else block
        counted = (marks if logarithmic else np.ones_like(marks)).astype(np.float64)
        if weights is not None:
            counted *= weights[:, None]
        loss = sum_losses(marks.ravel(), block.ravel(), counted.ravel(), logarithmic, clip)
        return [loss, np.abs(np.einsum("ij->i", block, dtype=np.float64) - 1).max()]

    columns = (rows.scores, rows.float_type), (rows.weights, np.float64)
    if rows.has_label_matrix:
        blocks = map_blocks(of_marks, (_marks(rows, labels), np.bool_), *columns)
    else:
        ids = rows.class_ids(None if labels is None else _sorted(labels))
        blocks = map_blocks(of_ids, (ids, np.int32), *columns)
    if np.isnan(blocks).any():
        rows.refuse_improbable()
    losses, furthest = zip(*blocks, strict=True)
    if max(furthest) > 1e-8 + math.sqrt(rows.epsilon(of_source=True)):
        warn(
            f"A row of y_proba sums to {max(furthest):.2g} more or less than 1. "
            "The loss takes the values as they are.",
            UserWarning,
        )
    return math.fsum(losses)


def _marks(rows: ScoredRows, labels: ArrayLike | None) -> np.ndarray:
    matrix = np.asarray(rows.labels)
    if labels is not None:
        raise ValueError("labels is for one label a row. Leave it out for a matrix in y_true.")
    if matrix.shape[1] != rows.classes:
        raise ValueError(
            f"y_true has shape {matrix.shape} but y_proba has shape {rows.scores.shape}. "
            "A matrix of labels needs one probability for each label."
        )
    return positive_cells(matrix)


def _total_weight(rows: ScoredRows) -> float:
    if rows.weights is None:
        return len(rows.scores)
    return math.fsum(map_blocks(np.sum, (rows.weights, np.float64)))
