"""The table of rivals: each library's fastest call for each task.

A call takes the library's module, and data that is already in the library's preferred container.
"""

import importlib
import importlib.util
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from benchmarks import references, review
from benchmarks.data import (
    Data,
    as_given,
    as_polars,
    as_polars_float64,
    as_polars_frame,
    as_tensors,
)

Call = Callable[[Any, Data], Any]

YARDSTICKS = ("np.sort", "plain delong_test")  # They do other work, so are not checked.
RESAMPLES = 1000


class Library(NamedTuple):
    module: str
    container: Callable[[Data], Data] = as_given


LIBRARIES = {
    "fastroc": Library("fastroc"),
    "scikit-learn": Library("sklearn.metrics"),
    "scors": Library("scors"),
    "rapidstats": Library("rapidstats", as_polars_float64),
    "torchmetrics": Library("torchmetrics.functional.classification", as_tensors),
    "torcheval": Library("torcheval.metrics.functional", as_tensors),
    "polars": Library("polars", as_polars),
    "pauc": Library("pauc"),
    "numpy": Library("numpy"),
    "rapidstats, NumPy and Polars": Library("rapidstats", as_polars_frame),
    "plain delong_test": Library("fastroc"),
    "np.sort": Library("numpy"),
}


def _stream(accumulator: Any, d: Data) -> float:
    for y, s in d.batches:
        accumulator.update(y, s)
    return accumulator.compute().roc_auc


def _torch_stream(module: str, d: Data, **options: Any) -> float:
    metric = importlib.import_module(module).BinaryAUROC(**options)
    for y, s in d.batches:
        metric.update(s, y)
    return metric.compute()


def _collect(metrics: Any, d: Data) -> dict[str, Any]:
    for y, s in d.batches:
        metrics.update(s, y)
    return metrics.compute()


def _binary_metrics(m: Any, d: Data) -> tuple[float, ...]:
    floor = {"precision": references.MIN_PRECISION}
    questions = {
        "auc": "roc_auc",
        "ap": "average_precision",
        "f1": lambda ev: ev.at(0.5).f1,
        "recall": lambda ev: ev.best("recall", at_least=floor).recall,
    }
    ours = importlib.import_module("fastroc.integrations.torchmetrics")
    return tuple(_collect(ours.BinaryMetrics(questions), d).values())


def _torch_collection(m: Any, d: Data) -> tuple[float, ...]:
    """Its compute groups let the three curve metrics share one copy of the rows."""
    host = importlib.import_module("torchmetrics")
    classes, options = host.classification, {"validate_args": False}
    metrics = {
        "auc": classes.BinaryAUROC(**options),
        "ap": classes.BinaryAveragePrecision(**options),
        "f1": classes.BinaryF1Score(**options),
        "recall": classes.BinaryRecallAtFixedPrecision(references.MIN_PRECISION, **options),
    }
    values = _collect(host.MetricCollection(metrics), d)
    return values["auc"], values["ap"], values["f1"], values["recall"][0]


def _summary(m: Any, d: Data) -> tuple[float, ...]:
    ev = m.evaluate(d.y, d.s, sample_weight=d.w, pos_label=d.pos_label)
    return ev.roc_auc, ev.average_precision, ev.ks, ev.best("f1").f1


def _torch_summary(m: Any, d: Data) -> tuple[float, ...]:
    """All four from one ROC curve, so that it too sorts once."""
    fpr, tpr = (rate.double() for rate in m.binary_roc(d.s, d.y, validate_args=False)[:2])
    positives = d.y.sum().item()
    tp, fp = tpr[1:] * positives, fpr[1:] * (len(d.y) - positives)
    auc, precision = (fpr.diff() * (tpr[1:] + tpr[:-1])).sum() / 2, tpr.diff() @ (tp / (tp + fp))
    return auc, precision, (tpr - fpr).abs().max(), (2 * tp / (tp + fp + positives)).max()


def _bootstrap(m: Any, d: Data) -> tuple[float, float]:
    interval = m.bootstrap(d.y, d.s, resamples=RESAMPLES, pos_label=d.pos_label)
    return interval.low, interval.high


def _polars_groups(m: Any, d: Data) -> Any:
    y, positives = m.col("y"), m.col("y").sum().cast(m.Float64)
    won = m.col("rank").sum() - positives * (positives + 1) / 2
    rows = m.LazyFrame({"y": d.y, "s": d.s, "group": d.other})
    ranked = rows.with_columns(rank=m.col("s").rank().over("group") * y)
    groups = ranked.group_by("group").agg(auc=won / (positives * (m.len() - positives)))
    return groups.sort("group").collect()["auc"]


def drop_in(name: str, **options: Any) -> dict[str, Call]:
    """The same call to fastroc and to scikit-learn."""

    def call(m: Any, d: Data) -> Any:
        return getattr(m, name)(d.y, d.s, sample_weight=d.w, pos_label=d.pos_label, **options)

    return {"fastroc": call, "scikit-learn": call}


