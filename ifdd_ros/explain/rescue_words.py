"""The words for Rescue."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from ifdd_ros.explain import typed
from ifdd_ros.explain.wording import Flat, Wording, aircraft_names
from ifdd_ros.learning.arrays import State
from ifdd_ros.learning.problem import Problem
from ifdd_ros.learning.protocols import Encoder
from ifdd_ros.missions.rescue import rules as rescue
from ifdd_ros.missions.rescue.features import Reachable
from ifdd_ros.missions.rescue.rules import ABSENT, MEDIC, PERCHED, RELAY, SAVED
from ifdd_ros.missions.sortie import ROLES, Sortie
from ifdd_ros.settings import Settings

_ENTRIES = MEDIC, RELAY
_PEOPLE = 2  # the subject after the two aircraft


class RescueWording(Wording):
    gain, cost = "the people that this step can expect to save", "fuel burnt in this step"
    promise = "the best attempt within reach in the next step"

    def __init__(self, settings: Settings, problem: Problem) -> None:
        super().__init__(settings, problem)
        self._mission = Sortie(settings.mission)
        self._nodes = self._mission.zone_names
        self._sites = [self._nodes[node] for node in self._mission.sites]
        self.names = aircraft_names(settings, ROLES)
        self._subjects = [0] * RELAY + [1] * (SAVED - RELAY) + [_PEOPLE] * len(self._sites)
        self._last: tuple[Flat, Any] = (), None

    def state_of(self, rows: Any) -> State:
        return self._mission.state_of(rows)

    def parse(self, words: Sequence[str]) -> Any:
        lists = [word for word in words if word.lower().startswith("saved=")]
        saved = [name for word in lists for name in word.partition("=")[2].split(",") if name]
        places = [typed.pick(name, self._sites, "node with people") for name in saved]
        uavs = [word for word in words if word not in lists]
        medic, relay = typed.aircraft(uavs, self.names, self._nodes, ("perched",))
        rows = self._mission.rows(medic, relay, [self._mission.sites[place] for place in places])
        rows[0] = medic  # so that a perched medic is refused
        return rows

    def commands_of(self, action: int) -> tuple[int, ...]:
        return self._mission.commands_of(action)

    def action_of(self, commands: Sequence[int]) -> int:
        return self._mission.action_of(commands)

    def situation(self, state: Flat, uav: int) -> str:
        node, fuel = state[_ENTRIES[uav] : _ENTRIES[uav] + 2]
        perched = ", perched" * bool(uav and state[PERCHED])
        return (
            "not available" if node == ABSENT else f"at {self._nodes[node]}, fuel {fuel}{perched}"
        )

    def _rows(self, state: Flat) -> Any:
        if state != self._last[0]:
            self._last = state, self._mission.rows_of(np.array(state)).tolist()
        return self._last[1]

    def options(self, state: Flat, uav: int) -> dict[int, str]:
        names = self._mission.command_names(self._rows(state), uav)
        return {command: f"fly {name}" if command > 0 else name for command, name in names.items()}

    def ruled_out(self, state: Flat, uav: int) -> dict[int, str]:
        return self._mission.ruled_out(self._rows(state), uav)

    def spent(self, state: Any, action: int, reward: float) -> float:
        return -rescue.move(self._mission.rules, state, action, state.copy())

    def reads(self, encoder: Encoder) -> bool:
        return isinstance(encoder, Reachable) or super().reads(encoder)

    def phrases(
        self, encoder: Encoder, members: Sequence[int], state: Flat | None, terse: bool
    ) -> dict[Hashable, str]:
        phrases = super().phrases(encoder, members, state, terse)
        if isinstance(encoder, Reachable) and _PEOPLE in phrases:
            phrases[_PEOPLE] = phrases[_PEOPLE].replace("waiting", "within reach")
        return dict(sorted(phrases.items(), key=str))

    def _asked(self, encoder: Encoder, member: int) -> dict[int, int]:
        if isinstance(encoder, Reachable):
            return encoder.meaning(member)
        return super()._asked(encoder, member)

    def _indicators(self, subject: int, bins: dict[int, int]) -> str:
        if subject == _PEOPLE:
            sites = [
                [s for at, s in enumerate(self._sites, SAVED) if bins.get(at) == f] for f in (0, 1)
            ]
            kinds = zip(("people waiting", "all saved"), sites, strict=True)
            return ", ".join(f"{kind} at {'/'.join(names)}" for kind, names in kinds if names)
        words, entry = [self.names[subject]], _ENTRIES[subject]
        if PERCHED in bins:
            words.append("perched" if bins[PERCHED] else "airborne")
        if entry in bins:
            words.append(f"at {self._nodes[bins[entry]]}")
        if entry + 1 in bins:
            words.append(f"with fuel {bins[entry + 1]}")
        return " ".join(words)
