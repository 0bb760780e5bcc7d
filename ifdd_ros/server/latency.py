"""Timing of the loop. The hot path only counts; a slow timer judges."""

import math
from typing import NamedTuple

import numpy as np

_WINDOW = 2048


class Spread(NamedTuple):
    p50: float
    p99: float
    max: float


class Window:
    """The latest durations, in seconds."""

    def __init__(self, size: int = _WINDOW) -> None:
        self.count, self.last = 0, 0.0
        self._samples = np.zeros(size)

    def add(self, seconds: float) -> None:
        self._samples[self.count % len(self._samples)] = self.last = seconds
        self.count += 1

    def spread(self) -> Spread:
        ranked = np.sort(self._samples[: max(self.count, 1)])
        return Spread(*(float(ranked[math.ceil(q * len(ranked)) - 1]) for q in (0.5, 0.99, 1)))


class Latency:
    """A deadline is missed when a whole period of the timer passes with no tick finished."""

    def __init__(self, period: float, size: int = _WINDOW) -> None:
        self.tick, self.jitter = Window(size), Window(size)
        self.decide, self.telemetry_to_command = Window(size), Window(size)
        self.deciding_tick, self.words = Window(size), Window(size)  # words come after a tick
        self.missed = 0
        self.slowest = 0.0  # tick, since whoever reads this last cleared it
        self._period = period
        self._first_due = math.nan
        self._started = self._finished = -1  # the periods in which the last tick did

    def start(self, first_due: float) -> None:
        self._first_due, self._started, self._finished = first_due, -1, -1

    def add_tick(self, began: float, ended: float, decided: bool = False) -> None:
        self.tick.add(ended - began)
        if decided:
            self.deciding_tick.add(ended - began)
        self.slowest = max(self.slowest, ended - began)
        if math.isnan(self._first_due):  # in lockstep or on /clock a tick is due when it begins
            self.missed += ended - began > self._period
            return
        late = began - self._first_due
        self.jitter.add(max(0.0, late - (self._started + 1) * self._period))
        self._started = max(self._started + 1, int(late / self._period))
        finished = max(self._started, int((ended - self._first_due) / self._period))
        self.missed += max(0, finished - self._finished - 1)
        self._finished = finished
