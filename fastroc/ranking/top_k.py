"""Top-k accuracy, as a drop-in for scikit-learn's."""

import numpy as np

from fastroc._inputs.errors import check_flag
from fastroc._inputs.numbers import check_scores
from fastroc._inputs.tracing import untraced
from fastroc._kernels.checks import all_finite
from fastroc._kernels.losses import mark_top_k
from fastroc._types import ArrayLike
from fastroc._warnings import warn
from fastroc.labels.checks import check_whole_number
from fastroc.ranking.row_passes import ScoredRows, map_blocks, read_rows


@untraced
def top_k_accuracy_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int = 2,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
) -> float:
    """The share of rows whose class is among their `k` highest scores.

    Of tied scores, the later column ranks higher.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        True labels.
    y_score : array-like of shape (n, classes) or (n,)
        A score for each class in sorted order. Two classes take one score a row, which predicts
        the greater above 0.5, or above 0 if any score lies outside [0, 1].
    k : int
        How many classes a row may guess.
    normalize : bool
        If false, do not divide by the total.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    labels : array-like, optional
        All the classes, sorted, if `y_true` lacks some.

    Returns
    -------
    float
        The share, or the number or weight of those rows.

    Examples
    --------
    >>> top_k_accuracy_score([0, 1, 2, 2], [[5, 3, 2], [5, 3, 2], [5, 3, 2], [1, 2, 7]])
    0.75
    """
    k = check_whole_number("k", k, 1)
    check_flag("normalize", normalize)
    rows = read_rows(y_true, y_score, sample_weight, "y_score")
    ids = rows.class_ids(labels)
    if rows.scores.shape[1:] == (2,):
        raise ValueError(
            "Two classes take one score a row. Pass that of the greater, y_score[:, 1]."
        )
    if k >= rows.classes or rows.scores.ndim == 1:  # `_in_top_k` checks each block in the cache.
        check_scores(rows.scores)
    if k >= rows.classes:
        warn(f"With k={k} and {rows.classes} classes, every row is right whatever its scores.")
        hits = np.ones(len(ids), np.bool_)
    elif rows.scores.ndim == 1:
        threshold = 0.5 if rows.scores.min() >= 0 and rows.scores.max() <= 1 else 0
        hits = (rows.scores > threshold) == ids
    else:
        hits = _in_top_k(rows, ids, k)
    if rows.weights is None:
        return int(np.count_nonzero(hits)) / (len(hits) if normalize else 1)
    right = (rows.weights * hits).sum(dtype=np.float64)
    return float(right / rows.weights.sum(dtype=np.float64) if normalize else right)


def _in_top_k(rows: ScoredRows, ids: np.ndarray, k: int) -> np.ndarray:
    def mark(ids: np.ndarray, scores: np.ndarray) -> np.ndarray:
        if is_float and not all_finite(scores.ravel()):
            check_scores(rows.scores)  # It refuses.
        if is_unsigned:  # Flipping the top bit keeps the order of what wrapped around.
            scores = scores ^ np.iinfo(np.int64).min
        hits = np.empty(len(ids), np.bool_)
        mark_top_k(ids, scores, k, hits)
        return hits

    is_float, is_unsigned = rows.scores.dtype.kind == "f", rows.scores.dtype.kind == "u"
    dtype = rows.float_type if is_float else np.int64
    return np.concatenate(map_blocks(mark, (ids, np.int32), (rows.scores, dtype)))
