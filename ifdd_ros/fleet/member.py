"""One aircraft in the fleet: from its readings to its goal."""

import math
from collections.abc import Collection

from ifdd_ros.fleet import guard
from ifdd_ros.fleet.availability import Availability
from ifdd_ros.fleet.goals import ADVANCE, LOITER, NO_GOAL, RETREAT, Goal
from ifdd_ros.fleet.launch import Launcher
from ifdd_ros.fleet.navigator import Navigator
from ifdd_ros.fleet.places import Site
from ifdd_ros.fleet.speeds import Speeds, Wind
from ifdd_ros.fleet.view import Pack, Standing, View, Ways, Whereabouts
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.vehicle.estimate import Estimate, Estimator
from ifdd_ros.vehicle.phase import Phase
from ifdd_ros.vehicle.reasons import Code, Reason
from ifdd_ros.vehicle.wire import Order

_UNHEARD = Code.UNHEARD.of()
_BLIND_SECONDS = 10.0
_FEW_SECONDS = 15.0  # to spare, of which its onboard node is told


class Member:
    """`watch`, and then `steer`, on every tick. `view` is all that others need of it."""

    def __init__(self, site: Site, index: int, speeds: Speeds, ignored: Collection[str]) -> None:
        settings, control = site.settings, site.settings.control
        one, self.index = settings.aircraft[index], index
        self.estimator = Estimator(settings, index, site.pads(index), ignored)
        self.launcher = Launcher(one.launch(control), speeds.abilities[index].second)
        rejoin = min(control.stale_seconds, control.step_seconds / 4)
        self.availability = Availability(site.digest, rejoin, self.launcher.by == "crew")
        self.navigator = Navigator(index, speeds)
        self.stalled = False
        self.dodge: tuple[Point, Reason] | None = None
        self.told: tuple[object, ...] = (None,)  # what the operator last heard of it
        self._seen = -math.inf  # when its position was last known
        # Other people's flights are not ours to guard, and the game's exact steps need no guard.
        self.guarded = control.mode == "command" and not control.lockstep
        pack, never = Pack(math.nan, math.nan, one.sources().battery.reserve), -math.inf
        self.view = View(
            one.name, Estimate(), _UNHEARD, None, NO_GOAL, Whereabouts(), pack, Ways(), never, never
        )

    def watch(self, site: Site, now: float, started: bool) -> View:
        before, estimator, gauge = self.view, self.estimator, self.estimator.gauge
        goal, under_way = before.goal, self._is_under_way(self.view)
        on_a_leg = under_way and not self._over_pad(before.estimate)
        estimate = estimator.update(now, on_a_leg, self.launcher.permitted)
        where = site.locate(estimate, before.where, goal.place, now)
        if estimate.known:
            self._seen = now
        over_pad = where.on_pad if site.home else self._over_pad(estimate)
        out = self.availability.update(estimate, over_pad, now, started)
        charge = gauge.least(now) if estimate.airborne else gauge.charge
        pack, ways = Pack(charge, estimate.drain, before.pack.reserve), before.ways
        if self.guarded:
            self.launcher.watch(estimate, now)
            out = out or self.launcher.failure
            ways = self.navigator.ways(site, estimate, goal)
            free = on_a_leg and estimate.known and not (estimate.report and estimate.report.holding)
            self.navigator.time_the_leg(estimate.position if free else None, now)
            self.stalled = self.navigator.is_stalled(under_way and estimate.known, now)
            if before.estimate.airborne and not estimate.airborne and where.on_pad:
                self.navigator.land(site, charge)
        recall = None if where.on_pad else before.recall
        self.view = View(
            before.name, estimate, out, recall, goal, where, pack, ways, gauge.jolted, gauge.swapped
        )
        return self.view

    def steer(self, site: Site, standing: Standing, now: float, wish: Goal | None = None) -> None:
        """Take the mission's new `wish`, if it has one, and let the guard judge the goal."""
        before = self.view.goal
        if wish:
            self.aim(site, self._kept_if_held(wish, standing))
        self.aim(site, guard.permitted(self.view, standing, site.home))
        view = self.view
        if self.guarded and not (view.out or view.recall) and (why := self._objection(site)):
            if not view.where.on_pad:
                self.view = view._replace(recall=why)
            elif site.home is None:  # the plan has another go; in a game, the next step tries again
                self.launcher.fail(why, now)
            self.aim(site, guard.to_safety(self.view, why, site.home))
        goal, estimate = self.view.goal, view.estimate
        if view.out or self.dodge or goal.held_at or goal.place != site.home:
            self.navigator.turn_home(None, view.pack)
        elif before.place != site.home and estimate.airborne:
            self.navigator.turn_home(estimate.position, view.pack)

    def _kept_if_held(self, wish: Goal, standing: Standing) -> Goal:
        return self.view.goal if standing == "hold" and self.view.goal.command is not None else wish

    def aim(self, site: Site, goal: Goal) -> None:
        view = self.view
        if goal != view.goal:
            ways = self.navigator.ways(site, view.estimate, goal) if self.guarded else view.ways
            self.view = view._replace(goal=goal, ways=ways)

    def _objection(self, site: Site) -> Reason | None:
        goal = self.view.goal
        if goal.command is None:
            return None
        if self.stalled and goal.place != site.home:
            return Code.LATE.of(place=goal.place)
        return guard.objection(self.view, site.is_pad(goal.place))

    def _is_under_way(self, view: View) -> bool:
        goal = view.goal
        if not (self.guarded and view.estimate.airborne) or goal.command is None:
            return False
        arrived = goal.place is not None and goal.place == view.where.zone and not view.where.on_pad
        return not (arrived or goal.held_at or self.dodge)

    def _over_pad(self, estimate: Estimate) -> bool:
        position = estimate.position
        return position is not None and self.estimator.locator.frame.floor(position) is not None

    def wants_launch(self, site: Site) -> bool:
        view = self.view
        goal, estimate = view.goal, view.estimate
        taking_off = estimate.report is not None and estimate.report.phase is Phase.TAKE_OFF
        if goal.place is None or not estimate.known or (estimate.airborne and not taking_off):
            return False
        stays = goal.place == view.where.zone and (goal.land or site.is_pad(goal.place))
        return self.guarded and not (stays or goal.held_at)

    def can_serve(self, site: Site, post: str) -> bool:
        """With a full pack, as it has been measured to fly."""
        able = site.settings.aircraft[self.index].can_watch or not site.settings.posts[post].worth
        pack = Pack(1.0, self.estimator.gauge.drain.typical, self.view.pack.reserve)
        return able and guard.stay(pack, self.navigator.round_trip(site, post)) > 0

    def forget_lost_post(self, site: Site) -> None:
        view = self.view
        if view.goal.place and view.goal.place not in site.places:
            goal = guard.to_safety(view, Code.POST_REMOVED.of(place=view.goal.place), site.home)
            self.view = view._replace(
                goal=goal._replace(place=None), where=view.where._replace(zone=None)
            )

    def order(self, site: Site, wind: Wind | None) -> Order:
        """For its onboard node."""
        view = self.view
        goal, estimate, spare = view.goal, view.estimate, None
        if self.guarded and estimate.airborne and not view.out:
            seconds = guard.spare(view.pack, view.ways)
            spare = float(max(0, math.floor(seconds))) if seconds < _FEW_SECONDS else None
        return Order(
            *(site.digest, goal.place, goal.land, self.launcher.permitted),
            goal.held_at is not None,
            self.dodge[0] if self.dodge and estimate.airborne else None,
            spare,
            self.origin,
            site.changed_posts,
            wind,
        )

    @property
    def origin(self) -> Point | None:
        locator = self.estimator.locator
        return locator.origin.point if locator.origin.known and not locator.twins else None

    def local_goal(self, site: Site, now: float) -> Point | None:
        view, origin = self.view, self.origin
        goal, position = view.goal, view.estimate.position
        # Unseen for long, it may reboot, and the goal would then lead elsewhere.
        if goal.command is None or not (origin and position) or now - self._seen > _BLIND_SECONDS:
            return None
        if self.estimator.locator.track.shift:  # its frame is in doubt
            return None
        if self.launcher.wanted_since <= now and not self.launcher.permitted:
            goal = Goal(LOITER, view.where.zone, goal.reason, land=True)
        east, north, up = site.point(self.index, goal)
        return east - origin[0], north - origin[1], up - origin[2]

    def command(self, site: Site) -> int | None:
        """In a game a command lasts its step. On a watch it follows what the aircraft is doing."""
        view = self.view
        goal = view.goal
        if self.launcher.wanted_since < math.inf and not self.launcher.permitted:
            return LOITER
        if site.home or goal.command is None or goal.held_at:
            return goal.command
        if goal.place is None:
            return LOITER if view.where.on_pad else RETREAT
        return LOITER if goal.place == view.where.zone else ADVANCE
