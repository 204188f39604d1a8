"""Percentile bootstrap intervals."""

import contextlib
import inspect
import math
import numbers
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal

import numpy as np

from fastroc._engine.counts import Counts
from fastroc._inputs.lazy import compute_together
from fastroc._inputs.samples import Samples, check_groups, check_samples
from fastroc._inputs.tracing import untraced
from fastroc._kernels.resampling import NAMED_METRICS
from fastroc._types import ArrayLike, Seed
from fastroc._warnings import needs_extra, warn
from fastroc.inference.resampling import Resampler, find_units, measure_resamples
from fastroc.ranking.evaluation import Evaluation
from fastroc.ranking.interval import Interval, check_level

Metric = Literal["roc_auc", "average_precision", "ks"] | Callable[[Evaluation], float]

MAX_RESAMPLES = 10**8  # Their values take 8 bytes each for a model.


@untraced
def bootstrap(
    y_true: ArrayLike,
    y_score: ArrayLike,
    metric: Metric = "roc_auc",
    *,
    resamples: int = 2000,
    level: float = 0.95,
    seed: Seed = 0,
    sample_weight: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
    pos_label: object = None,
    progress: bool = False,
) -> Interval[float]:
    """A metric of the rows, with its percentile bootstrap interval.

    Each resample draws rows within their class, and a drawn row keeps its weight. Resamples that
    lose a class, or whose metric is NaN, are left out with a warning.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Binary labels.
    y_score : array-like of shape (n,)
        Scores, higher for the positive class.
    metric : str or callable
        "roc_auc", "average_precision", "ks", or a function from an `Evaluation` to a number, which
        several threads may call at once.
    resamples : int
        How many resamples to draw.
    level : float
        The confidence level, between 0 and 1.
    seed : int, Generator or None
        A seed gives the same interval on any number of threads. None gives a fresh one.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    clusters : array-like of shape (n,), optional
        Each row's user, patient or image, where rows are not independent. These are drawn whole.
    pos_label : label, optional
        The positive class. Needed unless labels are bool, {0, 1} or {-1, 1}.
    progress : bool
        Show a bar. This needs the "progress" extra.

    Returns
    -------
    Interval
        The metric of the given rows, with the percentiles and standard error of the resamples.

    Examples
    --------
    >>> y, scores = [0, 0, 0, 0, 1, 1, 1, 1], [1, 2, 3, 6, 4, 5, 7, 8]
    >>> interval = bootstrap(y, scores)
    >>> interval.estimate, interval.low, interval.high
    (0.875, 0.625, 1.0)
    >>> bootstrap(y, scores, lambda ev: ev.at(5).recall).estimate
    0.75
    """
    y_true, y_score, sample_weight, clusters = compute_together(
        y_true, y_score, sample_weight, clusters
    )
    samples = check_samples(y_true, y_score, sample_weight, pos_label)
    return _interval([samples], metric, sample_weight, clusters, resamples, level, seed, progress)


@untraced
def bootstrap_difference(
    y_true: ArrayLike,
    score_a: ArrayLike,
    score_b: ArrayLike,
    metric: Metric | tuple[Metric, Metric] = "roc_auc",
    *,
    resamples: int = 2000,
    level: float = 0.95,
    seed: Seed = 0,
    sample_weight: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
    pos_label: object = None,
    progress: bool = False,
) -> Interval[float]:
    """The metric of `score_a` less that of `score_b`, with its percentile bootstrap interval.

    Each resample takes the same rows for both models.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Binary labels.
    score_a : array-like of shape (n,)
        The first model's scores, higher for the positive class.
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
    clusters : array-like of shape (n,), optional
        Each row's user, patient or image, where rows are not independent. These are drawn whole.
    pos_label : label, optional
        The positive class. Needed unless labels are bool, {0, 1} or {-1, 1}.
    progress : bool
        Show a bar. This needs the "progress" extra.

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
    y_true, score_a, score_b, sample_weight, clusters = compute_together(
        y_true, score_a, score_b, sample_weight, clusters
    )
    a = check_samples(y_true, score_a, sample_weight, pos_label, score_name="score_a")
    b = check_samples(y_true, score_b, sample_weight, pos_label, score_name="score_b")
    return _interval([a, b], metric, sample_weight, clusters, resamples, level, seed, progress)


def key_of_seed(seed: Seed) -> int:
    """63 random bits. NumPy promises that a seed's raw bits are the same in every version."""
    try:
        return int(np.random.default_rng(seed).bit_generator.random_raw()) >> 1
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"seed must be a whole number of 0 or more, a NumPy Generator or None; got {seed!r}."
        ) from error


