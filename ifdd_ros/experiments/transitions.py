"""The usable steps of a log, kept compactly: for batch learning, failure rates and comparison."""

from array import array
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from ifdd_ros.errors import InputError
from ifdd_ros.fleet.goals import COMMAND_NAMES
from ifdd_ros.learning.arrays import Ints, Stored
from ifdd_ros.learning.batch import Samples
from ifdd_ros.logs.steps import Step
from ifdd_ros.missions.catalogue import flyable
from ifdd_ros.missions.sortie import Sortie
from ifdd_ros.policy.frozen import Policy
from ifdd_ros.policy.improver import count_failures
from ifdd_ros.settings import Settings

MAX_ENTRIES = 4_000_000  # Of the states kept: 250,000 steps of four UAVs.
MAX_EXAMPLES = 1000


class Transitions:
    def __init__(self, settings: Settings, is_reported: Callable[[str], bool]) -> None:
        """`is_reported` says whether the log can show the failures that a setting is about."""
        self.mission, self._is_reported = flyable(settings.mission), cache(is_reported)
        self.observed: dict[str, tuple[float, float]] = {}
        self._step_seconds = settings.control.step_seconds
        self.overflow = 0  # Transitions past the limit, which are counted but not kept.
        self.times, self._rewards = array("d"), array("d")
        self._states, self._next_states = array("h"), array("h")
        self._actions, self._terminal = array("q"), array("q")
        self._last: tuple[float, Ints] | None = None

    def add(self, step: Step) -> None:
        mission, state = self.mission, self.mission.state_of(step.state)
        last, self._last = self._last, (step.time, state)
        if last is None:
            return
        time, before = last
        trials = {k: v for k, v in mission.trials(before, state).items() if self._is_reported(k)}
        lasted = (step.time - time) / self._step_seconds if step.flown is None else 1.0
        count_failures(self.observed, trials, lasted)
        if step.flown is None:
            return
        if len(self._states) >= MAX_ENTRIES:
            self.overflow += 1
            return
        action = mission.action_of(step.flown)
        reward, terminal = mission.outcome(before, action, state)
        self.times.append(time)
        self._states.extend(before.tolist())
        self._next_states.extend(state.tolist())
        self._actions.append(action)
        self._rewards.append(reward)
        self._terminal.append(terminal and mission.episodic)

    def samples(self) -> Samples:
        if self.overflow:
            raise InputError(
                f"--batch takes at most {len(self.times):,} steps of this fleet: replay these"
                " logs online, or some at a time with --policy"
            )
        states, next_states = (self._table(part) for part in (self._states, self._next_states))
        actions, terminal = np.array(self._actions, np.int64), np.array(self._terminal, np.int64)
        return Samples(states, actions, np.array(self._rewards), next_states, terminal)

    def _table(self, entries: "array[int]") -> Ints:
        return np.array(entries, np.int64).reshape(len(self.times), -1)

    def disagreements(self, settings: Settings, stored: Stored) -> "Disagreements":
        mission, policy = self.mission, Policy(settings, stored)
        found = Disagreements(len(self.times))
        for time, state, action in zip(
            self.times, self._table(self._states), self._actions, strict=True
        ):
            rows, flown = mission.rows_of(state).tolist(), mission.commands_of(action)
            wanted = mission.commands_of(policy.agent.step(state, policy.behaviour))
            # Two UAVs in the same state may swap their commands, and it is the same decision.
            alike = sorted(zip(rows, flown, strict=False)) == sorted(
                zip(rows, wanted, strict=False)
            )
            if isinstance(mission, Sortie) and flown != wanted:  # Its two UAVs have their roles.
                names = [mission.command_names(rows, uav) for uav in range(2)]
                found.add(settings, time, rows, flown, wanted, names)
            elif not alike:
                found.add(settings, time, rows, flown, wanted, [COMMAND_NAMES] * len(rows))
        return found


@dataclass
class Disagreements:
    compared: int
    steps: int = 0
    kinds: Counter[tuple[str, str, str]] = field(default_factory=Counter)  # Zone, flown, wanted.
    examples: list[dict[str, Any]] = field(default_factory=list)

    def summary(self) -> dict[str, Any]:
        kinds = [
            {"zone": zone, "flown": flown, "policy": wanted, "count": count}
            for (zone, flown, wanted), count in self.kinds.most_common()
        ]
        return vars(self) | {"kinds": kinds}

    def add(
        self,
        settings: Settings,
        time: float,
        rows: list[list[int]],
        flown: tuple[int, ...],
        wanted: tuple[int, ...],
        names: Sequence[Sequence[str] | Mapping[int, str]],  # Of each aircraft's commands.
    ) -> None:
        self.steps += 1
        entries = zip(settings.aircraft, rows, flown, wanted, names, strict=False)
        for aircraft, row, old, new, name in entries:
            if old != new:
                kind = settings.mission.zone_names[row[0]], name[old], name[new]
                self.kinds[kind] += 1
                if len(self.examples) < MAX_EXAMPLES:
                    where = {"time": time, "aircraft": aircraft.name, "zone": kind[0]}
                    self.examples.append(
                        where | {"fuel": row[1], "flown": kind[1], "policy": kind[2]}
                    )
