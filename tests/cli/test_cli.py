"""The command as a whole, against scikit-learn and the library's own in-memory results."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics

import fastroc
from fastroc.cli import demo
from fastroc.cli.main import main

pytest.importorskip("duckdb")
pd = pytest.importorskip("pandas")

from fastroc.cli import rows  # noqa: E402

pytestmark = pytest.mark.usefixtures("frame")

ROOT = Path(__file__).parents[2]
NEW = "a.parquet --label y --score new"
BOTH = "a.parquet --label y --score old --score new"


def python(*arguments, **options):
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.run([sys.executable, *arguments], env=env, text=True, **options)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("option", ["", "--threshold 0.3", "--max-bins 600"])
def test_agrees_with_scikit_learn(frame, summary, weighted, option):
    result = summary(f"{BOTH} {option} {'--weight w' * weighted}")
    y, weights = frame.y, {"sample_weight": frame.w if weighted else None}
    assert (result["rows"], result["positives"]) == (600, y.sum())
    assert result["positive_weight"] == ((frame.w * y).sum() if weighted else None)
    assert [model["name"] for model in result["models"]] == ["new", "old"]
    for model in result["models"]:
        scores = frame[model["name"]]
        predicted = scores >= model["threshold"]
        specificity = metrics.recall_score(y, predicted, pos_label=0, **weights)
        expected = {
            "roc_auc": metrics.roc_auc_score(y, scores, **weights),
            "average_precision": metrics.average_precision_score(y, scores, **weights),
            "precision": metrics.precision_score(y, predicted, **weights),
            "recall": metrics.recall_score(y, predicted, **weights),
            "f1": metrics.f1_score(y, predicted, **weights),
            "specificity": specificity,
            "fpr": 1 - specificity,
        }
        assert {key: model[key] for key in expected} == pytest.approx(expected, abs=1e-12)
        assert (model["roc_auc_interval"] is None) == (weighted and "bins" in option)
        if "threshold" in option:
            assert model["threshold"] == 0.3
        else:
            precision, recall, _ = metrics.precision_recall_curve(y, scores, **weights)
            best = np.max(2 * precision * recall / np.maximum(precision + recall, 1e-300))
            assert model["f1"] == pytest.approx(best)
    assert bool(result["comparisons"]) != any("left out" in note for note in result["notes"])
    assert bool(result["comparisons"]) == ("bins" not in option)


def test_intervals_and_tests_are_the_librarys(frame, summary):
    result = summary(BOTH)
    interval = fastroc.evaluate(frame.y, frame.new).roc_auc_interval()
    expected = {"low": interval.low, "high": interval.high, "level": 0.95}
    assert result["models"][0]["roc_auc_interval"] == expected
    (pair,) = result["comparisons"]
    test = fastroc.delong_test(frame.y, frame.new, frame.old)
    assert (pair["better"], pair["z"], pair["p_value"]) == ("new", test.z, test.p_value)


def test_any_format_and_split_gives_the_same_result(frame, summary):
    frame[:100].to_csv("1.csv", sep=";", decimal=",", index=False)
    frame[100:200].astype({"y": bool}).to_csv("2.tsv.gz", sep="\t")
    Path("3.jsonl").write_text("\n".join(map(json.dumps, frame[200:300].to_dict("records"))))
    frame[300:].to_parquet("4.parquet")
    options = "--label y --score old --score new --weight w --group g"
    assert summary(f"1.csv 2.tsv.gz 3.jsonl 4.parquet {options}") == summary(f"a.parquet {options}")


def test_groups(frame, summary, run):
    frame.loc[frame.g == 3, "y"] = 1
    frame.to_parquet("a.parquet")
    result = summary(f"{NEW} --group g")["models"][0]["by_group"]
    defined = [part for _, part in frame[frame.g != 3].groupby("g")]
    areas = [metrics.roc_auc_score(part.y, part.new) for part in defined]
    assert [row["group"] for row in result["groups"]] == [str(g) for g in range(30)]
    assert [row["roc_auc"] for row in result["groups"]] == pytest.approx(
        [*areas[:3], None, *areas[3:]]
    )
    assert result["mean_by_rows"] == pytest.approx(np.average(areas, weights=[*map(len, defined)]))
    text = run(f"{NEW} --group g")
    assert "30 in all, of which 1 with one class" in text
    assert "lists 10 more" in text


@pytest.mark.parametrize("weights", ["", "--weight w"])
def test_merged_bins_give_bounds_and_exact_counts(summary, run, weights):
    arguments = f"{NEW} --threshold 0.3 {weights}"
    (exact,), (binned,) = (summary(f"{arguments} {o}")["models"] for o in ("", "--max-bins 8"))
    assert not binned["exact"]
    assert binned["roc_auc_interval"] is None
    for area in ("roc_auc", "average_precision"):
        low, high = binned[f"{area}_bounds"]
        assert low < exact[area] < high
    assert all(binned[key] == exact[key] for key in ("tp", "fp", "tn", "fn", "f1"))
    text = run(f"{arguments} --max-bins 8")
    assert "(bounds 0." in text
    assert "The interval is left out" in text


@pytest.mark.parametrize("option", ["", "--max-bins 100"])
def test_scores_keep_their_precision(summary, run, option):
    columns = f"--label y --score p {option}"
    Path("big.csv").write_text(f"y,p\n0,{2**53}\n1,{2**53 + 1}\n")
    pd.DataFrame({"y": [0], "p": [1.0]}).to_parquet("whole.parquet")
    (model,) = summary(f"big.csv whole.parquet {columns} --threshold {2**53 + 1}")["models"]
    assert (model["roc_auc"], model["threshold"], model["f1"]) == (1, 2**53 + 1, 1)

    pd.DataFrame({"y": [1, 0], "p": np.float32([0.7, 0.1])}).to_parquet("narrow.parquet")
    assert summary(f"narrow.parquet {columns} --threshold 0.7")["models"][0]["recall"] == 1
    assert "column 'p' mixes" in run(f"big.csv narrow.parquet {columns}", status=1)


@pytest.mark.parametrize(
    ("first", "second", "threshold"),
    [
        (np.float32([0.7] * 3), np.float64([0.7] * 3), 0.7),
        (np.float32([0.1] * 3), np.float64([0.1] * 3), 0.1),
        (np.float32([0.7] * 3), np.int64([0, 1, 2]), 0.7),
        (np.float32([0.7] * 3), np.float32([0.7] * 3), 0.7),
        (np.float32([2] * 3), np.int8([2] * 3), 2.00000001),
        (np.float32([2**24] * 3), np.int32([2**24] * 3), 2**24 + 1),
        (np.float64([2**53] * 3), np.int64([2**53 + 1] * 3), 2**53 + 1),
        (np.float64([0.5] * 3), np.int64([2**53] * 3), 2**53 + 1),
        (np.float32([0.7] * 3), np.float64([1e300] * 3), 1e300),
    ],
)
def test_a_threshold_is_rounded_once_for_all_files(summary, first, second, threshold):
    for name, scores in [("1", first), ("2", second)]:
        scores = np.append(scores, np.array([-3, -2, -1], scores.dtype))
        pd.DataFrame({"y": [1, 0, 1] * 2, "p": scores}).to_parquet(name)
    for files in ("1 2", "2 1"):
        arguments = f"{files} --label y --score p --threshold {threshold}"
        (exact,), (binned,) = (summary(f"{arguments} {o}")["models"] for o in ("", "--max-bins 2"))
        assert not binned["exact"]
        assert all(binned[key] == exact[key] for key in ("threshold", "tp", "fp", "tn", "fn"))


def test_the_report(run):
    Path("a.csv").write_text("y,a,b\n0,1,1\n0,2,4\n0,4,5\n1,3,2\n1,5,3\n1,6,6\n")
    assert run("a.csv --label y --score b --score a").splitlines() == [
        "6 rows: 3 positive (50%), 3 negative",
        "",
        "model     AUC      95% interval  average precision    Gini      KS     EER",
        "a      0.8889  0.5809 to 1.0000             0.9167  0.7778  0.6667  0.3333",
        "b      0.5556  0.0000 to 1.0000             0.7000  0.1111  0.3333  0.6667",
        "",
        "At the threshold with the best F1 (positive where score >= threshold)",
        "model  threshold  precision  recall  specificity     FPR      F1  TP  FP  TN  FN",
        "a            3.0     0.7500  1.0000       0.6667  0.3333  0.8571   3   1   2   0",
        "b            2.0     0.6000  1.0000       0.3333  0.6667  0.7500   3   2   1   0",
        "",
        "Paired DeLong test",
        "pair   AUC difference       95% interval  p-value",
        "a - b          0.3333  -0.2001 to 0.8668    0.221",
    ]


@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize("option", ["", "--score q", "--group q", "--max-bins 2"])
def test_one_class_is_undefined_and_says_so(summary, run, label, option):
    Path("a.csv").write_text("y,p,q\n" + "".join(f"{label},{p},1\n" for p in range(5)))
    result = summary(f"a.csv --label y --score p {option}")
    assert result["models"][0]["roc_auc"] is None
    assert any("one class" in note for note in result["notes"])
    assert "undefined" in run(f"a.csv --label y --score p {option}")


def test_reversed_scores_get_a_note(run):
    for models in (NEW, BOTH):
        assert "add --lower-is-positive 'new'" in run(f"{models} --pos-label 0")
        assert "leave it out of --lower" in run(f"{models} --lower-is-positive new")


def test_groups_spelled_alike_get_a_note(run):
    Path("a.csv").write_text("y,p,g\n0,1,North\n1,2,north\n")
    assert "has both 'North' and 'north'" in run("a.csv --label y --score p --group g")


def test_control_codes_in_names_are_escaped(run):
    Path("a.csv").write_text("y,p,g\n0,1,\x1b[2J\n1,2,\x1b[2J\n")
    assert "'\\x1b[2J'" in run("a.csv --label y --score p --group g")


@pytest.mark.parametrize("option", ["", "--max-bins 8 --threshold 0.3"])
def test_plot(summary, run, option):
    matplotlib = pytest.importorskip("matplotlib")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        best = summary(f"{BOTH} {option} --plot out.svg")["models"][0]
    picture = Path("out.svg").read_text(encoding="utf-8")
    assert f"{best['roc_auc']:.3f})" in picture
    assert "old (AP" in picture


def test_refusals(run):
    Path("zero.csv").write_text("y,p,w\n1,1,0\n0,2,0\n")
    assert "'w' is zero" in run("zero.csv --label y --score p --weight w", status=1)
    assert run("a.parquet --label y --score p --json", status=1) == (
        "fastroc: a.parquet: there is no column 'p'. The columns are 'y', 'old', 'new', 'w', 'g'.\n"
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--threshold", "nan"], "--threshold: expected a finite number"),
        (["--threshold", "0,5"], "--threshold: expected a finite number"),
        (["--max-bins", "1"], "--max-bins: expected a whole number"),
        (["--group", "g", "--max-bins", "9"], "--group needs every row"),
        (["--cluster", "g", "--max-bins", "9"], "--cluster needs every row"),
        (["--threshold", "0", "--threshold", "1"], "--threshold: may be given only once"),
        (["--label", "g"], "--label: may be given only once"),
        (["--threshold", "0", "--at-most", "fpr=0.1"], "choose the threshold one way"),
        (["--top", "5", "--best", "f1"], "choose the threshold one way"),
        (["--top", "0"], "--top: expected a whole number"),
        (["--best", "auc"], "--best must be one of"),
        (["--at-most", "fpr"], "expected RATE=X"),
        (["--at-most", "fpr=5"], "5% is 0.05"),
        (["--at-least", "recall=0.1", "--at-least", "TPR=0.2"], "names one rate twice"),
        (["--lower-is-positive", "old"], "names one of those given to --score"),
        (["--no-header"], "columns are named 1, 2, 3; got 'y'"),
        (["--report", "a.parquet"], "--report: expected a .html"),
        (["--plot", "absent/out.png"], "no such folder"),
        (["--plot", "a.parquet"], "--plot: expected a .png"),
        (["--weight", ""], "name is empty"),  # It would pick pandas' unnamed index.
    ],
)
def test_bad_arguments_exit_with_2(capsys, options, message):
    with pytest.raises(SystemExit, match="2"):
        main(["evaluate", *NEW.split(), *options])
    assert message in capsys.readouterr().err


def test_progress_shows_on_a_terminal(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setattr(rows, "PROGRESS_AFTER_SECONDS", 0)
    assert main(["evaluate", *NEW.split()]) == 0
    assert "rows/s" in terminal.getvalue()


def test_as_a_process_it_needs_no_pandas(frame):
    frame.to_csv("b.csv")
    arguments = f"-X importtime -m fastroc evaluate b.csv {BOTH} --group g --json"
    done = python(*arguments.split(), capture_output=True, check=True)
    assert json.loads(done.stdout)["rows"] == 1200
    assert " pandas" not in done.stderr


def test_the_demo_needs_no_extra_and_evaluate_names_its_own():
    script = (
        "import sys; sys.modules.update(duckdb=None, pyarrow=None, tqdm=None, matplotlib=None);"
        "from fastroc.cli.main import main; main(['demo', '--rows', '5000']);"
        f"sys.exit(main({['evaluate', *NEW.split()]}))"
    )
    done = python("-c", script, capture_output=True)
    assert f"AUC  {metrics.roc_auc_score(*demo.simulate(5000)):.6f}" in done.stdout
    assert "first call" in done.stdout
    assert done.returncode == 1
    assert done.stderr.startswith("fastroc: ")
    assert 'pip install ".[cli]"' in done.stderr
