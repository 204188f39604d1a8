"""Plots of results that are not curves: a confusion matrix, and a comparison of models."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from fastroc._inputs.arrays import as_array
from fastroc._inputs.errors import refuse_first
from fastroc._inputs.numbers import check_scores
from fastroc.inference.comparison import Comparison
from fastroc.plot._shared import axes_or_new, check_type, plain_text
from fastroc.ranking.confusion import Confusion

_MAX_ANNOTATED_CLASSES = 20


def confusion_matrix(
    matrix: Confusion | ArrayLike, labels: Iterable[object] | None = None, *, ax: Axes | None = None
) -> Axes:
    """A confusion matrix, with the true classes as rows.

    A cell's shade is its share of the row, so that rare classes show.

    Parameters
    ----------
    matrix : Confusion or array-like of shape (classes, classes)
        A `Confusion` at one threshold, or a result of `fastroc.confusion_matrix`.
    labels : sequence, optional
        The classes' names: for a `Confusion`, the negative and then the positive.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> ax = confusion_matrix([[90, 10], [2, 8]], ["ham", "spam"])
    """
    if isinstance(matrix, Confusion):
        labels = ("negative", "positive") if labels is None else labels
        matrix = [[matrix.tn, matrix.fp], [matrix.fn, matrix.tp]]
    counts, labels = _check_matrix(matrix, labels)
    totals = counts.sum(axis=1, keepdims=True)
    shares = counts / np.where(totals > 0, totals, 1)
    ax = axes_or_new(ax)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    if len(counts) <= _MAX_ANNOTATED_CLASSES:
        size = "medium" if len(counts) <= 10 else "xx-small"
        for (row, column), count in np.ndenumerate(counts):
            text = f"{count:,.0f}" if count >= 1000 else f"{count:.3g}"
            color = "white" if shares[row, column] > 0.55 else "black"
            ax.text(column, row, text, ha="center", va="center", color=color, size=size)
    ticks = range(0, len(counts), -(-len(counts) // _MAX_ANNOTATED_CLASSES))
    names = [plain_text(labels[tick]) for tick in ticks]
    crowded = len(names) * max(map(len, names)) > 40
    ax.set_xticks(ticks, names, rotation=90 if crowded else 0)
    ax.set_yticks(ticks, names)
    ax.set(xlabel="Predicted class", ylabel="True class")
    ax.grid(False)
    return ax


def comparison(result: Comparison, *, ax: Axes | None = None) -> Axes:
    """Each model's AUC and its interval, with the best on top.

    Parameters
    ----------
    result : Comparison
        A result of `fastroc.compare`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import fastroc
    >>> scores = {"a": [1, 2, 4, 3, 5, 6], "b": [1, 3, 5, 2, 4, 6]}
    >>> ax = comparison(fastroc.compare([0, 0, 0, 1, 1, 1], scores))
    """
    check_type(result, "result", Comparison, "fastroc.compare")
    table = result.to_dict()
    auc, rows = table["roc_auc"], np.arange(len(table["model"]))
    ax = axes_or_new(ax, height=1 + 0.4 * len(rows))
    ax.errorbar(auc, rows, xerr=(auc - table["low"], table["high"] - auc), fmt="o", capsize=3)
    ax.set_yticks(rows, map(plain_text, table["model"]))
    ax.set(xlabel=f"AUC, with {100 * result.level:.10g}% interval", ylim=(len(rows) - 0.5, -0.5))
    ax.grid(axis="x", alpha=0.3)
    return ax


def _check_matrix(
    matrix: ArrayLike, labels: Iterable[object] | None
) -> tuple[np.ndarray, list[object]]:
    counts = check_scores(as_array(matrix, "matrix"), "matrix").astype(np.float64)
    if counts.ndim != 2 or not 0 < counts.shape[0] == counts.shape[1]:
        raise ValueError(
            f"matrix must be square, or a Confusion at one threshold; got shape {counts.shape}."
        )
    if (counts < 0).any():
        refuse_first("matrix", counts, counts < 0, "a negative count ({})", "Use 0 or more.")
    labels = list(range(len(counts)) if labels is None else labels)
    if len(labels) != len(counts):
        raise ValueError(f"labels has {len(labels)} names, but matrix has {len(counts)} classes.")
    return counts, labels
