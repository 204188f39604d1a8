"""One rank of the distributed test: `python -m tests.ddp_worker FOLDER RANK`."""

import datetime
import json
import sys
from pathlib import Path

import numpy as np
import torch

from fastroc._inputs import tensors
from fastroc.integrations import torchmetrics as ours
from tests.integrations.metrics import CLASSES, FIRST_RELEASE, FOLDER, batch, flat, new

# The first row of rank 1. The rows are ordered by label, with 100 negatives.
SPLITS = {"uneven": 163, "one class each": 100, "first is empty": 0, "second is empty": 200}
# The batches that each way to restore a checkpoint must count.
RESTORES = {
    "on both ranks": [0],
    "on both ranks, then updated": [0, 2, 3],
    "saved again by each rank": [0, 2, 3, 4, 5],
    "saved again by rank 0": [0, 2, 4, 5],
    "on the other rank alone": [0, 2, 3],
    "each rank's own": [0, 1, 2, 3],
    "each rank's own, with equal rows": [0, 0],
    "saved while synced": [0, 1, 2, 3],
    "before the group began": [0, 1, 2, 3],
}


def make_rows():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], 100)
    s = (rng.normal(size=200) + y).astype(np.float16)
    return y, s, rng.integers(0, 3, 200), np.arange(200) // 70, rng.dirichlet([1, 1, 1], 200)


def metrics_of(rank, rows):
    y, s, groups, ids, shares = (torch.tensor(column[rows]) for column in make_rows())
    s = s.double() if rank else s
    batches = {
        "auc": (ours.BinaryAUROC(), s, y),
        "ap": (ours.BinaryAveragePrecision(max_bins=1000), s, y),
        "multiclass": (ours.MulticlassAUROC(3), shares, ids),
        "grouped": (ours.GroupedAUROC("uniform"), s, y, groups),
    }
    named = ours.BinaryMetrics({"f1": lambda ev: ev.at(0.5).f1}, from_logits=True)
    batches["f1 by a lambda"] = named, s, y
    values = {}
    for name, (metric, *columns) in batches.items():
        if len(y):  # An empty rank never calls update.
            metric.update(*columns)
        values[name] = flat(metric.compute()).item()
    auc = batches["auc"][0]
    assert auc.accumulator.rows == len(y)
    auc.update(s[:0], y[:0])
    values["auc again"] = auc.compute().item()
    values["auc on step"] = ours.BinaryAUROC(dist_sync_on_step=True)(s, y).item()
    return values


def resumed(name, checkpoint=None, *steps):
    metric = new(name)
    metric.persistent(True)
    metric.load_state_dict(checkpoint or {})
    for step in steps:  # Rank 0 calls update, and rank 1 forward.
        (metric if step % 2 else metric.update)(*batch(name, step))
    return metric


def of_rank_0(checkpoint):
    shared = [checkpoint]
    torch.distributed.broadcast_object_list(shared)
    return shared[0]


def restores(name, rank, loaded_early):
    saved = resumed(name, None, rank)
    own = saved.state_dict()
    with saved.sync_context():
        synced = saved.state_dict()
    shared = of_rank_0(own)
    updated = resumed(name, shared, 2 + rank)
    loaded_early.update(*batch(name, 2 + rank))
    metrics = [
        resumed(name, shared),
        updated,
        resumed(name, updated.state_dict(), 4 + rank),
        resumed(name, of_rank_0(updated.state_dict()), 4 + rank),
        resumed(name, shared if rank else None, 2 + rank),
        resumed(name, own, 2 + rank),
        resumed(name, resumed(name, None, 0).state_dict()),
        resumed(name, synced, 2 + rank),
        loaded_early,
    ]
    return {
        case: [rows_of_all_ranks(metric), flat(metric.compute()).tolist()]
        for case, metric in zip(RESTORES, metrics, strict=True)
    }


def rows_of_all_ranks(metric):
    with metric.sync_context():
        return metric.accumulator.rows


def with_an_idle_rank(rank):
    metric = ours.BinaryAUROC()
    metric.update(torch.tensor([1 + rank]), torch.tensor([rank]))
    first = metric.compute().item()
    if rank == 0:
        metric.update(torch.tensor([3, 4]), torch.tensor([0, 1]))
    return [first, metric.compute().item()]


def main(folder, rank):
    frozen = {name: resumed(name, None, 0, 1).state_dict() for name in CLASSES}
    frozen |= {name: torch.load(FOLDER / f"{name}.pt", weights_only=True) for name in FIRST_RELEASE}
    early = {name: resumed(name, checkpoint) for name, checkpoint in frozen.items()}
    mixed = resumed("BinaryAUROC", frozen["BinaryAUROC"], 2)
    torch.distributed.init_process_group(
        "gloo",
        init_method=(folder / "store").as_uri(),
        rank=rank,
        world_size=2,
        timeout=datetime.timedelta(minutes=3),
    )
    results = {
        name: metrics_of(rank, slice(cut, None) if rank else slice(cut))
        for name, cut in SPLITS.items()
    }
    results["idle rank"] = with_an_idle_rank(rank)
    results["restored"] = {name: restores(name, rank, early[name]) for name in early}
    try:
        mixed.compute()
    except ValueError as error:
        results["mixed"] = str(error)
    if rank == 1:
        mixed.reset()
    results["rows after reset on rank 1"] = rows_of_all_ranks(mixed)
    tensors.is_on_device = lambda _: True
    metric = ours.BinaryAUROC()
    metric.update(torch.tensor([1, 2]) + 2 * rank, torch.tensor([0, 1]))
    if rank == 1:
        metric.update(torch.tensor([np.nan]), torch.tensor([0]))
    try:
        metric.compute()
    except ValueError as error:
        results["error"] = str(error)
    results["shards"] = metric.compute().item()
    (folder / f"{rank}.json").write_text(json.dumps(results))
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