def plain(name: str, **options: Any) -> dict[str, Call]:
    """A drop-in that takes no `pos_label`."""
    return dict.fromkeys(
        ("fastroc", "scikit-learn"), lambda m, d: getattr(m, name)(d.y, d.s, **options)
    )


def _report(m: Any, d: Data) -> list[float]:
    """The numbers in the text."""
    return [float(word) for word in m.classification_report(d.y, d.s).split() if word[0].isdigit()]


def _calibration(module: Any, d: Data) -> Any:
    return module.calibration_curve(d.y, d.s, n_bins=10, strategy="uniform")


_AUC: dict[str, Call] = {
    "fastroc": lambda m, d: m.roc_auc_score(d.y, d.s, sample_weight=d.w),
    "scikit-learn": lambda m, d: m.roc_auc_score(d.y, d.s, sample_weight=d.w),
    "scors": lambda m, d: m.roc_auc(d.y, d.s, d.w),
    "rapidstats": lambda m, d: m.metrics.roc_auc(d.y, d.s, d.w),
    "torchmetrics": lambda m, d: m.binary_auroc(d.s, d.y, validate_args=False),
    "torcheval": lambda m, d: m.binary_auroc(d.s, d.y, weight=d.w),
    "np.sort": lambda m, d: m.sort(d.s),
}
_TORCH_STREAMS: dict[str, Call] = {
    "torchmetrics": lambda m, d: _torch_stream(
        "torchmetrics.classification", d, validate_args=False
    ),
    "torcheval": lambda m, d: _torch_stream("torcheval.metrics", d),
}

TASKS: dict[str, dict[str, Call]] = {
    "auc": _AUC,
    "weighted auc": {name: call for name, call in _AUC.items() if name != "torchmetrics"},
    "auc, order declared": {
        "fastroc": _AUC["fastroc"],
        "scors": lambda m, d: m.roc_auc(d.y, d.s, order=m.Order.ASCENDING),
    },
    "auc, typed entry point": {
        "fastroc": _AUC["fastroc"],
        "scors": lambda m, d: m.scors.roc_auc_bool_f32(
            d.y, d.s, weights=None, order=None, max_fpr=None
        ),
    },
    "auc on a gpu": {  # float() waits for the device.
        "fastroc": _AUC["fastroc"],
        "torchmetrics": lambda m, d: float(_AUC["torchmetrics"](m, d)),
        "torcheval": lambda m, d: float(_AUC["torcheval"](m, d)),
    },
    "roc curve": {
        **drop_in("roc_curve", drop_intermediate=False),
        "torchmetrics": lambda m, d: m.binary_roc(d.s, d.y, validate_args=False),
    },
    "pr curve": {
        **drop_in("precision_recall_curve"),
        "torchmetrics": lambda m, d: m.binary_precision_recall_curve(d.s, d.y, validate_args=False),
        "torcheval": lambda m, d: m.binary_precision_recall_curve(d.s, d.y),
    },
    "average precision": {
        **drop_in("average_precision_score"),
        "scors": lambda m, d: m.average_precision(d.y, d.s, d.w),
        "rapidstats": lambda m, d: m.metrics.average_precision(d.y, d.s, d.w),
        "torchmetrics": lambda m, d: m.binary_average_precision(d.s, d.y, validate_args=False),
        "torcheval": lambda m, d: m.binary_auprc(d.s, d.y),
    },
    "f1": {
        **drop_in("f1_score"),
        "rapidstats": lambda m, d: m.metrics.confusion_matrix(d.y, d.s, sample_weight=d.w).fbeta,
        "torchmetrics": lambda m, d: m.binary_f1_score(d.s, d.y, validate_args=False),
        "torcheval": lambda m, d: m.binary_f1_score(d.s, d.y),
    },
    "log loss": {
        **plain("log_loss"),
        "numpy": lambda m, d: -m.log(m.where(d.y, d.s, 1 - d.s)).mean(),
    },
    "brier": {
        **plain("brier_score_loss"),
        "rapidstats": lambda m, d: m.metrics.brier_loss(d.y, d.s),
    },
    "report": {"fastroc": _report, "scikit-learn": _report},
    "calibration": {
        "fastroc": _calibration,
        "scikit-learn": lambda m, d: _calibration(
            importlib.import_module("sklearn.calibration"), d
        ),
    },
    "kappa": plain("cohen_kappa_score"),
    "jaccard": plain("jaccard_score"),
    "class matrices": plain("multilabel_confusion_matrix"),
    "top k": plain("top_k_accuracy_score"),
    "summary": {
        "fastroc": _summary,
        "scikit-learn": lambda m, d: references.summary(d),
        "torchmetrics": _torch_summary,
    },
    "one-vs-rest": {
        "fastroc": lambda m, d: m.roc_auc_score(d.y, d.s, multi_class="ovr"),
        "scikit-learn": lambda m, d: m.roc_auc_score(d.y, d.s, multi_class="ovr"),
        "torchmetrics": lambda m, d: m.multiclass_auroc(
            d.s, d.y, d.s.shape[1], validate_args=False
        ),
        "torcheval": lambda m, d: m.multiclass_auroc(d.s, d.y, num_classes=d.s.shape[1]),
    },
    "one-vs-rest, looped": {
        "fastroc": lambda m, d: m.roc_auc_score(d.y, d.s, multi_class="ovr"),
        "scors": lambda m, d: np.mean([m.roc_auc(d.y == k, s) for k, s in enumerate(d.s.T.copy())]),
    },
    "groups": {
        "fastroc": lambda m, d: (
            m.roc_auc_by_group(d.y, d.s, d.other, sample_weight=d.w, pos_label=d.pos_label).roc_auc
        ),
        "polars": _polars_groups,
    },
    "delong": {
        "fastroc": lambda m, d: m.delong_test(d.y, d.s, d.other, pos_label=d.pos_label).z,
        "pauc": lambda m, d: (
            m.compare(*(m.ROC(d.y, s, direction="<") for s in (d.s, d.other))).stat
        ),
    },
    "clustered delong": {
        "fastroc": lambda m, d: (
            m.delong_test(d.y, d.s, d.other["b"], sample_weight=d.w, clusters=d.other["user"]).z
        ),
        "plain delong_test": lambda m, d: m.delong_test(d.y, d.s, d.other["b"]).z,
    },
    "columns": {
        "fastroc": lambda m, d: m.roc_auc_by_column(d.y, d.s),
        "scors": lambda m, d: np.array([m.roc_auc(d.y, s) for s in d.s.T.copy()]),
    },
    "launch review": {
        "fastroc": review.with_fastroc,
        "rapidstats, NumPy and Polars": partial(review.with_peers, by_group=_polars_groups),
    },
    "bootstrap": {
        "fastroc": _bootstrap,
        # Poisson sampling is its fastest, but can crash the process unless it is cut into chunks.
        "rapidstats": lambda m, d: m.Bootstrap(
            RESAMPLES, sampling_method="poisson", seed=0, chunksize=50
        ).roc_auc(d.y, d.s)[::2],
    },
    "stream": {
        "fastroc": lambda m, d: _stream(m.Accumulator(pos_label=d.pos_label), d),
        **_TORCH_STREAMS,
    },
    "collection": {"fastroc": _binary_metrics, "torchmetrics": _torch_collection},
    "torchmetrics stream": {
        "fastroc": lambda m, d: _torch_stream("fastroc.integrations.torchmetrics", d),
        **_TORCH_STREAMS,
    },
}

