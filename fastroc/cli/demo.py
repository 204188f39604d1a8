"""`fastroc demo`: simulated predictions, their AUC and ROC curve, and the time that takes."""

import statistics
import time
from collections.abc import Callable

import numpy as np

import fastroc
from fastroc._threads import thread_count

_REPEATS = 3


def run(rows: int) -> None:
    print(f"Simulating {rows:,} predictions with float32 scores.\n", flush=True)
    y_true, y_score = simulate(rows)

    auc, *auc_times = _timed(lambda: fastroc.roc_auc_score(y_true, y_score))
    print(f"AUC  {auc:.6f}\n", flush=True)

    (fpr, tpr, thresholds), *curve_times = _timed(lambda: fastroc.roc_curve(y_true, y_score))
    print(f"Some of the ROC curve's {len(fpr):,} points\n  FPR     TPR     threshold")
    for point in np.unique(np.searchsorted(fpr, [0.001, 0.01, 0.1, 0.25, 0.5], side="right") - 1):
        print(f"  {fpr[point]:.4f}  {tpr[point]:.4f}  {np.float32(thresholds[point])!s}")

    print(f"\nTime (threads: {thread_count()})  first call  later calls")
    for name, (first, later) in [("roc_auc_score", auc_times), ("roc_curve", curve_times)]:
        print(f"  {name:<14}{first * 1e3:>10,.1f} ms{later * 1e3:>10,.1f} ms")
    print(
        "A first call includes compiling the kernels, or loading them from disk.\n"
        f"Later calls (median of {_REPEATS}) do all the work again, input checks included."
    )


def simulate(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """A quarter of the rows positive, with normal scores whose means are 1.5 apart."""
    rng = np.random.default_rng(0)
    y_true = rng.integers(4, size=rows, dtype=np.uint8) == 0
    y_true[:2] = False, True  # Both classes, however few the rows.
    y_score = rng.standard_normal(rows, dtype=np.float32)
    y_score += y_true * np.float32(1.5)
    return y_true, y_score


def _timed[Result](call: Callable[[], Result]) -> tuple[Result, float, float]:
    """The result, and the seconds of the first call and of a typical later one."""
    seconds = []
    for _ in range(1 + _REPEATS):
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
    return result, seconds[0], statistics.median(seconds[1:])
