"""The metrics on two gloo processes, and on back ends that only a GPU could run."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from tests.drop_ins import widened

torch = pytest.importorskip("torch")
ours = pytest.importorskip("fastroc.integrations.torchmetrics")
worker = pytest.importorskip("tests.ddp_worker")


def close(value):
    return pytest.approx(value, abs=1e-12)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """What `ddp_worker` found, which is the same on both ranks."""
    folder = tmp_path_factory.mktemp("ranks")
    command = [sys.executable, "-m", "tests.ddp_worker", str(folder)]
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    root = Path(__file__).parents[2]
    ranks = [subprocess.Popen([*command, rank], cwd=root, env=loopback) for rank in "01"]
    try:
        assert [rank.wait(timeout=600) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
    first, second = (json.loads((folder / f"{rank}.json").read_text()) for rank in "01")
    assert first == second
    return first


@pytest.mark.parametrize("split", worker.SPLITS)
def test_two_ranks_agree_with_one_pass_over_all_rows(results, split):
    y, s, groups, ids, shares = worker.make_rows()
    s = widened(s)
    expected = {
        "auc": roc_auc_score(y, s),
        "auc again": roc_auc_score(y, s),
        "auc on step": roc_auc_score(y, s),
        "ap": average_precision_score(y, s),
        "f1 by a lambda": f1_score(y, s >= 0),
        "multiclass": roc_auc_score(ids, shares, multi_class="ovr"),
        "grouped": np.mean([roc_auc_score(y[groups == g], s[groups == g]) for g in range(3)]),
    }
    assert results[split] == close(expected)


def test_a_bad_batch_on_one_rank_raises_on_both(results):
    assert results["error"].startswith("On rank 1: The batch of update 2 was removed")
    assert results["shards"] == 3 / 4


def test_a_rank_needs_no_update_between_two_computes(results):
    assert results["idle rank"] == [1, 3 / 4]


@pytest.mark.parametrize("name", worker.CLASSES)
@pytest.mark.parametrize("case", worker.RESTORES)
def test_restored_rows_count_once(results, name, case):
    expected = worker.new(name)
    for step in worker.RESTORES[case]:
        expected.update(*worker.batch(name, step))
    rows, value = results["restored"][name][case]
    assert rows == expected.accumulator.rows
    assert value == close(worker.flat(expected.compute()).tolist())


def test_a_checkpoint_mixed_with_other_rows_on_both_ranks_is_refused(results):
    assert "init_process_group" in results["mixed"]
    assert results["rows after reset on rank 1"] == 36


@pytest.mark.parametrize(
    ("backend", "metric_on", "expected"),
    [
        ("cuda:nccl", "cpu", "cuda"),
        ("cpu:gloo,cuda:nccl", "cpu", "cpu"),
        ("cuda:nccl", "cuda:1", "cuda:1"),
        ("cpu:gloo", "mps", "cpu"),
    ],
)
def test_the_gather_uses_a_device_of_the_back_end(monkeypatch, backend, metric_on, expected):
    metric = ours.BinaryAUROC(dist_sync_fn=lambda packed, group: [packed], process_group="group")
    metric.update(torch.tensor([1, 2]), torch.tensor([0, 1]))
    moves = []
    monkeypatch.setattr(torch.distributed, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.distributed, "get_rank", lambda: 0)
    monkeypatch.setattr(torch.distributed, "get_backend_config", {"group": backend}.get)
    monkeypatch.setattr(ours.BinaryAUROC, "device", torch.device(metric_on))
    monkeypatch.setattr(torch.Tensor, "to", lambda values, to: moves.append(to) or values)
    with metric.sync_context(metric.dist_sync_fn):
        assert metric.accumulator.rows == 2
    assert moves == [torch.device(expected)]


def test_an_error_while_synced_brings_back_the_local_rows():
    metric = ours.BinaryAUROC(distributed_available_fn=lambda: True)
    metric.update(torch.tensor([1, 2]), torch.tensor([0, 1]))
    for _ in range(2):
        with pytest.raises(KeyError), metric.sync_context(lambda packed, group: [packed] * 2):
            raise KeyError
        assert metric.accumulator.rows == 2
