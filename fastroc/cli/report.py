"""A summary as text for people, or as strict JSON."""

import json
import math
from collections.abc import Sequence
from typing import Any

from fastroc.cli.summary import RATES, Summary
from fastroc.results.confusion import COUNTS

MOST_GROUPS_SHOWN = 20


def as_json(summary: Summary) -> str:
    return json.dumps(_finite(summary), indent=2, allow_nan=False)


def as_text(summary: Summary) -> str:
    models = summary["models"]
    sections = [_balance(summary), _areas(models), _points(models, summary["threshold_rule"])]
    if summary["comparisons"]:
        sections.append(_comparisons(summary["comparisons"]))
    if models[0]["by_group"]:
        sections.append(_groups(models))
    if summary["notes"]:
        sections.append([f"Note: {note}" for note in summary["notes"]])
    return "\n\n".join("\n".join(lines) for lines in sections)


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _balance(summary: Summary) -> list[str]:
    def split(positive: float, negative: float) -> str:
        share = 100 * (positive / (positive + negative))
        return f"{_count(positive)} positive ({share:.4g}%), {_count(negative)} negative"

    lines = [f"{summary['rows']:,} rows: {split(summary['positives'], summary['negatives'])}"]
    if summary["positive_weight"] is not None:
        lines.append(f"By weight: {split(summary['positive_weight'], summary['negative_weight'])}")
    return lines


def _areas(models: list[Summary]) -> list[str]:
    def area(model: Summary, key: str) -> str:
        low, high = model[f"{key}_bounds"]
        if model["exact"] or math.isnan(low):
            return _rate(model[key], 6)
        # Rounded outwards, so that the printed bounds are certain too.
        low, high = math.floor(low * 1e6) / 1e6, math.ceil(high * 1e6) / 1e6
        return f"{model[key]:.6f} (bounds {low:.6f} to {high:.6f})"

    intervals = [model["roc_auc_interval"] for model in models]
    columns = {"AUC": [area(model, "roc_auc") for model in models]}
    if any(intervals):
        columns["95% interval"] = [_range(interval) if interval else "" for interval in intervals]
    columns["average precision"] = [area(model, "average_precision") for model in models]
    return _table([("model", [model["name"] for model in models]), *columns.items()])


def _points(models: list[Summary], rule: str) -> list[str]:
    title = "At the given threshold" if rule == "given" else "At the threshold with the best F1"
    columns = [
        ("model", [model["name"] for model in models]),
        # In full, so that a copied threshold selects the same rows.
        ("threshold", [str(model["threshold"]) for model in models]),
        *((key.upper() if len(key) < 4 else key, [_rate(m[key]) for m in models]) for key in RATES),
        *((key.upper(), [_count(model[key]) for model in models]) for key in COUNTS),
    ]
    return [f"{title} (positive where score >= threshold)", *_table(columns)]


def _comparisons(pairs: list[Summary]) -> list[str]:
    def p_value(p: float) -> str:
        return "undefined" if math.isnan(p) else "<1e-300" if p < 1e-300 else f"{p:.3g}"

    columns = [
        ("pair", [f"{pair['better']} - {pair['worse']}" for pair in pairs]),
        ("AUC difference", [_rate(pair["difference"], 6) for pair in pairs]),
        ("95% interval", [_range(pair) for pair in pairs]),
        ("p-value", [p_value(pair["p_value"]) for pair in pairs]),
    ]
    title = "Paired DeLong tests, p-values Holm-adjusted" if pairs[1:] else "Paired DeLong test"
    return [title, *_table(columns)]


def _groups(models: list[Summary]) -> list[str]:
    first = models[0]["by_group"]
    shown, total = first["groups"][:MOST_GROUPS_SHOWN], len(first["groups"])
    columns = [
        ("group", [*(row["group"] for row in shown), "(mean by rows)", "(plain mean)"]),
        *(
            (key, [*(_count(row[key]) for row in shown), "", ""])
            for key in ("positives", "negatives")
        ),
    ]
    for model in models:
        result = model["by_group"]
        areas = [row["roc_auc"] for row in result["groups"][: len(shown)]]
        areas += [result["mean_by_rows"], result["mean_uniform"]]
        columns.append((model["name"], [_rate(area, 6) for area in areas]))
    title = f"AUC by group: {total:,} in all"
    if first["undefined"]:
        title += f", of which {first['undefined']:,} with one class and not in the means"
    lines = _table(columns)
    if total > len(shown):
        lines.insert(-2, f"... {total - len(shown):,} more, which --json lists")
    return [title, *lines]


def _table(columns: Sequence[tuple[str, list[str]]]) -> list[str]:
    """The first column to the left and the others to the right, with control codes escaped."""
    padded: list[list[str]] = []
    for title, cells in columns:
        texts = [text if text.isprintable() else repr(text) for text in (title, *cells)]
        pad, width = str.rjust if padded else str.ljust, max(map(len, texts))
        padded.append([pad(text, width) for text in texts])
    return ["  ".join(line).rstrip() for line in zip(*padded, strict=True)]


def _rate(value: float, digits: int = 4) -> str:
    if math.isnan(value):
        return "undefined"
    return f"{value:.1e}" if 0 < abs(value) < 10**-digits else f"{value:.{digits}f}"


def _range(interval: Summary) -> str:
    low, high = _rate(interval["low"], 6), _rate(interval["high"], 6)
    return low if math.isnan(interval["low"]) else f"{low} to {high}"


def _count(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:,.8g}"
