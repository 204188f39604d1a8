"""Evaluation metrics for CatBoost.

One object serves as `eval_metric` of `CatBoostClassifier`, `catboost.train` and `catboost.cv`. It
uses the weights of each evaluation set, and early stopping maximises it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from fastroc._inputs.errors import check_flag
from fastroc._warnings import needs_extra
from fastroc.integrations._boosting import RoundAveragePrecision, RoundMetric, RoundRocAuc

with needs_extra("catboost"):
    import catboost  # noqa: F401 (Its metrics need no base class.)

__all__ = ["AveragePrecision", "RocAuc"]


@dataclass(frozen=True, kw_only=True)
class _CatBoostMetric(RoundMetric):
    from_logits: bool = True
    no_jit: ClassVar[bool] = True  # Or CatBoost would try to compile the methods with Numba.

    def __post_init__(self) -> None:
        super().__post_init__()
        check_flag("from_logits", self.from_logits)

    def __deepcopy__(self, memo: object) -> Self:
        # CatBoost's `get_params` copies deeply, and scikit-learn's `clone` refuses a new object.
        return self

    def is_max_optimal(self) -> bool:
        """True, as higher is better."""
        return True

    def is_additive(self) -> bool:
        """False, so that CatBoost passes all rows at once."""
        return False

    def evaluate(
        self, approxes: Sequence[np.ndarray], target: np.ndarray, weight: np.ndarray | None
    ) -> tuple[float, float]:
        """Score one round.

        Parameters
        ----------
        approxes : sequence of ndarray
            Raw scores: one array for a binary loss, and otherwise one for each class.
        target : ndarray
            The class index of each row.
        weight : ndarray or None
            The weight of each row.

        Returns
        -------
        tuple of (float, float)
            The value and 1, which CatBoost hands to `get_final_error`.

        Examples
        --------
        >>> RocAuc().evaluate([np.array([-2, 0.4, 0.3, 1])], np.array([0, 0, 1, 1]), None)
        (0.75, 1.0)
        """
        if len(approxes) == 1:
            return self.score(target, approxes[0], weight), 1.0
        scores = np.array(approxes, np.float64)  # A row for each class, which NumPy sums quickly.
        if self.from_logits:
            scores -= scores.max(axis=0)
            np.exp(scores, out=scores)
            scores /= scores.sum(axis=0)
        return self.score(target, scores.T, weight), 1.0

    def get_final_error(self, error: float, weight: float) -> float:
        """The value to log.

        Parameters
        ----------
        error, weight : float
            What `evaluate` returned.

        Returns
        -------
        float
            `error`, which is the value already.
        """
        return error


@dataclass(frozen=True, kw_only=True)
class RocAuc(_CatBoostMetric, RoundRocAuc):
    """The area under the ROC curve, logged as `RocAuc`.

    Parameters
    ----------
    average : {"macro", "weighted", "micro", "samples"}, default "macro"
        How the areas of several classes are combined, as in `fastroc.roc_auc_score`.
    max_fpr : float, optional
        Gives the standardized partial area up to this false positive rate.
    multi_class : {"ovr", "ovo"}, default "ovr"
        With more than two classes, score each against the rest, or each pair.
    from_logits : bool, default True
        Apply a softmax to multiclass scores, as `predict_proba` does for the `MultiClass` loss.
        False ranks them as they are, which suits `MultiClassOneVsAll`.

    Examples
    --------
    >>> X, y = [[1], [2], [3], [4]], [0, 0, 1, 1]
    >>> options = {"iterations": 2, "verbose": False, "allow_writing_files": False}
    >>> model = catboost.CatBoostClassifier(eval_metric=RocAuc(), **options)
    >>> model.fit(X, y, eval_set=(X, y)).best_score_["validation"]["RocAuc"]
    1.0
    """


@dataclass(frozen=True, kw_only=True)
class AveragePrecision(_CatBoostMetric, RoundAveragePrecision):
    """Average precision, logged as `AveragePrecision`. CatBoost's `PRAUC` is another quantity.

    More than two classes are scored one against the rest.

    Parameters
    ----------
    average : {"macro", "weighted", "micro", "samples"}, default "macro"
        How the areas of several classes are combined, as in `fastroc.average_precision_score`.
    from_logits : bool, default True
        Apply a softmax to multiclass scores, as `predict_proba` does for the `MultiClass` loss.
        False ranks them as they are, which suits `MultiClassOneVsAll`.

    Examples
    --------
    >>> AveragePrecision().evaluate([np.array([-1.0, 2.0])], np.array([1, 0]), None)
    (0.5, 1.0)
    """
