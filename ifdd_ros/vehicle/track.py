"""One aircraft's readings against what an aircraft can do."""

import math
from collections import deque

from ifdd_ros.settings.geodesy import Point
from ifdd_ros.vehicle.frame import ZERO, Frame

REBOOT_SECONDS = 5.0  # of silence: no autopilot restarts in less
STILL = 1.5  # m/s; faster, two readings are moments and so metres apart
FAST = 2.0  # m/s, from which no real aircraft stops dead
SETTLED_SECONDS = 4.0  # with no leap
_NOISE = 4.0  # tolerances, which two rough readings may lie apart
_JITTERS = 6.0  # of a standing aircraft's usual shift, which is a leap
_RESTARTED = 20.0  # metres from zero, which it may have flown before the next reading
_CARRIED = 3.0  # m/s
_AGILITY = 5.0  # m/s²
_AGILE_METRES = 300.0  # a simulation in a hurry is more agile, as it is faster
_BOLT = 10.0  # m/s at which it leaves a restarted zero, for a setpoint that is then far off
_SLUGGISH = 3.0  # times less agile as it lands
_PLUNGE = 2.4  # seconds of its agility, which is how fast it falls
_FORESEEN_SECONDS = 2.0
_LONGEST_GAP = 1e6  # seconds
_TWIN_LEAPS, _TWIN_SECONDS = 6, 30.0
_BASELINE_SECONDS = 1.0  # over which the velocity is taken


class Track:
    """`shift` adds up the leaps since the last reading that was believed."""

    def __init__(self, frame: Frame, slack_seconds: float) -> None:
        """Two readings may be `slack_seconds` further apart than their times say."""
        self.reading: Point | None = None
        self.sent = self.heard = -math.inf  # they differ while a reading is repeated
        self.shift: Point | None = None
        self.velocity: Point = ZERO
        self.resumed = False  # after a silence, over which its velocity is only a mean
        self._frame, self._slack = frame, slack_seconds
        self._leaps: deque[float] = deque(maxlen=_TWIN_LEAPS)
        self._standing = False
        self._baseline: tuple[float, Point] = -math.inf, ZERO
        self.jitter = frame.tolerance  # by how much a reading is usually out
        self.calm = 0.0  # the seconds that it has been followed with no leap, until it is settled

    def follow(self, reading: Point, sent: float, standing: bool) -> bool:
        """Whether it leapt. One that is `standing` cannot even fly."""
        last, seconds = self.reading or reading, min(max(0.0, sent - self.sent), _LONGEST_GAP)
        self.heard = sent
        unsure = not (standing or self.settled) or math.hypot(*self.velocity) > FAST
        if reading == self.reading and unsure and seconds < 2 * SETTLED_SECONDS:
            return False  # if it is frozen, it is no leap when it catches up
        self.reading, self.sent, self.resumed = reading, sent, seconds > _FORESEEN_SECONDS
        (x, y, z), (east, north, up) = last, self.velocity
        ahead = x + east * seconds, y + north * seconds, z + up * seconds
        was, near = math.hypot(*last), self._frame.tolerance + _BOLT * min(seconds, 1.0)
        at_zero = math.hypot(*reading) <= min(near, was)
        moved, reach = math.dist(ahead, reading), self._reach(seconds, at_zero)
        if not at_zero or self.resumed or math.hypot(*ahead) < was:
            moved = min(moved, math.dist(last, reading))
        stood, self._standing = self._standing, standing
        if stood and standing and moved <= reach:
            moved = math.dist(last[:2], reading[:2])
            reach = max(self._frame.tolerance, _JITTERS * self.jitter, _CARRIED * seconds)
        rougher = min(moved, reach, _NOISE * self._frame.tolerance) - self.jitter
        self.jitter += rougher / (4 if rougher > 0 else 10)
        fell = min(abs(reading[2] - last[2]), abs(reading[2] - ahead[2]))
        leapt = moved > reach or fell > self._plunge(seconds)
        if not self.settled:
            self.calm = 0.0 if leapt or last is reading else self.calm + seconds
        if leapt:
            x, y, z = self.shift or ZERO
            # What it has flown meanwhile must stay out of this, most of all its climb.
            if at_zero and not (self.resumed or standing or self.shift):
                shift = -last[0], -last[1], -last[2]
            else:
                rise = reading[2] - (last if self.resumed else ahead)[2]
                shift = x + reading[0] - last[0], y + reading[1] - last[1], z + rise
            back = self.shift and math.hypot(*shift) <= reach + math.dist(last, ahead)
            self.shift = None if back else shift
            self._leaps.append(sent)
            self._baseline = sent, reading
            return True
        since, (x, y, z) = self._baseline
        if (span := sent - since) >= _BASELINE_SECONDS:
            east, north, up = reading[0] - x, reading[1] - y, reading[2] - z
            self.velocity, self._baseline = (east / span, north / span, up / span), (sent, reading)
        return False

    def _reach(self, seconds: float, at_zero: bool) -> float:
        """How far it can be from where it was heading. Zero is where a frame restarts."""
        top, noise = self._frame.top_speed, _NOISE * self._frame.tolerance
        if at_zero:
            noise = min(noise, max(self._frame.tolerance, _JITTERS * self.jitter))
        agility = self._agility / (_SLUGGISH if at_zero else 1)
        swerve = agility * seconds * (seconds / 2 + 1.5 * _BASELINE_SECONDS)
        swerve += (math.hypot(*self.velocity) + agility * self._slack / 2) * self._slack
        return noise + min(swerve, top * (seconds + self._slack))

    def _plunge(self, seconds: float) -> float:
        """The same for its height alone: not even a fall is as quick as level flight."""
        falling = _PLUNGE * self._agility * (seconds + self._slack / 2)
        return _NOISE / 2 * self._frame.tolerance + falling

    @property
    def _agility(self) -> float:
        return max(_AGILITY, self._frame.top_speed**2 / _AGILE_METRES)

    @property
    def settled(self) -> bool:
        """It has at some time been followed for long enough to be one aircraft."""
        return self.calm >= SETTLED_SECONDS

    @property
    def has_stayed(self) -> bool:
        """Whether its last leap is its frame's. One reading alone may be another vehicle's."""
        restarted = self.reading is not None and math.hypot(*self.reading) <= _RESTARTED
        again = len(self._leaps) > 1 and self._leaps[-1] - self._leaps[-2] < SETTLED_SECONDS
        return self.sent > self.leapt or (restarted and not again)

    @property
    def leapt(self) -> float:
        """When it last did."""
        return self._leaps[-1] if self._leaps else -math.inf

    @property
    def alternates(self) -> bool:
        """It leaps to and fro, as the readings of two vehicles would."""
        leaps = self._leaps
        return len(leaps) == _TWIN_LEAPS and leaps[-1] - leaps[0] < _TWIN_SECONDS

    def forget_leaps(self) -> None:
        self._leaps.clear()
