"""Intervals and tests of AUCs, by DeLong's method."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from fastroc._engine.binary import threshold_counts
from fastroc._inputs.direction import check_direction, check_directions, oriented
from fastroc._inputs.errors import check_choice
from fastroc._inputs.groups import check_groups, compute_with_keys
from fastroc._inputs.samples import Samples, check_models
from fastroc._inputs.tracing import untraced
from fastroc._types import ArrayLike, Direction, Directions
from fastroc._warnings import warn
from fastroc.inference.placements import Model, auc_difference, place_models
from fastroc.ranking.differences import (
    PairedTest,
    paired_test,
    variance_over_units,
    warn_if_infinite,
)
from fastroc.ranking.evaluation import Evaluation
from fastroc.ranking.interval import METHODS, Interval, auc_interval, check_level

CLUSTERED = "cluster "  # Goes before the name of an interval's method.


class Rows(NamedTuple):
    """The checked arguments of a test or an interval."""

    columns: list[Samples]  # with `oriented` scores
    directions: list[Direction]
    clusters: np.ndarray | None

    def method(self, name: str = "delong") -> str:
        return name if self.clusters is None else CLUSTERED + name

    def warn_of_too_few(self, result: str) -> None:
        units = "rows of" if self.clusters is None else "clusters with"
        warn(f"DeLong's {result} needs two {units} each class, so it is undefined.")


@untraced
def delong_interval(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    level: float = 0.95,
    method: Literal["delong", "logit"] = "delong",
    pos_label: object = None,
    sample_weight: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
    direction: Direction = "higher",
) -> Interval[float]:
    """The AUC with its confidence interval, also of weighted rows and of rows in clusters.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Binary labels.
    y_score : array-like of shape (n,)
        The scores.
    level : float
        The confidence level, between 0 and 1.
    method : {"delong", "logit"}
        "logit" builds the interval on the logit scale, which covers better on small samples.
    pos_label : label, optional
        The positive class. Needed unless labels are bool, {0, 1} or {-1, 1}.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more. A weighted row is still one observation.
    clusters : array-like of shape (n,), data frame or dict of columns, optional
        Each row's user, patient or image, where rows are not independent.
    direction : {"higher", "lower"}
        The end of the scores that means positive.

    Returns
    -------
    Interval
        Cut to [0, 1]. Without weights or clusters it is `Evaluation.roc_auc_interval`.

    Examples
    --------
    >>> y, scores = [0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6]
    >>> interval = delong_interval(y, scores, clusters=["a", "b", "c", "a", "b", "c"])
    >>> round(interval.estimate, 4), round(interval.standard_error, 4)
    (0.8889, 0.1111)
    """
    level, method = check_level(level), check_choice("method", method, METHODS)
    columns, direction = {"y_score": y_score}, check_direction(direction)
    rows = check_rows(y_true, columns, sample_weight, clusters, pos_label, direction)
    if sample_weight is None and clusters is None:  # Counts suffice, and are quicker to find.
        return Evaluation(threshold_counts(*rows.columns)).roc_auc_interval(level, method=method)
    [model] = place_models(rows.columns, rows.clusters)
    return interval_of(model, rows, level, method)


@untraced
def delong_test(
    y_true: ArrayLike,
    score_a: ArrayLike,
    score_b: ArrayLike,
    *,
    level: float = 0.95,
    pos_label: object = None,
    sample_weight: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
    direction: Directions = "higher",
) -> PairedTest:
    """Whether two models' AUCs on the same rows differ by more than chance.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Binary labels.
    score_a : array-like of shape (n,)
        The first model's scores.
    score_b : array-like of shape (n,)
        The second model's scores of the same rows.
    level : float
        The confidence level, between 0 and 1.
    pos_label : label, optional
        The positive class. Needed unless labels are bool, {0, 1} or {-1, 1}.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more. A weighted row is still one observation.
    clusters : array-like of shape (n,), data frame or dict of columns, optional
        Each row's user, patient or image, where rows are not independent.
    direction : {"higher", "lower"}, or one for each model
        The end of the scores that means positive.

    Returns
    -------
    PairedTest
        The difference a - b with its interval, its `z` score and the two-sided `p_value`.

    Examples
    --------
    >>> test = delong_test([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6], [1, 4, 5, 2, 3, 6])
    >>> round(test.difference.estimate, 4), round(test.z, 4), round(test.p_value, 4)
    (0.3333, 1.2247, 0.2207)
    """
    level, columns = check_level(level), {"score_a": score_a, "score_b": score_b}
    rows = check_rows(y_true, columns, sample_weight, clusters, pos_label, direction)
    a, b = place_models(rows.columns, rows.clusters)
    test = paired_test(*auc_difference(rows.columns[0].positive, a, b), level, rows.method())
    if math.isnan(test.z):
        rows.warn_of_too_few("test")
    warn_if_infinite(test, *columns)
    return test


@untraced
def delong_test_unpaired(
    a: Evaluation | Interval[float], b: Evaluation | Interval[float], *, level: float = 0.95
) -> PairedTest:
    """Whether the AUCs of two independent cohorts, which share no row or cluster, differ.

    Parameters
    ----------
    a : Evaluation or Interval
        The first cohort. For weighted or clustered rows, give its `delong_interval`.
    b : Evaluation or Interval
        The second cohort.
    level : float
        The confidence level, between 0 and 1.

    Returns
    -------
    PairedTest
        The difference a - b with its interval, its `z` score and the two-sided `p_value`.

    Examples
    --------
    >>> from fastroc import evaluate
    >>> here = evaluate([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6])
    >>> there = evaluate([0, 1, 0, 1], [1, 2, 3, 4])
    >>> round(delong_test_unpaired(here, there).z, 4)
    0.359
    """
    level = check_level(level)
    first, second = _cohort_interval(a, "a"), _cohort_interval(b, "b")
    error = math.hypot(first.standard_error, second.standard_error)
    test = paired_test(first.estimate - second.estimate, error, level, "unpaired delong")
    warn_if_infinite(test, "a", "b")
    return test


def check_rows(
    y_true: ArrayLike,
    columns: Mapping[str, ArrayLike],
    sample_weight: ArrayLike | None,
    clusters: ArrayLike | None,
    pos_label: object,
    direction: Directions,
) -> Rows:
    """The columns of scores are keyed by what errors call them."""
    directions = check_directions(direction, list(columns))
    clusters, y_true, sample_weight, *scores = compute_with_keys(
        clusters, y_true, sample_weight, *columns.values()
    )
    checked = check_models(y_true, zip(columns, scores, strict=True), sample_weight, pos_label)
    checked = [
        samples._replace(scores=oriented(samples.scores, own))
        for samples, own in zip(checked, directions, strict=True)
    ]
    if clusters is not None:
        clusters = check_groups(clusters, "clusters", checked[0], sample_weight).codes
    return Rows(checked, directions, clusters)


def interval_of(model: Model, rows: Rows, level: float, method: str = "delong") -> Interval[float]:
    """Of a model that has influences."""
    assert model.influences is not None
    if math.isnan(variance := variance_over_units(model.influences)):
        rows.warn_of_too_few("interval")
        return Interval(model.auc, math.nan, math.nan, math.nan, level, rows.method(method))
    interval = auc_interval(model.auc, variance, level, method)
    return dataclasses.replace(interval, method=rows.method(method))


def _cohort_interval(cohort: object, name: str) -> Interval[float]:
    if isinstance(cohort, Evaluation):
        return cohort.roc_auc_interval()
    if isinstance(cohort, Interval) and cohort.method.removeprefix(CLUSTERED) in METHODS:
        return cohort
    given = f"a {cohort.method} interval" if isinstance(cohort, Interval) else type(cohort).__name__
    raise ValueError(
        f"{name} must be the result of fastroc.evaluate or fastroc.delong_interval; got {given}."
    )
