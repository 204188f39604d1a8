"""How many threads a call may use, and Python threads over kernels that release the GIL.

Numba's own threading layers abort under concurrent callers or after a fork; these do not.
"""

import contextlib
import functools
import numbers
import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar, copy_context
from itertools import pairwise, starmap
from pathlib import Path, PurePosixPath
from queue import SimpleQueue
from threading import Thread
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

# Waking a thread costs about as much as working on this many rows.
ROWS_PER_THREAD = 1 << 16
# Several parts a thread, so that one slow core does not hold up the rest.
_PARTS_PER_THREAD = 8
# But each part waits its turn for the GIL, which only this many rows repay.
_ROWS_PER_TURN = 1 << 19
_FEWEST_TO_SHRINK = 4  # parts a thread. The first is then under half of a thread's share.
_COPIED_ROWS = 1 << 16  # A copy of this many is still in the cache when the kernel reads it.

_limit: ContextVar[int | None] = ContextVar("fastroc_threads", default=None)


class _Pool:
    """Helper threads that all callers share.

    A `ThreadPoolExecutor` would start more threads whenever a job follows closely on another.
    """

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._size = 0

    def offer(self, job: Callable[[], None], helpers: int) -> None:
        """Have up to that many threads call `job`. There may be none, as when Python exits."""
        with contextlib.suppress(RuntimeError):
            while self._size < helpers:
                Thread(target=self._serve, name="fastroc", daemon=True).start()
                self._size += 1
        for _ in range(min(helpers, self._size)):
            self._jobs.put(job)

    def _serve(self) -> None:
        while True:
            self._jobs.get()()


_pool = _Pool()
if hasattr(os, "register_at_fork"):  # A child inherits none of the threads.
    os.register_at_fork(after_in_child=lambda: _Pool.__init__(_pool))


@contextlib.contextmanager
def threads(count: int) -> Iterator[None]:
    """Use at most `count` threads for the calls inside a `with` block.

    Outside one, the count is `FASTROC_NUM_THREADS`, else `OMP_NUM_THREADS`, else the number of
    CPUs that the process may use, within its cgroup's quota. Results are the same, bit for bit,
    for any count.

    Parameters
    ----------
    count : int
        The most threads that a call may use, 1 or more.

    Returns
    -------
    context manager
        Restores the earlier limit on exit.

    Examples
    --------
    >>> import fastroc
    >>> with fastroc.threads(1):
    ...     fastroc.roc_auc_score([0, 1, 0, 1], [0.2, 0.9, 0.6, 0.5])
    0.75
    """
    if not isinstance(count, numbers.Integral) or count < 1:
        raise ValueError(f"The thread count must be a whole number, 1 or more; got {count!r}.")
    token = _limit.set(int(count))
    try:
        yield
    finally:
        _limit.reset(token)


def thread_count() -> int:
    if sys.is_finalizing():  # No other thread runs again, and starting one may wait for ever.
        return 1
    if limit := _limit.get():
        return limit
    if own := os.environ.get("FASTROC_NUM_THREADS", "").strip():
        if not own.isdecimal() or int(own) < 1:
            raise ValueError(f"FASTROC_NUM_THREADS must be a whole number, 1 or more; got {own!r}.")
        return int(own)
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    cpus = min(cpus, cpu_quota() or cpus)
    # OpenMP allows a list, one count for each level of nesting.
    shared = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(int(shared), cpus) if shared.isdecimal() and int(shared) > 0 else cpus


@functools.cache
def cpu_quota(root: str = "/") -> int | None:
    """How many CPUs' worth of time the process's cgroups allow, rounded up. None if unlimited."""
    try:
        folders = list(_cgroup_folders(Path(root)))
    except OSError, ValueError:  # Not Linux, or a sandbox that hides these files.
        return None
    return min(filter(None, map(_quota_in, folders)), default=None)


