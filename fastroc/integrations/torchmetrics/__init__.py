"""Exact areas, curves and operating points as `torchmetrics.Metric`s, over all batches and ranks.

>>> import torch
>>> metric = BinaryAUROC()
>>> metric.update(torch.tensor([0.1, 0.4, 0.35, 0.8]), torch.tensor([0, 0, 1, 1]))
>>> metric.compute().item()
0.75
"""

from fastroc._moved import publish
from fastroc._warnings import needs_extra

with needs_extra("torchmetrics"):
    from fastroc.integrations.torchmetrics.binary import (
        BinaryAUROC,
        BinaryAveragePrecision,
        GroupedAUROC,
    )
    from fastroc.integrations.torchmetrics.evaluated import (
        BinaryMetrics,
        BinaryPrecisionRecallCurve,
        BinaryROC,
    )
    from fastroc.integrations.torchmetrics.one_vs_rest import (
        MulticlassAUROC,
        MulticlassAveragePrecision,
        MultilabelAUROC,
        MultilabelAveragePrecision,
    )
    from fastroc.integrations.torchmetrics.tasks import AUROC, AveragePrecision

__all__ = [
    "AUROC",
    "AveragePrecision",
    "BinaryAUROC",
    "BinaryAveragePrecision",
    "BinaryMetrics",
    "BinaryPrecisionRecallCurve",
    "BinaryROC",
    "GroupedAUROC",
    "MulticlassAUROC",
    "MulticlassAveragePrecision",
    "MultilabelAUROC",
    "MultilabelAveragePrecision",
]

publish(__name__)
