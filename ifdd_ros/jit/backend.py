"""Entry points: the compiled functions that Python calls."""

import contextlib
import functools
import gc
import pickle
import shutil
import sys
import threading
from collections.abc import Iterator
from typing import Any

import numba
import numpy as np
from numba import extending
from numba.core.compiler import Compiler
from numba.cpython.unsafe.numbers import trailing_zeros

from ifdd_ros.jit import KERNELS, cache, linking, lowest_bit
from ifdd_ros.jit.layout import Reference, borrowed
from ifdd_ros.jit.linking import Function

# Reference counting would cost far more than the step itself. Without it, kernels borrow
# their arrays and cannot allocate.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "boundscheck": True, "no_cfunc_wrapper": True}
_compiling = threading.Lock()
_entry_points: dict[object, Any] = {}

extending.overload(lowest_bit, jit_options=_OPTIONS, strict=False)(
    lambda bits: lambda bits: trailing_zeros(bits)
)


def entry_point(function: Function, example: tuple[object, ...]) -> Any:
    key = function, _kind_of(example)
    if key not in _entry_points:  # else there is no need to wait for another thread's compiling
        with _compiling, _uncollected():
            signature = tuple(borrowed(numba.typeof(value)) for value in example)
            (result,) = _specialise(function, signature).overloads.values()
            _entry_points[key] = result.entry_point
    return _entry_points[key]


def _kind_of(value: Any) -> object:
    """All that its Numba type depends on, at a twentieth of the cost of asking Numba."""
    if isinstance(value, np.ndarray):
        flags = value.flags
        return value.dtype, value.ndim, flags.c_contiguous, flags.f_contiguous, flags.writeable
    return (type(value), *map(_kind_of, value)) if isinstance(value, tuple) else type(value)


@functools.cache
def _specialise(function: Function, signature: tuple[Any, ...]) -> Any:
    for kernel in list(KERNELS):
        linking.register(kernel)
    modules = {__name__, function.__module__}.union(*map(_modules_of, signature))
    folder = cache.folder_for(function.__name__, modules, repr(signature))
    usable = cache.is_writable(folder)

    def announce(typing: Any, target: Any, _: None, *others: Any) -> Any:
        cause = f"{folder.parent} cannot be written"
        _say_once("once for this kind of mission" if usable else f"at each start, as {cause}")
        return Compiler(typing, target, linking.EntryPoint(), *others)

    options = _OPTIONS | {"nogil": True, "pipeline_class": announce}
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return numba.njit(signature, cache=usable, **options)(function)
    except (OSError, EOFError, pickle.UnpicklingError):
        # The disk filled up, or a power cut left half a file. A cache is never worth failing for.
        shutil.rmtree(folder, ignore_errors=True)
        return numba.njit(signature, **options)(function)
    finally:
        numba.config.CACHE_DIR = previous


@functools.cache
def _say_once(how_often: str) -> None:
    print(f"ifdd-ros: compiling the learner, {how_often}", file=sys.stderr)


@contextlib.contextmanager
def _uncollected() -> Iterator[None]:
    """Compiling makes millions of objects, and the collector would look at them again and again."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _modules_of(kind: Any) -> set[str]:
    """Where the NamedTuples within a Numba type are defined."""
    if not isinstance(kind, Reference):
        return set()
    return {kind.owner.__module__}.union(*map(_modules_of, kind.fields.values()))
