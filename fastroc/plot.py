"""Pictures of results, with matplotlib.

Every function draws on `ax`, or on a new figure, and returns the `Axes`. `models` is an
`Evaluation`, or a dict of them by name. `mark` is an operating point to show: a threshold or a
`Confusion`, or a dict of them by model name.

>>> import fastroc
>>> ax = roc({"model": fastroc.evaluate([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8])}, mark=0.5)
>>> ax.get_legend().get_texts()[0].get_text()
'model (AUC 0.750)'
"""

from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from fastroc._inputs.arrays import as_array
from fastroc._inputs.errors import check_choice, refuse_first
from fastroc._inputs.numbers import check_scores
from fastroc._warnings import needs_extra
from fastroc.inference.comparison import Comparison
from fastroc.ranking.confusion import RATES, Confusion
from fastroc.ranking.evaluation import Evaluation
from fastroc.ranking.points import downsample

with needs_extra("plot"):
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

__all__ = ["comparison", "confusion_matrix", "det", "metrics", "precision_recall", "roc"]

Models = Evaluation | Mapping[Any, Evaluation]

_CHANCE: dict[str, Any] = {"color": "0.6", "linestyle": "--", "linewidth": 1, "zorder": 1}
_WHOLE = (-0.02, 1.02)
_MAX_ANNOTATED_CLASSES = 20


def roc(
    models: Models,
    *,
    ax: Axes | None = None,
    mark: Any = None,
    chance: bool = True,
    log_fpr: bool = False,
) -> Axes:
    """ROC curves, with each AUC in the legend. `log_fpr` spreads out the low false alarm rates."""
    curves = _curves(models, mark)
    ax = _axes(ax)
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
    models: Models, *, ax: Axes | None = None, mark: Any = None, chance: bool = True
) -> Axes:
    """Precision-recall curves, as the steps whose area is the average precision in the legend."""
    curves = _curves(models, mark)
    ax = _axes(ax)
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


def det(models: Models, *, ax: Axes | None = None, mark: Any = None, chance: bool = True) -> Axes:
    """Misses against false alarms on normal-deviate axes, with each equal error rate."""
    curves = _curves(models, mark)
    ax = _axes(ax)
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
    mark: Any = None,
) -> Axes:
    """Rates of `Confusion`, by name, against the threshold."""
    curves = _curves(models, mark)
    rates = [rates] if isinstance(rates, str) else rates
    rates = [check_choice("Each of rates", rate, RATES) for rate in rates]
    ax = _axes(ax)
    for name, _, points, point in curves:
        for rate in rates:
            label = rate if name is None else f"{_text(name)}: {rate}"
            # A threshold between two scores selects what the higher one does.
            ax.plot(points.threshold, getattr(points, rate), drawstyle="steps-post", label=label)
        if point is not None:
            label = _threshold_label(point)
            label = label if name is None else f"{_text(name)}: {label}"
            ax.axvline(point.threshold, color="0.2", linestyle=":", linewidth=1, label=label)
    ax.set(xlabel="Threshold", ylabel="Rate")
    return _finish(ax, "best")


