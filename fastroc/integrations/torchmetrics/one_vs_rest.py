"""The metrics of multiclass and multilabel scores: each class against the rest."""

import numbers
from typing import Any

import numpy as np
from torch import Tensor

from fastroc._inputs.arrays import copy_to_host, is_out_of_memory, is_tensor
from fastroc._inputs.errors import check_choice
from fastroc.integrations.torchmetrics.arguments import rows_of_tensors, with_batch_axis
from fastroc.integrations.torchmetrics.base import StreamMetric
from fastroc.streaming.matrices import check_class_count
from fastroc.streaming.one_vs_rest import OneVsRestAccumulator
from fastroc.streaming.per_class import AVERAGES, mean_of_defined
from fastroc.streaming.scores import ScoreStore


class _OneVsRestArea(StreamMetric[OneVsRestAccumulator]):
    def __init__(
        self,
        classes: int,
        average: str | None,
        from_logits: bool | None,
        *,
        ignore_index: int | None = None,
        max_bins: int | None = None,
        **kwargs: Any,
    ) -> None:
        accumulator = OneVsRestAccumulator(max_bins=max_bins, from_logits=from_logits)
        super().__init__(accumulator, ignore_index, **kwargs)
        if not isinstance(classes, numbers.Integral) or classes < 2:
            raise ValueError(f"The number of classes or labels must be 2 or more; got {classes!r}.")
        check_choice("average", average, (*AVERAGES, "none"))
        self._classes: int = classes
        self.average: str | None = None if average == "none" else average

    def _add(self, *batch: Any, multilabel: bool) -> None:
        """Add `(target, preds, sample_weight)`, in PyTorch's layout."""
        target, preds, weights = batch
        try:
            rows = rows_of_tensors(target, preds, weights, self._classes, multilabel=multilabel)
        except RuntimeError as error:  # Moving the class axis makes a copy on the device.
            if not is_out_of_memory(error):
                raise
            target, preds, weights = (copy_to_host(x) if is_tensor(x) else x for x in batch)
            rows = rows_of_tensors(target, preds, weights, self._classes, multilabel=multilabel)
        self.accumulator.update(*rows, ignore_index=self.ignore_index)

    def _value(self, rows: OneVsRestAccumulator, tallies: list[ScoreStore]) -> float | np.ndarray:
        tallies = tallies or [ScoreStore(None)] * self._classes
        check_class_count(self._classes, len(tallies))  # A checkpoint or a peer may have others.
        if self.average == "micro":
            exact = all(tally.exact for tally in tallies)
            cells = ScoreStore(None if exact else self.accumulator.max_bins)
            for tally in tallies:
                cells.merge(tally)
            return self._warn_if_undefined(cells.area(self._AREA))
        areas = self._warn_if_undefined(np.array([tally.area(self._AREA) for tally in tallies]))
        positives = np.array([tally.positives() for tally in tallies])
        return mean_of_defined(areas, positives, self.average)


class _MulticlassArea(_OneVsRestArea):
    def __init__(
        self,
        num_classes: int,
        average: str | None = "macro",
        *,
        from_logits: bool | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_classes, average, from_logits, **kwargs)
        self.num_classes, self.from_logits = num_classes, from_logits

    def update(self, preds: Tensor, target: Tensor, sample_weight: Tensor | None = None) -> None:
        """Scores of shape (N, classes, ...), with class ids and weights of shape (N, ...)."""
        if getattr(target, "ndim", 1) == 0:
            target, sample_weight = with_batch_axis(target, sample_weight)
            preds = preds[None] if preds.ndim == 1 else preds
        self._add(target, preds, sample_weight, multilabel=False)


class _MultilabelArea(_OneVsRestArea):
    def __init__(self, num_labels: int, average: str | None = "macro", **kwargs: Any) -> None:
        super().__init__(num_labels, average, False, **kwargs)
        self.num_labels = num_labels

    def update(self, preds: Tensor, target: Tensor, sample_weight: Tensor | None = None) -> None:
        """Scores and labels of shape (N, labels, ...), with weights of shape (N, ...)."""
        self._add(target, preds, sample_weight, multilabel=True)


class MulticlassAUROC(_MulticlassArea):
    """The one-vs-rest AUC of class probabilities. It takes `BinaryAUROC`'s keywords too.

    `average` is "macro", "weighted", "micro" or "none". Means leave out undefined classes.
    `from_logits=True` applies a softmax, and False ranks any scores as they are. By default,
    scores outside [0, 1] are refused.
    """

    _AREA = "roc_auc"


class MulticlassAveragePrecision(_MulticlassArea):
    """The one-vs-rest average precision, with the parameters of `MulticlassAUROC`."""

    _AREA = "average_precision"


class MultilabelAUROC(_MultilabelArea):
    """The AUC of each label, from probabilities or logits, averaged as in `MulticlassAUROC`.

    `ignore_index` leaves out single cells of the target.
    """

    _AREA = "roc_auc"


class MultilabelAveragePrecision(_MultilabelArea):
    """The average precision of each label, with the parameters of `MultilabelAUROC`."""

    _AREA = "average_precision"
