"""Whether a position that keeps arriving is still being measured."""

import math

from ifdd_ros.settings.geodesy import Point

_FROZEN_UNITS = 0.1  # of fuel, burnt on a leg with no change at all in position


class FreezeWatch:
    """A position is frozen if its noise stops, or if it stays the same on a leg that burns fuel."""

    def __init__(self, noise: float, noise_seconds: float, leg_seconds: float) -> None:
        """`noise` is the largest shift, in metres, that could be a sensor's."""
        self.frozen = self.noisy = self._silent = self._unproven = False
        self._reading: Point | None = None
        self._noise, self._noise_seconds, self._leg_seconds = noise, noise_seconds, leg_seconds
        self._shifts = [(0.0, 0.0), (0.0, 0.0)]  # the last two, east and north
        self._moved = self._units = -math.inf
        self._burning_since = math.inf

    def is_live(self, reading: Point | None, now: float, on_a_leg: bool, units: float) -> bool:
        """Take this tick's reading, or None if it has no fresh one."""
        before, resumed, self._silent = self._reading, self._silent, reading is None
        if reading is None:
            return False
        self._reading = reading
        if before and reading != before:
            self._move(before, reading, now)
            # It may have frozen in the silence, so a noisy sensor must move once more.
            self._unproven = resumed and self.noisy
        elif before:
            self._stay(now, on_a_leg, units)
        return not (self.frozen or self._unproven)

    def _move(self, before: Point, reading: Point, now: float) -> None:
        if not self.noisy:  # no flight zigzags as finely as noise does
            self._shifts.append((reading[0] - before[0], reading[1] - before[1]))
            self.noisy = any(
                a * b < 0 and b * c < 0 and max(abs(a), abs(b), abs(c)) < self._noise
                for a, b, c in zip(*self._shifts, strict=True)
            )
            del self._shifts[0]
        self._moved, self._units, self.frozen = now, -math.inf, False

    def _stay(self, now: float, on_a_leg: bool, units: float) -> None:
        if not on_a_leg or units > self._units:
            self._units, self._burning_since = units, math.inf
        elif self._units - units > _FROZEN_UNITS:
            self._burning_since = min(self._burning_since, now)
        quiet = self.noisy and now - self._moved > self._noise_seconds
        self.frozen |= quiet or now - self._burning_since >= self._leg_seconds
