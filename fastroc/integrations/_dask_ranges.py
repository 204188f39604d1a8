"""Rows that lie in many partitions, regrouped by score into ranges that each fit in memory.

Scores are assigned to ranges by their float64 value. That keeps order and never parts a tie, even
where it rounds. Splitters only balance the work: any choice of them gives the same areas.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from fastroc._engine.counts import (
    Counts,
    auc_of_ranges,
    precision_of_areas,
    precision_of_words,
    roc_auc_of,
    twice_u_of,
    weighted_auc_of_ranges,
)
from fastroc._engine.merge import merge_counts
from fastroc._inputs.samples import MAX_ROWS
from fastroc._kernels.areas import precision_word_sums, weighted_precision_sums

_SAMPLED_ROWS = 256  # of each partition
_FEWEST_RANGE_ROWS = 1 << 18  # A smaller range costs more to schedule than to sweep.

Sums = tuple[Any, ...]  # what one range adds to an area, as Python numbers


class Sketch(NamedTuple):
    rows: int
    scores: np.ndarray  # float64, drawn at random


class Piece(NamedTuple):
    """What one partition has in one range, and the weight of each class that it has above."""

    counts: Counts | None  # from zero; whole numbers in the narrowest type, to travel light
    positives_above: float
    negatives_above: float


def sketch_of(scores: np.ndarray) -> Sketch:
    # Not every n-th row, which could fall in step with a pattern in the data.
    drawn = np.random.default_rng(len(scores)).choice(scores, min(len(scores), _SAMPLED_ROWS))
    return Sketch(len(scores), drawn.astype(np.float64))


def find_splitters(sketches: Sequence[Sketch]) -> np.ndarray:
    """Rising scores that cut the rows into ranges about as large as the largest partition.

    A tie can overfill its range, but it arrives there as one entry from each partition.
    """
    sizes = [sketch.rows for sketch in sketches]
    ranges = math.ceil(sum(sizes) / max(*sizes, _FEWEST_RANGE_ROWS))
    scores = np.concatenate([sketch.scores for sketch in sketches])
    drawn = np.array([len(sketch.scores) for sketch in sketches])
    stands_for = np.repeat(sizes / np.maximum(drawn, 1), drawn)
    levels = np.arange(1, ranges) / ranges
    return np.unique(np.quantile(scores, levels, weights=stands_for, method="inverted_cdf"))


def cut(counts: Counts, splitters: np.ndarray) -> Iterator[Piece]:
    """A piece for each of the `len(splitters) + 1` ranges, highest first."""
    thresholds, tps, fps = counts[:3]
    ends = len(thresholds) - np.searchsorted(thresholds[::-1], splitters[::-1])
    for start, end in pairwise([0, *ends, len(thresholds)]):
        above = (tps.item(start - 1), fps.item(start - 1)) if start else (0, 0)
        within = None
        if start < end:
            own = _narrow(tps[start:end] - above[0]), _narrow(fps[start:end] - above[1])
            within = Counts(thresholds[start:end], *own)
        yield Piece(within, *above)


def sweep(area: "RangeArea", pieces: Sequence[Piece]) -> Sums | None:
    """The sums of one range, from the piece that each partition has in it. None if it is empty."""
    parts = [
        counts._replace(tps=_widen(counts.tps), fps=_widen(counts.fps))
        for counts, _, _ in pieces
        if counts is not None
    ]
    if not parts:
        return None
    tp = sum(piece.positives_above for piece in pieces)
    fp = sum(piece.negatives_above for piece in pieces)
    return area.of_range(merge_counts(parts), tp, fp)


class RocAuc:
    def __init__(self, rows: int, weighted: bool) -> None:
        self._weighted = weighted

    def of_range(self, counts: Counts, tp: Any, fp: Any) -> Sums:
        within = roc_auc_of(counts) if self._weighted else twice_u_of(counts)
        return within, counts.positives, counts.negatives

    def of_all(self, sums: Sequence[Sums]) -> float:
        if self._weighted:
            return weighted_auc_of_ranges(*np.array(sums).T)
        return auc_of_ranges(*np.array(sums, dtype=object).T)


class AveragePrecision:
    def __init__(self, rows: int, weighted: bool) -> None:
        self._in_words = not weighted and rows <= MAX_ROWS  # More rows could overflow them.

    def of_range(self, counts: Counts, tp: Any, fp: Any) -> Sums:
        add_up: Any = precision_word_sums if self._in_words else weighted_precision_sums
        return *add_up(counts.tps + tp, counts.fps + fp, tp), counts.positives

    def of_all(self, sums: Sequence[Sums]) -> float:
        first, second, positives = map(sum, zip(*sums, strict=True))
        if self._in_words:
            return precision_of_words(first, second, positives)
        return precision_of_areas(first, second)


RangeArea = RocAuc | AveragePrecision


def _narrow(totals: np.ndarray) -> np.ndarray:
    return totals if totals.dtype.kind == "f" else totals.astype(np.min_scalar_type(totals[-1]))


def _widen(totals: np.ndarray) -> np.ndarray:
    return totals if totals.dtype.kind == "f" else totals.astype(np.int64)
