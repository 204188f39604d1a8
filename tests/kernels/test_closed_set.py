"""No input reaches a kernel that `fastroc compile` does not build.

`conftest.py` holds every test to that. This one tours the public API on purpose, and counts.
"""

import contextlib
import itertools
import logging
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastroc
from fastroc._engine.ids import MANY_ROWS
from fastroc._kernels import jit, store

SIZES = [60, 700, 40_000, 140_000]  # One for each route.
TYPES = "?bBhHiIqQefd"


def strided(array):
    return np.repeat(array, 2, axis=0)[::2]


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def unaligned(array):
    return np.frombuffer(b"." + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


def swapped(array):
    return array.astype(array.dtype.newbyteorder())


LAYOUTS = [
    np.asarray,
    strided,
    read_only,
    unaligned,
    swapped,
    lambda array: array[::-1].copy()[::-1],
]
CONTAINERS = [np.ndarray.tolist, pd.Series, pl.Series, pa.array]
SHAPES = [
    lambda s: s,
    np.sort,
    lambda s: s.round(-1),
    lambda s: s * (s > 80),
    lambda s: np.full_like(s, 1),
]


def ask_everything(ev):
    names = [name for name in dir(ev) if not name.startswith("_")]
    for name in names:
        if name.endswith("_curve"):
            getattr(ev, name)(drop_intermediate=True)
        if name not in ("log_loss", "brier_score", "normalized_entropy"):  # `to_dict` has them.
            getattr(ev, name)
    ev.to_dict(), ev.calibration(), ev.top(5), ev.top(share=[0.1, 0.5])
    if not ev.counts.weighted:
        with contextlib.suppress(ValueError):  # Too few rows may keep no such limit.
            ev.best("recall", at_least={"recall": 0.1}, confidence=0.9)
    ev.partial_auc(fpr=(0, 0.5)), ev.partial_auc(tpr=(0.5, 1)), ev.tpr_at(0.1), ev.best("recall")
    if ev.exact and not ev.counts.weighted:
        ev.roc_auc_interval()


def evaluate_both_ways(y, s, w):
    ask_everything(fastroc.evaluate(y, s, w))
    probabilities = np.asarray(s).clip(0, 1)
    ask_everything(fastroc.evaluate(y, probabilities, w, direction="lower"))


def accumulate(accumulator, *batch):
    accumulator.update(*batch)
    return accumulator.merge(accumulator).compute()


def weighted(function, **options):
    return lambda y, s, w: function(y, s, sample_weight=w, **options)


def each_metric(function, models):
    metrics = ["roc_auc", "average_precision", "ks", lambda ev: ev.roc_auc]
    return lambda y, s, w: [
        function(y, *[s] * models, metric, resamples=2, sample_weight=w) for metric in metrics
    ]


OF_SCORES = {
    **{
        name: weighted(getattr(fastroc, name))
        for name in [
            "roc_auc_score",
            "average_precision_score",
            "roc_curve",
            "precision_recall_curve",
            "det_curve",
            "confusion_matrix_at_thresholds",
        ]
    },
    "evaluate": evaluate_both_ways,
    "Accumulator": lambda *batch: [
        ask_everything(accumulate(fastroc.Accumulator(max_bins=bins), *batch)) for bins in (None, 9)
    ],
    "roc_auc_by_group": lambda y, s, w: fastroc.roc_auc_by_group(y, s, s, w),
    "delong_test": lambda y, s, w: fastroc.delong_test(y, s, s),
    "compare": lambda y, s, w: fastroc.compare(y, {"a": s, "b": y}),
    "delong_interval": lambda y, s, w: [
        fastroc.delong_interval(y, s, sample_weight=own, clusters=s) for own in (None, w)
    ],
    "delong_test_unpaired": lambda y, s, w: fastroc.delong_test_unpaired(
        *[fastroc.delong_interval(y, s, sample_weight=w)] * 2
    ),
    "evaluate_by_group": lambda y, s, w: [
        (slices.to_dict(threshold=50), next(iter(slices.values())))
        for slices in (fastroc.evaluate_by_group(y, s, {"y": y, "s": s}, own) for own in (None, w))
    ],
    "roc_auc_by_column": lambda y, s, w: [
        fastroc.roc_auc_by_column(y, columns, w, direction=["higher", "lower"])
        for columns in ({"s": s, "y": y}, np.column_stack([s, s]))
    ],
    "bootstrap": each_metric(fastroc.bootstrap, 1),
    "bootstrap_difference": each_metric(fastroc.bootstrap_difference, 2),
    "auc": lambda y, s, w: fastroc.auc(np.arange(len(s)), s),
}
OF_LABELS = {
    "jaccard_score": weighted(fastroc.jaccard_score, average="macro"),
    "cohen_kappa_score": weighted(fastroc.cohen_kappa_score),
    "multilabel_confusion_matrix": weighted(fastroc.multilabel_confusion_matrix),
    "classification_report": weighted(fastroc.classification_report),
    **{
        name: weighted(getattr(fastroc, name), average="macro")
        for name in [
            "precision_score",
            "recall_score",
            "f1_score",
            "specificity_score",
            "false_positive_rate",
            "precision_recall_fscore_support",
        ]
    },
    **{
        name: weighted(getattr(fastroc, name))
        for name in [
            "accuracy_score",
            "balanced_accuracy_score",
            "matthews_corrcoef",
            "confusion_matrix",
        ]
    },
    "fbeta_score": weighted(fastroc.fbeta_score, beta=2, average=None),
}
OF_PROBABILITIES = {
    "log_loss": weighted(fastroc.log_loss),
    "brier_score_loss": weighted(fastroc.brier_score_loss),
    "top_k_accuracy_score": weighted(fastroc.top_k_accuracy_score, k=1),
    "calibration_curve": lambda y, p, w: np.ndim(p) == 1 and fastroc.calibration_curve(y, p),
}
OF_MATRICES = {
    "OneVsRestAccumulator": lambda *batch: accumulate(
        fastroc.OneVsRestAccumulator(), *batch
    ).roc_auc(),
    "average_precision_score": weighted(fastroc.average_precision_score),
}


@pytest.fixture(autouse=True)
def compiles_only_the_set(caplog, monkeypatch):
    """Whatever is loaded or compiled here is a file that `compile` makes."""
    asked, load = [], store.load
    monkeypatch.setattr(store, "load", lambda name: asked.append(name) or load(name))
    with warnings.catch_warnings(action="ignore"), caplog.at_level(logging.INFO, "fastroc"):
        yield
    host = jit.machine_code.host_instruction_set()
    built = {own.file_name(each, host) for own in jit.KERNELS.values() for each in own.signatures}
    assert set(asked) <= built
    assert len(caplog.get_records("call")) <= len(asked) == len(set(asked))


def tour(rows):
    """(types, form) for labels, scores and weights. Every type meets every layout."""
    forms = LAYOUTS + CONTAINERS * (rows < 10_000)
    for index, (kind, form) in enumerate(itertools.product(TYPES, forms)):
        if rows < 10_000 or index % 5 == 0:
            others = TYPES[index % len(TYPES)], [None, *"fdNi", None][index % 7 % 6]
            yield kind, *others, form, SHAPES[index % len(SHAPES)]


def formed(form, array, kind):
    if kind in (None, "N"):
        return None
    return form(array.astype("f" if kind == "e" and form in CONTAINERS else kind))


def test_the_tour_has_every_public_function():
    functions = {name for name in fastroc.__all__ if name.islower() or "Accumulator" in name}
    assert functions - {"threads"} == {*OF_SCORES, *OF_LABELS, *OF_PROBABILITIES, *OF_MATRICES}


def test_the_set_stays_small():
    assert sum(len(kernel.signatures) for kernel in jit.KERNELS.values()) <= 185


@pytest.mark.parametrize("rows", SIZES)
def test_scores(rng, rows):
    for of_scores, of_labels, of_weights, form, shape in tour(rows):
        y = formed(form, np.arange(rows) % 2, of_labels)
        s = formed(form, shape(100 * rng.random(rows)), of_scores)
        w = formed(form, 1 + rng.random(rows), of_weights)
        for call in OF_SCORES.values():
            call(y, s, w)


@pytest.mark.parametrize("rows", SIZES)
def test_labels(rng, rows):
    for of_true, of_pred, of_weights, form, _ in tour(rows):
        w = formed(form, 1 + rng.random(rows), of_weights)
        for step, classes in ((1, 2), (1, 5), (25, 5)):
            true, pred = step * rng.integers(classes, size=(2, rows))
            for call in OF_LABELS.values():
                call(formed(form, true, of_true), formed(form, pred, of_pred), w)


@pytest.mark.parametrize("rows", [60, 140_000])
def test_probabilities(rng, rows):
    for kind, of_labels, of_weights, form, _ in tour(rows):
        w = formed(form, 1 + rng.random(rows), of_weights)
        for classes, shape in [(2, rows), (3, (rows, 3))][: 1 + (form in LAYOUTS)]:
            y = formed(form, np.arange(rows) % classes, of_labels.replace("?", "?b"[classes - 2]))
            for call in OF_PROBABILITIES.values():
                call(y, formed(form, rng.random(shape), kind), w)


@pytest.mark.parametrize("rows", [60, 30_000])
def test_matrices(rng, rows):
    ids = np.arange(rows) % 3
    for (kind, of_labels, of_weights, form, _), order in zip(tour(rows), itertools.cycle("CF")):
        form = form if form in LAYOUTS else np.asarray
        s = formed(form, (100 * rng.random((rows, 3))).copy(order), kind)
        w = formed(form, 1 + rng.random(rows), of_weights)
        marks = formed(form, np.eye(3)[ids], of_labels)
        for y in (formed(form, ids, of_labels.replace("?", "b")), marks):
            for call in OF_MATRICES.values():
                call(y, s, w)
        for average in ("micro", "samples", None):
            fastroc.roc_auc_score(marks, s, average=average, sample_weight=w)
            fastroc.f1_score(marks, marks, average=average, sample_weight=w)
    shares = rng.dirichlet(np.ones(3), rows)
    for kind, scheme in itertools.product("efd", ("ovr", "ovo")):
        fastroc.roc_auc_score(ids, strided(shares.astype(kind)), multi_class=scheme)


@pytest.mark.parametrize("rows", [700, 140_000])
def test_keys(rng, rows):
    y, s = np.arange(rows) % 2, rng.random(rows)
    for distinct in (7, rows):
        ids = rng.integers(2**62, size=distinct)[rng.integers(distinct, size=rows)]
        names = ids.astype(str)
        columns = [
            ids.astype(kind) for kind in [*"hiIqQfd", "M8[s]", "S3", "S8", "S12", "U3", "U4"]
        ]
        columns += [*map(strided, columns), names.astype(object), pd.Categorical(names)]
        columns += [pa.array(names), pl.Series(names), pl.Series(names, dtype=pl.Categorical)]
        for groups in columns:
            fastroc.roc_auc_by_group(y, s, groups)


def test_very_many_ids(rng):
    y, s, ids = np.arange(MANY_ROWS) % 2, rng.random(MANY_ROWS), 3 * rng.permutation(MANY_ROWS)
    for id_kind, kind in itertools.product("iq", "fd"):
        fastroc.roc_auc_by_group(y, s.astype(kind), strided(ids.astype(id_kind)))
        fastroc.roc_auc_by_group(y, strided(s), ids.astype(id_kind), strided(s.astype(kind) + 1))
