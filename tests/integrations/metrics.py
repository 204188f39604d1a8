"""Every torchmetrics class with some settings, for the tests that all must pass."""

import torch

from fastroc.integrations import torchmetrics as ours
from tests.states.torchmetrics_v1 import freeze

FOLDER, FIRST_RELEASE = freeze.FOLDER, list(freeze.SETTINGS)
CLASSES = [name for name in ours.__all__ if isinstance(getattr(ours, name), type)]


def batch(name, step):
    """Steps 0 and 1 are the batches in the stored metrics."""
    preds, *others = freeze.batch(name, step)
    if name == "MulticlassAUROC" and step > 1:
        # The last bit of `np.exp` depends on the processor, so a row that repeated stored logits
        # would tie with their softmax only on some machines.
        preds = 0.9 * preds
    return preds, *others


def f1_at_half(ev):
    return ev.at(0.5).f1


SETTINGS = freeze.SETTINGS | {
    "BinaryMetrics": {"metrics": {"auc": "roc_auc", "loss": "log_loss", "f1": f1_at_half}},
    "BinaryPrecisionRecallCurve": {"ignore_index": -100},
    "BinaryROC": {"from_logits": True},
}


def new(name, **keywords):
    return getattr(ours, name)(**SETTINGS[name], **keywords)


def flat(result):
    """A tensor, or a dict or tuple of them, as one vector."""
    if isinstance(result, torch.Tensor):
        return result.reshape(-1)
    return torch.cat(list(map(flat, result.values() if isinstance(result, dict) else result)))
