"""Whether a position that keeps arriving is still being measured."""

import math
from typing import NamedTuple

from ifdd_ros.settings.geodesy import Point
from ifdd_ros.vehicle.track import FAST

_BURNT = 0.0075  # of a pack, on a leg with no change at all in position
_UNDER_WAY = 3  # moves in a row, on a leg, which no aircraft ends with a dead stop
_UNSEEN_METRES = 15.0  # that it may fly on before a dead stop counts


class Sensor(NamedTuple):
    noise: float  # the largest shift, in metres, that could be its own
    seconds: float  # for which a reading may be repeated
    prompt: bool  # of a real autopilot, which moves as soon as it is on a leg


class FreezeWatch:
    """A position is frozen if its noise stops, or if it stays the same on a leg."""

    def __init__(self, sensor: Sensor) -> None:
        self.frozen = self.noisy = self._silent = self._unproven = False
        self._reading: Point | None = None
        self._sensor = sensor
        self._shifts = [(0.0, 0.0), (0.0, 0.0)]  # the last two, east and north
        self._moved = self._rested = self._charge = -math.inf
        self._moves = 0

    @property
    def has_moved(self) -> bool:
        return self._moved > -math.inf

    def is_live(
        self, reading: Point | None, now: float, on_a_leg: bool, charge: float, speed: float | None
    ) -> bool:
        """Take the latest reading and when it came, or None if it has no fresh one.

        `speed` is that of its last second of movement, or None while it is parked on a pad.
        """
        before, resumed, self._silent = self._reading, self._silent, reading is None
        if reading is None:
            return False
        self._reading, (_, seconds, prompt) = reading, self._sensor
        if not on_a_leg:
            self._moves, self._rested = 0, now
        if before and reading != before:
            self._move(before, reading, now)
            # It may have frozen in the silence, so a noisy sensor must move once more.
            self._unproven = resumed and self.noisy
        elif before:
            if not on_a_leg or charge > self._charge:
                self._charge = charge
            fast = speed is not None and speed > FAST
            # A gauge in whole percents may step down just as a leg begins.
            sent = now - self._rested > seconds and (prompt or self._charge - charge > _BURNT)
            lively = self.noisy or self._moves >= _UNDER_WAY or sent or (prompt and fast)
            patience = min(seconds, max(seconds / 2, _UNSEEN_METRES / max(speed or 0.0, FAST)))
            self.frozen |= lively and now - self._moved > patience
            self._unproven |= resumed and prompt and speed is not None
        return not (self.frozen or self._unproven)

    def _move(self, before: Point, reading: Point, now: float) -> None:
        if not self.noisy:  # no flight zigzags as finely as noise does
            self._shifts.append((reading[0] - before[0], reading[1] - before[1]))
            self.noisy = any(
                a * b < 0 and b * c < 0 and max(abs(a), abs(b), abs(c)) < self._sensor.noise
                for a, b, c in zip(*self._shifts, strict=True)
            )
            del self._shifts[0]
        self._moved, self._charge, self.frozen = now, -math.inf, False
        self._moves += 1