def confusion_matrix(
    matrix: Any, labels: Sequence[Any] | None = None, *, ax: Axes | None = None
) -> Axes:
    """A `Confusion` at one threshold, or a square matrix from `fastroc.confusion_matrix`.

    True classes are rows. A cell's shade is its share of the row, so that rare classes show.
    `labels` names the classes: for a `Confusion`, the negative and then the positive.
    """
    if isinstance(matrix, Confusion):
        labels = ("negative", "positive") if labels is None else labels
        matrix = [[matrix.tn, matrix.fp], [matrix.fn, matrix.tp]]
    cells, labels = check_matrix(matrix, labels)
    totals = cells.sum(axis=1, keepdims=True)
    shares = cells / np.where(totals > 0, totals, 1)
    ax = _axes(ax)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    if len(cells) <= _MAX_ANNOTATED_CLASSES:
        size = "medium" if len(cells) <= 10 else "xx-small"
        for (row, column), count in np.ndenumerate(cells):
            text = f"{count:,.0f}" if count >= 1000 else f"{count:.3g}"
            color = "white" if shares[row, column] > 0.55 else "black"
            ax.text(column, row, text, ha="center", va="center", color=color, size=size)
    ticks = range(0, len(cells), -(-len(cells) // _MAX_ANNOTATED_CLASSES))
    names = [_text(labels[tick]) for tick in ticks]
    crowded = len(names) * max(map(len, names)) > 40
    ax.set_xticks(ticks, names, rotation=90 if crowded else 0)
    ax.set_yticks(ticks, names)
    ax.set(xlabel="Predicted class", ylabel="True class")
    ax.grid(False)
    return ax


def comparison(result: Comparison, *, ax: Axes | None = None) -> Axes:
    """Each model's AUC and its interval, from `fastroc.compare`, with the best on top."""
    check_type(result, "result", Comparison, "fastroc.compare")
    table = result.to_dict()
    auc, rows = table["roc_auc"], np.arange(len(table["model"]))
    ax = _axes(ax, height=1 + 0.4 * len(rows))
    ax.errorbar(auc, rows, xerr=(auc - table["low"], table["high"] - auc), fmt="o", capsize=3)
    ax.set_yticks(rows, map(_text, table["model"]))
    ax.set(xlabel=f"AUC, with {100 * result.level:.10g}% interval", ylim=(len(rows) - 0.5, -0.5))
    ax.grid(axis="x", alpha=0.3)
    return ax


def _curves(models: Models, mark: Any) -> list[tuple[Any, Evaluation, Confusion, Confusion | None]]:
    """Each model's name, result, points to draw and mark, all checked before anything is drawn."""
    curves = []
    for name, ev, point in check_marked_models(models, mark, Evaluation):
        if point is not None and not isinstance(point, Confusion):
            point = ev.at(point)
        if point is not None and np.ndim(point.tp):
            raise ValueError("mark takes one operating point for each model; got several.")
        curves.append((name, ev, downsample(ev.counts), point))
    return curves


def _axes(ax: Axes | None, height: float = 4.5) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot  # It picks a back end, which callers with an Axes may not want.

    return pyplot.subplots(figsize=(5, height), layout="constrained")[1]


def _text(name: Any) -> str:
    """Matplotlib would typeset between two `$`, and leave a leading `_` out of the legend."""
    text = str(name).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text


def _label(name: Any, measure: str, value: float, ev: Evaluation) -> str:
    # Enough digits that only a perfect model reads 0 or 1.
    margin = min(value, 1 - value)
    digits = min(max(3, int(np.ceil(-np.log10(margin)))), 12) if margin > 0 else 3
    text = f"{measure} {'' if ev.exact else '≈ '}{value:.{digits}f}"
    return text if name is None else f"{_text(name)} ({text})"


def _threshold_label(point: Confusion) -> str:
    short = f"{point.threshold:.4g}"
    return f"threshold {'' if float(short) == point.threshold else '≈ '}{short}"


def _draw_part(ax: Axes, x: np.ndarray, y: np.ndarray, shown: np.ndarray, label: str) -> Line2D:
    """Few scores may leave so few points on a stretched axis that a line alone would not show."""
    return ax.plot(x[shown], y[shown], marker="." if shown.sum() < 10 else "", label=label)[0]


class _Mark(Line2D):
    place: tuple[float, float]


def _mark(ax: Axes, line: Line2D, point: Confusion | None, x: str, y: str) -> None:
    if point is not None:
        place = getattr(point, x), getattr(point, y)
        mark = _Mark([place[0]], [place[1]], linestyle="", marker="o", color=line.get_color())
        mark.set(label=_threshold_label(point), markeredgecolor="black", zorder=3)
        mark.place = place
        ax.add_line(mark)


def _pin_marks(ax: Axes) -> None:
    """A rate of 0 or 1 has no place on a stretched axis, so its mark sits on the edge, hollow."""
    for mark in ax.lines:
        if isinstance(mark, _Mark):
            x, y = np.clip(mark.place, ax.viewLim.min, ax.viewLim.max)
            if (x, y) != mark.place:
                mark.set(data=([x], [y]), clip_on=False, markerfacecolor="white")
                mark.set(markeredgecolor=mark.get_color())


def _draw_chance(ax: Axes, x: Any, y: Any) -> None:
    drawn = [line for line in ax.lines if line.get_gid() == "chance"]
    if not any(np.array_equal(line.get_xydata(), np.c_[x, y]) for line in drawn):
        # Added like this, it does not count as data when limits are chosen.
        ax.add_artist(Line2D(x, y, label=None if drawn else "chance", gid="chance", **_CHANCE))


def _finish(ax: Axes, corner: Any) -> Axes:
    ax.grid(alpha=0.3)
    entries = zip(*ax.get_legend_handles_labels(), strict=True)
    chance_last = sorted(entries, key=lambda entry: entry[0].get_gid() == "chance")
    ax.legend(*zip(*chance_last, strict=True), loc=corner, fontsize="small")
    return ax


def _probit(rates: Any) -> np.ndarray:
    return np.vectorize(NormalDist().inv_cdf, [float])(np.clip(rates, 1e-15, 1 - 1e-15))


def _normal_cdf(deviates: Any) -> np.ndarray:
    return np.vectorize(NormalDist().cdf, [float])(deviates)


def check_type(value: Any, name: str, kind: type, maker: str) -> None:
    if not isinstance(value, kind):
        raise ValueError(f"{name} must be a result of {maker}; got {type(value).__name__}.")


def check_marked_models(models: Any, mark: Any, kind: type) -> list[tuple[Any, Any, Any]]:
    """Each model's name, result and mark. A single model has the name None."""
    named = dict(models) if isinstance(models, Mapping) else {None: models}
    if not named:
        raise ValueError("models is empty. Give at least one.")
    for name, model in named.items():
        where = "models, unless it is a dict," if name is None else f"models[{name!r}]"
        check_type(model, where, kind, "fastroc.evaluate")
    marks = mark if isinstance(mark, Mapping) else dict.fromkeys(named, mark)
    if unknown := [name for name in marks if name not in named]:
        raise ValueError(f"mark names {unknown[0]!r}, which is not among the models {list(named)}.")
    return [(name, model, marks.get(name)) for name, model in named.items()]


def check_matrix(matrix: Any, labels: Any) -> tuple[np.ndarray, list[Any]]:
    cells = check_scores(as_array(matrix, "matrix"), "matrix").astype(np.float64)
    if cells.ndim != 2 or not 0 < cells.shape[0] == cells.shape[1]:
        raise ValueError(
            f"matrix must be square, or a Confusion at one threshold; got shape {cells.shape}."
        )
    if (cells < 0).any():
        refuse_first("matrix", cells, cells < 0, "a negative count ({})", "Use 0 or more.")
    labels = list(range(len(cells)) if labels is None else labels)
    if len(labels) != len(cells):
        raise ValueError(f"labels has {len(labels)} names, but matrix has {len(cells)} classes.")
    return cells, labels
