"""The metrics of binary labels, and what all areas share."""

import abc
import math
from typing import Any, ClassVar, Literal

import numpy as np
from torch import Tensor

from fastroc._inputs.errors import check_choice
from fastroc._warnings import warn
from fastroc.integrations.torchmetrics.base import StreamMetric
from fastroc.ranking.groups import MEANS, roc_auc_by_group
from fastroc.ranking.partial import check_max_fpr
from fastroc.streaming.accumulator import Accumulator
from fastroc.streaming.base import Stream
from fastroc.streaming.grouped import GroupedRows
from fastroc.streaming.scores import AreaName, ScoreStore


class AreaMetric[StreamType: Stream](StreamMetric[StreamType, Tensor]):
    _AREA: ClassVar[AreaName]
    higher_is_better = True
    plot_lower_bound, plot_upper_bound = 0.0, 1.0

    @abc.abstractmethod
    def _value(self, rows: StreamType, stores: list[ScoreStore]) -> float | np.ndarray: ...

    def _result(self, rows: StreamType, stores: list[ScoreStore]) -> Tensor:
        return self._tensor(self._value(rows, stores))

    def _warn_if_undefined[Areas: (float, np.ndarray)](self, areas: Areas) -> Areas:
        # The text never varies, so Python shows it once and not at every step.
        if np.isnan(areas).any():
            warn(
                f"{type(self).__name__} is undefined where positive or negative rows are lacking. "
                "It is NaN there, and is left out of means."
            )
        return areas


class BinaryStreamMetric[Result](StreamMetric[Accumulator, Result]):
    _STREAM = Accumulator

    def __init__(
        self, *, ignore_index: int | None = None, max_bins: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(Accumulator(max_bins=max_bins), ignore_index, **kwargs)

    def update(self, preds: Tensor, target: Tensor, sample_weight: Tensor | None = None) -> None:
        """Add a batch.

        Parameters
        ----------
        preds : Tensor
            Probabilities or logits, of any shape.
        target : Tensor
            Labels of the same shape: bool, {0, 1} or {-1, 1}.
        sample_weight : Tensor, optional
            The weight of each row.

        Examples
        --------
        >>> import torch
        >>> metric = BinaryAUROC()
        >>> metric.update(torch.tensor([0.1, 0.4, 0.35, 0.8]), torch.tensor([0, 0, 1, 1]))
        >>> metric.compute().tolist()
        0.75
        """
        if getattr(preds, "ndim", 1) == 0 or getattr(target, "ndim", 1) == 0:
            preds, target, sample_weight = with_batch_axis(preds, target, sample_weight)
        self.accumulator.update(target, preds, sample_weight, ignore_index=self.ignore_index)


class _BinaryArea(BinaryStreamMetric[Tensor], AreaMetric[Accumulator]):
    def _value(self, rows: Accumulator, stores: list[ScoreStore]) -> float:
        return self._warn_if_undefined(stores[0].area(self._AREA))


class BinaryAUROC(_BinaryArea):
    """The area under the ROC curve. Scores are only ranked, so logits need no sigmoid.

    Parameters
    ----------
    max_fpr : float, optional
        Gives the standardized partial area up to this false positive rate.
    **kwargs
        `ignore_index`, a label whose rows are left out; `max_bins`, which bounds memory as in
        `fastroc.Accumulator`; and the keywords of any `torchmetrics.Metric`.

    Examples
    --------
    >>> import torch
    >>> metric = BinaryAUROC()
    >>> metric.update(torch.tensor([0.1, 0.4, 0.35, 0.8]), torch.tensor([0, 0, 1, 1]))
    >>> metric.compute().tolist()
    0.75
    """

    _AREA = "roc_auc"

    def __init__(self, max_fpr: float | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if max_fpr is not None:
            check_max_fpr(max_fpr)
        self.max_fpr = max_fpr

    def _value(self, rows: Accumulator, stores: list[ScoreStore]) -> float:
        if self.max_fpr in (None, 1) or rows.rows == 0:
            return super()._value(rows, stores)
        return rows.compute().partial_auc(fpr=(0, self.max_fpr), standardized=True)


class BinaryAveragePrecision(_BinaryArea):
    """The step sum under the precision-recall curve.

    Parameters
    ----------
    ignore_index : int, optional
        Rows with this label are left out.
    max_bins : int, optional
        Bounds memory by merging scores into bins, as in `fastroc.Accumulator`.
    **kwargs
        The keywords of any `torchmetrics.Metric`.

    Examples
    --------
    >>> import torch
    >>> metric = BinaryAveragePrecision()
    >>> metric.update(torch.tensor([0.1, 0.4]), torch.tensor([1, 0]))
    >>> metric.compute().tolist()
    0.5
    """

    _AREA = "average_precision"


class GroupedAUROC(AreaMetric[GroupedRows]):
    """The mean AUC within groups, such as users, whose rows may span batches and ranks.

    Groups with one class are left out.

    Parameters
    ----------
    by : {"rows", "positives", "pairs", "uniform"}, default "rows"
        What weighs each group in the mean.
    ignore_index : int, optional
        Rows with this label are left out.
    **kwargs
        The keywords of any `torchmetrics.Metric`.

    Examples
    --------
    >>> import torch
    >>> metric, groups = GroupedAUROC(), torch.tensor([7, 8, 8, 7])
    >>> metric.update(torch.tensor([0.1, 0.4, 0.35, 0.8]), torch.tensor([0, 0, 1, 1]), groups)
    >>> metric.compute().item()
    0.5
    """

    _STREAM = GroupedRows

    def __init__(
        self,
        by: Literal["rows", "positives", "pairs", "uniform"] = "rows",
        *,
        ignore_index: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(GroupedRows(), ignore_index, **kwargs)
        self.by = check_choice("by", by, MEANS)

    def update(
        self, preds: Tensor, target: Tensor, groups: Tensor, sample_weight: Tensor | None = None
    ) -> None:
        """Add a batch.

        Parameters
        ----------
        preds : Tensor
            Probabilities or logits, of any shape.
        target : Tensor
            Labels of the same shape: bool, {0, 1} or {-1, 1}.
        groups : Tensor
            An integer id for each label, or for each row of labels.
        sample_weight : Tensor, optional
            The weight of each row.

        Examples
        --------
        >>> import torch
        >>> metric, groups = GroupedAUROC(), torch.tensor([7, 8, 8, 7])
        >>> metric.update(torch.tensor([0.1, 0.4, 0.35, 0.8]), torch.tensor([0, 0, 1, 1]), groups)
        >>> metric.compute().item()
        0.5
        """
        if getattr(preds, "ndim", 1) == 0 or getattr(target, "ndim", 1) == 0:
            preds, target, groups, sample_weight = with_batch_axis(
                preds, target, groups, sample_weight
            )
        self.accumulator.update(target, preds, groups, sample_weight, self.ignore_index)

    def _value(self, rows: GroupedRows, stores: list[ScoreStore]) -> float:
        samples, groups = rows.compute()
        mean = math.nan
        if len(groups):
            aucs = roc_auc_by_group(samples.positive, samples.scores, groups, samples.weights)
            mean = aucs.mean(self.by)
        return self._warn_if_undefined(mean)


def with_batch_axis(*batch: Any) -> list[Any]:
    """A batch of one row, to which `squeeze` left no dimension, as shape (1,)."""
    return [x[None] if getattr(x, "ndim", None) == 0 else x for x in batch]
