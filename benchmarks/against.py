"""Time this checkout beside an earlier commit: every case and input shape, memory and start-up.

Each has a process of its own. They take turns, so that a slow minute slows both. Answers are
left to the main suite.
"""

import argparse
import compileall
import io
import multiprocessing
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import rivals
from benchmarks.cases import CACHED_STARTS, CASES, MEMORY
from benchmarks.data import LABEL_DTYPES, SHAPES, as_tensors, binary
from benchmarks.report import duration, figure, table
from benchmarks.timing import clock, slug

ROOT = Path(__file__).parents[1]
MOST_SLOWDOWN = 1.1
_TURN_SECONDS = 0.02

Turn = Callable[[int], float]  # Takes the number of the round.
Contest = tuple[str, list[Turn], Callable[[float], str]]  # A name, (then, now) and how to show.

_calls: list[Callable[[], Any]] = []  # In a worker, the one that is being timed.


def _use(tree: Path) -> None:
    sys.path.insert(0, str(tree))
    warnings.simplefilter("ignore")


def _prepare(index: int, variant: str) -> None:
    case = CASES[index]
    data = case.make(case.rows, variant) if variant in SHAPES else case.make(case.rows)
    if variant in LABEL_DTYPES:
        data = replace(data, y=data.y.astype(LABEL_DTYPES[variant]))
    _calls[:] = [rivals.prepare(case.task, "fastroc", as_tensors(data) if case.tensors else data)]
    _calls[0]()


def _turn(index: int) -> float:
    if hasattr(os, "sched_setaffinity"):  # Cores differ in speed, so both sides start on the same.
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, [cores[index // 2 % len(cores)]])
        os.sched_setaffinity(0, cores)
    times = [clock(_calls[0])[1]]
    while sum(times) < _TURN_SECONDS and len(times) < 200:
        times.append(clock(_calls[0])[1])
    return statistics.median(times)


def speed_contests(trees: list[Path], wanted: Callable[[str], bool]) -> Iterator[Contest]:
    spawn = multiprocessing.get_context("spawn")
    then, now = (ProcessPoolExecutor(1, spawn, _use, (tree,)) for tree in trees)

    def turn(pool: ProcessPoolExecutor, index: int) -> float:
        return pool.submit(_turn, index).result()

    with then, now:
        for index, case in enumerate(CASES):
            for variant in [*SHAPES, *LABEL_DTYPES] if case.shapes else [""]:
                name = f"{case.title}, {variant}".removesuffix(", ")
                if not wanted(name) or case.task == "auc on a gpu":
                    continue
                now.submit(_prepare, index, variant).result()
                if error := then.submit(_prepare, index, variant).exception():
                    print(f"Left out {name}: {error}")
                else:
                    yield name, [partial(turn, then), partial(turn, now)], duration


def cost_contests(trees: list[Path], folder: Path) -> Iterator[Contest]:
    from benchmarks import test_costs as costs  # It imports fastroc, which workers must not yet.

    paths = [folder / "y.npy", folder / "s.npy"]
    start = f"{costs.LOAD}{costs.FIRST_AUC['fastroc']}; print(roc_auc_score(y, s))"

    def run(code: str, tree: Path) -> float:
        return costs.python(code, *paths, "fastroc", cwd=tree, PYTHONPATH=str(ROOT))

    def peak(tree: Path, _: int) -> float:
        return run(costs.LOAD + costs.PEAK, tree) / MEMORY.rows

    def start_up(tree: Path, _: int) -> float:
        return clock(partial(run, start, tree))[1]

    for cost in (MEMORY, *CACHED_STARTS):
        data = binary(cost.rows)
        np.save(paths[0], data.y)
        np.save(paths[1], data.s)
        measure, show = (peak, _bytes_a_row) if cost is MEMORY else (start_up, duration)
        yield cost.title, [partial(measure, tree) for tree in trees], show


def _bytes_a_row(value: float) -> str:
    return f"{figure(value)} bytes a row"


def take_turns(turns: list[Turn], rounds: int) -> tuple[float, float, float]:
    """The median of each, and that of the ratios of neighbouring turns. Round 0 only warms up."""
    results = np.empty((rounds + 1, 2))
    for index, row in enumerate(results):
        for side in (index % 2, 1 - index % 2):
            row[side] = turns[side](index)
    then, now = results[1:].T
    return float(np.median(then)), float(np.median(now)), float(np.median(now / then))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.against", description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("-k", nargs="+", default=[], metavar="WORD", help="names with these words")
    parser.add_argument("--rounds", type=int, default=15, help="turns that each side takes")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more.")
    command = ["git", "archive", "--end-of-options", options.commit, "fastroc"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True)
    if archive.returncode:
        parser.error(f"git cannot give that commit: {archive.stderr.decode().strip()}")

    def wanted(name: str) -> bool:
        return all(slug(word) in slug(name) for word in options.k)

    rows, slower = [], 0
    with tempfile.TemporaryDirectory() as scratch:
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(scratch, filter="data")
        trees = [Path(scratch), ROOT]
        for tree in trees:
            compileall.compile_dir(tree / "fastroc", quiet=1)  # As pip does.
        for contests in (speed_contests(trees, wanted), cost_contests(trees, Path(scratch))):
            for name, turns, show in filter(lambda contest: wanted(contest[0]), contests):
                then, now, ratio = take_turns(turns, options.rounds)
                slower += ratio > MOST_SLOWDOWN
                share = f"**{ratio:.2f}**" if ratio > MOST_SLOWDOWN else f"{ratio:.2f}"
                rows.append({"case": name, "then": show(then), "now": show(now), "ratio": share})
    print(table(rows))
    print(f"\n{slower} of {len(rows)} cost over {MOST_SLOWDOWN} times as much as then.")
    return 0 if rows else 1


if __name__ == "__main__":
    sys.exit(main())
