"""The metrics of binary labels."""

import math
from typing import Any

from torch import Tensor

from fastroc._inputs.errors import check_choice
from fastroc.integrations.torchmetrics.arguments import with_batch_axis
from fastroc.integrations.torchmetrics.base import StreamMetric
from fastroc.ranking.groups import MEANS, roc_auc_by_group
from fastroc.ranking.partial import check_max_fpr
from fastroc.streaming.accumulator import Accumulator
from fastroc.streaming.grouped import GroupedRows
from fastroc.streaming.scores import ScoreStore


class _BinaryArea(StreamMetric[Accumulator]):
    def __init__(
        self, *, ignore_index: int | None = None, max_bins: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(Accumulator(max_bins=max_bins), ignore_index, **kwargs)

    def update(self, preds: Tensor, target: Tensor, sample_weight: Tensor | None = None) -> None:
        """Scores (probabilities or logits), labels and weights, all of one shape."""
        if getattr(preds, "ndim", 1) == 0 or getattr(target, "ndim", 1) == 0:
            preds, target, sample_weight = with_batch_axis(preds, target, sample_weight)
        self.accumulator.update(target, preds, sample_weight, ignore_index=self.ignore_index)

    def _value(self, rows: Accumulator, tallies: list[ScoreStore]) -> float:
        return self._warn_if_undefined(tallies[0].area(self._AREA))


class BinaryAUROC(_BinaryArea):
    """The area under the ROC curve. Scores are only ranked, so logits need no sigmoid.

    `max_fpr` gives the standardized partial area. Rows labelled `ignore_index` are left out.
    `max_bins` is that of `fastroc.Accumulator`, and other keywords are those of any `Metric`.
    """

    _AREA = "roc_auc"

    def __init__(self, max_fpr: float | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if max_fpr is not None:
            check_max_fpr(max_fpr)
        self.max_fpr = max_fpr

    def _value(self, rows: Accumulator, tallies: list[ScoreStore]) -> float:
        if self.max_fpr in (None, 1) or rows.rows == 0:
            return super()._value(rows, tallies)
        return rows.compute().partial_auc(fpr=(0, self.max_fpr), standardized=True)


class BinaryAveragePrecision(_BinaryArea):
    """The step sum under the precision-recall curve. It takes `BinaryAUROC`'s keywords."""

    _AREA = "average_precision"


class GroupedAUROC(StreamMetric[GroupedRows]):
    """The mean AUC within groups, such as users, whose rows may span batches and ranks.

    `by` weighs each group by its "rows", "positives" or "pairs", or is "uniform". Groups with one
    class are left out, and so are rows labelled `ignore_index`.
    """

    def __init__(self, by: str = "rows", *, ignore_index: int | None = None, **kwargs: Any) -> None:
        super().__init__(GroupedRows(), ignore_index, **kwargs)
        self.by = check_choice("by", by, MEANS)

    def update(
        self, preds: Tensor, target: Tensor, groups: Tensor, sample_weight: Tensor | None = None
    ) -> None:
        """As `BinaryAUROC.update`, with an integer id for each label, or each row of labels."""
        if getattr(preds, "ndim", 1) == 0 or getattr(target, "ndim", 1) == 0:
            preds, target, groups, sample_weight = with_batch_axis(
                preds, target, groups, sample_weight
            )
        self.accumulator.update(target, preds, groups, sample_weight, self.ignore_index)

    def _value(self, rows: GroupedRows, tallies: list[ScoreStore]) -> float:
        samples, groups = rows.compute()
        mean = math.nan
        if len(groups):
            aucs = roc_auc_by_group(samples.positive, samples.scores, groups, samples.weights)
            mean = aucs.mean(self.by)
        return self._warn_if_undefined(mean)
