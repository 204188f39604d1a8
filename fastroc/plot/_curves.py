"""Plots of curves over all thresholds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fastroc.labels.rates import RATES, check_name
from fastroc.plot._deviates import use_normal_deviates
from fastroc.plot._lines import (
    WHOLE,
    Bands,
    Marks,
    Models,
    bands_of,
    curves_of,
    draw_band,
    draw_chance,
    draw_line,
    draw_mark,
    draw_part,
    finish,
    legend_label,
    pin_marks,
    threshold_label,
)
from fastroc.plot._shared import axes_or_new, plain_text
from fastroc.ranking.evaluation import Evaluation


def roc(
    models: Models,
    *,
    ax: Axes | None = None,
    mark: Marks = None,
    chance: bool = True,
    log_fpr: bool = False,
    band: Bands = None,
    **style: Any,
) -> Axes:
    """ROC curves, with each AUC in the legend.

    Parameters
    ----------
    models : Evaluation, dict of them by name, or Comparison
        Results of `fastroc.evaluate`, or of `fastroc.compare`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    mark : float or Confusion, or dict of them by model name, optional
        A threshold or an operating point to show.
    chance : bool, default True
        Whether to draw the curve of random scores.
    log_fpr : bool, default False
        Whether a logarithmic axis spreads out the low false positive rates.
    band : (array-like, Interval), or dict of them by model name, optional
        A grid of false positive rates with the interval of `tpr_at(grid)`, to shade.
    **style
        Keywords of matplotlib's lines, such as `color`, `linestyle` or `label`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import fastroc
    >>> ev = fastroc.evaluate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
    >>> ax = roc({"model": ev}, mark=0.5)
    """
    curves, bands = curves_of(models, mark), bands_of(models, band)
    ax = axes_or_new(ax)
    for name, ev, points, point in curves:
        fpr, tpr = np.append(0, points.fpr), np.append(0, points.recall)
        label = legend_label(name, "AUC", ev.roc_auc, ev)
        if log_fpr:
            line = draw_part(ax, fpr, tpr, fpr > 0, style, label)
        else:
            line = draw_line(ax, fpr, tpr, style, label=label)
        if name in bands:
            draw_band(ax, line, *bands[name])
        draw_mark(ax, line, point, "fpr", "recall")
    if log_fpr:
        ax.set(xscale="log", xlim=(min(ax.dataLim.minposx, 0.01) / 1.5, 1.1), ylim=WHOLE)
        pin_marks(ax)
    else:
        ax.set(xlim=WHOLE, ylim=WHOLE)
    if chance:
        diagonal = np.geomspace(1e-12, 1, 600) if log_fpr else [0, 1]
        draw_chance(ax, diagonal, diagonal)
    ax.set(xlabel="False positive rate", ylabel="True positive rate")
    return finish(ax, "best" if log_fpr else "lower right")


def precision_recall(
    models: Models, *, ax: Axes | None = None, mark: Marks = None, chance: bool = True, **style: Any
) -> Axes:
    """Precision-recall curves, as the steps whose area is the average precision in the legend.

    Parameters
    ----------
    models : Evaluation, dict of them by name, or Comparison
        Results of `fastroc.evaluate`, or of `fastroc.compare`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    mark : float or Confusion, or dict of them by model name, optional
        A threshold or an operating point to show.
    chance : bool, default True
        Whether to draw the curve of random scores.
    **style
        Keywords of matplotlib's lines, such as `color`, `linestyle` or `label`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import fastroc
    >>> ev = fastroc.evaluate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
    >>> ax = precision_recall(ev, mark=ev.best("f1"))
    """
    curves = curves_of(models, mark)
    ax = axes_or_new(ax)
    for name, ev, points, point in curves:
        recall, precision = np.append(0, points.recall), points.precision
        label = legend_label(name, "AP", ev.average_precision, ev)
        heights = np.append(precision[0], precision)
        line = draw_line(ax, recall, heights, style, drawstyle="steps-pre", label=label)
        draw_mark(ax, line, point, "recall", "precision")
        if chance:
            draw_chance(ax, [0, 1], [precision[-1]] * 2)
    ax.set(xlabel="Recall", ylabel="Precision", xlim=WHOLE, ylim=WHOLE)
    return finish(ax, "best")


def det(
    models: Models, *, ax: Axes | None = None, mark: Marks = None, chance: bool = True, **style: Any
) -> Axes:
    """Misses against false alarms on normal-deviate axes, with each equal error rate.

    Parameters
    ----------
    models : Evaluation, dict of them by name, or Comparison
        Results of `fastroc.evaluate`, or of `fastroc.compare`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    mark : float or Confusion, or dict of them by model name, optional
        A threshold or an operating point to show.
    chance : bool, default True
        Whether to draw the curve of random scores.
    **style
        Keywords of matplotlib's lines, such as `color`, `linestyle` or `label`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import fastroc
    >>> ev = fastroc.evaluate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
    >>> ax = det(ev)
    """
    curves = curves_of(models, mark)
    ax = axes_or_new(ax)
    for name, ev, points, point in curves:
        fpr, fnr = points.fpr, points.fnr
        shown = (np.minimum(fpr, fnr) > 0) & (np.maximum(fpr, fnr) < 1)  # 0 and 1 are at infinity.
        # Read without the warning of merged bins, since the label marks those.
        label = legend_label(name, "EER", Evaluation(ev.counts).equal_error_rate, ev)
        line = draw_part(ax, fpr, fnr, shown, style, label)
        draw_mark(ax, line, point, "fpr", "fnr")
    low = max(min(ax.dataLim.minposx, ax.dataLim.minposy, 0.01) / 1.5, 5e-7)
    use_normal_deviates(ax)
    ax.set(xlim=(low, 0.98), ylim=(low, 0.98))
    ax.set(xlabel="False positive rate", ylabel="False negative rate")
    pin_marks(ax)
    if chance:
        draw_chance(ax, [1e-9, 1 - 1e-9], [1 - 1e-9, 1e-9])
    return finish(ax, "best")


def gains(
    models: Models, *, ax: Axes | None = None, mark: Marks = None, chance: bool = True, **style: Any
) -> Axes:
    """Cumulative gains: the share of positives found against that of rows flagged, with each Gini.

    Parameters
    ----------
    models : Evaluation, dict of them by name, or Comparison
        Results of `fastroc.evaluate`, or of `fastroc.compare`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    mark : float or Confusion, or dict of them by model name, optional
        A threshold or an operating point to show.
    chance : bool, default True
        Whether to draw the curve of random scores.
    **style
        Keywords of matplotlib's lines, such as `color`, `linestyle` or `label`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import fastroc
    >>> ev = fastroc.evaluate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
    >>> ax = gains(ev, mark=ev.top(share=0.25), color="black")
    """
    curves = curves_of(models, mark)
    ax = axes_or_new(ax)
    for name, ev, points, point in curves:
        flagged, found = np.append(0, points.flag_rate), np.append(0, points.recall)
        line = draw_line(ax, flagged, found, style, label=legend_label(name, "Gini", ev.gini, ev))
        draw_mark(ax, line, point, "flag_rate", "recall")
    if chance:
        draw_chance(ax, [0, 1], [0, 1])
    ax.set(xlabel="Share of rows flagged", ylabel="Share of positives found")
    ax.set(xlim=WHOLE, ylim=WHOLE)
    return finish(ax, "lower right")


def metrics(
    models: Models,
    rates: str | Sequence[str] = ("precision", "recall", "specificity", "f1"),
    *,
    ax: Axes | None = None,
    mark: Marks = None,
    **style: Any,
) -> Axes:
    """Rates of `Confusion`, by name, against the threshold.

    Parameters
    ----------
    models : Evaluation, dict of them by name, or Comparison
        Results of `fastroc.evaluate`, or of `fastroc.compare`.
    rates : str or sequence of str, default ("precision", "recall", "specificity", "f1")
        The rates to draw, such as "fpr" or "mcc".
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    mark : float or Confusion, or dict of them by model name, optional
        A threshold or an operating point to show.
    **style
        Keywords of matplotlib's lines, such as `color`, `linestyle` or `label`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import fastroc
    >>> ev = fastroc.evaluate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])
    >>> ax = metrics(ev, ["precision", "recall"])
    """
    curves = curves_of(models, mark)
    rates = [rates] if isinstance(rates, str) else rates
    named = [(rate, check_name("Each of rates", rate, RATES)) for rate in rates]
    ax = axes_or_new(ax)
    for name, _, points, point in curves:
        for rate, known in named:
            label = rate if name is None else f"{plain_text(name)}: {rate}"
            # A threshold between two scores selects what the stricter one does.
            values = getattr(points, known)
            draw_line(ax, points.threshold, values, style, drawstyle="steps-post", label=label)
        if point is not None:
            label = threshold_label(point)
            label = label if name is None else f"{plain_text(name)}: {label}"
            ax.axvline(point.threshold, color="0.2", linestyle=":", linewidth=1, label=label)
    lower = all(curve.evaluation.direction == "lower" for curve in curves)
    ax.set(xlabel="Threshold (positive at or below)" if lower else "Threshold", ylabel="Rate")
    return finish(ax, "best")
