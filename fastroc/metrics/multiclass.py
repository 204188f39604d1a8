"""Areas over a matrix of scores, averaged as scikit-learn averages them."""

import math
from collections.abc import Callable

import numpy as np

from fastroc._engine import many
from fastroc._inputs.columns import Columns
from fastroc._inputs.samples import Samples


def average_areas(
    areas: np.ndarray, weights: np.ndarray | None, average: str | None
) -> float | np.ndarray:
    """The areas themselves, their "macro" mean, or a mean in which weight 0 excuses a NaN."""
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
    return of_each(columns)[:2]


def one_vs_one(columns: Columns) -> tuple[np.ndarray, np.ndarray]:
    """Hand and Till's AUC of each pair of classes, and the pair's rows."""
    aucs, sizes = many.one_vs_one_aucs(columns)
    if len(sizes) < 2:
        return np.array([math.nan]), sizes
    first, second = np.triu_indices(len(sizes), 1)
    return (aucs[first, second] + aucs[second, first]) / 2, sizes[first] + sizes[second]
