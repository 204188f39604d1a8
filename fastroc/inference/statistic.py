"""The metric that a bootstrap takes: its checks, its values, and their percentiles."""

import inspect
import numbers
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from fastroc._kernels.resampling import NAMED_METRICS
from fastroc._types import ArrayLike
from fastroc._warnings import warn
from fastroc.ranking.evaluation import Evaluation

Metric = Literal["roc_auc", "average_precision", "ks"] | Callable[[Evaluation], float]
ArrayMetric = Callable[[Evaluation], ArrayLike]


def check_metrics(metric: Any, models: int) -> list[Metric]:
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


def value_of(metric: Metric, ev: Evaluation) -> np.ndarray:
    """A float64 copy, with no dimension for a number and one for an array."""
    value = getattr(ev, metric) if isinstance(metric, str) else metric(ev)
    if isinstance(value, numbers.Real):
        return np.array(float(value))
    try:
        array = np.asarray(value)
    except ValueError:  # Rows of unequal length.
        array = np.array(None)
    if array.dtype.kind not in "biuf" or array.ndim > 1 or array.size == 0:
        raise ValueError(
            f"metric must return one number or a flat array; got {type(value).__name__}"
            f"{f' of shape {array.shape}' if array.ndim else ''}. "
            "Pick one, as in lambda ev: ev.at(0.5).recall."
        )
    return array.astype(np.float64)


def resampled_value(metric: Metric, ev: Evaluation, shape: tuple[int, ...]) -> np.ndarray:
    try:
        value = value_of(metric, ev)
    except ValueError as error:  # Such as a limit of `best` that only the whole sample can keep.
        error.add_note("This was on a resample. Have the metric return NaN to leave such ones out.")
        raise
    if value.ndim or not np.isnan(value):
        check_same_shape(shape, value.shape)
    return value


def check_same_shape(first: tuple[int, ...], second: tuple[int, ...]) -> None:
    if first != second:
        raise ValueError(
            f"metric must return the same shape every time; got {first} and {second}. "
            "Read a curve at fixed points, as in lambda ev: ev.tpr_at(grid)."
        )


def spread(values: np.ndarray, wanted: np.ndarray, level: float) -> np.ndarray:
    """Rows of low ends, high ends and standard errors, for the `wanted` columns of resamples."""
    result = np.full((3, len(wanted)), np.nan)
    missing = 0
    for index in np.flatnonzero(wanted):
        defined = values[:, index][~np.isnan(values[:, index])]
        missing = max(missing, len(values) - len(defined))
        if len(defined) < 2:
            continue
        # Ends that are observed values need no arithmetic, so a metric may be infinite. Counting
        # in equally from both sides makes the interval of b - a the mirror of that of a - b.
        defined.sort()
        outside = max(int((len(defined) + 1) * (1 - level) / 2 + 1e-9) - 1, 0)
        error = defined.std(ddof=1) if np.isfinite(defined).all() else np.inf
        result[:, index] = defined[outside], defined[-1 - outside], error
    if missing:
        warn(
            f"{missing:,} of {len(values):,} resamples lost a class or had no value of the metric. "
            "The interval leaves them out, and may be too narrow."
        )
    if (result[0] == result[1])[wanted].all():  # Any ROC band is closed at some of its points.
        warn("The bootstrap interval has no width. That does not make the metric certain.")
    return result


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
