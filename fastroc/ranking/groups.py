"""AUC within each user, query or segment."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fastroc._engine.buckets import by_group
from fastroc._engine.many import bucket_aucs
from fastroc._inputs.errors import check_choice
from fastroc._inputs.lazy import compute_together
from fastroc._inputs.samples import check_groups, check_samples
from fastroc._inputs.tracing import untraced
from fastroc._types import ArrayLike
from fastroc.ranking.tables import as_columns

MEANS = ("rows", "positives", "pairs", "uniform")


@dataclass(frozen=True, eq=False, repr=False)
class GroupAUCs:
    """The AUC of each group. Made by `roc_auc_by_group`.

    Attributes
    ----------
    groups : ndarray
        The sorted keys. The other arrays are in this order.
    roc_auc : ndarray
        NaN for a group of one class.
    positives, negatives : ndarray
        The number or weight of each group's rows of that class.
    """

    groups: np.ndarray
    roc_auc: np.ndarray
    positives: np.ndarray
    negatives: np.ndarray

    @property
    def undefined(self) -> int:
        """How many groups have only one class."""
        return int(np.count_nonzero(np.isnan(self.roc_auc)))

    def mean(self, by: Literal["rows", "positives", "pairs", "uniform"] = "rows") -> float:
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
        check_choice("by", by, MEANS)
        defined = ~np.isnan(self.roc_auc)
        if not defined.any():
            return math.nan
        positives, negatives = self.positives[defined], self.negatives[defined]
        if by == "pairs":  # Scaled, as a product of sample weights could overflow or vanish.
            weights = (positives / positives.max()) * (negatives / negatives.max())
        else:
            weights = {"rows": positives + negatives, "positives": positives}.get(by)
        return min(float(np.average(self.roc_auc[defined], weights=weights)), 1.0)

    def to_dict(self) -> dict[str, np.ndarray]:
        """Columns for `pandas.DataFrame` or `polars.DataFrame`."""
        counts = as_columns(self, ("roc_auc", "positives", "negatives"))
        return {"group": self.groups.copy()} | counts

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
) -> GroupAUCs:
    """The exact AUC within each group of rows.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Binary labels.
    y_score : array-like of shape (n,)
        Scores, higher for the positive class.
    groups : array-like of shape (n,)
        Each row's user, query or segment. Keys are of any kind and order.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    pos_label : label, optional
        The positive class. Needed unless labels are bool, {0, 1} or {-1, 1}.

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
    y_true, y_score, groups, sample_weight = compute_together(
        y_true, y_score, groups, sample_weight
    )
    samples = check_samples(y_true, y_score, sample_weight, pos_label)
    keys, codes = check_groups(groups, "groups", samples, sample_weight)
    return GroupAUCs(keys, *bucket_aucs(by_group(samples, samples.weights, codes, len(keys))))
