"""Rescue on real aircraft: sorties, the relay's perch, and the news of who is saved.

A sortie begins when both aircraft stand at base with full packs and somebody waits within reach.
It lasts as many steps as the medic has fuel, even if the medic spends some of them on its pad.
"""

import json
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from ifdd_ros.fleet.game import Game, Rows
from ifdd_ros.fleet.goals import LOITER, Commands, Goal
from ifdd_ros.fleet.places import Site
from ifdd_ros.fleet.view import Standing, View
from ifdd_ros.missions.pst.rules import ABSENT, BASE
from ifdd_ros.missions.rescue.rules import HOVER, PERCH
from ifdd_ros.missions.sortie import Sortie
from ifdd_ros.settings.rescue import STATUS_TOPIC, STATUS_TYPE
from ifdd_ros.settings.sources import Source
from ifdd_ros.vehicle.channel import Channel
from ifdd_ros.vehicle.readings import BadReading
from ifdd_ros.vehicle.reasons import Code, Reason

_MOST_CHARACTERS = 1024  # of a status


@dataclass
class _Progress:
    left: int = 0  # the steps that are left in this sortie
    ends: float = math.inf
    idle: Code | None = None  # why none is under way
    waiting: bool = False  # one is, and the policy has chosen to begin it by waiting at base
    relay_was: int = ABSENT
    relay_told: int = HOVER


class RescueGame(Game):
    unflown = "a new sortie, or a move that the mission does not have"

    def __init__(self, site: Site) -> None:
        self._sortie = sortie = Sortie(site.settings.mission)
        super().__init__(site, sortie)
        source, control = Source(STATUS_TOPIC, STATUS_TYPE), self._control
        stale = control.step_seconds + control.stale_seconds
        self.channels = [Channel("status", source, stale, lambda m: _saved(m, sortie.sites))]
        self._progress = _Progress()

    def state(self, views: Sequence[View], now: float) -> tuple[Rows, str]:
        (medic, relay), flaw = self._zones(views, now)
        fuel, relay_fuel = (self.fuel(index, view) for index, view in enumerate(views))
        status, progress = self.channels[0], self._progress
        saved = status.value or frozenset()  # the last word stands, but is not learned from
        if not self._control.lockstep and medic != ABSENT:
            in_reach = {n for n in self._sortie.sites if 2 * self._hops[BASE][n] <= self._capacity}
            full = fuel == relay_fuel == self._capacity
            self._keep_time(medic, relay, full, bool(in_reach - saved))
            step = self._control.step_seconds
            progress.left = max(0, round(min(fuel, (progress.ends - now) / step)))
            progress.ends = now + progress.left * step
            if progress.idle:
                flaw = flaw or str(progress.idle.of())
            else:  # what its pack holds, but no more than the steps that are left
                fuel = progress.left
            if fuel == 0 and max(medic, relay) > BASE:
                flaw = flaw or "the sortie overran, on the packs' reserve"
        # On its pad it looks the same either way: there it is perched once it has been left so.
        left_so = progress.relay_was == BASE and progress.relay_told == PERCH
        perched = self._is_low(views[1]) and (relay != BASE or left_so)
        rows = self._sortie.rows((medic, fuel), (relay, relay_fuel, perched), saved)
        rows[:2][rows[:2, 0] == ABSENT, 1:] = 0
        progress.relay_was = relay
        absent = next((f"{view.name}: {view.out}" for view in views if view.out), "")
        return rows, absent or flaw or str(status.problem(now) or "")

    def _keep_time(self, medic: int, relay: int, full: bool, wanted: bool) -> None:
        progress, passive = self._progress, self._control.mode == "shadow"
        home = medic == BASE and relay <= BASE
        progress.waiting &= home and progress.left > 0
        if home and relay == BASE and full and not progress.waiting:
            progress.ends, progress.relay_was, progress.waiting = math.inf, ABSENT, not passive
            progress.idle = None if wanted else Code.NOBODY_WAITS
        elif home and (progress.idle or not progress.left):
            progress.idle = Code.NO_PACKS if wanted else Code.NOBODY_WAITS
        elif progress.idle and passive:  # somebody else has launched it
            progress.ends, progress.idle = math.inf, None

    def _is_low(self, view: View) -> bool:
        """Nearer to the ground than to the flying height."""
        base, *nodes = (place.centre[2] for place in self._site.places.values())
        position = view.estimate.position
        return position is not None and position[2] < (base + min(nodes)) / 2

    def plan(self, state: Rows, views: Sequence[View]) -> Rows:
        plan = super().plan(state, views)
        if self._progress.idle and plan[0, 1]:
            plan = plan.copy()
            plan[0, 1] = 0
        return plan

    def with_faults(self, plan: Rows, views: Sequence[View]) -> Rows:
        """The game has no faults, but one with a failed motor is no longer in it."""
        changed = plan.copy()
        changed[:2][[bool(self._unfit(view)) for view in views], :2] = ABSENT, 0
        return changed

    def wishes(
        self, plan: Rows, commands: Commands, source: str, views: Sequence[View], standing: Standing
    ) -> list[Goal]:
        progress = self._progress
        progress.relay_told = PERCH
        progress.waiting &= standing == "fly" and not (progress.idle or ABSENT in plan[:2, 0])
        source = str(progress.idle.of()) if progress.idle else source
        return super().wishes(plan, commands, source, views, standing)

    def flown(self, before: Rows, after: Rows) -> Commands | None:
        refuelled = after[0, 1] >= before[0, 1]  # and so in another sortie
        return None if refuelled else self._sortie.commands_between(before, after)

    def _still(self, plan: Rows) -> Commands:
        return HOVER, PERCH if plan[1, 2] else HOVER

    def _goal(self, index: int, zone: int, command: int, reason: Reason) -> Goal:
        goal, depth = self._sortie.destination(zone, command), self._hops[BASE]
        if index and self._control.mode == "command":
            self._progress.relay_told = command
        lands = command == PERCH or (index == 0 and goal == BASE)
        return Goal(LOITER + depth[goal] - depth[zone], self._names[goal], reason, lands)

    def _unfit(self, view: View) -> Reason | None:
        return Code.MOTOR.of() if view.estimate.motor is False else None


def _saved(message: Any, sites: Collection[int]) -> frozenset[int]:
    text = message.data
    try:  # a flat list, so that nothing can be nested deeply
        flat = len(text) <= _MOST_CHARACTERS and text.count("[") == 1 and "{" not in text
        nodes = json.loads(text) if flat else None
    except ValueError:
        nodes = None
    if not isinstance(nodes, list):
        raise BadReading(f"{text[:40]!r} is not a JSON list of nodes, such as [2, 4]")
    for node in nodes:
        if isinstance(node, bool) or node not in sites:
            raise BadReading(f"{node!r:.40} is not the number of a node in mission.people")
    return frozenset(map(int, nodes))
