"""What the benchmark suite concludes from its timings. The timings here are made up."""

import numpy as np
import pytest

from benchmarks import data, references, report, rivals
from tests.references import naive_auc


def contest(floor=5, **others):
    return report.Contest("AUC", "", floor, goal=10, ours={"": 1.0}, others=others)


def test_ratio_is_against_the_fastest_exact_rival():
    result = contest(slow=9.0, fast=6.0, wrong=2.0, **{"np.sort": 0.5})
    result.errors["wrong"] = "1e-03"
    assert (result.fastest, result.ratio(), result.ratio("one thread")) == ("fast", 6, None)


@pytest.mark.parametrize(
    ("seconds", "floor", "verdict"),
    [
        (0.9, None, "**slower**"),
        (4.9, 5, "**below floor**"),
        (5, 5, "floor met"),
        (10, 5, "goal met"),
    ],
)
def test_losses_and_missed_floors_are_marked(seconds, floor, verdict):
    assert report._speed_row(contest(floor, rival=seconds))["result"] == verdict


@pytest.mark.parametrize(
    ("result", "error"),
    [([0.5, np.nan], 0), ([0.75, np.nan], 0.25), ([np.nan, np.nan], np.inf), ([0.5], np.inf)],
)
def test_error_of_an_answer(result, error):
    assert rivals.error_of(np.array(result), np.array([0.5, np.nan])) == error


def test_group_reference_counts_pairs():
    d = data.Data(data.tied(200).y, data.tied(200).s, other=np.arange(200) % 70)
    expected = [naive_auc(d.y[d.other == key], d.s[d.other == key]) for key in range(70)]
    np.testing.assert_allclose(references.auc_by_group(d), expected)


def test_own_files_are_text_or_npy(tmp_path):
    (tmp_path / "y.txt").write_text("1\n-1\n1\n")
    np.save(tmp_path / "s.npy", np.float32([3, 1, 2]))
    own = data.load(tmp_path / "y.txt", tmp_path / "s.npy")
    assert (own.y.tolist(), own.s.dtype) == ([True, False, True], np.float32)


@pytest.mark.parametrize(
    ("y", "s", "message"),
    [
        ([0, 1], [1, 2, 3], "one label and one score"),
        ([0, 1, 2], [1, 2, 3], "two distinct labels"),
        ([0, np.nan], [1, 2], "two distinct labels"),
        ([0, 1], [1, np.nan], "finite"),
    ],
)
def test_unusable_own_files_are_refused(tmp_path, y, s, message):
    np.save(tmp_path / "y.npy", y)
    np.save(tmp_path / "s.npy", s)
    with pytest.raises(ValueError, match=message):
        data.load(tmp_path / "y.npy", tmp_path / "s.npy")
