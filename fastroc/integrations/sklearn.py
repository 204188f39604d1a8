"""Scorers for the `scoring=` of `GridSearchCV`, `cross_validate` and their like."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Self

from numpy.typing import ArrayLike

from fastroc._warnings import needs_extra
from fastroc.ranking.areas import average_precision_score, roc_auc_score
from fastroc.ranking.multiclass import check_one_number

with needs_extra("sklearn"):
    from sklearn import config_context
    from sklearn.base import BaseEstimator
    from sklearn.metrics import make_scorer
    from sklearn.utils.metadata_routing import MetadataRequest

__all__ = ["Scorer", "average_precision_scorer", "roc_auc_scorer"]

_Average = Literal["macro", "weighted", "micro", "samples"]
_ANY_SCORES = ("decision_function", "predict_proba")


class Scorer:
    """What `roc_auc_scorer` and `average_precision_scorer` return.

    Unlike a bare result of `make_scorer`, it asks the estimator for its own predictions. Bare ones
    in a `scoring` dict share predictions whatever their `pos_label`, which turns the scores upside
    down for any whose positive class is not that of the first.

    Parameters
    ----------
    metric : callable
        `fastroc.roc_auc_score` or `fastroc.average_precision_score`.
    response_method : str or sequence of str
        The estimator's methods that give scores. The first that it has is used.
    **options
        Keywords for `metric`. They must include `average`.

    Examples
    --------
    >>> isinstance(roc_auc_scorer(), Scorer)
    True
    """

    def __init__(
        self, metric: Callable[..., Any], response_method: str | Sequence[str], **options: Any
    ) -> None:
        check_one_number(options["average"])
        self._scorer = make_scorer(metric, response_method=response_method, **options)
        self._arguments = {"metric": metric, "response_method": response_method, **options}
        self._requests: dict[str, bool | str | None] | None = None

    def __call__(
        self,
        estimator: BaseEstimator,
        X: Any,
        y_true: ArrayLike,
        sample_weight: ArrayLike | None = None,
        **metadata: Any,
    ) -> float:
        """Score a fitted estimator.

        Parameters
        ----------
        estimator : estimator
            A fitted classifier.
        X : array-like
            The rows to predict.
        y_true : array-like
            Their labels.
        sample_weight : array-like, optional
            Their weights.
        **metadata
            Further keywords for the metric, under metadata routing.

        Returns
        -------
        float
            The metric. Higher is better.

        Examples
        --------
        >>> from sklearn.linear_model import LogisticRegression
        >>> X, y = [[1], [3], [2], [4]], [0, 0, 1, 1]
        >>> roc_auc_scorer()(LogisticRegression().fit(X, y), X, y, sample_weight=[3, 1, 1, 1])
        0.875
        """
        return self._scorer(estimator, X, y_true, sample_weight=sample_weight, **metadata)

    def __repr__(self) -> str:
        return repr(self._scorer)

    def __getstate__(self) -> dict[str, Any]:
        # The wrapped scorer is of a private class, which another scikit-learn may lay out anew.
        return {"arguments": self._arguments, "requests": self._requests}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_scorer" in state:
            state = _state_of_first_release(vars(state["_scorer"]))
        Scorer.__init__(self, **state["arguments"])
        if state["requests"] is not None:
            with config_context(enable_metadata_routing=True):
                self.set_score_request(**state["requests"])

    def set_score_request(self, **requests: bool | str | None) -> Self:
        """Ask for metadata, where scikit-learn's metadata routing is enabled.

        Parameters
        ----------
        **requests : bool, str or None
            For each name, such as `sample_weight`: whether to receive it, or its alias.

        Returns
        -------
        Scorer
            This scorer.

        Examples
        --------
        >>> with config_context(enable_metadata_routing=True):
        ...     scorer = roc_auc_scorer().set_score_request(sample_weight=True)
        >>> scorer.get_metadata_routing().score.requests
        {'sample_weight': True}
        """
        self._scorer.set_score_request(**requests)
        self._requests = requests
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        """What this scorer asks scikit-learn to route to it."""
        return self._scorer.get_metadata_routing()

    def _accept_sample_weight(self) -> bool:
        return True  # A weighted search asks this of every scorer in a dict.


def roc_auc_scorer(
    *,
    max_fpr: float | None = None,
    multi_class: Literal["raise", "ovr", "ovo"] = "raise",
    average: _Average = "macro",
    pos_label: Any = None,
) -> Scorer:
    """In place of `scoring="roc_auc"`, or of `"roc_auc_ovr"` and the like with `multi_class`.

    Parameters
    ----------
    max_fpr : float, optional
        Gives the standardized partial area up to this false positive rate.
    multi_class : {"raise", "ovr", "ovo"}, default "raise"
        With more than two classes: refuse them, score each against the rest, or score each pair.
    average : {"macro", "weighted", "micro", "samples"}, default "macro"
        How the areas of several classes or labels are combined, as in `fastroc.roc_auc_score`.
    pos_label : label, optional
        The positive one of two classes. By default, the greater.

    Returns
    -------
    Scorer
        To pass as `scoring`, alone or in a dict.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[1], [3], [2], [4]], [0, 0, 1, 1]
    >>> roc_auc_scorer()(LogisticRegression().fit(X, y), X, y)
    0.75
    """
    response = _ANY_SCORES if multi_class == "raise" else "predict_proba"
    options = {"max_fpr": max_fpr, "multi_class": multi_class, "average": average}
    return Scorer(roc_auc_score, response, pos_label=pos_label, **options)


def average_precision_scorer(*, average: _Average = "macro", pos_label: Any = 1) -> Scorer:
    """In place of `scoring="average_precision"`.

    Parameters
    ----------
    average : {"macro", "weighted", "micro", "samples"}, default "macro"
        How the areas of several classes or labels are combined, as in
        `fastroc.average_precision_score`.
    pos_label : label, default 1
        The positive one of two classes.

    Returns
    -------
    Scorer
        To pass as `scoring`, alone or in a dict.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[1], [2], [3]], ["ham", "ham", "spam"]
    >>> average_precision_scorer(pos_label="spam")(LogisticRegression().fit(X, y), X, y)
    1.0
    """
    return Scorer(average_precision_score, _ANY_SCORES, average=average, pos_label=pos_label)


_SeparateScorer = Scorer  # Its name in the pickles of fastroc 0.1.


def _state_of_first_release(wrapped: dict[str, Any]) -> dict[str, Any]:
    """Fastroc 0.1 pickled scikit-learn's scorer, whose attributes these are."""
    arguments = {"metric": wrapped["_score_func"], "response_method": wrapped["_response_method"]}
    routing = wrapped.get("_metadata_request")
    requests = None if routing is None else dict(routing.score.requests)
    return {"arguments": arguments | wrapped["_kwargs"], "requests": requests}
