"""Evaluation metrics for LightGBM.

One object serves as `feval` of `lightgbm.train` and `lightgbm.cv`, and as `eval_metric` of
`LGBMClassifier.fit`. It uses the weights of each evaluation set, and early stopping maximises it.
Also set `metric="None"`, or LightGBM's default log loss stops the training too.
"""

import inspect
from typing import Any

import numpy as np

from fastroc._warnings import needs_extra
from fastroc.integrations._boosting import RoundAveragePrecision, RoundMetric, RoundRocAuc

with needs_extra("lightgbm"):
    from lightgbm import Booster, Dataset

__all__ = ["AveragePrecision", "RocAuc"]


class _LightGBMMetric(RoundMetric):
    # LGBMClassifier counts the parameters, keyword-only ones too, and passes groups if it finds 4.
    def __call__(
        self,
        first: np.ndarray,
        second: np.ndarray | Dataset,
        weights: np.ndarray | None = None,
        group: np.ndarray | None = None,
    ) -> tuple[str, float, bool]:
        """Score one round, in either of the ways that LightGBM calls a metric.

        Parameters
        ----------
        first, second : ndarray, and Dataset or ndarray
            Predictions and their `Dataset`, or labels and predictions.
        weights : ndarray, optional
            The weight of each row. A `Dataset` brings its own.
        group : ndarray, optional
            The number of rows of each query. A `Dataset` brings its own.

        Returns
        -------
        tuple of (str, float, bool)
            The name, the value, and True as higher is better.

        Examples
        --------
        >>> RocAuc()(np.array([0, 1]), np.array([0.1, 0.4]))
        ('fastroc_roc_auc', 1.0, True)
        """
        _check_one_machine()
        if isinstance(second, Dataset):
            data: Any = second  # Its getters are typed as raw input, but give arrays once built.
            value = self.score(data.get_label(), first, data.get_weight(), data.get_group())
        else:
            value = self.score(first, second, weights, group)
        # The prefix keeps the log apart from that of the built-in `average_precision`.
        return f"fastroc_{self.name}", value, True


def _check_one_machine() -> None:
    """LightGBM gives a metric neither its booster nor a way to reach the other workers."""
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__") != Booster.__module__:
        frame = frame.f_back
    booster = frame.f_locals.get("self") if frame else None
    if isinstance(booster, Booster) and any(
        int(booster.params.get(name) or 1) > 1 for name in ("num_machines", "num_machine")
    ):
        raise ValueError(
            "In distributed LightGBM a metric sees only its own worker's rows, so its value would "
            "not be that of the evaluation set. Train without this metric, then score the model's "
            "predictions with fastroc.integrations.dask or fastroc.roc_auc_score."
        )


class RocAuc(_LightGBMMetric, RoundRocAuc):
    """The area under the ROC curve, logged as `fastroc_roc_auc`.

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
    >>> RocAuc()(np.array([0, 0, 1, 1]), np.array([0.1, 0.4, 0.35, 0.8]))
    ('fastroc_roc_auc', 0.75, True)
    """


class AveragePrecision(_LightGBMMetric, RoundAveragePrecision):
    """Average precision, logged as `fastroc_average_precision`.

    More than two classes are scored one against the rest.

    Parameters
    ----------
    average : {"macro", "weighted", "micro", "samples"}, default "macro"
        How the areas of several classes or labels are combined, as in
        `fastroc.average_precision_score`.

    Examples
    --------
    >>> import numpy as np
    >>> AveragePrecision()(np.array([1, 0]), np.array([0.1, 0.4]))
    ('fastroc_average_precision', 0.5, True)
    """
