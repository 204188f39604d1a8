"""Evaluation metrics for LightGBM.

One object serves as `feval` of `lightgbm.train` and `lightgbm.cv`, and as `eval_metric` of
`LGBMClassifier.fit`. It uses the weights of each evaluation set, and early stopping maximises it.
Also set `metric="None"`, or LightGBM's default log loss stops the training too.
"""

import inspect
from typing import Any

from fastroc._warnings import needs_extra
from fastroc.integrations._boosting import RoundAveragePrecision, RoundMetric, RoundRocAuc

with needs_extra("lightgbm"):
    from lightgbm import Booster, Dataset

__all__ = ["AveragePrecision", "RocAuc"]


class _LightGBMMetric(RoundMetric):
    # LGBMClassifier counts the parameters, keyword-only ones too. It passes groups to four.
    def __call__(
        self, first: Any, second: Any, weights: Any = None, group: Any = None
    ) -> tuple[str, float, bool]:
        """`(name, value, True)` of `(predictions, Dataset)` or `(labels, predictions, ...)`."""
        _check_one_machine()
        if isinstance(second, Dataset):
            group = second.get_group()
            first, second, weights = second.get_label(), first, second.get_weight()
        # The prefix keeps the log apart from that of the built-in `average_precision`.
        return f"fastroc_{self.name}", self.score(first, second, weights, group), True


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

    `max_fpr` gives the standardised partial area. `multi_class` ("ovr" or "ovo") and `average`
    apply to more than two classes. All three mean what they do in `roc_auc_score`.

    >>> import numpy as np
    >>> RocAuc()(np.array([0, 0, 1, 1]), np.array([0.1, 0.4, 0.35, 0.8]))
    ('fastroc_roc_auc', 0.75, True)
    """


class AveragePrecision(_LightGBMMetric, RoundAveragePrecision):
    """Average precision, logged as `fastroc_average_precision`.

    More than two classes are scored one against the rest, and combined by `average`.

    >>> import numpy as np
    >>> AveragePrecision()(np.array([1, 0]), np.array([0.1, 0.4]))
    ('fastroc_average_precision', 0.5, True)
    """
