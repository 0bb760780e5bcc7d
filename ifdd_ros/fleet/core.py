"""The one loop. A reading goes one way: link, estimate, view, mission, guard, wire."""

import math
from collections import deque
from collections.abc import Collection
from typing import Any, NamedTuple

from ifdd_ros.coverage import Coverage, Sighting
from ifdd_ros.errors import InputError
from ifdd_ros.fleet import describe, guard, traffic
from ifdd_ros.fleet.alarms import Alarms
from ifdd_ros.fleet.desk import Desk
from ifdd_ros.fleet.goals import ADVANCE, Decision, Goal
from ifdd_ros.fleet.inbox import Inbox, Topic
from ifdd_ros.fleet.member import Member
from ifdd_ros.fleet.mission import Mission, Tally
from ifdd_ros.fleet.places import Site
from ifdd_ros.fleet.pst import PstGame
from ifdd_ros.fleet.rescue import RescueGame
from ifdd_ros.fleet.snapshot import Answer, Snapshot
from ifdd_ros.fleet.speeds import Speeds
from ifdd_ros.fleet.steps import Steps
from ifdd_ros.fleet.view import View
from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.vehicle.estimate import Estimate, Estimator
from ifdd_ros.vehicle.reasons import Code, Reason
from ifdd_ros.vehicle.wire import Order

_REORDERING = 1e-7  # seconds of rounding, which are no rewind
_MAX_EVENTS = 1000
_STOPPING = Code.STOPPING.of()


class Event(NamedTuple):
    warning: bool
    text: str


