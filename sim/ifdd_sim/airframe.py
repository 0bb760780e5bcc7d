"""One simulated aircraft: how it flies and how its pack drains."""

import itertools
import math
from dataclasses import dataclass, field

from ifdd_ros.settings.geodesy import Point

SERVICE_STEPS = 0.9  # how long the crew takes, so that one step on a pad is enough
_MARGIN = 1.25  # the airframe is this much faster than it is asked to fly
_CLEARANCE = 1e-3  # metres; anything higher is in the air
_IDLE = 0.002  # drain on the ground, as a share of that in flight
_SAG = 0.01  # of the resting voltage, under load
_REBOUND_STEPS = 0.05
_LIPO_4S = ((13.2, 0.0), (14.8, 0.2), (15.3, 0.5), (16.8, 1.0))


@dataclass(frozen=True)
class Performance:
    cruise_speed: float
    climb_speed: float
    step_seconds: float
    reserve: float
    full: float
    unit: float  # the charge in one unit of fuel, which is a step's flying
    curve: tuple[tuple[float, float], ...]  # resting volts against charge; empty for a 4S pack


@dataclass(slots=True)
class Airframe:
    name: str
    performance: Performance
    position: Point  # in the site frame, like everything here
    origin: Point  # where its estimator started
    home: Point  # where a pilot would land it
    setpoint: Point | None = None
    pilot: Point | None = None  # where a pilot who has taken over is flying it
    heading: float = 0.0  # radians from east
    airborne: bool = False
    powered: bool = True
    armed: bool = True
    motor_ok: bool = True
    camera_ok: bool = True
    charge: float = 1.0
    thirst: float = 1.0  # how fast this pack drains, against the model's
    load: float = 0.0  # 1 in flight; it fades after landing, as the voltage rebounds
    burnt: float = 0.0  # units of fuel
    dry: bool = False
    zone: int | None = None
    parked: float = 0.0  # steps since it landed
    faults: dict[str, float] = field(default_factory=dict)  # kind -> when it ends

    @property
    def fuel(self) -> float:
        return (self.charge - self.performance.reserve) / self.performance.unit

    @fuel.setter
    def fuel(self, units: float) -> None:
        self.charge = min(1.0, self.performance.reserve + units * self.performance.unit)

    @property
    def volts(self) -> float:
        curve = self.performance.curve or _LIPO_4S
        resting = curve[-1][0]
        for (low, empty), (high, full) in itertools.pairwise(curve):
            if self.charge < full > empty:
                resting = low + (high - low) * max(0.0, self.charge - empty) / (full - empty)
                break
        return resting * (1 - _SAG * self.load)

    def fly(self, seconds: float, ground: float) -> None:
        """Head for the last setpoint, which outlives its sender, and pay for the time aloft."""
        x, y, z = self.position
        target = self.pilot or self.setpoint
        if self.dry:
            z = ground
        elif target and self.armed:
            climb = _MARGIN * self.performance.climb_speed * seconds
            z = max(min(z, ground), z + max(-climb, min(climb, target[2] - z)))
            away = math.hypot(target[0] - x, target[1] - y)
            if away and (self.airborne or z > ground + _CLEARANCE):
                share = min(1.0, _MARGIN * self.performance.cruise_speed * seconds / away)
                x, y = x + share * (target[0] - x), y + share * (target[1] - y)
        was_airborne = self.airborne
        self.position, self.airborne = (x, y, z), z > ground + _CLEARANCE
        steps = seconds / self.performance.step_seconds
        self.load = 1.0 if self.airborne else self.load * math.exp(-steps / _REBOUND_STEPS)
        self.parked = 0.0 if self.airborne or was_airborne else self.parked + steps
        units = steps * self.thirst * max(_IDLE, (self.airborne + was_airborne) / 2)
        self.burnt += units
        self.charge = max(0.0, self.charge - units * self.performance.unit)
        self.dry |= self.airborne and self.charge == 0
