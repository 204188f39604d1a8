"""The steps behind `integrations.dask`: pair the partitions, check them, and regroup by score.

Each partition is checked on its own, but an error gives its position in the whole input.

Rows are then regrouped into ranges of scores that each fit in memory. Scores are assigned to ranges
by their float64 value. That keeps order and never splits a tie, even where it rounds. Splitters
only balance the work: any choice of them gives the same areas.
"""

import math
from collections.abc import Callable, Iterator, Sequence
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
from fastroc._inputs.arrays import as_array, check_length, check_not_empty
from fastroc._inputs.classes import encode_labels
from fastroc._inputs.errors import BadValueError
from fastroc._inputs.lazy import check_one_row_order, joint_partitions, pack, without_tuning
from fastroc._inputs.numbers import check_weights
from fastroc._inputs.positives import Rule, find_positives
from fastroc._inputs.samples import MAX_ROWS
from fastroc._kernels.areas import precision_word_sums, weighted_precision_sums
from fastroc._warnings import needs_extra
from fastroc.streaming.accumulator import Accumulator

with needs_extra("dask"):
    import dask
    import dask.array as da
    import dask.dataframe as dd
    from dask.delayed import Delayed

_NAMES = ("y_true", "y_score", "sample_weight")
_SAMPLED_ROWS = 256  # of each partition
_FEWEST_RANGE_ROWS = 1 << 18  # A smaller range costs more to schedule than to sweep.

Sums = tuple[Any, ...]  # what one range adds to an area, as Python numbers


# Pairing partitions


def paired_partitions(y_true: Any, y_score: Any, sample_weight: Any) -> list[Delayed]:
    """For each partition, a delayed `(labels, scores)` or `(labels, scores, weights)`."""
    given = [y_true, y_score] if sample_weight is None else [y_true, y_score, sample_weight]
    columns = [_as_collection(column, name) for column, name in zip(given, _NAMES, strict=False)]
    if (joint := joint_partitions(columns)) is not None:
        return joint
    with without_tuning():
        check_one_row_order(columns)
        blocks = [_blocks(column) for column in columns]
    if not _cut_alike(columns):
        blocks = _cut_at_every_edge(
            blocks, dask.compute(*map(_lengths, columns, blocks, strict=True))
        )
    return [dask.delayed(pack)(*parts) for parts in zip(*blocks, strict=True)]


def _as_collection(column: Any, name: str) -> Any:
    if isinstance(column, dd.Series | dd.DataFrame):
        return column
    if not isinstance(column, da.Array) or column.ndim == 0:
        column = da.from_array(as_array(column, name), chunks=-1, name=False)
    return column.rechunk(dict.fromkeys(range(1, column.ndim), -1))


def _cut_alike(columns: list[Any]) -> bool:
    """Where no lengths are known, equally many partitions are taken to match, and checked later."""
    cuts = {_known_lengths(column) or column.npartitions for column in columns}
    return len(cuts) == 1


def _known_lengths(column: Any) -> tuple[int, ...] | None:
    return (
        column.chunks[0] if isinstance(column, da.Array) and not math.isnan(column.size) else None
    )


def _lengths(column: Any, blocks: list[Delayed]) -> Any:
    return _known_lengths(column) or [dask.delayed(len)(block) for block in blocks]


def _blocks(column: Any) -> list[Delayed]:
    if isinstance(column, da.Array):
        # Optimised apart, arrays would each redo the tasks they share.
        return list(column.to_delayed(optimize_graph=False).flat)
    return column.to_delayed()


def _cut_at_every_edge(
    blocks: list[list[Delayed]], lengths: tuple[Any, ...]
) -> list[list[Delayed]]:
    """Only slices are taken. Joining blocks could round scores whose dtypes differ."""
    starts = [np.cumsum([0, *column]) for column in lengths]
    for name, column in zip(_NAMES, starts, strict=False):
        check_length(range(column[-1]), name, starts[0][-1])
    edges = list(pairwise(np.unique(np.concatenate(starts)))) or [(0, 0)]

    def sliced(column: list[Delayed], starts: np.ndarray, low: int, high: int) -> Delayed:
        block = np.searchsorted(starts[:-1], low, "right") - 1
        return dask.delayed(_rows)(column[block], low - starts[block], high - starts[block])

    return [[sliced(*pair, *edge) for edge in edges] for pair in zip(blocks, starts, strict=True)]


def _rows(block: Any, start: int, stop: int) -> Any:
    return getattr(block, "iloc", block)[start:stop]


# Checking partitions


class Outcome(NamedTuple):
    """The result for some partitions, or their error: its position needs the earlier row counts."""

    first_partition: int
    rows: int
    value: Any


def attempt(work: Callable[..., Any], index: int, partition: Sequence[Any], *args: Any) -> Outcome:
    """`work(partition, *args)`, where a partition is labels, scores and perhaps weights."""
    try:
        if len(lengths := {len(column) for column in partition}) > 1:
            raise ValueError(
                f"the arguments have {' and '.join(map(str, sorted(lengths)))} rows. Take them "
                "from one frame, or pass arrays whose chunk sizes are known."
            )
        value = work(partition, *args)
    except BadValueError as error:
        value = error
    except ValueError as error:
        value = ValueError(f"In partition {index}: {error}")
    return Outcome(index, len(partition[0]), value)


