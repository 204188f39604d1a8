"""Scorers for the `scoring=` of `GridSearchCV`, `cross_validate` and their like.

They are scikit-learn's own scorer objects around fastroc's functions, so weights, metadata routing
and the sharing of predictions between scorers work as with the stock ones.
"""

from functools import partial
from typing import Any

import numpy as np

from fastroc._inputs.training import check_one_number
from fastroc._optional import needs_extra
from fastroc.metrics.areas import average_precision_score, roc_auc_score

with needs_extra("sklearn"):
    from sklearn.metrics._scorer import _cached_call, _Scorer

__all__ = ["average_precision_scorer", "roc_auc_scorer"]

_ANY_SCORES = ("decision_function", "predict_proba")


class _AreaScorer(_Scorer):
    """What `make_scorer` returns, but safe beside a scorer of the other class.

    The scorers of one `scoring` dict share predictions whatever their `pos_label`, which turns
    the scores upside down for all but the first. So only those of the greater class are shared.
    """

    def _score(self, predict: Any, estimator: Any, *args: Any, **kwargs: Any) -> float:
        classes = getattr(estimator, "classes_", None)
        is_binary = isinstance(classes, np.ndarray) and len(classes) == 2
        if is_binary and classes.item(0) == self._get_pos_label():  # type: ignore[union-attr]
            predict = partial(_cached_call, None)
        return super()._score(predict, estimator, *args, **kwargs)


def roc_auc_scorer(
    *,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    average: str = "macro",
    pos_label: Any = None,
) -> Any:
    """In place of `scoring="roc_auc"`, or of `"roc_auc_ovr"` and the like with `multi_class`.

    The options are those of `fastroc.roc_auc_score`.

    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[1], [3], [2], [4]], [0, 0, 1, 1]
    >>> roc_auc_scorer()(LogisticRegression().fit(X, y), X, y)
    0.75
    """
    check_one_number(average)
    options = {
        "max_fpr": max_fpr,
        "multi_class": multi_class,
        "average": average,
        "pos_label": pos_label,  # The scorer reads it too, to pick that class's scores.
    }
    response = _ANY_SCORES if multi_class == "raise" else "predict_proba"
    return _AreaScorer(roc_auc_score, 1, options, response)


def average_precision_scorer(*, average: str = "macro", pos_label: Any = 1) -> Any:
    """In place of `scoring="average_precision"`.

    The options are those of `fastroc.average_precision_score`.

    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[1], [2], [3]], ["ham", "ham", "spam"]
    >>> average_precision_scorer(pos_label="spam")(LogisticRegression().fit(X, y), X, y)
    1.0
    """
    check_one_number(average)
    options = {"average": average, "pos_label": pos_label}
    return _AreaScorer(average_precision_score, 1, options, _ANY_SCORES)
