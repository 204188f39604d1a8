"""What plots of several models share: their checks, lines, marks, bands and legends."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from fastroc.inference.comparison import Comparison
from fastroc.plot._shared import check_type, plain_text
from fastroc.ranking.confusion import Confusion
from fastroc.ranking.evaluation import Evaluation
from fastroc.ranking.interval import Interval
from fastroc.ranking.points import downsample
from fastroc.ranking.questions import check_rates

Models = Evaluation | Mapping[Any, Evaluation] | Comparison
Mark = float | Confusion | None
Marks = Mark | Mapping[Any, Mark]
Band = tuple[ArrayLike, Interval[np.ndarray]] | None
Bands = Band | Mapping[Any, Band]
Style = Mapping[str, Any]  # keywords of a `Line2D`

_CHANCE: dict[str, Any] = {"color": "0.6", "linestyle": "--", "linewidth": 1, "zorder": 1}
WHOLE = (-0.02, 1.02)


class _Curve(NamedTuple):
    name: object  # None for a single model
    evaluation: Evaluation
    points: Confusion  # downsampled
    mark: Confusion | None


def curves_of(models: Models, mark: Marks) -> list[_Curve]:
    """What to draw of each model, all checked before anything is drawn."""
    named = named_models(models)
    marks, curves = for_each_model(mark, "mark", named), []
    for name, ev in named.items():
        point = marks.get(name)
        if point is not None and not isinstance(point, Confusion):
            point = ev.at(point)
        if point is not None and np.ndim(point.tp):
            raise ValueError("mark takes one operating point for each model; got several.")
        curves.append(_Curve(name, ev, downsample(ev.counts, ev.direction), point))
    return curves


def named_models(models: Models) -> dict[Any, Evaluation]:
    """A single model has the name None."""
    if isinstance(models, Comparison):
        return models.evaluations
    named: dict[Any, Evaluation] = dict(models) if isinstance(models, Mapping) else {None: models}
    if not named:
        raise ValueError("models is empty. Give at least one.")
    for name, model in named.items():
        where = "models, unless it is a dict," if name is None else f"models[{name!r}]"
        check_type(model, where, Evaluation, "fastroc.evaluate")
    return named


def for_each_model[Option](
    option: Option | Mapping[Any, Option], name: str, models: Mapping[Any, Evaluation]
) -> Mapping[Any, Option]:
    each = option if isinstance(option, Mapping) else dict.fromkeys(models, option)
    if unknown := [key for key in each if key not in models]:
        raise ValueError(
            f"{name} names {unknown[0]!r}, which is not among the models {list(models)}."
        )
    return each


def bands_of(models: Models, band: Bands) -> dict[Any, tuple[np.ndarray, Interval[np.ndarray]]]:
    """The checked grid and interval of each model that has a band."""
    named, bands = named_models(models), {}
    if len(named) > 1 and not (band is None or isinstance(band, Mapping)):
        raise ValueError("With several models, band must be a dict by model name.")
    for name, own in for_each_model(band, "band", named).items():
        match own:
            case None:
                pass
            case (fpr, Interval() as interval):
                grid = check_rates(fpr, "The grid of band")
                if np.shape(interval.low) != grid.shape:
                    raise ValueError(
                        f"band has {len(grid)} false positive rates, but its interval has the "
                        f"shape {np.shape(interval.low)}."
                    )
                bands[name] = grid, interval
            case _:
                raise ValueError(
                    "band must be a pair (grid, interval), as from "
                    "fastroc.bootstrap(y_true, y_score, lambda ev: ev.tpr_at(grid))."
                )
    return bands


def legend_label(name: object, measure: str, value: float, ev: Evaluation) -> str:
    # Enough digits that only a perfect model reads 0 or 1.
    margin = min(value, 1 - value)
    digits = min(max(3, int(np.ceil(-np.log10(margin)))), 12) if margin > 0 else 3
    text = f"{measure} {'' if ev.exact else '≈ '}{value:.{digits}f}"
    return text if name is None else f"{plain_text(name)} ({text})"


def threshold_label(point: Confusion) -> str:
    short = f"{point.threshold:.4g}"
    return f"threshold {'' if float(short) == point.threshold else '≈ '}{short}"


def draw_line(ax: Axes, x: ArrayLike, y: ArrayLike, style: Style, **defaults: object) -> Line2D:
    """The user's `style` overrides the defaults, even by an alias such as `ls`."""
    return ax.plot(x, y, **{**defaults, **normalize_kwargs(dict(style), Line2D)})[0]


def draw_part(
    ax: Axes, x: np.ndarray, y: np.ndarray, shown: np.ndarray, style: Style, label: str
) -> Line2D:
    """Few scores may leave so few points on a stretched axis that a line alone would not show."""
    marker = "." if shown.sum() < 10 else ""
    return draw_line(ax, x[shown], y[shown], style, marker=marker, label=label)


def draw_band(ax: Axes, line: Line2D, grid: np.ndarray, interval: Interval[np.ndarray]) -> None:
    order = grid.argsort()
    ends = interval.low[order], interval.high[order]
    ax.fill_between(grid[order], *ends, color=line.get_color(), alpha=0.2, linewidth=0)


class _Marker(Line2D):
    place: tuple[float, float]


def draw_mark(ax: Axes, line: Line2D, point: Confusion | None, x: str, y: str) -> None:
    if point is not None:
        place = getattr(point, x), getattr(point, y)
        mark = _Marker([place[0]], [place[1]], linestyle="", marker="o", color=line.get_color())
        mark.set(label=threshold_label(point), markeredgecolor="black", zorder=3)
        mark.place = place
        ax.add_line(mark)


def pin_marks(ax: Axes) -> None:
    """A rate of 0 or 1 has no place on a stretched axis, so its mark sits on the edge, hollow."""
    for mark in ax.lines:
        if isinstance(mark, _Marker):
            x, y = np.clip(mark.place, ax.viewLim.min, ax.viewLim.max)
            if (x, y) != mark.place:
                mark.set(data=([x], [y]), clip_on=False, markerfacecolor="white")
                mark.set(markeredgecolor=mark.get_color())


def draw_chance(ax: Axes, x: ArrayLike, y: ArrayLike, label: str = "chance") -> None:
    drawn = [line for line in ax.lines if line.get_gid() == "chance"]
    if not any(np.array_equal(line.get_xydata(), np.c_[x, y]) for line in drawn):
        # Added like this, it does not count as data when limits are chosen.
        ax.add_artist(Line2D(x, y, label=None if drawn else label, gid="chance", **_CHANCE))


def finish(ax: Axes, corner: Literal["best", "lower right"]) -> Axes:
    ax.grid(alpha=0.3)
    entries = zip(*ax.get_legend_handles_labels(), strict=True)
    chance_last = sorted(entries, key=lambda entry: entry[0].get_gid() == "chance")
    if chance_last:
        ax.legend(*zip(*chance_last, strict=True), loc=corner, fontsize="small")
    return ax
