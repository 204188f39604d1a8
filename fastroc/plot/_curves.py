"""Plots of curves over all thresholds, with their marks, legends and chance lines."""

from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from fastroc._inputs.errors import check_choice
from fastroc.plot._shared import axes_or_new, check_type, plain_text
from fastroc.ranking.confusion import RATES, Confusion
from fastroc.ranking.evaluation import Evaluation
from fastroc.ranking.points import downsample

Models = Evaluation | Mapping[Any, Evaluation]
Mark = float | Confusion | None
Marks = Mark | Mapping[Any, Mark]

_CHANCE: dict[str, Any] = {"color": "0.6", "linestyle": "--", "linewidth": 1, "zorder": 1}
_WHOLE = (-0.02, 1.02)


class _Curve(NamedTuple):
    name: object  # None for a single model
    evaluation: Evaluation
    points: Confusion  # downsampled
    mark: Confusion | None


def roc(
    models: Models,
    *,
    ax: Axes | None = None,
    mark: Marks = None,
    chance: bool = True,
    log_fpr: bool = False,
) -> Axes:
    """ROC curves, with each AUC in the legend.

    Parameters
    ----------
    models : Evaluation, or dict of them by name
        Results of `fastroc.evaluate`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    mark : float or Confusion, or dict of them by model name, optional
        A threshold or an operating point to show.
    chance : bool, default True
        Whether to draw the curve of random scores.
    log_fpr : bool, default False
        Whether a logarithmic axis spreads out the low false positive rates.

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
    curves = _curves(models, mark)
    ax = axes_or_new(ax)
    for name, ev, points, point in curves:
        fpr, tpr = np.append(0, points.fpr), np.append(0, points.recall)
        label = _label(name, "AUC", ev.roc_auc, ev)
        if log_fpr:
            line = _draw_part(ax, fpr, tpr, fpr > 0, label)
        else:
            (line,) = ax.plot(fpr, tpr, label=label)
        _mark(ax, line, point, "fpr", "recall")
    if log_fpr:
        ax.set(xscale="log", xlim=(min(ax.dataLim.minposx, 0.01) / 1.5, 1.1), ylim=_WHOLE)
        _pin_marks(ax)
    else:
        ax.set(xlim=_WHOLE, ylim=_WHOLE)
    if chance:
        diagonal = np.geomspace(1e-12, 1, 600) if log_fpr else [0, 1]
        _draw_chance(ax, diagonal, diagonal)
    ax.set(xlabel="False positive rate", ylabel="True positive rate")
    return _finish(ax, "best" if log_fpr else "lower right")


def precision_recall(
    models: Models, *, ax: Axes | None = None, mark: Marks = None, chance: bool = True
) -> Axes:
    """Precision-recall curves, as the steps whose area is the average precision in the legend.

    Parameters
    ----------
    models : Evaluation, or dict of them by name
        Results of `fastroc.evaluate`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    mark : float or Confusion, or dict of them by model name, optional
        A threshold or an operating point to show.
    chance : bool, default True
        Whether to draw the curve of random scores.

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
    curves = _curves(models, mark)
    ax = axes_or_new(ax)
    for name, ev, points, point in curves:
        recall, precision = np.append(0, points.recall), points.precision
        label = _label(name, "AP", ev.average_precision, ev)
        (line,) = ax.plot(
            recall, np.append(precision[0], precision), drawstyle="steps-pre", label=label
        )
        _mark(ax, line, point, "recall", "precision")
        if chance:
            _draw_chance(ax, [0, 1], [precision[-1]] * 2)
    ax.set(xlabel="Recall", ylabel="Precision", xlim=_WHOLE, ylim=_WHOLE)
    return _finish(ax, "best")


def det(models: Models, *, ax: Axes | None = None, mark: Marks = None, chance: bool = True) -> Axes:
    """Misses against false alarms on normal-deviate axes, with each equal error rate.

    Parameters
    ----------
    models : Evaluation, or dict of them by name
        Results of `fastroc.evaluate`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    mark : float or Confusion, or dict of them by model name, optional
        A threshold or an operating point to show.
    chance : bool, default True
        Whether to draw the curve of random scores.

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
    curves = _curves(models, mark)
    ax = axes_or_new(ax)
    for name, ev, points, point in curves:
        fpr, fnr = points.fpr, points.fnr
        shown = (np.minimum(fpr, fnr) > 0) & (np.maximum(fpr, fnr) < 1)  # 0 and 1 are at infinity.
        # Read without the warning of merged bins, since the label marks those.
        label = _label(name, "EER", Evaluation(ev.counts).equal_error_rate, ev)
        line = _draw_part(ax, fpr, fnr, shown, label)
        _mark(ax, line, point, "fpr", "fnr")
    low = max(min(ax.dataLim.minposx, ax.dataLim.minposy, 0.01) / 1.5, 5e-7)
    ticks = [1e-6, 1e-4 if low < 1e-4 else 1e-3, 0.01, 0.1, 0.5, 0.9]
    ax.set_xscale("function", functions=(_probit, _normal_cdf))
    ax.set_yscale("function", functions=(_probit, _normal_cdf))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks(ticks, [f"{100 * tick:g}%" for tick in ticks])
    ax.set(xlim=(low, 0.98), ylim=(low, 0.98))
    ax.set(xlabel="False positive rate", ylabel="False negative rate")
    _pin_marks(ax)
    if chance:
        _draw_chance(ax, [1e-9, 1 - 1e-9], [1 - 1e-9, 1e-9])
    return _finish(ax, "best")


def metrics(
    models: Models,
    rates: str | Sequence[str] = ("precision", "recall", "specificity", "f1"),
    *,
    ax: Axes | None = None,
    mark: Marks = None,
) -> Axes:
    """Rates of `Confusion`, by name, against the threshold.

    Parameters
    ----------
    models : Evaluation, or dict of them by name
        Results of `fastroc.evaluate`.
    rates : str or sequence of str, default ("precision", "recall", "specificity", "f1")
        The rates to draw, such as "fpr" or "mcc".
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    mark : float or Confusion, or dict of them by model name, optional
        A threshold or an operating point to show.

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
    curves = _curves(models, mark)
    rates = [rates] if isinstance(rates, str) else rates
    rates = [check_choice("Each of rates", rate, RATES) for rate in rates]
    ax = axes_or_new(ax)
    for name, _, points, point in curves:
        for rate in rates:
            label = rate if name is None else f"{plain_text(name)}: {rate}"
            # A threshold between two scores selects what the higher one does.
            ax.plot(points.threshold, getattr(points, rate), drawstyle="steps-post", label=label)
        if point is not None:
            label = _threshold_label(point)
            label = label if name is None else f"{plain_text(name)}: {label}"
            ax.axvline(point.threshold, color="0.2", linestyle=":", linewidth=1, label=label)
    ax.set(xlabel="Threshold", ylabel="Rate")
    return _finish(ax, "best")


