"""`fastroc compile`: every signature of every kernel, for each instruction set, into the store."""

import atexit
import contextlib
import functools
import gc
import multiprocessing
import sys
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import ProcessPoolExecutor, as_completed

from fastroc._kernels import jit, machine_code, store
from fastroc._threads import thread_count

_MOST_WORKERS = 8  # Each pays for Numba's start and for the inner functions again.

Job = tuple[str, int, list[str]]  # A kernel, which of its signatures, and the instruction sets.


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


def _compile(jobs: list[Job], place: store.Place) -> None:
    workers = min(thread_count(), len(jobs), _MOST_WORKERS)
    show = functools.partial(print, file=sys.stderr, flush=True)
    show(f"Compiling {len(jobs)} kernels in {workers} processes.")
    with contextlib.closing(_built(jobs, workers)) as results:
        for done, files in enumerate(results, 1):
            for name, code in files.items():
                store.write(place, name, code)
            if sys.stderr.isatty():
                show(f"\r{done} of {len(jobs)}", end="\n" if done == len(jobs) else "")
            elif done % 50 == 0:
                show(f"{done} of {len(jobs)}")


def _built(jobs: list[Job], workers: int) -> Generator[dict[str, bytes]]:
    """Half of the workers start on 32-bit keys and half on 64-bit, to share inner functions."""
    waiting, spawn = deque(sorted(jobs, key=_key_width)), multiprocessing.get_context("spawn")
    running = {}

    def start(pool: ProcessPoolExecutor, take: Callable[[], Job]) -> None:
        if waiting:
            running[pool.submit(_build, *take())] = pool, take

    with contextlib.ExitStack() as stack:
        for worker in range(workers):
            pool = stack.enter_context(ProcessPoolExecutor(1, spawn, _spare_the_collector))
            start(pool, waiting.pop if worker % 2 else waiting.popleft)
        while running:
            finished = next(as_completed(running))
            files = finished.result()
            start(*running.pop(finished))
            yield files


def _spare_the_collector() -> None:
    """A worker need not search its imports for garbage, nor the compiler's objects as it exits."""
    gc.freeze()
    atexit.register(gc.freeze)


def _key_width(job: Job) -> int:
    """-1 if the first argument holds 32-bit integers, 1 if 64-bit ones, and else 0."""
    name, index, _ = job
    first = str(jit.KERNELS[name].signatures[index][0])
    return ("int64" in first) - ("int32" in first)


def _build(name: str, index: int, instruction_sets: list[str]) -> dict[str, bytes]:
    kernel = jit.KERNELS[name]
    signature = kernel.signatures[index]
    names = [kernel.file_name(signature, each) for each in instruction_sets]
    return dict(zip(names, kernel.compile(signature, instruction_sets), strict=True))
