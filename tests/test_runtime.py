"""Threads, forks and the kernel cache."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import fastroc
from fastroc._threads import map_parts, thread_count
from tests.references import searched_auc

PACKAGE = Path(fastroc.__file__).parent
LARGE_AUC = """
import numpy as np, fastroc
def auc():
    with fastroc.threads(3):
        return fastroc.roc_auc_score(np.arange(400_000) % 2, np.arange(400_000.0))
"""


def run(code, folder=PACKAGE.parent, **variables):
    environment = {**os.environ, "PYTHONPATH": str(folder), **variables}
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_concurrent_callers(rng):
    inputs = [(rng.random(200_000) < 0.5, rng.random(200_000)) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        areas = list(pool.map(lambda rows: fastroc.roc_auc_score(*rows), inputs))
    assert areas == [searched_auc(*rows) for rows in inputs]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_after_a_fork_and_at_exit():
    code = """
import atexit, os
print(auc(), flush=True)
if os.fork():
    os.wait()
    atexit.register(lambda: print(auc()))
else:
    print(auc())
"""
    assert run(LARGE_AUC + code).split() == [str(200_001 / 400_000)] * 3


def test_thread_count_settings(monkeypatch):
    monkeypatch.delenv("FASTROC_NUM_THREADS", raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "1,4")
    assert thread_count() == 1
    monkeypatch.setenv("FASTROC_NUM_THREADS", "3")
    assert thread_count() == 3
    with fastroc.threads(5):
        assert thread_count() == 5
    monkeypatch.setenv("FASTROC_NUM_THREADS", "many")
    with pytest.raises(ValueError, match="FASTROC_NUM_THREADS"):
        thread_count()
    with pytest.raises(ValueError, match="1 or more"), fastroc.threads(0):
        pass


def test_an_error_in_another_thread_reaches_the_caller():
    both_started = threading.Barrier(2)

    def work(part):
        both_started.wait(30)
        if threading.current_thread() is not threading.main_thread():
            raise KeyError(part)

    with fastroc.threads(2), pytest.raises(KeyError):
        map_parts(work, range(2))


def test_import_brings_no_optional_dependency():
    optional = {"matplotlib", "sklearn", "torch", "pandas", "polars", "duckdb", "dask", "tqdm"}
    assert not optional & set(run("import sys, fastroc; print(*sys.modules)").split())


def test_each_part_runs_once_when_no_more_threads_can_start(monkeypatch):
    def fail(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", fail)
    seen = []
    with fastroc.threads(40):
        map_parts(seen.append, range(50))
        assert thread_count() == 40
    assert sorted(seen) == list(range(50))
