"""torchmetrics' way to choose an area's class by the name of its task."""

from typing import Any, Literal

from fastroc._inputs.errors import check_choice
from fastroc.integrations.torchmetrics.binary import BinaryAUROC, BinaryAveragePrecision
from fastroc.integrations.torchmetrics.one_vs_rest import (
    Average,
    MulticlassAUROC,
    MulticlassAveragePrecision,
    MultilabelAUROC,
    MultilabelAveragePrecision,
)

Task = Literal["binary", "multiclass", "multilabel"]


def AUROC(
    task: Task,
    thresholds: None = None,
    num_classes: int | None = None,
    num_labels: int | None = None,
    average: Average | None = "macro",
    max_fpr: float | None = None,
    ignore_index: int | None = None,
    validate_args: bool = True,
    *,
    from_logits: bool | None = None,
    **kwargs: Any,
) -> BinaryAUROC | MulticlassAUROC | MultilabelAUROC:
    """The AUC metric of a task, with the arguments of `torchmetrics.AUROC`.

    Parameters
    ----------
    task : {"binary", "multiclass", "multilabel"}
        Chooses the class.
    thresholds : None
        To bound memory, pass `max_bins`.
    num_classes, num_labels : int, optional
        The first is needed for "multiclass", and the second for "multilabel".
    average : {"macro", "weighted", "micro", "none"} or None, default "macro"
        How the areas of classes or labels are combined.
    max_fpr : float, optional
        For "binary", gives the standardized partial area up to this false positive rate.
    ignore_index : int, optional
        Rows with this label are left out.
    validate_args : bool, default True
        Input is checked either way.
    from_logits : bool, optional
        As in `MulticlassAUROC`. The other tasks rank logits as they are.
    **kwargs
        `max_bins`, and the keywords of any `torchmetrics.Metric`.

    Returns
    -------
    BinaryAUROC, MulticlassAUROC or MultilabelAUROC
        A new metric.

    Examples
    --------
    >>> AUROC(task="multiclass", num_classes=5)
    MulticlassAUROC()
    """
    kwargs.update(thresholds=thresholds, ignore_index=ignore_index, validate_args=validate_args)
    if (name := _check_task(task)) == "binary":
        return BinaryAUROC(max_fpr, **kwargs)
    if max_fpr is not None:
        raise ValueError(f"max_fpr needs task='binary'; got task={name!r}.")
    if name == "multiclass":
        classes = _needed("num_classes", num_classes, name)
        return MulticlassAUROC(classes, average, from_logits=from_logits, **kwargs)
    return MultilabelAUROC(_needed("num_labels", num_labels, name), average, **kwargs)


def AveragePrecision(
    task: Task,
    thresholds: None = None,
    num_classes: int | None = None,
    num_labels: int | None = None,
    average: Average | None = "macro",
    ignore_index: int | None = None,
    validate_args: bool = True,
    *,
    from_logits: bool | None = None,
    **kwargs: Any,
) -> BinaryAveragePrecision | MulticlassAveragePrecision | MultilabelAveragePrecision:
    """The average precision of a task, with the arguments of `torchmetrics.AveragePrecision`.

    Parameters
    ----------
    task : {"binary", "multiclass", "multilabel"}
        Chooses the class.
    thresholds : None
        To bound memory, pass `max_bins`.
    num_classes, num_labels : int, optional
        The first is needed for "multiclass", and the second for "multilabel".
    average : {"macro", "weighted", "micro", "none"} or None, default "macro"
        How the areas of classes or labels are combined.
    ignore_index : int, optional
        Rows with this label are left out.
    validate_args : bool, default True
        Input is checked either way.
    from_logits : bool, optional
        As in `MulticlassAveragePrecision`. The other tasks rank logits as they are.
    **kwargs
        `max_bins`, and the keywords of any `torchmetrics.Metric`.

    Returns
    -------
    BinaryAveragePrecision, MulticlassAveragePrecision or MultilabelAveragePrecision
        A new metric.

    Examples
    --------
    >>> AveragePrecision(task="binary")
    BinaryAveragePrecision()
    """
    kwargs.update(thresholds=thresholds, ignore_index=ignore_index, validate_args=validate_args)
    if (name := _check_task(task)) == "binary":
        return BinaryAveragePrecision(**kwargs)
    if name == "multiclass":
        classes = _needed("num_classes", num_classes, name)
        return MulticlassAveragePrecision(classes, average, from_logits=from_logits, **kwargs)
    return MultilabelAveragePrecision(_needed("num_labels", num_labels, name), average, **kwargs)


def _check_task(task: object) -> str:
    name = task.lower() if isinstance(task, str) else task  # As in torchmetrics, whose enum fits.
    return check_choice("task", name, ("binary", "multiclass", "multilabel"))


def _needed(name: str, count: int | None, task: str) -> int:
    if count is None:
        raise ValueError(f"task={task!r} needs {name}.")
    return count
