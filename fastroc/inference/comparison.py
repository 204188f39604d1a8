"""Models ranked by AUC."""

import itertools
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fastroc._inputs.direction import check_directions
from fastroc._inputs.shapes import named_columns
from fastroc._inputs.tracing import untraced
from fastroc._types import ArrayLike, Directions
from fastroc._warnings import warn
from fastroc.inference.delong import CLUSTERED, check_rows, interval_of
from fastroc.inference.placements import auc_difference, place_models
from fastroc.ranking.differences import PairedTest, paired_test, warn_if_infinite
from fastroc.ranking.evaluation import Evaluation
from fastroc.ranking.interval import Interval, check_level, interval_columns
from fastroc.ranking.tables import align, format_p_value, format_value, html_table, printable

_NAMES_IN_A_WARNING = 10


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """Models ranked by AUC, with a paired DeLong test of every two. Made by `compare`.

    Attributes
    ----------
    evaluations : dict
        Each model's `Evaluation` by its name, best model first.
    intervals : dict
        The `Interval` of each model's AUC, in the same order.
    tests : dict
        The `PairedTest` of each `(better, worse)` pair of names, not adjusted for the others.
    level : float
        The confidence level of the intervals.
    """

    evaluations: dict[Any, Evaluation]
    intervals: dict[Any, Interval[float]]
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

    def test(self, a: Hashable, b: Hashable) -> PairedTest:
        """What `delong_test` gives for two of the models, in either order.

        Parameters
        ----------
        a : hashable
            The name of one model.
        b : hashable
            The name of another.

        Returns
        -------
        PairedTest
            The test of a - b, not adjusted for other pairs.

        Examples
        --------
        >>> models = {"old": [1, 4, 5, 2, 3, 6], "new": [1, 2, 4, 3, 5, 6]}
        >>> comparison = compare([0, 0, 0, 1, 1, 1], models)
        >>> round(comparison.test("old", "new").z, 4)
        -1.2247
        """
        _check_two_models(a, b, self.models)
        if (a, b) in self.tests:
            return self.tests[a, b]
        reverse = self.tests[b, a].difference
        return paired_test(0 - reverse.estimate, reverse.standard_error, self.level, reverse.method)

    def p_value(self, a: Hashable, b: Hashable) -> float:
        """The p-value of two of the models, Holm-adjusted over all pairs.

        Parameters
        ----------
        a : hashable
            The name of one model.
        b : hashable
            The name of another.

        Returns
        -------
        float
            Two-sided, so the same in either order.

        Examples
        --------
        >>> models = {"old": [1, 4, 5, 2, 3, 6], "new": [1, 2, 4, 3, 5, 6]}
        >>> comparison = compare([0, 0, 0, 1, 1, 1], models)
        >>> round(comparison.p_value("old", "new"), 4)
        0.2207
        """
        _check_two_models(a, b, self.models)
        return self._adjusted[(a, b) if (a, b) in self.tests else (b, a)]

    def to_dict(self, *, pairs: bool = False) -> dict[str, np.ndarray]:
        """Columns for `pandas.DataFrame` or `polars.DataFrame`, with names as text.

        Parameters
        ----------
        pairs : bool
            Give a row for each pair of models, instead of one for each model.

        Returns
        -------
        dict of ndarray
            For models: `model`, `roc_auc`, `low`, `high`, `standard_error`, how far it is `behind`
            the best, and the adjusted `p_value` of that gap (NaN for the best itself). For pairs:
            `better`, `worse`, `difference`, `low`, `high`, `standard_error`, `z`, the adjusted
            `p_value` and the `unadjusted_p_value`.

        Examples
        --------
        >>> models = {"old": [1, 4, 5, 2, 3, 6], "new": [1, 2, 4, 3, 5, 6]}
        >>> comparison = compare([0, 0, 0, 1, 1, 1], models)
        >>> comparison.to_dict()["model"].tolist()
        ['new', 'old']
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
        if self.intervals[self.best].method.startswith(CLUSTERED):
            caption += " over clusters"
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
        return html_table(self._caption(), self._rows())


@untraced
def compare(
    y_true: ArrayLike,
    models: Mapping[Any, ArrayLike] | ArrayLike,
    *,
    level: float = 0.95,
    pos_label: object = None,
    sample_weight: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
    direction: Directions = "higher",
) -> Comparison:
    """Rank models by AUC, with DeLong intervals and Holm-adjusted paired p-values.

    Each model is sorted once. Rows must be independent, unless `clusters` are named.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Binary labels.
    models : mapping or data frame
        Scores of shape (n,) by each model's name, or a column for each model.
    level : float
        The confidence level, between 0 and 1.
    pos_label : label, optional
        The positive class. Needed unless labels are bool, {0, 1} or {-1, 1}.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more. A weighted row is still one observation.
    clusters : array-like of shape (n,), data frame or dict of columns, optional
        Each row's user, patient or image, where rows are not independent.
    direction : {"higher", "lower"}, or one for each model
        The end of the scores that means positive. A dict gives one by each name.

    Returns
    -------
    Comparison
        The ranking, each model's `Evaluation` and interval, and a test of every pair.

    Examples
    --------
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> comparison = compare(y, {"old": [1, 4, 5, 2, 3, 6], "new": [1, 2, 4, 3, 5, 6]})
    >>> comparison.models, round(comparison.p_value("new", "old"), 4)
    (['new', 'old'], 0.2207)
    >>> comparison.evaluations["new"].best("f1").threshold
    3
    """
    level, models = check_level(level), _check_models(models)
    columns = {f"models[{name!r}]": scores for name, scores in models.items()}
    directions = check_directions(direction, list(models))
    rows = check_rows(y_true, columns, sample_weight, clusters, pos_label, directions)
    placed = dict(zip(models, place_models(rows.columns, rows.clusters, True), strict=True))
    direction_of = dict(zip(models, directions, strict=True))
    ranked = sorted(models, key=lambda name: -placed[name].auc)
    evaluations, intervals, tests = {}, {}, {}
    for name in ranked:
        model = placed[name]
        assert model.counts is not None
        ev = evaluations[name] = Evaluation(model.counts, None, direction_of[name])
        is_plain = model.influences is None
        intervals[name] = (
            ev.roc_auc_interval(level) if is_plain else interval_of(model, rows, level)
        )
    _warn_of_reversed([name for name in ranked if intervals[name].high < 0.5])
    for a, b in itertools.combinations(ranked, 2):
        difference, error = auc_difference(rows.columns[0].positive, placed[a], placed[b])
        tests[a, b] = paired_test(difference, error, level, rows.method())
        warn_if_infinite(tests[a, b], repr(a), repr(b))
    return Comparison(evaluations, intervals, tests, level)


def holm(p_values: Sequence[float]) -> np.ndarray:
    """Holm's step-down adjustment, which bounds the chance of any false rejection."""
    raw = np.array(p_values, np.float64)
    order, adjusted = np.argsort(raw), np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return np.minimum(adjusted, 1)


