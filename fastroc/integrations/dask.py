"""Exact metrics on Dask arrays and series, for more rows than one machine holds.

Each function computes at once, on the current client or else on Dask's local scheduler. Rows are
paired by position, as in scikit-learn.
"""

import pickle
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fastroc._engine import binary
from fastroc._inputs.positives import Rule, greater_of_two, named_of_two
from fastroc._inputs.samples import check_samples
from fastroc._warnings import needs_extra, warn
from fastroc.integrations import _dask
from fastroc.ranking.areas import NO_POSITIVES, ONE_CLASS
from fastroc.ranking.evaluation import Evaluation
from fastroc.streaming.accumulator import Accumulator
from fastroc.streaming.batches import check_max_bins

with needs_extra("dask"):
    import dask
    import dask.dataframe as dd
    import pandas as pd
    from dask.delayed import Delayed

__all__ = ["average_precision_score", "evaluate", "roc_auc_score"]

_MERGED_AT_ONCE = 8


def roc_auc_score(
    y_true: Any, y_score: Any, *, sample_weight: Any = None, pos_label: Any = None
) -> float:
    """`fastroc.roc_auc_score` of binary labels, with no process holding all the rows.

    The arguments are read twice, so persist those that are slow to compute.

    Parameters
    ----------
    y_true : Dask array, Dask series or array-like of shape (n,)
        Labels of two classes.
    y_score : Dask array, Dask series or array-like of shape (n,)
        Scores, higher meaning positive.
    sample_weight : Dask array, Dask series or array-like, optional
        The weight of each row, 0 or more.
    pos_label : label, optional
        The positive class. By default, the greater of the two.

    Returns
    -------
    float
        The exact AUC. NaN, with a warning, if there is only one class.

    Examples
    --------
    >>> import dask.array as da
    >>> roc_auc_score(da.from_array([0, 1, 0, 1], chunks=2), da.from_array([1, 2, 3, 4], chunks=3))
    0.75
    """
    partitions = _dask.paired_partitions(y_true, y_score, sample_weight)
    weighted = sample_weight is not None
    area = _area(_dask.RocAuc, partitions, weighted, pos_label, greater_of_two)
    if area != area:
        warn(ONE_CLASS)
    return area


