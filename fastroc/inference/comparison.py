"""Models ranked by AUC."""

import html
import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fastroc._inputs.tracing import untraced
from fastroc._warnings import warn
from fastroc.inference.delong import (
    PairedTest,
    _warn_if_infinite,
    check_unweighted_columns,
    holm,
    paired_test,
)
from fastroc.inference.placements import auc_difference, counts_and_placements
from fastroc.ranking.evaluation import Evaluation
from fastroc.ranking.interval import Interval, check_level, interval_columns
from fastroc.ranking.tables import align, format_p_value, format_value, printable


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """Models ranked by AUC, with a paired DeLong test of every two. Made by `compare`.

    `evaluations` and `intervals` map each model's name to its `Evaluation` and to the interval of
    its AUC, best model first. `tests` maps each `(better, worse)` pair of names to its own test,
    which is not adjusted for there being others.
    """

    evaluations: dict[Any, Evaluation]
    intervals: dict[Any, Interval]
    tests: dict[tuple[Any, Any], PairedTest]
    level: float

    @property
    def models(self) -> list[Any]:
        """The names, from the highest AUC down. Equal AUCs stay in the order given."""
        return list(self.evaluations)

    @property
    def best(self) -> Any:
        """The name of the model with the highest AUC, however small its lead."""
        return self.models[0]

    def test(self, a: Any, b: Any) -> PairedTest:
        """What `delong_test` gives for two of the models, in either order."""
        check_two_models(a, b, self.models)
        if (a, b) in self.tests:
            return self.tests[a, b]
        reverse = self.tests[b, a].difference
        return paired_test(0 - reverse.estimate, reverse.standard_error, self.level)

    def p_value(self, a: Any, b: Any) -> float:
        """The p-value of two of the models, Holm-adjusted over all pairs."""
        check_two_models(a, b, self.models)
        return self._adjusted[(a, b) if (a, b) in self.tests else (b, a)]

    def to_dict(self, *, pairs: bool = False) -> dict[str, np.ndarray]:
        """Columns for `pandas.DataFrame` or `polars.DataFrame`, with names as text.

        A row is a model: `model`, `roc_auc`, `low`, `high`, `standard_error`, how far it is
        `behind` the best, and the adjusted `p_value` of that gap (NaN for the best itself).
        With `pairs=True` a row is a pair: `better`, `worse`, `difference`, `low`, `high`,
        `standard_error`, `z`, the adjusted `p_value` and the `unadjusted_p_value`.
        """
        if pairs:
            tests = list(self.tests.values())
            return {
                "better": _text([better for better, _ in self.tests]),
                "worse": _text([worse for _, worse in self.tests]),
                **interval_columns("difference", [test.difference for test in tests]),
                "z": np.array([test.z for test in tests]),
                "p_value": np.array(list(self._adjusted.values())),
                "unadjusted_p_value": np.array([test.p_value for test in tests]),
            }
        best, *others = self.models
        return {
            "model": _text(self.models),
            **interval_columns("roc_auc", self.intervals.values()),
            "behind": np.array([0.0, *(self.tests[best, m].difference.estimate for m in others)]),
            "p_value": np.array([np.nan, *(self._adjusted[best, m] for m in others)]),
        }

    @cached_property
    def _adjusted(self) -> dict[tuple[Any, Any], float]:
        # The best model is picked from the data, so every pair counts as tested.
        adjusted = holm([test.p_value for test in self.tests.values()])
        return dict(zip(self.tests, adjusted.tolist(), strict=True))

    def _caption(self) -> str:
        caption = f"AUC with {100 * self.level:.10g}% DeLong intervals"
        if len(self.tests) > 1:
            return (
                f"{caption}; p-values against the best, Holm-adjusted for {len(self.tests)} pairs"
            )
        return f"{caption}; p-value of the paired test" if self.tests else caption

    def _rows(self) -> list[list[str]]:
        """The printed cells, headings first."""
        rows = [["model", "roc_auc", "low", "high", "behind", "p_value"]]
        for name, auc in self.intervals.items():
            areas = (format_value("roc_auc", area) for area in (auc.estimate, auc.low, auc.high))
            gap = p_value = ""
            if (pair := (self.best, name)) in self.tests:
                gap = f"{self.tests[pair].difference.estimate:.6g}"
                p_value = format_p_value(self._adjusted[pair])
            rows.append([printable(str(name)), *areas, gap, p_value])
        return rows if self.tests else [row[:-2] for row in rows]

    def __repr__(self) -> str:
        return "\n".join([self._caption(), *align(self._rows())])

    def _repr_html_(self) -> str:
        headings, *rows = self._rows()
        head = "".join(f"<th>{name}</th>" for name in headings)
        body = "".join(
            "<tr>" + "".join(f"<td>{html.escape(cell)}</td>" for cell in row) + "</tr>"
            for row in rows
        )
        # The classes keep notebooks from typesetting a name between two dollar signs.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><caption>{self._caption()}</caption>'
            f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        )


