"""A `torchmetrics.Metric` whose rows lie in an accumulator: its checkpoints and its gather.

The accumulator is not registered with `add_state`. That keeps a `MetricCollection` from sharing it
between metrics with different settings, and a cast or a gather from changing the scores' type.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, Generic, NamedTuple

from torchmetrics import Metric
from torchmetrics.utilities.distributed import gather_all_tensors

from fastroc._inputs.tracing import untraced
from fastroc.integrations.torchmetrics import shards
from fastroc.integrations.torchmetrics.arguments import fit_advice
from fastroc.integrations.torchmetrics.shards import (
    Restored,
    Shard,
    StreamType,
    gather_device,
    own_rank,
)

STATE = "accumulator"


class _Loaded(NamedTuple):
    """A checkpoint that no row has followed yet. The process group may begin after loading."""

    packed: bytes
    rank: int  # that saved it
    rows: int


class StoredMetric(Metric, Generic[StreamType]):
    accumulator: StreamType
    _restored: Restored
    _loaded: _Loaded | None
    _unsynced: tuple[StreamType, Restored, _Loaded | None] | None = None
    _saves_rows = False

    def reset(self) -> None:
        super().reset()
        self._unsynced = None
        self._hold(self.accumulator.empty_copy())

    def persistent(self, mode: bool = False) -> None:
        """Whether `state_dict` holds the rows."""
        super().persistent(mode)
        self._saves_rows = mode

    @property
    def metric_state(self) -> dict[str, Any]:
        return super().metric_state | {STATE: self._local_rows()}

    @untraced
    def sync(
        self,
        dist_sync_fn: Callable[..., Any] | None = None,
        process_group: Any = None,
        should_sync: bool = True,
        distributed_available: Callable[[], bool] | None = None,
    ) -> None:
        """Hold the rows of all ranks until `unsync`. Every rank must call it."""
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
        """Go back to this rank's rows."""
        super().unsync(should_unsync)
        if should_unsync and self._unsynced:
            self._hold(*self._unsynced)
            self._unsynced = None

    @contextlib.contextmanager
    def sync_context(self, *args: Any, **kwargs: Any) -> Iterator[None]:
        """`sync` for the length of a `with` block, however that ends."""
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

    def _local_rows(self) -> StreamType:
        """The accumulator, or a copy with the rows that are set aside too."""
        if not self._restored.aside:
            return self.accumulator
        copy = self.accumulator.empty_copy().merge(self.accumulator)
        return shards.merge_aside(copy, self._restored)

    def _own_rows(self, distributed: bool) -> tuple[StreamType, Restored]:
        """What to hold, with a checkpoint of another rank set aside before rows mix with it."""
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
            fit_advice(error)
            raise

    def _gather(self, gather: Callable[..., Any], group: Any) -> StreamType:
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
            fit_advice(error)
            raise

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        super()._save_to_state_dict(destination, prefix, keep_vars)
        if self._saves_rows:
            shard = self._shard(self.distributed_available_fn())
            destination[prefix + STATE] = shards.as_tensor(shards.pack(shard))

    def _load_from_state_dict(self, state_dict: Any, prefix: str, *args: Any) -> None:
        if prefix + STATE in state_dict:
            self._restore(shards.as_bytes(state_dict.pop(prefix + STATE)))
        super()._load_from_state_dict(state_dict, prefix, *args)

    def _restore(self, packed: bytes) -> None:
        state, rank, restored = shards.unpack(packed)
        stored = self.accumulator.from_state_dict(state)
        accumulator = self.accumulator.empty_copy().merge(stored)  # Checks the settings.
        if accumulator.rows == 0:
            self._hold(accumulator, restored)
        else:
            restored = restored._replace(merged=restored.merged | {shards.digest(packed)})
            self._hold(accumulator, restored, _Loaded(packed, rank, accumulator.rows))


def _checked(shard: Shard, rank: int) -> Shard:
    if "error" in shard.state:
        raise ValueError(f"On rank {rank}: {shard.state['error']}")
    return shard
