"""`fastroc compile`: every signature of every kernel, for each instruction set, into the store."""

import functools
import gc
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor, as_completed

from fastroc._kernels import jit, machine_code, store
from fastroc._threads import thread_count

_MOST_WORKERS = 8  # Each pays for Numba's start and for the inner functions again.


def run(this_machine: bool) -> None:
    if not jit.can_store():
        raise ValueError("kernels cannot be stored with this version of Numba. Upgrade fastroc.")
    place, instruction_sets = store.first_writable(), machine_code.portable_instruction_sets()
    if this_machine:
        instruction_sets = [machine_code.host_instruction_set()]
    if place is store.PACKAGE_PLACE:
        store.remove_outdated()
    jobs = [
        (name, index, lacking)
        for name, kernel in jit.KERNELS.items()
        for index, signature in enumerate(kernel.signatures)
        if (
            lacking := [
                each
                for each in instruction_sets
                if not _gather(kernel.file_name(signature, each), place)
            ]
        )
    ]
    if jobs:
        _compile(jobs, place)
    total = sum(len(kernel.signatures) for kernel in jit.KERNELS.values())
    print(
        f"{total} kernels for {' and '.join(instruction_sets)} are in {place.folder} "
        f"({len(jobs)} compiled now)."
    )


def _gather(name: str, place: store.Place) -> bool:
    """Whether the file is in this place, or could be copied there from another."""
    if store.load(name, [place]) is not None:
        return True
    if (code := store.load(name)) is not None:
        store.write(place, name, code)
    return code is not None


def _compile(jobs: list[tuple[str, int, list[str]]], place: store.Place) -> None:
    workers = min(thread_count(), len(jobs), _MOST_WORKERS)
    show = functools.partial(print, file=sys.stderr, flush=True)
    show(f"Compiling {len(jobs)} kernels in {workers} processes.")
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), gc.freeze)
    try:
        for done, job in enumerate(as_completed([pool.submit(_build, *job) for job in jobs]), 1):
            for name, code in job.result().items():
                store.write(place, name, code)
            if sys.stderr.isatty():
                show(f"\r{done} of {len(jobs)}", end="\n" if done == len(jobs) else "")
            elif done % 50 == 0:
                show(f"{done} of {len(jobs)}")
    finally:
        pool.shutdown(cancel_futures=True)


def _build(name: str, index: int, instruction_sets: list[str]) -> dict[str, bytes]:
    kernel = jit.KERNELS[name]
    signature = kernel.signatures[index]
    names = [kernel.file_name(signature, each) for each in instruction_sets]
    return dict(zip(names, kernel.compile(signature, instruction_sets), strict=True))
