"""How an airframe moves: with inertia, in wind, over the ground. All in the site frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ifdd_ros.settings.geodesy import Point

STILL = (0.0, 0.0, 0.0)
_FALL_SPEED = 12.0


class Limits(NamedTuple):
    """What the airframe and its autopilot's parameters allow, in metres and seconds."""

    speed: float  # over the ground
    climb: float
    airspeed: float
    acceleration: float = 4.0
    response: float = 1.0  # the time in which it closes a small error; all its delays scale by it


@dataclass(slots=True)
class Body:
    limits: Limits
    position: Point
    grounds: Sequence[Point]  # the ground is as high as the nearest of these
    velocity: Point = STILL
    wind: tuple[float, float] = (0.0, 0.0)  # how fast the air moves east and north
    heading: float = 0.0  # radians from east
    airborne: bool = False

    @property
    def floor(self) -> float:
        if len(self.grounds) == 1:
            return self.grounds[0][2]
        x, y, _ = self.position
        return min(self.grounds, key=lambda at: math.hypot(at[0] - x, at[1] - y))[2]

    def steer(self, east: float, north: float, up: float, seconds: float) -> None:
        """Fly as near to this velocity as the limits, the wind and inertia allow."""
        speed, climb, airspeed, acceleration, _ = self.limits
        if (wanted := math.hypot(east, north)) > speed:
            east, north = east * speed / wanted, north * speed / wanted
        if math.hypot(east - self.wind[0], north - self.wind[1]) > airspeed:
            east, north = _made_good(east, north, self.wind, airspeed)
        vx, vy, vz = self.velocity
        most = acceleration * seconds
        if (change := math.hypot(east - vx, north - vy)) > most:
            east, north = vx + (east - vx) * most / change, vy + (north - vy) * most / change
        up = max(-climb, vz - most, min(climb, vz + most, up))
        self._move(east, north, up, seconds)

    def fall(self, seconds: float) -> None:
        self._move(*self.wind, -_FALL_SPEED, seconds)

    def _move(self, east: float, north: float, up: float, seconds: float) -> None:
        x, y, z = self.position
        floor, z = self.floor, z + up * seconds
        if self.airborne:  # on its legs it does not slide
            x, y = x + east * seconds, y + north * seconds
        self.airborne = z > floor
        self.position = x, y, z if self.airborne else floor
        self.velocity = (east, north, up) if self.airborne else STILL


def _made_good(
    east: float, north: float, wind: tuple[float, float], airspeed: float
) -> tuple[float, float]:
    """It keeps its track and loses speed; in a wind that it cannot hold, it is blown away."""
    blowing = math.hypot(*wind)
    if blowing >= airspeed:
        through = math.hypot(east - wind[0], north - wind[1]) / airspeed
        return wind[0] + (east - wind[0]) / through, wind[1] + (north - wind[1]) / through
    wanted = math.hypot(east, north)
    along = (east * wind[0] + north * wind[1]) / wanted
    share = (along + math.sqrt(along**2 + airspeed**2 - blowing**2)) / wanted
    return east * share, north * share
