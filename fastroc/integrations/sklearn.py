"""Scorers for the `scoring=` of `GridSearchCV`, `cross_validate` and their like."""

from typing import Any, Self

from fastroc._warnings import needs_extra
from fastroc.ranking.areas import average_precision_score, roc_auc_score
from fastroc.ranking.multiclass import check_one_number

with needs_extra("sklearn"):
    from sklearn.metrics import make_scorer

__all__ = ["average_precision_scorer", "roc_auc_scorer"]

_ANY_SCORES = ("decision_function", "predict_proba")


class _SeparateScorer:
    """A result of `make_scorer`, wrapped so that it asks the estimator for its own predictions.

    The bare ones in a `scoring` dict share predictions whatever their `pos_label`, which turns
    the scores upside down for any whose positive class is not that of the first.
    """

    def __init__(self, metric: Any, response_method: Any, **options: Any) -> None:
        check_one_number(options["average"])
        self._scorer = make_scorer(metric, response_method=response_method, **options)

    def __call__(
        self, estimator: Any, X: Any, y_true: Any, sample_weight: Any = None, **metadata: Any
    ) -> float:
        return self._scorer(estimator, X, y_true, sample_weight=sample_weight, **metadata)

    def __repr__(self) -> str:
        return repr(self._scorer)

    def set_score_request(self, **requests: Any) -> Self:
        self._scorer.set_score_request(**requests)
        return self

    def get_metadata_routing(self) -> Any:
        return self._scorer.get_metadata_routing()

    def _accept_sample_weight(self) -> bool:
        return True  # A weighted search asks this of every scorer in a dict.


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
    response = _ANY_SCORES if multi_class == "raise" else "predict_proba"
    options = {"max_fpr": max_fpr, "multi_class": multi_class, "average": average}
    return _SeparateScorer(roc_auc_score, response, pos_label=pos_label, **options)


def average_precision_scorer(*, average: str = "macro", pos_label: Any = 1) -> Any:
    """In place of `scoring="average_precision"`.

    The options are those of `fastroc.average_precision_score`.

    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[1], [2], [3]], ["ham", "ham", "spam"]
    >>> average_precision_scorer(pos_label="spam")(LogisticRegression().fit(X, y), X, y)
    1.0
    """
    return _SeparateScorer(
        average_precision_score, _ANY_SCORES, average=average, pos_label=pos_label
    )
