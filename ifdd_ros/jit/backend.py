"""The only module that imports Numba."""

import functools
import inspect
import pickle
import shutil
import sys
import threading
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from numba import extending
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.cpython.unsafe.numbers import trailing_zeros

from ifdd_ros.jit import KERNELS, METHODS, cache, lowest_bit

Function = Callable[..., Any]


class _LinkedOnly(JITCodeLibrary):  # type: ignore[misc]
    """A kernel's code, which is only ever linked into its callers.

    Numba would optimise it and make machine code of it, and do so again at each level of callers.
    Leaving both to the outermost one halves the time that compiling takes.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_specific(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # keeps a copy for the callers
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_specific()


def _kernel_compiler(typing: Any, target: Any, _: None, *others: Any) -> Any:
    return Compiler(typing, target, _LinkedOnly(target.codegen(), "kernel"), *others)


# Reference counting would cost far more than the step itself. Without it, kernels borrow
# their arrays and cannot allocate.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "boundscheck": True, "no_cfunc_wrapper": True}
_KERNEL = _OPTIONS | {
    "no_cpython_wrapper": True,
    "forceinline": True,
    "pipeline_class": _kernel_compiler,
}
_compiling = threading.Lock()
_entry_points: dict[object, Any] = {}

extending.overload(lowest_bit, jit_options=_KERNEL, strict=False)(
    lambda bits: lambda bits: trailing_zeros(bits)
)


def entry_point(function: Function, example: tuple[object, ...]) -> Any:
    key = function, _kind_of(example)
    with _compiling:
        if key not in _entry_points:
            (result,) = _specialise(function, tuple(map(numba.typeof, example))).overloads.values()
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
        _register_kernel(kernel)
    for name in list(METHODS):
        _register_method(name)
    modules = {__name__, function.__module__}.union(*map(_modules_of, signature))
    folder = cache.folder_for(function.__name__, modules, repr(signature))
    usable = cache.is_writable(folder)

    def announce(*arguments: Any) -> Any:
        cause = f"{folder.parent} cannot be written"
        _say_once("once for this kind of mission" if usable else f"at each start, as {cause}")
        return Compiler(*arguments)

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


@functools.cache
def _register_kernel(kernel: Function) -> None:
    extending.register_jitable(**_KERNEL | KERNELS[kernel])(kernel)


@functools.cache
def _register_method(name: str) -> None:
    def resolve(self: Any, *args: Any, **kwargs: Any) -> Any:
        return getattr(self.instance_class, name, None)

    cast(Any, resolve).__signature__ = inspect.signature(METHODS[name])
    owner = numba.types.BaseNamedTuple
    extending.overload_method(owner, name, jit_options=_KERNEL, strict=False)(resolve)


def _modules_of(kind: Any) -> set[str]:
    """Where the NamedTuples within a Numba type are defined."""
    if not isinstance(kind, numba.types.BaseNamedTuple):
        return set()
    return {kind.instance_class.__module__}.union(*map(_modules_of, kind.types))
