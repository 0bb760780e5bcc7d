"""One aircraft's topics, and what a bad radio does to them."""

import math
from collections import deque
from types import SimpleNamespace as Fields
from typing import Any

from ifdd_ros.settings.geodesy import Datum
from ifdd_ros.settings.site import Aircraft
from ifdd_sim.craft import Craft
from ifdd_sim.stacks import Stack, Stamped, Writer

Message = tuple[str, Any]  # a topic, as a node names it, and what is on it
_DELAY = (0.2, 3.0)  # in stale periods
_TWIN_METRES = 800.0


def stamp(seconds: float) -> Fields:
    sec, nanosec = divmod(round(seconds * 1e9), 10**9)
    return Fields(sec=sec, nanosec=nanosec)


class Telemetry:
    """Sensor faults show in `samples`, as read on board; radio faults only in what `send` gives."""

    def __init__(
        self, aircraft: Aircraft, craft: Craft, datum: Datum | None, stale_seconds: float
    ) -> None:
        self.stack = Stack(aircraft, craft, datum)
        self.types: dict[str, str] = {}
        self.samples: list[Stamped] = []
        self.report: Message | None = None  # its onboard node's, which shares the radio
        self._writers: dict[str, Writer] = {}
        for role, source in vars(aircraft.sources()).items():
            if source.topic and source.topic not in self.types and (datum or role != "fix"):
                self.types[source.topic] = source.type
                self._writers[source.topic] = self.stack.writer(role, source)
        self._craft, self._stale = craft, stale_seconds
        self._late: deque[tuple[float, Message]] = deque()
        self._twin_last = False

    def send(self, now: float, time: Fields) -> list[Message]:
        craft = self._craft
        self.samples = [Stamped(time, *craft.sense())] if craft.powered else []
        if "twin" in craft.faults:
            self._twin_last = not self._twin_last
            self.samples.insert(self._twin_last, self._twin(time))
        messages = [
            (topic, message)
            for sample in self.samples
            for topic, write in self._writers.items()
            for message in write(sample)
        ]
        if self.report:
            messages.append(self.report)
        return self._over_the_radio(messages, now) if craft.faults or self._late else messages

    def reported(self) -> dict[str, Any]:
        return {"phase": self.report[1].phase, "goal": self.report[1].goal} if self.report else {}

    def _twin(self, time: Fields) -> Stamped:
        """Another vehicle, which stands far off and goes by the same name."""
        craft, angle = self._craft, math.tau * self._craft.faults["twin"].luck
        east, north = _TWIN_METRES * math.cos(angle), _TWIN_METRES * math.sin(angle)
        (x, y, z), origin = craft.autopilot.home, craft.autopilot.origin
        site = x + east, y + north, z
        local = site[0] - origin[0], site[1] - origin[1], z - origin[2]
        return Stamped(time, local, site, (0.0, 0.0, 0.0), 1.0, craft.pack.curve[-1][0])

    def _over_the_radio(self, messages: list[Message], now: float) -> list[Message]:
        faults = self._craft.faults
        messages = [] if "link_loss" in faults else messages
        if "dropout" in faults:  # one topic, or all of them
            topics = list(self.types)
            pick = math.floor(faults["dropout"].luck * (len(topics) + 1))
            lost = topics[pick : pick + 1]
            messages = [message for message in messages if lost and message[0] not in lost]
        delay = 0.0
        if "delay" in faults:
            delay = self._stale * (_DELAY[0] + faults["delay"].luck * (_DELAY[1] - _DELAY[0]))
        self._late.extend((now + delay, message) for message in messages)
        arrived = []
        while self._late and self._late[0][0] <= now:
            arrived.append(self._late.popleft()[1])
        return arrived