def _cgroup_folders(root: Path) -> Iterator[Path]:
    """Those of the process's CPU cgroup and its visible ancestors, whose quotas apply too."""
    paths = {}  # by the type of file system: "cgroup" is version 1
    for line in os.fsdecode((root / "proc/self/cgroup").read_bytes()).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            paths["cgroup" if controllers else "cgroup2"] = PurePosixPath(path)
    for line in os.fsdecode((root / "proc/self/mountinfo").read_bytes()).splitlines():
        mount, _, system = line.partition(" - ")
        if (kind := system.partition(" ")[0]) not in paths:
            continue
        if kind == "cgroup2" or "cpu" in system.split()[-1].split(","):
            _, _, _, mounted, mount_point, *_ = mount.split()
            # A container's mount starts at its own cgroup, which it may know by the host's path.
            own = paths[kind]
            below = own.relative_to(mounted) if own.is_relative_to(mounted) else PurePosixPath()
            yield from (root / mount_point.lstrip("/") / each for each in (below, *below.parents))


def _quota_in(folder: Path) -> int | None:
    for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        with contextlib.suppress(OSError, ValueError):  # No limit is "max", or -1 in version 1.
            words = b" ".join((folder / name).read_bytes() for name in names).split()
            quota, period = map(int, words)
            if quota > 0 and period > 0:
                return -(-quota // period)
    return None


def part_count(rows: int) -> int:
    """Into how many parts work on this many rows is worth cutting."""
    if rows < 2 * ROWS_PER_THREAD or (count := thread_count()) == 1:
        return 1
    turns = min(max(rows // (count * _ROWS_PER_TURN), 1), _PARTS_PER_THREAD)
    return min(rows // ROWS_PER_THREAD, count * turns)


def part_edges(size: int, parts: int, *, even: bool) -> list[int]:
    """From 0 to `size`. Unless `even`, many parts shrink in turn, so that threads end together."""
    if even or parts < _FEWEST_TO_SHRINK or parts < _FEWEST_TO_SHRINK * thread_count():
        return [size * part // parts for part in range(parts + 1)]
    return [size - size * left**2 // parts**2 for left in range(parts, -1, -1)]


def row_slices(rows: int, at_most: int | None = None) -> list[slice]:
    """Even slices of `range(rows)`. They vary with the thread count, so sum only integers."""
    parts = min(part_count(rows), at_most or rows or 1)
    return list(starmap(slice, pairwise(part_edges(rows, parts, even=True))))


def map_parts[Part, Result](work: Callable[[Part], Result], parts: Sequence[Part]) -> list[Result]:
    """`[work(part) for part in parts]`, shared between the calling thread and the pool.

    An error or Ctrl-C stops every thread after its current part. Nested calls run on one thread.
    """
    if len(parts) < 2 or (count := min(thread_count(), len(parts))) == 1:
        return [work(part) for part in parts]
    results: list[Any] = [None] * len(parts)
    errors: list[BaseException] = []
    waiting = deque(range(len(parts)))
    finished: SimpleQueue[int] = SimpleQueue()

    def drain() -> None:
        _limit.set(1)
        while True:
            try:
                index = waiting.popleft()
            except IndexError:
                return
            try:
                if not errors:
                    results[index] = work(parts[index])
            except BaseException as error:
                errors.append(error)
            finished.put(index)

    try:
        _pool.offer(drain, count - 1)
        copy_context().run(drain)
        for _ in parts:
            finished.get()
    except BaseException as interruption:
        errors.append(interruption)
    if errors:
        raise errors[0]
    return results


def map_contiguous[Result](
    work: Callable[..., Result], *columns: tuple[np.ndarray, DTypeLike], in_order: bool = False
) -> list[Result]:
    """`work(rows, *arrays)` for slices that cover the rows. A column is an array and its new dtype.

    Threads share the slices, unless they must come `in_order`.
    """

    def run(rows: slice) -> Result:
        return work(rows, *[np.ascontiguousarray(array[rows], dtype) for array, dtype in columns])

    length = len(columns[0][0])
    if length < ROWS_PER_THREAD:
        return [work(slice(0, length), *[np.ascontiguousarray(*column) for column in columns])]
    if all(array.dtype == dtype and array.flags.c_contiguous for array, dtype in columns):
        parts = [slice(0, length)] if in_order else row_slices(length)
    else:
        parts = [slice(start, start + _COPIED_ROWS) for start in range(0, length, _COPIED_ROWS)]
    return list(map(run, parts)) if in_order else map_parts(run, parts)
