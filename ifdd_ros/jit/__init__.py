"""Marks what Numba compiles. Without Numba the same source runs as plain Python.

Numba itself is imported only when something is compiled.
"""

import importlib
import importlib.util
import os
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

_BACKEND = "ifdd_ros.jit.backend"
ENABLED = bool(importlib.util.find_spec("numba")) and os.environ.get("NUMBA_DISABLE_JIT") != "1"


class Options(NamedTuple):
    inlined: bool = True
    checked: bool = True  # whether indices are


KERNELS: dict[Callable[..., Any], Options] = {}  # a NamedTuple's methods need no mark


def kernel(function: F) -> F:
    """Make a function callable from compiled code; Python still sees the plain function."""
    KERNELS[function] = Options(inlined=False)
    return function


def inlined(function: F) -> F:
    """A kernel on the hot path, which is copied into each of its callers unless it is large."""
    KERNELS[function] = Options()
    return function


def vectorised(function: F) -> F:
    """An inlined kernel without bounds checks, which stop SIMD. It must index from 0 to `len`."""
    KERNELS[function] = Options(checked=False)
    return function


def lowest_bit(bits: int) -> int:
    """The index of the lowest set bit: one instruction when compiled."""
    return int(bits & -bits).bit_length() - 1


def is_loaded() -> bool:
    """Whether the half second that Numba takes to start has been spent already."""
    return _BACKEND in sys.modules


def compiled(function: F, *example: object) -> F:
    """Compile, or load from disk, `function` for arguments typed exactly like `example`.

    The result skips Numba's dispatch, which costs more than a learning step, so it does not check
    the types of its arguments: pass arrays of the example's type and layout.
    """
    if not ENABLED:
        return function
    return cast(F, importlib.import_module(_BACKEND).entry_point(function, example))
