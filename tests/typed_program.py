"""A user's program for `mypy --strict`, which also fails on an ignore that is not needed."""

from typing import assert_type

import numpy as np
from numpy.typing import NDArray

import fastroc

y, s = [0, 0, 1, 1], np.array([0.1, 0.6, 0.4, 0.8])
ev = fastroc.evaluate(y, s)


class Sparse:
    """As in SciPy, it has a shape but no `__array__`."""

    shape = (4, 2)


def area() -> float:
    return fastroc.roc_auc_score(y, s)


def low(interval: fastroc.Interval[float]) -> float:
    return interval.low


def bare(confusion: fastroc.Confusion) -> object:
    return confusion.recall


def accepted() -> None:
    assert_type(fastroc.average_precision_score(y, s, average="micro"), float)
    assert_type(fastroc.f1_score(y, y), float)
    assert_type(fastroc.f1_score(Sparse(), Sparse(), average="samples"), float)
    assert_type(fastroc.fbeta_score(y, y, beta=2, zero_division=0), float)
    assert_type(fastroc.recall_score(["a"], ["b"], average=None), NDArray[np.float64])
    assert_type(fastroc.precision_recall_fscore_support(y, y, average="macro")[0], float)
    assert_type(fastroc.jaccard_score(y, y, average=None), NDArray[np.float64])
    assert_type(fastroc.classification_report(y, y, digits=3), str)
    fastroc.classification_report(y, y, output_dict=True)["macro avg"]["recall"]
    assert_type(ev.at(0.5).recall, float)
    assert_type(ev.at(np.float32(0.5)).recall, float)
    assert_type(ev.at([0.5]).recall, np.ndarray)
    assert_type(ev.at(s).interval("recall").low, np.ndarray)
    assert_type(ev.best(lambda c: c.tp - c.fp).threshold, float)
    assert_type(ev.top(10).lift, float)
    assert_type(ev.top(share=[0.1]).ppv, np.ndarray)
    assert_type(ev.calibration().expected_error, float)
    assert_type(ev.tpr_at(0.1), float)
    assert_type(ev.tpr_at([0.1]), NDArray[np.float64])
    assert_type(ev.roc_auc_interval().low, float)
    assert_type(fastroc.bootstrap(y, s, lambda ev: ev.tpr_at(0.1)).low, float)
    band = fastroc.bootstrap(y, s, lambda ev: ev.tpr_at([0.1]), direction="lower")
    assert_type(band.low, NDArray[np.float64])
    assert_type(fastroc.evaluate_by_group(y, s, {"a": y, "b": y})[0, 1], fastroc.Evaluation)
    assert_type(fastroc.delong_test(y, s, s).difference.low, float)


def rejected() -> None:
    fastroc.roc_auc_score(y, s, average="marco")  # type: ignore[call-overload]
    fastroc.f1_score(y, y, average="marco")  # type: ignore[call-overload]
    fastroc.f1_score(y, y, weights=s)  # type: ignore[call-overload]
    fastroc.evaluate(y, s, direction="low")  # type: ignore[arg-type]
    fastroc.evaluate(y, 0.5)  # type: ignore[arg-type]
    fastroc.bootstrap(y, s, "auc")  # type: ignore[call-overload]
    ev.at(0.5).interval("f1")  # type: ignore[arg-type]
