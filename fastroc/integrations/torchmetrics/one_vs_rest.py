"""The metrics of multiclass and multilabel scores: each class against the rest."""

import numbers
from typing import Any, Literal

import numpy as np
from torch import Tensor

from fastroc._inputs.arrays import copy_to_host, is_out_of_memory, is_tensor
from fastroc._inputs.errors import check_choice
from fastroc.integrations.torchmetrics.binary import AreaMetric, with_batch_axis
from fastroc.streaming.batches import check_class_count
from fastroc.streaming.one_vs_rest import OneVsRestAccumulator
from fastroc.streaming.per_class import AVERAGES, mean_of_defined
from fastroc.streaming.scores import ScoreStore

Average = Literal["macro", "weighted", "micro", "none"]


class _OneVsRestArea(AreaMetric[OneVsRestAccumulator]):
    _STREAM = OneVsRestAccumulator

    def __init__(
        self,
        classes: int,
        average: Average | None,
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
        self.average: Literal["macro", "weighted", "micro"] | None = (
            None if average == "none" else average
        )

    def _add(self, *batch: Any, multilabel: bool) -> None:
        """Add `(target, preds, sample_weight)`, in PyTorch's layout."""
        target, preds, weights = batch
        try:
            rows = _rows_of_tensors(target, preds, weights, self._classes, multilabel=multilabel)
        except RuntimeError as error:  # Moving the class axis makes a copy on the device.
            if not is_out_of_memory(error):
                raise
            target, preds, weights = (copy_to_host(x) if is_tensor(x) else x for x in batch)
            rows = _rows_of_tensors(target, preds, weights, self._classes, multilabel=multilabel)
        self.accumulator.update(*rows, ignore_index=self.ignore_index)

    def _value(self, rows: OneVsRestAccumulator, stores: list[ScoreStore]) -> float | np.ndarray:
        stores = stores or [ScoreStore(None)] * self._classes
        check_class_count(self._classes, len(stores))  # A checkpoint or a peer may have others.
        if self.average == "micro":
            exact = all(store.exact for store in stores)
            pooled = ScoreStore(None if exact else self.accumulator.max_bins)
            for store in stores:
                pooled.merge(store)
            return self._warn_if_undefined(pooled.area(self._AREA))
        areas = self._warn_if_undefined(np.array([store.area(self._AREA) for store in stores]))
        positives = np.array([store.positives() for store in stores])
        return mean_of_defined(areas, positives, self.average)


class _MulticlassArea(_OneVsRestArea):
    def __init__(
        self,
        num_classes: int,
        average: Average | None = "macro",
        *,
        from_logits: bool | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_classes, average, from_logits, **kwargs)
        self.num_classes, self.from_logits = num_classes, from_logits

    def update(self, preds: Tensor, target: Tensor, sample_weight: Tensor | None = None) -> None:
        """Add a batch.

        Parameters
        ----------
        preds : Tensor of shape (N, classes, ...)
            The score of each class.
        target : Tensor of shape (N, ...)
            Class indices.
        sample_weight : Tensor of shape (N, ...), optional
            The weight of each row.

        Examples
        --------
        >>> import torch
        >>> metric, preds = MulticlassAUROC(2), torch.tensor([[0.8, 0.2], [0.3, 0.7]])
        >>> metric.update(preds, torch.tensor([0, 1]))
        >>> metric.compute().tolist()
        1.0
        """
        if getattr(target, "ndim", 1) == 0:
            target, sample_weight = with_batch_axis(target, sample_weight)
            preds = preds[None] if preds.ndim == 1 else preds
        self._add(target, preds, sample_weight, multilabel=False)


class _MultilabelArea(_OneVsRestArea):
    def __init__(self, num_labels: int, average: Average | None = "macro", **kwargs: Any) -> None:
        super().__init__(num_labels, average, False, **kwargs)
        self.num_labels = num_labels

    def update(self, preds: Tensor, target: Tensor, sample_weight: Tensor | None = None) -> None:
        """Add a batch.

        Parameters
        ----------
        preds : Tensor of shape (N, labels, ...)
            The score of each label.
        target : Tensor of shape (N, labels, ...)
            1 where the label applies, and 0 elsewhere.
        sample_weight : Tensor of shape (N, ...), optional
            The weight of each row.

        Examples
        --------
        >>> import torch
        >>> metric, preds = MultilabelAUROC(2), torch.tensor([[0.8, 0.2], [0.3, 0.7]])
        >>> metric.update(preds, torch.tensor([[1, 0], [0, 1]]))
        >>> metric.compute().tolist()
        1.0
        """
        self._add(target, preds, sample_weight, multilabel=True)


class MulticlassAUROC(_MulticlassArea):
    """The one-vs-rest AUC of class probabilities.

    Parameters
    ----------
    num_classes : int
        The number of classes, 2 or more.
    average : {"macro", "weighted", "micro", "none"} or None, default "macro"
        How the areas are combined; "none" gives each. Means leave out those that are undefined.
    from_logits : bool, optional
        True applies a softmax, and False ranks any scores as they are. By default, scores outside
        [0, 1] are refused.
    **kwargs
        `ignore_index`, a label whose rows are left out; `max_bins`, which bounds memory as in
        `fastroc.Accumulator`; and the keywords of any `torchmetrics.Metric`.

    Examples
    --------
    >>> import torch
    >>> metric, preds = MulticlassAUROC(2), torch.tensor([[0.8, 0.2], [0.3, 0.7]])
    >>> metric.update(preds, torch.tensor([0, 1]))
    >>> metric.compute().tolist()
    1.0
    """

    _AREA = "roc_auc"


class MulticlassAveragePrecision(_MulticlassArea):
    """The one-vs-rest average precision of class probabilities.

    Parameters
    ----------
    num_classes : int
        The number of classes, 2 or more.
    average : {"macro", "weighted", "micro", "none"} or None, default "macro"
        How the areas are combined; "none" gives each. Means leave out those that are undefined.
    from_logits : bool, optional
        True applies a softmax, and False ranks any scores as they are. By default, scores outside
        [0, 1] are refused.
    **kwargs
        `ignore_index`, a label whose rows are left out; `max_bins`, which bounds memory as in
        `fastroc.Accumulator`; and the keywords of any `torchmetrics.Metric`.

    Examples
    --------
    >>> import torch
    >>> metric, preds = MulticlassAveragePrecision(2), torch.tensor([[0.8, 0.2], [0.3, 0.7]])
    >>> metric.update(preds, torch.tensor([0, 1]))
    >>> metric.compute().tolist()
    1.0
    """

    _AREA = "average_precision"


class MultilabelAUROC(_MultilabelArea):
    """The AUC of each label, from probabilities or logits.

    Parameters
    ----------
    num_labels : int
        The number of labels, 2 or more.
    average : {"macro", "weighted", "micro", "none"} or None, default "macro"
        How the areas are combined; "none" gives each. Means leave out those that are undefined.
    **kwargs
        `ignore_index`, a label whose single entries are left out; `max_bins`, which bounds memory
        as in `fastroc.Accumulator`; and the keywords of any `torchmetrics.Metric`.

    Examples
    --------
    >>> import torch
    >>> metric = MultilabelAUROC(2, None)
    >>> preds = torch.tensor([[0.8, 0.2], [0.3, 0.7]])
    >>> metric.update(preds, torch.tensor([[1, 1], [0, 0]]))
    >>> metric.compute().tolist()
    [1.0, 0.0]
    """

    _AREA = "roc_auc"


class MultilabelAveragePrecision(_MultilabelArea):
    """The average precision of each label, from probabilities or logits.

    Parameters
    ----------
    num_labels : int
        The number of labels, 2 or more.
    average : {"macro", "weighted", "micro", "none"} or None, default "macro"
        How the areas are combined; "none" gives each. Means leave out those that are undefined.
    **kwargs
        `ignore_index`, a label whose single entries are left out; `max_bins`, which bounds memory
        as in `fastroc.Accumulator`; and the keywords of any `torchmetrics.Metric`.

    Examples
    --------
    >>> import torch
    >>> metric = MultilabelAveragePrecision(2, None)
    >>> preds = torch.tensor([[0.8, 0.2], [0.3, 0.7]])
    >>> metric.update(preds, torch.tensor([[1, 1], [0, 0]]))
    >>> metric.compute().tolist()
    [1.0, 0.5]
    """

    _AREA = "average_precision"


def _rows_of_tensors(
    target: Tensor, preds: Tensor, weights: Tensor | None, classes: int, *, multilabel: bool
) -> tuple[Tensor, Tensor, Tensor | None]:
    """PyTorch's layout (N, classes, ...) as (rows, classes). No value is read."""
    shape = tuple(preds.shape)
    if len(shape) < 2 or shape[1] != classes:
        raise ValueError(f"preds must have shape (N, {classes}, ...); got {shape}.")
    rows = (shape[0], *shape[2:])
    expected = {"target": shape if multilabel else rows, "sample_weight": rows}
    for (name, wanted), values in zip(expected.items(), (target, weights), strict=True):
        if values is not None and (found := tuple(np.shape(values))) not in (wanted, (*wanted, 1)):
            raise ValueError(f"{name} must have shape {wanted}, to match preds; got {found}.")
    if len(shape) == 2:
        return target, preds, weights
    preds = preds.movedim(1, -1).reshape(-1, classes)
    target = target.movedim(1, -1).reshape(-1, classes) if multilabel else target.reshape(-1)
    return target, preds, None if weights is None else weights.reshape(-1)