def _curves(models: Models, mark: Marks) -> list[_Curve]:
    """What to draw of each model, all checked before anything is drawn."""
    curves = []
    for name, ev, point in _marked_models(models, mark):
        if point is not None and not isinstance(point, Confusion):
            point = ev.at(point)
        if point is not None and np.ndim(point.tp):
            raise ValueError("mark takes one operating point for each model; got several.")
        curves.append(_Curve(name, ev, downsample(ev.counts, ev.direction), point))
    return curves


def _marked_models(models: Models, mark: Marks) -> list[tuple[object, Evaluation, Mark]]:
    """Each model's name, result and mark. A single model has the name None."""
    named: dict[Any, Evaluation] = dict(models) if isinstance(models, Mapping) else {None: models}
    if not named:
        raise ValueError("models is empty. Give at least one.")
    for name, model in named.items():
        where = "models, unless it is a dict," if name is None else f"models[{name!r}]"
        check_type(model, where, Evaluation, "fastroc.evaluate")
    marks = mark if isinstance(mark, Mapping) else dict.fromkeys(named, mark)
    if unknown := [name for name in marks if name not in named]:
        raise ValueError(f"mark names {unknown[0]!r}, which is not among the models {list(named)}.")
    return [(name, model, marks.get(name)) for name, model in named.items()]


def _label(name: object, measure: str, value: float, ev: Evaluation) -> str:
    # Enough digits that only a perfect model reads 0 or 1.
    margin = min(value, 1 - value)
    digits = min(max(3, int(np.ceil(-np.log10(margin)))), 12) if margin > 0 else 3
    text = f"{measure} {'' if ev.exact else '≈ '}{value:.{digits}f}"
    return text if name is None else f"{plain_text(name)} ({text})"


def _threshold_label(point: Confusion) -> str:
    short = f"{point.threshold:.4g}"
    return f"threshold {'' if float(short) == point.threshold else '≈ '}{short}"


def _draw_part(ax: Axes, x: np.ndarray, y: np.ndarray, shown: np.ndarray, label: str) -> Line2D:
    """Few scores may leave so few points on a stretched axis that a line alone would not show."""
    return ax.plot(x[shown], y[shown], marker="." if shown.sum() < 10 else "", label=label)[0]


class _Marker(Line2D):
    place: tuple[float, float]


def _mark(ax: Axes, line: Line2D, point: Confusion | None, x: str, y: str) -> None:
    if point is not None:
        place = getattr(point, x), getattr(point, y)
        mark = _Marker([place[0]], [place[1]], linestyle="", marker="o", color=line.get_color())
        mark.set(label=_threshold_label(point), markeredgecolor="black", zorder=3)
        mark.place = place
        ax.add_line(mark)


def _pin_marks(ax: Axes) -> None:
    """A rate of 0 or 1 has no place on a stretched axis, so its mark sits on the edge, hollow."""
    for mark in ax.lines:
        if isinstance(mark, _Marker):
            x, y = np.clip(mark.place, ax.viewLim.min, ax.viewLim.max)
            if (x, y) != mark.place:
                mark.set(data=([x], [y]), clip_on=False, markerfacecolor="white")
                mark.set(markeredgecolor=mark.get_color())


def _draw_chance(ax: Axes, x: ArrayLike, y: ArrayLike) -> None:
    drawn = [line for line in ax.lines if line.get_gid() == "chance"]
    if not any(np.array_equal(line.get_xydata(), np.c_[x, y]) for line in drawn):
        # Added like this, it does not count as data when limits are chosen.
        ax.add_artist(Line2D(x, y, label=None if drawn else "chance", gid="chance", **_CHANCE))


def _finish(ax: Axes, corner: Literal["best", "lower right"]) -> Axes:
    ax.grid(alpha=0.3)
    entries = zip(*ax.get_legend_handles_labels(), strict=True)
    chance_last = sorted(entries, key=lambda entry: entry[0].get_gid() == "chance")
    ax.legend(*zip(*chance_last, strict=True), loc=corner, fontsize="small")
    return ax


def _probit(rates: ArrayLike) -> np.ndarray:
    return np.vectorize(NormalDist().inv_cdf, [float])(np.clip(rates, 1e-15, 1 - 1e-15))


def _normal_cdf(deviates: ArrayLike) -> np.ndarray:
    return np.vectorize(NormalDist().cdf, [float])(deviates)
