"""The part of a sortie that is flown along routes, from the climb to the flare."""

import math
from typing import NamedTuple

from ifdd_ros.airspace import Airspace
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.vehicle.course import Course, Goal
from ifdd_ros.vehicle.guidance import Guidance
from ifdd_ros.vehicle.pace import Pace
from ifdd_ros.vehicle.phase import Phase

_FALL = 3.5  # times `Pace.low`: the height that it must lose, to count as fallen
_ASTRAY_SECONDS = 2.0  # with no position, after which it may not be where its setpoint is
_BLIND_SECONDS = 5.0  # and after which it goes home


class Task(NamedTuple):
    """The order in force. With none, it goes home or stays down."""

    goal: Goal = None
    perch: bool = False
    launch: bool = False
    hold: bool = False
    dodge: Point | None = None
    withdrawn: bool = False  # the server has said that it wants no launch
    ordered: bool = False


class Flight:
    def __init__(self, course: Course, pace: Pace, start: Point) -> None:
        self.guidance = Guidance(pace, start)
        self.task = Task()  # as it is being flown
        self._course, self._pace = course, pace
        self._air: Airspace | None = None  # in which its route was planned
        self._station: Point | None = None
        self._lands = self._homeward = False
        self._blind = self._heard = 0.0  # seconds with no position, and with an autopilot
        self._held = -math.inf  # the height that it has reached, and is meant to keep

    @property
    def landing(self) -> bool:
        """It is on its way down to a pad."""
        guidance, free = self.guidance, not (self.task.hold or self.task.dodge)
        return self._lands and free and (guidance.descending or guidance.arrived)

    def step(
        self, seconds: float, here: Point | None, task: Task, connected: bool
    ) -> tuple[Point, Point]:
        pace = self._pace
        self._heard = self._heard + seconds if connected else 0.0
        if here and self._blind > pace.wait(_ASTRAY_SECONDS):
            self.guidance, self._air, self._held = Guidance(pace, here), None, -math.inf
        self._blind = 0.0 if here else self._blind + seconds
        if self._blind > pace.wait(_BLIND_SECONDS):
            task = Task()
        if not task.ordered:
            task = Task(self._refuge())
        if task != self.task or self._air is not self._course.air:
            self._take(task, here)
        return self.guidance.step(seconds, here, self.task.hold and not self.task.dodge)

    def _refuge(self) -> Goal:
        """Home, but for one that is climbing from another of its pads, or coming down to it."""
        guidance = self.guidance
        stand = self._course.under(guidance.point)
        if stand and not stand.perch and (guidance.climbing or self.task.goal == stand.place):
            return stand.place
        return None

    def _take(self, task: Task, here: Point | None) -> None:
        course, old, pace = self._course, self.task, self._pace
        if task.dodge and old.dodge and math.dist(task.dodge, old.dodge) < pace.low / 6:
            task = task._replace(dodge=old.dodge)
        lands = course.lands(task.goal, task.perch)
        station = task.dodge or course.station(task.goal, lands)
        turns = station != self._station or not course.keeps_routes(self._air)
        if (task.goal, task.dodge) != (old.goal, old.dodge) or task.hold > old.hold:
            self.guidance.fall_back(here)
        if turns and (dodge := task.dodge):
            self.guidance.turn(lambda start: (start, dodge))
        elif turns:
            flare = pace.low if lands else None
            self.guidance.turn(lambda start: course.route(start, task.goal, flare))
        self.task, self._air, self._station = task, course.air, station
        self._lands, self._homeward = lands, course.is_home(task.goal)

    def phase(self, before: Phase, here: Point | None) -> Phase:
        goal = self.task.goal
        if before is Phase.CLIMB and not self.landing:
            point = self.guidance.point
            if self.guidance.climbing or point[2] < self._course.level(point) - self._pace.low:
                return before
        if self._homeward:
            return Phase.RETURN
        if self._lands or not isinstance(goal, str):
            return Phase.TRANSIT
        leeway = 1.2 if before is Phase.ON_POST else 1.0
        there = self._course.covers(here or self.guidance.point, goal, leeway)
        return Phase.ON_POST if there else Phase.TRANSIT

    def is_heard(self, here: Point | None) -> bool:
        """After a cut link its position comes back last, and may be far from its setpoint."""
        return self._heard > (0.0 if here else self._pace.wait(_BLIND_SECONDS))

    def farewell(self) -> Point:
        """As far along its way home as one straight line goes."""
        return self._course.route(self.guidance.point, None, self._pace.low)[1]

    def has_fallen(self, height: float, wanted: float) -> bool:
        """Call it on every tick. A climb that lags is no fall, and a descent ordered is none."""
        self._held = min(wanted, max(self._held, height))
        return self._held - height > _FALL * self._pace.low

    def is_grounded(self, here: Point, patience: float) -> bool:
        """It comes no lower over its pad: the ground is higher than it reads."""
        guidance = self.guidance
        stopped = guidance.stalled > patience and here[2] > guidance.point[2] + self._pace.low / 3
        return stopped and self._course.under(here) is not None
