"""PyTorch tensors, read where they lie: as NumPy views on the host, or checked on a GPU."""

import operator
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from numpy import ndarray

from fastroc._inputs.arrays import is_tensor
from fastroc._inputs.positives import DEFAULT_POS_LABELS
from fastroc._inputs.shapes import class_axes

# Below this, a copy costs less than launching the kernels. CUDA sorts no more than the maximum.
MIN_DEVICE_ROWS, MAX_DEVICE_ROWS = 1 << 17, 2**31 - 2
# The types that CUDA can both compare and sort.
_NUMBER_TYPES = {"torch.bfloat16", "torch.uint8", "torch.int8"} | {
    f"torch.{kind}{bits}" for kind in ("int", "float") for bits in (16, 32, 64)
}

is_on_device = operator.attrgetter("is_cuda")


class DeviceSamples(NamedTuple):
    """`Samples`, as flat tensors on one device."""

    positive: Any
    scores: Any
    weights: Any = None  # float64, all above zero


def host_views(batch: Sequence[Any]) -> Sequence[Any] | None:
    """The batch with its plain CPU tensors as NumPy views. None if any part lies on a GPU.

    Arrays take the short path through the checks. Other tensors are left for `as_array`.
    """
    if (torch := sys.modules.get("torch")) is None:
        return batch
    views = []
    for values in batch:
        # The first two tests are quicker than `isinstance`.
        if values is not None and type(values) is not ndarray and isinstance(values, torch.Tensor):
            if is_on_device(values):
                return None
            if values.is_cpu and values.ndim and values.dtype is not torch.bfloat16:
                try:  # noqa: SIM105, as `suppress` would take longer than the view
                    values = (values.detach() if values.requires_grad else values).numpy()
                except TypeError, RuntimeError:  # A layout or type that NumPy lacks.
                    pass
        views.append(values)
    return views


def device_samples(
    y_true: Any, y_score: Any, sample_weight: Any, pos_label: Any, *, flatten: bool = False
) -> DeviceSamples | None:
    """Large, plainly valid input that lies on a GPU, else None.

    Nothing is refused here: whatever is in doubt goes to `check_samples`, which words the error.
    """
    if type(y_score) is ndarray or not (is_tensor(y_score) and is_on_device(y_score)):
        return None
    given = [y_true, y_score] if sample_weight is None else [y_true, y_score, sample_weight]
    if not (pos_label in DEFAULT_POS_LABELS and _suit_the_device(given, y_score, flatten)):
        return None
    if sample_weight is not None and sys.modules["torch"].are_deterministic_algorithms_enabled():
        return None  # CUDA's running sum of floats may vary, so some versions refuse it then.
    labels, scores, *rest = (values.detach().reshape(-1) for values in given)
    positive = labels == 1
    valid = (positive | (labels == 0)).all()
    if labels.is_signed():  # Beside an unsigned type, -1 would wrap to its largest value.
        valid |= (positive | (labels == -1)).all()
    valid &= scores.isfinite().all()
    if not rest:
        return DeviceSamples(positive, scores) if valid.item() else None
    weights = rest[0].double()
    lightest, total = weights.min(), weights.sum()
    valid &= (lightest >= 0) & (total > 0) & (total <= 1e300)
    valid, all_count = sys.modules["torch"].stack([valid, lightest > 0]).tolist()
    if not valid:
        return None
    kept = slice(None) if all_count else weights.nonzero()[:, 0]
    return DeviceSamples(positive[kept], scores[kept], weights[kept])


def _suit_the_device(given: list[Any], scores: Any, flatten: bool) -> bool:
    """Whether sizes, types and shapes allow sorting on the device. Reads no value."""
    rows = scores.numel()
    if not MIN_DEVICE_ROWS <= rows <= MAX_DEVICE_ROWS or str(scores.dtype) not in _NUMBER_TYPES:
        return False
    if class_axes(scores.shape):  # The labels may be one-hot.
        return False
    is_column = scores.shape in ((rows,), (rows, 1))
    shapes = ((rows,), (rows, 1)) if is_column else (scores.shape,) if flatten else ()
    return all(
        is_tensor(values)
        and values.device == scores.device
        and values.shape in shapes
        and str(values.dtype) in {*_NUMBER_TYPES, "torch.bool"}
        for values in given
    )