def _text(names: list[Any]) -> np.ndarray:
    return np.array([str(name) for name in names], dtype=str)


@untraced
def compare(
    y_true: Any,
    models: Any,
    *,
    level: float = 0.95,
    pos_label: Any = None,
    sample_weight: None = None,
) -> Comparison:
    """Rank models by AUC, with DeLong intervals and Holm-adjusted paired p-values.

    `models` maps each name to scores of shape (n,), or is a data frame with a column for each
    model. Each is sorted once. As in `delong_test`, rows are independent and unweighted.

    >>> y = [0, 0, 0, 1, 1, 1]
    >>> comparison = compare(y, {"old": [1, 4, 5, 2, 3, 6], "new": [1, 2, 4, 3, 5, 6]})
    >>> comparison.models, round(comparison.p_value("new", "old"), 4)
    (['new', 'old'], 0.2207)
    >>> comparison.evaluations["new"].best("f1").threshold
    3
    """
    level, models = check_level(level), check_models(models)
    columns = {f"models[{name!r}]": scores for name, scores in models.items()}
    checked = check_unweighted_columns(y_true, columns, sample_weight, pos_label)
    counts, placements = {}, {}
    for name, samples in zip(models, checked, strict=True):
        counts[name], placements[name] = counts_and_placements(samples)
    ranked = sorted(models, key=lambda name: -placements[name].twice_u)
    evaluations = {name: Evaluation(counts[name]) for name in ranked}
    intervals = {name: evaluations[name].roc_auc_interval(level) for name in ranked}
    for name, interval in intervals.items():
        if interval.high < 0.5:
            warn(
                f"The AUC interval of {name!r} lies below 0.5, so its scores probably point the "
                "other way. Higher must mean positive: negate them, or check pos_label.",
                UserWarning,
            )
    tests = {}
    for a, b in itertools.combinations(ranked, 2):
        difference, error = auc_difference(checked[0].positive, placements[a], placements[b])
        tests[a, b] = paired_test(difference, error, level)
        _warn_if_infinite(tests[a, b], repr(a), repr(b))
    return Comparison(evaluations, intervals, tests, level)


def check_models(models: Any) -> dict[Any, Any]:
    """Each model's scores by its name, from a mapping or the columns of a data frame."""
    if isinstance(models, Mapping):
        names = list(models)
    elif hasattr(models, "columns"):
        names = list(getattr(models, "column_names", models.columns))
    else:
        raise ValueError(
            'models must map names to scores, as in {"old": old_scores, "new": new_scores}, '
            f"or be a data frame with a column for each; got {type(models).__name__}."
        )
    if not names:
        raise ValueError("models is empty. Give the scores of at least one model.")
    if len(set(map(str, names))) < len(names):
        raise ValueError(f"models repeats a name in {names}. Give each model its own.")
    return {name: models[name] for name in names}


def check_two_models(a: Any, b: Any, names: list[Any]) -> None:
    if a == b or a not in names or b not in names:
        raise ValueError(f"Name two different models of {names}; got {a!r} and {b!r}.")
