"""The table of precision, recall and F1 for each class, as text or as a dict."""

from collections.abc import KeysView, Mapping, ValuesView
from typing import Any, Literal, NamedTuple, TypedDict, Unpack, overload

import numpy as np

from fastroc._inputs.arrays import as_array, as_column
from fastroc._inputs.errors import check_flag
from fastroc._inputs.factorize import DictionaryEncoded
from fastroc._inputs.tracing import untraced
from fastroc._types import ArrayLike, FloatArray, ZeroDivision
from fastroc._warnings import warn
from fastroc.labels import checks, counting
from fastroc.labels.averaging import fill_undefined, mean
from fastroc.labels.counting import ConfusionCounts

_HEADINGS = ("precision", "recall", "f1-score", "support")
_Line = tuple[Any, ...]  # a name, and a value for each heading


class _Options(TypedDict, total=False):
    labels: ArrayLike | None
    target_names: ArrayLike | None
    sample_weight: ArrayLike | None
    digits: int
    zero_division: ZeroDivision


class _Totals(NamedTuple):
    """For each class or row.

    Weights are added in scikit-learn's order, as the text shows every digit of a weighted support,
    and the last bit decides how a rate such as 0.125 is rounded.
    """

    hits: np.ndarray
    predicted: np.ndarray
    actual: np.ndarray

    @classmethod
    def of(cls, counts: ConfusionCounts) -> _Totals:
        return cls(counts.tp, counts.tp + counts.fp, counts.tp + counts.fn)

    def pooled(self) -> _Totals:
        return _Totals(*(each.sum(keepdims=True) for each in self))

    def rates(self, undefined: float | None, parts: str, warns: bool = True) -> list[FloatArray]:
        hits, predicted, actual = self
        with np.errstate(invalid="ignore"):
            rates = {
                "precision": hits / predicted,
                "recall": hits / actual,
                "f-score": 2 * hits / (actual + predicted),
            }
        return [fill_undefined(rate, name, undefined, warns, parts) for name, rate in rates.items()]


@overload
def classification_report(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    output_dict: Literal[False] = ...,
    **kw: Unpack[_Options],
) -> str: ...
@overload
def classification_report(
    y_true: ArrayLike, y_pred: ArrayLike, *, output_dict: Literal[True], **kw: Unpack[_Options]
) -> dict[str, Any]: ...
@overload
def classification_report(
    y_true: ArrayLike, y_pred: ArrayLike, *, output_dict: bool, **kw: Unpack[_Options]
) -> str | dict[str, Any]: ...
@untraced
def classification_report(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    target_names: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: ZeroDivision = "warn",
) -> str | dict[str, Any]:
    """Precision, recall, F1 and support of each class, and their averages.

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, k)
        True labels, or a dense or sparse matrix of 0 and 1.
    y_pred : array-like
        Predicted labels, in the shape of `y_true`.
    labels : array-like, optional
        The classes or column numbers to show, in this order. By default all, sorted.
    target_names : array-like, optional
        The name to show for each of them.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, 0 or more.
    digits : int
        The decimals of each rate in the text.
    output_dict : bool
        Give the unrounded numbers instead of text.
    zero_division : {"warn", 0, 1, nan}
        The value of an undefined rate. Means leave NaN out. "warn" gives 0 with a warning.

    Returns
    -------
    str or dict
        The dict has a dict for each line, by column, and a float under "accuracy". For matrices,
        or if `labels` leaves out a class, "micro avg" takes the place of "accuracy".

    Examples
    --------
    >>> print(classification_report(["cat", "cat", "dog"], ["cat", "dog", "dog"]), end="")
                  precision    recall  f1-score   support
    <BLANKLINE>
             cat       1.00      0.50      0.67         2
             dog       0.50      1.00      0.67         1
    <BLANKLINE>
        accuracy                           0.67         3
       macro avg       0.75      0.75      0.67         3
    weighted avg       0.83      0.67      0.67         3
    """
    checks.check_whole_number("digits", digits, 0)
    check_flag("output_dict", output_dict)
    undefined = checks.check_zero_division(zero_division)
    predictions = checks.check_predictions(y_true, y_pred, sample_weight)
    chosen = None if labels is None else as_column(as_array(labels, "labels"), "labels")
    if predictions.multilabel:
        true, pred = checks.chosen_indicators(predictions, chosen)
        classes, totals = np.arange(true.shape[1]), _of_columns(true, pred, predictions.weights)
        is_accuracy = False
    else:
        classes, counts = _of_classes(predictions)
        totals = _Totals.of(counting.of_labels(classes, counts, chosen))
        is_accuracy = chosen is None or set(chosen.tolist()) >= set(classes.tolist())
    names = _names(classes, chosen, target_names)

    rates, support = totals.rates(undefined, "classes"), totals.actual
    micro = totals.pooled().rates(undefined, "classes", warns=False)
    averages = {
        "accuracy" if is_accuracy else "micro avg": [rate.item() for rate in micro],
        "macro avg": [mean(rate, None) for rate in rates],
        "weighted avg": [mean(rate, support) for rate in rates],
    }
    if predictions.multilabel:
        of_rows = _of_rows(true, pred, predictions.weights).rates(undefined, "rows")
        averages["samples avg"] = [mean(rate, predictions.weights) for rate in of_rows]
    lines = list(zip(names, *(column.tolist() for column in (*rates, support)), strict=False))
    summary = [(name, *values, support.sum().item()) for name, values in averages.items()]
    if not output_dict:
        width = max(digits, *(len(str(name)) for name in (*names, *averages)))
        return _as_text(lines, summary, width, digits)
    report: dict[str, Any] = {
        name: dict(zip(_HEADINGS, map(float, values), strict=True))
        for name, *values in lines + summary
    }
    return report | {"accuracy": averages["accuracy"][0]} if is_accuracy else report


