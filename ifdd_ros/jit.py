"""The only module that imports Numba. Without Numba the same source runs as plain Python."""

import functools
import hashlib
import importlib.util
import inspect
import os
import re
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T", bound=type)

numba: Any = importlib.import_module("numba") if importlib.util.find_spec("numba") else None
ENABLED = numba is not None and not numba.config.DISABLE_JIT

# Reference counting would cost far more than the step itself. Without it, kernels borrow
# their arrays and cannot allocate.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "boundscheck": True}
_CALLEE = _OPTIONS | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_IMPORT = re.compile(r"^from (ifdd_(?!ros\.settings)\S+) import (\([^)]*|.*)", re.MULTILINE)
_bridged: set[str] = set()
_compiling = threading.Lock()


def kernel(function: F) -> F:
    """Make a function callable from compiled code; Python still sees the plain function."""
    if ENABLED:
        numba.extending.register_jitable(**_CALLEE)(function)
    return function


def inlined(function: F) -> F:
    """A kernel on the hot path, where a call costs too much: it copies every array's header."""
    if ENABLED:
        numba.extending.register_jitable(**_CALLEE, forceinline=True)(function)
    return function


def vectorised(function: F) -> F:
    """A kernel without bounds checks, which stop SIMD. It must index within `len` alone."""
    if ENABLED:
        options = _CALLEE | {"boundscheck": False, "forceinline": True}
        numba.extending.register_jitable(**options)(function)
    return function


def interface(protocol: T) -> T:
    """Let compiled code call the protocol's methods on any NamedTuple that defines them."""
    for name, member in vars(protocol).items():
        if inspect.isfunction(member) and not name.startswith("_"):
            if name in _bridged:
                raise TypeError(f"{name}() already belongs to another interface")
            _bridged.add(name)
            if ENABLED:
                _bridge(name, member)
    return protocol


def lowest_bit(bits: int) -> int:
    """The index of the lowest set bit: one instruction when compiled."""
    return int(bits & -bits).bit_length() - 1


if ENABLED:
    trailing_zeros = importlib.import_module("numba.cpython.unsafe.numbers").trailing_zeros
    numba.extending.overload(lowest_bit, jit_options=_CALLEE, strict=False)(
        lambda bits: lambda bits: trailing_zeros(bits)
    )


def compiled(function: F, *example: object) -> F:
    """Compile, or load from disk, `function` for arguments typed exactly like `example`.

    The result skips Numba's dispatch, which costs more than a learning step, so it does not check
    the types of its arguments: pass arrays of the example's type and layout.
    """
    if not ENABLED:
        return function
    with _compiling:
        dispatcher = _specialise(function, tuple(map(numba.typeof, example)))
    return cast(F, next(iter(dispatcher.overloads.values())).entry_point)


def _bridge(name: str, model: Callable[..., Any]) -> None:
    def resolve(self: Any, *args: Any, **kwargs: Any) -> Any:
        return getattr(self.instance_class, name, None)

    cast(Any, resolve).__signature__ = inspect.signature(model)
    numba.extending.overload_method(
        numba.types.BaseNamedTuple, name, jit_options=_CALLEE, strict=False
    )(resolve)


@functools.cache
def _specialise(function: Callable[..., Any], signature: tuple[Any, ...]) -> Any:
    # One folder for each source version and signature: Numba neither notices edited callees
    # nor locks an index that holds several signatures.
    source = _source_digest({function.__module__}.union(*map(_modules_of, signature)))
    folder = _cache_root() / f"{function.__name__}-{source}-{_digest(repr(signature).encode())}"
    usable = _is_writable(folder)
    if not (usable and any(folder.rglob("*.nbc"))):
        again = "once for this kind of mission" if usable else f"{folder} cannot be written"
        print(f"ifdd-ros: compiling the learner's {function.__name__} ({again})", file=sys.stderr)
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    options = _OPTIONS | {"nogil": True, "no_cfunc_wrapper": True}
    try:
        return numba.njit(signature, cache=usable, **options)(function)
    except OSError:  # the disk filled up: a cache is never worth failing for
        return numba.njit(signature, **options)(function)
    finally:
        numba.config.CACHE_DIR = previous


def _cache_root() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(os.environ.get("NUMBA_CACHE_DIR") or home) / "ifdd_ros"


def _modules_of(kind: Any) -> set[str]:
    """Where the NamedTuples within a Numba type are defined."""
    if not isinstance(kind, numba.types.BaseNamedTuple):
        return set()
    return {kind.instance_class.__module__}.union(*map(_modules_of, kind.types))


def _source_digest(modules: set[str]) -> str:
    """Of these modules and all of ours that they import, where kernels and constants may be."""
    sources: dict[str, str] = {}
    while modules:
        name = modules.pop()
        path = getattr(sys.modules.get(name), "__file__", None)
        if path and name not in sources:
            sources[name] = Path(path).read_text("utf-8")
            for package, names in _IMPORT.findall(sources[name]):
                modules |= {package, *(f"{package}.{word}" for word in re.findall(r"\w+", names))}
    return _digest(repr(sorted(sources.items())).encode())


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True