def _warn_of_reversed(names: list[Hashable]) -> None:
    if names:
        listed = ", ".join(map(repr, names[:_NAMES_IN_A_WARNING]))
        if (more := len(names) - _NAMES_IN_A_WARNING) > 0:
            listed += f" and {more:,} more"
        warn(
            f"The AUC interval of {listed} lies below 0.5, so those scores probably point the "
            'other way. Give them the other direction, such as "lower", or check pos_label.',
            UserWarning,
        )


def _text(names: list[Any]) -> np.ndarray:
    return np.array([str(name) for name in names], dtype=str)


def _check_models(models: object) -> dict[Hashable, ArrayLike]:
    """Each model's scores by its name, from a mapping or the columns of a data frame."""
    if (columns := named_columns(models)) is None:
        raise ValueError(
            'models must map names to scores, as in {"old": old_scores, "new": new_scores}, '
            f"or be a data frame with a column for each; got {type(models).__name__}."
        )
    if not (names := [name for name, _ in columns]):
        raise ValueError("models is empty. Give the scores of at least one model.")
    if len(set(map(str, names))) < len(names):
        raise ValueError(f"models repeats a name in {names}. Give each model its own.")
    return dict(columns)


def _check_two_models(a: Hashable, b: Hashable, names: list[Any]) -> None:
    if a == b or a not in names or b not in names:
        raise ValueError(f"Name two different models of {names}; got {a!r} and {b!r}.")
