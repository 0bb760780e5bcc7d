"""Where an aircraft's estimator started, which changes when the aircraft reboots."""

import math

from ifdd_ros.settings.geodesy import Point

_FIX_NOISE = 2.0  # metres


class Origin:
    def __init__(self, point: Point | None, tolerance: float) -> None:
        self.point = point
        self._tolerance = tolerance

    def measure(self, fix: Point, local: Point) -> None:
        """From a satellite fix in the site frame. Heights stay above the take-off point."""
        east, north = fix[0] - local[0], fix[1] - local[1]
        if self.point is None:
            self.point = east, north, 0.0
        elif math.hypot(east - self.point[0], north - self.point[1]) > _FIX_NOISE:
            self.point = east, north, self.point[2]

    def follow_restart(self, before: Point, after: Point) -> None:
        """A parked aircraft whose position jumps to zero has not moved: its origin has."""
        at_zero = math.hypot(after[0], after[1]) <= self._tolerance
        if self.point and at_zero and math.dist(before[:2], after[:2]) > self._tolerance:
            x, y, z = (self.point[axis] + before[axis] - after[axis] for axis in range(3))
            self.point = x, y, z
