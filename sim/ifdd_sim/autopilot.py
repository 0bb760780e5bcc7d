"""A model autopilot: modes, arming, take-off and landing, as real firmware has them.

A flight stack's face turns its messages into these calls. Positions are local: east, north and up
from `origin`, where its estimator started.
"""

import math
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from ifdd_ros.settings.geodesy import Point
from ifdd_sim.body import STILL, Body

_SPOOL_SECONDS = 2.6  # from the take-off command until it leaves the ground
_DISARM_SECONDS = 3.0  # after touchdown
_COAST_SECONDS = 3.0  # for which a setpoint's velocity carries it on
_LIFT = 0.3  # a setpoint this far above the ground lifts it off, and a lower one does not
_FLARE, _LANDING_SPEED = 10.0, 0.5  # it lands this slowly below this height
_LONGEST_STEP = 0.5  # of its response time
_CLIMBING, _SINKING = 0.25, 0.15  # more and less than hover current, at full vertical speed


class Mode(Enum):
    GUIDED = auto()  # it follows setpoints: GUIDED or OFFBOARD
    HOLD = auto()  # where it is: as it boots, or under a pilot who touches nothing
    PILOT = auto()  # a pilot flies it home level, and lands it
    RETURN = auto()  # its own way home, as after a failsafe
    LAND = auto()


class State(Enum):
    ON_GROUND = auto()
    TAKING_OFF = auto()
    IN_AIR = auto()
    LANDING = auto()


class Firmware(NamedTuple):
    modeless: bool = False  # setpoints alone lift it off and land it
    needs_take_off: bool = False  # a command, which any setpoint cancels until it is off the ground
    stream_seconds: float = math.inf  # with no setpoint for this long, it returns home
    idle_seconds: float = math.inf  # armed on the ground for this long, it disarms
    braking: float = 1.0  # the share of its acceleration with which it nears a bare position
    return_height: float = 15.0


PLAIN = Firmware(modeless=True)
ARDUCOPTER = Firmware(needs_take_off=True, idle_seconds=10.0, braking=0.2)
PX4 = Firmware(stream_seconds=1.0, return_height=30.0)


