"""One aircraft's sortie, as a machine of phases.

Each phase has one method, which gives what to ask of the link, or moves on to another phase and
gives None. A launch needs an order, and every other way through the machine leads to the ground.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from ifdd_ros.settings.geodesy import Point
from ifdd_ros.vehicle.course import Course
from ifdd_ros.vehicle.descent import Descent
from ifdd_ros.vehicle.flight import Flight, Task
from ifdd_ros.vehicle.guidance import STILL
from ifdd_ros.vehicle.link import Action, Autopilot
from ifdd_ros.vehicle.pace import Pace
from ifdd_ros.vehicle.phase import Fault, Phase

# Seconds after which each phase is overdue; a landing has the time of its descent on top.
ARM_SECONDS, TAKE_OFF_SECONDS, STALL_SECONDS, LAND_SECONDS, DISARM_SECONDS = 8, 10, 20, 20, 15
_GROUND_SECONDS = 4.0  # of getting no lower, on the way down to a pad
_TELLING_SECONDS = 2.0  # for which a fault is reported on the ground, at least
_LEVELLING_SECONDS = 1.0  # on its pad before a launch, in which its height is taken
_SMOOTHING_SECONDS, _STANDING_SECONDS = 1.5, 8.0
_LEEWAY = 1.6  # how much farther it must be to leave a pad than to reach it
_ASTRAY = 6.0  # times `Pace.low`, from the setpoint of a landing
_STEERED = frozenset(Phase) - {Phase.UNKNOWN, Phase.READY, Phase.ARM, Phase.PILOT, Phase.DOWN}


class Moment(NamedTuple):
    seconds: float  # since the last one
    here: Point | None  # in the site frame
    autopilot: Autopilot
    task: Task
    drained: bool = False  # its pack is down to the reserve


class Wish(NamedTuple):
    action: Action
    point: Point | None = None  # in the site frame; None is where it is
    velocity: Point = STILL


_STAY_DOWN, _RELEASE = Wish(Action.STAY_DOWN), Wish(Action.RELEASE)


class Sortie:
    def __init__(self, course: Course, pace: Pace, by_crew: bool) -> None:
        """`by_crew`: people arm it and take off, if its stack has any arming to do."""
        self.phase = Phase.UNKNOWN
        self.fault: tuple[Fault, str] | None = None  # stands until the server has withdrawn it
        self.flight: Flight | None = None
        self._course, self._pace, self.by_crew = course, pace, by_crew
        self._seconds = 0.0  # in this phase
        self._steady: Point | None = None  # its position, with less noise
        self._spot = STILL  # from which it takes off; a long mean, since noise must not move it
        self._handed_over = True  # it has been in our mode, in this launch
        self._descent: Descent | None = None

    def rests(self, autopilot: Autopilot) -> bool:
        """Whether it surely stands on the ground, so that its height can be taken there."""
        if autopilot.grounded:
            return autopilot.connected
        return autopilot.modeless and autopilot.ours and self.phase in (Phase.READY, Phase.DOWN)

    def blocker(self, autopilot: Autopilot) -> str:
        """Why it may not be launched. A mode in which somebody armed it is not ours to change."""
        if autopilot.armed and not (autopilot.ours or self.by_crew):
            return f"somebody has armed it, in mode {autopilot.mode}"
        return autopilot.blocker

    def step(self, moment: Moment) -> Wish:
        self._seconds += moment.seconds
        self._smooth(moment)
        autopilot = moment.autopilot
        taken = autopilot.connected and not (autopilot.ours or autopilot.grounded)
        if taken and self._handed_over and self.phase in _STEERED:
            self._enter(Phase.PILOT)
        for _ in _METHODS:
            if wish := _METHODS[self.phase](self, moment):
                return wish
        raise AssertionError(f"the phases go round in a circle through {self.phase}")

    def _enter(self, phase: Phase) -> None:
        self.phase, self._seconds, self._handed_over = phase, 0.0, True
        self.flight = self._descent = None

    def _fail(self, fault: Fault, detail: str = "") -> None:
        if self.fault is None or fault.outranks(self.fault[0]):
            self.fault = fault, detail

    def _after(self, seconds: float) -> bool:
        return self._seconds > self._pace.wait(seconds)

    def _smooth(self, moment: Moment) -> None:
        here, old, seconds = moment.here, self._steady, moment.seconds / self._pace.second
        self._steady = _towards(old, here, seconds, _SMOOTHING_SECONDS) if here and old else here
        if here and self.phase in (Phase.READY, Phase.ARM):
            stands = old and math.dist(here, self._spot) < 2 * self._pace.low
            self._spot = _towards(self._spot, here, seconds, _STANDING_SECONDS) if stands else here
        elif here and self.phase is not Phase.TAKE_OFF:
            self._spot = here

    def _is_down(self, moment: Moment) -> bool:
        autopilot, here = moment.autopilot, moment.here
        if autopilot.grounded is not None:
            return autopilot.grounded
        return here is not None and here[2] <= self._course.floor(here) + self._pace.low

    def _left_the_ground(self, moment: Moment) -> bool:
        autopilot = moment.autopilot
        seen = autopilot.connected and moment.here is not None
        return seen and not self.rests(autopilot) and not self._is_down(moment)

    def _unknown(self, moment: Moment) -> Wish | None:
        """The node has just started, and the aircraft may be anywhere."""
        here, autopilot = moment.here, moment.autopilot
        if here is None or not autopilot.connected:
            return _RELEASE
        if self._descent is None and self._is_down(moment):
            self._enter(Phase.DOWN)
        elif not autopilot.ours:
            self._enter(Phase.PILOT)
        elif self.fault and self.fault[0] is Fault.FELL:
            self._land_from(here)
        elif autopilot.modeless and self._course.under(here, _LEEWAY):
            return self._probe(moment, here)
        else:
            self._fly_from(here, Phase.TRANSIT)
        return None

    def _probe(self, moment: Moment, here: Point) -> Wish | None:
        """It reads high over its pad, and so flies or reads wrong. Only going down tells safely."""
        pace, floor = self._pace, self._course.floor(here)
        descent = self._descent = self._descent or Descent(pace, here, floor)
        wish = Wish(Action.LAND, *descent.step(moment.seconds, here))
        if descent.touched:
            self._enter(Phase.DOWN)
        elif descent.dropped > pace.low and here[2] > floor + 3 * pace.low:
            self._fly_from(here, Phase.TRANSIT)
        else:
            return wish
        return None

    def _down(self, moment: Moment) -> Wish | None:
        if self._left_the_ground(moment):
            self._enter(Phase.UNKNOWN)
        elif self._steady and self._course.under(self._steady):
            self._enter(Phase.READY)
        else:
            return _STAY_DOWN
        return None

    def _ready(self, moment: Moment) -> Wish | None:
        if moment.task.withdrawn and self._after(_TELLING_SECONDS):
            self.fault = None
        settled = self._seconds >= _LEVELLING_SECONDS * self._pace.second
        if self._left_the_ground(moment):
            self._enter(Phase.UNKNOWN)
        elif self._steady and not self._course.under(self._steady, _LEEWAY):
            self._enter(Phase.DOWN)
        elif settled and self._may_launch(moment) and not self.blocker(moment.autopilot):
            self._enter(Phase.ARM)
            self._handed_over = False
        elif self._armed_late(moment.autopilot):
            self._enter(Phase.DISARM)
        else:
            return _STAY_DOWN
        return None

    def _armed_late(self, autopilot: Autopilot) -> bool:
        """By a command that was still on its way when the launch was called off."""
        ours = autopilot.armed and autopilot.ours and not self.by_crew
        return bool(ours and autopilot.landed) and not self._after(_TELLING_SECONDS)

    def _may_launch(self, moment: Moment) -> bool:
        task, steady = moment.task, self._steady
        if not (task.launch and task.goal and steady and moment.autopilot.connected):
            return False
        there = self._course.nearest(steady).place == task.goal
        stays = task.hold or task.dodge or (there and self._course.lands(task.goal, task.perch))
        return not (stays or self.fault)

    def _arm(self, moment: Moment) -> Wish | None:
        here, autopilot = moment.here, moment.autopilot
        self._handed_over |= autopilot.ours
        if here is None or not self._may_launch(moment):
            self._enter(Phase.READY if self.by_crew else Phase.DISARM)
        elif self._handed_over and not (autopilot.ours or self.by_crew):
            self._fail(Fault.LAUNCH_FAILED, f"its mode was changed to {autopilot.mode}")
            self._enter(Phase.READY)
        elif self._left_the_ground(moment) or (autopilot.ours and autopilot.armed is not False):
            self._enter(Phase.TAKE_OFF)
            self._spot = self._spot[0], self._spot[1], self._course.floor(here)
            self._handed_over = False
        elif self.by_crew or not self._after(ARM_SECONDS):
            return Wish(Action.ARM)
        else:
            self._fail(Fault.LAUNCH_FAILED, autopilot.refusal or "it did not arm")
            self._enter(Phase.DISARM)
        return None

    def _take_off(self, moment: Moment) -> Wish | None:
        here, autopilot, task, (x, y, z) = moment.here, moment.autopilot, moment.task, self._spot
        waits = self.by_crew and autopilot.armed is not None
        self._handed_over |= autopilot.ours
        if autopilot.armed is False:
            if not waits:
                self._fail(Fault.LAUNCH_FAILED, autopilot.refusal or "it disarmed")
            self._enter(Phase.READY)
        elif not self._handed_over:
            if self.by_crew and (here is None or self._course.under(here, _LEEWAY)):
                return _RELEASE  # they take off by hand
            self._enter(Phase.PILOT)
        elif autopilot.connected and not autopilot.ours:
            self._fail(Fault.LAUNCH_FAILED, f"its mode was changed to {autopilot.mode}")
            self._enter(Phase.READY)
        elif here and here[2] >= z + self._pace.low / 2 and not autopilot.landed:
            over = self._course.under(here, _LEEWAY) and here[2] < z + 2 * self._pace.low
            start = self._course.centred((x, y, z + self._pace.low), self._pace.low / 2)
            self._fly_from(start if over else here, Phase.CLIMB)
        elif here is None or task.goal is None or task.hold:
            self._land_from((x, y, z))
        elif waits or not self._after(TAKE_OFF_SECONDS):
            return Wish(Action.TAKE_OFF, (x, y, z + self._pace.low))
        else:
            self._fail(Fault.LAUNCH_FAILED, autopilot.refusal or "it did not leave the ground")
            self._land_from((x, y, z))
        return None

    def _fly_from(self, start: Point, phase: Phase) -> None:
        self._enter(phase)
        self.flight = Flight(self._course, self._pace, start)

    def _fly(self, moment: Moment) -> Wish | None:
        """From the climb to the flare: `Flight` steers, and says which phase that amounts to."""
        here, autopilot, flight, pace = moment.here, moment.autopilot, self.flight, self._pace
        assert flight is not None
        task = Task() if self.fault else moment.task
        point, velocity = flight.step(moment.seconds, here, task, autopilot.connected)
        stalled = flight.guidance.stalled
        if autopilot.connected and autopilot.grounded:
            if not flight.landing:
                self._fail(Fault.FELL)
            self._enter(Phase.DISARM)
        elif here and self._steady and flight.has_fallen(self._steady[2], point[2]):
            self._fail(Fault.FELL)
            self._land_from(here)
        elif flight.landing and flight.guidance.arrived and flight.is_heard(here):
            self._land_from(point)
        elif here and flight.landing and flight.is_grounded(here, pace.wait(_GROUND_SECONDS)):
            self._land_from((point[0], point[1], here[2]))
        elif here and stalled > pace.wait(STALL_SECONDS):
            return self._overdue(moment, here, Wish(Action.FLY, point, velocity))
        else:
            self.phase = flight.phase(self.phase, here)
            return Wish(Action.FLY, point, velocity)
        return None

    def _overdue(self, moment: Moment, here: Point, wish: Wish) -> Wish | None:
        """Turn for home. One that gets no nearer to that keeps trying for as long as it can."""
        first, stand = self.fault is None, self._course.under(here, _LEEWAY)
        self._fail(Fault.OVERDUE, self.phase.value)
        if (stand and not stand.perch) or moment.drained:
            self._land_from(here)
        elif first:
            self._fly_from(here, Phase.RETURN)
        else:
            return wish
        return None

    def _land_from(self, start: Point) -> None:
        self._enter(Phase.LAND)
        self._descent = Descent(self._pace, start, self._course.floor(start))

    def _land(self, moment: Moment) -> Wish | None:
        here, autopilot, descent = moment.here, moment.autopilot, self._descent
        assert descent is not None
        point, velocity = descent.step(moment.seconds, here)
        landed = autopilot.grounded
        if landed is None:  # far above the ground, it has stopped because somebody else flies it
            landed = descent.touched and point[2] < self._course.floor(point) + 3 * self._pace.low
        if autopilot.connected and landed:
            self._enter(Phase.DISARM)
        elif here and autopilot.modeless and math.dist(here, point) > _ASTRAY * self._pace.low:
            self._enter(Phase.UNKNOWN)  # it was flown home unseen, and never heard us
        else:
            if self._seconds > descent.seconds + self._pace.wait(LAND_SECONDS):
                self._fail(Fault.LANDING_UNCONFIRMED, autopilot.refusal)
            return Wish(Action.LAND, point, velocity)
        return None

    def _disarm(self, moment: Moment) -> Wish | None:
        autopilot = moment.autopilot
        if not autopilot.armed or not autopilot.ours:
            self._enter(Phase.READY)
        elif autopilot.landed is False and moment.here:
            self._land_from(moment.here)
        else:
            if self._after(DISARM_SECONDS):
                self._fail(Fault.LANDING_UNCONFIRMED, autopilot.refusal)
            return Wish(Action.DISARM)
        return None

    def _pilot(self, moment: Moment) -> Wish | None:
        autopilot = moment.autopilot
        if autopilot.connected and self._is_down(moment):
            self._enter(Phase.DOWN)
        elif autopilot.connected and autopilot.ours and moment.here:
            self._enter(Phase.UNKNOWN)
        else:
            return _RELEASE
        return None


def _towards(old: Point, new: Point, seconds: float, memory: float) -> Point:
    share = seconds / (seconds + memory)
    return (
        old[0] + share * (new[0] - old[0]),
        old[1] + share * (new[1] - old[1]),
        old[2] + share * (new[2] - old[2]),
    )


_METHODS: dict[Phase, Callable[[Sortie, Moment], Wish | None]] = {
    Phase.UNKNOWN: Sortie._unknown,
    Phase.DOWN: Sortie._down,
    Phase.READY: Sortie._ready,
    Phase.ARM: Sortie._arm,
    Phase.TAKE_OFF: Sortie._take_off,
    **dict.fromkeys((Phase.CLIMB, Phase.TRANSIT, Phase.ON_POST, Phase.RETURN), Sortie._fly),
    Phase.LAND: Sortie._land,
    Phase.DISARM: Sortie._disarm,
    Phase.PILOT: Sortie._pilot,
}
