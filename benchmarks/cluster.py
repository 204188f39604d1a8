"""Exact areas of more rows than two Dask workers may hold: `python -m benchmarks.cluster`."""

import argparse
import logging
import math
import os
import resource
import sys
from functools import partial

import dask
import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

from benchmarks.timing import clock
from fastroc.integrations import dask as fastroc_dask

WORKERS = 2


def rows_of(rows: int, chunk: int) -> tuple[da.Array, da.Array]:
    """int64 labels and distinct float64 scores, made on the workers. Ties would make it easier."""
    rng = da.random.default_rng(0)
    labels = rng.integers(0, 2, rows, chunks=chunk)
    return labels, labels + rng.standard_normal(rows, chunks=chunk)


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=120_000_000)
    parser.add_argument("--chunk", type=int, default=1_000_000)
    parser.add_argument("--worker-megabytes", type=int, default=900)
    options = parser.parse_args()
    # By default the shuffle may buffer 1 GiB a worker, which is more than these workers have.
    dask.config.set(
        {"distributed.p2p.comm.buffer": "32MiB", "distributed.p2p.storage.buffer": "32MiB"}
    )
    y, s = rows_of(options.rows, options.chunk)
    calls = {
        "roc_auc_score": fastroc_dask.roc_auc_score,
        "average_precision_score": fastroc_dask.average_precision_score,
        "evaluate, AUC bounds of 65,536 bins": lambda y, s: (
            fastroc_dask.evaluate(y, s, max_bins=65_536).roc_auc_bounds
        ),
    }
    cluster = LocalCluster(
        n_workers=WORKERS,
        threads_per_worker=1,
        memory_limit=options.worker_megabytes * 10**6,
        host="127.0.0.1",
        dashboard_address=None,
        silence_logs=logging.ERROR,
    )
    with cluster, Client(cluster) as client:
        for call in calls.values():  # Imports and kernels, on each worker.
            call(*rows_of(4 * 300_000, 300_000))
        print(f"{options.rows:,} rows, {(y.nbytes + s.nbytes) / 1e6:,.0f} MB", end="; ")
        print(f"{WORKERS} workers of {options.worker_megabytes} MB")
        print(f"AUC of the distribution: {(1 + math.erf(0.5)) / 2:.6f}")
        report_peaks("warmed up", client)
        started = client.run(os.getpid)
        for name, call in calls.items():
            value, seconds = clock(partial(call, y, s))
            report_peaks(f"{name}: {np.round(value, 6)} in {seconds:.1f} s", client)
        if client.run(os.getpid) != started:
            print("A worker was restarted, so the peaks above are too low.")


def report_peaks(title: str, client: Client) -> None:
    workers = " and ".join(f"{peak:.0f}" for peak in client.run(peak_megabytes).values())
    print(f"{title}; peak MB so far: workers {workers}, client {peak_megabytes():.0f}", flush=True)


if __name__ == "__main__":
    main()
