"""One aircraft's sensors and radio, and what faults do to them."""

import math
import random
from collections import deque
from types import SimpleNamespace as Fields
from typing import Any

from ifdd_ros.settings.geodesy import Datum, Point
from ifdd_ros.settings.site import Aircraft
from ifdd_sim.airframe import Airframe
from ifdd_sim.stacks import NAN, Sample, Stack, Writer

Message = tuple[str, Any]  # a topic, as a node names it, and what is on it
_DELAY = (0.2, 3.0)  # in stale periods


def stamp(seconds: float) -> Fields:
    sec, nanosec = divmod(round(seconds * 1e9), 10**9)
    return Fields(sec=sec, nanosec=nanosec)


class Telemetry:
    """Sensor faults show in `sensed`, as heard on board; radio faults only in what `send` gives."""

    def __init__(
        self,
        aircraft: Aircraft,
        craft: Airframe,
        datum: Datum | None,
        noise: float,
        stale_seconds: float,
        seed: int,
    ) -> None:
        self.stack = Stack(aircraft, craft, datum)
        self.types: dict[str, str] = {}
        self.sensed: list[Message] = []
        self._writers: dict[str, Writer] = {}
        for role, source in vars(aircraft.sources()).items():
            if source.topic and source.topic not in self.types and (datum or role != "fix"):
                self.types[source.topic] = source.type
                self._writers[source.topic] = self.stack.writer(role, source)
        self._craft, self._noise, self._stale = craft, noise, stale_seconds
        self._random = random.Random(f"{craft.name} {seed}")
        self._sample = Sample(stamp(0), self._local(craft.position), craft.position, craft.charge)
        self._late: deque[tuple[float, Message]] = deque()
        self._luck: dict[str, float] = {}  # one number for each fault, which picks its variety

    def send(self, now: float, time: Fields) -> list[Message]:
        craft, faults = self._craft, self._craft.faults
        if faults or self._luck:
            self._luck = {kind: self._luck.get(kind) or self._random.random() for kind in faults}
        self.sensed = []
        if craft.powered:
            self._sense(time)
            self.sensed = [
                (topic, message)
                for topic, write in self._writers.items()
                for message in write(self._sample)
            ]
        return self._over_the_radio(now) if faults or self._late else self.sensed

    def _sense(self, time: Fields) -> None:
        craft, sample, unknown = self._craft, self._sample, self._luck.get("nan")
        sample.stamp, sample.charge = time, craft.charge
        if "frozen_pose" not in self._luck:
            x, y, z = craft.position
            if self._noise:
                x += self._noise * (self._random.random() - 0.5)
                y += self._noise * (self._random.random() - 0.5)
            sample.site, sample.local = (x, y, z), self._local((x, y, z))
        if unknown and unknown < 2 / 3:
            sample.charge = NAN
        if unknown and unknown > 1 / 3:
            sample.site = sample.local = (NAN, NAN, NAN)

    def _local(self, point: Point) -> Point:
        x, y, z = self._craft.origin
        return point[0] - x, point[1] - y, point[2] - z

    def _over_the_radio(self, now: float) -> list[Message]:
        messages = [] if "link_loss" in self._luck else self.sensed
        if "dropout" in self._luck:  # one topic, or all of them
            topics = list(self.types)
            pick = math.floor(self._luck["dropout"] * (len(topics) + 1))
            lost = topics[pick : pick + 1] or topics
            messages = [message for message in messages if message[0] not in lost]
        delay = 0.0
        if "delay" in self._luck:
            delay = self._stale * (_DELAY[0] + self._luck["delay"] * (_DELAY[1] - _DELAY[0]))
        self._late.extend((now + delay, message) for message in messages)
        arrived = []
        while self._late and self._late[0][0] <= now:
            arrived.append(self._late.popleft()[1])
        return arrived
