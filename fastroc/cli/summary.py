"""The metrics of the rows that were read, as the plain values that `--json` prints."""

import math
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

import fastroc
from fastroc._engine.counts import Counts
from fastroc._engine.merge import common_score_type
from fastroc._inputs.direction import oriented
from fastroc._types import Direction
from fastroc.cli.header import quoted
from fastroc.cli.rows import Batch, Reader, join_keys
from fastroc.ranking.confusion import COUNTS
from fastroc.ranking.questions import check_thresholds

Summary = dict[str, Any]
Directions = Mapping[str, Direction]  # by the name of each score column

REPORTED_RATES = ("precision", "recall", "specificity", "fpr", "f1")
MOST_GROUPS_SHOWN = 20
# A threshold is rounded to the scores' float type, and stays exact beside whole numbers.
_ROUNDINGS = tuple(map(np.dtype, (np.float32, np.float64, object)))


class Rule(NamedTuple):
    """How each model's threshold is chosen."""

    threshold: float | None
    top: int | None
    metric: str
    at_most: dict[str, float]
    at_least: dict[str, float]

    @property
    def kind(self) -> str:
        if self.threshold is not None:
            return "given"
        if self.top is not None:
            return "top"
        return "best" if self.at_most or self.at_least or self.metric != "f1" else "best_f1"

    def apply(self, evaluation: fastroc.Evaluation) -> fastroc.Confusion | None:
        """None if no threshold keeps the limits."""
        if self.threshold is not None:
            return evaluation.at(self.threshold)
        if self.top is not None:
            return evaluation.top(self.top)
        try:
            return evaluation.best(self.metric, at_most=self.at_most, at_least=self.at_least)
        except ValueError:  # The names and limits were checked with the other arguments.
            return None

    def describe_search(self) -> str:
        limits = [f"{name} <= {value:,}" for name, value in self.at_most.items()]
        limits += [f"{name} >= {value:,}" for name, value in self.at_least.items()]
        return " and ".join(limits) or f"a defined {self.metric}"


class Rows(NamedTuple):
    positive: np.ndarray
    scores: dict[str, np.ndarray]
    weights: np.ndarray | None
    codes: dict[str, np.ndarray]  # of each key column, into its `names`
    names: dict[str, list[str]]


class Results(NamedTuple):
    positive_rows: int
    evaluations: dict[str, fastroc.Evaluation]
    points: dict[str, fastroc.Confusion | None]
    comparison: fastroc.Comparison | None = None
    rows: Rows | None = None  # None with --max-bins


def in_memory(reader: Reader, directions: Directions, rule: Rule) -> Results:
    rows, cluster = _join(reader), reader.columns.cluster
    positive, weights, comparison = rows.positive, rows.weights, None
    if len(directions) > 1 or cluster or weights is not None:
        clusters = rows.codes[cluster] if cluster else None
        comparison = fastroc.compare(
            positive, rows.scores, sample_weight=weights, clusters=clusters, direction=directions
        )
        evaluations = comparison.evaluations
    else:
        [(name, scores)] = rows.scores.items()
        evaluations = {name: fastroc.evaluate(positive, scores, direction=directions[name])}
    points = {name: rule.apply(evaluation) for name, evaluation in evaluations.items()}
    return Results(int(np.count_nonzero(positive)), evaluations, points, comparison, rows)


def in_bins(reader: Reader, directions: Directions, rule: Rule, max_bins: int) -> Results:
    accumulators = {name: fastroc.Accumulator(max_bins=max_bins) for name in directions}
    # A given threshold may end up inside a bin, so its counts are taken as the rows go by. They are
    # taken for each way to round it, since a later file may still change the scores' type.
    cuts = None if rule.threshold is None else _each_rounding(rule.threshold)
    totals = {name: np.zeros((len(COUNTS), len(_ROUNDINGS)), np.int64) for name in directions}
    positive_rows = 0
    for positive, scores, weights, _ in reader:
        positive_rows += int(np.count_nonzero(positive))
        for name, column in scores.items():
            with _naming_column(name):
                accumulators[name].update(positive, column, weights)
            if cuts is not None and (weights is None or weights.any()):
                part = fastroc.evaluate(positive, column, weights, direction=directions[name])
                point = part.at(cuts)
                totals[name] = totals[name] + [getattr(point, count) for count in COUNTS]
    evaluations, points = {}, {}
    for name, accumulator in accumulators.items():
        ev = accumulator.compute()
        evaluations[name] = ev = _from_lowest(ev) if directions[name] == "lower" else ev
        if rule.threshold is None or ev.exact:
            points[name] = rule.apply(ev)
        else:
            dtype = ev.thresholds.dtype
            rounding = _ROUNDINGS.index(dtype) if dtype.kind == "f" else -1
            points[name] = fastroc.Confusion(rule.threshold, *totals[name][:, rounding].tolist())
    return Results(positive_rows, evaluations, points)


