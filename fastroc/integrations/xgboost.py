"""Evaluation metrics for XGBoost.

One object serves as `custom_metric` of `xgboost.train` and `xgboost.cv`, and as `eval_metric` of
`XGBClassifier`. It uses the weights of each evaluation set, and early stopping maximises it.
"""

from typing import Any

from fastroc._optional import needs_extra
from fastroc.integrations._boosting import RoundAveragePrecision, RoundMetric, RoundRocAuc

with needs_extra("xgboost"):
    from xgboost import DMatrix

__all__ = ["AveragePrecision", "RocAuc"]


class _XGBoostMetric(RoundMetric):
    @property
    def __name__(self) -> str:
        # Early stopping minimises a metric unless its name starts like a built-in that is a score.
        return "auc_" + self.name.replace("roc_auc", "roc")

    def __call__(self, first: Any, second: Any, sample_weight: Any = None) -> Any:
        """`(predictions, DMatrix)` gives `(name, value)`; `(labels, predictions)` the value."""
        if not isinstance(second, DMatrix):
            return self.score(first, second, sample_weight)
        weights = second.get_weight()
        return self.__name__, self.score(
            second.get_label(), first, weights if weights.size else None
        )


class RocAuc(_XGBoostMetric, RoundRocAuc):
    """The area under the ROC curve, logged as `auc_roc`.

    `max_fpr` gives the standardised partial area. `multi_class` ("ovr" or "ovo") and `average`
    apply to more than two classes. All three mean what they do in `roc_auc_score`.

    >>> import numpy as np
    >>> data = DMatrix(np.zeros((4, 1)), label=[0, 0, 1, 1])
    >>> RocAuc()(np.array([0.1, 0.4, 0.35, 0.8]), data)
    ('auc_roc', 0.75)
    """


class AveragePrecision(_XGBoostMetric, RoundAveragePrecision):
    """Average precision, logged as `auc_average_precision`. XGBoost's `aucpr` is another quantity.

    More than two classes are scored one against the rest, and combined by `average`.

    >>> import numpy as np
    >>> data = DMatrix(np.zeros((2, 1)), label=[1, 0])
    >>> AveragePrecision()(np.array([0.1, 0.4]), data)
    ('auc_average_precision', 0.5)
    """
