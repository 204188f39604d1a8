"""The page of `--report`, with no script and no link."""

import base64
import html
import math

import numpy as np

import fastroc
from fastroc.cli import figures, tables
from fastroc.cli.rows import Reader
from fastroc.cli.summary import Results, Summary, records, shown_groups
from fastroc.cli.tables import Table, count, percent, rate
from fastroc.labels.rates import NAMED
from fastroc.ranking.tables import printable

_SIGNIFICANT = 0.05
_MOST_FILES_SHOWN = 12
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff; max-width: 60rem;
  margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.6rem; line-height: 1.25; margin: 0 0 .6rem }
h2 { font-size: 1.15rem; margin: 2rem 0 .5rem; border-bottom: 1px solid #c9d0d9 }
p { margin: .4rem 0 }
header { background: #eef4fa; border-left: 4px solid #1f77b4; padding: 1rem 1.2rem }
.note { background: #fff6df; border-left: 4px solid #d99a00; padding: .3rem 1.2rem }
.small, .title { color: #525d6b; font-size: .875rem }
.title { margin-top: 1rem; break-after: avoid }
.scroll { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-size: .875rem;
  font-variant-numeric: tabular-nums }
th, td { padding: .25rem .5rem; text-align: right; border-bottom: 1px solid #e3e7ec }
td { white-space: nowrap }
th { overflow-wrap: break-word; vertical-align: bottom }
th.long { overflow-wrap: anywhere; min-width: 7em }
thead th.long:not(:first-child) { width: 11em }
thead th { border-bottom-color: #8994a3 }
tr > :first-child { text-align: left; padding-left: 0; position: sticky; left: 0; background: #fff }
tbody th { font-weight: normal }
.figures { display: grid; gap: 1rem; align-items: start; grid-template-columns: 1fr 1fr }
figure { margin: 0 }
img { width: 100%; display: block }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .2rem 1.2rem; margin: 0 }
dt { color: #525d6b; grid-column: 1 }
dd { margin: 0; grid-column: 2 }
@media screen and (max-width: 40rem) {
  .figures { grid-template-columns: 1fr }
  tbody th { min-width: 6.5em }
  header::after { content: 'Wide tables scroll sideways.'; color: #525d6b; font-size: .875rem }
}
@page { margin: 15mm }
@media print {
  html { font-size: 12.5px }
  body { font-size: 1rem; margin: 0; padding: 0; max-width: none }
  .scroll { overflow: visible }
  table { font-size: .8rem }
  th, td { padding: .2rem .35rem }
  tr > :first-child { position: static }
  h2 { break-after: avoid }
  .figures, .table, dl { break-inside: avoid }
}
"""


def as_html(summary: Summary, results: Results, reader: Reader) -> str:
    models = summary["models"]
    first = models[0]["name"]
    headline, *verdict = _verdict(summary, results)
    chosen = summary["threshold_rule"].startswith("best")
    caution = "The threshold was chosen on these rows, so expect slightly worse rates on new ones."
    bin_plots = figures.bin_plots(summary, results)
    sections = {
        "Models": [
            _table(tables.areas(summary)._replace(footnote=_terms(models))),
            _table(tables.tests(summary)),
        ],
        "Operating point": [
            _table(tables.points(summary, results)._replace(footnote=caution if chosen else ""))
        ],
        "Curves": [_figures(figures.curve_plots(summary, results))],
        "Calibration and gains" if len(bin_plots) > 1 else "Gains": [_figures(bin_plots)],
        "Deciles": [_table(_deciles(first, results.evaluations[first]))],
        "Slices": [_table(tables.groups(summary)), _table(_slice_rates(summary, results))],
        "Source": [_source(summary, reader)],
    }
    body = [
        f"<header>{_tag('h1', headline)}{''.join(_tag('p', line) for line in verdict)}",
        _tag("p", ". ".join(tables.balance(summary)) + ".", "small") + "</header>",
        *(_tag("p", note, "note") for note in summary["notes"]),
        *(_tag("h2", title) + "".join(parts) for title, parts in sections.items() if any(parts)),
    ]
    head = (
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        f"{_tag('title', headline)}<style>{_STYLE}</style>"
    )
    lines = ["<!doctype html>", '<html lang="en">', f"<head>{head}</head>", "<body>", *body]
    return "\n".join([*lines, "</body></html>\n"])


def _verdict(summary: Summary, results: Results) -> list[str]:
    """A headline, and then a few sentences."""
    first, *others = models = summary["models"]
    name, auc = _name(first["name"]), rate(first["roc_auc"])
    if math.isnan(first["roc_auc"]):
        return ["The AUC is undefined", "These rows have only one class."]
    auc = auc if first["exact"] else f"about {auc}"
    interval = first["roc_auc_interval"]
    has_interval = interval and not math.isnan(interval["low"])
    lines = [f"Its 95% interval is {tables.span(interval)}."] if has_interval else []
    if not others:
        return [f"{name} has an AUC of {auc}", *lines, *_outcome(summary, results)]
    tests = [pair for pair in summary["comparisons"] if pair["better"] == first["name"]]
    close = [_name(pair["worse"]) for pair in tests if pair["p_value"] >= _SIGNIFICANT]
    headline = f"{name} has the highest AUC of {len(models)} models, {auc}"
    if not tests or any(math.isnan(pair["p_value"]) for pair in tests):
        lines.append("Its lead could not be tested.")
    elif close:
        headline += ", but no clear lead"
        lines.append(f"Its lead over {', '.join(close)} may be chance (p ≥ {_SIGNIFICANT}).")
    else:
        behind = "every other model" if others[1:] else _name(others[0]["name"])
        lines.append(f"Its lead over {behind} is statistically significant (p < {_SIGNIFICANT}).")
    return [headline, " ".join(lines), *_outcome(summary, results)]


def _outcome(summary: Summary, results: Results) -> list[str]:
    """What the first model does at its threshold, and whether another does better there."""
    first = summary["models"][0]["name"]
    point, start = results.points[first], f"At {tables.rule(summary)}"
    if point is None:
        lines = ["None of its thresholds keeps the limits."]
    elif not point.flagged:
        lines = [f"{start}, it flags nothing."]
    else:
        side = "≤" if results.evaluations[first].direction == "lower" else "≥"
        unit = "rows" if summary["positive_weight"] is None else "weight"
        lines = [
            f"{start} (score {side} {tables.threshold(summary, results, first)}), it finds "
            f"{percent(point.recall)} of the positives and flags {percent(point.fpr)} of the "
            f"negatives. Of the {unit} that it flags, {percent(point.precision)} "
            f"{'are' if unit == 'rows' else 'is'} positive."
        ]
    if summary["threshold_rule"] in ("best", "top"):
        metric = summary["best"] or "recall"
        values = {name: getattr(p, metric) for name, p in results.points.items() if p}
        best = max(values, key=lambda name: (NAMED[metric].sign * values[name], name == first))
        if best != first:
            found = f"{tables.heading(metric)}, {tables.value(metric, values[best])}"
            lines.append(f"Chosen that way, {_name(best)} has the best {found}.")
    return lines


def _terms(models: list[Summary]) -> str:
    has_loss = any(not math.isnan(model["log_loss"]) for model in models)
    return (
        "AUC is the chance that a positive row ranks ahead of a negative one: 0.5 for guessing, "
        "and 1 at best. KS is the widest gap between the two classes' scores. EER is the rate at "
        "which misses equal false alarms. "
        f"For EER{' and log loss' if has_loss else ''}, lower is better."
    )


def _deciles(name: str, ev: fastroc.Evaluation) -> Table:
    table, lower = ev.calibration(), ev.direction == "lower"
    so_far = ev.at(table.max_score if lower else table.min_score)
    bins = records(table.to_dict() | {"recall": so_far.recall, "lift": so_far.lift})
    bins = bins if lower else bins[::-1]
    columns = {
        "decile" if len(bins) == 10 else "bin": [str(at + 1) for at in range(len(bins))],
        "scores": [f"{_score(row['min_score'])} to {_score(row['max_score'])}" for row in bins],
        "mean score": [_score(row["mean_score"]) for row in bins],
        "weight" if ev.counts.weighted else "rows": [count(row["rows"]) for row in bins],
        "positives": [count(row["positives"]) for row in bins],
        "positive rate": [rate(row["positive_rate"]) for row in bins],
        "recall so far": [rate(row["recall"]) for row in bins],
        "lift so far": [f"{row['lift']:.2f}".replace("nan", "undefined") for row in bins],
    }
    title = f"The rows in tenths by {_name(name)}, most positive first. Ties are never split."
    return Table(title, tables.as_rows(columns))


def _slice_rates(summary: Summary, results: Results) -> Table | None:
    """The first model in each listed slice, at its one threshold for all rows."""
    model, rows, columns = summary["models"][0], results.rows, summary["group_columns"]
    name, point = model["name"], results.points[model["name"]]
    if rows is None or point is None or not columns:
        return None
    groups, keys = model["by_group"]["groups"], ("flagged", "recall", "precision", "fpr")
    cells = [[" / ".join(columns), *map(tables.heading, keys)]]
    for group in (groups[at] for at in shown_groups(groups)):
        parts = zip(columns, group["key"], strict=True)
        inside = np.all([rows.codes[key] == rows.names[key].index(v) for key, v in parts], axis=0)
        weights = None if rows.weights is None else rows.weights[inside]
        given = rows.positive[inside], rows.scores[name][inside], weights
        here = fastroc.evaluate(*given, direction=model["direction"]).at(point.threshold)
        cells.append([group["group"], *(tables.value(key, getattr(here, key)) for key in keys)])
    threshold = tables.threshold(summary, results, name)
    return Table(f"{_name(name)} in each slice, at the one threshold {threshold}", cells)


def _source(summary: Summary, reader: Reader) -> str:
    columns = reader.columns
    files = [f"{printable(path)} ({rows:,} rows)" for path, rows in reader.rows_by_path.items()]
    if len(files) > _MOST_FILES_SHOWN:
        files[_MOST_FILES_SHOWN - 1 :] = [f"and {len(files) - _MOST_FILES_SHOWN + 1:,} more"]
    positive = "1 or true" if reader.pos_label is None else _name(reader.pos_label)
    facts = {
        "Files": files,
        "Label": [f"{_name(columns.label)}, positive where it is {positive}"],
        "Scores": [f"{_name(m['name'])}, {m['direction']} is positive" for m in summary["models"]],
        "Weight": [_name(columns.weight)] if columns.weight else [],
        "Slices": [_name(name) for name in columns.groups],
        "Clusters": [_name(columns.cluster)] if columns.cluster else [],
        "Rows": [f"{summary['rows']:,} used, {reader.dropped:,} dropped for a missing cell"],
        "Made by": [f"fastroc {fastroc.__version__}"],
    }
    items = (
        _tag("dt", term) + "".join(_tag("dd", line) for line in lines)
        for term, lines in facts.items()
        if lines
    )
    return f"<dl>{''.join(items)}</dl>"


def _table(table: Table | None) -> str:
    def heading(text: str) -> str:
        is_long = max(map(len, text.split()), default=0) > 12  # Only such words may be broken.
        return _tag("th", text, "long" if is_long else "")

    if table is None:
        return ""
    head, *rows = table.rows
    body = "\n".join(
        f"<tr>{heading(first)}{''.join(_tag('td', cell) for cell in cells)}</tr>"
        for first, *cells in rows
    )
    return (
        f'<div class="table">{table.title and _tag("p", table.title, "title")}'
        f'<div class="scroll"><table><thead><tr>{"".join(map(heading, head))}</tr></thead>'
        f"<tbody>{body}</tbody></table></div>"
        f"{table.footnote and _tag('p', table.footnote, 'small')}</div>"
    )


def _figures(plots: figures.Plots) -> str:
    """As images, so that a picture's styles and names cannot reach the page or each other."""
    parts = []
    for caption, draw in plots.items():
        source = "data:image/svg+xml;base64," + base64.b64encode(figures.as_svg(draw)).decode()
        image = f'<img alt="{html.escape(caption)}" src="{source}">'
        parts.append(f"<figure>{_tag('figcaption', caption, 'small')}{image}</figure>")
    return f'<div class="figures">{"".join(parts)}</div>' if parts else ""


def _tag(name: str, text: str, style: str = "") -> str:
    """The one way by which text reaches the page."""
    opening = f'{name} class="{style}"' if style else name
    return f"<{opening}>{html.escape(printable(text))}</{name}>"


def _name(text: str) -> str:
    return f"“{printable(text)}”"


def _score(score: float) -> str:
    return f"{score:.0f}" if 1e4 <= abs(score) < 1e15 else f"{score:.4g}"
