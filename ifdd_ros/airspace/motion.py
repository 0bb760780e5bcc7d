"""Where an aircraft will be in the next seconds. It brakes before it turns, as guidance does."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from ifdd_ros.airspace.geometry import ACCELERATION, Floats, Route, route_seconds
from ifdd_ros.settings.geodesy import Point

_AHEAD = np.arange(1, 49) / 4  # seconds
_REACTION = 0.7  # seconds
_FASTEST = 25.0  # m/s: a simulation that cruises faster than this has shortened every time to suit
_GENTLE = 0.9  # the cosine of a turn that is taken without braking
_STEPS = np.linspace(0, 1, 17)


class Motion(NamedTuple):
    cruise: float
    climb: float
    second: float  # 1, but for such a simulation

    @staticmethod
    def of(cruise: float, climb: float, fastest: float) -> "Motion":
        return Motion(cruise, climb, min(1.0, _FASTEST / fastest))

    @property
    def times(self) -> Floats:
        return _AHEAD * self.second

    def _ramp(self, speed: float) -> float:
        """The seconds between rest and a speed."""
        return speed * self.second**2 / ACCELERATION

    def stop(self, position: Point, velocity: Point) -> Point:
        """The first point at which it could be at rest."""
        seconds = _REACTION * self.second + self._ramp(math.hypot(*velocity)) / 2
        x, y, z = (at + speed * seconds for at, speed in zip(position, velocity, strict=True))
        return x, y, z

    def is_heading(self, velocity: Point, start: Point, end: Point) -> bool:
        along = sum(v * (b - a) for v, a, b in zip(velocity, start, end, strict=True))
        return along >= _GENTLE * math.hypot(*velocity) * math.dist(start, end)

    def brake(self, position: Point, velocity: Point) -> tuple[Floats, float]:
        """Its positions at `times`, and when it is at rest."""
        delay, ramp = _REACTION * self.second, self._ramp(math.hypot(*velocity))
        slowing = np.clip(self.times - delay, 0, ramp)
        seconds = np.minimum(self.times, delay) + slowing * (1 - slowing / (2 * ramp or 1.0))
        return np.asarray(position + seconds[:, None] * velocity), delay + ramp

    def follow(self, route: Route, speed: float = 0.0, start: float = 0.0) -> Floats:
        """Its positions at `times`, if it sets off at the time `start` with a `speed`."""
        legs = list(itertools.pairwise(route))
        seconds = [route_seconds(leg, self.climb, self.cruise) for leg in legs]
        passed = [0.0, *itertools.accumulate(seconds)]  # at full speed
        turns = (k for k in range(1, len(legs)) if not self._is_gentle(*route[k - 1 : k + 2]))
        clock, progress, times = [start], [0.0], self.times
        for first, last in itertools.pairwise([0, *turns, len(legs)]):
            if (whole := passed[last] - passed[first]) and clock[-1] < times[-1]:
                full = math.dist(route[first], route[last]) / whole
                ramp, runs = self._ramp(full), _STEPS * min(whole, times[-1])
                rising = np.minimum((speed / full) ** 2 + 2 * runs / ramp, 1.0)
                rates = np.sqrt(np.minimum(rising, 2 * (whole - runs) / ramp))
                clock += (clock[-1] + np.cumsum(2 * runs[1] / (rates[1:] + rates[:-1]))).tolist()
                progress += (passed[first] + runs[1:]).tolist()
                speed = 0.0
        flown = np.interp(times, clock, progress)
        return np.stack([np.interp(flown, passed, axis) for axis in zip(*route, strict=True)], -1)

    def _is_gentle(self, a: Point, b: Point, c: Point) -> bool:
        return self.is_heading((b[0] - a[0], b[1] - a[1], b[2] - a[2]), b, c)
