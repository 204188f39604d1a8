"""Threshold counts, shaped into curves. Rates are NaN where a class is absent."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastroc._engine.counts import ChunkedCounts, Counts
from fastroc._engine.keys import score_bits, scores_of
from fastroc._kernels import curves as kernels
from fastroc._threads import map_parts
from fastroc.ranking.tables import as_columns

Points = tuple[np.ndarray, np.ndarray, np.ndarray]  # thresholds, tps and fps
# Sets `keep` for the inner points, given `(tps, fps, keep)`.
Marker = Callable[[np.ndarray, np.ndarray, np.ndarray], object]


class RocCurve(NamedTuple):
    """A ROC curve, from (0, 0) at an infinite threshold down to the lowest score.

    Attributes
    ----------
    fpr, tpr : ndarray
        The false and true positive rates.
    thresholds : ndarray
        A row is predicted positive where its score is at or above the threshold.
    """

    fpr: np.ndarray
    tpr: np.ndarray
    thresholds: np.ndarray

    def to_dict(self) -> dict[str, np.ndarray]:
        """Columns for a pandas or Polars `DataFrame`."""
        return as_columns(self, self._fields)


class PrecisionRecallCurve(NamedTuple):
    """A precision-recall curve, from the lowest score up.

    Attributes
    ----------
    precision, recall : ndarray
        One longer than `thresholds`: the last point, precision 1 at recall 0, has none.
    thresholds : ndarray
        A row is predicted positive where its score is at or above the threshold.
    """

    precision: np.ndarray
    recall: np.ndarray
    thresholds: np.ndarray

    def to_dict(self) -> dict[str, np.ndarray]:
        """Columns for a pandas or Polars `DataFrame`, without the point that has no threshold."""
        rows = len(self.thresholds)
        return {name: column[:rows] for name, column in as_columns(self, self._fields).items()}


class DetCurve(NamedTuple):
    """From the highest threshold that misses no positive, up to the first with no false alarm.

    Attributes
    ----------
    fpr, fnr : ndarray
        The false positive and false negative rates.
    thresholds : ndarray
        A row is predicted positive where its score is at or above the threshold.
    """

    fpr: np.ndarray
    fnr: np.ndarray
    thresholds: np.ndarray

    def to_dict(self) -> dict[str, np.ndarray]:
        """Columns for a pandas or Polars `DataFrame`."""
        return as_columns(self, self._fields)


def roc_curve(counts: ChunkedCounts, drop_intermediate: bool, dtype: type = np.float64) -> RocCurve:
    mark = kernels.mark_bends if drop_intermediate else None
    fpr, tpr, thresholds = _trace(counts, mark, kernels.roc_rates, dtype, step=1)
    positives, negatives = _divisors(counts)
    fpr[0], tpr[0], thresholds[0] = 0 / negatives, 0 / positives, np.inf
    return RocCurve(fpr, tpr, thresholds)


def precision_recall_curve(counts: ChunkedCounts, drop_intermediate: bool) -> PrecisionRecallCurve:
    mark = _mark_steps if drop_intermediate else None
    rates = kernels.precision_recall_rates
    precision, recall, thresholds = _trace(counts, mark, rates, counts.dtype, step=-1)
    precision[-1], recall[-1] = 1, 0
    return PrecisionRecallCurve(precision, recall, thresholds[:-1])


def det_curve(counts: Counts, drop_intermediate: bool, dtype: type = np.float64) -> DetCurve:
    clean = int(counts.fps.searchsorted(0, "right"))  # thresholds with no false positive
    stop = int(counts.tps.searchsorted(counts.positives)) + bool(counts.positives)
    first = max(clean - 1, 0)
    if drop_intermediate:  # The infinite threshold is a neighbour too, with a recall of 0.
        first = max(first, int(counts.tps.searchsorted(0, "right")) - 1)
    span = counts.in_chunks(slice(first, max(stop, clean)))
    mark = _mark_steps if drop_intermediate else None
    fpr, fnr, thresholds = _trace(span, mark, kernels.det_rates, dtype, step=-1)
    fpr[-1], fnr[-1], thresholds[-1] = 0, 1 if counts.positives else np.nan, np.inf
    return DetCurve(*(column[: -1 if clean else None] for column in (fpr, fnr, thresholds)))


def _trace(
    counts: ChunkedCounts,
    mark: Marker | None,
    rates: Callable[..., None],
    dtype: type | np.dtype,
    step: int,
) -> list[np.ndarray]:
    """Two rates and the thresholds, with a spare element beside the highest score."""
    edges, chunks = counts.edges, range(len(counts.edges) - 1)
    kept = None if mark is None else map_parts(lambda at: _points(counts, at, mark), chunks)
    if kept is not None:
        edges = [0, *itertools.accumulate(len(scores) for scores, _, _ in kept)]
    size, totals = edges[-1] + 1, _divisors(counts)
    if np.dtype(dtype) == np.float64:
        # After one large block, glibc keeps freed memory that the next call would fault in again.
        first, second, thresholds = np.empty((3, size))
    else:
        (first, second), thresholds = np.empty((2, size)), np.empty(size, dtype)

    def fill(index: int) -> None:
        scores, tps, fps = _points(counts, index, None) if kept is None else kept[index]
        start = edges[index] + 1 if step > 0 else size - 1 - edges[index + 1]
        rates(tps, fps, *totals, first[start:], second[start:])
        thresholds[start : start + len(scores)] = scores[::step]

    map_parts(fill, chunks)
    return [first, second, thresholds]


def _points(counts: ChunkedCounts, index: int, mark: Marker | None) -> Points:
    """The points of one chunk that `mark` keeps. The curve's two ends always stay."""
    thresholds, tps, fps, _ = counts.read(index)
    start = int(index > 0)
    own = slice(start, start + counts.edges[index + 1] - counts.edges[index])
    if mark is None:
        return thresholds[own], tps[own], fps[own]
    keep = np.ones(len(tps), np.bool_)
    mark(tps, fps, keep[1:-1])
    (bits, _), size = score_bits(thresholds[own]), np.count_nonzero(keep[own])
    kept_bits, kept_tps, kept_fps = [np.empty(size, column.dtype) for column in (bits, tps, fps)]
    kernels.compress(keep[own], bits, tps[own], fps[own], kept_bits, kept_tps, kept_fps)
    return scores_of(kept_bits, thresholds.dtype), kept_tps, kept_fps


def _mark_steps(tps: np.ndarray, _: np.ndarray, keep: np.ndarray) -> None:
    """Mark the inner points next to a change in recall."""
    np.not_equal(tps[:-2], tps[2:], out=keep)


def _divisors(counts: ChunkedCounts) -> tuple[float, float]:
    return float(counts.positives or np.nan), float(counts.negatives or np.nan)
