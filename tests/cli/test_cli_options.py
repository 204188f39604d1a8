"""Each option against pandas and scikit-learn, in memory and with `--max-bins`."""

import re

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import fastroc

pytest.importorskip("duckdb")
pd = pytest.importorskip("pandas")

pytestmark = pytest.mark.usefixtures("frame")

NEW = "a.parquet --label y --score new"
BOTH = f"{NEW} --score old"
AT_POINT = ("tp", "fp", "tn", "fn")
either_memory = pytest.mark.parametrize("bins", ["", "--max-bins 600"])
either_weight = pytest.mark.parametrize("weight", ["", "--weight w"])


def every_point(frame, name, weight):
    """The counts and rates at each distinct score, highest first."""
    w = frame.w if weight else 1
    sums = pd.DataFrame({"tp": frame.y * w, "fp": (1 - frame.y) * w}).groupby(frame[name]).sum()
    table = sums[sums.sum(axis=1) > 0][::-1].cumsum()
    table["flagged"] = table.tp + table.fp
    table["recall"], table["fpr"] = table.tp / table.tp.max(), table.fp / table.fp.max()
    table["precision"] = table.tp / table.flagged
    table["f1"] = 2 * table.tp / (table.flagged + table.tp.max())
    return table


@either_memory
@either_weight
def test_summary_numbers(frame, summary, bins, weight):
    frame["old"] = 1 / (1 + np.exp(-frame.old))
    frame.to_parquet("a.parquet")
    new, old = summary(f"{BOTH} {bins} {weight}")["models"]
    w = frame.w if weight else None
    fpr, tpr, _ = metrics.roc_curve(frame.y, frame.old, sample_weight=w)
    expected = {
        "gini": 2 * metrics.auc(fpr, tpr) - 1,
        "ks": np.abs(tpr - fpr).max(),
        "equal_error_rate": np.interp(1, fpr + tpr, fpr),
        "log_loss": metrics.log_loss(frame.y, frame.old, sample_weight=w),
    }
    assert {key: old[key] for key in expected} == pytest.approx(expected)
    assert new["log_loss"] is None
    if not weight:
        classes = (part for _, part in frame.new.groupby(frame.y))
        assert new["ks"] == pytest.approx(stats.ks_2samp(*classes).statistic)


@either_memory
@either_weight
@pytest.mark.parametrize(
    ("options", "metric", "limits"),
    [
        ("--best recall --at-most fpr=0.1", "recall", "fpr <= 0.1"),
        ("--best FPR --at-least Sensitivity=0.9", "fpr", "recall >= 0.9"),
        ("--at-least precision=.6 --at-most flagged=99", "f1", "precision >= .6 and flagged <= 99"),
        ("--top 50", "flagged", "flagged <= 50"),
    ],
)
def test_choosing_the_threshold(frame, summary, bins, weight, options, metric, limits):
    result = summary(f"{BOTH} {options} {bins} {weight}")
    assert result["threshold_rule"] == ("top" if "top" in options else "best")
    for model in result["models"]:
        values = every_point(frame, model["name"], weight).query(limits)[metric]
        threshold = values.idxmin() if metric == "fpr" else values.idxmax()
        assert (model["threshold"], model[metric]) == pytest.approx((threshold, values[threshold]))


@pytest.mark.parametrize("options", ["--best recall --at-most fpr=0.3", "--top 300"])
@pytest.mark.parametrize("lower", ["", "--lower-is-positive new"])
def test_merged_bins_keep_limits_and_exact_counts(frame, summary, options, lower):
    (model,) = summary(f"{NEW} {options} {lower} --max-bins 16")["models"]
    flagged = frame.new <= model["threshold"] if lower else frame.new >= model["threshold"]
    tn, fp, fn, tp = metrics.confusion_matrix(frame.y, flagged).ravel()
    assert [model[key] for key in AT_POINT] == [tp, fp, tn, fn]
    assert 0 < model["flagged"] <= 300 if "top" in options else model["fpr"] <= 0.3
    auc = metrics.roc_auc_score(frame.y, -frame.new if lower else frame.new)
    assert model["roc_auc_bounds"][0] < auc < model["roc_auc_bounds"][1]


def test_limits_that_cannot_be_kept(frame, summary, run):
    frame.assign(old=1).to_parquet("a.parquet")
    result = summary(f"{BOTH} --best lift --at-most fpr=0.5")
    new, old = result["models"]
    assert new["searched"]["lift"] == pytest.approx(new["precision"] / frame.y.mean())
    assert (old["threshold"], old["tp"], old["searched"]["lift"]) == (None, None, None)
    assert "No threshold of 'old' gives fpr <= 0.5." in result["notes"]
    assert "no threshold gives tp >= 999" in run(f"{BOTH} --at-least tp=999", status=1)
    nobody = summary(f"{BOTH} --top 5")["models"][1]
    assert (nobody["threshold"], nobody["flagged"]) == (None, 0)


