"""A first notebook: twelve ordinary calls. Run as `notebook.py MODULE ROWS`; prints their sum."""

import importlib
import sys

import numpy as np
import pandas as pd

metrics, rows = importlib.import_module(sys.argv[1]), int(sys.argv[2])
rng = np.random.default_rng(0)
y = (rng.random(rows) < 0.3).astype(np.int64)
p = 1 / (1 + np.exp(0.5 - y - rng.standard_normal(rows)))
proba, frame = np.column_stack([1 - p, p]), pd.DataFrame({"y": y, "p": p})
predicted, weights = (p > 0.5).astype(np.int64), rng.random(rows) + 0.5
classes, odds = rng.integers(4, size=rows), rng.random((rows, 4))

answers = [
    metrics.roc_auc_score(y, proba[:, 1]),
    metrics.roc_auc_score(frame["y"], frame["p"]),
    metrics.roc_auc_score(y[:200], p[:200]),
    metrics.roc_auc_score(y, p, sample_weight=weights),
    metrics.roc_auc_score(y, p.round(2)),
    metrics.roc_auc_score(y, p.astype(np.float32)),
    metrics.average_precision_score(y, p),
    metrics.roc_curve(y, p)[1].mean(),
    metrics.precision_recall_curve(y, p)[0].mean(),
    metrics.f1_score(y, predicted),
    metrics.confusion_matrix(y, predicted)[1, 1] / rows,
    metrics.roc_auc_score(classes, odds / odds.sum(axis=1, keepdims=True), multi_class="ovr"),
]
print(float(sum(answers)))
