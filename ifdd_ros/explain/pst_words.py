"""The words for PST and PSM."""

import functools
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ifdd_ros.explain import typed
from ifdd_ros.explain.wording import Flat, Wording, aircraft_names
from ifdd_ros.learning.arrays import State
from ifdd_ros.learning.problem import Problem
from ifdd_ros.learning.protocols import Encoder
from ifdd_ros.missions.pst import rules as pst
from ifdd_ros.missions.pst.features import (
    NO_CAMERA,
    NO_MOTOR,
    WHOLE,
    Meaning,
    Readiness,
    Roles,
    camera_ready,
    relay_ready,
)
from ifdd_ros.missions.pst.rows import PstRows
from ifdd_ros.missions.pst.rules import ABSENT, CAMERA, FUEL, LOITER, MOTOR, REFUEL, WIDTH, ZONE
from ifdd_ros.settings import Settings

_HEALTH = {WHOLE: "no fault", NO_CAMERA: "a failed camera", NO_MOTOR: "a failed motor"}
_ORDINALS = "a", "a second", "a third", "a fourth", "a fifth", "a sixth", "a seventh", "an eighth"
_ABLE = " able to "
_MOST_NAMED = 3


@dataclass(slots=True)
class _Traits:
    """What a feature asks of one UAV."""

    name: str
    least: int  # fuel
    most: int
    zone: int | None = None
    rank: int = 0
    health: str = ""


