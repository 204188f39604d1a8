"""Plots of results that are not curves: calibration, confusion matrices and comparisons."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from fastroc._inputs.arrays import as_array
from fastroc._inputs.errors import refuse_first
from fastroc._inputs.numbers import check_scores
from fastroc.inference.comparison import Comparison
from fastroc.plot._lines import Models, draw_chance, draw_line, finish, legend_label, named_models
from fastroc.plot._shared import axes_or_new, check_type, plain_text
from fastroc.ranking.confusion import Confusion
from fastroc.ranking.probabilities import Strategy

_MAX_ANNOTATED_CLASSES = 20


def calibration(
    models: Models,
    bins: int = 10,
    strategy: Strategy = "quantile",
    *,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Each bin's rate of positives against its mean score, with 95% intervals if unweighted.

    Probabilities also get the line of perfect calibration, and their expected error in the legend.

    Parameters
    ----------
    models : Evaluation, dict of them by name, or Comparison
        Results of `fastroc.evaluate`, or of `fastroc.compare`.
    bins : int, default 10
        The most bins to make.
    strategy : {"quantile", "uniform"}, default "quantile"
        As for `Evaluation.calibration`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    **style
        Keywords of matplotlib's lines, such as `color`, `linestyle` or `label`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import fastroc
    >>> ax = calibration(fastroc.evaluate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8]), bins=2)
    """
    named = named_models(models)
    tables = [ev.calibration(bins, strategy) for ev in named.values()]
    ax = axes_or_new(ax)
    for (name, ev), table in zip(named.items(), tables, strict=True):
        label = None if name is None else plain_text(name)
        if not np.isnan(table.expected_error):
            label = legend_label(name, "ECE", table.expected_error, ev)
            along = np.r_[0, np.geomspace(1e-12, 1, 600)]  # Enough points for logarithmic axes.
            draw_chance(ax, along, along if ev.direction == "higher" else 1 - along, "calibrated")
        scores, rates = table.mean_score, table.positive_rate
        line = draw_line(ax, scores, rates, style, marker="o", markersize=4, label=label)
        if not ev.counts.weighted:
            ends = table.interval()
            ax.vlines(scores, ends.low, ends.high, colors=line.get_color(), linewidth=1)
    ax.set(xlabel="Mean score", ylabel="Share of positives")
    return finish(ax, "best")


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


def comparison(result: Comparison, *, ax: Axes | None = None, differences: bool = True) -> Axes:
    """Each model's AUC less that of the best, with the paired interval. The best is on top.

    Parameters
    ----------
    result : Comparison
        A result of `fastroc.compare`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    differences : bool, default True
        False draws each model's own AUC and interval instead, as for a single model.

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
    names, rows = result.models, np.arange(len(result.models))
    ax = axes_or_new(ax, height=1 + 0.4 * len(rows))
    level = f"{100 * result.level:.10g}%"
    if differences and len(names) > 1:
        intervals = [result.test(name, result.best).difference for name in names[1:]]
        ax.axvline(0, color="0.6", linestyle="--", linewidth=1, zorder=1)
        ax.plot(0, 0, "D", color="0.2")
        areas = [f"AUC {result.intervals[name].estimate:.4f}" for name in names]
        ax.secondary_yaxis("right").set_ticks(rows, areas)
        ax.set_xlabel(f"AUC less the best's, with {level} paired interval")
        ax.locator_params(axis="x", nbins=4)  # Small differences have long labels.
    else:
        intervals = list(result.intervals.values())
        ax.set_xlabel(f"AUC, with {level} interval")
    value, low, high = np.array([(each.estimate, each.low, each.high) for each in intervals]).T
    ax.errorbar(value, rows[-len(value) :], xerr=(value - low, high - value), fmt="o", capsize=3)
    ax.set_yticks(rows, map(plain_text, names))
    ax.set_ylim(len(rows) - 0.5, -0.5)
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
