"""The metrics that read an `Evaluation` of binary labels: named numbers, and curves."""

from __future__ import annotations  # `inspect.signature` would look up what only mypy imports.

import abc
import functools
import inspect
import math
import numbers
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, SupportsFloat

import numpy as np
import torch
from torch import Tensor
from torchmetrics.utilities.plot import plot_curve

from fastroc._inputs.errors import BadValueError, NoAnswerError, check_choice, check_flag
from fastroc._warnings import warn
from fastroc.integrations.torchmetrics.binary import BinaryStreamMetric
from fastroc.ranking.evaluation import Evaluation
from fastroc.streaming.accumulator import Accumulator
from fastroc.streaming.scores import ScoreStore

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Question = str | Callable[[Evaluation], SupportsFloat]
Curve = tuple[Tensor, Tensor, Tensor]


class _EvaluatedMetric[Result](BinaryStreamMetric[Result]):
    def __init__(self, from_logits: bool | None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if from_logits is not None:
            check_flag("from_logits", from_logits)
        self.from_logits = from_logits

    def _evaluation(self, store: ScoreStore) -> Evaluation:
        """The sigmoid follows the sort, so logits that it rounds together keep their ranks."""
        counts, maxima = store.bins()
        if self.from_logits:
            counts = counts._replace(thresholds=_sigmoid(counts.thresholds), bfloat16=False)
            maxima = None if maxima is None else _sigmoid(maxima)
        return Evaluation(counts, maxima)

    def _warn_if_logits(self, ev: Evaluation) -> None:
        """torchmetrics would apply a sigmoid, so a program written for it must hear of this."""
        if self.from_logits is None and not ev._has_probabilities:
            warn(
                f"{type(self).__name__} was given scores outside [0, 1], so its thresholds are not "
                "probabilities. Pass from_logits=True for a sigmoid, or False to keep them.",
                UserWarning,
            )


class BinaryMetrics(_EvaluatedMetric[dict[str, Tensor]]):
    """Any named numbers of a `fastroc.Evaluation`, from one store of rows and one sort.

    `compute` returns a dict with the same keys. A number that the rows leave undefined, such as one
    under a limit that no threshold keeps, is NaN with a warning.

    Parameters
    ----------
    metrics : mapping of str to str or callable
        For each key, the name of a number of `Evaluation`, or a function of an `Evaluation` that
        returns one number. Lambdas serve everywhere but in `pickle`.
    from_logits : bool, optional
        True applies a sigmoid, so that thresholds and losses are those of probabilities. False
        takes the scores as they are. So does the default, but it warns if a function would see
        scores outside [0, 1].
    **kwargs
        `ignore_index`, a label whose rows are left out; `max_bins`, which bounds memory as in
        `fastroc.Accumulator`; and the keywords of any `torchmetrics.Metric`.

    Examples
    --------
    >>> metrics = BinaryMetrics({"auc": "roc_auc", "f1": lambda ev: ev.at(0.5).f1})
    >>> metrics.update(torch.tensor([0.1, 0.6, 0.4, 0.8]), torch.tensor([0, 0, 1, 1]))
    >>> {key: value.item() for key, value in metrics.compute().items()}
    {'auc': 0.75, 'f1': 0.5}
    """

    def __init__(
        self, metrics: Mapping[str, Question], *, from_logits: bool | None = None, **kwargs: Any
    ) -> None:
        super().__init__(from_logits, **kwargs)
        self.metrics = _check_questions(metrics)

    def _result(self, rows: Accumulator, stores: list[ScoreStore]) -> dict[str, Tensor]:
        if rows.rows == 0:
            warn(f"{type(self).__name__} has no rows, so all its values are NaN.")
            return {key: self._tensor(math.nan) for key in self.metrics}
        ev = self._evaluation(stores[0])
        if any(map(callable, self.metrics.values())):
            self._warn_if_logits(ev)
        return {key: self._tensor(self._answer(key, ev)) for key in self.metrics}

    def _answer(self, key: str, ev: Evaluation) -> float:
        question = self.metrics[key]
        try:
            value = getattr(ev, question) if isinstance(question, str) else question(ev)
        except (NoAnswerError, BadValueError, ZeroDivisionError) as error:
            advice = "" if ev._has_probabilities else " from_logits=True applies a sigmoid."
            warn(f"{key!r} is undefined on these rows, so it is NaN: {error}{advice}")
            return math.nan
        if not (isinstance(value, numbers.Real) or getattr(value, "ndim", None) == 0):
            raise ValueError(
                f"metrics[{key!r}] must return one number, as in lambda ev: ev.at(0.5).f1; "
                f"got {type(value).__name__}."
            )
        return float(value)


class _BinaryCurve(_EvaluatedMetric[Curve]):
    _AXES: ClassVar[tuple[tuple[str, int], ...]]  # the label and the column of x, then of y

    def __init__(
        self,
        thresholds: None = None,
        ignore_index: int | None = None,
        validate_args: bool = True,
        *,
        from_logits: bool | None = None,
        **kwargs: Any,
    ) -> None:
        kwargs.update(thresholds=thresholds, ignore_index=ignore_index, validate_args=validate_args)
        super().__init__(from_logits, **kwargs)

    @abc.abstractmethod
    def _points(self, ev: Evaluation) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...

    def _result(self, rows: Accumulator, stores: list[ScoreStore]) -> Curve:
        self._warn_if_logits(ev := self._evaluation(stores[0]))
        points = (np.asarray(column, np.float64) for column in self._points(ev))
        first, second, thresholds = map(self._tensor, points)
        return first, second, thresholds

    def plot(  # type: ignore[override]
        self,
        curve: Curve | None = None,
        score: Tensor | bool | None = None,
        ax: Axes | None = None,
    ) -> tuple[Figure, Axes | np.ndarray]:
        """Plot the curve.

        Parameters
        ----------
        curve : tuple of Tensor, optional
            By default, the result of `compute`.
        score : Tensor or bool, optional
            An area to show in the legend. True shows that under the line as drawn.
        ax : matplotlib.axes.Axes, optional
            By default, that of a new figure.

        Returns
        -------
        tuple of (Figure, Axes)
            Where it was drawn.

        Examples
        --------
        >>> metric = BinaryROC()
        >>> metric.update(torch.tensor([0.2, 0.7]), torch.tensor([0, 1]))
        >>> figure, ax = metric.plot(score=True)
        """
        curve = curve or self.compute()
        (x_label, x), (y_label, y) = ((label, curve[at]) for label, at in self._AXES)
        if isinstance(score, bool):
            score = torch.trapezoid(y, x).abs() if score else None
        return plot_curve((x, y, curve[2]), score, ax, (x_label, y_label), name=type(self).__name__)


class BinaryROC(_BinaryCurve):
    """The ROC curve as `(fpr, tpr, thresholds)`: (0, 0), and then a point for each distinct score.

    The first threshold is 1, as in torchmetrics, or infinity if the scores leave [0, 1].

    Parameters
    ----------
    thresholds : None
        To bound memory, pass `max_bins`.
    ignore_index : int, optional
        Rows with this label are left out.
    validate_args : bool, default True
        Input is checked either way.
    from_logits : bool, optional
        True gives the thresholds as probabilities. False gives them as the scores are. So does the
        default, but it warns of scores outside [0, 1].
    **kwargs
        `max_bins`, as in `fastroc.Accumulator`, and the keywords of any `torchmetrics.Metric`.

    Examples
    --------
    >>> curve = BinaryROC()(torch.tensor([0.25, 0.75]), torch.tensor([0, 1]))
    >>> [column.tolist() for column in curve]
    [[0.0, 0.0, 1.0], [0.0, 1.0, 1.0], [1.0, 0.75, 0.25]]
    """

    _AXES = ("False positive rate", 0), ("True positive rate", 1)

    def _points(self, ev: Evaluation) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        curve = ev.roc_curve(drop_intermediate=False)
        if ev._has_probabilities:
            curve.thresholds[0] = 1
        return curve


class BinaryPrecisionRecallCurve(_BinaryCurve):
    """`(precision, recall, thresholds)`, from the lowest score up. The last point has no threshold.

    Parameters
    ----------
    thresholds : None
        To bound memory, pass `max_bins`.
    ignore_index : int, optional
        Rows with this label are left out.
    validate_args : bool, default True
        Input is checked either way.
    from_logits : bool, optional
        True gives the thresholds as probabilities. False gives them as the scores are. So does the
        default, but it warns of scores outside [0, 1].
    **kwargs
        `max_bins`, as in `fastroc.Accumulator`, and the keywords of any `torchmetrics.Metric`.

    Examples
    --------
    >>> curve = BinaryPrecisionRecallCurve()(torch.tensor([0.25, 0.75]), torch.tensor([0, 1]))
    >>> [column.tolist() for column in curve]
    [[0.5, 1.0, 1.0], [1.0, 1.0, 0.0], [0.25, 0.75]]
    """

    _AXES = ("Recall", 1), ("Precision", 0)

    def _points(self, ev: Evaluation) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return ev.precision_recall_curve()


def _check_questions(metrics: object) -> dict[str, Question]:
    if not (isinstance(metrics, Mapping) and metrics and all(isinstance(k, str) for k in metrics)):
        raise ValueError(f"metrics must be a dict such as {{'auc': 'roc_auc'}}; got {metrics!r}.")
    for key, question in metrics.items():
        if not callable(question):
            check_choice(f"Unless it is a function, metrics[{key!r}]", question, _number_names())
    return dict(metrics)


@functools.cache
def _number_names() -> list[str]:
    """The public properties of `Evaluation` that are floats."""
    members = inspect.getmembers(Evaluation)
    getters = {name: getattr(x, "fget", getattr(x, "func", None)) for name, x in members}
    return [
        name
        for name, getter in getters.items()
        if getter and name[0] != "_" and inspect.get_annotations(getter).get("return") is float
    ]


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    # PyTorch's own can round one logit in two ways, by its place in the tensor.
    with np.errstate(over="ignore", under="ignore"):
        return 1 / (1 + np.exp(np.negative(logits, dtype=np.float64)))
