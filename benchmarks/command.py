"""The whole `fastroc evaluate` process beside a pandas and scikit-learn script, on Parquet.

    python -m benchmarks.command [--rows N] [--large-rows N] [--repeats N]

Needs a Unix system, which reports the peak memory of a child process.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

WRITER = """
import sys, numpy as np, pyarrow as pa, pyarrow.parquet as pq
path, rows, rng = sys.argv[1], int(sys.argv[2]), np.random.default_rng(0)
with pq.ParquetWriter(path, pa.schema({"y": pa.int64(), "p": sys.argv[3]})) as writer:
    for start in range(0, rows, 2**20):
        y = rng.binomial(1, 0.25, min(2**20, rows - start))
        p = 1 / (1 + np.exp(-rng.normal(1.5 * y - 1)))
        writer.write_table(pa.table({"y": y, "p": p.astype(sys.argv[3])}))
"""
SCRIPT = """
import json, sys, pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score
y, p = (column for _, column in pd.read_parquet(sys.argv[1], columns=["y", "p"]).items())
if sys.argv[2:]:
    p = p.astype(sys.argv[2])
model = {"roc_auc": roc_auc_score(y, p), "average_precision": average_precision_score(y, p)}
print(json.dumps({"models": [model]}))
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    model: dict


def measure(*arguments: str) -> Run:
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit("A measured process failed.")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(seconds, peak_bytes / 1e6, json.loads(output)["models"][0])


def command(path: str, *options: str) -> Run:
    columns = ["--label", "y", "--score", "p"]
    return measure("-m", "fastroc", "evaluate", path, *columns, "--json", *options)


def write(path: str, rows: int, dtype: str) -> None:
    # In another process: a child's peak memory starts at its parent's.
    subprocess.run([sys.executable, "-c", WRITER, path, str(rows), dtype], check=True)


def show(name: str, run: Run) -> None:
    print(f"  {name:<28}{run.seconds:7.2f} s{run.megabytes:8,.0f} MB at peak", flush=True)


def against_script(path: str, rows: int, dtype: str, repeats: int) -> None:
    write(path, rows, dtype)
    command(path)  # Compiles the kernels, if they are not cached yet.
    turns = [(command(path), measure("-c", SCRIPT, path)) for _ in range(repeats)]
    ours, theirs = (min(runs, key=lambda run: run.seconds) for runs in zip(*turns, strict=True))
    # scikit-learn divides in the scores' own type, so narrower ones get an untimed run in float64.
    exact = theirs if dtype == "float64" else measure("-c", SCRIPT, path, "float64")
    for key, expected in exact.model.items():
        if not math.isclose(ours.model[key], expected, abs_tol=1e-9):
            sys.exit(f"The results differ: {key} is {ours.model[key]}, not {expected}.")
    print(f"{rows:,} rows of {dtype}: {theirs.seconds / ours.seconds:.1f} times as fast")
    show("pandas and scikit-learn", theirs)
    show("fastroc evaluate", ours)


def bounded_memory(path: str, rows: int) -> None:
    write(path, rows, "float64")
    run = command(path, "--max-bins", "65536")
    low, high = run.model["roc_auc_bounds"]
    size = os.path.getsize(path) / 1e6
    print(f"{rows:,} rows of float64 ({size:,.0f} MB): AUC bounds {high - low:.1e} apart")
    show("--max-bins 65536", run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, default=10_000_000, help="0 skips the comparison")
    parser.add_argument("--large-rows", type=int, default=100_000_000, help="0 skips --max-bins")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest run counts")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "predictions.parquet"))
        for dtype in ("float32", "float64") if args.rows else ():
            against_script(path, args.rows, dtype, args.repeats)
        for rows in (args.large_rows // 10, args.large_rows) if args.large_rows else ():
            bounded_memory(path, rows)


if __name__ == "__main__":
    main()
