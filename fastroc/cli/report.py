"""A summary as text for people, or as strict JSON."""

import json
import math
from typing import Any

from fastroc.cli.summary import RATES, Summary
from fastroc.ranking.confusion import COUNTS
from fastroc.ranking.tables import align, format_p_value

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

    rows = [["model", "AUC", "95% interval", "average precision"]]
    for model in models:
        interval = _range(model["roc_auc_interval"]) if model["roc_auc_interval"] else ""
        auc, precision = area(model, "roc_auc"), area(model, "average_precision")
        rows.append([model["name"], auc, interval, precision])
    if not any(model["roc_auc_interval"] for model in models):
        rows = [row[:2] + row[3:] for row in rows]
    return align(rows, first_to_left=True)


def _points(models: list[Summary], rule: str) -> list[str]:
    title = "At the given threshold" if rule == "given" else "At the threshold with the best F1"
    rows = [["model", "threshold", *(k.upper() if len(k) < 4 else k for k in (*RATES, *COUNTS))]]
    for model in models:
        rates, counts = (_rate(model[k]) for k in RATES), (_count(model[k]) for k in COUNTS)
        # The threshold in full, so that a copied one selects the same rows.
        rows.append([model["name"], str(model["threshold"]), *rates, *counts])
    return [f"{title} (positive where score >= threshold)", *align(rows, first_to_left=True)]


def _comparisons(pairs: list[Summary]) -> list[str]:
    title = "Paired DeLong tests, p-values Holm-adjusted" if pairs[1:] else "Paired DeLong test"
    rows = [["pair", "AUC difference", "95% interval", "p-value"]]
    for pair in pairs:
        names, difference = f"{pair['better']} - {pair['worse']}", _rate(pair["difference"], 6)
        p_value = "undefined" if math.isnan(pair["p_value"]) else format_p_value(pair["p_value"])
        rows.append([names, difference, _range(pair), p_value])
    return [title, *align(rows, first_to_left=True)]


def _groups(models: list[Summary]) -> list[str]:
    results = [model["by_group"] for model in models]
    groups, undefined = results[0]["groups"], results[0]["undefined"]
    title = f"AUC by group: {len(groups):,} in all"
    if undefined:
        title += f", of which {undefined:,} with one class and not in the means"
    rows = [["group", "positives", "negatives", *(model["name"] for model in models)]]
    for at, row in enumerate(groups[:MOST_GROUPS_SHOWN]):
        areas = (_rate(result["groups"][at]["roc_auc"], 6) for result in results)
        rows.append([row["group"], _count(row["positives"]), _count(row["negatives"]), *areas])
    for name, key in [("(mean by rows)", "mean_by_rows"), ("(plain mean)", "mean_uniform")]:
        rows.append([name, "", "", *(_rate(result[key], 6) for result in results)])
    lines = align(rows, first_to_left=True)
    if len(groups) > MOST_GROUPS_SHOWN:
        lines.insert(-2, f"... {len(groups) - MOST_GROUPS_SHOWN:,} more, which --json lists")
    return [title, *lines]


def _rate(value: float, digits: int = 4) -> str:
    if math.isnan(value):
        return "undefined"
    return f"{value:.1e}" if 0 < abs(value) < 10**-digits else f"{value:.{digits}f}"


def _range(interval: Summary) -> str:
    low, high = _rate(interval["low"], 6), _rate(interval["high"], 6)
    return low if math.isnan(interval["low"]) else f"{low} to {high}"


def _count(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:,.8g}"
