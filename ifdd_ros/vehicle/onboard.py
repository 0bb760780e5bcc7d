"""All that an onboard node does for one aircraft, with no ROS in it."""

import math

from ifdd_ros.airspace import Airspace
from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.vehicle.bearings import Bearings
from ifdd_ros.vehicle.course import Course
from ifdd_ros.vehicle.flight import Task
from ifdd_ros.vehicle.guidance import STILL
from ifdd_ros.vehicle.inbox import Inbox
from ifdd_ros.vehicle.link import Action, Autopilot, Demand, Link, Setpoint
from ifdd_ros.vehicle.pace import Pace
from ifdd_ros.vehicle.phase import FLYING, Fault, Phase
from ifdd_ros.vehicle.reserve import Reserve
from ifdd_ros.vehicle.sortie import Moment, Sortie, Wish
from ifdd_ros.vehicle.wire import Order, Report, digest

_PARKED = Action.STAY_DOWN, Action.DISARM
_NO_TASK = Task()
_OLD_SECONDS = 0.75
_SETTLE_SECONDS = 10.0  # for which it keeps the place of a landing, in case that is not over


class Onboard:
    """`hear` each order, and `tick`. Times are on one clock."""

    def __init__(
        self,
        settings: Settings,
        index: int,
        link: Link,
        period: float,
        air: Airspace | None = None,
        site: str | None = None,
    ) -> None:
        """`period` is the usual time between ticks. A fleet may share `air` and its digest."""
        one = settings.aircraft[index]
        self._course = course = Course(settings, air or Airspace.of(settings), index)
        self._pace = pace = Pace.of(settings, index, period, course.height)
        self._inbox = Inbox(settings, site or digest(settings), course, pace)
        self._bearings = Bearings(settings, index, course)
        self._sortie = Sortie(course, pace, one.launch(settings.control) == "crew")
        self._link, self._reserve = link, Reserve(one.battery.reserve)
        self.demand = Demand(Action.STAY_DOWN)  # the last one
        self._heading = 0.0
        self._started = self._now = self._landing = math.nan

    def describe(self) -> str:
        return f"{self._course.describe()}; home after {self._inbox.silence:g} s with no order"

    def hear(self, order: Order, now: float) -> None:
        self._inbox.hear(order, now)

    def hear_text(self, text: str, now: float) -> None:
        """An order as it is on the wire."""
        self._inbox.hear_text(text, now)

    def hear_goal(self, goal: Point, now: float) -> None:
        """A bare goal, from the aircraft's origin. It is no leave to arm."""
        x, y, z = self._bearings.origin
        self._inbox.hear_goal((goal[0] + x, goal[1] + y, goal[2] + z), self._sortie.by_crew, now)

    def tick(self, now: float) -> Report:
        link, sortie, bearings = self._link, self._sortie, self._bearings
        seconds, self._now = now - self._now, now
        if not seconds >= 0:  # the first tick, or the clock was wound back
            seconds, self._started = 0.0, now
        self._pace.measure(seconds)
        readings, reserve = list(link.read(now)), self._reserve
        bearings.take(readings, now)
        reserve.take(readings, now)
        autopilot, task = link.autopilot, self._inbox.task(now)
        self._locate(now, autopilot, task)
        if sortie.flight:
            task = reserve.limit(task, self._course.lands(task.goal, task.perch), now)
        wish = sortie.step(
            Moment(
                min(seconds, self._pace.wait(1.0)),  # no setpoint leaps, however late the tick
                bearings.here,
                autopilot,
                _NO_TASK if bearings.here and bearings.doubt else task,
                reserve.drained,
            )
        )
        if (
            sortie.flight is None
            and sortie.phase is not Phase.LAND
            and autopilot.heading is not None
        ):
            self._heading = autopilot.heading
        if wish.action is Action.LAND:
            self._landing = now
        self.demand = Demand(wish.action, self._setpoint(wish))
        link.send(self.demand, now)
        return self._report(autopilot, task)

    def close(self, now: float) -> None:
        """Leave an autopilot that flies on to its last setpoint on its way home."""
        farewell = self.demand
        if flight := self._sortie.flight:
            farewell = Demand(Action.FLY, self._setpoint(Wish(Action.FLY, flight.farewell())))
        elif farewell.action in (Action.ARM, Action.TAKE_OFF):
            farewell = Demand(Action.LAND, self._setpoint(Wish(Action.DISARM)))
        self._link.close(farewell, now)

    def _locate(self, now: float, autopilot: Autopilot, task: Task) -> None:
        sortie, bearings, inbox = self._sortie, self._bearings, self._inbox
        resting, flight, last = sortie.rests(autopilot), sortie.flight, self.demand.setpoint
        if inbox.order:
            bearings.tell(inbox.origin, resting, sortie.phase in FLYING)
        elif task.ordered or now - self._started > inbox.silence:
            bearings.trust_the_file()
        under_way = bool(flight and last and last.velocity != STILL and not flight.landing)
        under_way |= sortie.phase is Phase.TAKE_OFF and autopilot.landed is False
        charge = 1.0 if self._reserve.charge is None else self._reserve.charge
        bearings.update(now, resting, sortie.phase, under_way, charge)

    def _setpoint(self, wish: Wish) -> Setpoint | None:
        bearings = self._bearings
        (east, north, up), site, velocity = bearings.origin, wish.point, wish.velocity
        if wish.action in _PARKED:
            # Its height may have leapt since the last reading, and a setpoint would then lift it.
            old = wish.action is Action.STAY_DOWN and bearings.age(self._now) > _OLD_SECONDS
            if old or (local := self._parked()) is None:
                return None
            site = local[0] + east, local[1] + north, local[2] + up
            if wish.action is Action.DISARM:
                velocity = 0.0, 0.0, -self._pace.touch_speed
        elif site := site or bearings.here:
            local = site[0] - east, site[1] - north, site[2] - up
            if wish.action is Action.LAND and (reading := bearings.reading):
                local = local[0], local[1], min(local[2], reading[2])  # whatever its origin
        else:
            return None
        return Setpoint(local, site, velocity, self._heading, site[2] - self._course.floor(site))

    def _parked(self) -> Point | None:
        """Well under the ground and never rising, so that no noise, drift or reboot lifts it."""
        reading, last = self._bearings.reading, self.demand.setpoint
        if reading is None:
            return None
        x, y, z = last.local if last else reading
        if self._bearings.here and not self._now - self._landing < self._pace.wait(_SETTLE_SECONDS):
            x, y, _ = reading
        return x, y, min(z, reading[2] - self._pace.low)

    def _report(self, autopilot: Autopilot, task: Task) -> Report:
        sortie, flight = self._sortie, self._sortie.flight
        fault, detail = self._fault(autopilot, task) or (None, "")
        if sortie.phase is Phase.PILOT:
            detail = autopilot.mode if fault in (None, Fault.SERVER_SILENT) else detail
        goal = flight.task.goal if flight else None
        return Report(
            self._inbox.site,
            sortie.phase,
            goal if isinstance(goal, str) else None,
            bool(flight and (flight.task.hold or flight.task.dodge)),
            fault,
            detail,
            self._bearings.known_origin,
            bool(self._bearings.doubt),
        )

    def _fault(self, autopilot: Autopilot, task: Task) -> tuple[Fault, str] | None:
        sortie = self._sortie
        if sortie.fault:
            return sortie.fault
        if not autopilot.connected:
            return Fault.LINK_LOST, autopilot.blocker
        if self._bearings.doubt:
            return Fault.NO_POSITION, self._bearings.doubt
        if sortie.phase is Phase.DOWN:
            return Fault.OFF_PAD, ""
        if not task.ordered:
            return self._inbox.refusal or (Fault.SERVER_SILENT, "")
        if sortie.phase is Phase.READY and (blocker := sortie.blocker(autopilot)):
            return Fault.BLOCKED, blocker
        return None
