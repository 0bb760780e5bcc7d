"""The guard: pure functions of seconds and charge, which training and flight share."""

import math

from ifdd_ros.jit import inlined

SURGE = 2.5  # how many times its drain an aircraft must be able to bear, and still get home
UNKNOWN_WIND = 1 / 3  # the head wind allowed for until one is known, as a share of cruise speed


@inlined
def spare_seconds(
    charge: float, drain: float, home_seconds: float, reserve: float, surge: float
) -> float:
    """How much longer it may stay where it is. At 0 or less it must turn for home.

    `charge` and `reserve` are shares of the pack, `drain` is a share a second, and `home_seconds`
    runs until it has landed. It lands with its reserve, and it still gets home if its drain rises
    `surge`-fold as it leaves.
    """
    needed = max(reserve + drain * home_seconds, surge * drain * home_seconds)
    return (charge - needed) / drain


def ground_speed(
    track: tuple[float, float], cruise: float, airspeed: float, wind: tuple[float, float] | None
) -> float:
    """What it makes good along `track` in air that moves east and north by `wind`; 0 if nothing.

    A wind that is not known is taken to be on the nose.
    """
    length = math.hypot(*track)
    if wind is None or length == 0:
        return max(0.0, min(cruise, airspeed - UNKNOWN_WIND * cruise))
    along = (track[0] * wind[0] + track[1] * wind[1]) / length
    across = (track[0] * wind[1] - track[1] * wind[0]) / length
    if abs(across) >= airspeed:
        return 0.0
    return max(0.0, min(cruise, along + math.sqrt(airspeed**2 - across**2)))
