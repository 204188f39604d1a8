"""pytest-benchmark's record of a run, as Markdown tables."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from benchmarks.data import SHAPES

_TARGETS = ("floor", "goal", "result")


@dataclass
class Contest:
    """The median seconds of everyone who ran one case on one input shape."""

    title: str
    shape: str
    floor: float | None
    goal: float | None
    ours: dict[str, float] = field(default_factory=dict)  # By variant; "" is the plain call.
    others: dict[str, float] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)

    @property
    def fastest(self) -> str | None:
        exact = [name for name in self.others if name != "np.sort" and name not in self.errors]
        return min(exact, key=self.others.__getitem__, default=None)

    def ratio(self, variant: str = "") -> float | None:
        if self.fastest is None or variant not in self.ours:
            return None
        return self.others[self.fastest] / self.ours[variant]

    @property
    def is_main(self) -> bool:
        return self.shape in ("", next(iter(SHAPES)))


def contests(record: dict[str, Any]) -> list[Contest]:
    found: dict[tuple[str, str], Contest] = {}
    for entry in _entries(record):
        if "cost" not in entry:
            key = entry["title"], entry["shape"]
            contest = found.setdefault(key, Contest(*key, entry["floor"], entry["goal"]))
            if entry["library"] == "fastroc":
                contest.ours[entry["variant"]] = entry["seconds"]
            else:
                contest.others[entry["library"]] = entry["seconds"]
            if entry["error"]:
                contest.errors[entry["library"]] = entry["error"]
    return list(found.values())


def markdown(record: dict[str, Any], targets: bool = True) -> str:
    """Without `targets`, floors and goals are left out, and only what was measured remains."""
    every, run, machine = contests(record), record["run"], record["machine_info"]
    main = [contest for contest in every if contest.is_main]
    processor = machine["cpu"].get("brand_raw", machine["machine"])
    if "avx512f" in machine["cpu"].get("flags", []):
        processor += " with AVX-512"
    versions = ", ".join(f"{name} {version}" for name, version in run["versions"].items())
    about = f"A {run['mode']} run on {processor}, {run['threads']} threads, {machine['system']}."
    if run["mode"] == "smoke":
        about += " **Inputs were cut to a few rows, so these figures mean nothing.**"

    def shown(rows: list[dict[str, str]]) -> str:
        kept = [{k: v.strip("*") for k, v in row.items() if k not in _TARGETS} for row in rows]
        return table(rows if targets else kept)

    sections = {
        "Times faster than the fastest rival": shown(list(map(_speed_row, main))),
        "The same ratio on other inputs": shown(_shape_rows(every)),
        "Memory, start-up and scaling": shown(_cost_rows(record)),
        "Every library's time": table([{"case": c.title} | _times(c) for c in main]),
        "Inexact answers, left out of the ratios": table(_inexact_rows(every)),
        "Not run": "\n".join(f"- {reason}" for reason in run["skipped"]),
    }
    parts = [f"### {heading}\n\n{text}" for heading, text in sections.items() if text]
    return "\n\n".join([f"{about}\nVersions: {versions}.", *parts]) + "\n"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{figure(seconds * scale)} {unit}"


def figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def _entries(record: dict[str, Any]) -> list[dict[str, Any]]:
    timed = (entry for entry in record["benchmarks"] if entry["extra_info"])
    return [entry["extra_info"] | {"seconds": entry["stats"]["median"]} for entry in timed]


def table(rows: list[dict[str, str]]) -> str:
    columns = [c for c in {c: 0 for row in rows for c in row} if any(row.get(c) for row in rows)]
    if len(columns) < 2:
        return ""
    cells = [columns, *([row.get(column, "") for column in columns] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths, strict=True))} |" for row in cells)


def _verdict(ratio: float | None, floor: float | None, goal: float | None) -> str:
    if ratio is None:
        return ""
    if floor is None:
        return "**slower**" if ratio < 1 else ""
    if ratio < floor:
        return "**below floor**"
    return "goal met" if goal and ratio >= goal else "floor met"


def _speed_row(c: Contest) -> dict[str, str]:
    ratio = c.ratio()
    return {
        "case": c.title,
        "fastroc": duration(c.ours.get("")),
        "fastest rival": f"{c.fastest} {duration(c.others[c.fastest])}" if c.fastest else "",
        "all threads": figure(ratio),
        "one thread": figure(c.ratio("one thread")),
        "floor": f"{c.floor:g}" if c.floor else "",
        "goal": f"{c.goal:g}" if c.goal else "",
        "result": _verdict(ratio, c.floor, c.goal),
    }


def _shape_rows(every: list[Contest]) -> list[dict[str, str]]:
    rows: dict[str, dict[str, str]] = {}
    for c in (contest for contest in every if contest.shape):
        row = rows.setdefault(c.title, {"case": c.title, "floor": f"{c.floor:g}"})
        for variant in c.ours:
            if variant != "one thread" and (ratio := c.ratio(variant)):
                missed = c.floor and ratio < c.floor
                row[variant or c.shape] = f"**{figure(ratio)}**" if missed else figure(ratio)
    return list(rows.values())


def _times(c: Contest) -> dict[str, str]:
    seconds = {"fastroc": c.ours.get(""), **c.others}
    return {name: duration(s) + " (inexact)" * (name in c.errors) for name, s in seconds.items()}


def _inexact_rows(every: list[Contest]) -> list[dict[str, str]]:
    return [
        {
            "case": c.title,
            "input": c.shape,
            "library": library,
            "error": "other curve points" if error == "inf" else error,
            "time": duration(c.others[library]),
        }
        for c in every
        for library, error in c.errors.items()
    ]


def _cost_rows(record: dict[str, Any]) -> list[dict[str, str]]:
    by_title = defaultdict(list)
    for entry in _entries(record):
        if "cost" in entry:
            by_title[entry["title"]].append(entry)
    rows = []
    for title, entries in by_title.items():
        kind, floor, goal = (entries[0][key] for key in ("cost", "floor", "goal"))
        value = None
        if kind == "memory":
            unit, each = "bytes a row", {e["library"]: e["bytes_a_row"] for e in entries}
            value, measured = each.get("fastroc"), [f"{k} {figure(v)}" for k, v in each.items()]
        elif kind == "compile":
            unit, value = "s of processor time", entries[0]["processor_seconds"]
            measured = [f"{duration(entries[0]['seconds'])} on the clock"]
        elif kind == "start-up":
            unit, each = "times scikit-learn's", {e["library"]: e["seconds"] for e in entries}
            measured = [f"{library} {duration(seconds)}" for library, seconds in each.items()]
            if {"fastroc", "scikit-learn"} <= each.keys():
                value = each["fastroc"] / each["scikit-learn"]
        else:
            unit, each = "times", {e["timed_rows"]: e["seconds"] for e in entries}
            measured = [f"{count:,} rows {duration(seconds)}" for count, seconds in each.items()]
            if len(each) == 2:
                value = (each[max(each)] / max(each)) / (each[min(each)] / min(each))
        rows.append(
            {
                "cost": title,
                "fastroc": "" if value is None else f"{figure(value)} {unit}",
                "floor": f"{floor:g}",
                "goal": f"{goal:g}",
                "result": "" if value is None else _verdict(-value, -floor, -goal),  # Less is more.
                "measured": ", ".join(measured),
            }
        )
    return rows
