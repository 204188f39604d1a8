"""The fixture of tests that take the GPU route."""

import pytest

from fastroc._inputs import tensors


@pytest.fixture(params=["cpu", "cuda"])
def device(request, monkeypatch):
    """A device whose tensors take the route at any size. The CPU stands in for a GPU."""
    torch = pytest.importorskip("torch")
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")
    monkeypatch.setattr(tensors, "is_on_device", lambda values: values.device.type == request.param)
    monkeypatch.setattr(tensors, "MIN_DEVICE_ROWS", 1)
    return request.param
