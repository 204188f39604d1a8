"""The keywords and batches that torchmetrics' own classes take, and advice in their terms."""

import re
from typing import Any

import numpy as np
import torch

_POS_LABEL_ADVICE = re.compile(r"(?<=\. )[^.]*\bpos_label\b[^.]*\.")
_TARGET_ADVICE = (
    "target must be bool, {0, 1} or {-1, 1}: pass target == label for the positive label, "
    "or name a label that marks rows to leave out with ignore_index."
)


def rows_of_tensors(
    target: Any, preds: Any, weights: Any, classes: int, *, multilabel: bool
) -> tuple[Any, Any, Any]:
    """PyTorch's layout (N, classes, ...) as (rows, classes). No value is read."""
    shape = tuple(preds.shape)
    if len(shape) < 2 or shape[1] != classes:
        raise ValueError(f"preds must have shape (N, {classes}, ...); got {shape}.")
    rows = (shape[0], *shape[2:])
    expected = {"target": shape if multilabel else rows, "sample_weight": rows}
    for (name, wanted), values in zip(expected.items(), (target, weights), strict=True):
        if values is not None and (found := tuple(np.shape(values))) not in (wanted, (*wanted, 1)):
            raise ValueError(f"{name} must have shape {wanted}, to match preds; got {found}.")
    if len(shape) == 2:
        return target, preds, weights
    preds = preds.movedim(1, -1).reshape(-1, classes)
    target = target.movedim(1, -1).reshape(-1, classes) if multilabel else target.reshape(-1)
    return target, preds, None if weights is None else weights.reshape(-1)


def check_host_keywords(thresholds: Any, validate_args: Any) -> None:
    """`validate_args=False` changes nothing: the kernels rely on the checks, which cost little."""
    if thresholds is not None:
        raise ValueError(
            "thresholds must be None, as fastroc's metrics use no fixed thresholds. To bound "
            "memory, pass max_bins, which every class but GroupedAUROC takes."
        )
    if validate_args not in (True, False):
        raise ValueError(f"validate_args must be True or False; got {validate_args!r}.")


def check_result_type(dtype: Any) -> torch.dtype:
    """The dtype that `set_dtype` was given, as itself or by a name such as "torch.FloatTensor"."""
    result = torch.empty(0).type(dtype).dtype
    if not result.is_floating_point:
        raise ValueError(f"An area needs a float type, such as torch.float32; got {dtype!r}.")
    return result


def with_batch_axis(*batch: Any) -> list[Any]:
    """A batch of one row, to which `squeeze` left no dimension, as shape (1,)."""
    return [x[None] if getattr(x, "ndim", None) == 0 else x for x in batch]


def fit_advice(error: ValueError) -> None:
    """Reword an accumulator's advice to pass `pos_label`, which these metrics do not take."""
    message, changes = _POS_LABEL_ADVICE.subn(_TARGET_ADVICE, str(error))
    if changes:
        error.args = (message,)
