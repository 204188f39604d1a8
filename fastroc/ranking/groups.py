"""AUC within each user, query or segment."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastroc._engine.buckets import by_group
from fastroc._engine.many import bucket_aucs
from fastroc._inputs.errors import check_choice
from fastroc._inputs.lazy import compute_together
from fastroc._inputs.samples import check_groups, check_samples
from fastroc._inputs.tracing import untraced
from fastroc.ranking.tables import as_columns

MEANS = ("rows", "positives", "pairs", "uniform")


@dataclass(frozen=True, eq=False, repr=False)
class GroupAUCs:
    """Arrays with one element a group, sorted by group. A group of one class has the AUC NaN."""

    groups: np.ndarray
    roc_auc: np.ndarray
    positives: np.ndarray
    negatives: np.ndarray

    @property
    def undefined(self) -> int:
        """How many groups have only one class."""
        return int(np.count_nonzero(np.isnan(self.roc_auc)))

    def mean(self, by: str = "rows") -> float:
        """The mean over defined groups, weighted by "rows", "positives", "pairs" or "uniform".

        With sample weights, rows and positives are sums of weight. NaN if no group is defined.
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
    y_true: Any, y_score: Any, groups: Any, sample_weight: Any = None, pos_label: Any = None
) -> GroupAUCs:
    """The exact AUC of each group, from arrays of shape (n,). Keys are of any kind and order.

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