def average_precision_score(
    y_true: Any, y_score: Any, *, pos_label: Any = 1, sample_weight: Any = None
) -> float:
    """`fastroc.average_precision_score` of binary labels, computed as `roc_auc_score` is.

    Parameters
    ----------
    y_true : Dask array, Dask series or array-like of shape (n,)
        Labels of two classes.
    y_score : Dask array, Dask series or array-like of shape (n,)
        Scores, higher meaning positive.
    pos_label : label, default 1
        The positive class.
    sample_weight : Dask array, Dask series or array-like, optional
        The weight of each row, 0 or more.

    Returns
    -------
    float
        The exact average precision. 0, with a warning, if no row is positive.

    Examples
    --------
    >>> import dask.array as da
    >>> average_precision_score(da.from_array([1, 0, 0, 1], chunks=2), da.arange(4, chunks=2))
    0.75
    """
    partitions = _dask.paired_partitions(y_true, y_score, sample_weight)
    weighted = sample_weight is not None
    area = _area(_dask.AveragePrecision, partitions, weighted, pos_label, named_of_two)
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

    Parameters
    ----------
    y_true : Dask array, Dask series or array-like
        Labels of two classes.
    y_score : Dask array, Dask series or array-like
        Scores, higher meaning positive.
    sample_weight : Dask array, Dask series or array-like, optional
        The weight of each row, 0 or more.
    pos_label : label, optional
        The positive class. Needed unless the labels are bool, {0, 1} or {-1, 1}.
    max_bins : int, optional
        Bounds memory by merging scores into bins, as in `fastroc.Accumulator`.

    Returns
    -------
    Evaluation
        The curves, areas and operating points of all rows.

    Examples
    --------
    >>> import dask.array as da
    >>> evaluate(da.from_array([0, 1, 0, 1], chunks=2), da.arange(4, chunks=2)).at(2).recall
    0.5
    """
    settings = pos_label, check_max_bins(max_bins)
    level = _attempts(
        _accumulate, _dask.paired_partitions(y_true, y_score, sample_weight), *settings
    )
    while len(level) > 1:
        starts = range(0, len(level), _MERGED_AT_ONCE)
        level = [dask.delayed(_merge)(level[at : at + _MERGED_AT_ONCE], *settings) for at in starts]
    outcome = level[0].compute()
    [accumulator] = _dask.values_of([outcome])
    _dask.check_some_rows_count(outcome.rows, accumulator.rows)
    return accumulator.compute()


def _attempts(
    work: Callable[..., object], partitions: list[Delayed], *args: object
) -> list[Delayed]:
    attempt = dask.delayed(_dask.attempt)
    return [attempt(work, index, partition, *args) for index, partition in enumerate(partitions)]


def _accumulate(partition: Sequence[Any], pos_label: Any, max_bins: int | None) -> Accumulator:
    accumulator = Accumulator(pos_label, max_bins)
    accumulator.update(*partition)
    return accumulator


def _merge(outcomes: list[_dask.Outcome], pos_label: Any, max_bins: int | None) -> _dask.Outcome:
    merged = Accumulator(pos_label, max_bins)  # A new one, since Dask may run a task again.
    return _dask.attempt_merge(merged, outcomes)


def _area(
    kind: type[_dask.RangeArea],
    partitions: list[Delayed],
    weighted: bool,
    pos_label: Any,
    rule: Rule,
) -> float:
    """One pass checks the rows and samples their scores. A second shuffles them into ranges."""
    outcomes = dask.compute(*_attempts(_survey, partitions))
    firsts, sketches = zip(*_dask.values_of(outcomes), strict=True)
    lengths = [outcome.rows for outcome in outcomes]
    _dask.check_some_rows_count(sum(lengths), sum(sketch.rows for sketch in sketches))
    positive = _dask.positive_class(firsts, lengths, pos_label, rule)

    splitters = _dask.find_splitters(sketches)
    shared = dask.delayed(splitters)
    frames = [
        dask.delayed(_count_and_cut)(index, partition, positive, shared)
        for index, partition in enumerate(partitions)
        if sketches[index].rows
    ]
    frame = dd.from_delayed(frames, meta=_piece_frame(0, []), verify_meta=False)
    by_range = frame.set_index("range", divisions=[*range(len(splitters) + 1), len(splitters)])

    area = kind(sum(lengths), weighted)
    sums = dask.compute(*(dask.delayed(_sweep)(area, part) for part in by_range.to_delayed()))
    return area.of_all([own for own in sums if own is not None])


def _survey(partition: Sequence[Any]) -> tuple[dict[int, Any], _dask.Sketch]:
    samples = check_samples(*partition, drop_in_rule=greater_of_two, allow_empty=True)
    return _dask.first_of_each_class(partition[0]), _dask.sketch_of(samples.scores)


def _count_and_cut(
    index: int, partition: Sequence[Any], positive: Any, splitters: np.ndarray
) -> pd.DataFrame:
    labels, scores, weights = (*partition, None)[:3]
    samples = check_samples(labels, scores, weights, positive, drop_in_rule=named_of_two)
    return _piece_frame(index, list(_dask.cut(binary.threshold_counts(samples), splitters)))


def _piece_frame(index: int, pieces: list[_dask.Piece]) -> pd.DataFrame:
    """A row for each range. As bytes, a piece keeps its dtypes, and is shuffled as one value."""
    packed = pd.array([pickle.dumps(piece) for piece in pieces], dtype="large_binary[pyarrow]")
    return pd.DataFrame({"range": np.arange(len(pieces)), "partition": index, "piece": packed})


def _sweep(area: _dask.RangeArea, frame: pd.DataFrame) -> _dask.Sums | None:
    # Pieces arrive in any order, and sums of weights depend on it.
    packed = frame["piece"].array
    order = np.argsort(frame["partition"].to_numpy())
    return _dask.sweep(area, [pickle.loads(packed[row]) for row in order])
