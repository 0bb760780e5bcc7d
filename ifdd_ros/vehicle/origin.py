"""Where an aircraft's readings count from. It is measured or told, and never guessed."""

import math
from typing import Any, NamedTuple

from ifdd_ros.settings.geodesy import Point
from ifdd_ros.vehicle.frame import Frame, Kind

_SAMPLES = 20  # that are averaged
_STEP = 0.1  # tolerances: a smaller correction is not worth a change


class Recalled(NamedTuple):
    """What an earlier server knew, until the aircraft is heard again."""

    memory: dict[str, Any]
    origin: Point
    reading: Point  # its last
    recent: bool


class Origin:
    """`point` is in the site frame. While it is not `known`, it is the last one or the file's."""

    def __init__(self, frame: Frame) -> None:
        self.point = frame.origin
        self.known = frame.kind not in (Kind.OWN, Kind.MEASURED)
        self.disputed = math.inf  # since when its onboard node has had none
        self.recalled: Recalled | None = None
        self._tolerance, self._least = frame.tolerance, _STEP * frame.tolerance
        self._mean = list(frame.origin)
        self._fixes = self._heights = 0

    def place(self, reading: Point) -> Point:
        x, y, z = self.point
        return reading[0] + x, reading[1] + y, reading[2] + z

    def set(self, point: Point) -> None:
        self.point, self.known, self._mean = point, True, list(point)
        self.restart()

    def lift(self, height: float) -> None:
        self.point, self._mean[2] = (self.point[0], self.point[1], height), height

    def recall(self, memory: dict[str, Any], recent: bool) -> None:
        """`memory` has the `origin`, or None if that was unknown, and the last `reading`."""
        self.known = False
        if memory["origin"]:
            (x, y, z), (east, north, up) = (map(float, memory[k]) for k in ("origin", "reading"))
            kept = {key: memory[key] for key in ("origin", "reading", "time")}
            self.recalled = Recalled(kept, (x, y, z), (east, north, up), recent)

    def resume(self, reading: Point) -> None:
        """The recalled origin stands, unless the aircraft may have rebooted since."""
        recalled, self.recalled = self.recalled, None
        if recalled:
            unmoved = math.dist(reading, recalled.reading) <= 2 * self._tolerance
            proofs = unmoved, recalled.recent, math.hypot(*reading) > self._tolerance
            if sum(proofs) >= 2:
                self.set(recalled.origin)

    def restart(self) -> None:
        """What was averaged so far may be of another frame."""
        self._fixes = self._heights = 0

    def measure(self, reading: Point, fix: tuple[float, float]) -> None:
        """Heights stay over the pad, since a fix's altitude has many meanings."""
        self._fixes, mean = min(self._fixes + 1, _SAMPLES), self._mean
        for axis in (0, 1):
            mean[axis] += (fix[axis] - reading[axis] - mean[axis]) / self._fixes
        if not self.known or math.dist(mean[:2], self.point[:2]) > self._least:
            self.point, self.known = (mean[0], mean[1], self.point[2]), True

    def level(self, reading: Point, floor: float, jitter: float) -> None:
        """It stands on ground that is `floor` high, and its readings shift by `jitter`."""
        if abs(floor - reading[2] - self._mean[2]) > max(self._tolerance, 2 * jitter):
            self._heights = 0
        self._heights, mean = min(self._heights + 1, _SAMPLES), self._mean
        mean[2] += (floor - reading[2] - mean[2]) / self._heights
        if abs(mean[2] - self.point[2]) > self._least:
            self.point = self.point[0], self.point[1], mean[2]
