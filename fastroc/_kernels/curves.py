"""Passes over cumulative counts, highest threshold first."""

import numpy as np

from fastroc._kernels.jit import lean_kernel

Columns = tuple[np.ndarray, ...]
Rates = np.ndarray  # to be filled
Totals = tuple[float, float]  # positives, negatives


@lean_kernel
def mark_bends(tps: np.ndarray, fps: np.ndarray, keep: np.ndarray) -> None:
    """Mark the inner points whose steps in and out differ. `keep[0]` is for point 1."""
    for i in range(len(keep)):
        keep[i] = (tps[i + 1] - tps[i] != tps[i + 2] - tps[i + 1]) | (
            fps[i + 1] - fps[i] != fps[i + 2] - fps[i + 1]
        )


@lean_kernel
def compress(keep: np.ndarray, columns: Columns, out: Columns) -> None:
    """`column[keep]` of all three. Writing every row, and stepping on if kept, needs no branch."""
    row = place = np.uint64(0)
    while place < np.uint64(len(out[0])):
        out[0][place], out[1][place] = columns[0][row], columns[1][row]
        out[2][place] = columns[2][row]
        place += np.uint64(keep[row])
        row += np.uint64(1)


@lean_kernel
def roc_rates(tps: np.ndarray, fps: np.ndarray, totals: Totals, fpr: Rates, tpr: Rates) -> None:
    for i in range(len(tps)):
        fpr[i], tpr[i] = fps[i] / totals[1], tps[i] / totals[0]


# The next two reverse the order themselves, as a loop over a reversed view does not vectorise.
# An unsigned index spares the test for a negative one.


@lean_kernel
def det_rates(tps: np.ndarray, fps: np.ndarray, totals: Totals, fpr: Rates, fnr: Rates) -> None:
    for i in range(len(tps)):
        point = np.uint64(len(tps) - 1 - i)
        fpr[i], fnr[i] = fps[point] / totals[1], (totals[0] - tps[point]) / totals[0]


@lean_kernel
def precision_recall_rates(
    tps: np.ndarray, fps: np.ndarray, totals: Totals, precision: Rates, recall: Rates
) -> None:
    for i in range(len(tps)):
        point = np.uint64(len(tps) - 1 - i)
        precision[i], recall[i] = tps[point] / (tps[point] + fps[point]), tps[point] / totals[0]


@lean_kernel
def split_strip(xs: np.ndarray, ys: np.ndarray, low: float, high: float) -> tuple[float, float]:
    """The areas under and over the curve from (0, 0) to (1, 1), for x from `low` to `high`."""
    under = over = left = bottom = 0.0
    for i in range(len(xs)):
        right, top = xs[i] / xs[-1], ys[i] / ys[-1]
        start, stop = min(max(low, left), right), max(min(high, right), left)
        # How far along the segment the middle of its part in the strip lies.
        middle = ((start - left) + (stop - left)) / max(2 * (right - left), 1e-300)
        height = bottom + (top - bottom) * middle
        under += (stop - start) * height
        over += (stop - start) * (1 - height)
        if right >= high:
            break
        left, bottom = right, top
    return under, over


@lean_kernel
def placement_squares(tps: np.ndarray, fps: np.ndarray, auc: float) -> tuple[float, float]:
    """Summed squared distances from `auc` of the positives' and the negatives' placements.

    A row's placement is the share of its pairs that are in the right order, ties counting half.
    """
    twice_positives, twice_negatives = 2.0 * tps[-1], 2.0 * fps[-1]
    of_positives = of_negatives = 0.0
    tp = fp = 0
    for i in range(len(tps)):
        of_positives += (tps[i] - tp) * (fps[i] + fp - (1 - auc) * twice_negatives) ** 2
        of_negatives += (fps[i] - fp) * (tps[i] + tp - auc * twice_positives) ** 2
        tp, fp = tps[i], fps[i]
    return of_positives / twice_negatives**2, of_negatives / twice_positives**2
