"""Peak memory, start-up, and the time a row at 100 million rows."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

import fastroc
from benchmarks import rivals
from benchmarks.cases import CACHED_STARTS, COLD_STARTS, MEMORY, SCALING
from benchmarks.data import binary
from benchmarks.timing import clock, measure, slug
from tests.references import searched_auc

FIRST_AUC = {
    "fastroc": "from fastroc import roc_auc_score",
    "scikit-learn": "from sklearn.metrics import roc_auc_score",
    "scors": "from scors import roc_auc as roc_auc_score",
}

LOAD = "import sys, numpy as np; y, s = map(np.load, sys.argv[1:3])\n"

# A call on a few of the rows loads the library's code first. Writing 5 resets the peak.
PEAK = """
import re, pathlib
from benchmarks import data, rivals
def memory(name):
    return 1024 * int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
rivals.prepare("auc", sys.argv[3], data.Data(y[: len(y) // 25], s[: len(y) // 25]))()
call = rivals.prepare("auc", sys.argv[3], data.Data(y, s))
pathlib.Path("/proc/self/clear_refs").write_text("5")
before = memory("VmRSS")
call()
print(memory("VmHWM") - before)
"""


def python(code, *arguments, **environment):
    """The number that a new process prints."""
    command = [sys.executable, "-c", code, *arguments]
    root = Path(__file__).parents[1]
    return float(subprocess.check_output(command, cwd=root, env=os.environ | environment))


@pytest.fixture
def saved(mode, tmp_path):
    """Save a cost's rows for a new process, and leave fastroc's kernels for them in the cache."""

    def save(cost, library):
        if not rivals.is_installed(library):
            pytest.skip(f"{library}: not installed")
        data = binary(min(cost.rows, mode.most_rows))
        for path, column in zip(paths, (data.y, data.s), strict=True):
            np.save(path, column)
        return paths, len(data.y), fastroc.roc_auc_score(data.y, data.s)

    paths = [tmp_path / "y.npy", tmp_path / "s.npy"]
    yield save
    for path in paths:
        path.unlink(missing_ok=True)


def record(benchmark, cost, kind, library, **more):
    benchmark.group = slug(cost.title)
    benchmark.extra_info.update(cost._asdict(), cost=kind, library=library, **more)


@pytest.mark.skipif(sys.platform != "linux", reason=f"{MEMORY.title}: needs Linux")
@pytest.mark.parametrize("library", [x for x in rivals.TASKS["auc"] if x not in rivals.YARDSTICKS])
def test_memory(benchmark, mode, saved, library):
    if not mode.thorough and library not in FIRST_AUC:
        pytest.skip("Memory of the other rivals: not in a quick run")
    paths, rows, _ = saved(MEMORY, library)
    peak = benchmark.pedantic(python, (LOAD + PEAK, *paths, library))
    record(benchmark, MEMORY, "memory", library, bytes_a_row=peak / rows)


@pytest.mark.parametrize(
    ("cost", "library"),
    [
        pytest.param(cost, library, id=slug(cost.title, library))
        for cost in CACHED_STARTS + COLD_STARTS
        for library in FIRST_AUC
    ],
)
def test_start_up(benchmark, mode, saved, cost, library):
    if not mode.thorough and cost.rows > 1000:
        pytest.skip(f"{cost.title}: not in a quick run")
    paths, _, expected = saved(cost, library)

    def start():
        with tempfile.TemporaryDirectory() as empty:
            cache = {"NUMBA_CACHE_DIR": empty} if cost in COLD_STARTS else {}
            return python(
                f"{LOAD}{FIRST_AUC[library]}; print(roc_auc_score(y, s))", *paths, **cache
            )

    assert benchmark.pedantic(start, rounds=mode.least_rounds) == pytest.approx(expected, abs=1e-6)
    record(benchmark, cost, "start-up", library)


@pytest.mark.parametrize("share", [10, 1], ids=["10M", "100M"])
def test_scaling(benchmark, mode, share):
    if not mode.thorough:
        pytest.skip(f"{SCALING.title}: not in a quick run")
    data = binary(min(SCALING.rows, mode.most_rows) // share)
    call = rivals.prepare("auc", "fastroc", data)
    assert call() == searched_auc(data.y, data.s)
    measure(benchmark, call, clock(call)[1], mode._replace(seconds=5 * mode.seconds))
    record(benchmark, SCALING, "scaling", "fastroc", timed_rows=len(data.y))
