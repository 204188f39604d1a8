"""`--plot`: the ROC and precision-recall curves in one image."""

import os

from fastroc import Confusion, Evaluation, plot
from fastroc._optional import needs_extra

with needs_extra("plot"):
    from matplotlib.figure import Figure  # Unlike pyplot, it needs no display.

SUFFIXES = (".png", ".svg", ".pdf")


def check_path(path: str) -> None:
    if not path.lower().endswith(SUFFIXES):
        raise ValueError(f"--plot takes a name that ends in {', '.join(SUFFIXES)}; got {path!r}.")
    if not os.path.isdir(folder := os.path.dirname(path) or "."):
        raise ValueError(f"--plot cannot save in {folder!r}: no such folder.")


def save(path: str, models: dict[str, Evaluation], points: dict[str, Confusion]) -> None:
    figure = Figure(figsize=(10, 4.5), layout="constrained")
    left, right = figure.subplots(1, 2)
    plot.roc(models, ax=left, mark=points)
    plot.precision_recall(models, ax=right, mark=points)
    figure.savefig(path, dpi=150)
