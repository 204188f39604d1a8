"""Counts of true against predicted labels. Without weights, each row counts as 1."""

from typing import TypeVar

import numpy as np

from fastroc._kernels.jit import kernel
from fastroc._kernels.signatures import Choice, Count, In, Out2D

Truth = TypeVar("Truth", np.bool_, np.uint8, np.int32, np.int64, np.float32, np.float64)
Guess = TypeVar("Guess", np.bool_, np.uint8, np.int32, np.int64, np.float32, np.float64)


def _whole_without_weights(choice: Choice) -> bool:
    return not choice[None] or choice[Count] is np.int64


@kernel(where=lambda choice: choice[Guess] in (choice[Truth], np.bool_))
def count_ones(true: In[Truth], pred: In[Guess]) -> tuple[int, int, int, bool]:
    """The ones of `true`, of `pred` and of both, and whether every other label is 0."""
    true_ones = pred_ones = both = zeros = 0
    for row in range(len(true)):
        is_true, is_pred = true[row] == 1, pred[row] == 1
        true_ones += is_true
        pred_ones += is_pred
        both += is_true & is_pred
        zeros += (true[row] == 0) + (pred[row] == 0)
    return true_ones, pred_ones, both, true_ones + pred_ones + zeros == 2 * len(true)


@kernel(where=_whole_without_weights)
def count_cells(
    true: In[np.int64], pred: In[np.int64], weights: In[Count] | None, cells: Out2D[Count]
) -> None:
    for row in range(len(true)):
        cells[np.uint64(true[row]), np.uint64(pred[row])] += 1 if weights is None else weights[row]


@kernel(where=_whole_without_weights)
def count_classes(
    true: In[np.int64], pred: In[np.int64], weights: In[Count] | None, counts: Out2D[Count]
) -> None:
    """Fill a row for each class with its false negatives, true positives and false positives."""
    for row in range(len(true)):
        weight = 1 if weights is None else weights[row]
        actual, guess = np.uint64(true[row]), np.uint64(pred[row])
        counts[actual, np.uint64(actual == guess)] += weight
        counts[guess, 2] += weight * (actual != guess)
