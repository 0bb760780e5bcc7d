"""Rescue on real aircraft: sorties, the relay's perch, and the news of who is saved.

A sortie begins when both aircraft stand at base with full packs and somebody waits within reach.
It lasts as many steps as the medic has fuel, even if the medic spends some of them on its pad.
"""

import json
import math
from collections.abc import Sequence
from typing import Any

from ifdd_ros.errors import InputError
from ifdd_ros.fleet.aircraft import Tracker
from ifdd_ros.fleet.channel import Channel
from ifdd_ros.fleet.old_guard import GuardedDispatcher
from ifdd_ros.fleet.orders import LOITER, Commands, Order, Rows, Standing
from ifdd_ros.fleet.site import BASE, Site
from ifdd_ros.fleet.sources import BadReading
from ifdd_ros.missions.pst.rules import ABSENT
from ifdd_ros.missions.rescue.rules import HOVER, PERCH
from ifdd_ros.missions.sortie import Sortie
from ifdd_ros.settings import Settings
from ifdd_ros.settings.rescue import STATUS_TOPIC, STATUS_TYPE
from ifdd_ros.settings.sources import Source

_MOST_CHARACTERS = 1024  # of a status
_NO_PACKS = "the next sortie waits for two full packs at base"
_NOBODY = "nobody waits within reach"


class RescueDispatcher(GuardedDispatcher):
    unflown = "a new sortie, or a move that the mission does not have"

    def __init__(self, settings: Settings, site: Site, aircraft: Sequence[Tracker]) -> None:
        self._sortie = Sortie(settings.mission)
        super().__init__(settings, site, aircraft, self._sortie)
        for name, centre in zip(site.names[1:], site.centres[1:], strict=True):
            if centre[2] <= site.ground:
                raise InputError(f"zones.{name}: its height must be above the base's, the ground")
        source, stale = Source(STATUS_TOPIC, STATUS_TYPE), settings.control.stale_seconds
        self._status = Channel("status", source, self._step + stale, self._read_status)
        self.channels = [self._status]
        self._full = settings.mission.fuel
        self._in_reach = {n for n in self._sortie.sites if 2 * site.hops[BASE][n] <= self._full}
        self._left, self._ends = 0, math.inf  # the steps left in this sortie, and when it ends
        self._idle = ""  # why none is under way
        self._biding = False  # one is, and the policy has chosen to begin it by waiting at base
        self._relay_was, self._relay_told = ABSENT, HOVER

    def _read_status(self, message: Any) -> frozenset[int]:
        text = message.data
        try:  # a flat list, so that nothing can be nested deeply
            flat = len(text) <= _MOST_CHARACTERS and text.count("[") == 1 and "{" not in text
            nodes = json.loads(text) if flat else None
        except ValueError:
            nodes = None
        if not isinstance(nodes, list):
            raise BadReading(f"{text[:40]!r} is not a JSON list of nodes, such as [2, 4]")
        for node in nodes:
            if isinstance(node, bool) or node not in self._sortie.sites:
                raise BadReading(f"{node!r:.40} is not the number of a node in mission.people")
        return frozenset(map(int, nodes))

    def state(self, away: Sequence[str], now: float) -> tuple[Rows, str]:
        (medic, relay), flaw = self._zones(away, now)
        fuel, relay_fuel = (flight.aircraft.fuel for flight in self._flights)
        saved = self._status.value or frozenset()  # the last word stands, but is not learned from
        if not self._tidy and medic != ABSENT:
            fuel = self._keep_time(medic, relay, now, bool(self._in_reach - saved))
            flaw = flaw or self._idle
            if fuel == 0 and max(medic, relay) > BASE:
                flaw = flaw or "the sortie overran, on the packs' reserve"
        rows = self._sortie.rows((medic, fuel), (relay, relay_fuel, self._perched(relay)), saved)
        rows[:2][rows[:2, 0] == ABSENT, 1:] = 0
        self._relay_was = relay
        return rows, flaw or self._status.problem(now)

    def _keep_time(self, medic: int, relay: int, now: float, wanted: bool) -> int:
        """The medic's fuel: what its pack holds, but no more than the steps that are left."""
        fuel, relay_fuel = (flight.aircraft.fuel for flight in self._flights)
        home = medic == BASE and relay <= BASE
        self._biding &= home and self._left > 0
        if home and relay == BASE and fuel == relay_fuel == self._full and not self._biding:
            self._ends, self._relay_was, self._biding = math.inf, ABSENT, not self._passive
            self._idle = "" if wanted else _NOBODY
        elif home and (self._idle or not self._left):
            self._idle = _NO_PACKS if wanted else _NOBODY
        elif self._idle and self._passive:  # somebody else has launched it
            self._ends, self._idle = math.inf, ""
        self._left = max(0, round(min(fuel, (self._ends - now) / self._step)))
        self._ends = now + self._left * self._step
        return fuel if self._idle else self._left

    def _perched(self, node: int) -> bool:
        position = self._flights[1].aircraft.position
        low = position is not None and self._site.is_low(position)
        # On its pad it looks the same either way: there it is perched once it has been left so.
        return low and (node != BASE or (self._relay_was == BASE and self._relay_told == PERCH))

    def plan(self, state: Rows) -> Rows:
        plan = super().plan(state)
        if self._idle and plan[0, 1]:
            plan = plan.copy()
            plan[0, 1] = 0
        return plan

    def with_faults(self, plan: Rows) -> Rows:
        return plan  # the mission has no faults: `danger` sees to a motor's

    def orders(
        self, plan: Rows, commands: Commands, source: str, away: Sequence[str], standing: Standing
    ) -> list[Order]:
        self._relay_told = PERCH
        self._biding &= standing == "fly" and not (self._idle or any(away) or ABSENT in plan[:2, 0])
        return super().orders(plan, commands, self._idle or source, away, standing)

    def _still(self, plan: Rows) -> Commands:
        return HOVER, PERCH if plan[1, 2] else HOVER

    def _order(self, index: int, zone: int, command: int, reason: str) -> Order:
        site, goal = self._site, self._sortie.destination(zone, command)
        x, y, z = site.centres[goal]
        if command == PERCH:
            z = site.ground
        elif index and goal == BASE:
            z = site.level  # which tells it from a perch; at base its onboard node lands it anyway
        if index and not self._passive:
            self._relay_told = command
        outward = site.hops[BASE][goal] - site.hops[BASE][zone]
        return Order(LOITER + outward, goal, (x, y, z), reason)

    def _unfit(self, one: Tracker) -> str:
        return "" if one.motor else "its motor has failed"

    def flown(self, before: Rows, after: Rows) -> Commands | None:
        refuelled = after[0, 1] >= before[0, 1]  # and so in another sortie
        return None if refuelled else self._sortie.commands_between(before, after)
