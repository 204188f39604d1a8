"""Passes over cumulative counts, highest threshold first."""

import numpy as np

from fastroc._kernels.jit import kernel


@kernel
def mark_bends(tps: np.ndarray, fps: np.ndarray, keep: np.ndarray) -> None:
    """Mark the inner points whose steps in and out differ. `keep[0]` is for point 1."""
    for i in range(len(keep)):
        keep[i] = (tps[i + 1] - tps[i] != tps[i + 2] - tps[i + 1]) | (
            fps[i + 1] - fps[i] != fps[i + 2] - fps[i + 1]
        )


@kernel
def compress(keep: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    """`out[:] = values[keep]`. Writing every value and stepping on only if kept needs no branch."""
    row = place = np.uint64(0)
    while place < np.uint64(len(out)):
        out[place] = values[row]
        place += np.uint64(keep[row])
        row += np.uint64(1)


@kernel
def shares(counts: np.ndarray, out: np.ndarray, total: float) -> None:
    for i in range(len(counts)):
        out[i] = counts[i] / total


# The next two reverse the order themselves, as a loop over a reversed view does not vectorise.
# An unsigned index spares the test for a negative one.


@kernel
def reversed_shares(counts: np.ndarray, out: np.ndarray, total: float, of_rest: bool) -> None:
    """The share of `total` that each count is, or that it leaves."""
    for i in range(len(counts)):
        count = counts[np.uint64(len(counts) - 1 - i)]
        out[i] = (total - count if of_rest else count) / total


@kernel
def reversed_precisions(tps: np.ndarray, fps: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(tps)):
        point = np.uint64(len(tps) - 1 - i)
        out[i] = tps[point] / (tps[point] + fps[point])


@kernel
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


@kernel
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