class Fleet:
    """`receive` messages and `tick`; then send `wire`. Times are seconds on one clock."""

    def __init__(
        self, settings: Settings, decider: Any = None, ignored: Collection[str] = ()
    ) -> None:
        """`decider` decides: a Dispatcher on a watch, and else an OnlineLearner. With None the
        baseline flies. `ignored` are mode topics that cannot be listened to."""
        self.site, self.tally = Site(settings), Tally()
        self.desk, self.alarms = Desk(self), Alarms()
        self.events: deque[Event] = deque(maxlen=_MAX_EVENTS)
        self.coverage = Coverage(settings)
        self.speeds = Speeds(settings)
        self.stopping = False  # everyone goes home, though no order says so
        self.members: list[Member] = []
        self._begin(decider, ignored)

    def _begin(self, decider: Any, ignored: Collection[str]) -> None:
        site, before = self.site, self.members
        count = len(site.settings.aircraft)
        self.members = [Member(site.filed, index, self.speeds, ignored) for index in range(count)]
        for old, new in zip(before, self.members, strict=False):
            new.availability.grounded = old.availability.grounded
            new.availability.taken_out = old.availability.taken_out
        self.mission = self._mission(decider)
        self.inbox = Inbox(site, self.members, self.mission.channels, ignored)
        self.now = -math.inf

    def _mission(self, decider: Any) -> Mission:
        settings = self.site.settings
        if settings.posts:
            from ifdd_ros.fleet.watch import Watch

            self.tally.source = "stopwatch"
            return Watch(self.site, self.speeds, decider, self.tally, self.say)
        game = (RescueGame if settings.mission.name == "rescue" else PstGame)(self.site)
        return Steps(settings, game, decider, self.tally, self.say)

    def new_episode(self) -> None:
        """Forget every reading, as when the clock goes back. The operator's orders stand."""
        self.coverage.end_flight()
        self._begin(self.mission.decider, self.inbox.ignored)

    def receive(self, topic: str, message: Any, now: float) -> None:
        if now < self.now - _REORDERING:
            self.new_episode()
        self.inbox.receive(topic, message, now)

    def watch(self, now: float) -> list[View]:
        """Bring every aircraft up to date, and decide nothing."""
        if now < self.now:
            self.new_episode()
        self.now, started = now, self.inbox.started
        self._follow(now)
        views, sightings = [], []
        for member in self.members:
            views.append(view := member.watch(self.site, now, started))
            at, known, _, airborne, _, _, motor, camera = view.estimate[:8]
            sightings.append(Sighting(at if known else None, airborne, motor, camera))
        self.coverage.update(now, sightings)
        return views

    def tick(self, now: float) -> Decision | None:
        self.watch(now)
        if not self.inbox.started:
            if not self.inbox.start(now):
                return None
            self._adopt()
        site, mission, standing, decision = self.site, self.mission, self.desk.standing, None
        if self.stopping:
            self._send_home()
        else:
            for member in self.members:
                member.steer(site, standing, now)
            views = [member.view for member in self.members]
            if (news := mission.news(views, standing, now)) or now >= mission.due:
                wishes, decision = mission.decide(views, standing, now, news)
                for member, wish in zip(self.members, wishes, strict=True):
                    member.steer(site, standing, now, wish)
        self._clear_launches()
        describe.tell_changes(self)
        if decision:
            goals = self.goals
            decision.commands = [member.command(site) for member in self.members]
            decision.goals = [goal.place for goal in goals]
            if site.home is None:
                decision.covered = all(self.coverage.covered.values())
            decision.reasons = [str(goal.reason) for goal in goals]
        return decision

    def stand_down(self) -> None:
        """Everyone home, with no decision made and no lasting order, until `stand_to`."""
        self.stopping = True
        if self.started:
            self._send_home()
            self._clear_launches()

    def stand_to(self) -> None:
        if self.stopping:
            self.stopping = False
            self.mission.restart()

    def order(self, order: str, name: str | None = None, **post: Any) -> Answer:
        """The operator's. It acts on the next tick."""
        return self.desk.take(order, name, post)

    def change_site(self, site: Site, following: bool = False) -> None:
        """Fly these posts from now on. Raises InputError, and changes nothing, if one cannot be."""
        for name, place in site.places.items():
            moved = place != self.site.places.get(name)
            if moved and not any(member.can_serve(site, name) for member in self.members):
                raise InputError(f"posts.{name}: no aircraft could watch it and get home")
        self.mission.change_site(site, following)
        self.site = site
        self.coverage.change_site(site.settings)
        self.inbox.follow(site)
        for member in self.members:
            member.forget_lost_post(site)

    def snapshot(self) -> Snapshot:
        return describe.snapshot(self)

    def say(self, warning: bool, text: str) -> None:
        self.events.append(Event(warning, text))

    @property
    def started(self) -> bool:
        return self.inbox.started

    @property
    def topics(self) -> dict[str, Topic]:
        return self.inbox.topics

    @property
    def wire(self) -> list[Order]:
        """What to send each onboard node now: nothing, until the fleet has started."""
        site, wind = self.site, self.speeds.wind
        return [member.order(site, wind) for member in self.members] if self.started else []

    def goal(self, index: int) -> Point | None:
        """An aircraft's goal, east, north and up from its own origin."""
        return self.members[index].local_goal(self.site, self.now)

    @property
    def goals(self) -> list[Goal]:
        return [member.view.goal for member in self.members]

    @property
    def estimates(self) -> list[Estimate]:
        return [member.view.estimate for member in self.members]

    @property
    def estimators(self) -> list[Estimator]:
        return [member.estimator for member in self.members]

    @property
    def out(self) -> list[Reason | None]:
        return [member.view.out for member in self.members]

    def _adopt(self) -> None:
        """One that an earlier server sent to a post keeps to it."""
        for member in self.members if self.site.home is None else ():
            estimate = member.view.estimate
            if estimate.airborne and estimate.position:
                report = estimate.report
                post = report.goal if report else self.site.holding(estimate.position)
                if post in self.site.places:
                    member.aim(self.site, Goal(ADVANCE, post, Code.MID_LEG.of()))
                    member.watch(self.site, self.now, False)

    def _send_home(self) -> None:
        for member in self.members:
            wish = guard.to_safety(member.view, _STOPPING, self.site.home)
            member.steer(self.site, "fly", self.now, wish)

    def _clear_launches(self) -> None:
        if not self.members[0].guarded:
            return
        wanted = [member.wants_launch(self.site) for member in self.members]
        traffic.keep_apart(self.site, self.members, wanted)
        for member, wants in zip(self.members, wanted, strict=True):
            clear = member.dodge is None or member.view.estimate.airborne
            member.launcher.permit(wants, clear, self.now)

    def _follow(self, now: float) -> None:
        for name, position, trouble in self.inbox.moves(self.site, now):
            try:
                if position:
                    self.change_site(self.site.with_post(name, {"position": position}), True)
            except InputError as error:
                topic = self.site.settings.posts[name].follow
                trouble = Code.POST_REFUSED.of(topic=topic, cause=str(error))
            self.alarms.set(f"post {name}", {trouble: trouble.level} if trouble else {}, now)
