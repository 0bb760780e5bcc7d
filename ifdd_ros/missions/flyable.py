"""A mission with aircraft, in the terms of those who fly it."""

from collections.abc import Sequence
from typing import Any, Protocol

from ifdd_ros.learning.arrays import Floats, Ints
from ifdd_ros.learning.loop import Trace

Rows = Ints | Sequence[Sequence[int]]  # a state as users and the fleet code give it
Commands = tuple[int, ...]  # one an aircraft


class Flyable(Protocol):
    episodic: bool  # whether it ends by itself, even with real aircraft

    def state_of(self, rows: Any) -> Ints:
        """The learner's flat state, as a new array. Raises InputError for what is no state."""

    def rows_of(self, state: Ints) -> Ints: ...

    def action_of(self, commands: Sequence[int]) -> int: ...

    def commands_of(self, action: int) -> Commands: ...

    def covered(self, rows: Rows) -> bool: ...

    def outcome(self, before: Ints, action: int, after: Ints) -> tuple[float, bool]:
        """The reward of a step that was flown, and whether it ends an episode."""

    def trials(self, before: Ints, after: Ints) -> dict[str, tuple[int, int]]:
        """For each mission setting that is a chance: how often it came up, and out of how many."""

    def measures(self, states: Ints, actions: Ints) -> dict[str, Floats]:
        """For each of many steps: `covered`, `fuel_burnt`, and the least `reserve` of fuel."""

    def tally(self, episode: Trace) -> dict[str, float]:
        """An episode's `coverage`, `fuel_burnt`, `lowest_reserve`, `crashes`, and any more."""
