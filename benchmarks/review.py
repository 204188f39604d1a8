"""The launch review: for two models, three metrics overall and in slices, and each user's AUC."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.data import Data

_METRICS = ("roc_auc", "average_precision", "log_loss")


def with_fastroc(m: Any, d: Data) -> np.ndarray:
    keys, results = {name: d.other[name] for name in ("day", "country")}, []
    for s in (d.s, d.other["b"]):
        overall = m.roc_auc_score(d.y, s), m.average_precision_score(d.y, s), m.log_loss(d.y, s)
        table = m.evaluate_by_group(d.y, s, keys).to_dict()
        slices = np.column_stack([table[name] for name in _METRICS]).ravel()
        results += [overall, slices, m.roc_auc_by_group(d.y, s, d.other["user"]).roc_auc]
    return np.concatenate(results)


def with_peers(m: Any, d: Data, by_group: Callable[[Any, Data], Any]) -> np.ndarray:
    """`m` is rapidstats, and `d.other` a Polars frame of all columns."""
    import polars

    def measure(y: Any, s: Any) -> tuple[float, float, float]:
        p = s.to_numpy()
        loss = -np.log(np.where(y.to_numpy(), p, 1 - p)).mean()
        return m.metrics.roc_auc(y, s), m.metrics.average_precision(y, s), loss

    frame, results = d.other, []
    slices = frame.drop("user").partition_by("day", "country", as_dict=True)
    parts = [frame, *(slices[key] for key in sorted(slices))]
    for model in "ab":
        results += [measure(part["y"], part[model]) for part in parts]
        results.append(by_group(polars, Data(frame["y"], frame[model], other=frame["user"])))
    return np.concatenate(results)
