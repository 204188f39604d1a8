"""PyTorch tensors on a GPU, checked where they lie or copied to the host without waiting."""

import copy
import operator
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from numpy import ndarray

from fastroc._inputs.arrays import copy_to_host, is_out_of_memory, is_tensor
from fastroc._inputs.shapes import class_axes

# Below this, a copy costs less than launching the kernels. CUDA sorts no more than the maximum.
MIN_DEVICE_ROWS, MAX_DEVICE_ROWS = 1 << 17, 2**31 - 2
# Those that CUDA can both compare and sort.
_NUMBER_TYPES = {"torch.bfloat16", "torch.uint8", "torch.int8"} | {
    f"torch.{kind}{bits}" for kind in ("int", "float") for bits in (16, 32, 64)
}

is_on_device = operator.attrgetter("is_cuda")


class DeviceSamples(NamedTuple):
    """`Samples`, as flat tensors on one device."""

    positive: Any
    scores: Any
    weights: Any = None  # float64, all above zero


def any_on_device(batch: Sequence[Any]) -> bool:
    if torch := sys.modules.get("torch"):
        for values in batch:
            if values is None or type(values) is ndarray:  # Telling a tensor takes longer.
                continue
            if isinstance(values, torch.Tensor) and is_on_device(values):
                return True
    return False


def device_samples(
    y_true: Any, y_score: Any, sample_weight: Any, pos_label: Any, *, flatten: bool = False
) -> DeviceSamples | None:
    """Large, plainly valid input that lies on a GPU, else None.

    Nothing is refused here: whatever is in doubt goes to `check_samples`, which words the error.
    """
    if type(y_score) is ndarray or not any_on_device((y_score,)):
        return None
    given = [y_true, y_score] if sample_weight is None else [y_true, y_score, sample_weight]
    if not ((pos_label is None or pos_label == 1) and _fit_the_route(given, flatten)):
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


def _fit_the_route(given: list[Any], flatten: bool) -> bool:
    """What can be told without reading a value."""
    scores = given[1]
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


class HostCopy:
    """A batch on its way to pinned host memory.

    The copies join the device's queue, so later work may overwrite the originals at once.
    """

    def __init__(self, batch: Sequence[Any]) -> None:
        self._batch = [_start_copy(x) if is_tensor(x) else copy.deepcopy(x) for x in batch]
        cuda = sys.modules["torch"].cuda
        devices = {values.device for values in batch if is_tensor(values) and values.is_cuda}
        self._events = [cuda.current_stream(device).record_event() for device in devices]

    def arrived(self) -> bool:
        return all(event.query() for event in self._events)

    def wait(self) -> list[Any]:
        for event in self._events:
            event.synchronize()
        return self._batch


def _start_copy(values: Any) -> Any:
    try:
        return values.detach().contiguous().to("cpu", non_blocking=values.is_cuda, copy=True)
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
    return copy_to_host(values)
