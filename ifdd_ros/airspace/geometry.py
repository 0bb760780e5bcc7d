"""Points, places and polylines in the site frame."""

import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ifdd_ros.settings.geodesy import Point

Spot = tuple[float, float]  # east and north
Route = tuple[Point, ...]
Floats = NDArray[np.float64]
ROUNDING = 1e-6  # metres


class Place(NamedTuple):
    """A post or a zone."""

    centre: Point
    radius: float


def route_seconds(route: Route, climb: float, speed: float | Callable[[Spot], float]) -> float:
    """The time to fly it. `speed` is over the ground, and may depend on a leg's east and north."""
    seconds = 0.0
    for a, b in itertools.pairwise(route):
        leg = abs(b[2] - a[2]) / climb
        if run := math.hypot(b[0] - a[0], b[1] - a[1]):
            made_good = speed((b[0] - a[0], b[1] - a[1])) if callable(speed) else speed
            leg = max(leg, run / made_good if made_good > 0 else math.inf)
        seconds += leg
    return seconds


def nearest_on_legs(points: Any, starts: Any, ends: Any) -> tuple[Floats, Floats]:
    """How far points are from legs, and at what share of each leg. The arguments broadcast."""
    legs, offsets = np.subtract(ends, starts), np.subtract(points, starts)
    squares = np.maximum((legs * legs).sum(-1), ROUNDING**2)
    shares = np.minimum(np.maximum((offsets * legs).sum(-1) / squares, 0.0), 1.0)
    misses = offsets - shares[..., None] * legs
    return np.sqrt((misses * misses).sum(-1)), shares
