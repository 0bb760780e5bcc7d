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
Flags = NDArray[np.bool_]
ROUNDING = 1e-6  # metres
ACCELERATION = 2.0  # m/s², under the stock limits of PX4, and of ArduCopter in level flight
LATE = 0.5  # seconds by which an aircraft turns after its setpoint
_SLOWEST_TURN = 0.25  # of full speed; at a sharper corner it stops
_PAUSE = 1.0  # seconds, where it stops


class Place(NamedTuple):
    """A post or a zone."""

    centre: Point
    radius: float


def corner_share(into: Point, out: Point, seconds: float, metres: float) -> float:
    """The share of full speed at which one that turns `seconds` late strays by `metres` at most."""
    share = metres / max(math.dist(into, out) * seconds, metres)
    return share if share >= _SLOWEST_TURN else 0.0


def route_seconds(
    route: Route, climb: float, speed: float | Callable[[Spot], float], second: float = 1.0
) -> float:
    """The time to fly it. `speed` is over the ground, and may depend on a leg's east and north.

    It slows for each bend on the map. To set off and to stop belong to the take-off and landing.
    `second` is shorter in a simulation that hurries its aircraft.
    """
    seconds, before = 0.0, None
    for a, b in itertools.pairwise(route):
        east, north, up = b[0] - a[0], b[1] - a[1], b[2] - a[2]
        leg, velocity = abs(up) / climb, None
        if run := math.hypot(east, north):
            made_good = speed((east, north)) if callable(speed) else speed
            leg = max(leg, run / made_good if made_good > 0 else math.inf)
            velocity = east / leg, north / leg, up / leg
        if before and velocity:
            share = corner_share(before, velocity, LATE * second, 1.0)
            ramp = (math.hypot(*before) + math.hypot(*velocity)) / 2 * second**2 / ACCELERATION
            seconds += ramp * (1 - share) ** 2 + (0.0 if share else _PAUSE * second)
        seconds, before = seconds + leg, velocity
    return seconds


def nearest_on_legs(points: Any, starts: Any, ends: Any) -> tuple[Floats, Floats]:
    """How far points are from legs, and at what share of each leg. The arguments broadcast."""
    legs, offsets = np.subtract(ends, starts), np.subtract(points, starts)
    squares = np.maximum((legs * legs).sum(-1), ROUNDING**2)
    shares = np.minimum(np.maximum((offsets * legs).sum(-1) / squares, 0.0), 1.0)
    misses = offsets - shares[..., None] * legs
    return np.sqrt((misses * misses).sum(-1)), shares