@dataclass(slots=True)
class Autopilot:
    body: Body
    firmware: Firmware
    origin: Point  # in the site frame, like `home`
    home: Point  # where it was armed, or where a pilot would land it
    mode: Mode = Mode.HOLD
    state: State = State.ON_GROUND
    armed: bool = False
    refusal: str | None = None  # why it will not arm
    drift: float = 0.0  # how much higher it believes itself than it is
    hold_error: tuple[float, float] = (0.0, 0.0)  # it settles this far from its setpoint
    target: Point | None = None
    feed: Point | None = None  # the setpoint's velocity
    quiet: float = math.inf  # seconds since the last setpoint
    waited: float = 0.0  # seconds in this state, or on the ground while landing

    @property
    def local(self) -> Point:
        """Where it believes that it is."""
        (x, y, z), origin = self.body.position, self.origin
        return x - origin[0], y - origin[1], z - origin[2] + self.drift

    def arm(self) -> str | None:
        """Gives the reason, if it refuses."""
        if not self.armed and self.refusal is None:
            self.armed, self.waited = True, 0.0
            self.target = self.target if self.quiet < self.firmware.stream_seconds < 1e9 else None
        return None if self.armed else self.refusal

    def disarm(self) -> bool:
        """Only on the ground."""
        if not self.body.airborne:
            self.armed, self.state, self.target = False, State.ON_GROUND, None
        return not self.armed

    def set_mode(self, mode: Mode) -> None:
        if mode is not self.mode:
            if mode is not Mode.GUIDED or self.quiet >= self.firmware.stream_seconds:
                self.target, self.feed = self.local if self.body.airborne else None, None
            if self.state is State.LANDING:
                self.state = State.IN_AIR
            self.mode, self.quiet = mode, min(self.quiet, 0.0)

    def take_off(self, height: float) -> bool:
        """Climb to `height` above where it stands."""
        if not (self.armed and self.state is State.ON_GROUND and self.mode is Mode.GUIDED):
            return False
        x, y, z = self.local
        self.target, self.feed = (x, y, z + height), None
        self.state, self.waited = State.TAKING_OFF, 0.0
        return True

    def aim(self, position: Point, velocity: Point | None = None) -> None:
        """A setpoint, which outlives its sender."""
        self.quiet = 0.0
        if self.mode is not Mode.GUIDED or not math.isfinite(sum(position)):
            return
        if self.firmware.needs_take_off and not self.body.airborne:
            if self.state is State.TAKING_OFF:
                self.state = State.ON_GROUND
            if self.state is State.ON_GROUND:
                return
        self.target, self.feed = position, velocity

    def reboot(self) -> None:
        """Its estimator starts again, from where it stands."""
        self.origin, self.drift = self.body.position, 0.0
        self.armed, self.state, self.target = False, State.ON_GROUND, None
        self.mode = Mode.GUIDED if self.firmware.modeless else Mode.HOLD

    def fly(self, seconds: float) -> float:
        """Fly on, and give the current that it took, in hover currents."""
        if self.state is State.ON_GROUND:
            self.quiet += seconds
            self._stand(seconds)
            return float(self.armed and not self.firmware.needs_take_off)
        limits = self.body.limits
        steps = math.ceil(seconds / (_LONGEST_STEP * limits.response) - 1e-9)
        height = self.body.position[2]
        if self.mode is Mode.GUIDED and self.quiet > self.firmware.stream_seconds:
            self.set_mode(Mode.RETURN)
        for _ in range(steps):
            if self.armed:
                self._step(seconds / steps)
        rising = (self.body.position[2] - height) / (limits.climb * seconds)
        return 1 + rising * (_CLIMBING if rising > 0 else _SINKING)

    def _stand(self, seconds: float) -> None:
        self.waited += seconds
        firmware = self.firmware
        if self.target and self.mode is Mode.GUIDED and not firmware.needs_take_off:
            above = self.target[2] - self.local[2] > _LIFT * min(1.0, self.body.limits.climb)
            if firmware.modeless and above and self.refusal is None:
                self.armed = True
            if self.armed and (above or not firmware.modeless):
                self.state, self.waited = State.TAKING_OFF, seconds
        elif self.armed and (self.waited > firmware.idle_seconds or self.mode is Mode.LAND):
            self.disarm()

    def _step(self, seconds: float) -> None:
        body = self.body
        self.waited += seconds
        self.quiet += seconds
        if self.state is State.TAKING_OFF:
            if self.waited < _SPOOL_SECONDS * body.limits.response:
                return
            if body.airborne:
                self.state = State.IN_AIR
        if self.mode is Mode.PILOT or self.mode is Mode.RETURN:
            self._head_home()
        x, y, z = self.target or self.local
        if self.state is State.LANDING or self.mode is Mode.LAND:
            self._land(x, y, seconds)
            return
        self._follow((x, y, z), seconds)
        if not body.airborne:
            if not self.firmware.modeless:  # it sits there, and believes that it flies
                self.state = State.IN_AIR
            elif z <= self.local[2] + 1e-6:
                self.state, self.waited = State.LANDING, 0.0

    def _head_home(self) -> None:
        (x, y, z), (east, north, up) = self.body.position, self.home
        origin, level = self.origin, self.local[2]
        if self.mode is Mode.RETURN and z < up + self.firmware.return_height - 1:
            goal = x, y, level + up + self.firmware.return_height - z
        else:
            goal = east, north, level
        overhead = math.hypot(east - x, north - y) < 1 + math.hypot(*self.hold_error)
        if overhead and self.state is not State.LANDING:
            self.state = State.LANDING
        if overhead or self.state is State.LANDING:
            goal = east, north, level
        self.target, self.feed = (goal[0] - origin[0], goal[1] - origin[1], goal[2]), None

    def _land(self, x: float, y: float, seconds: float) -> None:
        body, response = self.body, self.body.limits.response
        if body.airborne or self.state is not State.LANDING:
            self.state, self.waited = State.LANDING, 0.0
        if body.airborne:
            above = body.position[2] - body.floor - _FLARE
            sink = max(_LANDING_SPEED / response, above / response)
            body.steer(*self._closing(x, y, 1.0), -sink, seconds)
        elif self.waited >= _DISARM_SECONDS * response:
            self.disarm()

    def _follow(self, target: Point, seconds: float) -> None:
        body, (x, y, z) = self.body, target
        feed = self.feed if self.quiet <= _COAST_SECONDS else None
        east, north = self._closing(x, y, 1.0 if feed else self.firmware.braking)
        vx, vy, vz = feed or STILL
        up = (z - self.local[2]) / body.limits.response + vz
        if z <= body.floor - self.origin[2] + self.drift + 1e-6:  # or it would never touch
            up = min(up, -_LANDING_SPEED / body.limits.response)
        body.steer(east + vx, north + vy, up, seconds)
        if feed:
            self.target = x + vx * seconds, y + vy * seconds, z + vz * seconds

    def _closing(self, x: float, y: float, braking: float) -> tuple[float, float]:
        """The velocity towards a local position, from which it can still stop there."""
        (here_x, here_y, _), origin, limits = self.body.position, self.origin, self.body.limits
        east = x + origin[0] + self.hold_error[0] - here_x
        north = y + origin[1] + self.hold_error[1] - here_y
        away, gain = math.hypot(east, north), 1 / limits.response
        if away:
            gain = min(gain, math.sqrt(2 * braking * limits.acceleration / away))
        return east * gain, north * gain