@pytest.mark.parametrize("bins", ["", "--max-bins 600", "--max-bins 4"])
@either_weight
def test_lower_is_positive_in_files_of_several_types(frame, summary, bins, weight):
    frame["risk"] = (100 - 10 * frame.new).round()
    frame[:300].astype({"risk": "uint8"}).to_parquet("1.parquet")
    frame[300:].to_csv("2.csv")
    options = f"--label y --score risk --score old --lower-is-positive RISK {bins} {weight}"
    models = summary(f"1.parquet 2.csv {options} --threshold 95")["models"]
    risk, old = sorted(models, key=lambda model: model["name"] == "old")
    assert (risk["direction"], old["direction"], old["flagged"]) == ("lower", "higher", 0)
    w = frame.w if weight else None
    tn, fp, fn, tp = metrics.confusion_matrix(frame.y, frame.risk <= 95, sample_weight=w).ravel()
    assert [risk[key] for key in AT_POINT] == [tp, fp, tn, fn]
    low, high = risk["roc_auc_bounds"]
    assert low - 1e-12 < metrics.roc_auc_score(frame.y, -frame.risk, sample_weight=w) < high + 1e-12


@either_weight
def test_a_compound_key(frame, summary, run, weight):
    frame["month"], frame["channel"] = frame.g % 3 + 9, np.where(frame.g < 15, "web", "app")
    frame.assign(new=-frame.new).to_parquet("a.parquet")
    options = f"{NEW} --group month --group channel --lower-is-positive new {weight}"
    result = summary(options)
    expected = [
        ([str(m), c], metrics.roc_auc_score(p.y, p.new, sample_weight=p.w if weight else None))
        for (m, c), p in frame.groupby(["month", "channel"])
    ]
    groups = result["models"][0]["by_group"]["groups"]
    assert [(row["key"], pytest.approx(row["roc_auc"])) for row in groups] == expected
    assert (result["group_columns"], groups[0]["group"]) == (["month", "channel"], "9 / app")
    assert "AUC by month / channel: 6 in all" in run(options)


@pytest.mark.parametrize("options", ["--cluster g", "--weight w", "--cluster g --weight w"])
def test_intervals_allow_for_clusters_and_weights(frame, summary, options):
    given = {
        "sample_weight": frame.w if "weight" in options else None,
        "clusters": frame.g if "cluster" in options else None,
    }
    interval = fastroc.delong_interval(frame.y, frame.new, **given)
    for models in (NEW, BOTH):
        result = summary(f"{models} {options}")
        expected = {"low": interval.low, "high": interval.high, "level": 0.95}
        assert result["models"][0]["roc_auc_interval"] == pytest.approx(expected)
    test = fastroc.delong_test(frame.y, frame.new, frame.old, **given)
    assert result["comparisons"][0]["z"] == pytest.approx(test.z)
    assert result["clusters"] == (30 if "cluster" in options else None)


@pytest.mark.parametrize("option", ["--group g", "--cluster g", "--max-bins 600"])
def test_drop_missing_is_dropna(frame, summary, run, rng, option):
    holes = frame.mask(rng.random(frame.shape) < 0.03)
    kept = holes.dropna(subset=["y", "old", "new", "w", *["g"] * ("bins" not in option)])
    holes.to_csv("holes.csv")
    kept.to_csv("kept.csv")
    options = f"--label y --score old --score new --weight w {option}"
    expected = summary(f"kept.csv {options}") | {"dropped_rows": 600 - len(kept)}
    assert summary(f"holes.csv {options} --drop-missing") == expected
    assert f"missing cell: {600 - len(kept)}" in run(f"holes.csv {options} --drop-missing")


@either_memory
def test_no_header(frame, summary, bins):
    np.savetxt("scores.txt", frame[["new", "y"]])
    (expected,) = summary(f"{NEW} {bins}")["models"]
    for columns in ("scores.txt --label 2 --score 1", "a.parquet --label 1 --score 3"):
        (model,) = summary(f"{columns} --no-header {bins}")["models"]
        assert model | {"name": "new"} == expected


@pytest.mark.parametrize("lower", ["", "--lower-is-positive new"])
def test_a_printed_threshold_selects_the_same_rows(summary, run, lower):
    printed = re.findall(r"^new +(\S+)", run(f"{NEW} --top 99 {lower}"), re.MULTILINE)[1]
    assert len(printed) < 10
    assert summary(f"{NEW} --threshold={printed} {lower}")["models"][0]["flagged"] == 99
