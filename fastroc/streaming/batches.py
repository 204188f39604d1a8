"""One batch of a stream, and what must agree between batches."""

import math
import numbers
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fastroc._inputs.arrays import as_array, is_tensor
from fastroc._inputs.lazy import compute_together
from fastroc._inputs.samples import Samples, check_samples
from fastroc._inputs.shapes import check_row_count

# A bounded stream checks and sorts a large batch this many scores at a time.
CHUNK_SCORES = 1 << 18
_FRAME_LIBRARIES = ("pandas", "polars", "pyarrow")

Shape = tuple[int, ...]


def check_batch(
    y_true: Any,
    y_score: Any,
    sample_weight: Any,
    pos_label: Any,
    ignore_index: int | None,
    *,
    allow_one_hot: bool = False,
) -> Samples:
    """Rows labelled `ignore_index` are absent, like those of zero weight."""
    if ignore_index is None:
        return check_samples(
            y_true,
            y_score,
            sample_weight,
            pos_label,
            flatten=True,
            allow_empty=True,
            allow_one_hot=allow_one_hot,
        )
    y_true, y_score, sample_weight = compute_together(y_true, y_score, sample_weight)
    weights = zero_ignored(as_array(y_true, "y_true"), sample_weight, ignore_index)
    samples = check_batch(y_true, y_score, weights, pos_label, None, allow_one_hot=allow_one_hot)
    return samples._replace(weights=None) if sample_weight is None else samples


def check_ignore_index(ignore_index: Any) -> int | None:
    if ignore_index is None or isinstance(ignore_index, int | np.integer):
        return ignore_index  # type: ignore[return-value]
    raise ValueError(f"ignore_index must be None or an integer; got {ignore_index!r}.")


def zero_ignored(labels: np.ndarray, sample_weight: Any, ignore_index: int) -> np.ndarray:
    check_row_count(labels.size, allow_empty=True)
    counted = labels != check_ignore_index(ignore_index)
    if sample_weight is None:
        return counted
    weights = as_array(sample_weight, "sample_weight")
    if weights.size != counted.size:
        return weights  # The check of the weights reports this.
    return np.where(counted.reshape(weights.shape), weights, 0)


def check_max_bins(max_bins: Any) -> int | None:
    if max_bins is None:
        return None
    if not isinstance(max_bins, numbers.Integral) or max_bins < 2:
        raise ValueError(f"max_bins must be None or a whole number, 2 or more; got {max_bins!r}.")
    return int(max_bins)


def common_negative(held: Any, new: Any) -> Any:
    """The negative class of two batches, each of which may have none."""
    if held is None or new is None or held == new:
        return new if held is None else held
    remedy = "Check pos_label. For one class against the rest, pass y_true == label."
    if (held, new) in ((0, -1), (-1, 0)):
        remedy = (
            "If -1 marks a missing label, pass ignore_index=-1 with every batch. "
            "If both are negatives, pass y_true == 1."
        )
    raise ValueError(
        f"y_true has a third class ({new!r}): the negative class of earlier rows is {held!r}. "
        f"{remedy}"
    )


def check_mergeable(own: Any, other: Any, settings: Sequence[str]) -> None:
    if type(other) is not type(own):
        raise TypeError(f"Only another {type(own).__name__} can be merged; got {type(other)}.")
    for name in settings:
        if getattr(own, name) != getattr(other, name):
            raise ValueError(
                f"Accumulators with different {name} cannot be merged; "
                f"got {getattr(own, name)!r} and {getattr(other, name)!r}."
            )


def check_has_rows(rows: int) -> None:
    if rows == 0:
        raise ValueError("The accumulator has no rows. Call update with at least one first.")


def check_group_ids(groups: Any, y_true: Any) -> np.ndarray:
    """A flat integer id for each label. One id a row of a 2-D `y_true` serves that whole row."""
    ids, shape = as_array(groups, "groups"), as_array(y_true, "y_true").shape
    if ids.dtype.kind not in "iub":
        raise ValueError(f"groups must hold integer ids; got dtype {ids.dtype}.")
    if ids.shape in (shape[:1], (shape[0], 1)):
        return np.repeat(ids.reshape(-1), math.prod(shape[1:]))
    if ids.shape != shape:
        raise ValueError(
            f"y_true has shape {shape} but groups has shape {ids.shape}. Give an id for each row."
        )
    return ids.reshape(-1)


def is_large(values: Any) -> bool:
    """Whether `values` is more than a chunk, in a container that can be cut."""
    return (
        values.size if type(values) is np.ndarray else math.prod(_batch_shape(values))
    ) > CHUNK_SCORES


def split_batch(columns: Sequence[Any], *, whole_rows: bool) -> Iterator[Sequence[Any]]:
    """Chunks with as many dimensions as the whole. None stays None.

    Columns that disagree in shape, or that cannot be cut, come back whole for the checks to judge.
    """
    shapes = [_batch_shape(values) for values in columns if values is not None]
    largest = max(map(math.prod, shapes))
    axis = next((axis for axis, length in enumerate(shapes[0]) if length > 1), 0)
    leading = shapes[0][: axis + 1]
    agree = bool(leading) and all(shape[: axis + 1] == leading for shape in shapes)
    if largest <= CHUNK_SCORES or not agree or leading[-1] == 1 or (axis and whole_rows):
        yield columns
        return
    step = max(CHUNK_SCORES * leading[-1] // largest, 1)
    for start in range(0, leading[-1], step):
        part = [None if x is None else _cut(x, axis, slice(start, start + step)) for x in columns]
        yield from split_batch(part, whole_rows=whole_rows)


def split_samples(samples: Samples) -> Iterator[Samples]:
    """Chunks of rows that are checked already."""
    columns = samples.positive, samples.scores, samples.weights
    for positive, scores, weights in split_batch(columns, whole_rows=True):
        yield samples._replace(positive=positive, scores=scores, weights=weights, kept=None)


def _batch_shape(values: Any) -> Shape:
    """As far as `_cut` can follow it, so empty for an unknown container."""
    if isinstance(values, np.ndarray):
        return values.shape
    if is_tensor(values):
        return tuple(values.shape) if values.layout == sys.modules["torch"].strided else ()
    if type(values) in (list, tuple):
        return (len(values),)
    library = type(values).__module__.partition(".")[0]
    if library in _FRAME_LIBRARIES and hasattr(values, "__len__"):
        return getattr(values, "shape", (len(values),))
    return ()


def _cut(values: Any, axis: int, span: slice) -> Any:
    by_position = getattr(values, "iloc", values)
    return by_position[(slice(None),) * axis + (span,)] if axis else by_position[span]
