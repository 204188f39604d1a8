"""What is left to do when a GPU has no memory to spare."""

import sys
from typing import Any


def is_out_of_memory(error: RuntimeError) -> bool:
    """PyTorch's allocator has a class for it. The driver's own failure has only its words."""
    torch = sys.modules["torch"]
    return isinstance(error, torch.cuda.OutOfMemoryError) or "out of memory" in str(error)


def copy_to_host(values: Any) -> Any:
    """A copy that takes no memory on the device, where `cpu()` first packs a strided tensor."""
    values = values.detach()
    if values.numel() == 0:
        return values.new_empty(values.shape, device="cpu")
    shape, strides = values.shape, values.stride()
    span = 1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    return values.as_strided((span,), (1,)).to("cpu", copy=True).as_strided(shape, strides)
