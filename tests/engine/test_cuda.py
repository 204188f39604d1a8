"""What the CPU cannot stand in for: queued work, a full device, long sorts and NCCL."""

import numpy as np
import pytest
from sklearn import metrics as sk

import fastroc

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

AREAS = ["roc_auc_score", "average_precision_score"]


def predictions(rng, rows):
    y = rng.random(rows) < 0.3
    s = (rng.standard_normal(rows) + y).astype(np.float32)
    s[::50], s[1::50] = 0.0, -0.0
    return y, s


def on_gpu(*columns):
    return [torch.as_tensor(column, device="cuda") for column in columns]


def keep_the_queue_busy():
    square = torch.ones(4096, 4096, device="cuda")
    for _ in range(20):
        square = square @ square / 4096


@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "float32", "float64", "int64"])
def test_long_input_agrees_with_scikit_learn(rng, dtype):
    y, s = predictions(rng, 1_500_000)
    w = rng.random(len(y))
    target, scores, weights = on_gpu(y, s * 100, w)
    scores = scores.to(getattr(torch, dtype))
    s = scores.double().numpy(force=True)
    for name in AREAS:
        ours, theirs = getattr(fastroc, name), getattr(sk, name)
        assert ours(target, scores) == pytest.approx(theirs(y, s), abs=1e-12)
        expected = theirs(y, s, sample_weight=w)
        assert ours(target, scores, sample_weight=weights) == pytest.approx(expected, abs=1e-12)
    assert fastroc.evaluate(target, scores).roc_auc == fastroc.roc_auc_score(y, s)


def test_deterministic_mode(rng):
    y, s = predictions(rng, 1_500_000)
    target, scores, weights = on_gpu(y, s, np.ones(len(y)))
    torch.use_deterministic_algorithms(True)
    try:
        for area in (getattr(fastroc, name) for name in AREAS):
            assert area(target, scores) == pytest.approx(area(y, s), abs=1e-12)
            assert area(target, scores, sample_weight=weights) == pytest.approx(area(y, s))
    finally:
        torch.use_deterministic_algorithms(False)


@pytest.mark.parametrize("spare_megabytes", [0, 30, 60, 120])
def test_a_device_that_is_really_full(rng, spare_megabytes):
    y, s = predictions(rng, 6_000_000)
    target, both = on_gpu(y, np.column_stack([-s, s]))
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + spare_megabytes * 2**20
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        acc = fastroc.Accumulator()
        acc.update(target, both[:, 1])
        areas = [
            fastroc.roc_auc_score(target, both[:, 1]),
            fastroc.evaluate(target, both[:, 1]).roc_auc,
            acc.compute().roc_auc,
        ]
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert areas == [fastroc.roc_auc_score(y, s)] * 3


@pytest.mark.parametrize("rows", [3000, 1_500_000])
def test_results_wait_for_queued_work_on_a_side_stream(rng, rows):
    y, s = predictions(rng, rows)
    target, final = on_gpu(y, s)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for area in (fastroc.roc_auc_score, lambda *given: fastroc.evaluate(*given).roc_auc):
            scores = torch.zeros_like(final)
            keep_the_queue_busy()
            assert area(target, scores.copy_(final)) == fastroc.roc_auc_score(y, s)


def test_updates_never_wait_and_their_tensors_may_be_overwritten(rng):
    y, s = predictions(rng, 40_000)
    target, final = on_gpu(y, s)
    acc, scores = fastroc.Accumulator(), torch.zeros(1000, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        keep_the_queue_busy()
        torch.cuda.set_sync_debug_mode("error")
        try:
            for labels, values in zip(target.split(1000), final.split(1000), strict=True):
                acc.update(labels, scores.copy_(values))
        finally:
            torch.cuda.set_sync_debug_mode("default")
    assert acc.compute().roc_auc == fastroc.roc_auc_score(y, s)


@pytest.mark.parametrize("metric_on", ["cpu", "cuda"])
def test_a_metric_gathers_over_nccl(rng, tmp_path, monkeypatch, metric_on):
    ours = pytest.importorskip("fastroc.integrations.torchmetrics")
    monkeypatch.setenv("NCCL_SOCKET_IFNAME", "lo")
    y, s = predictions(rng, 5000)
    store = (tmp_path / "store").as_uri()
    torch.distributed.init_process_group("nccl", init_method=store, rank=0, world_size=1)
    try:
        metric = ours.BinaryAUROC().to(metric_on)
        metric.update(*on_gpu(s, y))
        area = metric.compute()
    finally:
        torch.distributed.destroy_process_group()
    assert (area.item(), area.device.type) == (fastroc.roc_auc_score(y, s), metric_on)
