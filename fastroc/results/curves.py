"""Threshold counts, shaped into curves. Rates are NaN where a class is absent.

Touching fresh memory costs more than all the arithmetic here. So a caller who has no more use for
the counts passes `consume=True`, and each column is written over one that is no longer needed.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastroc._engine.counts import Counts
from fastroc._kernels import curves as kernels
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


def roc_curve(
    counts: Counts, drop_intermediate: bool, dtype: type = np.float64, consume: bool = False
) -> RocCurve:
    scores, tps, fps = counts.thresholds, counts.tps, counts.fps
    positives, negatives = _divisors(counts)
    points = _Points(len(tps), _bends(tps, fps) if drop_intermediate else None)
    fpr, tpr, thresholds = _columns(points.count + 1, dtype, counts if consume else None)
    points.fill(kernels.shares, [fps], fpr[1:], negatives)
    points.fill(kernels.shares, [tps], tpr[1:], positives)
    points.fill(_copy, [scores], thresholds[1:], 1)
    fpr[0], tpr[0], thresholds[0] = 0 / negatives, 0 / positives, np.inf
    return RocCurve(fpr, tpr, thresholds)


def precision_recall_curve(
    counts: Counts, drop_intermediate: bool, consume: bool = False
) -> PrecisionRecallCurve:
    scores, tps, fps = counts.thresholds, counts.tps, counts.fps
    positives, _ = _divisors(counts)
    points = _Points(len(tps), _steps(tps) if drop_intermediate else None, reverse=True)
    spent = counts if consume else None
    precision, recall, thresholds = _columns(points.count + 1, scores.dtype, spent)
    points.fill(kernels.reversed_precisions, [tps, fps], precision)
    points.fill(kernels.reversed_shares, [tps], recall, positives, False)
    points.fill(_copy, [scores], thresholds, -1)
    precision[-1], recall[-1] = 1, 0
    return PrecisionRecallCurve(precision, recall, thresholds[:-1])


def det_curve(
    counts: Counts, drop_intermediate: bool, dtype: type = np.float64, consume: bool = False
) -> DetCurve:
    clean = int(counts.fps.searchsorted(0, "right"))  # thresholds with no false positive
    stop = int(counts.tps.searchsorted(counts.positives)) + bool(counts.positives)
    span = slice(max(clean - 1, 0), max(stop, clean))
    scores, tps, fps = counts.thresholds[span], counts.tps[span], counts.fps[span]
    positives, negatives = _divisors(counts)
    keep = None
    if drop_intermediate and len(tps) > 1:
        keep = _steps(tps)
        keep[0] = tps[1] > 0  # The highest score's other neighbour is the infinite threshold.
    points = _Points(len(tps), keep, reverse=True)
    fpr, fnr, thresholds = _columns(points.count + (not clean), dtype, counts if consume else None)
    points.fill(kernels.reversed_shares, [fps], fpr, negatives, False)
    points.fill(kernels.reversed_shares, [tps], fnr, positives, True)
    points.fill(_copy, [scores], thresholds, -1)
    if not clean:
        fpr[-1], fnr[-1], thresholds[-1] = 0, positives / positives, np.inf
    return DetCurve(fpr, fnr, thresholds)


class _Points:
    """The points that a curve keeps (all, if `keep` is None), cut into parts for threads."""

    def __init__(self, length: int, keep: np.ndarray | None, reverse: bool = False) -> None:
        parts = row_slices(length)[:: -1 if reverse else 1]
        sizes = [p.stop - p.start if keep is None else np.count_nonzero(keep[p]) for p in parts]
        edges = [0, *itertools.accumulate(map(int, sizes))]
        self.count, self._keep = edges[-1], keep
        self._parts = list(zip(parts, map(slice, edges, edges[1:]), strict=True))

    def fill(
        self, write: Callable[..., None], columns: Sequence[np.ndarray], out: np.ndarray, *rest: Any
    ) -> None:
        """Call `write(*kept values of the columns, their place in out, *rest)` for each part."""

        def fill_part(slices: tuple[slice, slice]) -> None:
            part, place = slices
            values = [self._kept(column, part, place.stop - place.start) for column in columns]
            write(*values, out[place], *rest)

        map_parts(fill_part, self._parts)

    def _kept(self, column: np.ndarray, part: slice, count: int) -> np.ndarray:
        if self._keep is None:
            return column[part]
        kept, bits = np.empty(count, column.dtype), f"u{column.itemsize}"
        kernels.compress(self._keep[part], column[part].view(bits), kept.view(bits))
        return kept


def _divisors(counts: Counts) -> tuple[float, float]:
    return float(counts.positives or np.nan), float(counts.negatives or np.nan)


def _bends(tps: np.ndarray, fps: np.ndarray) -> np.ndarray:
    """The ends, and the points that are not halfway between their neighbours."""
    keep = np.ones(len(tps), dtype=bool)
    inner = keep[1:-1]
    map_parts(
        lambda part: kernels.mark_bends(tps[part.start :], fps[part.start :], inner[part]),
        row_slices(len(inner)),
    )
    return keep


def _steps(tps: np.ndarray) -> np.ndarray:
    """The ends, and the points next to a change in recall."""
    keep = np.ones(len(tps), dtype=bool)
    np.not_equal(tps[:-2], tps[2:], out=keep[1:-1])
    return keep


def _copy(values: np.ndarray, out: np.ndarray, step: int) -> None:
    out[:] = values[::step]


def _columns(length: int, dtype: type | np.dtype, spent: Counts | None) -> list[np.ndarray]:
    """Room for two rates and the thresholds. The last two may lie over `spent.fps` and `.tps`."""
    second, third = (None, None) if spent is None else (spent.fps, spent.tps)
    return [np.empty(length), _over(second, length, np.float64), _over(third, length, dtype)]


def _over(spent: np.ndarray | None, length: int, dtype: type | np.dtype) -> np.ndarray:
    """An array in the memory of `spent`, unless that is too short, or too long to keep alive."""
    if spent is None:
        return np.empty(length, dtype)
    block = spent.base
    if isinstance(block, np.ndarray) and block.shape == (2, len(spent) + 1):
        # The engine left a spare place in each row of its block, for a curve's extra point.
        spent = block[0] if np.may_share_memory(block[0], spent) else block[1]
    fits = length <= len(spent) <= 4 * length
    return spent.view(dtype)[:length] if fits else np.empty(length, dtype)
