"""Percentile bootstrap intervals."""

import contextlib
import numbers
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypedDict, Unpack, overload

import numpy as np

from fastroc._engine.counts import Counts
from fastroc._inputs.direction import check_direction
from fastroc._inputs.tracing import untraced
from fastroc._types import ArrayLike, Direction, Directions, FloatArray, Seed
from fastroc._warnings import needs_extra, warn
from fastroc.inference.delong import Rows, check_rows
from fastroc.inference.resampling import Resampler, find_units, has_lone_unit, measure_resamples
from fastroc.inference.statistic import (
    ArrayMetric,
    Metric,
    check_metrics,
    check_same_shape,
    resampled_value,
    spread,
    value_of,
)
from fastroc.ranking.evaluation import Evaluation
from fastroc.ranking.interval import Interval, check_level

MAX_RESAMPLES = 10**8  # Their values take 8 bytes each for a model.


class _Options(TypedDict, total=False):
    resamples: int
    level: float
    seed: Seed
    sample_weight: ArrayLike | None
    clusters: ArrayLike | None
    pos_label: object
    progress: bool


@overload
def bootstrap(
    y_true: ArrayLike,
    y_score: ArrayLike,
    metric: Metric = ...,
    *,
    direction: Direction = ...,
    **options: Unpack[_Options],
) -> Interval[float]: ...
@overload
def bootstrap(
    y_true: ArrayLike,
    y_score: ArrayLike,
    metric: ArrayMetric,
    *,
    direction: Direction = ...,
    **options: Unpack[_Options],
) -> Interval[FloatArray]: ...
@untraced
def bootstrap(
    y_true: ArrayLike,
    y_score: ArrayLike,
    metric: Metric | ArrayMetric = "roc_auc",
    *,
    resamples: int = 2000,
    level: float = 0.95,
    seed: Seed = 0,
    sample_weight: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
    pos_label: object = None,
    progress: bool = False,
    direction: Direction = "higher",
) -> Interval:
    """A metric of the rows, with its percentile bootstrap interval.

    Each resample draws rows within their class, and a drawn row keeps its weight. Resamples that
    lose a class, or whose metric is NaN, are left out with a warning.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Binary labels.
    y_score : array-like of shape (n,)
        The scores.
    metric : str or callable
        "roc_auc", "average_precision", "ks", or a function from an `Evaluation` to a number or to a
        flat array of fixed length. Several threads may call it at once.
    resamples : int
        How many resamples to draw.
    level : float
        The confidence level, between 0 and 1.
    seed : int, Generator or None
        A seed gives the same interval on any number of threads. None gives a fresh one.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    clusters : array-like of shape (n,), data frame or dict of columns, optional
        Each row's user, patient or image, where rows are not independent. These are drawn whole.
    pos_label : label, optional
        The positive class. Needed unless labels are bool, {0, 1} or {-1, 1}.
    progress : bool
        Show a bar. This needs the "progress" extra.
    direction : {"higher", "lower"}
        The end of the scores that means positive. Thresholds stay in their own units.

    Returns
    -------
    Interval
        The metric of the given rows, with the percentiles and standard error of the resamples.
        An array metric gives arrays, each point with its own interval.

    Examples
    --------
    >>> y, scores = [0, 0, 0, 0, 1, 1, 1, 1], [1, 2, 3, 6, 4, 5, 7, 8]
    >>> interval = bootstrap(y, scores)
    >>> interval.estimate, interval.low, interval.high
    (0.875, 0.625, 1.0)
    >>> bootstrap(y, scores, lambda ev: ev.at(5).recall).estimate
    0.75
    >>> bootstrap(y, scores, lambda ev: ev.tpr_at([0, 0.5])).estimate.tolist()
    [0.5, 1.0]
    """
    columns, direction = {"y_score": y_score}, check_direction(direction)
    rows = check_rows(y_true, columns, sample_weight, clusters, pos_label, direction)
    return _interval(rows, metric, resamples, level, seed, progress)