# For the tasks that scikit-learn takes no part in. Any other of those is a plain AUC.
REFERENCES: dict[str, Callable[[Data], Any]] = {
    "one-vs-rest, looped": references.one_vs_rest,
    "groups": references.auc_by_group,
    "collection": references.collection,
    "delong": references.delong_z,
    "clustered delong": references.clustered_z,
    "columns": references.auc_by_column,
    "launch review": references.launch_review,
    "bootstrap": references.delong_interval,
}


def is_installed(library: str) -> bool:
    return importlib.util.find_spec(LIBRARIES[library].module.partition(".")[0]) is not None


def load(library: str) -> Any:
    if library == "torcheval":  # It needs a name that PyTorch 2.16 has made private.
        jit = importlib.import_module("torch.jit")
        vars(jit).setdefault("script", jit._script.script)
    return importlib.import_module(LIBRARIES[library].module)


def prepare(task: str, library: str, data: Data) -> Callable[[], Any]:
    """The call to time, with the import and the conversion of the data already done."""
    return partial(TASKS[task][library], load(library), LIBRARIES[library].container(data))


def reference(task: str, data: Data) -> np.ndarray:
    if data.s.dtype.kind == "f":  # scikit-learn counts in the scores' own type.
        data = replace(data, s=data.s.astype(np.float64, copy=False))
    if "scikit-learn" in TASKS[task]:
        return _numbers(prepare(task, "scikit-learn", data)())
    return _numbers(REFERENCES.get(task, references.auc)(data))


def error_of(result: Any, expected: np.ndarray) -> float:
    """The largest difference from the reference; infinite for a curve with other points."""
    got = _numbers(result)
    if got.shape != expected.shape or (np.isnan(got) != np.isnan(expected)).any():
        return float("inf")
    return float(np.nanmax(np.abs(got - expected) / np.maximum(1, np.abs(expected)), initial=0))


def allowed_error(task: str, library: str, rows: int) -> float:
    if task == "bootstrap":  # Random: about half a standard error of the AUC.
        return 0.25 / rows**0.5
    return 1e-9 if library == "fastroc" else 1e-6  # Rivals may answer in float32.


def _numbers(result: Any) -> np.ndarray:
    if isinstance(result, tuple) and len(result) == 3:
        result = result[:2]  # A curve. Libraries differ on the threshold of its first point.
    parts = result if isinstance(result, tuple) else (result,)
    return np.concatenate([np.asarray(part).astype(np.float64).ravel() for part in parts])
