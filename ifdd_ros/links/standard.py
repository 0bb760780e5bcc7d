"""Standard messages alone: a setpoint above its pad lifts it off, and one under it lands it."""

import math
from collections.abc import Iterable
from dataclasses import replace
from types import SimpleNamespace as Fields

from ifdd_ros.links.ros import POSE, TWIST, Port, RosLink, header, pose_of, vector
from ifdd_ros.settings import Settings
from ifdd_ros.settings.site import Aircraft
from ifdd_ros.settings.stacks import DIAGNOSTICS, Preset, Stack
from ifdd_ros.vehicle import link
from ifdd_ros.vehicle.link import Action, Autopilot, Demand
from ifdd_ros.vehicle.readings import Battery, Fix, Health, Position, Reading

_OK, _ERROR = b"\x00", b"\x02"


def preset(platform: str | None, system_id: int | None) -> Preset:
    health = replace(Stack.motor, topic="health")
    return Preset(Stack(motor=health, camera=health))


class Link(RosLink):
    def __init__(self, settings: Settings, index: int, port: Port) -> None:
        super().__init__(settings, index, port)
        self._pose = self._pose_publisher("setpoint", "map")
        self._velocity = port.publisher(self._name("setpoint_velocity"), TWIST)

    def _obey(self, demand: Demand, now: float) -> None:
        if (setpoint := demand.setpoint) and demand.action is not Action.RELEASE:
            twist = Fields(linear=vector(setpoint.velocity))
            self._velocity(Fields(header=self._header("map"), twist=twist))
            self._pose(setpoint)


class Republished:
    """A link that does not speak ROS, with its readings put out on the standard topics."""

    def __init__(self, direct: link.Link, aircraft: Aircraft, port: Port) -> None:
        self.direct, self._port, self._name = direct, port, aircraft.name
        self._pose, self._fix, self._battery, self._health = (
            port.publisher(aircraft.topic(topic), type)
            for topic, type in (
                ("pose", POSE),
                ("fix", Stack.fix.type),
                ("battery", Stack.battery.type),
                ("health", DIAGNOSTICS),
            )
        )
        self._works: dict[str, bool | None] = {"motor": None, "camera": None}
        self._readings: list[Reading] = []

    @property
    def autopilot(self) -> Autopilot:
        return self.direct.autopilot

    def read(self, now: float) -> Iterable[Reading]:
        self._readings = list(self.direct.read(now))
        return self._readings

    def send(self, demand: Demand, now: float) -> None:
        """The aircraft is answered first."""
        self.direct.send(demand, now)
        for reading in self._readings:
            self._publish(reading, header(self._port.nanoseconds(), "map"))
        self._readings = []

    def close(self, farewell: Demand, now: float) -> None:
        self.direct.close(farewell, now)

    def _publish(self, reading: Reading, stamp: Fields) -> None:
        if isinstance(reading, Position):
            self._pose(Fields(header=stamp, pose=pose_of(reading, self.autopilot.heading or 0.0)))
        elif isinstance(reading, Fix):
            place = {"latitude": reading.latitude, "longitude": reading.longitude}
            self._fix(Fields(header=stamp, status=Fields(status=0), altitude=math.nan, **place))
        elif isinstance(reading, Battery):
            charge, volts = (math.nan if value is None else float(value) for value in reading)
            self._battery(Fields(header=stamp, present=True, percentage=charge, voltage=volts))
        elif isinstance(reading, Health):
            self._works[reading.part] = reading.ok
        if isinstance(reading, Battery | Health):  # so that health keeps coming, reported or not
            statuses = [self._status(part, works) for part, works in self._works.items()]
            self._health(Fields(header=stamp, status=statuses))

    def _status(self, part: str, works: bool | None) -> Fields:
        words = {None: "not reported", True: "ok", False: "failed"}[works]
        level = _ERROR if works is False else _OK
        return Fields(name=part, level=level, message=words, hardware_id=self._name)
