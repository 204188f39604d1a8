"""An `Evaluation` of each slice of the rows, from one partition."""

import itertools
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fastroc._engine.counts import read_only
from fastroc._inputs.direction import check_direction
from fastroc._inputs.tracing import untraced
from fastroc._types import ArrayLike, Direction, Number
from fastroc._warnings import warn
from fastroc.ranking import sorted_groups
from fastroc.ranking.evaluation import Evaluation
from fastroc.ranking.groups import key_fields, split_groups, with_keys
from fastroc.ranking.questions import is_single
from fastroc.ranking.sorted_groups import SortedGroups
from fastroc.ranking.tables import format_table, format_value, html_table, printable, shown_rows

_PRINTED = ("positives", "negatives", "roc_auc", "average_precision", "ks", "log_loss")


@dataclass(frozen=True, repr=False, eq=False)
class GroupEvaluations(Mapping[Any, Evaluation]):
    """A mapping of each group's key to its `Evaluation`, in sorted order. From `evaluate_by_group`.

    A key of several columns is a tuple. An `Evaluation` is built each time it is looked up, and
    `to_dict` needs none.

    Attributes
    ----------
    groups : ndarray
        The sorted keys, which are records if they have several columns.
    names : tuple of str
        The names of the key's columns.
    direction : {"higher", "lower"}
        The end of the scores that means positive.
    rows : named tuple
        The rows, sorted within each group.
    """

    groups: np.ndarray
    names: tuple[str, ...]
    direction: Direction
    rows: SortedGroups

    def __post_init__(self) -> None:
        object.__setattr__(self, "groups", read_only(self.groups))

    def to_dict(self, *, threshold: Number | None = None) -> dict[str, np.ndarray]:
        """Columns for `pandas.DataFrame` or `polars.DataFrame`, with a row for each group.

        Parameters
        ----------
        threshold : float, optional
            Add the counts and rates of each group at this threshold, as `Evaluation.at` gives them.

        Returns
        -------
        dict of ndarray
            The key's columns, and those of `Evaluation.to_dict`. What needs an absent class is
            NaN, with one warning for all groups.

        Examples
        --------
        >>> slices = evaluate_by_group([0, 1, 1, 0], [0.1, 0.9, 0.4, 0.6], {"day": [1, 1, 2, 2]})
        >>> table = slices.to_dict(threshold=0.5)
        >>> table["day"], table["roc_auc"], table["recall"]
        (array([1, 2]), array([1., 0.]), array([1., 0.]))
        """
        rates = {}
        if threshold is not None:
            if not is_single(threshold):
                raise ValueError("threshold must be one number. For several, use slices[key].at.")
            rates = sorted_groups.confusion_at(self.rows, threshold, self.direction).to_dict()
        columns = {name: column.copy() for name, column in self._summary.items()}
        if undefined := np.count_nonzero(np.isnan(columns["roc_auc"])):
            warn(
                f"Only one class is present in {undefined:,} of the {len(self):,} groups, so "
                "their AUC and what else needs the other class are undefined."
            )
        return with_keys(self.groups, self.names, columns | rates)

    def __getitem__(self, key: Hashable) -> Evaluation:
        counts = sorted_groups.counts_of(self.rows, self._index_of[_plain_key(key)])
        return Evaluation(counts, None, self.direction)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._index_of)

    def __contains__(self, key: object) -> bool:
        return _plain_key(key) in self._index_of

    def __len__(self) -> int:
        return len(self.groups)

    # A Mapping compares its values, and no two evaluations are equal.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __getstate__(self) -> dict[str, Any]:
        # Plain arrays, so that a pickle names no private class.
        keys = {"groups": self.groups, "names": self.names, "direction": self.direction}
        return keys | {"rows": self.rows._asdict()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        rows = SortedGroups(**state["rows"])
        GroupEvaluations.__init__(self, state["groups"], state["names"], state["direction"], rows)

    def __repr__(self) -> str:
        return f"{self._caption()}\n{format_table(self._shown(), len(self))}"

    def _repr_html_(self) -> str:
        shown = self._shown()
        cells = [[printable(format_value(x, v)) for v in shown[x].tolist()] for x in shown]
        rows = [list(shown), *zip(*cells, strict=True)]
        if len(rows) <= len(self):
            rows.insert(len(rows) // 2 + 1, ["..."] * len(shown))
        return html_table(self._caption(), rows)

    def _caption(self) -> str:
        undefined = np.count_nonzero(np.isnan(self._summary["roc_auc"]))
        lower = ", direction='lower'" if self.direction == "lower" else ""
        return f"GroupEvaluations({len(self):,} groups, {undefined:,} of one class{lower})"

    def _shown(self) -> dict[str, np.ndarray]:
        rows = shown_rows(len(self))
        columns = {name: self._summary[name][rows] for name in _PRINTED}
        if np.isnan(columns["log_loss"]).all():
            del columns["log_loss"]
        table = with_keys(self.groups[rows], self.names, columns)
        # Keys are shown in full, as six digits may not tell them apart.
        texts = ([str(key) for key in _as_python(own)] for own in key_fields(self.groups[rows]))
        return table | {name: np.array(own) for name, own in zip(table, texts, strict=False)}

    @cached_property
    def _index_of(self) -> dict[Any, int]:
        first, *others = map(_as_python, key_fields(self.groups))
        keys = zip(first, *others, strict=True) if others else first
        return dict(zip(keys, itertools.count()))

    @cached_property
    def _summary(self) -> dict[str, np.ndarray]:
        return sorted_groups.summary(self.rows, self.direction)


@untraced
def evaluate_by_group(
    y_true: ArrayLike,
    y_score: ArrayLike,
    groups: ArrayLike,
    sample_weight: ArrayLike | None = None,
    pos_label: object = None,
    *,
    direction: Direction = "higher",
) -> GroupEvaluations:
    """`evaluate` each slice of the rows, such as each country on each day.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Binary labels.
    y_score : array-like of shape (n,)
        The scores.
    groups : array-like of shape (n,), data frame or dict of columns
        Each row's key, of any kind. Several columns make one compound key.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    pos_label : label, optional
        The positive class. Needed unless labels are bool, {0, 1} or {-1, 1}.
    direction : {"higher", "lower"}
        The end of the scores that means positive.

    Returns
    -------
    GroupEvaluations
        A mapping of each key to its `Evaluation`, which prints as a table.

    Examples
    --------
    >>> keys = {"day": [1, 1, 1, 1], "country": ["FR", "FR", "JP", "JP"]}
    >>> slices = evaluate_by_group([0, 1, 1, 0], [0.1, 0.9, 0.4, 0.6], keys)
    >>> list(slices), slices[1, "FR"].roc_auc
    ([(1, 'FR'), (1, 'JP')], 1.0)
    """
    direction = check_direction(direction)
    samples, keys, names, buckets = split_groups(
        y_true, y_score, groups, sample_weight, pos_label, direction
    )
    return GroupEvaluations(keys, names, direction, sorted_groups.sort_groups(samples, buckets))


def _plain_key(key: object) -> object:
    """An element of `groups`, as the mapping holds it."""
    if not isinstance(key, np.void | np.datetime64 | np.timedelta64):
        return key
    first, *others = (_as_python(field)[0] for field in key_fields(np.array([key])))
    return (first, *others) if others else first


def _as_python(keys: np.ndarray) -> list[Any]:
    """Python's own values, but never the bare integers that NumPy makes of nanoseconds."""
    if keys.dtype.kind in "mM" and isinstance(keys.item(0), int):
        coarse = keys.astype(f"{keys.dtype.kind}8[us]") if "ns" in keys.dtype.str else None
        return coarse.tolist() if coarse is not None and (coarse == keys).all() else list(keys)
    return keys.tolist()
