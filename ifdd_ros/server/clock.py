"""The fleet's time: steady, simulated on /clock, or the stamps of a game in lockstep."""

import math
import time
from enum import Enum

from ifdd_ros.settings import Settings


class Kind(Enum):
    STEADY = "steady"
    SIMULATED = "simulated"
    LOCKSTEP = "lockstep"


class Clock:
    def __init__(self, settings: Settings, use_sim_time: bool) -> None:
        simulation = settings.simulation
        simulated = use_sim_time or (simulation.enabled and simulation.speed != 1)
        self.kind = Kind.SIMULATED if simulated else Kind.STEADY
        if settings.control.lockstep:
            self.kind = Kind.LOCKSTEP
        self.steady = self.kind is Kind.STEADY
        self.now = time.monotonic() if self.steady else 0.0
        # Steady times are told from the date at the start; simulated ones as they are.
        self.epoch = time.time() - time.monotonic() if self.steady else 0.0
        self._period = 1 / settings.control.rate_hz
        self._moved = self._next_tick = -math.inf

    def hear(self, now: float, wall: float) -> bool:
        """Take the time from /clock. Whether a tick is due."""
        if now < self.now:
            self._next_tick = now
        if now != self.now:
            self.now, self._moved = now, wall
        due = now >= self._next_tick
        if due:
            self._next_tick = now + 0.999 * self._period
        return due

    def trouble(self, wall: float, patience: float) -> str:
        """Why simulated time does not pass, if it does not."""
        if wall - self._moved <= patience:
            return ""
        cause = "is paused" if self._moved > -math.inf else "is silent"
        return f"use_sim_time is on and /clock {cause}: steps wait"

    def stamp(self) -> tuple[int, int]:
        """ROS time: the system's date, or the simulation's."""
        return divmod(time.time_ns() if self.steady else round(self.now * 1e9), 10**9)
