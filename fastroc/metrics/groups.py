"""AUC within each user, query or segment."""

from typing import Any

from fastroc._engine.buckets import by_group
from fastroc._engine.many import bucket_aucs
from fastroc._inputs.groups import check_groups
from fastroc._inputs.lazy import compute_together
from fastroc._inputs.samples import check_samples
from fastroc._inputs.tracing import untraced
from fastroc.results.groups import GroupAUCs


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
