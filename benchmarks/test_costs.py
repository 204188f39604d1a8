"""Peak memory, start-up, and the time a row at 100 million rows."""

import compileall
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fastroc
from benchmarks import rivals
from benchmarks.cases import (
    CACHED_NOTEBOOK,
    CACHED_STARTS,
    COLD_NOTEBOOK,
    COLD_STARTS,
    COMPILE,
    MEMORY,
    SCALING,
)
from benchmarks.data import binary
from benchmarks.timing import clock, measure, slug
from tests.references import searched_auc

ROOT = Path(__file__).parents[1]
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


def python(code, *arguments, cwd=ROOT, **environment):
    """The number that a new process prints."""
    command = [sys.executable, "-c", code, *arguments]
    return float(subprocess.check_output(command, cwd=cwd, env=os.environ | environment))


@pytest.fixture
def new_installation(tmp_path):
    """A function that gives `python` its options for a fastroc that has no kernels anywhere."""
    package, ignored = Path(fastroc.__file__).parent, shutil.ignore_patterns("compiled")
    shutil.copytree(package, tmp_path / "fastroc", ignore=ignored)
    compileall.compile_dir(tmp_path / "fastroc", quiet=1)  # As pip does.

    def options():
        shutil.rmtree(cache := tmp_path / "cache", ignore_errors=True)
        return {"cwd": tmp_path, "NUMBA_CACHE_DIR": str(cache), "XDG_CACHE_HOME": str(cache)}

    return options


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
def test_start_up(benchmark, mode, saved, new_installation, cost, library):
    if not mode.thorough and cost.rows > 1000:
        pytest.skip(f"{cost.title}: not in a quick run")
    paths, _, expected = saved(cost, library)

    def start():
        options = new_installation() if cost in COLD_STARTS else {}
        return python(f"{LOAD}{FIRST_AUC[library]}; print(roc_auc_score(y, s))", *paths, **options)

    assert benchmark.pedantic(start, rounds=mode.least_rounds) == pytest.approx(expected, abs=1e-6)
    record(benchmark, cost, "start-up", library)


@pytest.mark.parametrize("library", ["fastroc", "scikit-learn"])
@pytest.mark.parametrize("cost", [COLD_NOTEBOOK, CACHED_NOTEBOOK], ids=["empty-cache", "compiled"])
def test_notebook(benchmark, mode, new_installation, cost, library):
    notebook = (ROOT / "benchmarks" / "notebook.py").read_text(encoding="utf-8")
    rows = str(min(cost.rows, mode.most_rows))
    answers = {
        name: python(notebook, rivals.LIBRARIES[name].module, rows)
        for name in ("fastroc", "scikit-learn")
    }

    def start():
        options = new_installation() if cost is COLD_NOTEBOOK else {}
        return python(notebook, rivals.LIBRARIES[library].module, rows, **options)

    total = benchmark.pedantic(start, rounds=mode.least_rounds)
    assert total == answers[library] == pytest.approx(answers["scikit-learn"], abs=1e-6)
    record(benchmark, cost, "start-up", library)


@pytest.mark.skipif(sys.platform == "win32", reason=f"{COMPILE.title}: needs Unix")
def test_compile(benchmark, mode, new_installation):
    if mode.least_rounds == 1:
        pytest.skip(f"{COMPILE.title}: only in a full run")
    timed = """
import contextlib, os
from fastroc.cli.main import main
with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):
    assert main(["compile", "--this-machine"]) == 0
print(sum(os.times()[:4]))
"""
    seconds = benchmark.pedantic(python, (timed,), new_installation())
    record(benchmark, COMPILE, "compile", "fastroc", processor_seconds=seconds)


@pytest.mark.parametrize("share", [10, 1], ids=["10M", "100M"])
def test_scaling(benchmark, mode, share):
    if not mode.thorough:
        pytest.skip(f"{SCALING.title}: not in a quick run")
    data = binary(min(SCALING.rows, mode.most_rows) // share)
    call = rivals.prepare("auc", "fastroc", data)
    assert call() == searched_auc(data.y, data.s)
    measure(benchmark, call, clock(call)[1], mode._replace(seconds=5 * mode.seconds))
    record(benchmark, SCALING, "scaling", "fastroc", timed_rows=len(data.y))
