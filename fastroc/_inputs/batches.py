"""One batch of a stream, and what must agree between batches."""

import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from fastroc._inputs.arrays import as_array
from fastroc._inputs.lazy import compute_together
from fastroc._inputs.samples import Samples, check_samples
from fastroc._inputs.shapes import check_row_count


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


def common_score_type(batches: Sequence[np.ndarray]) -> np.dtype:
    """A type that holds every score exactly, so that no two become tied."""
    types = {batch.dtype for batch in batches}
    promoted = np.result_type(*types)
    if promoted.kind != "f" or not any(t.kind in "iu" and t.itemsize == 8 for t in types):
        return promoted
    for dtype in map(np.dtype, (np.float64, np.int64, np.uint64)):
        if all(batch.dtype == dtype or _holds(dtype, batch) for batch in batches):
            return dtype
    raise ValueError(
        f"y_score mixes batches of {' and '.join(sorted(map(str, types)))}, and no 64-bit type "
        "holds all their values exactly. Convert each to float64 if rounding is acceptable."
    )


def _holds(dtype: np.dtype, scores: np.ndarray) -> bool:
    if len(scores) == 0 or (dtype.kind == "f" and scores.dtype.kind in "fb"):
        return True
    if dtype.kind == "f":
        rounded = scores.astype(dtype)
        return _holds(scores.dtype, rounded) and (rounded.astype(scores.dtype) == scores).all()
    limits = np.iinfo(dtype)
    whole = scores.dtype.kind != "f" or bool((scores == np.floor(scores)).all())
    return whole and limits.min <= scores.min().item() and scores.max().item() <= limits.max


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