@overload
def bootstrap_difference(
    y_true: ArrayLike,
    score_a: ArrayLike,
    score_b: ArrayLike,
    metric: Metric | tuple[Metric, Metric] = ...,
    *,
    direction: Directions = ...,
    **options: Unpack[_Options],
) -> Interval[float]: ...
@overload
def bootstrap_difference(
    y_true: ArrayLike,
    score_a: ArrayLike,
    score_b: ArrayLike,
    metric: ArrayMetric | tuple[ArrayMetric, ArrayMetric],
    *,
    direction: Directions = ...,
    **options: Unpack[_Options],
) -> Interval[FloatArray]: ...
@untraced
def bootstrap_difference(
    y_true: ArrayLike,
    score_a: ArrayLike,
    score_b: ArrayLike,
    metric: Metric | ArrayMetric | tuple[Metric | ArrayMetric, Metric | ArrayMetric] = "roc_auc",
    *,
    resamples: int = 2000,
    level: float = 0.95,
    seed: Seed = 0,
    sample_weight: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
    pos_label: object = None,
    progress: bool = False,
    direction: Directions = "higher",
) -> Interval:
    """The metric of `score_a` less that of `score_b`, with its percentile bootstrap interval.

    Each resample takes the same rows for both models.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Binary labels.
    score_a : array-like of shape (n,)
        The first model's scores.
    score_b : array-like of shape (n,)
        The second model's scores of the same rows.
    metric : str, callable or a pair of those
        As for `bootstrap`. A pair gives each model its own, so that each keeps its threshold.
    resamples : int
        How many resamples to draw.
    level : float
        The confidence level, between 0 and 1.
    seed : int, Generator or None
        A seed gives the same interval on any number of threads. None gives a fresh one.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    clusters : array-like of shape (n,), data frame or dict of columns, optional
        Each row's user, patient or image, where rows are not independent. These are drawn whole.
    pos_label : label, optional
        The positive class. Needed unless labels are bool, {0, 1} or {-1, 1}.
    progress : bool
        Show a bar. This needs the "progress" extra.
    direction : {"higher", "lower"}, or one for each model
        The end of the scores that means positive.

    Returns
    -------
    Interval
        The difference on the given rows, with its interval and standard error.

    Examples
    --------
    >>> y, a, b = [0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6], [10, 40, 50, 20, 30, 60]
    >>> recalls = (lambda ev: ev.at(3).recall, lambda ev: ev.at(30).recall)
    >>> round(bootstrap_difference(y, a, b, recalls).estimate, 3)
    0.333
    """
    columns = {"score_a": score_a, "score_b": score_b}
    rows = check_rows(y_true, columns, sample_weight, clusters, pos_label, direction)
    return _interval(rows, metric, resamples, level, seed, progress)


def key_of_seed(seed: Seed) -> int:
    """63 random bits. NumPy promises that a seed's raw bits are the same in every version."""
    try:
        return int(np.random.default_rng(seed).bit_generator.random_raw()) >> 1
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"seed must be a whole number of 0 or more, a NumPy Generator or None; got {seed!r}."
        ) from error


def _interval(
    rows: Rows, metric: object, resamples: int, level: float, seed: Seed, progress: bool
) -> Interval:
    """Of one column's metric, or of the difference between two."""
    metrics, key = check_metrics(metric, len(rows.columns)), key_of_seed(seed)
    resamples, level = _check_resamples(resamples), check_level(level)
    positive = rows.columns[0].positive
    units = find_units(positive, rows.clusters)

    def resampled(own: Metric, direction: Direction, counts: Counts) -> np.ndarray:
        return resampled_value(own, Evaluation(counts, None, direction), estimate.shape)

    models, estimates = [], []
    for samples, own, direction in zip(rows.columns, metrics, rows.directions, strict=True):
        measure = own if isinstance(own, str) else partial(resampled, own, direction)
        models.append(Resampler(samples, units, measure))
        estimates.append(value_of(own, Evaluation(models[-1].counts, None, direction)))
    check_same_shape(estimates[0].shape, estimates[-1].shape)
    estimate = _one_or_difference(np.array(estimates))
    if resamples * estimate.size > MAX_RESAMPLES:
        raise ValueError(
            f"{resamples:,} resamples of {estimate.size:,} values each are more than "
            f"{MAX_RESAMPLES:,} values. Take fewer resamples, or fewer points."
        )
    defined, ends = ~np.isnan(estimate).reshape(-1), np.full((3, estimate.size), np.nan)
    if not defined.all():
        where = "on these rows" if not defined.any() else "at some of its points"
        warn(f"The metric is undefined {where}, and so is its interval.")
    if defined.any() and has_lone_unit(positive, units.of_rows):
        noun = "rows" if rows.clusters is None else "clusters"
        warn(f"The bootstrap needs two {noun} with each class, so its interval is undefined.")
    elif defined.any():
        with _progress_bar(resamples) if progress else contextlib.nullcontext() as report:
            values = measure_resamples(models, units, resamples, key, estimate.shape, report)
        ends = spread(_one_or_difference(values).reshape(resamples, -1), defined, level)
    middle, low, high, error = (x if estimate.ndim else x.item() for x in (estimate, *ends))
    return Interval(middle, low, high, error, level, rows.method("bootstrap"))


def _one_or_difference(values: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):  # Two infinite values have no difference.
        return values[0] - values[1] if len(values) == 2 else values[0]


@contextlib.contextmanager
def _progress_bar(resamples: int) -> Iterator[Callable[[int], object]]:
    with needs_extra("progress"):
        from tqdm.auto import tqdm
    with tqdm(total=resamples, desc="bootstrap", unit="resample") as bar:
        yield bar.update


def _check_resamples(resamples: object) -> int:
    if not isinstance(resamples, numbers.Integral) or not 2 <= int(resamples) <= MAX_RESAMPLES:
        raise ValueError(
            f"resamples must be a whole number from 2 to {MAX_RESAMPLES:,}; got {resamples!r}."
        )
    return int(resamples)
