"""A summary as tables of readable cells, which the text and the page both show."""

import decimal
import itertools
import math
from typing import NamedTuple

from fastroc.cli.summary import REPORTED_RATES, Results, Summary, shown_groups
from fastroc.ranking.confusion import COUNTS
from fastroc.ranking.tables import align, printable

_DIGITS = 4
_WHOLE_COUNTS = (*COUNTS, "flagged")


class Table(NamedTuple):
    title: str
    rows: list[list[str]]  # the headings first
    footnote: str = ""


def as_text(summary: Summary, results: Results) -> str:
    sections = [balance(summary)]
    for table in (areas(summary), points(summary, results), tests(summary), groups(summary)):
        if table:
            lines = align(table.rows, first_to_left=True)
            sections.append([line for line in (table.title, *lines, table.footnote) if line])
    if summary["notes"]:
        sections.append([f"Note: {note}" for note in summary["notes"]])
    return "\n\n".join("\n".join(lines) for lines in sections)


def balance(summary: Summary) -> list[str]:
    def split(positive: float, negative: float) -> str:
        share = percent(positive / (positive + negative))
        return f"{count(positive)} positive ({share}), {count(negative)} negative"

    lines = [f"{summary['rows']:,} rows: {split(summary['positives'], summary['negatives'])}"]
    if summary["positive_weight"] is not None:
        lines.append(f"By weight: {split(summary['positive_weight'], summary['negative_weight'])}")
    if summary["clusters"]:
        lines.append(f"Clusters, which intervals and tests allow for: {summary['clusters']:,}")
    if summary["dropped_rows"]:
        lines.append(f"Rows dropped for a missing cell: {summary['dropped_rows']:,}")
    return lines


def areas(summary: Summary) -> Table:
    def area(model: Summary, key: str) -> str:
        low, high = model[f"{key}_bounds"]
        if model["exact"] or math.isnan(low):
            return rate(model[key])
        # Rounded outwards, so that the printed bounds are certain too.
        low, high = math.floor(low * 1e4) / 1e4, math.ceil(high * 1e4) / 1e4
        return f"{rate(model[key])} (bounds {low:.4f} to {high:.4f})"

    models = summary["models"]
    columns = {
        "model": [model["name"] for model in models],
        "AUC": [area(model, "roc_auc") for model in models],
        "95% interval": [span(model["roc_auc_interval"]) for model in models],
        "average precision": [area(model, "average_precision") for model in models],
        "Gini": [rate(model["gini"]) for model in models],
        "KS": [rate(model["ks"]) for model in models],
        "EER": [rate(model["equal_error_rate"]) for model in models],
        "log loss": [rate(model["log_loss"], undefined="") for model in models],
    }
    return Table("", as_rows(columns))


def points(summary: Summary, results: Results) -> Table:
    models = summary["models"]
    sides = {model["name"]: "<=" if model["direction"] == "lower" else ">=" for model in models}
    first, *others = dict.fromkeys(sides.values())
    where = "where each score is as shown" if others else f"where score {first} threshold"
    columns = {"model": list(sides), "threshold": []}
    for name, side in sides.items():
        text = threshold(summary, results, name)
        columns["threshold"].append(f"{side} {text}" if others and text != "none" else text)
    flagged = ["flagged"] * (summary["top"] is not None)
    for key in (*models[0]["searched"], *flagged, *REPORTED_RATES, *COUNTS):
        columns[heading(key)] = [value(key, (model | model["searched"])[key]) for model in models]
    return Table(f"At {rule(summary)} (positive {where})", as_rows(columns))


def rule(summary: Summary) -> str:
    if summary["threshold_rule"] == "given":
        return "the given threshold"
    if summary["top"] is not None:
        unit = "" if summary["positive_weight"] is None else " by weight"
        return f"the threshold that flags at most {summary['top']:,}{unit}"
    limits = [
        f"{heading(key)} {side} {limit:,}"
        for side, given in (("at most", summary["at_most"]), ("at least", summary["at_least"]))
        for key, limit in given.items()
    ]
    within = f" for {' and '.join(limits)}" if limits else ""
    return f"the threshold with the best {heading(summary['best'])}{within}"