def _from_lowest(ev: fastroc.Evaluation) -> fastroc.Evaluation:
    """The same bins from the other end. Batches cannot be reversed: their types may differ."""
    lows, tps, fps, _ = ev.counts
    highs = lows if ev.bin_maxima is None else ev.bin_maxima
    tps, fps = (each[-1] - np.append(0, each[:-1])[::-1] for each in (tps, fps))
    counts = Counts(oriented(highs[::-1], "lower"), tps, fps, False)
    return fastroc.Evaluation(counts, oriented(lows[::-1], "lower"), "lower")


def _each_rounding(threshold: float) -> np.ndarray:
    """As an array, which `Evaluation.at` does not round again."""
    rounded = [check_thresholds(threshold, dtype, bfloat16=False)[1] for dtype in _ROUNDINGS]
    return np.concatenate(rounded, dtype=object)


def _join(reader: Reader) -> Rows:
    parts, columns = list(reader), reader.columns
    rows = Rows(
        np.concatenate([part.positive for part in parts]),
        {name: _join_scores(name, parts) for name in columns.scores},
        np.concatenate([part.weights for part in parts]) if columns.weight else None,
        {},
        {},
    )
    for key in columns.key_columns():
        rows.names[key], rows.codes[key] = join_keys([part.keys[key] for part in parts])
    return rows


def _join_scores(name: str, batches: list[Batch]) -> np.ndarray:
    parts = [batch.scores[name] for batch in batches]
    with _naming_column(name):
        return np.concatenate(parts, dtype=common_score_type(parts), casting="unsafe")


@contextmanager
def _naming_column(name: str) -> Iterator[None]:
    """For the one fault that no single row has: types that cannot be joined without rounding."""
    try:
        yield
    except ValueError as error:
        raise ValueError(str(error).replace("y_score", f"column {name!r}")) from error


def summarize(results: Results, reader: Reader, rule: Rule) -> Summary:
    if not any(results.points.values()):
        raise ValueError(f"no threshold gives {rule.describe_search()}. Ask for less.")
    columns, rows = reader.columns, sum(reader.rows_by_path.values())
    models = [_model_summary(name, results, reader, rule) for name in results.evaluations]
    models.sort(key=lambda model: -model["roc_auc"])
    weighted = next(iter(results.evaluations.values())) if columns.weight else None
    pairs = results.comparison.to_dict(pairs=True) if results.comparison else {}
    cluster = columns.cluster
    return {
        "rows": rows,
        "positives": results.positive_rows,
        "negatives": rows - results.positive_rows,
        "dropped_rows": reader.dropped,
        "positive_weight": weighted and weighted.positives,
        "negative_weight": weighted and weighted.negatives,
        "clusters": len(results.rows.names[cluster]) if cluster and results.rows else None,
        "group_columns": list(columns.groups),
        "threshold_rule": rule.kind,
        "best": rule.metric if rule.kind.startswith("best") else None,
        "at_most": rule.at_most,
        "at_least": rule.at_least,
        "top": rule.top,
        "models": models,
        "comparisons": records(pairs),
        "notes": _notes(results, reader, rule),
    }


def _model_summary(name: str, results: Results, reader: Reader, rule: Rule) -> Summary:
    ev, point, delong = results.evaluations[name], results.points[name], None
    if results.comparison:
        delong = results.comparison.intervals[name]
    elif ev.exact and not ev.counts.weighted:
        delong = ev.roc_auc_interval()
    has_both = ev.positives and ev.negatives  # If not, the AUC's warning says so once.
    searched = [rule.metric, *rule.at_most, *rule.at_least] if rule.kind == "best" else []
    at_point = ("threshold", *COUNTS, "flagged", *REPORTED_RATES)
    return {
        "name": name,
        "direction": ev.direction,
        "exact": ev.exact,
        "roc_auc": ev.roc_auc,
        "roc_auc_interval": delong and {k: getattr(delong, k) for k in ("low", "high", "level")},
        "roc_auc_bounds": list(ev.roc_auc_bounds),
        "average_precision": ev.average_precision,
        "average_precision_bounds": list(ev.average_precision_bounds),
        "gini": ev.gini,
        "ks": ev.ks if has_both else math.nan,
        "equal_error_rate": ev.equal_error_rate if has_both else math.nan,
        "log_loss": _log_loss(ev),
        **{key: getattr(point, key, math.nan) for key in at_point},
        "searched": {key: getattr(point, key, math.nan) for key in searched},
        "by_group": _by_group(name, results, reader),
    }


