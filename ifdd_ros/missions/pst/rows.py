"""PST and PSM from plain Python: one row a UAV of zone, fuel, motor ok and camera ok."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ifdd_ros.errors import InputError
from ifdd_ros.jit import compiled
from ifdd_ros.learning.arrays import Floats, Ints, numbers
from ifdd_ros.learning.loop import TERMINAL, Trace
from ifdd_ros.missions.flyable import Commands, Rows
from ifdd_ros.missions.pst import rules as pst
from ifdd_ros.missions.pst.baseline import Rotation, rotate
from ifdd_ros.missions.pst.rules import ABSENT, BASE, CAMERA, FUEL, MOTOR, WIDTH, PstRules
from ifdd_ros.settings.mission import MissionSettings

_COLUMNS = "zone", "fuel", "motor ok", "camera ok"


class PstRows:
    episodic = False

    def __init__(self, mission: MissionSettings) -> None:
        self.rules, self.zone_names = PstRules.of(mission), mission.zone_names
        self._rotation = Rotation.of(self.rules)
        self._places = [3**uav for uav in range(mission.uavs)]
        self._ranges = (
            range(ABSENT, self.rules.target + 1),
            range(mission.fuel + 1),
            *[range(2)] * 2,
        )
        self._valid = [frozenset(values) for values in self._ranges] * mission.uavs

    def state_of(self, rows: Any) -> Ints:
        array = numbers(rows, (self.rules.uavs, WIDTH))
        if array is None:
            raise InputError(f"expected {self.rules.uavs} rows of numbers: {', '.join(_COLUMNS)}")
        entries = array.ravel().tolist()
        if not all(map(frozenset.__contains__, self._valid, entries)):
            at = next(i for i, entry in enumerate(entries) if entry not in self._valid[i])
            valid = self._ranges[at % WIDTH]
            raise InputError(
                f"UAV {at // WIDTH + 1}: {_COLUMNS[at % WIDTH]} is {entries[at]}, not a whole "
                f"number from {valid[0]} to {valid[-1]}"
            )
        return np.array(entries, np.int64)

    def rows_of(self, state: Ints) -> Ints:
        return state.reshape(-1, WIDTH)

    def action_of(self, commands: Sequence[int]) -> int:
        return pst.pack(commands)

    def commands_of(self, action: int) -> Commands:
        return tuple([int(action) // place % 3 for place in self._places])

    def outcome(self, before: Ints, action: int, after: Ints) -> tuple[float, bool]:
        state = before.tolist()
        return pst.move(self.rules, state, action, state), pst.has_crashed(after.tolist())

    def trials(self, before: Ints, after: Ints) -> dict[str, tuple[int, int]]:
        # At base a failure would be repaired unseen.
        pairs = zip(self.rows_of(before).tolist(), self.rows_of(after).tolist(), strict=True)
        seen = [(old, new) for old, new in pairs if old[0] != ABSENT and new[0] > BASE]
        return {
            name: (
                sum([old[part] > new[part] for old, new in seen]),
                sum([o[part] for o, _ in seen]),
            )
            for name, part in (("motor_failure", MOTOR), ("camera_failure", CAMERA))
        }

    def measures(self, states: Ints, actions: Ints) -> dict[str, Floats]:
        arguments = self.rules, states, actions, np.zeros((3, len(actions)))
        compiled(measure, *arguments)(*arguments)
        return dict(zip(("covered", "fuel_burnt", "reserve"), arguments[-1], strict=True))

    def tally(self, episode: Trace) -> dict[str, float]:
        steps = self.measures(episode.states, episode.actions)
        covered = np.flatnonzero(steps["covered"])
        return {
            "coverage": steps["covered"].mean(),
            "longest_gap": np.diff(covered, prepend=-1, append=len(episode.ends)).max() - 1,
            "fuel_burnt": steps["fuel_burnt"].sum(),
            "lowest_reserve": steps["reserve"].min(),
            "crashes": episode.ends[-1] == TERMINAL,
        }

    def rule(self, rows: Rows) -> Commands:
        return self.commands_of(rotate(self.rules, self._rotation, _flat(rows)))

    def guard(self, rows: Rows, commands: Sequence[int]) -> Commands:
        """The nearest commands that keep fuel in reach."""
        state, guarded = _flat(rows), []
        for uav, command in enumerate(commands):
            allowed = pst.allowed(self.rules, state, uav, True)
            guarded.append(next(c for c in _NEAREST[command] if allowed >> c & 1))
        return tuple(guarded)

    def ruled_out(self, row: Sequence[int]) -> dict[int, str]:
        """Why this UAV may not be given each command that it may not."""
        state = _flat([row])
        allowed = pst.allowed(self.rules, state, 0, True)
        return {c: self._objection(state, c) for c in range(3) if not allowed >> c & 1}

    def _objection(self, row: list[int], command: int) -> str:
        zone, fuel, motor, _ = row
        if zone == ABSENT:
            return "it is not available"
        if not BASE <= zone + command - pst.LOITER <= self.rules.target:
            return f"there is no zone beyond {self.zone_names[zone]}"
        if not motor and not pst.is_legal(self.rules, zone, max(fuel, 1), motor, command):
            return "its motor has failed"
        return f"with fuel {fuel} it could not reach refuel afterwards"

    def expected(self, rows: Rows, commands: Sequence[int]) -> Ints:
        """The rows after the commands and before any failure."""
        state = _flat(rows)
        pst.move(self.rules, state, pst.pack(commands), state)
        return self.rows_of(np.array(state, np.int64))

    def reward(self, rows: Rows, commands: Sequence[int]) -> float:
        state = _flat(rows)
        return pst.move(self.rules, state, pst.pack(commands), state)

    def covered(self, rows: Rows) -> bool:
        return pst.watching(self.rules, _flat(rows), -1) > 0


_NEAREST = (0, 1, 2), (1, 0, 2), (2, 1, 0)


def _flat(rows: Rows) -> Any:
    """As a list: uncompiled kernels index one several times faster than an array."""
    return np.asarray(rows, np.int64).ravel().tolist()


def measure(rules: PstRules, states: Ints, actions: Ints, out: Floats) -> None:
    for step in range(len(actions)):
        state, action = states[step], actions[step]
        out[0, step] = pst.watching(rules, state, action) > 0
        burnt, reserve = 0, rules.fuel
        for at in range(0, len(state), WIDTH):
            burnt += pst.burn(rules, state[at], action % 3)
            reserve = min(reserve, pst.spare_fuel(state[at], state[at + FUEL]))
            action //= 3
        out[1, step], out[2, step] = burnt, reserve
