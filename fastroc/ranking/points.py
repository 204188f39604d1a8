"""Operating points: the counts at given thresholds, the best one, and a subset to draw."""

import bisect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fastroc._engine.counts import Counts
from fastroc._inputs.errors import check_choice
from fastroc._types import ArrayLike
from fastroc.ranking.confusion import COUNTS, RATES, BestConfusion, Confusion
from fastroc.ranking.questions import Limit, check_limits, round_up

Objective = Callable[[Confusion[np.ndarray]], ArrayLike]

_LOWER_IS_BETTER = ("fpr", "fnr", "fp", "fn")
_BOUND_MARGIN = 1e-12  # Rounding in a block's bound must not rule out the best point.
_SPLIT = 32  # A block that may hold the best point is split into this many.
_MAX_FIRST_BLOCKS = 4096

_POINTS_DRAWN_WHOLE = 20_000
_LOGIT_REACH, _LOGIT_STEP = 24, 0.002
_SCORE_STEPS = 4000


def confusion_of(counts: Counts, threshold: Any, tp: Any, fp: Any) -> Confusion:
    return Confusion(threshold, tp, fp, counts.negatives - fp, counts.positives - tp)


def confusion_at_index(counts: Counts, index: int) -> Confusion:
    columns = counts.thresholds, counts.tps, counts.fps
    return confusion_of(counts, *(column.item(index) for column in columns))


def confusion_everywhere(counts: Counts) -> Confusion:
    """Of the read-only counts of an `Evaluation`, whose arrays it shares."""
    return confusion_of(counts, counts.thresholds, counts.tps, counts.fps)


