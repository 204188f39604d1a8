"""The chart of a run."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from benchmarks.report import contests, duration, figure
from benchmarks.rivals import YARDSTICKS


def draw(record: dict[str, Any], path: Path) -> None:
    """The first case's times above every case's ratio."""
    main = [c for c in contests(record) if c.is_main and c.ratio() and c.fastest not in YARDSTICKS]
    if not main:
        return
    first, blue, grey = main[0], "#1f6fb2", "#a9b0b8"
    times = sorted({"fastroc": first.ours[""], **first.others}.items(), key=lambda item: item[1])
    heights = len(times), len(main)
    chart = Figure(figsize=(9, 1.9 + 0.27 * sum(heights)), dpi=120, layout="constrained")
    top, bottom = chart.subplots(2, height_ratios=heights)

    names = [name + " (inexact)" * (name in first.errors) for name, _ in times]
    names = [name.replace("np.sort", "np.sort of the scores alone") for name in names]
    colours = [blue if name == "fastroc" else grey for name in names]
    bars = top.barh(names, [seconds for _, seconds in times], color=colours, height=0.7)
    top.bar_label(bars, [duration(seconds) for _, seconds in times], padding=4)
    top.set(xticks=[], xlim=(0, 1.15 * times[-1][1]))
    top.set_title(f"{first.title}: time for one call", loc="left", weight="bold")

    titles, ratios = [c.title for c in main], [c.ratio() or 1 for c in main]
    alone = [c.ratio("one thread") or float("nan") for c in main]
    colours = [blue if ratio >= 1 else "#c8452f" for ratio in ratios]
    label = f"fastroc on {record['run']['threads']} threads"
    bottom.barh(titles, [r - 1 for r in ratios], left=1, color=colours, height=0.7, label=label)
    bottom.plot(alone, titles, "o", color="black", mfc="white", ms=5, label="fastroc on one thread")
    for c, ratio, single in zip(main, ratios, alone, strict=True):
        spot, text = (max(1, ratio, single), c.title), f"{figure(ratio)}x {c.fastest}"
        bottom.annotate(text, spot, (6, 0), textcoords="offset points", va="center", size=9)
    bottom.axvline(1, color="black", linewidth=0.8)
    bottom.set(xscale="log", xlim=(min(1, *ratios, *alone) / 1.2, 5 * max(1, *ratios)))
    bottom.xaxis.set_major_formatter("{x:g}x")
    bottom.xaxis.set_minor_formatter("")
    bottom.set_title("Times faster than the fastest rival (log scale)", loc="left", weight="bold")
    chart.legend(loc="outside lower right", ncols=2, frameon=False)

    for axes, count in zip((top, bottom), heights, strict=True):
        axes.set_ylim(count - 0.4, -0.6)
        axes.tick_params(axis="y", length=0)
        axes.spines[["top", "right", "left"]].set_visible(False)
    top.spines["bottom"].set_visible(False)
    chart.savefig(path)
