"""What the XGBoost, LightGBM and CatBoost metrics share: all but how their host calls them."""

import reprlib
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from fastroc._inputs.columns import check_columns, one_hot, positive_cells
from fastroc._inputs.errors import check_choice, refuse_first
from fastroc._warnings import warn
from fastroc.ranking.areas import average_precision_score, roc_auc_score
from fastroc.ranking.groups import roc_auc_by_group
from fastroc.ranking.multiclass import (
    average_areas,
    check_multiclass_options,
    check_one_number,
    one_vs_one,
)

Average = Literal["macro", "weighted", "micro", "samples"]


class Round(NamedTuple):
    """An evaluation set with one round's predictions: the arguments of `RoundMetric.score`."""

    labels: np.ndarray
    scores: np.ndarray
    weights: np.ndarray | None = None
    query_sizes: np.ndarray | None = None  # Each query's rows follow those of the one before.
    query_weights: np.ndarray | None = None


@dataclass(frozen=True, kw_only=True)
class RoundMetric:
    """A metric of one boosting round.

    It holds settings only: hosts copy and pickle metrics, and LightGBM overwrites its predictions.
    """

    average: Average = "macro"

    def __post_init__(self) -> None:
        check_one_number(self.average)

    @property
    def name(self) -> str:
        """Differs between settings, since hosts merge the logs of metrics with one name."""
        raise NotImplementedError

    def score(
        self,
        labels: np.ndarray,
        scores: np.ndarray,
        weights: np.ndarray | None,
        query_sizes: np.ndarray | None = None,
        query_weights: np.ndarray | None = None,
    ) -> float:
        """The value of one round. A mean leaves out the classes or queries that have none.

        Parameters
        ----------
        labels : ndarray
            0 and 1, class indices, or a label matrix, which may be flattened.
        scores : ndarray of shape (n,) or (n, classes)
            Probabilities or raw margins.
        weights : ndarray of shape (n,) or None
            The weight of each row.
        query_sizes : ndarray, optional
            For ranking, how many consecutive rows each query has.
        query_weights : ndarray, optional
            The weight of each query in the mean.

        Returns
        -------
        float
            The area, or its mean over classes or queries.

        Examples
        --------
        >>> RoundRocAuc().score(np.array([0, 0, 1, 1]), np.array([0.1, 0.4, 0.35, 0.8]), None)
        0.75
        """
        positive, scores = check_round(labels, scores)
        counted = np.ones(len(scores), bool) if weights is None else np.asarray(weights) != 0
        if scores.ndim > 1:
            one_label_a_row = labels.size == len(scores)
            return self._of_matrix(positive, scores, weights, counted, one_label_a_row)
        if query_sizes is None:
            check_some_defined(self._is_defined(*_classes_present(positive, counted, None)))
            return self._area(positive, scores, weights)
        queries = np.repeat(np.arange(len(query_sizes)), query_sizes)
        positives, negatives = (
            np.bincount(queries[counted & rows], minlength=len(query_sizes))
            for rows in (positive, ~positive)
        )
        defined = self._is_defined(positives, negatives)
        if query_weights is not None:
            defined &= query_weights > 0
        check_some_defined(defined)
        kept = defined[queries]
        weights = None if weights is None else weights[kept]
        areas = self._of_queries(positive[kept], scores[kept], weights, queries[kept])
        shares = None if query_weights is None else query_weights[defined].astype(np.float64)
        return float(np.average(areas, weights=shares))

    def _area(self, positive: np.ndarray, scores: np.ndarray, weights: np.ndarray | None) -> float:
        raise NotImplementedError

    def _is_defined(self, positives: np.ndarray, negatives: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _of_matrix(
        self,
        positive: np.ndarray,
        scores: np.ndarray,
        weights: np.ndarray | None,
        counted: np.ndarray,
        multiclass: bool,
    ) -> float:
        axis = {"micro": None, "samples": 1}.get(self.average, 0)
        defined = self._is_defined(*_classes_present(positive, counted[:, None], axis))
        check_some_defined(defined)
        if defined.all():
            return self._area(positive, scores, weights)
        if axis == 1:
            weights = None if weights is None else weights[defined]
            return self._area(positive[defined], scores[defined], weights)
        absent = reprlib.repr(np.flatnonzero(~defined).tolist())
        warn(
            f"The metric is undefined for the classes {absent}, which lack positive or negative "
            "evaluation rows. The mean leaves them out."
        )
        return self._area(positive[:, defined], scores[:, defined], weights)

    def _of_queries(
        self,
        positive: np.ndarray,
        scores: np.ndarray,
        weights: np.ndarray | None,
        queries: np.ndarray,
    ) -> np.ndarray:
        edges = [0, *(np.flatnonzero(np.diff(queries)) + 1).tolist(), len(queries)]
        return np.array(
            [
                self._area(positive[rows], scores[rows], None if weights is None else weights[rows])
                for rows in map(slice, edges, edges[1:], strict=False)
            ]
        )

    def _with_average(self, name: str) -> str:
        return name if self.average == "macro" else f"{name}_{self.average}"


@dataclass(frozen=True, kw_only=True)
class RoundRocAuc(RoundMetric):
    max_fpr: float | None = None
    multi_class: Literal["ovr", "ovo"] = "ovr"

    @property
    def name(self) -> str:
        scheme = "" if self.multi_class == "ovr" else f"_{self.multi_class}"
        name = self._with_average(f"roc_auc{scheme}")
        if self.max_fpr is None:
            return name
        # Not "1e-05": XGBoost splits its log entries at hyphens.
        return f"{name}@{np.format_float_positional(self.max_fpr, trim='-')}"

    def _area(self, positive: np.ndarray, scores: np.ndarray, weights: np.ndarray | None) -> float:
        options: dict[str, Any] = {"average": self.average, "max_fpr": self.max_fpr}
        return float(roc_auc_score(positive, scores, sample_weight=weights, **options))

    def _is_defined(self, positives: np.ndarray, negatives: np.ndarray) -> np.ndarray:
        return np.logical_and(positives, negatives)

    def _of_matrix(
        self,
        positive: np.ndarray,
        scores: np.ndarray,
        weights: np.ndarray | None,
        counted: np.ndarray,
        multiclass: bool,
    ) -> float:
        if self.multi_class == "ovr" or not multiclass:
            return super()._of_matrix(positive, scores, weights, counted, multiclass)
        check_choice("multi_class", self.multi_class, ("ovr", "ovo"))
        check_multiclass_options(self.multi_class, self.average, self.max_fpr, weights)
        check_some_defined(self._is_defined(*_classes_present(positive, counted[:, None], 0)))
        # Not `roc_auc_score`, which takes only probabilities for pairs of classes.
        classes = np.arange(scores.shape[1])
        columns = check_columns(positive.argmax(axis=1), scores, None, self.average, classes)
        return float(average_areas(*one_vs_one(columns), self.average))

    def _of_queries(
        self,
        positive: np.ndarray,
        scores: np.ndarray,
        weights: np.ndarray | None,
        queries: np.ndarray,
    ) -> np.ndarray:
        if self.max_fpr is None:
            return roc_auc_by_group(positive, scores, queries, weights).roc_auc
        return super()._of_queries(positive, scores, weights, queries)


@dataclass(frozen=True, kw_only=True)
class RoundAveragePrecision(RoundMetric):
    @property
    def name(self) -> str:
        return self._with_average("average_precision")

    def _area(self, positive: np.ndarray, scores: np.ndarray, weights: np.ndarray | None) -> float:
        area = average_precision_score(
            positive, scores, average=self.average, sample_weight=weights
        )
        return float(area)

    def _is_defined(self, positives: np.ndarray, negatives: np.ndarray) -> np.ndarray:
        return np.greater(positives, 0)


def _classes_present(
    positive: np.ndarray, counted: np.ndarray, axis: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Along `axis`, whether any positive row has weight, and whether any negative row has."""
    return np.asarray((positive & counted).any(axis)), np.asarray((~positive & counted).any(axis))


def check_round(labels: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bools and scores of one shape. A label matrix admits raw margins, which do not sum to 1."""
    if scores.ndim == 1:
        if labels.max(initial=0) > 1:
            remedy = (
                "One score a row needs the labels 0 and 1. For more classes use an objective that "
                "gives a score for each, such as multi:softprob in place of multi:softmax. "
                "For graded relevance, pass labels > 0."
            )
            refuse_first("y_true", labels, labels > 1, "the label {}", remedy)
        return positive_cells(labels), scores
    if labels.size == scores.size:  # XGBoost flattens a label matrix.
        return positive_cells(labels.reshape(scores.shape)), scores
    marks = one_hot(labels, scores.shape[1])
    return (marks[:, 1], scores[:, 1]) if scores.shape[1] == 2 else (marks, scores)


def check_some_defined(defined: np.ndarray) -> None:
    """Labels are the same in every round, and early stopping on NaN would keep the first."""
    if not defined.any():
        raise ValueError(
            "The metric is undefined in every round, as the evaluation rows lack positives or "
            "negatives. Use an evaluation set with both, such as a stratified split. XGBRanker "
            "scores each query alone and can leave none out: drop such queries, or pass the metric "
            "to xgboost.train as custom_metric, which leaves them out."
        )
