"""Areas over a matrix of scores, averaged as scikit-learn averages them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fastroc._engine import many
from fastroc._inputs.arrays import is_bfloat16
from fastroc._inputs.columns import Columns
from fastroc._inputs.errors import check_choice, refuse_first
from fastroc._inputs.samples import Samples
from fastroc._kernels.checks import all_between
from fastroc._threads import map_parts, part_count
from fastroc._types import ArrayLike

AVERAGES = ("macro", "weighted", "micro", "samples", None)
_MULTICLASS_AVERAGES = {"ovr": ("macro", "weighted", "micro", None), "ovo": ("macro", "weighted")}


def average_areas(
    areas: np.ndarray, weights: np.ndarray | None, average: str | None
) -> float | np.ndarray:
    """The areas themselves, their "macro" mean, or a weighted mean that skips weights of 0."""
    if average is None:
        return areas
    if average == "macro" or weights is None:
        return float(areas.sum()) / len(areas)
    counted = weights > 0
    if not counted.any():
        return 0.0
    return float(np.average(areas[counted], weights=weights[counted].astype(np.float64)))


def one_vs_rest(
    columns: Columns,
    average: str | None,
    of_one: Callable[[Samples], float],
    of_each: Callable[[Columns], many.Areas],
) -> tuple[np.ndarray, np.ndarray | None]:
    """The areas that `average` is over, and their weights."""
    if average == "micro":
        return np.array([of_one(columns.pooled())]), None
    if average == "samples":
        return of_each(columns.rows()).area, columns.weights
    each = of_each(columns)
    return each.area, each.positives


def one_vs_one(columns: Columns) -> tuple[np.ndarray, np.ndarray]:
    """Hand and Till's AUC of each pair of classes, and the pair's rows."""
    aucs, sizes = many.one_vs_one_aucs(columns)
    if len(sizes) < 2:
        return np.array([math.nan]), sizes
    first, second = np.triu_indices(len(sizes), 1)
    return (aucs[first, second] + aucs[second, first]) / 2, sizes[first] + sizes[second]


def check_multiclass_options(
    multi_class: str, average: str | None, max_fpr: float | None, sample_weight: ArrayLike | None
) -> None:
    if max_fpr not in (None, 1):
        raise ValueError("max_fpr is for binary and multilabel y_true, not for multiclass.")
    if multi_class == "raise":
        raise ValueError("A multiclass y_score needs multi_class='ovr' or multi_class='ovo'.")
    if multi_class == "ovo" and average is None:
        raise NotImplementedError("multi_class='ovo' has no AUC for each class. Give an average.")
    check_choice(
        f"With multi_class={multi_class!r}, average", average, _MULTICLASS_AVERAGES[multi_class]
    )
    if multi_class == "ovo" and sample_weight is not None:
        raise ValueError("multi_class='ovo' takes no sample_weight. Use multi_class='ovr'.")


def check_one_number(average: str | None) -> None:
    if average is None:
        raise ValueError("A training metric is one number, so average cannot be None. Use 'macro'.")


def check_probabilities(scores: np.ndarray, y_score: Any) -> None:
    """Refuse rows that do not sum to 1, within the precision of `y_score`, their source."""
    tolerance = 1.001e-5
    if is_bfloat16(y_score):
        tolerance += 2.0**-7
    elif scores.dtype.kind == "f":
        precision = np.finfo(scores.dtype)
        tolerance += float(precision.eps) + scores.shape[1] * float(precision.smallest_subnormal)
    low, high = 1 - tolerance, 1 + tolerance
    dtype = np.float32 if scores.itemsize <= 4 else np.float64

    def row_sums(rows: np.ndarray) -> np.ndarray:
        return np.einsum("ij->i", rows, dtype=dtype, casting="unsafe")

    blocks = np.array_split(scores, parts) if (parts := part_count(scores.size)) > 1 else [scores]
    if not all(map_parts(lambda rows: all_between(row_sums(rows), low, high), blocks)):
        sums = row_sums(scores).astype(np.float64)
        right = (low < sums) & (sums < high)
        remedy = "Multiclass AUC takes probabilities that sum to 1: apply a softmax to logits."
        refuse_first("y_score", sums, ~right, "a row that sums to {}", remedy)
