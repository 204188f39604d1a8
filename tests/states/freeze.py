"""One small object of every class that users pickle.

`python tests/states/freeze.py FOLDER` stores them as the importable fastroc makes them. A folder
stands for a release, so it is never written again.
"""

import pickle
import sys
from pathlib import Path

import numpy as np

import fastroc

ROW = np.arange(40)
Y, IDS, WEIGHTS = (ROW % 3 == 0).astype(int), ROW % 3, (ROW % 4 + 1) / 4
SCORES, RIVAL = (ROW * 7 % 19 + 6 * Y).astype(np.float32) / 32, ROW * 5 % 11 + 2 * Y
MATRIX = np.column_stack([SCORES, RIVAL / 16, ROW / 64])


def fed(acc, *batches):
    for batch in batches:
        acc.update(*batch)
    return acc


def printed(result):
    """As a user would store it: with the values that it caches."""
    repr(result)
    return result


def examples():
    ev = fastroc.evaluate(Y, SCORES)
    bounded = fed(fastroc.Accumulator(max_bins=8), (Y, SCORES))
    one_vs_rest = fed(fastroc.OneVsRestAccumulator(), (IDS, MATRIX))
    bounded_labels = fed(fastroc.OneVsRestAccumulator(max_bins=8), (np.eye(3)[IDS], MATRIX))
    per_class = bounded_labels.compute()
    printed(per_class.micro)
    words = np.where(Y, "spam", "ham")
    long_batch = np.tile(words, 1000), np.tile(SCORES, 1000)  # Enough to be held as counts.
    return {
        "accumulator_exact": fed(fastroc.Accumulator(), (Y, SCORES)),
        "accumulator_counted": fed(fastroc.Accumulator("spam"), long_batch, (words, RIVAL / 16)),
        "accumulator_bounded": bounded,
        "accumulator_weighted": fed(fastroc.Accumulator(), (Y, SCORES, WEIGHTS)),
        "accumulator_one_vs_rest": one_vs_rest,
        "accumulator_one_vs_rest_bounded": bounded_labels,
        "evaluation_exact": printed(ev),
        "evaluation_weighted": fastroc.evaluate(Y, SCORES, WEIGHTS),
        "evaluation_binned": bounded.compute(),
        "one_vs_rest_evaluation": one_vs_rest.compute(),
        "one_vs_rest_evaluation_binned": per_class,
        "confusion": ev.at(0.5),
        "confusion_best": ev.best("f1"),
        "confusion_arrays": ev.at([0.25, 0.5]),
        "interval": ev.roc_auc_interval(),
        "interval_arrays": ev.at([0.25, 0.5]).interval("recall"),
        "paired_test": fastroc.delong_test(Y, SCORES, RIVAL),
        "comparison": printed(fastroc.compare(Y, {"new": SCORES, "old": RIVAL, "row": ROW})),
        "group_aucs": fastroc.roc_auc_by_group(Y, SCORES, np.array(["a", "b"])[ROW % 2]),
        "roc_curve": ev.roc_curve(),
        "precision_recall_curve": ev.precision_recall_curve(),
        "det_curve": ev.det_curve(),
    }


if __name__ == "__main__":
    for name, example in examples().items():
        with Path(sys.argv[1], f"{name}.pkl").open("xb") as file:
            pickle.dump(example, file, protocol=4)
