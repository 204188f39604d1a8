"""AUC within each user, query or segment."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fastroc._engine.buckets import Buckets, by_group
from fastroc._engine.ids import by_id
from fastroc._engine.many import bucket_aucs
from fastroc._inputs.arrays import as_array_or_encoded
from fastroc._inputs.direction import check_direction, oriented
from fastroc._inputs.errors import check_choice
from fastroc._inputs.groups import UNNAMED, check_groups, compute_with_keys
from fastroc._inputs.samples import Samples, check_samples
from fastroc._inputs.shapes import column_names, named_columns
from fastroc._inputs.tracing import untraced
from fastroc._types import ArrayLike, Direction
from fastroc._warnings import warn
from fastroc.ranking.differences import (
    PairedTest,
    paired_test,
    variance_over_units,
    warn_if_infinite,
)
from fastroc.ranking.interval import Interval, check_level, critical_value
from fastroc.ranking.tables import as_columns

Mean = Literal["rows", "positives", "pairs", "uniform"]
MEANS = ("rows", "positives", "pairs", "uniform")
_TOO_FEW = "The variance of a mean AUC needs two groups with both classes, so it is undefined."


@dataclass(frozen=True, eq=False, repr=False)
class GroupAUCs:
    """The AUC of each group. Made by `roc_auc_by_group`.

    Attributes
    ----------
    groups : ndarray
        The sorted keys, which are records if they have several columns. The other arrays are in
        this order.
    roc_auc : ndarray
        NaN for a group of one class.
    positives, negatives : ndarray
        The number or weight of each group's rows of that class.
    names : tuple of str
        The names of the key's columns.
    """

    groups: np.ndarray
    roc_auc: np.ndarray
    positives: np.ndarray
    negatives: np.ndarray
    names: tuple[str, ...] = UNNAMED

    @property
    def undefined(self) -> int:
        """How many groups have only one class."""
        return int(np.count_nonzero(np.isnan(self.roc_auc)))

    def mean(self, by: Mean = "rows") -> float:
        """The mean AUC of the groups that have both classes.

        Parameters
        ----------
        by : {"rows", "positives", "pairs", "uniform"}
            What weights a group. With sample weights, rows and positives are sums of weight.

        Returns
        -------
        float
            NaN if no group has both.

        Examples
        --------
        >>> result = roc_auc_by_group([0, 1, 1, 0, 0], [1, 2, 3, 4, 5], [7, 7, 8, 8, 8])
        >>> result.mean(), result.mean("uniform")
        (0.4, 0.5)
        """
        defined, weights = self._weights(by)
        if not defined.any():
            return math.nan
        return min(float(np.average(self.roc_auc[defined], weights=weights)), 1.0)

    def interval(self, by: Mean = "rows", *, level: float = 0.95) -> Interval[float]:
        """The `mean` with its confidence interval, taking the groups as independent.

        Parameters
        ----------
        by : {"rows", "positives", "pairs", "uniform"}
            What weights a group, as in `mean`.
        level : float
            The confidence level, between 0 and 1.

        Returns
        -------
        Interval
            Cut to [0, 1]. Its ends are NaN unless two groups have both classes.

        Examples
        --------
        >>> result = roc_auc_by_group([0, 1, 1, 0, 0], [1, 2, 3, 4, 5], [7, 7, 8, 8, 8])
        >>> result.interval("uniform").standard_error
        0.5
        """
        mean, z, error = self.mean(by), critical_value(level), math.nan
        if len(self) - self.undefined < 2:
            warn(_TOO_FEW)
        else:
            error = math.sqrt(variance_over_units(self._influences(by)[~np.isnan(self.roc_auc)]))
        if error == 0:
            warn("The interval has no width, as all groups agree. That does not make it certain.")
        low, high = max(mean - z * error, 0.0), min(mean + z * error, 1.0)
        return Interval(mean, low, high, error, float(level), "groups")

    def test(self, other: GroupAUCs, by: Mean = "rows", *, level: float = 0.95) -> PairedTest:
        """Whether this `mean` differs from another model's, with the groups paired by key.

        Parameters
        ----------
        other : GroupAUCs
            The other model's result, for the same groups.
        by : {"rows", "positives", "pairs", "uniform"}
            What weights a group, as in `mean`.
        level : float
            The confidence level, between 0 and 1.

        Returns
        -------
        PairedTest
            This mean less the other with its interval, its `z` score and the two-sided `p_value`.

        Examples
        --------
        >>> y, user = [0, 1, 0, 1, 0, 1], [7, 7, 8, 8, 9, 9]
        >>> new = roc_auc_by_group(y, [1, 2, 1, 2, 1, 2], user)
        >>> round(new.test(roc_auc_by_group(y, [1, 2, 2, 1, 2, 1], user)).z, 4)
        2.0
        """
        level, error = check_level(level), math.nan
        if not isinstance(other, GroupAUCs):
            raise ValueError(f"other must come from roc_auc_by_group; got {type(other).__name__}.")
        if self.names != other.names and sorted(self.names) == sorted(other.names):
            raise ValueError(
                f"The test pairs groups by key, but these keys' columns are {self.names} and the "
                f"other's {other.names}. Give them in one order."
            )
        ours, theirs = (key_fields(each.groups) for each in (self, other))
        if len(ours) != len(theirs) or not all(map(np.array_equal, ours, theirs, strict=True)):
            raise ValueError(
                f"The test pairs groups by key, but the keys of these {len(self):,} groups are not "
                f"those of the other {len(other):,}. Score the same groups with both models."
            )
        difference = self.mean(by) - other.mean(by)
        if len(self) - max(self.undefined, other.undefined) < 2:
            warn(_TOO_FEW)
        else:
            counted = ~(np.isnan(self.roc_auc) & np.isnan(other.roc_auc))
            gaps = self._influences(by) - other._influences(by)
            error = math.sqrt(variance_over_units(gaps[counted]))
        test = paired_test(difference, error, level, "groups")
        warn_if_infinite(test, "these groups", "the others")
        return test

    def to_dict(self) -> dict[str, np.ndarray]:
        """Columns for `pandas.DataFrame` or `polars.DataFrame`."""
        counts = as_columns(self, ("roc_auc", "positives", "negatives"))
        return with_keys(self.groups, self.names, counts)

    def _weights(self, by: Mean) -> tuple[np.ndarray, np.ndarray]:
        """Which groups have both classes, and the weights of those."""
        check_choice("by", by, MEANS)
        defined = ~np.isnan(self.roc_auc)
        positives, negatives = self.positives[defined], self.negatives[defined]
        if by == "uniform" or not defined.any():
            return defined, np.ones(len(positives))
        if by == "pairs":  # Scaled, as a product of sample weights could overflow or vanish.
            return defined, (positives / positives.max()) * (negatives / negatives.max())
        return defined, positives + negatives if by == "rows" else positives

    def _influences(self, by: Mean) -> np.ndarray:
        """How far each group moves the mean, which is not at all for one of one class."""
        (defined, weights), influences = self._weights(by), np.zeros(len(self))
        influences[defined] = weights / weights.sum() * (self.roc_auc[defined] - self.mean(by))
        return influences

    def __len__(self) -> int:
        return len(self.groups)

    def __repr__(self) -> str:
        return (
            f"GroupAUCs({len(self):,} groups, {self.undefined:,} undefined, "
            f"mean by rows {self.mean():.6g})"
        )


@untraced
def roc_auc_by_group(
    y_true: ArrayLike,
    y_score: ArrayLike,
    groups: ArrayLike,
    sample_weight: ArrayLike | None = None,
    pos_label: object = None,
    *,
    direction: Direction = "higher",
) -> GroupAUCs:
    """The exact AUC within each group of rows.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Binary labels.
    y_score : array-like of shape (n,)
        The scores.
    groups : array-like of shape (n,), data frame or dict of columns
        Each row's user, query or segment. Keys are of any kind and order. Several columns make one
        compound key.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    pos_label : label, optional
        The positive class. Needed unless labels are bool, {0, 1} or {-1, 1}.
    direction : {"higher", "lower"}
        The end of the scores that means positive.

    Returns
    -------
    GroupAUCs
        Each group's AUC and class totals, and their means.

    Examples
    --------
    >>> result = roc_auc_by_group([0, 1, 1, 0, 1], [1, 2, 3, 4, 5], ["a", "a", "b", "b", "c"])
    >>> result.roc_auc, result.undefined, result.mean()
    (array([ 1.,  0., nan]), 1, 0.5)
    """
    _, keys, names, buckets = split_groups(
        y_true, y_score, groups, sample_weight, pos_label, direction
    )
    is_one_column = len(names) == 1 and column_names(groups)  # Such a frame is that column.
    return GroupAUCs(keys, *bucket_aucs(buckets), UNNAMED if is_one_column else names)


def split_groups(
    y_true: ArrayLike,
    y_score: ArrayLike,
    groups: ArrayLike,
    sample_weight: ArrayLike | None,
    pos_label: object,
    direction: Direction,
) -> tuple[Samples, np.ndarray, tuple[str, ...], Buckets]:
    """Check the arguments, and make a bucket of each group's `oriented` scores.

    Between the samples and the buckets come the groups' keys, and the names of their columns.
    """
    direction = check_direction(direction)
    groups, y_true, y_score, sample_weight = compute_with_keys(
        groups, y_true, y_score, sample_weight
    )
    is_as_given = direction == "higher"  # Otherwise an error would show a reversed infinity.
    samples = check_samples(y_true, y_score, sample_weight, pos_label, sort_next=is_as_given)
    samples = samples._replace(scores=oriented(samples.scores, direction))
    if named_columns(groups) is None:
        groups = as_array_or_encoded(groups, "groups")
        if found := by_id(samples, groups):
            keys, buckets = found
            return samples, keys, UNNAMED, buckets
    keys, codes, names = check_groups(groups, "groups", samples, sample_weight)
    return samples, keys, names, by_group(samples, samples.weights, codes, len(keys))


def with_keys(
    keys: np.ndarray, names: tuple[str, ...], columns: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """Copies of the keys' columns, and then `columns`. A name that is taken gets a prefix."""
    table: dict[str, np.ndarray] = {}
    for name, field in zip(names, key_fields(keys), strict=True):
        title = name
        while title in columns or title in table or (title != name and title in names):
            title = f"group_{title}"
        table[title] = field.copy()
    return table | columns


def key_fields(keys: np.ndarray) -> list[np.ndarray]:
    return [keys[name] for name in keys.dtype.names] if keys.dtype.names else [keys]
