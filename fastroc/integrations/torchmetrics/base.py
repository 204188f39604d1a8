"""A `torchmetrics.Metric` whose state is an accumulator.

No state is registered with `add_state`. That keeps a `MetricCollection` from sharing state between
metrics with different settings, and `.half()` or a gather from changing the scores' type.
"""

import abc
import functools
import io
import zipfile
from collections.abc import Callable
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import torch
from torchmetrics import Metric
from torchmetrics.utilities.distributed import gather_all_tensors
from torchmetrics.utilities.exceptions import TorchMetricsUserError

from fastroc._inputs.batches import check_ignore_index
from fastroc._warnings import warn
from fastroc.streaming.base import Stream
from fastroc.streaming.tally import Area, Tally

StreamType = TypeVar("StreamType", bound=Stream)

_STATE = "accumulator"


class StreamMetric(Metric, Generic[StreamType]):
    _AREA: ClassVar[Area]
    is_differentiable = False
    higher_is_better = True
    full_state_update = False
    plot_lower_bound, plot_upper_bound = 0.0, 1.0

    def __init__(self, accumulator: StreamType, ignore_index: int | None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.accumulator, self.ignore_index = accumulator, check_ignore_index(ignore_index)
        self._persistent[_STATE] = False

    @abc.abstractmethod
    def _value(self, tallies: list[Tally]) -> float | np.ndarray:
        """The metric of the accumulator, whose tallies these are. NaN where undefined."""

    def _warn_if_undefined(self, areas: Any) -> Any:
        # The text never varies, so Python shows it once and not at every step.
        if np.isnan(areas).any():
            warn(
                f"{type(self).__name__} is undefined where positive or negative rows are lacking. "
                "It is NaN there, and is left out of means."
            )
        return areas

    def compute(self) -> torch.Tensor:
        """The value on all rows since `reset`, from all ranks. NaN where it is undefined."""
        tallies = self.accumulator.tallies()
        if not all(tally.exact for tally in tallies):  # A tensor cannot show this itself.
            warn(
                f"{type(self).__name__} is approximate, as there are more distinct scores than "
                "max_bins. The bounds of whole areas are in metric.accumulator.compute().",
                UserWarning,
            )
        dtype = torch.float32 if self.device.type == "mps" else torch.float64  # It has no float64.
        return torch.tensor(self._value(tallies), dtype=dtype, device=self.device)

    @torch.jit.unused
    def forward(self, *args: Any, **kwargs: Any) -> torch.Tensor:
        """`update`, which also returns the value on this batch alone."""
        # The inherited method would lose all earlier rows if this batch were refused.
        if self._is_synced:
            raise TorchMetricsUserError("The metric is synced. Call unsync before forward.")
        earlier, self.accumulator = self.accumulator, self.accumulator.empty_copy()
        try:
            self.update(*args, **kwargs)
            with self.sync_context(self.dist_sync_fn, should_sync=self.dist_sync_on_step):
                value = type(self).compute(self)
            earlier.merge(self.accumulator)
        finally:
            self.accumulator = earlier
        self._forward_cache = value  # type: ignore[assignment]
        return value

    def reset(self) -> None:
        super().reset()
        self.accumulator = self.accumulator.empty_copy()

    def plot(self, val: Any = None, ax: Any = None) -> Any:
        """Plot one result or a sequence of them, by default that of `compute`."""
        return self._plot(val, ax)

    @property
    def metric_state(self) -> dict[str, Any]:
        return {_STATE: self.accumulator}

    def _wrap_update(self, update: Callable[..., None]) -> Callable[..., None]:
        # The inherited wrapper costs more than the update: it switches autograd, which no update
        # here uses, and sets attributes through `Module.__setattr__`.
        @functools.wraps(update)
        def counted_update(*args: Any, **kwargs: Any) -> None:
            update(*args, **kwargs)
            self.__dict__.update(_computed=None, _update_count=self._update_count + 1)

        return counted_update

    def _copy_state_dict(self) -> dict[str, Any]:
        return self.metric_state  # `unsync` puts it back, and `_sync_dist` leaves it unchanged.

    def _reduce_states(self, incoming_state: dict[str, Any]) -> None:
        if _STATE not in incoming_state:
            raise TorchMetricsUserError(
                "fastroc's metrics merge only each other's metric_state, so they do not work in "
                "wrappers that copy registered states, such as Running."
            )
        self.accumulator.merge(incoming_state[_STATE])
        self._note_new_rows()

    def _sync_dist(
        self, dist_sync_fn: Callable[..., Any] = gather_all_tensors, process_group: Any = None
    ) -> None:
        # A rank that raised before the gather would leave the others waiting for ever.
        try:
            own = self.accumulator.state_dict()
        except ValueError as error:
            own = {"error": str(error)}
        group = process_group or self.process_group
        merged = self.accumulator.empty_copy()
        for rank, packed in enumerate(dist_sync_fn(_pack(own).to(self.device), group=group)):
            state = _unpack(packed)
            if "error" in state:
                raise ValueError(f"On rank {rank}: {state['error']}")
            merged.merge(merged.from_state_dict(state))
        self.accumulator = merged

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        super()._save_to_state_dict(destination, prefix, keep_vars)
        if self._persistent[_STATE]:
            destination[prefix + _STATE] = _pack(self.accumulator.state_dict())

    def _load_from_state_dict(self, state_dict: Any, prefix: str, *args: Any) -> None:
        if prefix + _STATE in state_dict:
            stored = self.accumulator.from_state_dict(_unpack(state_dict.pop(prefix + _STATE)))
            self.accumulator = self.accumulator.empty_copy().merge(stored)  # Checks the settings.
            self._note_new_rows()
        super()._load_from_state_dict(state_dict, prefix, *args)

    def _note_new_rows(self) -> None:
        self._computed = None
        self._update_count = max(self._update_count, min(self.accumulator.rows, 1))


def _pack(state: dict[str, Any]) -> torch.Tensor:
    """One byte tensor, which any back end gathers and any checkpoint loads without pickle."""
    file = io.BytesIO()
    np.savez(file, **state)
    return torch.frombuffer(bytearray(file.getbuffer()), dtype=torch.uint8)


def _unpack(packed: torch.Tensor) -> dict[str, Any]:
    try:
        return dict(np.lib.npyio.NpzFile(io.BytesIO(packed.numpy(force=True).tobytes())))
    except (zipfile.BadZipFile, EOFError, ValueError) as error:
        raise ValueError(f"The metric's stored state is damaged: {error}") from error
