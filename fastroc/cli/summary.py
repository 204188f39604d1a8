"""The metrics of the rows that were read, as the plain values that `--json` prints."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

import fastroc
from fastroc._engine.merge import common_score_type
from fastroc.cli.rows import Batch, ColumnNames, join_groups
from fastroc.ranking.confusion import COUNTS
from fastroc.ranking.questions import check_thresholds

Summary = dict[str, Any]

REPORTED_RATES = ("precision", "recall", "specificity", "fpr", "f1")
# A threshold is rounded to the scores' float type, and stays exact beside whole numbers.
_ROUNDINGS = tuple(map(np.dtype, (np.float32, np.float64, object)))


class Results(NamedTuple):
    rows: int
    positive_rows: int
    evaluations: dict[str, fastroc.Evaluation]
    points: dict[str, fastroc.Confusion]  # at the given or the best threshold
    comparison: fastroc.Comparison | None
    groups: dict[str, Summary]


def in_memory(batches: Iterable[Batch], columns: ColumnNames, threshold: float | None) -> Results:
    parts = list(batches)
    positive = np.concatenate([part.positive for part in parts])
    scores = {name: _join_scores(name, parts) for name in columns.scores}
    weights = np.concatenate([part.weights for part in parts]) if columns.weight else None
    groups = join_groups([part.groups for part in parts]) if columns.group else None
    del parts  # They are as large as what was joined.
    comparison = None
    if len(scores) > 1 and weights is None:
        comparison = fastroc.compare(positive, scores)
        evaluations = comparison.evaluations
    else:
        evaluations = {name: fastroc.evaluate(positive, s, weights) for name, s in scores.items()}
    by_group = {}
    if groups is not None:
        names, codes = groups
        for name, column in scores.items():
            result = fastroc.roc_auc_by_group(positive, column, codes, weights)
            by_group[name] = _group_summary(result, names)
    positive_rows = int(np.count_nonzero(positive))
    points = {name: _point(evaluation, threshold) for name, evaluation in evaluations.items()}
    return Results(len(positive), positive_rows, evaluations, points, comparison, by_group)


def in_bins(
    batches: Iterable[Batch], columns: ColumnNames, max_bins: int, threshold: float | None
) -> Results:
    accumulators = {name: fastroc.Accumulator(max_bins=max_bins) for name in columns.scores}
    # A given threshold may end up inside a bin, so its counts are taken as the rows go by. They are
    # taken for each way to round it, since a later file may still change the scores' type.
    cuts = None if threshold is None else _each_rounding(threshold)
    confusion_counts = {
        name: np.zeros((len(COUNTS), len(_ROUNDINGS)), np.int64) for name in columns.scores
    }
    rows = positive_rows = 0
    for batch in batches:
        positive, weights = batch.positive, batch.weights
        rows, positive_rows = rows + len(positive), positive_rows + int(np.count_nonzero(positive))
        for name, column in batch.scores.items():
            with _naming_column(name):
                accumulators[name].update(positive, column, weights)
            if cuts is not None and (weights is None or weights.any()):
                point = fastroc.evaluate(positive, column, weights).at(cuts)
                confusion_counts[name] = confusion_counts[name] + [
                    getattr(point, count) for count in COUNTS
                ]
    evaluations, points = {}, {}
    for name, accumulator in accumulators.items():
        evaluations[name] = ev = accumulator.compute()
        if threshold is None or ev.exact:
            points[name] = _point(ev, threshold)
        else:
            dtype = ev.thresholds.dtype
            rounding = _ROUNDINGS.index(dtype) if dtype.kind == "f" else -1
            points[name] = fastroc.Confusion(
                threshold, *confusion_counts[name][:, rounding].tolist()
            )
    return Results(rows, positive_rows, evaluations, points, None, {})


def _each_rounding(threshold: float) -> np.ndarray:
    """As an array, which `Evaluation.at` does not round again."""
    rounded = [check_thresholds(threshold, dtype, bfloat16=False)[1] for dtype in _ROUNDINGS]
    return np.concatenate(rounded, dtype=object)


def summarize(results: Results, columns: ColumnNames, threshold: float | None) -> Summary:
    models = [_model_summary(name, results) for name in results.evaluations]
    models.sort(key=lambda model: -model["roc_auc"])
    weighted = next(iter(results.evaluations.values())) if columns.weight else None
    pairs = results.comparison.to_dict(pairs=True) if results.comparison else {}
    return {
        "rows": results.rows,
        "positives": results.positive_rows,
        "negatives": results.rows - results.positive_rows,
        "positive_weight": weighted and weighted.positives,
        "negative_weight": weighted and weighted.negatives,
        "threshold_rule": "best_f1" if threshold is None else "given",
        "models": models,
        "comparisons": _records(pairs),
        "notes": _notes(results, columns, threshold),
    }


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


def _point(evaluation: fastroc.Evaluation, threshold: float | None) -> fastroc.Confusion:
    return evaluation.best("f1") if threshold is None else evaluation.at(threshold)


def _model_summary(name: str, results: Results) -> Summary:
    evaluation, point = results.evaluations[name], results.points[name]
    interval = None
    if evaluation.exact and not evaluation.counts.weighted:
        delong = evaluation.roc_auc_interval()
        interval = {"low": delong.low, "high": delong.high, "level": delong.level}
    return {
        "name": name,
        "exact": evaluation.exact,
        "roc_auc": evaluation.roc_auc,
        "roc_auc_interval": interval,
        "roc_auc_bounds": list(evaluation.roc_auc_bounds),
        "average_precision": evaluation.average_precision,
        "average_precision_bounds": list(evaluation.average_precision_bounds),
        **{key: getattr(point, key) for key in ("threshold", *COUNTS, *REPORTED_RATES)},
        "by_group": results.groups.get(name),
    }


def _group_summary(result: fastroc.GroupAUCs, names: list[str]) -> Summary:
    groups = _records(result.to_dict() | {"group": np.array(names, dtype=object)[result.groups]})
    # Shorter runs of digits first, which puts 2 before 10.
    groups.sort(key=lambda row: (len(row["group"]) * row["group"].isdecimal(), row["group"]))
    return {
        "mean_by_rows": result.mean(by="rows"),
        "mean_uniform": result.mean(by="uniform"),
        "undefined": result.undefined,
        "groups": groups,
    }


def _records(columns: dict[str, np.ndarray]) -> list[Summary]:
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _notes(results: Results, columns: ColumnNames, threshold: float | None) -> list[str]:
    several = len(results.evaluations) > 1
    left_out = "Intervals and p-values are left out" if several else "The interval is left out"
    notes = []
    if columns.weight:
        notes.append(f"{left_out}: DeLong's method is for unweighted rows.")
    if not all(evaluation.exact for evaluation in results.evaluations.values()):
        notes.append("Scores were merged into bins, so each area is the midpoint of its bounds.")
        if not columns.weight:
            notes.append(f"{left_out} where bins merged: DeLong's method needs exact ranks.")
        if threshold is None:
            notes.append("The best threshold is the best of the bins' lowest scores.")
    elif several and not results.comparison and not columns.weight:
        notes.append("P-values are left out: they need paired rows, which --max-bins drops.")
    if columns.group and not columns.weight:
        notes.append("Intervals take rows as independent, which those of one group may not be.")
    if not results.comparison:  # `compare` gives this warning itself.
        notes += [
            f"The AUC of {name!r} is below 0.5. Higher scores must mean positive: see --pos-label."
            for name, evaluation in results.evaluations.items()
            if evaluation.roc_auc_bounds[1] < 0.5
        ]
    return notes