class PstWording(Wording):
    gain, cost = "the target covered in this step", "fuel burnt in this step"
    promise = "the target covered in the next step"

    def __init__(self, settings: Settings, problem: Problem) -> None:
        super().__init__(settings, problem)
        self._mission = mission = PstRows(settings.mission)
        self._zones, self._full = mission.zone_names, mission.rules.fuel
        self.names = aircraft_names(settings, [f"uav{i + 1}" for i in range(mission.rules.uavs)])
        self._ruled_out = functools.cache(self._find_ruled_out)
        self._options = functools.cache(self._find_options)
        self._subjects = [entry // WIDTH for entry in self._subjects]
        self._meanings: dict[int, Meaning | Readiness] = {}
        self._tallies: dict[Hashable, int] = {}  # of who is ready: subjects, after the aircraft

    def state_of(self, rows: Any) -> State:
        return self._mission.state_of(rows)

    def parse(self, words: Sequence[str]) -> Any:
        rows = typed.aircraft(words, self.names, self._zones, ("no-motor", "no-camera"))
        return [(zone, fuel, not motor, not camera) for zone, fuel, motor, camera in rows]

    def commands_of(self, action: int) -> tuple[int, ...]:
        return self._mission.commands_of(action)

    def action_of(self, commands: Sequence[int]) -> int:
        return self._mission.action_of(commands)

    def situation(self, state: Flat, uav: int) -> str:
        zone, fuel, motor, camera = state[WIDTH * uav : WIDTH * (uav + 1)]
        if zone == ABSENT:
            return "not available"
        faults = ", motor failed" * (not motor) + ", camera failed" * (not camera)
        return f"at {self._zones[zone]}, fuel {fuel}{faults}"

    def options(self, state: Flat, uav: int) -> dict[int, str]:
        return self._options(state[WIDTH * uav])

    def _find_options(self, zone: int) -> dict[int, str]:
        if zone == ABSENT:
            return {LOITER: "stay out of the mission"}
        moves = enumerate(("retreat to", "loiter at", "advance to"), zone - LOITER)
        return {
            goal - zone + LOITER: f"{verb} {self._zones[goal]}"
            for goal, verb in moves
            if 0 <= goal < len(self._zones)
        }

    def ruled_out(self, state: Flat, uav: int) -> dict[int, str]:
        return self._ruled_out(*state[WIDTH * uav : WIDTH * (uav + 1)])

    def _find_ruled_out(self, *row: int) -> dict[int, str]:
        options = self._options(row[ZONE])
        return {c: why for c, why in self._mission.ruled_out(row).items() if c in options}

    def spent(self, state: Any, action: int, reward: float) -> float:
        rules = self._mission.rules
        return float(reward - rules.cover_reward * pst.watching(rules, state, action))

    def reads(self, encoder: Encoder) -> bool:
        return isinstance(encoder, Roles) or super().reads(encoder)

    def role(self, encoder: Encoder, member: int) -> Hashable:
        if not isinstance(encoder, Roles):
            return super().role(encoder, member)
        meaning = self._meanings[member] = encoder.meaning(member)
        if isinstance(meaning, Meaning):
            return meaning[:3]
        self._tallies.setdefault(meaning[:2], len(self.names) + len(self._tallies))
        return meaning[:2]

    def holders(self, encoder: Encoder, state: Flat) -> Mapping[Hashable, int]:
        """Roles go by fuel, among the UAVs of a zone and a condition."""
        if not isinstance(encoder, Roles):
            return super().holders(encoder, state)
        holders = self._tallies.copy()
        for uav in sorted(range(len(self.names)), key=state[FUEL::WIDTH].__getitem__, reverse=True):
            zone, _, motor, camera = state[WIDTH * uav : WIDTH * (uav + 1)]
            condition, rank = NO_MOTOR if not motor else WHOLE if camera else NO_CAMERA, 0
            while (zone, condition, rank) in holders:
                rank += 1
            holders[zone, condition, rank] = uav
        return holders

    def phrases(
        self, encoder: Encoder, members: Sequence[int], state: Flat | None, terse: bool
    ) -> dict[Hashable, str]:
        if not isinstance(encoder, Roles):
            return super().phrases(encoder, members, state, terse)
        holders = self.holders(encoder, state) if state else {}
        uavs: dict[Hashable, _Traits] = {}
        tallies: dict[Hashable, str] = {}
        for meaning in map(self._meanings.__getitem__, members):
            if isinstance(meaning, Readiness):
                tallies[self._tallies[meaning[:2]]] = self._ready(meaning, state)
                continue
            zone, condition, rank, least, most = meaning
            key: Any = holders[meaning[:3]] if state else meaning[:3]
            if key not in uavs:
                health = "" if terse and condition == WHOLE else _HEALTH[condition]
                name = self.names[key] if state else ""
                uavs[key] = _Traits(name, 0, self._full, zone, rank, health)
            traits, way_home = uavs[key], abs(zone - REFUEL)
            traits.least = max(traits.least, least + way_home if least > 0 else 0)
            traits.most = min(traits.most, most + way_home)
        ordered = sorted(uavs, key=lambda key: (-(uavs[key].zone or 0), uavs[key].rank))
        return {key: self._phrase(uavs[key]) for key in ordered} | tallies

    def _ready(self, meaning: Readiness, state: Any) -> str:
        zone, steps, ready, or_more = meaning
        rules = self._mission.rules
        watch = zone == rules.target
        noun = ("camera" if watch else "UAV") + "s" * (ready > 1)
        who = f"{ready or 'no'}{' or more' * or_more} {noun}"
        if state and 0 < ready <= _MOST_NAMED and not or_more:
            names = [
                name
                for name, at in zip(self.names, range(0, len(state), WIDTH), strict=True)
                if (
                    camera_ready(rules, state, at, steps) if watch else relay_ready(state, at, zone)
                )
            ]
            who = f"only {names[0]}" if ready == 1 else " + ".join(names)
        task = "watch the target" if watch else f"man {self._zones[zone]}"
        # The features describe the next step, so that is where their steps count from.
        when = f"in {steps + 1} steps" if steps else "next step"
        return f"{who}{_ABLE}{task} {when}"

    def rather(self, phrase: str) -> str:
        return phrase.partition(_ABLE)[0] if _ABLE in phrase else super().rather(phrase)

    def _indicators(self, subject: int, bins: dict[int, int]) -> str:
        zone, fuel = (bins.get(WIDTH * subject + entry) for entry in (ZONE, FUEL))
        parts = ("a working motor", MOTOR), ("a working camera", CAMERA)
        working = [part for part, entry in parts if WIDTH * subject + entry in bins]
        health = _HEALTH[WHOLE] if len(working) == len(parts) else "".join(working)
        least, most = (0, self._full) if fuel is None else (fuel, fuel)
        return self._phrase(_Traits(self.names[subject], least, most, zone, 0, health))

    def _phrase(self, traits: _Traits) -> str:
        least, most, rank = traits.least, traits.most, traits.rank
        ordinal = _ORDINALS[rank] if rank < len(_ORDINALS) else f"a no. {rank + 1}"
        words = [traits.name or f"{ordinal} UAV"]
        if traits.name and rank:
            words.append(f"as {ordinal} UAV")
        if least == self._full:
            words.append("full")
            fuel = ""
        elif least == most or (least > 0 and most < self._full):
            fuel = f"fuel {least}" if least == most else f"fuel {least} to {most}"
        else:
            fuel = (
                f"fuel {least} or more" if least else f"fuel {most} or less" * (most < self._full)
            )
        if traits.zone is not None:
            words.append(f"at {self._zones[traits.zone]}")
        if fuel and traits.health:
            words.append(f"({fuel}, {traits.health.removeprefix('a ')})")
        elif fuel or traits.health:
            words.append(f"with {fuel or traits.health}")
        return " ".join(words)
