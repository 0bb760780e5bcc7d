"""Marks what Numba compiles. Without Numba the same source runs as plain Python.

Numba itself is imported only when something is compiled.
"""

import importlib
import importlib.util
import inspect
import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T", bound=type)

ENABLED = bool(importlib.util.find_spec("numba")) and os.environ.get("NUMBA_DISABLE_JIT") != "1"
KERNELS: dict[Callable[..., Any], dict[str, bool]] = {}  # each with its options
METHODS: dict[str, Callable[..., Any]] = {}  # each with its declaration


def kernel(function: F) -> F:
    """Make a function callable from compiled code; Python still sees the plain function."""
    KERNELS[function] = {"forceinline": False}
    return function


def inlined(function: F) -> F:
    """A kernel on the hot path, where a call costs too much: it copies every array's header."""
    KERNELS[function] = {}
    return function


def vectorised(function: F) -> F:
    """An inlined kernel without bounds checks, which stop SIMD. It must index within `len`."""
    KERNELS[function] = {"boundscheck": False}
    return function


def interface(protocol: T) -> T:
    """Let compiled code call, inlined, the protocol's methods on any NamedTuple that has them."""
    for name, member in vars(protocol).items():
        if inspect.isfunction(member) and not name.startswith("_"):
            if name in METHODS:
                raise TypeError(f"{name}() already belongs to another interface")
            METHODS[name] = member
    return protocol


def lowest_bit(bits: int) -> int:
    """The index of the lowest set bit: one instruction when compiled."""
    return int(bits & -bits).bit_length() - 1


def compiled(function: F, *example: object) -> F:
    """Compile, or load from disk, `function` for arguments typed exactly like `example`.

    The result skips Numba's dispatch, which costs more than a learning step, so it does not check
    the types of its arguments: pass arrays of the example's type and layout.
    """
    if not ENABLED:
        return function
    return cast(F, importlib.import_module("ifdd_ros.jit.backend").entry_point(function, example))