def _log_loss(ev: fastroc.Evaluation) -> float:
    try:
        return ev.log_loss
    except ValueError:  # The scores are not probabilities.
        return math.nan


def _by_group(name: str, results: Results, reader: Reader) -> Summary | None:
    rows, columns = results.rows, reader.columns.groups
    if rows is None or not columns:
        return None
    keys, direction = {key: rows.codes[key] for key in columns}, results.evaluations[name].direction
    result = fastroc.roc_auc_by_group(
        rows.positive, rows.scores[name], keys, rows.weights, direction=direction
    )
    codes = [result.groups[key] for key in columns] if columns[1:] else [result.groups]
    texts = [
        np.array(rows.names[key], object)[own] for key, own in zip(columns, codes, strict=True)
    ]
    values = records({key: getattr(result, key) for key in ("roc_auc", "positives", "negatives")})
    groups = [
        {"group": " / ".join(key), "key": key, **row}
        for *key, row in zip(*texts, values, strict=True)
    ]
    # Shorter runs of digits first, which puts 2 before 10.
    groups.sort(key=lambda row: [(len(part) * part.isdecimal(), part) for part in row["key"]])
    return {
        "mean_by_rows": result.mean(by="rows"),
        "mean_uniform": result.mean(by="uniform"),
        "undefined": result.undefined,
        "groups": groups,
    }


def shown_groups(groups: list[Summary]) -> list[int]:
    """The places of the largest, in order."""
    sizes = np.array([group["positives"] + group["negatives"] for group in groups])
    return sorted(np.argsort(-sizes, kind="stable")[:MOST_GROUPS_SHOWN].tolist())


def records(columns: dict[str, np.ndarray]) -> list[Summary]:
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _notes(results: Results, reader: Reader, rule: Rule) -> list[str]:
    columns, several = reader.columns, len(results.evaluations) > 1
    left_out = "Intervals and p-values are left out" if several else "The interval is left out"
    notes = []
    for name, evaluation in results.evaluations.items():
        if evaluation.roc_auc_bounds[1] < 0.5:
            advice = f"If its low scores mean positive, add --lower-is-positive {name!r}."
            if evaluation.direction == "lower":
                advice = "If its high scores mean positive, leave it out of --lower-is-positive."
            notes.append(f"The AUC of {name!r} is below 0.5. {advice}")
        if results.points[name] is None:
            notes.append(f"No threshold of {name!r} gives {rule.describe_search()}.")
    merged = not all(evaluation.exact for evaluation in results.evaluations.values())
    if merged:
        notes.append(
            "Scores were merged into bins, so each area is the midpoint of its bounds. "
            "Gini, KS, the equal error rate, log loss and calibration are approximate."
        )
        if rule.threshold is None:
            notes.append("The threshold is chosen among the edges of the bins.")
    if results.rows is None and columns.weight:
        notes.append(f"{left_out}: weighted ones need each row, which --max-bins drops.")
    elif merged:
        notes.append(f"{left_out} where bins merged: DeLong's method needs exact ranks.")
    elif results.rows is None and several:
        notes.append("P-values are left out: they need paired rows, which --max-bins drops.")
    if columns.groups and not columns.cluster:
        notes.append("Intervals take rows as independent. If they are not, use --cluster.")
    if results.rows and columns.cluster:
        for name in sorted(
            {"NA", "N/A", "null", "NULL"}.intersection(results.rows.names[columns.cluster])
        ):
            notes.append(
                f"{quoted(name)} counts as one cluster. If it means missing, leave it blank."
            )
    for key in columns.groups:
        if results.rows and (alike := _spelled_alike(results.rows.names[key])):
            both = " and ".join(map(quoted, alike))
            notes.append(f"Column {key!r} has both {both}, which are separate groups.")
    return notes


def _spelled_alike(names: list[str]) -> tuple[str, ...]:
    """Two names that differ only in case, Unicode form or a final period, if there are any."""
    seen: dict[str, str] = {}
    for name in names:
        plain = unicodedata.normalize("NFKC", name).casefold().removesuffix(".")
        if (first := seen.setdefault(plain, name)) != name:
            return first, name
    return ()