def _interval(
    columns: list[Samples],
    metric: Metric | tuple[Metric, Metric],
    sample_weight: ArrayLike | None,
    clusters: ArrayLike | None,
    resamples: int,
    level: float,
    seed: Seed,
    progress: bool,
) -> Interval[float]:
    """Of one column's metric, or of the difference between two."""
    metrics, key = _check_metrics(metric, len(columns)), key_of_seed(seed)
    resamples, level = _check_resamples(resamples), check_level(level)
    codes = None
    if clusters is not None:
        _, codes = check_groups(clusters, "clusters", columns[0], sample_weight)
    positive = columns[0].positive
    units = find_units(positive, codes)
    models = [
        Resampler(samples, units, each if isinstance(each, str) else partial(_resampled, each))
        for samples, each in zip(columns, metrics, strict=True)
    ]
    estimate = _one_or_difference(
        [_value(each, model.counts) for each, model in zip(metrics, models, strict=True)]
    )
    low = high = error = math.nan
    if math.isnan(estimate):
        warn("The metric is undefined on these rows, and so is its interval.")
    elif _is_one_unit(units.of_rows[positive]) or _is_one_unit(units.of_rows[~positive]):
        noun = "rows" if clusters is None else "clusters"
        warn(f"The bootstrap needs two {noun} with each class, so its interval is undefined.")
    else:
        with _progress_bar(resamples) if progress else contextlib.nullcontext() as report:
            values = measure_resamples(models, units, resamples, key, report)
        low, high, error = _spread(_one_or_difference(values), level)
    method = "bootstrap" if clusters is None else "cluster bootstrap"
    return Interval(estimate, low, high, error, level, method)


def _value(metric: Metric, counts: Counts) -> float:
    ev = Evaluation(counts)
    return getattr(ev, metric) if isinstance(metric, str) else _check_metric_value(metric(ev))


def _resampled(metric: Metric, counts: Counts) -> float:
    try:
        return _value(metric, counts)
    except ValueError as error:  # Such as a limit of `best` that only the whole sample can keep.
        error.add_note("This was on a resample. Have the metric return NaN to leave such ones out.")
        raise


def _one_or_difference(values: Any) -> Any:
    with np.errstate(invalid="ignore"):  # Two infinite values have no difference.
        return values[0] - values[1] if len(values) == 2 else values[0]


def _is_one_unit(units: np.ndarray) -> bool:
    return len(units) > 0 and units.min() == units.max()


@contextlib.contextmanager
def _progress_bar(resamples: int) -> Iterator[Callable[[int], object]]:
    with needs_extra("progress"):
        from tqdm.auto import tqdm
    with tqdm(total=resamples, desc="bootstrap", unit="resample") as bar:
        yield bar.update


def _spread(values: np.ndarray, level: float) -> tuple[float, float, float]:
    """The ends of the interval, and the standard error."""
    defined = values[~np.isnan(values)]
    if missing := len(values) - len(defined):
        warn(
            f"{missing:,} of {len(values):,} resamples lost a class or had no value of the metric. "
            "The interval leaves them out, and may be too narrow."
        )
    if len(defined) < 2:
        return math.nan, math.nan, math.nan
    # Ends that are observed values need no arithmetic, so a metric may be infinite. Counting in
    # equally from both sides makes the interval of b - a the mirror of that of a - b.
    defined.sort()
    outside = max(int((len(defined) + 1) * (1 - level) / 2 + 1e-9) - 1, 0)
    low, high = defined.item(outside), defined.item(-1 - outside)
    if low == high:
        warn("The bootstrap interval has no width. That does not make the metric certain.")
    return low, high, float(defined.std(ddof=1)) if np.isfinite(defined).all() else math.inf


def _check_metrics(metric: Any, models: int) -> list[Metric]:
    """A metric for each model, from one for all or a pair for two."""
    is_pair = models == 2 and isinstance(metric, tuple | list) and len(metric) == 2
    metrics = list(metric) if is_pair else [metric] * models
    for each in metrics:
        if not (_takes_one_argument(each) or (isinstance(each, str) and each in NAMED_METRICS)):
            raise ValueError(
                f"metric must be one of {NAMED_METRICS} or a function of an Evaluation alone"
                f"{', or a pair of those' if models == 2 else ''}; got {each!r}."
            )
    return metrics


def _takes_one_argument(function: Any) -> bool:
    """False for a function of (y_true, y_score), which is the usual mistake."""
    # A user's wrapper may take other arguments than what it wraps. `untraced` passes them on.
    is_ours = getattr(function, "__module__", None) == "fastroc"
    try:
        inspect.signature(function, follow_wrapped=is_ours).bind(None)
    except TypeError:
        return False
    except ValueError:  # Some built-in functions have no signature.
        pass
    return True


def _check_metric_value(value: object) -> float:
    number = value[()] if isinstance(value, np.ndarray) else value
    if not isinstance(number, numbers.Real | np.bool_):
        raise ValueError(
            f"metric must return one number; got {type(value).__name__}. "
            "Pick one, as in lambda ev: ev.at(0.5).recall."
        )
    return float(number)


def _check_resamples(resamples: object) -> int:
    if not isinstance(resamples, numbers.Integral) or not 2 <= int(resamples) <= MAX_RESAMPLES:
        raise ValueError(
            f"resamples must be a whole number from 2 to {MAX_RESAMPLES:,}; got {resamples!r}."
        )
    return int(resamples)
