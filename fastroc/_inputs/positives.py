"""Which class is positive, by the rule of each metric, and which rows have it.

A rule takes the sorted classes and `pos_label`, and returns the positive class. Every rule makes
1 the positive of {0, 1} and {-1, 1}, so those labels take one compiled pass and no rule.
"""

import functools
import numbers
import operator
import reprlib
from collections.abc import Callable
from typing import Any

import numpy as np

from fastroc._inputs.arrays import KERNEL_DTYPES
from fastroc._inputs.classes import encode_labels
from fastroc._inputs.errors import refuse_first
from fastroc._inputs.factorize import DictionaryEncoded
from fastroc._kernels.checks import SAW_MINUS_ONE, SAW_ZERO, mark_ones
from fastroc._threads import ROWS_PER_THREAD, map_contiguous

Rule = Callable[[list[Any], Any], Any]

# With these, labels in {0, 1} or {-1, 1} need no rule.
DEFAULT_POS_LABELS = (None, 1)
# The negative class, by which values `mark_ones` saw beside 1.
NEGATIVE_OF_FLAGS = {0: None, SAW_ZERO: 0, SAW_MINUS_ONE: -1}
# The type in which `mark_ones` reads each type of label. No other value becomes 0, 1 or -1.
LABEL_DTYPES = {
    own: np.dtype({"?": "B", "h": "i", "H": "i", "I": "q", "L": "d", "Q": "d"}.get(own.char, own))
    for own in KERNEL_DTYPES
}
_FEW_STRINGS = 4096


class TooManyClassesError(ValueError):
    """Binary labels were expected."""


def one_against_rest(classes: list[Any], pos_label: Any) -> Any:
    """The rule of scikit-learn's curves: `pos_label` against any number of other classes."""
    if pos_label is not None:
        return pos_label
    if set(classes) <= {0, 1} or set(classes) <= {-1, 1}:
        return 1
    raise ValueError(
        f"y_true has the labels {reprlib.repr(classes)}. Name the positive one with pos_label, "
        "or use bool, {0, 1} or {-1, 1}."
    )


def one_against_another(classes: list[Any], pos_label: Any) -> Any:
    """The rule of `det_curve`, which takes no third class."""
    if len(classes) > 2:
        raise TooManyClassesError
    return one_against_rest(classes, pos_label)


def named_of_two(classes: list[Any], pos_label: Any) -> Any:
    """fastroc's own rule: two classes at most, and nothing is guessed."""
    if pos_label is not None and len(classes) == 2 and pos_label not in classes:
        raise ValueError(f"pos_label={pos_label!r} is not a label of y_true. Use one of {classes}.")
    return one_against_another(classes, pos_label)


def greater_of_two(classes: list[Any], pos_label: Any) -> Any:
    """The rule of `roc_auc_score`: the greater label, unless `pos_label` names one."""
    return named_of_two(classes, classes[-1] if pos_label is None else pos_label)


def named_of_predicted(classes: list[Any], pos_label: Any) -> Any:
    """The rule of `average="binary"`: `pos_label`, which may be absent beside a single class."""
    if len(classes) > 2:
        raise ValueError(
            f"The labels are multiclass, {reprlib.repr(classes)}, but average='binary'. "
            "Choose average='micro', 'macro', 'weighted' or None."
        )
    if pos_label not in classes and (
        len(classes) == 2 or not isinstance(pos_label, int | str | numbers.Real | np.bool_)
    ):
        raise ValueError(f"pos_label={pos_label!r} is not a valid label. Use one of {classes}.")
    return pos_label


def find_positives(
    labels: np.ndarray | DictionaryEncoded, pos_label: Any, rule: Rule
) -> tuple[np.ndarray, Any]:
    """A bool for each of the flat labels, and the negative class (None if no row has it)."""
    if pos_label in DEFAULT_POS_LABELS and isinstance(labels, np.ndarray):
        if labels.dtype.kind == "b":
            return labels, 0
        if labels.dtype in KERNEL_DTYPES:
            positive = np.empty(len(labels), np.bool_)
            flags = mark_all_ones(labels, positive)
            if flags in NEGATIVE_OF_FLAGS:
                return positive, NEGATIVE_OF_FLAGS[flags]
    if rows_of := _two_classes(labels):
        first, second = sorted(rows_of)
        chosen = rule([first, second], pos_label)
        if chosen in (first, second):
            return (rows_of[first], second) if chosen == first else (rows_of[second], first)
    distinct, codes = encode_labels(labels)
    classes = distinct.tolist()
    try:
        chosen = rule(classes, pos_label)
    except TooManyClassesError:
        _refuse_third_class(distinct, codes)
    negative = next((label for label in classes if label != chosen), None)
    return codes == (classes.index(chosen) if chosen in classes else len(classes)), negative


def _two_classes(labels: np.ndarray | DictionaryEncoded) -> dict[Any, np.ndarray] | None:
    """The rows of two classes of whole numbers or text, where comparing beats `encode_labels`."""
    if isinstance(labels, DictionaryEncoded):
        return _two_encoded_words(labels)
    if len(labels) == 0:
        return None
    kind, few, first = labels.dtype.kind, len(labels) < _FEW_STRINGS, labels.item(0)
    if kind == "O":  # Rows that share their objects are quicker to factorize by address.
        if type(first) is not str or not (few or len(set(map(id, labels[:16]))) > 2):
            return None
    elif kind not in ("Uiub" if few else "iub"):
        return None
    try:
        is_first = labels == labels[:1]
        row = is_first.argmin()
        if row == 0 or type(other := labels.item(row)) is not type(first):
            return None
        is_other = labels == labels[row : row + 1]
    except TypeError, ValueError:  # Some objects, such as the NA of pandas, have no truth.
        return None
    complete = np.count_nonzero(is_first) + np.count_nonzero(is_other) == len(labels)
    return {first: is_first, other: is_other} if complete else None


def _two_encoded_words(labels: DictionaryEncoded) -> dict[Any, np.ndarray] | None:
    words = labels.values[:3].tolist()
    if list(map(type, words)) != [str, str] or words[0] == words[1]:
        return None
    is_second = labels.codes != 0
    has_both = 0 < np.count_nonzero(is_second) < len(is_second)
    return {words[0]: ~is_second, words[1]: is_second} if has_both else None


def mark_all_ones(labels: np.ndarray, positive: np.ndarray) -> int:
    """`mark_ones`, on several threads where that pays."""
    dtype = LABEL_DTYPES[labels.dtype]
    if len(labels) < ROWS_PER_THREAD:
        return mark_ones(np.ascontiguousarray(labels, dtype), positive)
    flags = map_contiguous(lambda rows, own: mark_ones(own, positive[rows]), (labels, dtype))
    return functools.reduce(operator.or_, flags)


def _refuse_third_class(classes: np.ndarray, codes: np.ndarray) -> None:
    others = codes != codes[0]
    third = others & (codes != codes[np.argmax(others)])
    remedy = (
        f"Binary labels are needed, and these are {reprlib.repr(classes.tolist())}. "
        "For one class against the rest, pass y_true == label."
    )
    refuse_first("y_true", classes[codes], third, "a third class ({})", remedy)
