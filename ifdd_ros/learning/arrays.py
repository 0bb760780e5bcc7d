"""Array types, and the few array operations that kernels need but may not allocate for."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ifdd_ros.jit import inlined

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Ints = NDArray[np.signedinteger[Any]]
    Floats = NDArray[np.float64]
    Records = NDArray[Any]
    State = NDArray[Any]  # flat; integers or floats, as the domain likes
else:
    Ints = Floats = Records = State = np.ndarray

Stored = dict[str, State]  # what a checkpoint keeps of one part of a learner


def ints(*shape: int) -> Ints:
    return np.zeros(shape, np.int64)


def records(length: int, fields: str) -> Records:
    """Rows of named integers."""
    return np.zeros(length, np.dtype([(name, np.int64) for name in fields.split()], align=True))


def numbers(entries: Any, shape: tuple[int, ...]) -> "State | None":
    """What a user gave as an array, if it is numbers in this shape."""
    try:
        array = np.asarray(entries)
    except ValueError:  # ragged
        return None
    return array if array.shape == shape and array.dtype.kind in "biuf" else None


@inlined
def copy_first(count: int, source: State, target: State) -> None:
    for i in range(count):
        target[i] = source[i]
