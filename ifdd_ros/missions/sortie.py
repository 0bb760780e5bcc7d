"""Rescue from plain Python.

The rows of a state are the medic's and the relay's (node, fuel, perched), then one (node, people,
saved) for each entry of `mission.people`.
"""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from ifdd_ros.errors import InputError
from ifdd_ros.jit import compiled
from ifdd_ros.learning.arrays import Floats, Ints, ints, numbers
from ifdd_ros.learning.loop import Trace
from ifdd_ros.missions.flyable import Commands, Rows
from ifdd_ros.missions.rescue import rules as rescue
from ifdd_ros.missions.rescue.baseline import route
from ifdd_ros.missions.rescue.rules import (
    ABSENT,
    HOVER,
    MEDIC,
    MEDIC_FUEL,
    PERCH,
    PERCHED,
    RELAY,
    RELAY_FUEL,
    SAVED,
    WORTH,
    RescueRules,
)
from ifdd_ros.settings.mission import MissionSettings

ROLES = "medic", "relay"
_UAVS = MEDIC, RELAY


class Sortie:
    episodic = True

    def __init__(self, mission: MissionSettings) -> None:
        self.rules, self.zone_names = RescueRules.of(mission), mission.zone_names
        self._worth = mission.save_reward  # of one person
        self.sites = [site.node for site in mission.people]
        self._blank = np.array([(0, 0, 0)] * 2 + [(s.node, s.count, 0) for s in mission.people])
        nodes, fuels = range(ABSENT, len(self.zone_names)), range(mission.fuel + 1)
        self._valid = {
            f"the {role}'s {name}": values
            for role, modes in zip(ROLES, (1, 2), strict=True)
            for name, values in (("node", nodes), ("fuel", fuels), ("perched flag", range(modes)))
        }
        for entry, site in enumerate(mission.people, 3):
            self._valid[f"the node of row {entry}"] = range(site.node, site.node + 1)
            self._valid[f"the count of row {entry}"] = range(site.count, site.count + 1)
            self._valid[f"the saved flag of row {entry}"] = range(2)

    def rows(self, medic: Sequence[int], relay: Sequence[int], saved: Collection[int] = ()) -> Ints:
        """From the medic's (node, fuel), the relay's (node, fuel, perched) and the nodes saved."""
        rows = self._blank.astype(np.int64)
        rows[0, :2], rows[1], rows[2:, 2] = medic[:2], relay, [n in saved for n in self.sites]
        return rows

    def saved(self, rows: Rows) -> list[int]:
        return [int(node) for node, _, saved in rows[2:] if saved]

    def state_of(self, rows: Any) -> Ints:
        array = numbers(rows, self._blank.shape)
        if array is None:
            raise InputError(
                f"expected {len(self._blank)} rows of numbers: node, fuel and perched for the "
                "medic and the relay, then node, people and saved for each of mission.people"
            )
        for (name, valid), entry in zip(self._valid.items(), array.ravel().tolist(), strict=True):
            if entry not in valid:
                wanted = f"a whole number from {valid[0]} to " * (len(valid) > 1) + str(valid[-1])
                raise InputError(f"{name} is {entry}, not {wanted}")
        return np.array(_flat(array), np.int64)

    def rows_of(self, state: Ints) -> Ints:
        rows = self.rows(state[:RELAY].tolist(), state[RELAY:SAVED].tolist())
        rows[2:, 2] = state[SAVED:]
        return rows

    def action_of(self, commands: Sequence[int]) -> int:
        return rescue.pack(self.rules, *commands)

    def commands_of(self, action: int) -> Commands:
        return rescue.unpack(self.rules, int(action))

    def outcome(self, before: Ints, action: int, after: Ints) -> tuple[float, bool]:
        state, (old, new) = before.tolist(), (before[SAVED:], after[SAVED:])
        earned = float(self.rules.stakes[self.sites, WORTH] @ (new > old))
        return earned - rescue.move(self.rules, state, action, state), rescue.is_over(after)

    def trials(self, before: Ints, after: Ints) -> dict[str, tuple[int, int]]:
        return {}  # a sortie makes too few attempts at a node to correct the mission file

    def measures(self, states: Ints, actions: Ints) -> dict[str, Floats]:
        arguments = self.rules, states, actions, ints(states.shape[1]), np.zeros((4, len(actions)))
        compiled(measure, *arguments)(*arguments)
        names = "covered", "fuel_burnt", "reserve", "crashed"
        return dict(zip(names, arguments[-1], strict=True))

    def tally(self, episode: Trace) -> dict[str, float]:
        """Coverage is the share of the people who were saved."""
        steps = self.measures(episode.states, episode.actions)
        burnt, crashed = steps["fuel_burnt"].sum(), steps["crashed"][-1]
        costs = self.rules.fuel_cost * burnt + self.rules.crash_cost * crashed
        people = round((episode.rewards.sum() + costs) / self._worth)
        return {
            "coverage": people / self._blank[2:, 1].sum(),
            "people_saved": people,
            "fuel_burnt": burnt,
            "lowest_reserve": steps["reserve"].min(),
            "crashes": crashed,
        }

    def rule(self, rows: Rows) -> Commands:
        return self.commands_of(route(self.rules, _flat(rows)))

    def guard(self, rows: Rows, commands: Sequence[int]) -> Commands:
        """The same commands, but homeward for a UAV that may not be given its own."""
        state = _flat(rows)
        return tuple(
            command
            if rescue.allowed(self.rules, state, uav, True) >> (command - PERCH) & 1
            else rescue.homeward(self.rules, state, uav)
            for uav, command in zip(_UAVS, commands, strict=True)
        )

    def destination(self, node: int, command: int) -> int:
        return int(rescue.destination(self.rules, node, command))

    def commands_between(self, before: Rows, after: Rows) -> Commands | None:
        """The commands that lead from one state's places to another's, if any do."""
        commands = []
        for (node, _, perched), (there, _, down) in zip(before[:2], after[:2], strict=True):
            moves = self.rules.moves[node].tolist()[: 1 if perched or down else None]
            if ABSENT in (node, there) or there not in moves:
                return None
            commands.append(PERCH if down else moves.index(there))
        undone = set(self.saved(before)) - set(self.saved(after))
        return None if undone else tuple(commands)

    def command_names(self, rows: Rows, uav: int) -> dict[int, str]:
        """Every command that the medic (0) or the relay (1) has where it is, allowed or not."""
        node, _, perched = rows[uav]
        names = {PERCH: "stay perched" if perched else "perch"} if uav else {}
        names[HOVER] = "take off" if perched else "hover"
        onward = self.rules.moves[node, 1:].tolist() if node != ABSENT else []
        return names | {k: f"to {self.zone_names[n]}" for k, n in enumerate(onward, 1) if n >= 0}

    def ruled_out(self, rows: Rows, uav: int) -> dict[int, str]:
        """Why the medic (0) or the relay (1) may not be given each command that it may not."""
        state = _flat(rows)
        allowed = rescue.allowed(self.rules, state, _UAVS[uav], True)
        refused = [c for c in self.command_names(rows, uav) if not allowed >> (c - PERCH) & 1]
        return {command: self._objection(state, _UAVS[uav], command) for command in refused}

    def _objection(self, state: Any, uav: int, command: int) -> str:
        for role, entry in zip(ROLES, _UAVS, strict=True):
            if state[entry] == ABSENT:
                return "it is not available" if entry == uav else f"the {role} is not available"
        if uav == RELAY and state[PERCHED] and command > HOVER:
            return "it must take off first"
        if state[uav + 1] <= state[MEDIC_FUEL]:
            return f"with fuel {state[uav + 1]} it could not reach base afterwards"
        return f"it could not reach base in the {state[MEDIC_FUEL]} steps that are left"

    def expected(self, rows: Rows, commands: Sequence[int]) -> Ints:
        """The rows after the commands and before the attempt."""
        state = _flat(rows)
        rescue.move(self.rules, state, self.action_of(commands), state)
        return self.rows_of(np.array(state, np.int64))

    def covered(self, rows: Rows) -> bool:
        """Whether the relay is in range of the medic."""
        return rescue.is_linked(self.rules, _flat(rows))

    def crashed(self, rows: Rows) -> bool:
        return rescue.has_crashed(_flat(rows))


def _flat(rows: Rows) -> Any:
    medic, relay, *sites = np.asarray(rows, np.int64).tolist()
    return [*medic[:2], *relay, *(site[2] for site in sites)]


def measure(rules: RescueRules, states: Ints, actions: Ints, after: Ints, out: Floats) -> None:
    for step in range(len(actions)):
        rescue.move(rules, states[step], actions[step], after)
        medic = after[MEDIC_FUEL] - rescue.steps_home(rules, after[MEDIC], False)
        relay = after[RELAY_FUEL] - rescue.steps_home(rules, after[RELAY], after[PERCHED] != 0)
        out[0, step], out[1, step] = rescue.is_linked(rules, after), 2 - after[PERCHED]
        out[2, step], out[3, step] = min(medic, relay), rescue.has_crashed(after)
