"""One aircraft's readings against what an aircraft can do."""

import math
from collections import deque

from ifdd_ros.settings.geodesy import Point
from ifdd_ros.vehicle.frame import ZERO, Frame

_NOISE = 4.0  # tolerances, which two rough readings may lie apart
_JITTERS = 6.0  # of a standing aircraft's usual shift, which is a leap
_CARRIED = 3.0  # m/s
_TWIN_LEAPS, _TWIN_SECONDS = 6, 30.0
_BASELINE_SECONDS = 1.0  # over which the velocity is taken


class Track:
    """`shift` adds up the leaps since the last reading that was believed."""

    def __init__(self, frame: Frame, slack_seconds: float) -> None:
        """Two readings may be `slack_seconds` further apart than their times say."""
        self.reading: Point | None = None
        self.sent = -math.inf
        self.shift: Point | None = None
        self.velocity: Point = ZERO
        self._speed, self._slack, self._tolerance = frame.top_speed, slack_seconds, frame.tolerance
        self._leaps: deque[float] = deque(maxlen=_TWIN_LEAPS)
        self._standing = False
        self._baseline: tuple[float, Point] = -math.inf, ZERO
        self.jitter = frame.tolerance  # the usual shift between two readings while it stands

    def reach(self, seconds: float) -> float:
        return self._speed * (seconds + self._slack) + _NOISE * self._tolerance

    def follow(self, reading: Point, sent: float, standing: bool) -> bool:
        """Whether it leapt. One that is `standing` cannot even fly."""
        last, seconds = self.reading or reading, max(0.0, sent - self.sent)
        self.reading, self.sent = reading, sent
        moved, reach = math.dist(last, reading), self.reach(seconds)
        stood, self._standing = self._standing, standing
        if stood and standing and moved <= reach:
            moved = math.dist(last[:2], reading[:2])
            reach = max(self._tolerance, _JITTERS * self.jitter, _CARRIED * seconds)
            self.jitter += (min(moved, reach) - self.jitter) / 10
        if moved > reach:
            x, y, z = self.shift or ZERO
            shift = x + reading[0] - last[0], y + reading[1] - last[1], z + reading[2] - last[2]
            self.shift = None if self.shift and math.hypot(*shift) <= reach else shift
            self._leaps.append(sent)
            self._baseline = sent, reading
            return True
        since, (x, y, z) = self._baseline
        if (span := sent - since) >= _BASELINE_SECONDS:
            self.velocity = (
                (reading[0] - x) / span,
                (reading[1] - y) / span,
                (reading[2] - z) / span,
            )
            self._baseline = sent, reading
        return False

    @property
    def alternates(self) -> bool:
        """It leaps to and fro, as the readings of two vehicles would."""
        leaps = self._leaps
        return len(leaps) == _TWIN_LEAPS and leaps[-1] - leaps[0] < _TWIN_SECONDS

    def forget_leaps(self) -> None:
        self._leaps.clear()
