"""Evaluation metrics for XGBoost.

One object serves as `custom_metric` of `xgboost.train` and `xgboost.cv`, and as `eval_metric` of
`XGBClassifier`. It uses the weights of each evaluation set, and early stopping maximises it.
In distributed training it scores the rows of all workers together.
"""

from collections.abc import Sequence
from typing import overload

import numpy as np

from fastroc._warnings import needs_extra
from fastroc.integrations._boosting import Round, RoundAveragePrecision, RoundMetric, RoundRocAuc

with needs_extra("xgboost"):
    from xgboost import DMatrix, collective

__all__ = ["AveragePrecision", "RocAuc"]


class _XGBoostMetric(RoundMetric):
    @property
    def __name__(self) -> str:
        # Early stopping minimises a metric unless its name starts like a built-in that is a score.
        return "auc_" + self.name.replace("roc_auc", "roc")

    @overload
    def __call__(self, first: np.ndarray, second: DMatrix) -> tuple[str, float]: ...

    @overload
    def __call__(
        self, first: np.ndarray, second: np.ndarray, sample_weight: np.ndarray | None = None
    ) -> float: ...

    def __call__(
        self,
        first: np.ndarray,
        second: np.ndarray | DMatrix,
        sample_weight: np.ndarray | None = None,
    ) -> float | tuple[str, float]:
        """Score one round, in either of the ways that XGBoost calls a metric.

        Parameters
        ----------
        first, second : ndarray, and DMatrix or ndarray
            Predictions and their `DMatrix`, or labels and predictions.
        sample_weight : ndarray, optional
            The weight of each row. A `DMatrix` brings its own.

        Returns
        -------
        tuple of (str, float), or float
            The name and the value for a `DMatrix`, and otherwise the value alone.

        Examples
        --------
        >>> RocAuc()(np.array([0, 1]), np.array([0.1, 0.4]))
        1.0
        """
        if not isinstance(second, DMatrix):
            return self.score(*_of_all_workers(Round(first, second, sample_weight)))
        return self.__name__, self.score(*_of_all_workers(_read_round(first, second)))


def _read_round(scores: np.ndarray, data: DMatrix) -> Round:
    weights = given if (given := data.get_weight()).size else None
    query_sizes = np.diff(data.get_uint_info("group_ptr"))
    if query_sizes.size == 0:
        return Round(data.get_label(), scores, weights)
    return Round(data.get_label(), scores, query_sizes=query_sizes, query_weights=weights)


def _of_all_workers(own: Round) -> Round:
    """XGBoost averages the workers' values, so each must return that of all the rows.

    Nothing is checked before this: a worker that raised would leave the others waiting.
    """
    if (workers := collective.get_world_size()) == 1:
        return own
    gathered = [collective.broadcast(own, root) for root in range(workers)]
    parts = [part for part in gathered if len(part.scores)] or gathered[:1]
    labels, scores, weights, query_sizes, query_weights = zip(*parts, strict=True)
    sizes = None if query_sizes[0] is None else np.concatenate(query_sizes)
    return Round(
        np.concatenate(labels),
        np.concatenate(scores),
        _join_weights(weights, scores),
        sizes,
        _join_weights(query_weights, query_sizes),
    )


def _join_weights(
    weights: Sequence[np.ndarray | None], weighed: Sequence[np.ndarray]
) -> np.ndarray | None:
    if all(own is None for own in weights):
        return None
    pairs = zip(weights, weighed, strict=True)
    return np.concatenate([np.ones(len(rows)) if own is None else own for own, rows in pairs])


class RocAuc(_XGBoostMetric, RoundRocAuc):
    """The area under the ROC curve, logged as `auc_roc`.

    Parameters
    ----------
    average : {"macro", "weighted", "micro", "samples"}, default "macro"
        How the areas of several classes or labels are combined, as in `fastroc.roc_auc_score`.
    max_fpr : float, optional
        Gives the standardized partial area up to this false positive rate.
    multi_class : {"ovr", "ovo"}, default "ovr"
        With more than two classes, score each against the rest, or each pair.

    Examples
    --------
    >>> import numpy as np
    >>> data = DMatrix(np.zeros((4, 1)), label=[0, 0, 1, 1])
    >>> RocAuc()(np.array([0.1, 0.4, 0.35, 0.8]), data)
    ('auc_roc', 0.75)
    """


class AveragePrecision(_XGBoostMetric, RoundAveragePrecision):
    """Average precision, logged as `auc_average_precision`. XGBoost's `aucpr` is another quantity.

    More than two classes are scored one against the rest.

    Parameters
    ----------
    average : {"macro", "weighted", "micro", "samples"}, default "macro"
        How the areas of several classes or labels are combined, as in
        `fastroc.average_precision_score`.

    Examples
    --------
    >>> import numpy as np
    >>> data = DMatrix(np.zeros((2, 1)), label=[1, 0])
    >>> AveragePrecision()(np.array([0.1, 0.4]), data)
    ('auc_average_precision', 0.5)
    """
