"""One simulated aircraft: its body, autopilot and pack, and what its sensors make of them."""

import math
import random
from dataclasses import dataclass, field
from typing import NamedTuple

from ifdd_ros.settings.geodesy import Point
from ifdd_sim.autopilot import PLAIN, Autopilot, Firmware, Mode, State
from ifdd_sim.body import Body, Limits
from ifdd_sim.pack import Pack

NOWHERE = (math.nan, math.nan, math.nan)
_IDLE = 0.002  # of hover current, with the motors off
_DRIFT_SECONDS = 600.0  # in which the height's drift wanders across its range
_FAULTY_HOLD, _FAULTY_NOISE = 1.2, 3.0  # metres


class Roughness(NamedTuple):
    """How far from perfect it flies, in metres."""

    hold_error: float = 0.3
    noise: float = 0.1  # the most by which a reading is out, along each axis
    height_drift: float = 0.5


class Sample(NamedTuple):
    """What the sensors say, which faults may have made untrue. NaN is unknown."""

    local: Point  # east, north and up from the estimator's origin
    site: Point  # the satellite fix, in the site frame
    velocity: Point
    charge: float
    volts: float


class Fault(NamedTuple):
    until: float
    luck: float  # from 0 to 1; it picks the fault's variety


@dataclass(slots=True)
class Sensors:
    random: random.Random
    roughness: Roughness
    last: Sample | None = None
    gauge_error: float = 0.0  # how much fuller the pack reads than it is

    def read(self, craft: "Craft") -> Sample:
        faults, draw, body = craft.faults, self.random.random, craft.body
        noise = 2 * (_FAULTY_NOISE if "noise" in faults else self.roughness.noise)
        dx, dy, dz = noise * (draw() - 0.5), noise * (draw() - 0.5), noise * (draw() - 0.5) / 2
        (x, y, z), (east, north, up) = craft.autopilot.local, body.position
        sample = Sample(
            (x + dx, y + dy, z + dz),
            (east + dx, north + dy, up + dz),
            body.velocity,
            min(1.0, craft.pack.charge + self.gauge_error),
            craft.pack.volts,
        )
        if not faults:
            self.last = sample
            return sample
        if self.last and "frozen_pose" in faults:
            sample = sample._replace(local=self.last.local, site=self.last.site)
        if self.last and "stuck_gauge" in faults:
            sample = sample._replace(charge=self.last.charge)
        self.last = sample
        if faults.pop("zero_sample", None):
            sample = sample._replace(charge=0.0)
        if "nan" in faults and faults["nan"].luck < 2 / 3:
            sample = sample._replace(charge=math.nan)
        if "nan" in faults and faults["nan"].luck > 1 / 3:
            sample = sample._replace(local=NOWHERE, site=NOWHERE)
        return sample


@dataclass(slots=True)
class Craft:
    name: str
    body: Body
    autopilot: Autopilot
    pack: Pack
    sensors: Sensors
    powered: bool = True
    held: bool = False  # the crew or a dock has it, so it cannot fly
    motor_ok: bool = True
    camera_ok: bool = True
    fallen: bool = False  # it ran dry, or lost its thrust
    parked: float = math.inf  # seconds since its motors stopped
    by_satellite: bool = False  # its link never uses its estimator's own frame
    zone: int | None = None  # on a mission of zones
    faults: dict[str, Fault] = field(default_factory=dict)

    @staticmethod
    def standing(
        name: str,
        pad: Point,
        limits: Limits,
        pack: Pack,
        firmware: Firmware = PLAIN,
        roughness: Roughness = Roughness(),  # noqa: B008
        seed: int = 0,
    ) -> "Craft":
        """Just switched on, on its pad."""
        body = Body(limits, pad, [pad])
        autopilot = Autopilot(body, firmware, pad, pad)
        autopilot.reboot()
        sensors = Sensors(random.Random(f"{name} {seed}"), roughness)
        return Craft(name, body, autopilot, pack, sensors)

    @property
    def dry(self) -> bool:
        return self.fallen and self.pack.charge == 0

    @property
    def commanded(self) -> bool:
        """Whether it flies where it is told, and not where a pilot, a failsafe or gravity says."""
        return self.autopilot.mode in (Mode.GUIDED, Mode.LAND) and not self.fallen

    def sense(self) -> Sample:
        return self.sensors.read(self)

    def advance(self, seconds: float) -> None:
        autopilot, load = self.autopilot, 0.0
        if self.fallen:
            self.body.fall(seconds)
            autopilot.disarm()
        elif self.powered and not self.held:
            if autopilot.state is not State.ON_GROUND:
                self._wander(seconds)
            load = autopilot.fly(seconds)
        self.pack.draw(max(load, _IDLE * self.powered), seconds)
        self.parked = 0.0 if autopilot.state is not State.ON_GROUND else self.parked + seconds
        self.fallen |= self.body.airborne and self.pack.charge == 0

    def _wander(self, seconds: float) -> None:
        """Its barometer drifts, and its hold is out by the same amount all through a sortie."""
        autopilot, (error, _, most) = self.autopilot, self.sensors.roughness
        draw = self.sensors.random.random
        step = most * math.sqrt(12 * seconds / _DRIFT_SECONDS) * (draw() - 0.5)
        autopilot.drift = max(-most, min(most, autopilot.drift + step))
        error = _FAULTY_HOLD if "hold_error" in self.faults else error
        if abs(math.hypot(*autopilot.hold_error) - error) > 1e-9 or not self.body.airborne:
            angle = math.tau * draw()
            autopilot.hold_error = error * math.cos(angle), error * math.sin(angle)
