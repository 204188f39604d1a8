"""What the metrics ask of `torch.distributed`."""

from typing import Any

import torch
import torch.distributed as dist


def own_rank() -> int | None:
    """None without a process group."""
    return dist.get_rank() if dist.is_available() and dist.is_initialized() else None


def gather_device(preferred: torch.device, group: Any) -> torch.device:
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