def attempt_merge(total: Accumulator, outcomes: Sequence[Outcome]) -> Outcome:
    """Merge the accumulators of neighbouring partitions into `total`."""
    start = outcomes[0].first_partition, sum(outcome.rows for outcome in outcomes)
    try:
        values_of(outcomes)
    except ValueError as error:
        return Outcome(*start, error)
    for outcome in outcomes:
        try:
            total.merge(outcome.value)
        except ValueError as error:
            message = f"From partition {outcome.first_partition} on: {error}"
            return Outcome(*start, ValueError(message))
    return Outcome(*start, total)


def values_of(outcomes: Sequence[Outcome]) -> list[Any]:
    """Raises the first error, with its position counted from the first row of them all."""
    before = 0
    for outcome in outcomes:
        rows, value = outcome.rows, outcome.value
        if isinstance(value, BadValueError):
            raise value.among(range(before, before + rows))
        if isinstance(value, ValueError):
            raise value
        before += rows
    return [outcome.value for outcome in outcomes]


def check_some_rows_count(rows: int, rows_with_weight: int) -> None:
    check_not_empty(rows)
    if rows_with_weight == 0:
        check_weights(np.zeros(1))  # Raises the library's usual error for all-zero weights.


def first_of_each_class(labels: Any) -> dict[int, Any]:
    """The first row of each class, with its label: all that `positive_class` needs."""
    classes, codes = encode_labels(labels)
    return {int(np.argmax(codes == code)): label for code, label in enumerate(classes.tolist())}


def positive_class(
    firsts: Sequence[dict[int, Any]], lengths: Sequence[int], pos_label: Any, rule: Rule
) -> Any:
    """The class that `rule` picks from the labels of all partitions together."""
    starts = np.cumsum([0, *lengths[:-1]]).tolist()
    found = {
        start + row: first[row]
        for start, first in zip(starts, firsts, strict=True)
        for row in sorted(first)
    }
    labels = np.array(list(found.values()), dtype=object)
    try:
        find_positives(labels, pos_label, rule)
    except BadValueError as error:
        raise error.among(list(found)) from None
    return rule(sorted(set(labels)), pos_label)


# Ranges of scores


class Sketch(NamedTuple):
    rows: int
    scores: np.ndarray  # float64, drawn at random


class Piece(NamedTuple):
    """What one partition has in one range, and the weight of each class that it has above."""

    counts: Counts | None  # counted from the range's top; integers narrowed, to send fewer bytes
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
    thresholds, tps, fps = counts.thresholds, counts.tps, counts.fps
    ends = len(thresholds) - np.searchsorted(thresholds[::-1], splitters[::-1])
    for start, end in pairwise([0, *ends, len(thresholds)]):
        above = (tps.item(start - 1), fps.item(start - 1)) if start else (0, 0)
        within = None
        if start < end:
            own = _narrow(tps[start:end] - above[0]), _narrow(fps[start:end] - above[1])
            within = Counts(thresholds[start:end], *own)
        yield Piece(within, *above)


def sweep(area: RangeArea, pieces: Sequence[Piece]) -> Sums | None:
    """The sums of one range, from the piece that each partition has in it. None if it is empty."""
    parts = [
        counts._replace(tps=_widen(counts.tps), fps=_widen(counts.fps))
        for piece in pieces
        if (counts := piece.counts) is not None
    ]
    if not parts:
        return None
    tp = sum(piece.positives_above for piece in pieces)
    fp = sum(piece.negatives_above for piece in pieces)
    return area.of_range(merge_counts(parts), tp, fp)


class RocAuc:
    def __init__(self, rows: int, weighted: bool) -> None:
        self._weighted = weighted

    def of_range(self, counts: Counts, tp: float, fp: float) -> Sums:
        within = roc_auc_of(counts) if self._weighted else twice_u_of(counts)
        return within, counts.positives, counts.negatives

    def of_all(self, sums: Sequence[Sums]) -> float:
        if self._weighted:
            return weighted_auc_of_ranges(*np.array(sums).T)
        return auc_of_ranges(*np.array(sums, dtype=object).T)


class AveragePrecision:
    def __init__(self, rows: int, weighted: bool) -> None:
        self._fixed_point = not weighted and rows <= MAX_ROWS  # More rows could overflow its words.

    def of_range(self, counts: Counts, tp: float, fp: float) -> Sums:
        add_up: Any = precision_word_sums if self._fixed_point else weighted_precision_sums
        return *add_up(counts.tps + tp, counts.fps + fp, tp), counts.positives

    def of_all(self, sums: Sequence[Sums]) -> float:
        first, second, positives = map(sum, zip(*sums, strict=True))
        if self._fixed_point:
            return precision_of_words(first, second, positives)
        return precision_of_areas(first, second)


RangeArea = RocAuc | AveragePrecision


def _narrow(totals: np.ndarray) -> np.ndarray:
    return totals if totals.dtype.kind == "f" else totals.astype(np.min_scalar_type(totals[-1]))


def _widen(totals: np.ndarray) -> np.ndarray:
    return totals if totals.dtype.kind == "f" else totals.astype(np.int64)
