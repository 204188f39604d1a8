"""Calls from code under `torch.compile`, whose tracer, Dynamo, would rewrite NumPy's work.

`torch.compiler.disable` alone would import Dynamo, which takes seconds, and slow every call.
"""

import functools
import operator
import sys
from collections.abc import Callable
from typing import Any

_modules = sys.modules
# Both are set once the user's program has imported Dynamo.
torch: Any = None
_call_disabled: Any = None


def is_traced() -> bool:
    """Whether Dynamo would trace the functions that the caller calls."""
    if torch is None:
        if "torch._dynamo" not in _modules:
            return False
        _bind_torch()
    return _ask_dynamo()


def call_untraced[**P, T](function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Run a function as plain Python, after `is_traced` has said yes."""
    return _call_disabled(function, *args, **kwargs)


def untraced[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Make a function run as plain Python, from compiled code too."""

    @functools.wraps(function)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> T:
        # After a graph break inside `try`, Dynamo leaves this frame alone for good. Otherwise it
        # would compile it again for each function and each shape.
        try:
            if "torch._dynamo" in _modules and is_traced():
                return _call_disabled(function, *args, **kwargs)
            return function(*args, **kwargs)
        finally:
            pass

    return guarded


def _ask_dynamo() -> bool:
    # Dynamo passes over a function without tensors, yet traces what that one calls. It does not
    # pass over this one, which names the global `torch` and breaks the graph.
    return torch.compiler.is_dynamo_compiling() and _call_disabled(bool, True)


def _bind_torch() -> None:
    global torch, _call_disabled
    _call_disabled = _modules["torch"].compiler.disable(operator.call)
    torch = _modules["torch"]
