"""`fastroc evaluate`: read the files, and print their summary as text or as strict JSON."""

import argparse
import json
import math
import sys
import warnings

from fastroc import UndefinedMetricWarning
from fastroc.cli import summary
from fastroc.cli.rows import ColumnNames, read_rows
from fastroc.cli.summary import REPORTED_RATES, Summary
from fastroc.ranking.confusion import COUNTS
from fastroc.ranking.tables import align, format_p_value

MOST_GROUPS_SHOWN = 20


def run(args: argparse.Namespace) -> None:
    if args.plot:  # A missing extra shows before a long read, not after it.
        from fastroc import plot
    columns = ColumnNames(args.label, list(dict.fromkeys(args.score)), args.weight, args.group)
    batches = read_rows(args.files, columns, args.pos_label)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")  # Other libraries' deprecations are no notes on the data.
        warnings.simplefilter("always", UserWarning)
        if args.max_bins:
            results = summary.in_bins(batches, columns, args.max_bins, args.threshold)
        else:
            results = summary.in_memory(batches, columns, args.threshold)
        answers = summary.summarize(results, columns, args.threshold)
    answers["notes"] += dict.fromkeys(str(warning.message) for warning in caught)
    text = as_json(answers) if args.json else as_text(answers)
    encoding = sys.stdout.encoding or "utf-8"  # It may lack the letters of a name.
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    if args.plot:
        from matplotlib.figure import Figure  # Unlike pyplot, it needs no display.

        ranked = {model["name"]: results.evaluations[model["name"]] for model in answers["models"]}
        figure = Figure(figsize=(10, 4.5), layout="constrained")
        left, right = figure.subplots(1, 2)
        # The notes above already say what is undefined.
        with warnings.catch_warnings(action="ignore", category=UndefinedMetricWarning):
            plot.roc(ranked, ax=left, mark=results.points)
            plot.precision_recall(ranked, ax=right, mark=results.points)
        figure.savefig(args.plot, dpi=150)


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


def _finite(value: object) -> object:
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
    rows = [
        [
            "model",
            "threshold",
            *(k.upper() if len(k) < 4 else k for k in (*REPORTED_RATES, *COUNTS)),
        ]
    ]
    for model in models:
        rates, counts = (
            (_rate(model[k]) for k in REPORTED_RATES),
            (_count(model[k]) for k in COUNTS),
        )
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
