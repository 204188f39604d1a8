"""Counts of true against predicted labels. Without weights, each row counts as 1."""

import numpy as np

from fastroc._kernels.jit import kernel


@kernel
def tally_ones(true: np.ndarray, pred: np.ndarray) -> tuple[int, int, int, bool]:
    """The ones of `true`, of `pred` and of both, and whether every other label is 0."""
    true_ones = pred_ones = both = zeros = 0
    for row in range(len(true)):
        is_true, is_pred = true[row] == 1, pred[row] == 1
        true_ones += is_true
        pred_ones += is_pred
        both += is_true & is_pred
        zeros += (true[row] == 0) + (pred[row] == 0)
    return true_ones, pred_ones, both, true_ones + pred_ones + zeros == 2 * len(true)


@kernel
def tally_cells(
    true: np.ndarray, pred: np.ndarray, weights: np.ndarray | None, cells: np.ndarray
) -> None:
    for row in range(len(true)):
        cells[np.uint64(true[row]), np.uint64(pred[row])] += 1 if weights is None else weights[row]


@kernel
def tally_classes(
    true: np.ndarray, pred: np.ndarray, weights: np.ndarray | None, counts: np.ndarray
) -> None:
    """Fill a row for each class with its false negatives, true positives and false positives."""
    for row in range(len(true)):
        weight = 1 if weights is None else weights[row]
        actual, guess = np.uint64(true[row]), np.uint64(pred[row])
        counts[actual, np.uint64(actual == guess)] += weight
        counts[guess, 2] += weight * (actual != guess)
