"""What every mission needs on real aircraft: goals that keep home in reach.

The mission's guard assumes one unit of fuel and one leg a step. Here both are measured, and an
aircraft that could not keep to its goal and still get home is recalled, straight to the pad.
"""

import abc
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ifdd_ros.fleet.aircraft import Tracker
from ifdd_ros.fleet.channel import Channel
from ifdd_ros.fleet.orders import ADVANCE, LOITER, RETREAT, Commands, Order, Rows, Standing
from ifdd_ros.fleet.site import BASE, Site
from ifdd_ros.missions.pst.rows import Patrol
from ifdd_ros.missions.pst.rules import ABSENT
from ifdd_ros.missions.sortie import Sortie
from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point

_SLACK = 0.5  # units of the reserve that may cover noise before a step is interrupted


@dataclass
class _Flight:
    aircraft: Tracker
    pace: float = 1.0  # steps that a leg takes, as measured on this sortie
    since: float = math.inf  # when it set out for its goal
    recalled: str = ""
    held_at: Point | None = None


class GuardedDispatcher(abc.ABC):
    """A state's first rows are the aircraft's, and each begins with its zone and its fuel."""

    def __init__(
        self, settings: Settings, site: Site, aircraft: Sequence[Tracker], mission: Patrol | Sortie
    ) -> None:
        self.channels: list[Channel[Any]] = []
        self._mission, self._site = mission, site
        self._flights = [_Flight(one) for one in aircraft]
        self._step = settings.control.step_seconds
        self._passive = settings.control.mode == "shadow"
        self._tidy = settings.control.lockstep  # the model is then exact, and its guard is enough

    @abc.abstractmethod
    def _still(self, plan: Rows) -> Commands:
        """The commands that leave everyone where they are."""

    @abc.abstractmethod
    def _order(self, index: int, zone: int, command: int, reason: str) -> Order:
        """What one of the mission's commands means for an aircraft in `zone`."""

    @abc.abstractmethod
    def _unfit(self, one: Tracker) -> str:
        """Why it must be on the ground, whatever its goal, if it must."""

    def rule(self, plan: Rows) -> Commands:
        return tuple(self._mission.rule(plan))

    def covered(self, state: Rows) -> bool:
        return self._mission.covered(state)

    def _zones(self, away: Sequence[str], now: float) -> tuple[list[int], str]:
        """Each aircraft's zone or ABSENT, and why that is not the whole truth, if it is not."""
        zones, flaw = [], ""
        for flight, why in zip(self._flights, away, strict=True):
            one = flight.aircraft
            zone = ABSENT if why else one.zone
            if zone is None:
                zone, why = self._stand_in(one, now)
            flaw = flaw or (why and f"{one.name}: {why}")
            zones.append(zone)
        return zones, flaw

    def _stand_in(self, one: Tracker, now: float) -> tuple[int, str]:
        """The zone under which an aircraft between zones is counted."""
        if self._passive:  # other people's flights do not keep to our steps
            if one.last_zone is not None and now - one.locator.entered <= self._step:
                return one.last_zone, ""
            return ABSENT, "it is outside all zones"
        assert one.position is not None
        near_goal = one.goal is not None and self._site.legs_to(one.position, one.goal) <= 1
        zone = one.goal if one.goal is not None and near_goal else self._site.nearest(one.position)
        return zone, "it is between zones"

    def plan(self, state: Rows) -> Rows:
        if self._tidy:
            return state
        plan = state
        for index, flight in enumerate(self._flights):
            one = flight.aircraft
            if one.placed and one.zone in self._site.pads:
                flight.recalled = ""
                flight.pace = 1.0 if one.goal == one.zone else flight.pace
            fuel = max(0, math.floor(self._spare(one) / (one.gauge.burn * flight.pace)))
            grounded = flight.recalled or self._unfit(one)
            if (grounded or fuel < state[index, 1]) and state[index, 0] != ABSENT:
                plan = state.copy() if plan is state else plan
                plan[index, :2] = (ABSENT, 0) if grounded else (state[index, 0], fuel)
        return plan

    def orders(
        self, plan: Rows, commands: Commands, source: str, away: Sequence[str], standing: Standing
    ) -> list[Order]:
        if standing != "fly":
            commands, source = self._still(plan), f"the operator's {standing}"
        allowed = commands if self._tidy else self._mission.guard(plan, commands)
        orders = []
        for index, flight in enumerate(self._flights):
            one, zone, command = flight.aircraft, int(plan[index, 0]), allowed[index]
            why = away[index] or flight.recalled or (source if standing == "home" else "")
            if standing != "hold":
                flight.held_at = None
            if one.taken:
                order = Order(None, None, None, one.taken)
            elif why or zone == ABSENT:
                order = self._to_safety(one, why or self._unfit(one))
            elif standing == "hold" and one.zone in self._site.pads:
                order = self._to(zone, LOITER, source)
            else:
                reason = source if command == commands[index] else "the guard"
                order = self._follow(index, zone, command, reason, standing == "hold")
            if order.zone != one.goal:
                flight.since = math.inf
            one.goal = None if self._passive else order.zone
            orders.append(order)
        return orders

    def _follow(self, index: int, zone: int, command: int, reason: str, hold: bool) -> Order:
        flight, depth = self._flights[index], self._site.hops[BASE]
        one = flight.aircraft
        if one.zone is not None or self._passive:
            order = self._order(index, zone, command, reason)
        elif hold:
            flight.held_at = flight.held_at or one.position
            order = Order(LOITER, None, flight.held_at, reason)
        else:
            outward = one.last_zone is not None and depth[one.last_zone] < depth[zone]
            order = self._to(zone, ADVANCE if outward else RETREAT, "it finishes its leg")
        if self._tidy or self._passive:
            return order
        flight.recalled = self._cannot_keep(flight, order.zone, 1.0)
        return self._to_safety(one, flight.recalled) if flight.recalled else order

    def _to(self, zone: int, command: int, reason: str) -> Order:
        return Order(command, zone, self._site.centres[zone], reason)

    def _to_safety(self, one: Tracker, reason: str) -> Order:
        """Stay on the pad where it was last seen, or else fly straight home."""
        if one.position is None:  # any goal could be a launch; its onboard node knows better
            return Order(RETREAT, None, None, reason)
        if one.zone is not None and one.zone in self._site.pads:
            return self._to(one.zone, LOITER, reason)
        return self._to(self._site.home, RETREAT, reason)

    def danger(self, away: Sequence[str], now: float, remaining: float) -> str:
        found = ""
        for flight, why in zip(self._flights, away, strict=True):
            one = flight.aircraft
            if why and not one.taken and self._to_safety(one, why).zone != one.goal:
                found = f"{one.name}: it is not where it was last seen"
            if why or flight.recalled:
                continue
            if one.zone is not None:
                flight.since = math.inf
            elif one.goal is not None:
                flight.since = min(flight.since, now)
                legs = max(1, self._site.hops[one.goal][one.last_zone or BASE])
                flight.pace = max(flight.pace, (now - flight.since) / self._step / legs)
            if one.goal != BASE and (why := self._unfit(one)):
                found = f"{one.name}: {why}"
            elif why := self._cannot_keep(flight, one.goal, remaining):
                flight.recalled, found = why, f"{one.name}: {why}"
        return found

    def _cannot_keep(self, flight: _Flight, goal: int | None, remaining: float) -> str:
        """Why it must not spend the rest of the step on `goal`. No goal means holding still."""
        one, home, hops = flight.aircraft, self._site.home, self._site.hops
        if goal == home or goal == one.zone == BASE or one.position is None:
            return ""
        if goal is None:
            out, back = 0.0, self._site.legs_to(one.position, home)
        elif one.zone is None:
            out, back = self._site.legs_to(one.position, goal), hops[goal][home]
        else:
            out, back = hops[goal][one.zone], hops[goal][home]
        if not one.motor and goal != BASE:
            here = one.zone if one.zone is not None else one.last_zone
            if goal is None or here is None or hops[BASE][goal] >= hops[BASE][here]:
                return "its motor has failed"
        steps = max(remaining, out * flight.pace) + back * flight.pace
        slack = min(_SLACK, one.gauge.reserve_units / 4)
        return "its fuel is low" if self._spare(one) + slack < steps * one.gauge.burn else ""

    @staticmethod
    def _spare(one: Tracker) -> float:
        """Its fuel, less what makes a small reserve up to one unit to land on."""
        return one.gauge.units - max(0.0, 1 - one.gauge.reserve_units)
