"""Input that comes in partitions, each checked on its own, and refused as one whole."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastroc._inputs.arrays import check_not_empty
from fastroc._inputs.classes import encode_labels
from fastroc._inputs.errors import BadValueError
from fastroc._inputs.numbers import check_weights
from fastroc._inputs.positives import Rule, find_positives


class Outcome(NamedTuple):
    """What came of some rows. An error is kept as the value until the rows before are counted."""

    first_partition: int
    rows: int
    value: Any


def attempt(work: Callable[..., Any], index: int, partition: Sequence[Any], *args: Any) -> Outcome:
    """`work(partition, *args)`, where a partition is labels, scores and perhaps weights."""
    try:
        if len(lengths := {len(column) for column in partition}) > 1:
            raise ValueError(
                f"the arguments have {' and '.join(map(str, sorted(lengths)))} rows. Take them "
                "from one frame, or pass arrays whose chunk sizes are known."
            )
        value = work(partition, *args)
    except BadValueError as error:
        value = error
    except ValueError as error:
        value = ValueError(f"In partition {index}: {error}")
    return Outcome(index, len(partition[0]), value)


def attempt_merge(total: Any, outcomes: Sequence[Outcome]) -> Outcome:
    """Merge the accumulators of neighbouring partitions into `total`."""
    start = outcomes[0].first_partition, sum(outcome.rows for outcome in outcomes)
    try:
        values_of(outcomes)
    except ValueError as error:
        return Outcome(*start, error)
    for first_partition, _, accumulator in outcomes:
        try:
            total.merge(accumulator)
        except ValueError as error:
            return Outcome(*start, ValueError(f"From partition {first_partition} on: {error}"))
    return Outcome(*start, total)


def values_of(outcomes: Sequence[Outcome]) -> list[Any]:
    """Raises the first error, with its position counted from the first row of them all."""
    before = 0
    for _, rows, value in outcomes:
        if isinstance(value, BadValueError):
            raise value.among(range(before, before + rows))
        if isinstance(value, ValueError):
            raise value
        before += rows
    return [outcome.value for outcome in outcomes]


def check_some_rows_count(rows: int, rows_with_weight: int) -> None:
    check_not_empty(rows)
    if rows_with_weight == 0:
        check_weights(np.zeros(1))  # It words the error.


def first_of_each_class(labels: Any) -> dict[int, Any]:
    """Row -> label. These rows stand for all the partition's labels in `positive_class`."""
    classes, codes = encode_labels(labels)
    return {int(np.argmax(codes == code)): label for code, label in enumerate(classes.tolist())}


def positive_class(
    firsts: Sequence[dict[int, Any]], lengths: Sequence[int], pos_label: Any, rule: Rule
) -> Any:
    """The class that `rule` picks from the labels of all partitions together."""
    starts = np.cumsum([0, *lengths[:-1]]).tolist()
    found = {
        start + row: first[row]
        for start, first in zip(starts, firsts, strict=True)
        for row in sorted(first)
    }
    labels = np.array(list(found.values()), dtype=object)
    try:
        find_positives(labels, pos_label, rule)
    except BadValueError as error:
        raise error.among(list(found)) from None
    return rule(sorted(set(labels)), pos_label)
