"""Labels or group keys of any kind, as sorted distinct values and an index for each row."""

import numbers
import operator
from decimal import Decimal
from typing import Any

import numpy as np

from fastroc._inputs.arrays import (
    FILL_OR_DROP,
    as_array,
    as_array_or_encoded,
    as_column,
    is_missing,
)
from fastroc._inputs.errors import BadValueError
from fastroc._inputs.factorize import (
    FEW_TO_FACTORIZE,
    DictionaryEncoded,
    dictionary_encode,
    factorize_objects,
    look_up,
)

NOT_A_LABEL = "Labels name classes: check the order of the arguments, or apply a threshold."
_REAL = numbers.Real | np.bool_
_MISSING = "a missing value ({})"


def encode(values: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    """`(distinct, codes)` of one column, with `distinct[codes]` equal to it. None may be missing.

    The codes are integers of any width, and may share memory with `values`.
    """
    column = as_array_or_encoded(values, name)
    if isinstance(column, DictionaryEncoded):
        used, codes = dictionary_encode(column.codes)
        few = column.values[used]
    else:
        few, codes = dictionary_encode(as_column(column, name))
    if few.dtype.kind in "OT":
        distinct, ranks = _rank_objects(few, codes, name)
    elif len(few) >= FEW_TO_FACTORIZE and few.dtype.kind in "iu" and (few[1:] > few[:-1]).all():
        return few.copy(), codes
    else:
        if few.dtype.kind not in "biuUS":
            _refuse_any(name, few, codes, few != few, _MISSING, FILL_OR_DROP)
        distinct, ranks = _rank_values(few)
    if len(codes) < FEW_TO_FACTORIZE:
        return distinct, ranks[codes]
    if (ranks == np.arange(len(ranks))).all():
        return distinct, codes
    return distinct, look_up(ranks.astype(np.min_scalar_type(len(distinct))), codes)


def encode_labels(values: Any, name: str = "y_true") -> tuple[np.ndarray, np.ndarray]:
    """`encode` for class labels, which may not be fractions."""
    classes, codes = encode(values, name)
    if classes.dtype.kind == "c":
        raise ValueError(f"{name} has complex numbers. {NOT_A_LABEL}")
    if classes.dtype.kind == "f":
        soft = ~np.isfinite(classes) | (classes != np.floor(classes))
    elif classes.dtype.kind == "O" and len(classes) and not isinstance(classes[0], str):
        soft = np.array([_is_fraction(label) for label in classes])
    else:
        return classes, codes
    _refuse_any(name, classes, codes, soft, "a continuous value ({})", NOT_A_LABEL)
    return classes, codes


def places_among(classes: list[Any], labels: list[Any]) -> np.ndarray:
    """The index of each label in `classes`, or `len(classes)` if it is not there."""
    absent = len(classes)
    places = dict(zip(classes, range(absent), strict=True))
    return np.array([places.get(label, absent) for label in labels], np.uint32)


def _rank_values(few: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted distinct values, and the place of each of `few` among them."""
    if len(few) >= FEW_TO_FACTORIZE:
        return np.unique(few, return_inverse=True)
    if few.dtype.kind == "b":  # Any byte but 0 can stand for True, and the search reads bytes.
        few = few.view(np.uint8) != 0
    ordered = np.sort(few)  # On so few, np.unique's own steps cost twice as much as these.
    distinct = np.concatenate((ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]))
    return distinct, distinct.searchsorted(few)


def _rank_objects(few: np.ndarray, codes: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
    """`_rank_values` by Python's own order. Numbers come back in a numeric type."""
    objects = few.tolist()
    is_text = len(objects) >= FEW_TO_FACTORIZE and set(map(type, objects)) == {str}
    # Their library may have sorted them.
    if is_text and all(map(operator.lt, objects, objects[1:], strict=False)):
        return few.astype(object), np.arange(len(few))
    try:
        objects, merged = factorize_objects(objects)
    except TypeError as error:
        raise ValueError(f"{name} must hold one number or string a row; {error}.") from error
    kinds = set(map(type, objects))
    if kinds != {str}:
        missing = np.array([is_missing(value) for value in objects], dtype=bool)
        _refuse_any(name, few, codes, missing[merged], _MISSING, FILL_OR_DROP)
    try:
        order = sorted(range(len(objects)), key=objects.__getitem__)
    except TypeError as error:
        raise ValueError(f"{name} mixes kinds of value, such as text and numbers.") from error
    ordered, ranks = [objects[index] for index in order], np.array(order, np.intp).argsort()
    if all(issubclass(kind, _REAL) for kind in kinds):
        return as_array(ordered, name), ranks[merged]
    return np.fromiter(ordered, object, len(ordered)), ranks[merged]


def _is_fraction(label: Any) -> bool:
    return isinstance(label, numbers.Real | Decimal) and (
        abs(label) == np.inf or label != int(label)  # type: ignore[arg-type]
    )


def _refuse_any(
    name: str, values: np.ndarray, codes: np.ndarray, bad: np.ndarray, problem: str, remedy: str
) -> None:
    """Raise for the first row whose value is bad, if there is one."""
    if bad.any():
        row = int(np.argmax(bad[codes]))
        value = values[codes[row]]
        shown = value.item() if isinstance(value, np.number) and value.dtype.kind == "f" else value
        raise BadValueError(name, problem.format(repr(shown)), row, remedy)
