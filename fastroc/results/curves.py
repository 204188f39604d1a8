"""Threshold counts, shaped into curves. Rates are NaN where a class is absent."""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fastroc._engine.counts import Counts
from fastroc._kernels.curves import compress, mark_bends
from fastroc._threads import map_parts, row_slices
from fastroc.results.tables import as_columns


class RocCurve(NamedTuple):
    """From (0, 0) at an infinite threshold, down to the lowest score."""

    fpr: np.ndarray
    tpr: np.ndarray
    thresholds: np.ndarray

    def to_dict(self) -> dict[str, np.ndarray]:
        """Columns for a pandas or Polars `DataFrame`."""
        return as_columns(self, self._fields)


class PrecisionRecallCurve(NamedTuple):
    """From the lowest score up. The last point, precision 1 at recall 0, has no threshold."""

    precision: np.ndarray
    recall: np.ndarray
    thresholds: np.ndarray

    def to_dict(self) -> dict[str, np.ndarray]:
        """Columns for a pandas or Polars `DataFrame`, without the point that has no threshold."""
        rows = len(self.thresholds)
        return {name: column[:rows] for name, column in as_columns(self, self._fields).items()}


class DetCurve(NamedTuple):
    """From the highest threshold that misses no positive, up to the first with no false alarm."""

    fpr: np.ndarray
    fnr: np.ndarray
    thresholds: np.ndarray

    def to_dict(self) -> dict[str, np.ndarray]:
        """Columns for a pandas or Polars `DataFrame`."""
        return as_columns(self, self._fields)


def roc_curve(counts: Counts, drop_intermediate: bool, dtype: type = np.float64) -> RocCurve:
    keep = _bends(counts.tps, counts.fps) if drop_intermediate else None
    fpr, tpr, thresholds = _allocate(_kept(keep, len(counts.tps)) + 1, dtype)

    def to_rates(fps: np.ndarray, tps: np.ndarray) -> None:
        _divide(fps, counts.negatives)
        _divide(tps, counts.positives)

    columns = counts.fps, counts.tps, counts.thresholds
    _fill(columns, keep, (fpr[1:], tpr[1:], thresholds[1:]), to_rates)
    fpr[0], tpr[0] = (0 if total else np.nan for total in (counts.negatives, counts.positives))
    thresholds[0] = np.inf
    return RocCurve(fpr, tpr, thresholds)


def precision_recall_curve(counts: Counts, drop_intermediate: bool) -> PrecisionRecallCurve:
    keep = _steps(counts.tps)[::-1] if drop_intermediate else None
    points = _kept(keep, len(counts.tps))
    precision, recall, thresholds = _allocate(points + 1, counts.thresholds.dtype)

    def to_rates(fps: np.ndarray, tps: np.ndarray) -> None:
        fps += tps
        np.divide(tps, fps, out=fps)
        _divide(tps, counts.positives)

    columns = counts.fps[::-1], counts.tps[::-1], counts.thresholds[::-1]
    _fill(columns, keep, (precision[:-1], recall[:-1], thresholds[:-1]), to_rates)
    precision[-1], recall[-1] = 1, 0
    return PrecisionRecallCurve(precision, recall, thresholds[:-1])


def det_curve(counts: Counts, drop_intermediate: bool, dtype: type = np.float64) -> DetCurve:
    clean = int(counts.fps.searchsorted(0, "right"))  # thresholds with no false positive
    start = max(clean - 1, 0)
    stop = max(int(counts.tps.searchsorted(counts.positives)) + bool(counts.positives), clean)
    fps, tps, scores = (part[start:stop] for part in (counts.fps, counts.tps, counts.thresholds))
    keep = None
    if drop_intermediate and len(tps) > 1:
        keep = _steps(tps)[::-1]
        keep[-1] = tps[1] > 0  # If it is not, the first point lies between two of equal recall.
    points = _kept(keep, len(tps))
    fpr, fnr, thresholds = _allocate(points + (not clean), dtype)

    def to_rates(fps: np.ndarray, tps: np.ndarray) -> None:
        _divide(fps, counts.negatives)
        _divide(np.subtract(counts.positives, tps, out=tps), counts.positives)

    _fill((fps[::-1], tps[::-1], scores[::-1]), keep, (fpr, fnr, thresholds), to_rates)
    if not clean:
        fpr[-1], fnr[-1], thresholds[-1] = 0, 1 if counts.positives else np.nan, np.inf
    return DetCurve(fpr, fnr, thresholds)


def _bends(tps: np.ndarray, fps: np.ndarray) -> np.ndarray:
    """The ends, and the points that are not halfway between their neighbours."""
    keep = np.ones(len(tps), dtype=bool)
    inner = keep[1:-1]
    map_parts(
        lambda part: mark_bends(tps[part.start :], fps[part.start :], inner[part]),
        row_slices(len(inner)),
    )
    return keep


def _steps(tps: np.ndarray) -> np.ndarray:
    """The ends, and the points next to a change in recall."""
    keep = np.ones(len(tps), dtype=bool)
    np.not_equal(tps[:-2], tps[2:], out=keep[1:-1])
    return keep


def _kept(keep: np.ndarray | None, points: int) -> int:
    return points if keep is None else int(np.count_nonzero(keep))


def _allocate(points: int, dtype: type | np.dtype) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return np.empty(points), np.empty(points), np.empty(points, dtype)


def _divide(values: np.ndarray, total: float) -> None:
    values /= total or np.nan


def _fill(
    columns: Sequence[np.ndarray],
    keep: np.ndarray | None,
    outs: Sequence[np.ndarray],
    to_rates: Callable[[np.ndarray, np.ndarray], None],
) -> None:
    """Copy the kept points of the columns to `outs`, and turn the first two into rates in place."""
    parts = row_slices(len(columns[0]))
    sizes = [_kept(None if keep is None else keep[part], part.stop - part.start) for part in parts]
    edges = [0, *itertools.accumulate(sizes)]

    def fill_part(index: int) -> None:
        part, place = parts[index], slice(edges[index], edges[index + 1])
        for column, out in zip(columns, outs, strict=True):
            if keep is None:
                out[place] = column[part]
            elif column.dtype == np.float16 or out.dtype == object:  # Numba has neither.
                out[place] = column[part][keep[part]]
            else:
                compress(keep[part], column[part], out[place])
        to_rates(outs[0][place], outs[1][place])

    map_parts(fill_part, range(len(parts)))
