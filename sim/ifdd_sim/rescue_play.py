"""Rescue, as the simulator plays it: one emergency after another."""

import json
import math
import random
from collections.abc import Sequence
from functools import cached_property
from types import SimpleNamespace as Fields
from typing import TYPE_CHECKING, Any

from ifdd_ros.settings.mission import MissionSettings
from ifdd_ros.settings.rescue import STATUS_TOPIC, STATUS_TYPE, neighbours
from ifdd_sim.craft import Craft
from ifdd_sim.telemetry import Message

if TYPE_CHECKING:
    from ifdd_ros.missions.sortie import Sortie
    from ifdd_sim.episodes import Episodes

_BASE = 0
_SETTLING = 0.05  # steps over a node, with the relay in range, before the first attempt


class RescuePlay:
    pads = (_BASE,)
    home = _BASE

    def __init__(self, mission: MissionSettings, seed: int, service: float) -> None:
        self.topics = {STATUS_TOPIC: STATUS_TYPE}
        self._mission, self._seed, self._service = mission, seed, service
        self._random = random.Random(f"attempts {seed}")
        self._sites = {site.node: site for site in mission.people}
        self._in_range = [{n, *others} for n, others in enumerate(neighbours(mission.edges))]
        self._saved: list[int] = []
        self._sorties = self._people_saved = 0  # of the sorties that are over
        self._launched, self._earning, self._steps = False, 0.0, 0.0
        self._ready_at, self._tried = math.inf, (_BASE, -math.inf)

    def news(self) -> list[Message]:
        return [(STATUS_TOPIC, Fields(data=json.dumps(sorted(self._saved))))]

    def status(self) -> dict[str, Any]:
        """Coverage is the share of the people who were saved."""
        people = self._sorties * sum(site.count for site in self._sites.values())
        return {
            "coverage": self._people_saved / people if people else 0.0,
            "sorties": self._sorties,
            "people_saved": self._people_saved,
            "saved": sorted(self._saved),
        }

    def _end_sortie(self) -> None:
        self._sorties += 1
        self._people_saved += sum(self._sites[node].count for node in self._saved)

    def tend(self, fleet: Sequence[Craft], steps: float) -> None:
        """An attempt on arrival, and one more for each further step that the medic stays."""
        (medic, relay), self._earning = fleet, 0.0
        self._steps += steps
        self._launched |= medic.body.airborne
        if self._launched and all(c.zone == _BASE and c.parked >= self._service for c in fleet):
            self._end_sortie()
            self._launched, self._saved = False, []
        site = self._sites.get(medic.zone or _BASE)
        working = medic.body.airborne and not (medic.fallen or relay.fallen)
        if not (site and working and relay.zone in self._in_range[site.node]):
            self._ready_at = math.inf
            return
        self._ready_at = min(self._ready_at, self._steps + _SETTLING)
        again = self._tried[1] + 1 if self._tried[0] == site.node else 0.0
        if site.node not in self._saved and self._steps >= max(self._ready_at, again) and steps:
            self._tried = site.node, self._steps
            if self._random.random() < site.chance:
                self._saved.append(site.node)
                self._earning = site.count * self._mission.save_reward / steps

    def reward(self, fleet: Sequence[Craft]) -> float:
        return self._earning

    @cached_property
    def _lockstep(self) -> "tuple[Episodes, Sortie]":
        """Built on first use, so that continuous flight never waits for the compiler."""
        from ifdd_ros.missions.sortie import Sortie
        from ifdd_sim.episodes import Episodes

        return Episodes(self._mission, self._seed), Sortie(self._mission)

    def show(self, fleet: Sequence[Craft]) -> list[int]:
        rows = self._lockstep[0].rows.tolist()
        for craft, (node, _, perched) in zip(fleet, rows, strict=False):
            craft.zone, craft.body.airborne = node, not perched
        self._saved = self._lockstep[1].saved(rows)
        return [row[1] for row in rows[:2]]

    def step(self, goals: Sequence[int], low: Sequence[bool]) -> tuple[float, bool, bool, bool]:
        episodes, rules = self._lockstep
        rows = episodes.rows
        wanted = rows.copy()
        wanted[:2, 0], wanted[1, 2] = goals, low[1] and goals[1] == rows[1, 0]
        commands = rules.commands_between(rows, wanted)
        if commands is None:  # such as the operator's "home", which is where no fuel leads too
            commands = rules.rule(rules.rows((rows[0, 0], 0), rows[1]))
        reward, over, _ = episodes.step(commands)
        rows = episodes.rows
        if over:
            self._saved = rules.saved(rows)
            self._end_sortie()
        return reward, rules.covered(rows), rules.crashed(rows), over

    def restart(self) -> None:
        self._lockstep[0].reset()
