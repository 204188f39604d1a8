"""Exact metrics on Dask arrays and series, for more rows than one machine holds.

Each function computes at once, on the current client or else on Dask's local scheduler. Rows are
paired by position, as in scikit-learn.
"""

import pickle
from collections.abc import Sequence
from typing import Any

import numpy as np

from fastroc._engine import binary
from fastroc._inputs.positives import Rule, greater_of_two, named_of_two
from fastroc._inputs.samples import check_samples
from fastroc._warnings import needs_extra, warn
from fastroc.integrations import _dask_checks as checks
from fastroc.integrations import _dask_ranges as ranges
from fastroc.integrations._dask_partitions import paired_partitions
from fastroc.ranking.areas import NO_POSITIVES, ONE_CLASS
from fastroc.ranking.evaluation import Evaluation
from fastroc.streaming.accumulator import Accumulator
from fastroc.streaming.batches import check_max_bins

with needs_extra("dask"):
    import dask
    import dask.dataframe as dd
    import pandas as pd

__all__ = ["average_precision_score", "evaluate", "roc_auc_score"]

_MERGED_AT_ONCE = 8


def roc_auc_score(
    y_true: Any, y_score: Any, *, sample_weight: Any = None, pos_label: Any = None
) -> float:
    """`fastroc.roc_auc_score` of binary labels, with no process holding all the rows.

    The arguments have shape (n,). They are read twice, so persist those that are slow to compute.

    >>> import dask.array as da
    >>> roc_auc_score(da.from_array([0, 1, 0, 1], chunks=2), da.from_array([1, 2, 3, 4], chunks=3))
    0.75
    """
    partitions = paired_partitions(y_true, y_score, sample_weight)
    weighted = sample_weight is not None
    area = _area(ranges.RocAuc, partitions, weighted, pos_label, greater_of_two)
    if area != area:
        warn(ONE_CLASS)
    return area


def average_precision_score(
    y_true: Any, y_score: Any, *, pos_label: Any = 1, sample_weight: Any = None
) -> float:
    """`fastroc.average_precision_score` of binary labels, computed as `roc_auc_score` is.

    >>> import dask.array as da
    >>> average_precision_score(da.from_array([1, 0, 0, 1], chunks=2), da.arange(4, chunks=2))
    0.75
    """
    partitions = paired_partitions(y_true, y_score, sample_weight)
    weighted = sample_weight is not None
    area = _area(ranges.AveragePrecision, partitions, weighted, pos_label, named_of_two)
    if area != area:
        warn(NO_POSITIVES, UserWarning)
        return 0.0
    return area


def evaluate(
    y_true: Any,
    y_score: Any,
    sample_weight: Any = None,
    pos_label: Any = None,
    *,
    max_bins: int | None = None,
) -> Evaluation:
    """`fastroc.evaluate`, by one `Accumulator` a partition, merged in a tree.

    The arguments have any one shape, and are read once. An exact result holds every distinct
    score, so it must fit in one process. With `max_bins`, any number of rows does.

    >>> import dask.array as da
    >>> evaluate(da.from_array([0, 1, 0, 1], chunks=2), da.arange(4, chunks=2)).at(2).recall
    0.5
    """
    settings = pos_label, check_max_bins(max_bins)
    level = _attempts(_accumulate, paired_partitions(y_true, y_score, sample_weight), *settings)
    while len(level) > 1:
        starts = range(0, len(level), _MERGED_AT_ONCE)
        level = [dask.delayed(_merge)(level[at : at + _MERGED_AT_ONCE], *settings) for at in starts]
    outcome = level[0].compute()
    [accumulator] = checks.values_of([outcome])
    checks.check_some_rows_count(outcome.rows, accumulator.rows)
    return accumulator.compute()


def _attempts(work: Any, partitions: list[Any], *args: Any) -> list[Any]:
    attempt = dask.delayed(checks.attempt)
    return [attempt(work, index, partition, *args) for index, partition in enumerate(partitions)]


def _accumulate(partition: Sequence[Any], pos_label: Any, max_bins: int | None) -> Accumulator:
    accumulator = Accumulator(pos_label, max_bins)
    accumulator.update(*partition)
    return accumulator


def _merge(outcomes: list[checks.Outcome], pos_label: Any, max_bins: int | None) -> checks.Outcome:
    merged = Accumulator(pos_label, max_bins)  # A new one, since Dask may run a task again.
    return checks.attempt_merge(merged, outcomes)


def _area(
    kind: type[ranges.RangeArea], partitions: list[Any], weighted: bool, pos_label: Any, rule: Rule
) -> float:
    """One pass checks the rows and samples their scores. A second shuffles them into ranges."""
    outcomes = dask.compute(*_attempts(_survey, partitions))
    firsts, sketches = zip(*checks.values_of(outcomes), strict=True)
    lengths = [outcome.rows for outcome in outcomes]
    checks.check_some_rows_count(sum(lengths), sum(sketch.rows for sketch in sketches))
    positive = checks.positive_class(firsts, lengths, pos_label, rule)

    splitters = ranges.find_splitters(sketches)
    shared = dask.delayed(splitters)
    parcels = [
        dask.delayed(_collapse)(index, partition, positive, shared)
        for index, partition in enumerate(partitions)
        if sketches[index].rows
    ]
    frame = dd.from_delayed(parcels, meta=_parcel(0, []), verify_meta=False)
    by_range = frame.set_index("range", divisions=[*range(len(splitters) + 1), len(splitters)])

    area = kind(sum(lengths), weighted)
    sums = dask.compute(*(dask.delayed(_sweep)(area, part) for part in by_range.to_delayed()))
    return area.of_all([own for own in sums if own is not None])


def _survey(partition: Sequence[Any]) -> tuple[dict[int, Any], ranges.Sketch]:
    samples = check_samples(*partition, drop_in_rule=greater_of_two, allow_empty=True)
    return checks.first_of_each_class(partition[0]), ranges.sketch_of(samples.scores)


def _collapse(
    index: int, partition: Sequence[Any], positive: Any, splitters: np.ndarray
) -> pd.DataFrame:
    labels, scores, weights = (*partition, None)[:3]
    samples = check_samples(labels, scores, weights, positive, drop_in_rule=named_of_two)
    return _parcel(index, list(ranges.cut(binary.threshold_counts(samples), splitters)))


def _parcel(index: int, pieces: list[ranges.Piece]) -> pd.DataFrame:
    """A row for each range. As bytes, a piece keeps its dtypes, and is shuffled as one value."""
    packed = pd.array([pickle.dumps(piece) for piece in pieces], dtype="large_binary[pyarrow]")
    return pd.DataFrame({"range": np.arange(len(pieces)), "partition": index, "piece": packed})


def _sweep(area: ranges.RangeArea, parcels: pd.DataFrame) -> ranges.Sums | None:
    # Pieces arrive in any order, and sums of weights depend on it.
    packed = parcels["piece"].array
    order = np.argsort(parcels["partition"].to_numpy())
    return ranges.sweep(area, [pickle.loads(packed[row]) for row in order])
