"""How labels, scores and weights must agree: in size, in shape and in the order of columns."""

import contextlib
import math
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from fastroc._inputs.arrays import as_column, check_length, check_not_empty

# Row numbers then fit 32 bits, and twice the number of pairs fits a signed 64.
MAX_ROWS = 2**32 - 1

Shape = tuple[int, ...]


def check_row_count(rows: int, allow_empty: bool = False) -> None:
    if rows > MAX_ROWS:
        raise ValueError(
            f"There are {rows:,} scores to rank, and one call takes at most {MAX_ROWS:,}. "
            "Pass them in batches to an Accumulator with max_bins, or use "
            "fastroc.integrations.dask."
        )
    if not allow_empty:
        check_not_empty(rows)


def flat_pair(
    labels: np.ndarray, scores: np.ndarray, score_name: str, flatten: bool
) -> tuple[np.ndarray, np.ndarray, Shape]:
    """Flat labels and scores, and the shape in which positions are reported."""
    one_label_a_row = labels.shape[1:] in ((), (1,))
    if flatten and _same_cells(labels.shape, scores.shape):
        check_row_count(labels.size, allow_empty=True)
        shape = labels.shape[:1] if one_label_a_row else labels.shape
        return labels.reshape(-1), scores.reshape(-1), shape
    if flatten and not one_label_a_row:
        raise ValueError(
            f"y_true has shape {labels.shape} but {score_name} has shape {scores.shape}. "
            "Their shapes must be equal."
        )
    if one_label_a_row and scores.ndim == 2 and scores.shape[1] > 1:
        _refuse_score_columns(scores, score_name)
    labels, scores = as_column(labels, "y_true"), as_column(scores, score_name)
    check_length(scores, score_name, len(labels))
    return labels, scores, labels.shape


def flat_weights(weights: np.ndarray, shape: Shape) -> np.ndarray:
    if len(shape) == 1:
        weights = as_column(weights, "sample_weight")
        check_length(weights, "sample_weight", shape[0])
    elif not _same_cells(weights.shape, shape):
        raise ValueError(
            f"y_true has shape {shape} but sample_weight has shape {weights.shape}. "
            "Give one weight for each label, with np.broadcast_to if they repeat."
        )
    return weights.reshape(-1)


def class_axes(shape: Shape) -> list[int]:
    """The axes that could hold two classes: PyTorch puts them second, and Keras last."""
    return [
        axis for axis in range(1, len(shape)) if axis in (1, len(shape) - 1) and shape[axis] == 2
    ]


def check_not_one_hot(positive: np.ndarray, kept: np.ndarray | None, shape: Shape) -> None:
    """Pooling both columns of one binary problem rewards a model for knowing the commoner class.

    `positive` is flat, and has only the `kept` cells of `shape`.
    """
    if not (len(positive) and (axes := class_axes(shape))):
        return
    signs = np.zeros(math.prod(shape), np.int8)
    signs[slice(None) if kept is None else kept] = np.where(positive, np.int8(1), np.int8(-1))
    for axis in axes:
        first, second = np.moveaxis(signs.reshape(shape), axis, 0)
        if (first == -second).all():
            column = "[:, 1]" if axis == 1 else "[..., 1]"
            raise ValueError(
                f"y_true has shape {shape} and is one-hot, so each row would count as both a "
                f"positive and a negative. Pass y_true{column}, with y_score{column} for "
                "probabilities or the difference of the two columns for logits. If every cell is "
                "a case of its own, pass all arguments with reshape(-1)."
            )


def _same_cells(first: Shape, second: Shape) -> bool:
    """Equal but for axes of length 1 within a row, such as the channel of (N, 1, H, W)."""
    rows_match = first[0] == second[0]
    return rows_match and [n for n in first[1:] if n != 1] == [n for n in second[1:] if n != 1]


def _refuse_score_columns(scores: np.ndarray, name: str) -> NoReturn:
    if scores.shape[1] > 2:
        remedy = f"Pass one column, such as {name}[:, 0], or use roc_auc_by_column for all."
    elif _could_be_probabilities(scores[:100]):
        remedy = f"Pass the positive class's column of predict_proba, usually {name}[:, 1]."
    else:
        remedy = (
            "These rows do not sum to 1. For two columns of logits, pass their difference, "
            f"{name}[:, 1] - {name}[:, 0]."
        )
    raise ValueError(
        f"{name} has shape {scores.shape}, but binary labels take one score a row. {remedy}"
    )


def _could_be_probabilities(rows: np.ndarray) -> bool:
    if rows.dtype.kind not in "biuf":
        return True
    with np.errstate(all="ignore"):  # The margin is for bfloat16 and for rounded decimals.
        return not (np.abs(rows.sum(axis=1, dtype=np.float64) - 1) > 0.02).any()


def column_names(values: Any) -> list[Any] | None:
    """Of a pandas, Polars or Arrow table. None for anything else."""
    if type(values) is np.ndarray:
        return None
    # Looked up on the class, as a pandas series has an attribute for each label of its index.
    for attribute in ("column_names", "columns"):
        if hasattr(type(values), attribute):
            return list(getattr(values, attribute))
    return None


def named_columns(table: Any) -> list[tuple[Any, Any]] | None:
    """(name, column) of a mapping or of such a table. None for anything else."""
    if isinstance(table, Mapping):
        return list(table.items())
    if not hasattr(table, "__len__") or (names := column_names(table)) is None:
        return None
    if hasattr(table, "iloc"):  # A repeated name would select several columns of pandas.
        return list(table.items())
    if len(set(names)) < len(names):
        raise ValueError(f"The table repeats a name in {reprlib.repr(names)}. Rename a column.")
    return [(name, table[name]) for name in names]


def check_class_order(y_score: Any, classes: Sequence[Any]) -> None:
    """Refuse columns that are named after `classes`, in another order."""
    if (names := column_names(y_score)) is None:
        return
    meant = names
    if classes and not isinstance(classes[0], str) and all(isinstance(x, str) for x in names):
        with contextlib.suppress(ValueError):  # Polars and Arrow spell every name as text.
            meant = list(map(float, names))
    if _is_reordered(meant, list(classes)):
        name_of = dict(zip(meant, names, strict=True))
        raise ValueError(
            f"y_score has the columns {reprlib.repr(names)}, but columns are read by position, "
            "in the sorted order of the classes. Select them in that order: "
            f"{reprlib.repr([name_of[label] for label in classes])}."
        )


def check_same_order(y_true: Any, other: Any, name: str) -> None:
    """Refuse two frames that have the same columns in different orders."""
    if (wanted := column_names(y_true)) is None or (names := column_names(other)) is None:
        return
    if _is_reordered(names, wanted):
        raise ValueError(
            f"{name} has the columns {reprlib.repr(names)} and y_true {reprlib.repr(wanted)}, "
            f"but columns are paired by position. Select those of {name} in the order of y_true."
        )


def _is_reordered(names: list[Any], wanted: list[Any]) -> bool:
    return len(names) == len(wanted) and set(names) == set(wanted) and names != wanted
