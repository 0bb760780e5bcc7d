"""The patrol missions on real aircraft: state from readings, and goals that keep fuel in reach.

The mission's guard assumes one unit of fuel and one leg a step. Here both are measured, and an
aircraft that could not keep to its goal and still get home is recalled, straight to the pad.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ifdd_ros.fleet.aircraft import Tracker
from ifdd_ros.fleet.orders import ADVANCE, LOITER, RETREAT, Commands, Order, Rows, Standing
from ifdd_ros.fleet.site import BASE, HOME, PADS, Site
from ifdd_ros.missions.patrol import Patrol
from ifdd_ros.missions.pst import ABSENT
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


class PatrolDispatcher:
    def __init__(self, settings: Settings, site: Site, aircraft: Sequence[Tracker]) -> None:
        self._mission, self._site = Patrol(settings.mission), site
        self._flights = [_Flight(one) for one in aircraft]
        self._step = settings.control.step_seconds
        self._passive = settings.control.mode == "shadow"
        self._tidy = settings.control.lockstep  # the model is then exact, and its guard is enough

    def rule(self, plan: Rows) -> Commands:
        return tuple(self._mission.rule(plan))

    def covered(self, state: Rows) -> bool:
        return self._mission.covered(state)

    def state(self, away: Sequence[str], now: float) -> tuple[Rows, str]:
        rows, flaw = [], ""
        for flight, why in zip(self._flights, away, strict=True):
            one = flight.aircraft
            zone = one.zone
            if zone is None and not why:
                zone, why = self._stand_in(one, now)
            elif why:
                zone = ABSENT
            flaw = flaw or (why and f"{one.name}: {why}")
            rows.append(
                (zone, 0, 0, 0) if zone == ABSENT else (zone, one.fuel, one.motor, one.camera)
            )
        return np.array(rows, np.int64), flaw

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
            if one.placed and one.zone in PADS:
                flight.recalled = ""
                flight.pace = 1.0 if one.goal == one.zone else flight.pace
            fuel = max(0, math.floor(self._spare(one) / (one.gauge.burn * flight.pace)))
            grounded = flight.recalled or self._too_empty(one)
            if (grounded or fuel < one.fuel) and state[index, 0] != ABSENT:
                plan = state.copy() if plan is state else plan
                plan[index, :2] = (ABSENT, 0) if grounded else (state[index, 0], fuel)
        return plan

    def with_faults(self, plan: Rows) -> Rows:
        changed = plan.copy()
        changed[:, 2:] &= [(f.aircraft.motor, f.aircraft.camera) for f in self._flights]
        return changed

    def orders(
        self, plan: Rows, commands: Commands, source: str, away: Sequence[str], standing: Standing
    ) -> list[Order]:
        if standing != "fly":
            commands, source = (LOITER,) * len(commands), f"the operator's {standing}"
        allowed = commands if self._tidy else self._mission.guard(plan, commands)
        orders = []
        for index, (flight, zone) in enumerate(
            zip(self._flights, plan[:, 0].tolist(), strict=True)
        ):
            one, command = flight.aircraft, allowed[index]
            why = away[index] or flight.recalled or (source if standing == "home" else "")
            if standing != "hold":
                flight.held_at = None
            if one.taken:
                order = Order(None, None, None, one.taken)
            elif why or zone == ABSENT:
                order = self._to_safety(one, why or "it is too empty to leave base")
            elif standing == "hold" and one.zone in PADS:
                order = self._to(zone, LOITER, source)
            else:
                reason = source if command == commands[index] else "the guard"
                order = self._follow(flight, zone, command, reason, standing == "hold")
            if order.zone != one.goal:
                flight.since = math.inf
            one.goal = None if self._passive else order.zone
            orders.append(order)
        return orders

    def _follow(self, flight: _Flight, zone: int, command: int, reason: str, hold: bool) -> Order:
        one = flight.aircraft
        if one.zone is not None or self._passive:
            goal = min(max(zone + command - LOITER, 0), len(self._site.names) - 1)
            order = self._to(goal, command, reason)
        elif hold:
            flight.held_at = flight.held_at or one.position
            order = Order(LOITER, None, flight.held_at, reason)
        else:
            outward = one.last_zone is not None and one.last_zone < zone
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
        if one.zone is not None and one.zone in PADS:
            return self._to(one.zone, LOITER, reason)
        return self._to(HOME, RETREAT, reason)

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
                legs = max(1, abs(one.goal - (one.last_zone or 0)))
                flight.pace = max(flight.pace, (now - flight.since) / self._step / legs)
            if one.goal != BASE and self._too_empty(one):
                found = f"{one.name}: it is too empty to leave base"
            elif why := self._cannot_keep(flight, one.goal, remaining):
                flight.recalled, found = why, f"{one.name}: {why}"
        return found

    def _cannot_keep(self, flight: _Flight, goal: int | None, remaining: float) -> str:
        """Why it must not spend the rest of the step on `goal`. No goal means holding still."""
        one = flight.aircraft
        if goal == HOME or goal == one.zone == BASE or one.position is None:
            return ""
        if goal is None:
            out, back = 0.0, self._site.legs_to(one.position, HOME)
        elif one.zone is None:
            out, back = self._site.legs_to(one.position, goal), abs(goal - HOME)
        else:
            out, back = abs(goal - one.zone), abs(goal - HOME)
        if not one.motor and goal != BASE:
            here = one.zone if one.zone is not None else one.last_zone
            if goal is None or here is None or goal >= here:
                return "its motor has failed"
        steps = max(remaining, out * flight.pace) + back * flight.pace
        slack = min(_SLACK, one.gauge.reserve_units / 4)
        return "its fuel is low" if self._spare(one) + slack < steps * one.gauge.burn else ""

    @staticmethod
    def _spare(one: Tracker) -> float:
        """Its fuel, less what makes a small reserve up to one unit to land on."""
        return one.gauge.units - max(0.0, 1 - one.gauge.reserve_units)

    @staticmethod
    def _too_empty(one: Tracker) -> bool:
        """It is at base, and the hop to the refuel zone would take over half of its reserve."""
        gauge = one.gauge
        short = gauge.below_floor or gauge.units + gauge.reserve_units / 2 < gauge.burn
        return one.zone == BASE and short

    def flown(self, before: Rows, after: Rows) -> Commands | None:
        moves = tuple((after[:, 0] - before[:, 0] + LOITER).tolist())
        return moves if min(moves) >= RETREAT and max(moves) <= ADVANCE else None