def threshold(summary: Summary, results: Results, name: str) -> str:
    """No more digits than a copied threshold needs to select the same rows."""
    ev, point = results.evaluations[name], results.points[name]
    if point is None or math.isinf(point.threshold):
        return "none"
    if summary["threshold_rule"] != "given" and ev.exact and isinstance(point.threshold, float):
        outwards = decimal.ROUND_CEILING if ev.direction == "lower" else decimal.ROUND_FLOOR
        for digits, way in itertools.product(range(_DIGITS, 17), (None, outwards)):
            near = ev.at(float(decimal.Context(digits, way).create_decimal(point.threshold)))
            if (near.tp, near.fp) == (point.tp, point.fp):
                return str(near.threshold)
    return str(point.threshold)


def tests(summary: Summary) -> Table | None:
    pairs = summary["comparisons"]
    title = "Paired DeLong tests, p-values Holm-adjusted" if pairs[1:] else "Paired DeLong test"
    rows = [["pair", "AUC difference", "95% interval", "p-value"]]
    for pair in pairs:
        names = f"{pair['better']} - {pair['worse']}"
        rows.append([names, rate(pair["difference"]), span(pair), p_value(pair["p_value"])])
    return Table(title, rows) if pairs else None


def groups(summary: Summary) -> Table | None:
    models = summary["models"]
    results = [model["by_group"] for model in models]
    if results[0] is None:
        return None
    every, undefined = results[0]["groups"], results[0]["undefined"]
    key, shown = " / ".join(summary["group_columns"]), shown_groups(every)
    title = f"AUC by {printable(key)}: {len(every):,} in all"
    if undefined:
        title += f", of which {undefined:,} with one class and not in the means"
    rows = [[key, "positives", "negatives", *(model["name"] for model in models)]]
    for at in shown:
        row, aucs = every[at], (rate(result["groups"][at]["roc_auc"]) for result in results)
        rows.append([row["group"], count(row["positives"]), count(row["negatives"]), *aucs])
    by = "weight" if summary["positive_weight"] is not None else "rows"
    for name, mean in [(f"(mean by {by})", "mean_by_rows"), ("(plain mean)", "mean_uniform")]:
        rows.append([name, "", "", *(rate(result[mean]) for result in results)])
    rest = f"These are the {len(shown)} largest. --json lists {len(every) - len(shown):,} more."
    return Table(title, rows, rest if len(every) > len(shown) else "")


def as_rows(columns: dict[str, list[str]]) -> list[list[str]]:
    """Without the columns that are blank throughout."""
    filled = {name: cells for name, cells in columns.items() if any(cells)}
    return [list(filled), *map(list, zip(*filled.values(), strict=True))]


def heading(key: str) -> str:
    return key.upper() if len(key) < 4 else key.replace("_", " ")


def value(key: str, number: float) -> str:
    return count(number) if key in _WHOLE_COUNTS else rate(number)


def rate(number: float, undefined: str = "undefined") -> str:
    """Four decimals, or as many as show two digits of its distance from 0 or 1."""
    if math.isnan(number):
        return undefined
    if 0 < abs(number) < 1e-5:
        return f"{number:.1e}"
    return f"{number:.{_decimals(number, _DIGITS)}f}"


def percent(share: float) -> str:
    return f"{100 * share:.{_decimals(share, 3) - 2}f}".removesuffix(".0") + "%"


def _decimals(number: float, least: int) -> int:
    margin = min(abs(number), abs(1 - number))
    return min(max(least, 1 - math.floor(math.log10(margin))), 10) if 1e-12 < margin < 1 else least


def span(interval: Summary | None) -> str:
    if interval is None:
        return ""
    low, high = rate(interval["low"]), rate(interval["high"])
    return low if math.isnan(interval["low"]) else f"{low} to {high}"


def p_value(number: float) -> str:
    if math.isnan(number):
        return "undefined"
    return "<0.0001" if number < 1e-4 else f"{number:.3g}"


def count(number: float) -> str:
    if math.isnan(number):
        return "undefined"
    if isinstance(number, int):
        return f"{number:,}"
    return f"{number:,.0f}" if 100 <= number < 1e15 else f"{number:.4g}"
