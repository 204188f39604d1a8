"""What every metric shares: `update`, `forward`, `compute` and `merge_state`."""

from __future__ import annotations  # `inspect.signature` would look up what only mypy imports.

import abc
import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from torchmetrics import Metric
from torchmetrics.utilities.exceptions import TorchMetricsUserError
from torchmetrics.utilities.plot import plot_single_or_multi_val

from fastroc._inputs.tracing import call_untraced, is_traced, untraced
from fastroc._warnings import warn
from fastroc.integrations.torchmetrics.stored import STATE, StoredMetric, reword_advice
from fastroc.streaming.base import Stream
from fastroc.streaming.batches import check_ignore_index
from fastroc.streaming.scores import ScoreStore

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class MissingRowsError(TorchMetricsUserError, ValueError):
    """A metric was handed another's registered states, and those hold no rows."""


class StreamMetric[StreamType: Stream, Result](StoredMetric[StreamType]):
    is_differentiable = False
    full_state_update = False

    _result_type: torch.dtype | None = None
    _caches_gathers = False
    _has_states = False  # whether a subclass has called `add_state`

    def __init__(
        self,
        accumulator: StreamType,
        ignore_index: int | None,
        *,
        thresholds: None = None,
        validate_args: bool = True,
        **kwargs: Any,
    ) -> None:
        _check_host_keywords(thresholds, validate_args)
        super().__init__(**kwargs)
        self._hold(accumulator)
        self.ignore_index = check_ignore_index(ignore_index)
        self.thresholds, self.validate_args = thresholds, validate_args
        self._caches_gathers = kwargs.get("compute_with_cache", False)
        self._own_updates = 0  # Unlike `update_count`, no wrapper or collection writes to it.

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_own_updates" not in state:  # A pickle of fastroc 0.1.
            self.thresholds, self.validate_args = None, True
            self._own_updates = self.update_count
            self._has_states = len(self.metric_state) > 1
            self._saves_rows = state["_persistent"][STATE]

    @abc.abstractmethod
    def _result(self, rows: StreamType, stores: list[ScoreStore]) -> Result:
        """The metric of `rows`, given its score stores. NaN where undefined."""

    def _tensor(self, values: float | np.ndarray) -> torch.Tensor:
        widest = torch.float32 if self.device.type == "mps" else torch.float64  # It has no float64.
        return torch.tensor(values, dtype=self._result_type or widest, device=self.device)

    def compute(self) -> Result:
        """The value on all rows since `reset`, from all ranks. NaN where it is undefined."""
        if self.update_count > self._own_updates:
            raise MissingRowsError(
                f"{type(self).__name__} lacks the rows of some updates, as fastroc's metrics do "
                "not share registered states. In a MetricCollection, give it a group of its own in "
                "compute_groups, or pass compute_groups=False. In place of the Running wrapper, "
                "call reset after each window."
            )
        try:
            rows = self._local_rows()
            stores = rows.stores()
        except ValueError as error:
            reword_advice(error)
            raise
        if not all(store.exact for store in stores):  # A tensor cannot show this itself.
            warn(
                f"{type(self).__name__} is approximate, as there are more distinct scores than "
                "max_bins. The bounds of whole areas are in metric.accumulator.compute().",
                UserWarning,
            )
        return self._result(rows, stores)

    @torch.jit.unused
    @untraced
    def forward(self, *args: Any, **kwargs: Any) -> Result:
        """`update`, which also returns the value on this batch alone.

        Parameters
        ----------
        *args, **kwargs
            The arguments of `update`.

        Returns
        -------
        Tensor, or tuple or dict of Tensor
            What `compute` would give for this batch.

        Examples
        --------
        >>> from fastroc.integrations.torchmetrics import BinaryAUROC
        >>> BinaryAUROC()(torch.tensor([0.2, 0.7]), torch.tensor([0, 1])).item()
        1.0
        """
        # The inherited method would lose all earlier rows if this batch were refused.
        if self._unsynced:
            raise TorchMetricsUserError("The metric is synced. Call unsync before forward.")
        self._prepare_for_rows()
        # These are the cases in which torchmetrics cannot merge a subclass's states.
        update_twice = self._has_states and (
            self.full_state_update is not False or self.dist_sync_on_step
        )
        with self._undone_on_error() as earlier:
            if self._has_states:
                Metric.reset(self)
            self._hold(self.accumulator.empty_copy())
            self.update(*args, **kwargs)
            syncs = self.dist_sync_on_step
            with self.sync_context(self.dist_sync_fn) if syncs else contextlib.nullcontext():
                value = type(self).compute(self)
            if update_twice:
                vars(self).update(earlier)
                self.update(*args, **kwargs)
            else:
                self._append_to(earlier)
        self._forward_cache = value  # type: ignore[assignment]
        return value

    def _append_to(self, earlier: dict[str, Any]) -> None:
        """Put the attributes from before `forward` ahead of the one batch that is held now."""
        vars(self).update({name: earlier[name] + 1 for name in ("_update_count", "_own_updates")})
        if self._has_states:
            Metric.merge_state(self, earlier)
        self._hold(earlier[STATE].merge(self.accumulator), earlier["_restored"])

    @untraced
    def merge_state(self, incoming_state: dict[str, Any] | Metric) -> None:
        """Add the rows of another metric of this class, or of its `metric_state`.

        Parameters
        ----------
        incoming_state : Metric or dict
            The metric or its state, which is left unchanged.

        Examples
        --------
        >>> from fastroc.integrations.torchmetrics import BinaryAUROC
        >>> total, part = BinaryAUROC(), BinaryAUROC()
        >>> part.update(torch.tensor([0.2, 0.7]), torch.tensor([0, 1]))
        >>> total.merge_state(part)
        >>> total.compute().item()
        1.0
        """
        self._prepare_for_rows()
        with self._undone_on_error():
            super().merge_state(incoming_state)
            incoming: Any = getattr(incoming_state, "metric_state", incoming_state)
            if STATE not in incoming:
                raise MissingRowsError(
                    f"The state has no {STATE!r}. Pass another fastroc metric, or its metric_state."
                )
            self.accumulator.merge(incoming[STATE])
        self._note_new_rows()

    @contextlib.contextmanager
    def _undone_on_error(self) -> Iterator[dict[str, Any]]:
        """Gives the attributes as they are now, and puts them back if the block raises."""
        earlier = dict(vars(self))
        if self._has_states:  # `Metric.reset` empties a list in place.
            earlier |= {key: x.copy() for key, x in self.metric_state.items() if type(x) is list}
        try:
            yield earlier
        except BaseException as error:
            vars(self).update(earlier)
            if isinstance(error, ValueError):
                reword_advice(error)
            raise

    @untraced
    def reset(self) -> None:
        super().reset()
        self._own_updates = 0

    def add_state(self, *args: Any, **kwargs: Any) -> None:
        """Register a state of a subclass, as in any `Metric`.

        Parameters
        ----------
        *args, **kwargs
            Those of `torchmetrics.Metric.add_state`.

        Examples
        --------
        >>> from fastroc.integrations.torchmetrics import BinaryAUROC
        >>> BinaryAUROC().add_state("batches", torch.tensor(0), "sum")
        """
        if not self._has_states:
            # A MetricCollection updates only one of the metrics whose registered states are equal,
            # and the others would get no rows. NaN equals nothing.
            super().add_state("_ungrouped", torch.tensor(math.nan), "sum")
            self._has_states = True
        super().add_state(*args, **kwargs)

    def set_dtype(self, dst_type: str | torch.dtype) -> Self:
        """Give results in this type. The scores keep their own, so that no two become tied.

        Parameters
        ----------
        dst_type : torch.dtype or str
            A float type.

        Returns
        -------
        Metric
            This metric.

        Examples
        --------
        >>> from fastroc.integrations.torchmetrics import BinaryAUROC
        >>> metric = BinaryAUROC().set_dtype(torch.float32)
        """
        self._result_type = _check_result_type(dst_type)
        super().set_dtype(dst_type)
        self._computed = None
        return self

    def plot(
        self, val: Result | Sequence[Result] | None = None, ax: Axes | None = None
    ) -> tuple[Figure, Axes | np.ndarray]:
        """Plot one result or a sequence of them.

        Parameters
        ----------
        val : a result of `compute` or a sequence of them, optional
            By default, the result of `compute`.
        ax : matplotlib.axes.Axes, optional
            By default, that of a new figure.

        Returns
        -------
        tuple of (Figure, Axes)
            Where it was drawn.

        Examples
        --------
        >>> from fastroc.integrations.torchmetrics import BinaryAUROC
        >>> figure, ax = BinaryAUROC().plot(torch.tensor(0.75))
        """
        return plot_single_or_multi_val(
            self.compute() if val is None else val,  # type: ignore[arg-type]
            ax=ax,
            higher_is_better=self.higher_is_better,
            lower_bound=self.plot_lower_bound,
            upper_bound=self.plot_upper_bound,
            legend_name=self.plot_legend_name,
            name=type(self).__name__,
        )

    @property
    @torch.jit.unused
    def _computed(self) -> Any:  # `Metric` types it as None.
        """torchmetrics' cache. A rank that answered from it would leave the others waiting."""
        gathers = self.sync_on_compute and self.distributed_available_fn()
        return None if gathers and not self._caches_gathers else vars(self)["_computed"]

    @_computed.setter
    @torch.jit.unused
    def _computed(self, value: torch.Tensor | None) -> None:
        vars(self)["_computed"] = value

    def _wrap_update(self, update: Callable[..., None]) -> Callable[..., None]:
        # The inherited wrapper costs more than the update: it switches autograd, which only the
        # states of a subclass need, and sets attributes through `Module.__setattr__`.
        inherited, attributes = super()._wrap_update(update), vars(self)

        @functools.wraps(update)
        def counted_update(*args: Any, **kwargs: Any) -> None:
            try:
                if is_traced():
                    return call_untraced(counted_update, *args, **kwargs)
                if attributes["_loaded"]:
                    self._prepare_for_rows()
                if attributes.get("_has_states"):
                    attributes["_own_updates"] += 1
                    return inherited(*args, **kwargs)
                attributes["_computed"] = None
                update(*args, **kwargs)
            except ValueError as error:
                reword_advice(error)
                raise
            attributes["_own_updates"] += 1
            attributes["_update_count"] += 1

        return counted_update

    def _wrap_compute(self, compute: Callable[..., Result]) -> Callable[..., Result]:
        # Dynamo fails inside the inherited wrapper when the result is a dict.
        return untraced(super()._wrap_compute(compute))

    def _restore(self, packed: bytes) -> None:
        super()._restore(packed)
        self._note_new_rows()

    def _note_new_rows(self) -> None:
        self._computed = None
        if not self.update_called and (self.accumulator.rows or self._restored.aside):
            self._update_count, self._own_updates = 1, max(self._own_updates, 1)


def _check_host_keywords(thresholds: object, validate_args: object) -> None:
    """`validate_args=False` changes nothing: the kernels rely on the checks, which cost little."""
    if thresholds is not None:
        raise ValueError(
            "thresholds must be None, as fastroc's metrics use no fixed thresholds. To bound "
            "memory, pass max_bins, which every class but GroupedAUROC takes."
        )
    if validate_args not in (True, False):
        raise ValueError(f"validate_args must be True or False; got {validate_args!r}.")


def _check_result_type(dtype: str | torch.dtype) -> torch.dtype:
    """The dtype that `set_dtype` was given, as itself or by a name such as "torch.FloatTensor"."""
    result = torch.empty(0).type(dtype).dtype
    if not result.is_floating_point:
        raise ValueError(f"A result needs a float type, such as torch.float32; got {dtype!r}.")
    return result