def _of_classes(predictions: checks.Predictions) -> tuple[np.ndarray, ConfusionCounts]:
    """The sorted classes, in the dtype in which they are shown, and their counts."""
    if (weights := predictions.weights) is None:
        classes, counts = counting.class_counts(predictions)
        in_true = counts.tp + counts.fn
    else:
        classes, true, pred = checks.encode_together(predictions)
        true, pred, size = true.astype(np.intp), pred.astype(np.intp), len(classes)
        counts = _from_sums(
            np.bincount(true, weights * (true == pred), size),
            np.bincount(pred, weights, size),
            np.bincount(true, weights, size),
        )
        in_true = np.bincount(true, minlength=size)
    # Counting forgets whether a class was 1, 1.0 or True. y_pred has a say only if it adds one.
    columns = [predictions.true] if in_true.all() else [predictions.true, predictions.pred]
    dtypes = [(own.values if isinstance(own, DictionaryEncoded) else own).dtype for own in columns]
    if all(dtype.kind in "biuf" for dtype in dtypes):
        classes = classes.astype(np.result_type(*dtypes))
    return classes, counts


def _of_columns(true: Any, pred: Any, weights: np.ndarray | None) -> _Totals:
    if weights is None:
        return _Totals.of(counting.indicator_counts(true, pred, None, axis=0))
    cells = (marks.nonzero() for marks in (counting.in_both(true, pred), pred, true))
    sums = (np.bincount(columns, weights[rows], true.shape[1]) * 1.0 for rows, columns in cells)
    return _Totals.of(_from_sums(*sums))


def _of_rows(true: Any, pred: Any, weights: np.ndarray | None) -> _Totals:
    totals = _Totals.of(counting.indicator_counts(true, pred, None, axis=1))
    return totals if weights is None else _Totals.of(_from_sums(*(n * weights for n in totals)))


def _from_sums(hits: np.ndarray, predicted: np.ndarray, actual: np.ndarray) -> ConfusionCounts:
    """No rate of the report reads the true negatives."""
    return ConfusionCounts(hits, predicted - hits, np.full(len(hits), np.nan), actual - hits)


def _names(
    classes: np.ndarray, chosen: np.ndarray | None, target_names: ArrayLike | None
) -> list[Any]:
    shown = classes if chosen is None else chosen
    if target_names is None:
        return list(map(str, shown))
    if isinstance(target_names, Mapping | KeysView | ValuesView):
        target_names = list(target_names)
    names = as_column(as_array(target_names, "target_names"), "target_names").tolist()
    if len(names) != len(shown):
        problem = f"target_names has {len(names)} names for {len(shown)} classes."
        if chosen is None:
            raise ValueError(f"{problem} If the rows lack some classes, list them all in labels.")
        warn(f"{problem} Lines that lack either are left out.", UserWarning)
    return names


def _as_text(lines: list[_Line], summary: list[_Line], width: int, digits: int) -> str:
    def written(name: object, *cells: object) -> str:
        return f"{name!s:>{width}} " + "".join(f" {cell:>9}" for cell in cells) + "\n"

    def rounded(line: _Line, only_f1: bool = False) -> str:
        name, *rates, support = line
        precision, recall, f1 = (f"{rate:.{digits}f}" for rate in rates)
        return written(name, *(("", "") if only_f1 else (precision, recall)), f1, support)

    averages = (rounded(line, only_f1=line[0] == "accuracy") for line in summary)
    return "\n".join([written("", *_HEADINGS), "".join(map(rounded, lines)), "".join(averages)])
