"""The simulated aircraft as MAVLink autopilots, on real sockets."""

from collections.abc import Mapping, Sequence
from typing import Any

from pymavlink.dialects.v20 import ardupilotmega as mav

from ifdd_ros.errors import InputError
from ifdd_ros.links.mavlink import require_datum
from ifdd_ros.links.mavlink.fleet import by_connection
from ifdd_ros.links.mavlink.ports import Address, Port
from ifdd_ros.settings import Settings
from ifdd_sim.mavlink.arducopter import ArduCopter
from ifdd_sim.mavlink.face import Face
from ifdd_sim.world import World


class Line:
    """The aircraft's end of one connection."""

    def __init__(self, port: Port, faces: Sequence[Face]) -> None:
        self.port, self.faces = port, faces
        self._parser = mav.MAVLink(None)
        self._parser.robust_parsing = True

    def step(self, now: float) -> None:
        heard: list[Any] = []
        while data := self.port.read():
            heard += self._parser.parse_buffer(data) or ()
        for face in self.faces:
            if said := face.step(heard, now):
                self.port.write(said)


class Faces:
    """Every `mavlink` aircraft of a simulation, with its parameters as `check` asks for them.

    They answer on sockets that only a simulation's links use, never on the file's connections.
    """

    def __init__(
        self, settings: Settings, world: World, kinds: Mapping[int, type[Face]] | None = None
    ) -> None:
        """`kinds` has the firmware of those that are not ArduCopters."""
        self.faces: dict[int, Face] = {}
        self._lines: list[Line] = []
        for address, group in by_connection(settings, simulated=True).items():
            datum = require_datum(settings, world.datum, group[0])
            for index in group:
                kind, one = (kinds or {}).get(index, ArduCopter), settings.aircraft[index]
                self.faces[index] = kind(world.fleet[index], datum, one.system_id or 1)
                self.faces[index].prepare(one.battery.reserve)
            try:
                port = Address("localin", address.place).open()
            except OSError:
                self.close()
                raise InputError(
                    "simulation.namespace: another simulator already flies mavlink aircraft in "
                    f"{settings.simulation.namespace}"
                ) from None
            self._lines.append(Line(port, [self.faces[index] for index in group]))

    def step(self, now: float) -> None:
        for line in self._lines:
            line.step(now)

    def close(self) -> None:
        for line in self._lines:
            line.port.close()
