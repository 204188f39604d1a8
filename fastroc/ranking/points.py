"""Operating points: the counts at given thresholds, the best one, and a subset to draw."""

import bisect
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fastroc._engine.counts import Counts
from fastroc._inputs.direction import oriented
from fastroc._inputs.errors import NoAnswerError, refuse_first
from fastroc._types import ArrayLike, Direction
from fastroc.labels.rates import NAMED, RATES, check_name
from fastroc.ranking.confusion import BestConfusion, Confusion
from fastroc.ranking.interval import check_unweighted
from fastroc.ranking.questions import (
    Limit,
    check_budgets,
    check_limits,
    check_sizes,
    round_inward,
    with_confidence,
)

_WEIGHT_ROUNDING = 1e-12  # Thirty weights of 0.1 add up to a little more than 3.

Objective = Callable[[Confusion[np.ndarray]], ArrayLike]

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


def scores_reaching(
    scores: np.ndarray, thresholds: np.ndarray, direction: Direction = "higher"
) -> np.ndarray:
    """How many of the falling, `oriented` scores reach each of the user's thresholds, exactly."""
    cuts, beyond = round_inward(thresholds, scores.dtype, direction)
    return np.where(beyond, 0, len(scores) - scores[::-1].searchsorted(oriented(cuts, direction)))


def total_of_first(cumulative: np.ndarray, taken: np.ndarray) -> np.ndarray:
    """The weight at the `taken` highest thresholds, which may be none."""
    return np.where(taken > 0, cumulative[taken - 1], 0)


def flagged_by(counts: Counts, taken: np.ndarray) -> np.ndarray:
    return total_of_first(counts.tps, taken) + total_of_first(counts.fps, taken)


def taken_within(counts: Counts, budgets: np.ndarray) -> np.ndarray:
    """The most thresholds that flag no more than each budget.

    It bisects, since the sum of both classes' counts would take a pass over all of them.
    """
    tps, fps, taken = counts.tps, counts.fps, np.zeros(len(budgets), np.intp)
    for bit in reversed(range(len(tps).bit_length())):
        last = np.minimum(taken + (1 << bit), len(tps)) - 1
        taken = np.where(tps[last] + fps[last] <= budgets, last + 1, taken)
    return taken


def top_taken(counts: Counts, count: object, share: object) -> np.ndarray:
    """The most thresholds that flag no more than each count, or each share, of the rows."""
    if (count is None) == (share is None):
        raise ValueError("Give exactly one of count and share, such as top(100) or top(share=0.1).")
    if count is None:
        shares, slack = check_budgets(share, "share")
        return taken_within(counts, (shares + slack) * (counts.positives + counts.negatives))
    sizes = check_sizes(count, "count")
    if not counts.weighted and (broken := sizes % 1 != 0).any():
        refuse_first("count", sizes, broken, "{}", "Give whole rows, or use share=.")
    return taken_within(counts, sizes * (1 + _WEIGHT_ROUNDING) if counts.weighted else sizes)


def best_point(
    counts: Counts,
    metric: str | Objective,
    at_least: Mapping[str, float] | None,
    at_most: Mapping[str, float] | None,
    confidence: float | None = None,
) -> BestConfusion:
    limits = [*check_limits(at_least, "at_least", 1), *check_limits(at_most, "at_most", -1)]
    if counts.weighted:
        limits = [
            limit._replace(slack=abs(limit.value) * _WEIGHT_ROUNDING)
            if limit.name not in RATES and math.isfinite(limit.value)
            else limit
            for limit in limits
        ]
    if confidence is not None:
        limits = with_confidence(limits, confidence)
        check_unweighted(counts.tps, "The binomial bound of confidence")
    indices: np.ndarray | None
    if callable(metric):
        indices, points = None, confusion_everywhere(counts)
        values = _call_metric(metric, points)
    else:
        rate = NAMED[check_name("metric", metric)]

        def objective(c: Confusion) -> np.ndarray:
            return float(rate.sign) * rate.formula(c.tp, c.fp, c.tn, c.fn)

        indices = _contenders(counts, objective, limits)
        points = confusion_of(counts, None, counts.tps[indices], counts.fps[indices])
        values = objective(points)
    allowed = values == values
    for limit in limits:
        allowed &= limit.margin(points) >= 0
    if not allowed.any():
        raise NoAnswerError(_describe_failure(metric, limits))
    first = int(np.argmax(allowed & (values == values[allowed].max())))
    best = confusion_at_index(counts, first if indices is None else int(indices[first]))
    return BestConfusion(**vars(best))


