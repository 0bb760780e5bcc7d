"""The last metres of a landing, which trust neither the height nor the hold."""

import math

from ifdd_ros.settings.geodesy import Point
from ifdd_ros.vehicle.pace import Pace

_WINDOW_SECONDS = 1.5  # over which heights are averaged, to see through their noise


class Descent:
    """A setpoint that holds its place on the map, and sinks until the ground stops the aircraft."""

    def __init__(self, pace: Pace, start: Point, floor: float) -> None:
        self.point = start
        self.touched = False  # it is pushed down, and is seen to go no lower
        self.dropped = 0.0  # by how much it has been seen to
        self._pace, self._floor = pace, floor
        self._slowest = pace.touch_speed
        self._heights: list[float] = []
        self._window = 0.0
        self._before = math.nan  # the last window's mean
        self.seconds = 1.5 * max(0.0, start[2] - floor) / self._slowest  # that it may take

    def step(self, seconds: float, here: Point | None) -> tuple[Point, Point]:
        pace, (x, y, z) = self._pace, self.point
        speed = (z - self._floor - pace.low) / pace.wait(2.0)
        speed = max(self._slowest, min(pace.climb, speed))
        lowest = (here[2] if here else self._floor) - 2 * pace.low - speed * pace.period
        self.point = x, y, min(z, max(lowest, z - speed * seconds), here[2] if here else z)
        if here:
            self._watch(seconds, here[2])
        return self.point, (0.0, 0.0, -speed)

    def _watch(self, seconds: float, height: float) -> None:
        self._heights.append(height)
        self._window += seconds
        pace, z = self._pace, self.point[2]
        if self._window < _WINDOW_SECONDS * pace.second:
            return
        mean = sum(self._heights) / len(self._heights)
        drop = self._before - mean
        # Above the ground that it expects, only a hard push that does nothing is proof.
        pushed = mean - z >= pace.low * (0.5 if z < self._floor else 1.5)
        self.touched = pushed and drop < self._slowest * self._window / 3
        self.dropped += 0.0 if math.isnan(drop) else drop
        self._heights, self._window, self._before = [], 0.0, mean
