"""The compile options of every kernel."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# NumPy's error model drops the test for zero before each division, which would stop vectorising.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def _source_digest() -> str:
    digest = hashlib.sha256(repr(getattr(numba.config, "BOUNDSCHECK", None)).encode())
    for path in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


_DIGEST = _source_digest()


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first call and cache on disk. Python and other kernels may call the result."""
    # Numba's cache does not notice a changed callee in another file, but it does notice a new name.
    function.__qualname__ += f"_{_DIGEST}"
    options |= _OPTIONS
    try:
        dispatcher = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # No folder is writable.
        return numba.njit(**options)(function)
    _load_without_the_compiler(getattr(dispatcher, "_cache", None))
    return dispatcher


def _load_without_the_compiler(cache: Any) -> None:
    """Numba imports all of its compiler before it reads its cache, which doubles the start-up.

    Cached code needs only the runtime. A Numba that is laid out otherwise is left as it is.
    """
    load = getattr(cache, "_load_overload", None)
    guard = getattr(cache, "_guard_against_spurious_io_errors", None)
    if load is None or guard is None:
        return

    def load_overload(signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with guard():
            return load(signature, context)

    cache.load_overload = load_overload


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates nothing. Without reference counts it compiles and starts sooner."""
    return kernel(function, _nrt=False)


def inner(function: Function) -> Function:
    """A piece of a kernel. It allocates nothing, and compiles sooner as Python cannot call it."""
    options = _OPTIONS | {"no_cpython_wrapper": True, "_nrt": False}
    return numba.njit(**options)(function)
