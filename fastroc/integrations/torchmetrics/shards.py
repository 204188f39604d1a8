"""One rank's rows as bytes, for a checkpoint or a gather, and the union of several ranks' rows.

Lightning saves rank 0's checkpoint and restores it on every rank. So a rank sets aside the rows
of a checkpoint that another rank saved, and a union takes each checkpoint once, by its digest.
"""

import hashlib
import io
import zipfile
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.distributed as dist

from fastroc.streaming.base import Stream


def own_rank() -> int | None:
    """None without a process group."""
    return dist.get_rank() if dist.is_available() and dist.is_initialized() else None


def gather_device(preferred: torch.device, group: dist.ProcessGroup | None) -> torch.device:
    """A device that the group's back end can gather from. NCCL takes no CPU tensors."""
    if own_rank() is None:
        return preferred
    pairs = dist.get_backend_config(group).split(",")  # such as "cpu:gloo,cuda:nccl"
    kinds = [pair.partition(":")[0] for pair in pairs]
    if preferred.type in kinds:
        return preferred
    if "cpu" in kinds:
        return torch.device("cpu")
    bound = getattr(group or dist.group.WORLD, "bound_device_id", None)
    return bound or torch.device(kinds[0])  # With no index, it is the process's current device.


class Restored(NamedTuple):
    """The checkpoints whose rows a metric has."""

    merged: frozenset[str] = frozenset()  # the digests of those in its accumulator
    aside: tuple[bytes, ...] = ()  # those that another rank may have too, still packed


class Shard(NamedTuple):
    state: dict[str, Any]  # an accumulator's `state_dict`
    rank: int = 0
    restored: Restored = Restored()


def pack(shard: Shard) -> bytes:
    merged, aside = shard.restored.merged, shard.restored.aside
    entries: dict[str, Any] = shard.state | {"rank": shard.rank, "merged": " ".join(sorted(merged))}
    entries |= {f"aside_{i}": np.frombuffer(packed, np.uint8) for i, packed in enumerate(aside)}
    file = io.BytesIO()
    np.savez(file, **entries)
    return file.getvalue()


def unpack(packed: bytes) -> Shard:
    try:
        state = dict(np.lib.npyio.NpzFile(io.BytesIO(packed)))
    except (zipfile.BadZipFile, EOFError, ValueError) as error:
        raise ValueError(f"The metric's stored state is damaged: {error}") from error
    # A checkpoint of fastroc 0.1 holds the accumulator's state alone.
    rank, merged = int(state.pop("rank", 0)), frozenset(str(state.pop("merged", "")).split())
    aside = tuple(state.pop(key).tobytes() for key in list(state) if key.startswith("aside_"))
    return Shard(state, rank, Restored(merged, aside))


def as_tensor(packed: bytes) -> torch.Tensor:
    """One byte tensor, which any back end gathers and any checkpoint loads without pickle."""
    return torch.frombuffer(bytearray(packed), dtype=torch.uint8)


def as_bytes(packed: torch.Tensor) -> bytes:
    return packed.numpy(force=True).tobytes()


def digest(packed: bytes) -> str:
    return hashlib.sha256(packed).hexdigest()


def merge_shards[StreamType: Stream](total: StreamType, shards: Iterable[Shard]) -> StreamType:
    """Add every rank's rows to `total`, and those of each checkpoint once."""
    merged: set[str] = set()
    aside: list[bytes] = []
    for shard in shards:
        if merged & shard.restored.merged:
            raise ValueError(
                "Several ranks restored one checkpoint and added rows to it before the process "
                "group began, so its rows would count more than once. Call init_process_group "
                "before the first update, or call reset on all ranks but one."
            )
        merged |= shard.restored.merged
        aside += shard.restored.aside
        total.merge(total.from_state_dict(shard.state))
    return merge_aside(total, Restored(frozenset(merged), tuple(aside)))


def merge_aside[StreamType: Stream](total: StreamType, restored: Restored) -> StreamType:
    """Add the rows that were set aside to `total`, unless it has them."""
    merged, waiting = set(restored.merged), list(restored.aside)
    while waiting:
        packed = waiting.pop(0)
        if (name := digest(packed)) not in merged:
            shard = unpack(packed)
            total.merge(total.from_state_dict(shard.state))
            merged |= {name, *shard.restored.merged}
            waiting += shard.restored.aside
    return total
