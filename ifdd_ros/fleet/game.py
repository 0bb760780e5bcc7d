"""Between real aircraft and a game of zones, steps and units of fuel."""

import abc
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ifdd_ros.fleet import guard
from ifdd_ros.fleet.goals import ADVANCE, RETREAT, Commands, Goal
from ifdd_ros.fleet.places import Site
from ifdd_ros.fleet.view import Standing, View
from ifdd_ros.missions.pst.rows import PstRows
from ifdd_ros.missions.pst.rules import ABSENT, BASE
from ifdd_ros.missions.sortie import Sortie
from ifdd_ros.settings.rescue import hops, neighbours
from ifdd_ros.settings.sources import BatterySource
from ifdd_ros.vehicle.channel import Channel
from ifdd_ros.vehicle.gauge import ROUNDING
from ifdd_ros.vehicle.reasons import Code, Reason

Rows = NDArray[np.int64]


def units_of(charge: float, source: BatterySource, capacity: int) -> float:
    """Fuel before rounding; negative once the reserve is in use."""
    return (charge + ROUNDING - source.reserve) / (source.full - source.reserve) * capacity


def fuel_of(charge: float, source: BatterySource, capacity: int) -> int:
    units = units_of(charge, source, capacity)
    return min(capacity, math.floor(units)) if units > 0 else 0


class Game(abc.ABC):
    """A state's first rows are the aircraft's, and each begins with its zone and its fuel."""

    unflown: str  # what has happened if `flown` finds no commands

    def __init__(self, site: Site, rules: PstRows | Sortie) -> None:
        settings = site.settings
        self.channels: list[Channel[Any]] = []
        self.home = site.home
        self._site, self._rules, self._control = site, rules, settings.control
        self._names, self._capacity = settings.mission.zone_names, settings.mission.fuel
        self._numbers = {name: number for number, name in enumerate(self._names)}
        around = neighbours(settings.mission.legs)
        self._hops = [hops(around, zone) for zone in range(len(around))]
        self._batteries = [one.sources().battery for one in settings.aircraft]

    @abc.abstractmethod
    def state(self, views: Sequence[View], now: float) -> tuple[Rows, str]:
        """The state, and why no step that starts or ends in it can be learned."""

    @abc.abstractmethod
    def with_faults(self, plan: Rows, views: Sequence[View]) -> Rows:
        """An earlier plan with the health of this moment."""

    @abc.abstractmethod
    def flown(self, before: Rows, after: Rows) -> Commands | None:
        """The commands that lead from one state to the other, if any do."""

    @abc.abstractmethod
    def _still(self, plan: Rows) -> Commands:
        """The commands that leave everyone where they are."""

    @abc.abstractmethod
    def _goal(self, index: int, zone: int, command: int, reason: Reason) -> Goal:
        """What a command means for an aircraft in `zone`."""

    @abc.abstractmethod
    def _unfit(self, view: View) -> Reason | None:
        """Why it must be on the ground, whatever its command, if it must."""

    def rule(self, plan: Rows) -> Commands:
        return tuple(self._rules.rule(plan))

    def covered(self, state: Rows) -> bool:
        return self._rules.covered(state)

    def fuel(self, index: int, view: View) -> int:
        return fuel_of(view.estimate.charge, self._batteries[index], self._capacity)

    def needs_pack(self, index: int, view: View) -> bool:
        return view.where.zone == self.home and self.fuel(index, view) < self._capacity

    def _zones(self, views: Sequence[View], now: float) -> tuple[list[int], str]:
        """Each aircraft's zone or ABSENT, and why that is not the whole truth, if it is not."""
        zones, flaw = [], ""
        for view in views:
            name = None if view.out else view.where.zone
            if name is None and not view.out:
                name, why = self._stand_in(view, now)
                flaw = flaw or (f"{view.name}: {why.of()}" if why else "")
            zones.append(ABSENT if name is None else self._numbers[name])
        return zones, flaw

    def _stand_in(self, view: View, now: float) -> tuple[str | None, Code | None]:
        """The zone under which an aircraft between zones is counted."""
        where, goal, position = view.where, view.goal.place, view.estimate.position
        if self._control.mode == "shadow":  # other people's flights do not keep to our steps
            if where.last_zone and now - where.left <= self._control.step_seconds:
                return where.last_zone, None
            return None, Code.OUTSIDE_ZONES
        assert position is not None
        nearest = self._site.nearest(position)
        if (
            goal
            and goal != nearest
            and self._hops[self._numbers[goal]][self._numbers[nearest]] == 1
        ):
            leg = self._site.distance(self._site.places[nearest].centre, goal)
            nearest = goal if self._site.distance(position, goal) <= leg else nearest
        return nearest, Code.BETWEEN_ZONES

    def plan(self, state: Rows, views: Sequence[View]) -> Rows:
        """The state as a policy should see it; `state` itself if that needs no change."""
        plan = state
        for index, view in enumerate(() if self._control.lockstep else views):
            zone, fuel = state[index, :2].tolist()
            if zone == ABSENT:
                continue
            grounded, usable = view.recall or self._unfit(view), self._usable(index, view, zone)
            if grounded or usable < fuel:
                plan = state.copy() if plan is state else plan
                plan[index, :2] = (ABSENT, 0) if grounded else (zone, usable)
        return plan

    def _usable(self, index: int, view: View, zone: int) -> int:
        """The fuel with which the game would turn it home no later than the guard will."""
        pack, step = view.pack._replace(charge=view.estimate.charge), self._control.step_seconds
        steps = (pack.charge + ROUNDING - pack.reserve) / pack.drain / step
        if not view.where.on_pad:
            legs = self._hops[zone][self._numbers[self.home or ""]]
            steps = min(steps, guard.spare(pack, view.ways) / step + legs)
        return max(0, math.floor(steps))

    def wishes(
        self, plan: Rows, commands: Commands, source: str, views: Sequence[View], standing: Standing
    ) -> list[Goal]:
        chosen = Code.CHOSEN.of(source=source)
        if standing != "fly":
            commands = self._still(plan)
        allowed = commands if self._control.lockstep else self._rules.guard(plan, commands)
        wishes = []
        for index, view in enumerate(views):
            zone, where = int(plan[index, 0]), view.where
            if zone == ABSENT:
                why = view.out or view.recall or self._unfit(view) or Code.OUTSIDE_ZONES.of()
                wish = guard.to_safety(view, why, self.home)
            elif where.zone is not None or self._control.mode == "shadow":
                why = chosen if allowed[index] == commands[index] else Code.GUARD.of()
                wish = self._goal(index, zone, allowed[index], why)
            else:
                depth = self._hops[BASE]
                outward = where.last_zone and depth[self._numbers[where.last_zone]] < depth[zone]
                command, place = ADVANCE if outward else RETREAT, self._names[zone]
                wish = Goal(command, place, Code.MID_LEG.of(), self._site.is_pad(place))
            wishes.append(wish)
        return wishes