def largest_gap(counts: Counts) -> float:
    """The Kolmogorov-Smirnov distance between the two classes' scores."""
    positives, negatives = counts.positives, counts.negatives
    if (
        not counts.weighted
        and len(counts.tps) <= _MAX_FIRST_BLOCKS
        and positives * negatives < 2**53
    ):
        # Youden's index in whole numbers: the same value in fewer steps, for tables of slices.
        gaps = np.abs(counts.tps * negatives - counts.fps * positives)
        return gaps.item(gaps.argmax()) / (positives * negatives)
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


def downsample(counts: Counts, direction: Direction = "higher") -> Confusion:
    """Enough points to draw every curve, in the user's units, from the strictest threshold.

    It keeps the points on each side of cuts that are evenly spaced in the logit of each class's
    share. So where points are dropped, none of the four counts changes by more than 0.2%: under a
    pixel for every rate, on linear and logarithmic axes. More cuts are evenly spaced in the score.
    """
    scores, tps, fps = counts.thresholds, counts.tps, counts.fps
    if len(scores) <= _POINTS_DRAWN_WHOLE:
        return confusion_of(counts, oriented(scores, direction), tps, fps)
    shares = 1 / (1 + np.exp(np.arange(_LOGIT_REACH, -_LOGIT_REACH, -_LOGIT_STEP)))
    along = np.linspace(0, 1, _SCORE_STEPS)
    cuts = (1 - along) * float(scores[0]) + along * float(scores[-1])
    crossings = [np.array([0, len(scores)]), scores_reaching(scores, cuts)]
    for totals in (tps, fps):
        crossings.append(totals.searchsorted((shares * totals[-1]).astype(totals.dtype), "right"))
    after = np.concatenate(crossings)
    kept = np.unique(np.clip([after - 1, after], 0, len(scores) - 1))
    return confusion_of(counts, oriented(scores[kept], direction), tps[kept], fps[kept])


def _contenders(
    counts: Counts, objective: Callable[[Confusion], np.ndarray], limits: list[Limit]
) -> np.ndarray:
    """The rising indices of the thresholds at which the objective may be highest.

    Every named metric is monotone in the true positives and in the false ones, and both counts only
    rise. So within a block of thresholds a metric is highest at one of four corners, and blocks
    that cannot beat a point already seen are dropped before they are split.
    """
    points, size = len(counts.tps), 1
    while points > _MAX_FIRST_BLOCKS * size:
        size *= _SPLIT
    starts, record = np.arange(0, points, size), -np.inf
    while size > 1:
        ends = np.minimum(starts + size, points) - 1
        # Row 0 is the block's first point. Only rows 0 and 3 are on the curve.
        tps = counts.tps[[starts, ends, starts, ends]]
        block = confusion_of(counts, None, tps, counts.fps[[starts, starts, ends, ends]])
        values = objective(block)
        allowed, hopeless = values[0] == values[0], np.zeros(len(starts), dtype=bool)
        for limit in limits:
            margin = limit.margin(block)
            allowed &= margin[0] >= 0
            hopeless |= margin.max(axis=0) < -_BOUND_MARGIN * max(1, abs(limit.value))
        record = values[0].max(where=allowed, initial=record)
        # Ratios can be large, so the margin is relative too.
        lowered = min(record - _BOUND_MARGIN, record * (1 - _BOUND_MARGIN))
        hopeless |= values.max(axis=0) < lowered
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
