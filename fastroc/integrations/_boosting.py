"""What the XGBoost and LightGBM metrics share: all but how their host calls them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastroc._inputs.training import check_one_number, check_round
from fastroc.metrics.areas import average_precision_score, roc_auc_score


@dataclass(frozen=True, kw_only=True)
class RoundMetric:
    """Settings only: hosts copy and pickle metrics, and LightGBM overwrites its predictions."""

    average: str = "macro"

    def __post_init__(self) -> None:
        check_one_number(self.average)

    @property
    def name(self) -> str:
        """Differs between settings, since hosts merge the logs of metrics with one name."""
        raise NotImplementedError

    def score(self, labels: np.ndarray, scores: np.ndarray, weights: np.ndarray | None) -> float:
        raise NotImplementedError

    def _with_average(self, name: str) -> str:
        return name if self.average == "macro" else f"{name}_{self.average}"


@dataclass(frozen=True, kw_only=True)
class RoundRocAuc(RoundMetric):
    max_fpr: float | None = None
    multi_class: str = "ovr"

    @property
    def name(self) -> str:
        scheme = "" if self.multi_class == "ovr" else f"_{self.multi_class}"
        name = self._with_average(f"roc_auc{scheme}")
        if self.max_fpr is None:
            return name
        # Not "1e-05": XGBoost splits its log entries at hyphens.
        return f"{name}@{np.format_float_positional(self.max_fpr, trim='-')}"

    def score(self, labels: np.ndarray, scores: np.ndarray, weights: np.ndarray | None) -> float:
        marks, scores = check_round(labels, scores)
        options: dict[str, Any] = {"average": self.average, "max_fpr": self.max_fpr}
        if self.multi_class != "ovr" and labels.size < scores.size:  # Pairs need the class ids.
            marks = labels
            options |= {"multi_class": self.multi_class, "labels": np.arange(scores.shape[1])}
        return float(roc_auc_score(marks, scores, sample_weight=weights, **options))


@dataclass(frozen=True, kw_only=True)
class RoundAveragePrecision(RoundMetric):
    @property
    def name(self) -> str:
        return self._with_average("average_precision")

    def score(self, labels: np.ndarray, scores: np.ndarray, weights: np.ndarray | None) -> float:
        labels, scores = check_round(labels, scores)
        area = average_precision_score(labels, scores, average=self.average, sample_weight=weights)
        return float(area)
