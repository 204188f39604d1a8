"""Agreement with a published study, and with results of R's pROC frozen by proc/freeze.R."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import fastroc

FROZEN = json.loads((Path(__file__).parents[1] / "proc" / "frozen.json").read_text())
CASES = FROZEN["cases"]


def close(expected):
    return pytest.approx(expected, rel=1e-10, abs=1e-14)


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]


@pytest.mark.parametrize("model", "abc")
def test_delong_interval(case, model):
    ev, frozen = fastroc.evaluate(case["y"], case["scores"][model]), case["models"][model]
    wide, narrow = ev.roc_auc_interval(), ev.roc_auc_interval(level=0.8)
    assert wide.estimate == close(frozen["auc"])
    assert wide.standard_error**2 == close(frozen["variance"])
    assert [wide.low, wide.high] == close(frozen["interval_95"])
    assert [narrow.low, narrow.high] == close(frozen["interval_80"])


@pytest.mark.parametrize("model", "abc")
def test_partial_auc(case, model):
    ev = fastroc.evaluate(case["y"], case["scores"][model])
    for frozen in case["models"][model]["partial"]:
        span = {frozen["axis"]: frozen["range"]}
        assert ev.partial_auc(**span) == close(frozen["raw"])
        assert ev.partial_auc(**span, standardized=True) == close(frozen["standardized"])


def test_paired_tests(case):
    comparison = fastroc.compare(case["y"], case["scores"])
    for frozen in case["paired"]:
        a, b = frozen["models"]
        test = fastroc.delong_test(case["y"], case["scores"][a], case["scores"][b])
        assert test.z == close(frozen["z"])
        assert test.p_value == pytest.approx(frozen["p_value"], rel=1e-10, abs=0)
        assert [test.difference.low, test.difference.high] == close(frozen["interval_95"])
        assert comparison.test(a, b) == test
        assert comparison.p_value(a, b) == pytest.approx(frozen["holm"], rel=1e-10, abs=0)


@pytest.mark.parametrize("frozen", FROZEN["unpaired"])
def test_unpaired_tests(frozen):
    first, second = (CASES[name] for name in frozen["cases"])
    test = fastroc.delong_test_unpaired(
        fastroc.evaluate(first["y"], first["scores"]["a"]),
        fastroc.evaluate(second["y"], second["scores"]["b"]),
    )
    assert test.z == close(frozen["z"])
    # pROC reads the same statistic from Student's distribution.
    assert 2 * stats.t.sf(abs(test.z), frozen["df"]) == close(frozen["p_value"])
    assert test.p_value == close(2 * stats.norm.sf(abs(frozen["z"])))


def test_ct_ratings_of_hanley_and_mcneil_1982():
    negatives, positives = [33, 6, 6, 11, 2], [3, 2, 2, 11, 33]
    y = np.repeat([0, 1], [sum(negatives), sum(positives)])
    ratings = np.repeat([1, 2, 3, 4, 5] * 2, negatives + positives)
    interval = fastroc.evaluate(y, ratings).roc_auc_interval()
    assert round(interval.estimate, 3) == 0.893  # The paper's figure. The rest are pROC's.
    assert interval.estimate == close(0.893171061528059)
    assert interval.standard_error**2 == close(0.000943989270262985)
    assert [interval.low, interval.high] == close([0.832952327658172, 0.953389795397947])
    against_chance = fastroc.delong_test(y, ratings, np.zeros(len(y)))
    assert against_chance.difference.standard_error**2 == close(0.000943989270262985)
