"""Wrote the files beside it, with fastroc at commit ad26244 first on the path.

They stand for users' stored metrics, so do not write them again with later code.
"""

import pickle
from pathlib import Path

import torch

from fastroc.integrations import torchmetrics as ours

FOLDER = Path(__file__).parent
SETTINGS = {
    "BinaryAUROC": {"max_fpr": 0.5, "ignore_index": -100},
    "BinaryAveragePrecision": {"max_bins": 64},
    "GroupedAUROC": {"by": "uniform"},
    "MulticlassAUROC": {"num_classes": 3, "from_logits": True},
    "MulticlassAveragePrecision": {"num_classes": 3, "average": "none"},
    "MultilabelAUROC": {"num_labels": 3, "average": "micro"},
    "MultilabelAveragePrecision": {"num_labels": 3, "average": "weighted"},
}


def new(name, **keywords):
    return getattr(ours, name)(**SETTINGS[name], **keywords)


def batch(name, step):
    """Twelve rows with ties, from arithmetic that no library's release can change."""
    cells = torch.arange(36 * step, 36 * step + 36).reshape(12, 3)
    scores, labels = (cells**2 % 17) / 16, (cells**3 % 7 < 2).long()
    weights = 1 + cells[:, 0] % 5 / 4
    if name.startswith("Multiclass"):
        return scores, (cells[:, 0] // 3 + step) % 3, weights
    if name.startswith("Multilabel"):
        return scores, labels, weights
    groups = (cells[:, 0] % 2,) if name.startswith("Grouped") else ()
    return scores[:, 0], labels[:, 0], *groups, weights


if __name__ == "__main__":
    for name in SETTINGS:
        metric = new(name)
        metric.persistent(True)
        metric.update(*batch(name, 0))
        metric(*batch(name, 1))
        metric.compute()
        (FOLDER / f"{name}.pickle").write_bytes(pickle.dumps(metric))
        torch.save(metric.state_dict(), FOLDER / f"{name}.pt")
        print(name, metric.compute().tolist())
