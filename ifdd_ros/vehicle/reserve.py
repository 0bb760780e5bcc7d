"""The onboard node's last line against a server that would keep it up until it is dry."""

import math
from collections.abc import Iterable

from ifdd_ros.vehicle.flight import Task
from ifdd_ros.vehicle.readings import Battery, Reading

_SURE_SECONDS = 5.0  # at the reserve: one low reading is a glitch or a sag


class Reserve:
    def __init__(self, share: float) -> None:
        self.charge: float | None = None
        self._share, self._since = share, math.inf

    @property
    def drained(self) -> bool:
        """For all that it knows."""
        return self.charge is None or self.charge <= self._share

    def take(self, readings: Iterable[Reading], now: float) -> None:
        for reading in readings:
            if isinstance(reading, Battery):
                self.charge = reading.charge
        self._since = (
            min(self._since, now) if self.drained and self.charge is not None else math.inf
        )

    def limit(self, task: Task, lands: bool, now: float) -> Task:
        """At its reserve it only flies to land, and at half of that it gives way to nobody."""
        if self.charge is None or now - self._since < _SURE_SECONDS:
            return task
        dodge = task.dodge if self.charge > self._share / 2 else None
        return task._replace(goal=task.goal if lands else None, hold=False, dodge=dodge)
