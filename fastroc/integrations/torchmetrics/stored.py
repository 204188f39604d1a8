"""A `torchmetrics.Metric` whose rows lie in an accumulator: its pickles, checkpoints and gather.

The accumulator is not registered with `add_state`. That keeps a `MetricCollection` from sharing it
between metrics with different settings, and a cast or a gather from changing the scores' type.
"""

from __future__ import annotations  # `inspect.signature` would look up what only mypy imports.

import contextlib
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities.distributed import gather_all_tensors

from fastroc._inputs.tracing import untraced
from fastroc.integrations.torchmetrics import shards
from fastroc.integrations.torchmetrics.shards import Restored, Shard, gather_device, own_rank
from fastroc.streaming.base import Stream

if TYPE_CHECKING:  # Some builds of PyTorch lack it.
    from torch.distributed import ProcessGroup

STATE = "accumulator"
_POS_LABEL_ADVICE = re.compile(r"(?<=\. )[^.]*\bpos_label\b[^.]*\.")
_TARGET_ADVICE = (
    "target must be bool, {0, 1} or {-1, 1}: pass target == label for the positive label, "
    "or name a label that marks rows to leave out with ignore_index."
)


class _Loaded(NamedTuple):
    """A checkpoint that no row has followed yet. The process group may begin after loading."""

    packed: bytes
    rank: int  # the rank that saved it
    rows: int


