"""Sort once, then ask anything about one model's scores."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from fastroc._engine import binary, device
from fastroc._engine.counts import Counts
from fastroc._inputs.direction import check_direction, oriented
from fastroc._inputs.errors import refuse_first
from fastroc._inputs.samples import check_samples
from fastroc._inputs.tensors import DeviceSamples
from fastroc._inputs.tracing import untraced
from fastroc._types import ArrayLike, Direction, Number
from fastroc.ranking import curve_points, points
from fastroc.ranking.confusion import BestConfusion, Confusion
from fastroc.ranking.questions import check_thresholds, is_single
from fastroc.ranking.summary import MORE_BINS, CurveSummary
from fastroc.ranking.tables import format_value


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(CurveSummary):
    """Areas, curves and operating points of one model. Made by `evaluate` or an `Accumulator`.

    It is immutable, with read-only arrays, and can be pickled. A value that needs an absent class
    is NaN, with an `UndefinedMetricWarning`.

    If an accumulator merged scores into bins, `exact` is false and the thresholds are the bins'
    lowest scores. Counts at those thresholds are still exact, but curves, and what is read from
    them, know nothing of the points in between.

    Attributes
    ----------
    counts : named tuple
        The falling `thresholds`, with the `tps` and `fps` at each.
        Under "lower" they are those of the reversed scores; `thresholds` has the user's own.
    bin_maxima : ndarray or None
        The highest score of each bin, if an accumulator kept bins.
    direction : {"higher", "lower"}
        The end of the scores that means positive.
    """

    def roc_curve(self, *, drop_intermediate: bool = True) -> curve_points.RocCurve:
        """The ROC curve, as `fastroc.roc_curve` gives it.

        Parameters
        ----------
        drop_intermediate : bool
            Leave out points that lie halfway between their neighbours.

        Returns
        -------
        RocCurve
            `(fpr, tpr, thresholds)`.

        Examples
        --------
        >>> ev = evaluate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
        >>> ev.roc_curve().tpr.tolist()
        [0.0, 0.5, 0.5, 1.0, 1.0]
        """
        self._is_defined("ROC curve")
        chunks, dtype = self._user_counts.in_chunks(), self._type_with_infinity()
        curve = curve_points.roc_curve(chunks, drop_intermediate, dtype)
        curve.thresholds[0] = self._flags_nobody
        return curve

    def precision_recall_curve(
        self, *, drop_intermediate: bool = False
    ) -> curve_points.PrecisionRecallCurve:
        """The precision-recall curve, as `fastroc.precision_recall_curve` gives it.

        Parameters
        ----------
        drop_intermediate : bool
            Leave out points with the same recall as both neighbours.

        Returns
        -------
        PrecisionRecallCurve
            `(precision, recall, thresholds)`.

        Examples
        --------
        >>> ev = evaluate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
        >>> ev.precision_recall_curve().recall.tolist()
        [1.0, 1.0, 0.5, 0.5, 0.0]
        """
        self._is_defined("recall", needs_negatives=False)
        return curve_points.precision_recall_curve(self._user_counts.in_chunks(), drop_intermediate)

    def det_curve(self, *, drop_intermediate: bool = False) -> curve_points.DetCurve:
        """The two error rates at each threshold, as `fastroc.det_curve` gives them.

        Parameters
        ----------
        drop_intermediate : bool
            Leave out points with the same recall as both neighbours.

        Returns
        -------
        DetCurve
            `(fpr, fnr, thresholds)`.

        Examples
        --------
        >>> ev = evaluate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
        >>> ev.det_curve().fnr.tolist()
        [0.0, 0.5, 0.5]
        """
        self._is_defined("DET curve")
        dtype = self._type_with_infinity()
        curve = curve_points.det_curve(self._user_counts, drop_intermediate, dtype)
        if curve.thresholds[-1] == np.inf:
            curve.thresholds[-1] = self._flags_nobody
        return curve

    @overload
    def at(self, threshold: Number) -> Confusion[float]: ...
    @overload
    def at(self, threshold: ArrayLike) -> Confusion[np.ndarray]: ...
    def at(self, threshold: Number | ArrayLike) -> Confusion:
        """The outcome of predicting positive where `score >= threshold`, or `<=` under "lower".

        Parameters
        ----------
        threshold : float or array-like
            Python numbers are first rounded to the scores' float type, as `>=` on an array does.
            NumPy values are compared exactly.

        Returns
        -------
        Confusion
            Numbers for one threshold, and arrays for several.

        Examples
        --------
        >>> ev = evaluate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
        >>> ev.at(0.5).recall, ev.at([0.3, 0.7]).tp
        (0.5, array([2, 1]))
        """
        counts = self.counts
        if threshold is self.thresholds:
            return points.confusion_everywhere(self._user_counts)
        shown, compared = check_thresholds(threshold, counts.thresholds.dtype, counts.bfloat16)
        taken = points.scores_reaching(counts.thresholds, compared, self.direction)
        if self.bin_maxima is not None:
            inside = points.scores_reaching(self.bin_maxima, compared, self.direction) != taken
            if inside.any():
                remedy = f"Its counts are unknown: use one of this result's thresholds. {MORE_BINS}"
                refuse_first("threshold", shown, inside, "a value inside a bin ({})", remedy)
        tp, fp = points.total_of_first(counts.tps, taken), points.total_of_first(counts.fps, taken)
        if is_single(threshold):
            return points.confusion_of(counts, shown.item(), tp.item(), fp.item())
        return points.confusion_of(counts, shown, tp, fp)

    @overload
    def top(self, count: Number) -> Confusion[float]: ...
    @overload
    def top(self, count: ArrayLike) -> Confusion[np.ndarray]: ...
    @overload
    def top(self, *, share: Number) -> Confusion[float]: ...
    @overload
    def top(self, *, share: ArrayLike) -> Confusion[np.ndarray]: ...
    def top(
        self, count: Number | ArrayLike | None = None, *, share: Number | ArrayLike | None = None
    ) -> Confusion:
        """The outcome of flagging the most positive scores. Give either `count` or `share`.

        A tie is never split, so fewer rows may be flagged. If none is, the threshold is infinite.

        Parameters
        ----------
        count : int or array-like, optional
            The most rows to flag, or the most weight.
        share : float or array-like, optional
            The same, as a share of all rows.

        Returns
        -------
        Confusion
            Numbers for one budget. For several, arrays: the gains table.

        Examples
        --------
        >>> ev = evaluate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
        >>> ev.top(1).lift, ev.top(share=[0.5, 0.75]).recall
        (2.0, array([0.5, 1. ]))
        """
        counts = self.counts
        taken = points.top_taken(counts, count, share)
        last = oriented(counts.thresholds[taken - 1], self.direction)
        if not taken.all():
            last = last if last.dtype.kind == "f" else last.astype(self._type_with_infinity())
            last[taken == 0] = self._flags_nobody
        tp, fp = points.total_of_first(counts.tps, taken), points.total_of_first(counts.fps, taken)
        if is_single(share if count is None else count):
            return points.confusion_of(counts, last.item(), tp.item(), fp.item())
        return points.confusion_of(counts, last, tp, fp)

    def best(
        self,
        metric: str | points.Objective,
        *,
        at_least: Mapping[str, float] | None = None,
        at_most: Mapping[str, float] | None = None,
        confidence: float | None = None,
    ) -> BestConfusion:
        """The observed score that is the best threshold. The one that flags least wins a tie.

        Parameters
        ----------
        metric : str or callable
            A rate or count of `Confusion`: errors, "flagged", "flag_rate" and "lr_negative" are
            minimised, and the rest maximised. Or a function to maximise, called once with a
            `Confusion` of arrays.
        at_least : mapping, optional
            Floors on rates or counts, such as `{"recall": 0.9}`. Rates allow for rounding.
        at_most : mapping, optional
            Ceilings of the same kind, such as `{"fpr": 0.01}` or `{"flagged": 1000}`.
        confidence : float, optional
            Hold each limit on a proportion by its exact one-sided binomial bound at this level,
            such as 0.95, so that it is likely to hold on new rows too. For unweighted rows.

        Returns
        -------
        BestConfusion
            A `Confusion` without `interval`, as its threshold was chosen to suit these rows.

        Raises
        ------
        ValueError
            If no observed score keeps the limits.

        Examples
        --------
        >>> ev = evaluate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
        >>> ev.best("f1").threshold, ev.best("recall", at_most={"fpr": 0}).threshold
        (0.4, 0.8)
        """
        return points.best_point(self._user_counts, metric, at_least, at_most, confidence)

    @property
    def _flags_nobody(self) -> float:
        return np.inf if self.direction == "higher" else -np.inf

    def _type_with_infinity(self) -> type:
        """Float64, unless it would round integer scores."""
        large = self.thresholds.dtype.kind in "iu" and max(map(abs, self._score_range)) > 2**53
        return object if large else np.float64

    def __getstate__(self) -> dict[str, Any]:
        # Plain arrays, so that a pickle names no private class.
        return self.counts._asdict() | {"bin_maxima": self.bin_maxima, "direction": self.direction}

    def __setstate__(self, state: dict[str, Any]) -> None:
        counts = Counts(state["thresholds"], state["tps"], state["fps"], state["bfloat16"])
        Evaluation.__init__(self, counts, state["bin_maxima"], state.get("direction", "higher"))

    def __repr__(self) -> str:
        parts = [
            f"roc_auc={self._format_area(*self._roc_auc_bounds)}",
            f"average_precision={self._format_area(*self._average_precision_bounds)}",
            f"positives={format_value('positives', self.positives)}",
            f"negatives={format_value('negatives', self.negatives)}",
        ]
        if self.direction == "lower":
            parts.append("direction='lower'")
        if not self.exact:
            parts.append(f"approximate: {len(self.thresholds)} bins")
        return f"Evaluation({', '.join(parts)})"

    def _format_area(self, low: float, high: float) -> str:
        middle = format_value("area", (low + high) / 2)
        if self.exact or math.isnan(low):
            return middle
        # Rounded outwards, so that the printed bounds are certain too.
        return f"{middle} ({math.floor(low * 1e6) / 1e6:g} to {math.ceil(high * 1e6) / 1e6:g})"


@untraced
def evaluate(
    y_true: ArrayLike,
    y_score: ArrayLike,
    sample_weight: ArrayLike | None = None,
    pos_label: object = None,
    *,
    direction: Direction = "higher",
) -> Evaluation:
    """Sort the scores once, for any number of questions about areas, curves and thresholds.

    Parameters
    ----------
    y_true : array-like
        Binary labels of shape (n,), or of any other, such as (N, H, W) masks.
    y_score : array-like
        Scores in the shape of `y_true`.
    sample_weight : array-like, optional
        Weights in the shape of `y_true`, 0 or more.
    pos_label : label, optional
        The positive class. Needed unless labels are bool, {0, 1} or {-1, 1}.
    direction : {"higher", "lower"}
        The end of the scores that means positive. With "lower", a row is predicted positive where
        `score <= threshold`. Thresholds stay in the scores' own units.

    Returns
    -------
    Evaluation
        The areas, curves and operating points.

    Examples
    --------
    >>> ev = evaluate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
    >>> ev.roc_auc, ev.at(0.5).recall, ev.best("f1").threshold
    (0.75, 0.5, 0.4)
    """
    direction = check_direction(direction)
    given, higher = (y_true, y_score, sample_weight, pos_label), direction == "higher"
    on_device = device.threshold_counts if higher else _reversed_device_counts
    counts = device.attempt(on_device, *given, flatten=True)
    if counts is None:
        # Scores to be reversed are checked first, so that an error shows the user's own value.
        samples = check_samples(*given, flatten=True, sort_next=higher)
        if not higher:
            samples = samples._replace(scores=oriented(samples.scores, direction))
        counts = binary.threshold_counts(samples)
    return Evaluation(counts, None, direction)


def _reversed_device_counts(samples: DeviceSamples) -> Counts:
    scores = samples.scores
    reverse = -scores if scores.is_floating_point() else ~scores
    return device.threshold_counts(samples._replace(scores=reverse))