def scores_reaching(scores: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """How many of the falling `scores` are at or above each threshold, compared exactly."""
    cuts, beyond = round_up(thresholds, scores.dtype)
    return np.where(beyond, 0, len(scores) - scores[::-1].searchsorted(cuts))


def total_of_first(cumulative: np.ndarray, taken: np.ndarray) -> np.ndarray:
    """The weight at the `taken` highest thresholds, which may be none."""
    return np.where(taken > 0, cumulative[taken - 1], 0)


def best_point(
    counts: Counts,
    metric: str | Objective,
    at_least: Mapping[str, float] | None,
    at_most: Mapping[str, float] | None,
) -> BestConfusion:
    limits = [
        *check_limits(at_least, "at_least", 1, RATES, COUNTS),
        *check_limits(at_most, "at_most", -1, RATES, COUNTS),
    ]
    indices: np.ndarray | None
    if callable(metric):
        indices, points = None, confusion_everywhere(counts)
        values = _call_metric(metric, points)
    else:
        check_choice("metric", metric, (*RATES, *COUNTS))
        sign = -1.0 if metric in _LOWER_IS_BETTER else 1.0
        indices = _contenders(counts, lambda c: sign * getattr(c, metric), limits)
        points = confusion_of(counts, None, counts.tps[indices], counts.fps[indices])
        values = sign * getattr(points, metric)
    allowed = values == values
    for limit in limits:
        allowed &= limit.margin(getattr(points, limit.name)) >= 0
    if not allowed.any():
        raise ValueError(_describe_failure(metric, limits))
    first = int(np.argmax(allowed & (values == values[allowed].max())))
    best = confusion_at_index(counts, first if indices is None else int(indices[first]))
    return BestConfusion(**vars(best))


def largest_gap(counts: Counts) -> float:
    """The Kolmogorov-Smirnov distance between the two classes' scores."""
    indices = _contenders(counts, lambda c: np.abs(c.youden), [])
    points = confusion_of(counts, None, counts.tps[indices], counts.fps[indices])
    return float(np.abs(points.youden).max())


def equal_error_rate(counts: Counts) -> float:
    """Where the line through the ROC points has as high a rate of misses as of false alarms."""

    def rates(taken: int) -> tuple[float, float]:
        point = confusion_at_index(counts, taken - 1)
        return (point.fpr, point.fnr) if taken else (0.0, 1.0)

    def has_crossed(taken: int) -> bool:
        fpr, fnr = rates(taken)
        return fpr >= fnr

    crossed = bisect.bisect_left(range(len(counts.tps) + 1), True, key=has_crossed)
    (fpr, fnr), (next_fpr, next_fnr) = rates(crossed - 1), rates(crossed)
    before, after = fnr - fpr, next_fpr - next_fnr
    return next_fpr - (next_fpr - fpr) * (after / (before + after))


def tpr_at(counts: Counts, budgets: np.ndarray, slack: np.ndarray, interpolate: bool) -> np.ndarray:
    """The highest true positive rate within each budget for the false positive rate."""
    fprs = counts.fps / counts.negatives
    taken = fprs.searchsorted(budgets + slack, "right")
    tpr = total_of_first(counts.tps, taken) / counts.positives
    if not interpolate:
        return tpr
    fpr, following = total_of_first(fprs, taken), np.minimum(taken, len(fprs) - 1)
    along = np.maximum(budgets - fpr, 0) / np.where(budgets > fpr, fprs[following] - fpr, 1)
    return tpr + along * (counts.tps[following] / counts.positives - tpr)


def downsample(counts: Counts) -> Confusion:
    """Enough points to draw every curve, highest threshold first.

    It keeps the points on each side of cuts that are evenly spaced in the logit of each class's
    share. So where points are dropped, none of the four counts changes by more than 0.2%: under a
    pixel for every rate, on linear and logarithmic axes. More cuts are evenly spaced in the score.
    """
    scores, tps, fps = counts.thresholds, counts.tps, counts.fps
    if len(scores) <= _POINTS_DRAWN_WHOLE:
        return confusion_everywhere(counts)
    shares = 1 / (1 + np.exp(np.arange(_LOGIT_REACH, -_LOGIT_REACH, -_LOGIT_STEP)))
    along = np.linspace(0, 1, _SCORE_STEPS)
    cuts = (1 - along) * float(scores[0]) + along * float(scores[-1])
    crossings = [np.array([0, len(scores)]), scores_reaching(scores, cuts)]
    for totals in (tps, fps):
        crossings.append(totals.searchsorted((shares * totals[-1]).astype(totals.dtype), "right"))
    after = np.concatenate(crossings)
    kept = np.unique(np.clip([after - 1, after], 0, len(scores) - 1))
    return confusion_of(counts, scores[kept], tps[kept], fps[kept])


def _contenders(
    counts: Counts, objective: Callable[[Confusion], np.ndarray], limits: list[Limit]
) -> np.ndarray:
    """The rising indices of the thresholds at which the objective may be highest.

    Every named metric gets better with more true positives and worse with more false ones, and
    both counts only rise. So within a block of thresholds a metric lies between its values at two
    corners, and blocks that cannot beat a point already seen are dropped before they are split.
    """
    points, size = len(counts.tps), 1
    while points > _MAX_FIRST_BLOCKS * size:
        size *= _SPLIT
    starts, record = np.arange(0, points, size), -np.inf
    while size > 1:
        ends = np.minimum(starts + size, points) - 1
        # Row 0 is the block's first point, and rows 1 and 2 are its corners.
        tps, fps = counts.tps[[starts, ends, starts]], counts.fps[[starts, starts, ends]]
        block = confusion_of(counts, None, tps, fps)
        values = objective(block)
        allowed, hopeless = values[0] == values[0], np.zeros(len(starts), dtype=bool)
        for limit in limits:
            margin = limit.margin(getattr(block, limit.name))
            allowed &= margin[0] >= 0
            hopeless |= np.maximum(margin[1], margin[2]) < -_BOUND_MARGIN
        record = values[0].max(where=allowed, initial=record)
        hopeless |= np.maximum(values[1], values[2]) < record - _BOUND_MARGIN
        starts = (starts[~hopeless, None] + np.arange(0, size, size // _SPLIT)).ravel()
        starts, size = starts[: starts.searchsorted(points)], size // _SPLIT
    return starts


def _call_metric(metric: Objective, points: Confusion) -> np.ndarray:
    values = np.asarray(metric(points))
    if values.shape != points.tp.shape or values.dtype.kind not in "fiub":
        raise ValueError(
            "metric is called once, with a Confusion of arrays, and must return a number for each "
            f"of its {len(points.tp)} thresholds; got {values.dtype} of shape {values.shape}."
        )
    return values


def _describe_failure(metric: str | Objective, limits: list[Limit]) -> str:
    wishes = list(map(str, limits))
    defined = f"a defined {'metric' if callable(metric) else metric}"
    remedy = "Loosen a limit." if wishes else "Check that both classes are present."
    return f"No observed score, as a threshold, gives {' and '.join([*wishes, defined])}. {remedy}"