class StoredMetric[StreamType: Stream](Metric):
    _STREAM: type[StreamType]
    accumulator: StreamType
    _restored: Restored
    _loaded: _Loaded | None
    _unsynced: tuple[StreamType, Restored, _Loaded | None] | None = None
    _saves_rows = False

    def __getstate__(self) -> dict[str, Any]:
        # Plain values, so that a pickle names none of our private classes.
        state = dict(super().__getstate__())
        state[STATE] = _as_plain(state[STATE], state.pop("_restored"), state.pop("_loaded"))
        state["_unsynced"] = self._unsynced and _as_plain(*self._unsynced)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if isinstance(state[STATE], Stream):  # A pickle of fastroc 0.1.
            self._hold(self.accumulator)
        else:
            self._hold(*self._from_plain(state[STATE]))
            self._unsynced = state["_unsynced"] and self._from_plain(state["_unsynced"])

    def reset(self) -> None:
        super().reset()
        self._unsynced = None
        self._hold(self.accumulator.empty_copy())

    def persistent(self, mode: bool = False) -> None:
        """Choose whether `state_dict` holds the rows.

        Parameters
        ----------
        mode : bool, default False
            True to hold them.

        Examples
        --------
        >>> from fastroc.integrations.torchmetrics import BinaryAUROC
        >>> metric = BinaryAUROC()
        >>> metric.persistent(True)
        >>> list(metric.state_dict())
        ['accumulator']
        """
        super().persistent(mode)
        self._saves_rows = mode

    @property
    def metric_state(self) -> dict[str, Any]:
        return super().metric_state | {STATE: self._local_rows()}

    @untraced
    def sync(
        self,
        dist_sync_fn: Callable[..., list[Tensor]] | None = None,
        process_group: ProcessGroup | None = None,
        should_sync: bool = True,
        distributed_available: Callable[[], bool] | None = None,
    ) -> None:
        """Hold the rows of all ranks until `unsync`. Every rank must call it.

        Parameters
        ----------
        dist_sync_fn : callable, optional
            Gathers a tensor from every rank. By default, torchmetrics' own.
        process_group : ProcessGroup, optional
            The ranks to gather from. By default, the metric's group.
        should_sync : bool, default True
            False makes the call do nothing.
        distributed_available : callable, optional
            Tells whether there is a process group.

        Examples
        --------
        >>> from fastroc.integrations.torchmetrics import BinaryAUROC
        >>> BinaryAUROC().sync()  # Without a process group, nothing changes.
        """
        super().sync(dist_sync_fn, process_group, should_sync, distributed_available)
        if not (should_sync and (distributed_available or self.distributed_available_fn)()):
            return
        try:
            gather = dist_sync_fn or gather_all_tensors
            everything = self._gather(gather, process_group or self.process_group)
        except BaseException:
            super().unsync()
            raise
        self._unsynced = self.accumulator, self._restored, self._loaded
        self._hold(everything)

    def unsync(self, should_unsync: bool = True) -> None:
        """Go back to this rank's rows.

        Parameters
        ----------
        should_unsync : bool, default True
            False makes the call do nothing.

        Examples
        --------
        >>> from fastroc.integrations.torchmetrics import BinaryAUROC
        >>> metric = BinaryAUROC()
        >>> metric.sync(lambda rows, group: [rows], distributed_available=lambda: True)
        >>> metric.unsync()
        """
        super().unsync(should_unsync)
        if should_unsync and self._unsynced:
            self._hold(*self._unsynced)
            self._unsynced = None

    @contextlib.contextmanager
    def sync_context(self, *args: Any, **kwargs: Any) -> Iterator[None]:
        """`sync` for the length of a `with` block, however that ends.

        Parameters
        ----------
        *args, **kwargs
            Those of `torchmetrics.Metric.sync_context`.

        Returns
        -------
        context manager
            Inside it, the metric holds the rows of all ranks.

        Examples
        --------
        >>> from fastroc.integrations.torchmetrics import BinaryAUROC
        >>> metric = BinaryAUROC()
        >>> with metric.sync_context():
        ...     metric.accumulator.rows
        0
        """
        with contextlib.ExitStack() as stack:
            # The inherited context would stay synced if it saw an error, so it is shown none.
            context = super().sync_context(*args, **kwargs)
            context.__enter__()
            stack.callback(context.__exit__, None, None, None)
            yield

    def _hold(
        self,
        accumulator: StreamType,
        restored: Restored = Restored(),  # noqa: B008 (It is immutable.)
        loaded: _Loaded | None = None,
    ) -> None:
        vars(self).update(accumulator=accumulator, _restored=restored, _loaded=loaded)

    def _from_plain(self, rows: dict[str, Any]) -> tuple[StreamType, Restored, _Loaded | None]:
        restored = Restored(frozenset(rows["merged"]), tuple(rows["aside"]))
        loaded = rows["loaded"] and _Loaded(**rows["loaded"])
        return self._STREAM.from_state_dict(rows["state"]), restored, loaded

    def _local_rows(self) -> StreamType:
        """The accumulator, or a copy with the rows that are set aside too."""
        if not self._restored.aside:
            return self.accumulator
        copy = self.accumulator.empty_copy().merge(self.accumulator)
        return shards.merge_aside(copy, self._restored)

    def _own_rows(self, distributed: bool) -> tuple[StreamType, Restored]:
        """This rank's rows. Another rank's checkpoint is set aside if no rows have joined it."""
        loaded = self._loaded
        unmixed = loaded and loaded.rows == self.accumulator.rows
        if loaded and unmixed and distributed and loaded.rank != own_rank():
            return self.accumulator.empty_copy(), Restored(aside=(loaded.packed,))
        return self.accumulator, self._restored

    def _prepare_for_rows(self) -> None:
        if self._loaded:
            self._hold(*self._own_rows(self.distributed_available_fn()))

    def _shard(self, distributed: bool) -> Shard:
        accumulator, restored = self._own_rows(distributed)
        # Synced ranks all hold the same rows, so their checkpoints must be alike too.
        rank = 0 if self._unsynced else own_rank() or 0
        try:
            return Shard(accumulator.state_dict(), rank, restored)
        except ValueError as error:
            reword_advice(error)
            raise

    def _gather(
        self, gather: Callable[..., list[Tensor]], group: ProcessGroup | None
    ) -> StreamType:
        # A rank that raised before the gather would leave the others waiting for ever.
        try:
            own = self._shard(distributed=True)
        except ValueError as error:
            own = Shard({"error": str(error)})
        sent = shards.as_tensor(shards.pack(own)).to(gather_device(self.device, group))
        received = enumerate(gather(sent, group=group))
        checked = (_checked(shards.unpack(shards.as_bytes(x)), rank) for rank, x in received)
        try:
            return shards.merge_shards(self.accumulator.empty_copy(), checked)
        except ValueError as error:
            reword_advice(error)
            raise

    def _save_to_state_dict(
        self, destination: dict[str, Any], prefix: str, keep_vars: bool
    ) -> None:
        super()._save_to_state_dict(destination, prefix, keep_vars)
        if self._saves_rows:
            shard = self._shard(self.distributed_available_fn())
            destination[prefix + STATE] = shards.as_tensor(shards.pack(shard))

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *args: Any) -> None:
        if prefix + STATE in state_dict:
            self._restore(shards.as_bytes(state_dict.pop(prefix + STATE)))
        super()._load_from_state_dict(state_dict, prefix, *args)

    def _restore(self, packed: bytes) -> None:
        shard = shards.unpack(packed)
        restored = shard.restored
        stored = self.accumulator.from_state_dict(shard.state)
        accumulator = self.accumulator.empty_copy().merge(stored)  # Checks the settings.
        if accumulator.rows == 0:
            self._hold(accumulator, restored)
        else:
            restored = restored._replace(merged=restored.merged | {shards.digest(packed)})
            self._hold(accumulator, restored, _Loaded(packed, shard.rank, accumulator.rows))


def _as_plain(accumulator: Stream, restored: Restored, loaded: _Loaded | None) -> dict[str, Any]:
    return {
        "state": accumulator.state_dict(),
        "merged": sorted(restored.merged),
        "aside": list(restored.aside),
        "loaded": loaded and loaded._asdict(),
    }


def _checked(shard: Shard, rank: int) -> Shard:
    if "error" in shard.state:
        raise ValueError(f"On rank {rank}: {shard.state['error']}")
    return shard


def reword_advice(error: ValueError) -> None:
    """Reword an accumulator's advice to pass `pos_label`, which these metrics do not take."""
    message, changes = _POS_LABEL_ADVICE.subn(_TARGET_ADVICE, str(error))
    if changes:
        error.args = (message,)
