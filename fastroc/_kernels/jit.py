"""The decorators of compiled code, and a kernel's way from its first call to machine code."""

import contextlib
import functools
import gc
import importlib.machinery
import logging
import os
import types
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, overload

import llvmlite
import numba

from fastroc._kernels import machine_code, signatures, store
from fastroc._kernels.signatures import Choice, Signature

try:
    from fastroc._kernels import numba_internals
except ImportError, AttributeError, TypeError:
    numba_internals = None

Python = TypeVar("Python", bound=Callable[..., Any])

log = logging.getLogger("fastroc")

# NumPy's error model drops the test for zero before each division, which would stop vectorising.
# No kernel allocates, so none needs Numba's runtime or its reference counts.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "debug": False,
    "_nrt": False,
}
# Not every exception: one from the user's signal handler, such as a timeout, must reach them.
_INTERNALS_MOVED = (
    AttributeError,
    TypeError,
    KeyError,
    AssertionError,
    RuntimeError,
    numba.NumbaError,
)
_BUILD = (numba.__version__, llvmlite.__version__, importlib.machinery.EXTENSION_SUFFIXES[0])

if numba_internals and hasattr(os, "register_at_fork"):
    # A child would wait for ever on a lock that another thread held at the fork.
    _lock = numba_internals.compiler_lock
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


class Kernel:
    """The signatures of one function that Python calls, and their machine code."""

    def __init__(
        self, function: Callable[..., Any], where: Callable[[Choice], bool] | None
    ) -> None:
        self.name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        self._python, self._where = function, where
        self._loaded: dict[Signature, Any] = {}
        self.function = _dispatcher(function, self._entry_for)

    @functools.cached_property
    def signatures(self) -> list[Signature]:
        return signatures.declared(self._python, self._where)

    def file_name(self, signature: Signature, instruction_set: str) -> str:
        checked = bool(numba.config.BOUNDSCHECK)
        return store.file_name(self.name, _text(signature), instruction_set, checked, _BUILD)

    def compile(self, signature: Signature, instruction_sets: list[str]) -> list[bytes]:
        """An object file for each instruction set. Numba's half of the work is done once."""
        log.info("Compiling %s(%s)", self.name, _text(signature))
        with numba_internals.compiler_lock, _without_garbage_collection():
            module = self.function.lower(signature)
            # Each copy is made before the first is optimised.
            modules = [module, *(module.clone() for _ in instruction_sets[1:])]
            return list(map(machine_code.emit, modules, instruction_sets, strict=True))

    def _entry_for(self, given: Signature) -> Any:
        fitting = (
            own for own in self.signatures if all(map(signatures.accepts, own, given, strict=True))
        )
        if (signature := next(fitting, None)) is None:
            log.info("Undeclared signature %s(%s)", self.name, _text(given))
            signature = given
        if signature not in self._loaded:
            try:
                self._loaded[signature] = self._load_or_compile(signature)
            except _INTERNALS_MOVED:
                log.info("Numba's internals failed, so %s is not stored", self.name, exc_info=True)
                return _plain(self._python).compile(given)
        return self._loaded[signature]

    def _load_or_compile(self, signature: Signature) -> Any:
        host = machine_code.host_instruction_set()
        name = self.file_name(signature, host)
        if (code := store.load(name)) is None:
            [code] = self.compile(signature, [host])
            # Numba reads its settings from the environment again when it compiles.
            store.save(self.file_name(signature, host), code)
        return self.function.load(code)


KERNELS: dict[str, Kernel] = {}
_FUNCTIONS: set[Callable[..., Any]] = set()  # The Python of every kernel and inner function.


@overload
def kernel(function: Python, /) -> Python: ...
@overload
def kernel(*, where: Callable[[Choice], bool]) -> Callable[[Python], Python]: ...
def kernel(function: Any = None, /, *, where: Callable[[Choice], bool] | None = None) -> Any:
    """Python and other kernels may call the result. See `signatures` for its annotations."""
    if function is None:
        return functools.partial(kernel, where=where)
    made = Kernel(function, where)
    KERNELS[made.name] = made
    return made.function


def inner(function: Python) -> Python:
    """A piece of a kernel, which Python cannot call."""
    return _dispatcher(function, None)


def can_store() -> bool:
    return numba_internals is not None


def _dispatcher(function: Callable[..., Any], entry_for: Callable[[Signature], Any] | None) -> Any:
    _FUNCTIONS.add(function)
    if can_store():
        with contextlib.suppress(TypeError, AttributeError):
            return numba_internals.Function(function, _OPTIONS, entry_for)
    return functools.wraps(function)(lambda *arguments: _plain(function)(*arguments))


@functools.cache
def _plain(function: Callable[..., Any]) -> Any:
    """The function and its callees through Numba's public `njit` alone, for this process only."""
    if numba.config.DISABLE_JIT:
        raise RuntimeError(
            "fastroc cannot compile its kernels while NUMBA_DISABLE_JIT is set. Unset it, or run "
            "`python -m fastroc compile` once without it."
        )
    names = dict(function.__globals__)
    for name in function.__code__.co_names:
        if (python := getattr(names.get(name), "__wrapped__", None)) in _FUNCTIONS:
            names[name] = _plain(python)
    return numba.njit(**_OPTIONS)(types.FunctionType(function.__code__, names))


@contextlib.contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Collections would take a sixth of the compiler's time, and more beside a large heap."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _text(signature: Signature) -> str:
    return ", ".join(map(str, signature))
