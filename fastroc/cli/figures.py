"""The pictures of `--plot` and `--report`, which `fastroc.plot` draws."""

import io
import math
from collections.abc import Callable
from functools import partial

from fastroc._warnings import needs_extra
from fastroc.cli.summary import Results, Summary
from fastroc.ranking.tables import printable

with needs_extra("plot"):
    from matplotlib import rc_context
    from matplotlib.axes import Axes
    from matplotlib.colors import to_hex
    from matplotlib.figure import Figure  # Unlike pyplot, it needs no display.

    from fastroc import plot

Draw = Callable[..., Axes]  # on `ax`
Plots = dict[str, Draw]  # by caption

_SMALL_FPR = 0.02
_LONGEST_NAME = 36


def curve_plots(summary: Summary, results: Results) -> Plots:
    labels = _labels(summary)
    models = {label: results.evaluations[name] for name, label in labels.items()}
    marks = {label: results.points[name] for name, label in labels.items()}
    is_limited = summary["at_most"] or summary["at_least"] or summary["top"]
    log_fpr = bool(is_limited) and any(p and p.fpr <= _SMALL_FPR for p in marks.values())
    roc = partial(plot.roc, models, mark=marks, log_fpr=log_fpr)
    return {
        f"ROC{', on a log axis' if log_fpr else ''}. Dots mark the operating points.": roc,
        "Precision and recall.": partial(plot.precision_recall, models, mark=marks),
    }


def bin_plots(summary: Summary, results: Results) -> Plots:
    labels, plots = _labels(summary), Plots()
    models = {label: results.evaluations[name] for name, label in labels.items()}
    # Only probabilities have a log loss.
    kept = [labels[m["name"]] for m in summary["models"] if not math.isnan(m["log_loss"])]
    if kept:
        draw = partial(plot.calibration, {label: models[label] for label in kept})
        colours = [f"C{list(models).index(label)}" for label in kept]
        caption = "Calibration of the scores in [0, 1]. Good ones follow the dashes."
        plots[caption] = partial(_in_colours, draw, colours)
    plots["Gains: the positives found as more rows are flagged."] = partial(plot.gains, models)
    return plots


def curves(summary: Summary, results: Results, kind: str) -> bytes:
    """Both curves side by side, as "png", "svg" or "pdf"."""
    figure, content = Figure(figsize=(10, 4.5), layout="constrained"), io.BytesIO()
    for ax, draw in zip(figure.subplots(1, 2), curve_plots(summary, results).values(), strict=True):
        draw(ax=ax)
    figure.savefig(content, format=kind, dpi=150)
    return content.getvalue()


def as_svg(draw: Draw) -> bytes:
    """The browser sets its text, in any script. The same rows give the same bytes."""
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "fastroc", "text.usetex": False}):
        figure, content = Figure(figsize=(4.6, 3.9)), io.BytesIO()
        ax = draw(ax=figure.add_axes((0.14, 0.13, 0.83, 0.84)))
        # Below the axes it hides no curve. The page's table has the thresholds.
        entries = zip(*ax.get_legend_handles_labels(), strict=True)
        shown = [
            (line, label) for line, label in entries if "(" in label or "threshold " not in label
        ]
        shown.sort(key=lambda entry: entry[0].get_gid() == "chance")
        lines, labels = zip(*shown, strict=True)
        ax.legend(
            lines, labels, loc="upper left", bbox_to_anchor=(0, -0.15), frameon=False, fontsize=8
        )
        figure.savefig(content, format="svg", bbox_inches="tight", metadata={"Date": None})
    return content.getvalue()


def _in_colours(draw: Draw, colours: list[str], ax: Axes) -> Axes:
    """So that a model keeps its colour where others are left out."""
    ax.set_prop_cycle(color=[to_hex(colour) for colour in colours])
    return draw(ax=ax)


def _labels(summary: Summary) -> dict[str, str]:
    """For legends, best model first. Long names are cut if they stay distinct."""
    whole = {model["name"]: printable(model["name"]) for model in summary["models"]}
    half = _LONGEST_NAME // 2
    cut = {
        name: text if len(text) <= _LONGEST_NAME else f"{text[:half]}…{text[-half:]}"
        for name, text in whole.items()
    }
    return cut if len(set(cut.values())) == len(cut) else whole
