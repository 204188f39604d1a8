"""One rank of the distributed test: `python -m tests.ddp_worker FOLDER RANK`."""

import json
import sys
from pathlib import Path

import numpy as np
import torch

from fastroc._inputs import tensors
from fastroc.integrations import torchmetrics as ours

# The first row of rank 1. The rows are ordered by label, with 100 negatives.
SPLITS = {"uneven": 163, "one class each": 100, "first is empty": 0, "second is empty": 200}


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
    values = {}
    for name, (metric, *batch) in batches.items():
        if len(y):  # An empty rank never calls update.
            metric.update(*batch)
        values[name] = metric.compute().item()
    auc = batches["auc"][0]
    assert auc.accumulator.rows == len(y)
    auc.update(s[:0], y[:0])
    values["auc again"] = auc.compute().item()
    values["auc on step"] = ours.BinaryAUROC(dist_sync_on_step=True)(s, y).item()
    return values


def main(folder, rank):
    torch.distributed.init_process_group(
        "gloo", init_method=(folder / "store").as_uri(), rank=rank, world_size=2
    )
    results = {
        name: metrics_of(rank, slice(cut, None) if rank else slice(cut))
        for name, cut in SPLITS.items()
    }
    tensors.CPU_IS_A_DEVICE = True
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
