"""The words for a domain's states, commands and features. Missions with aircraft refine them."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from ifdd_ros.errors import InputError
from ifdd_ros.learning.arrays import State
from ifdd_ros.learning.features.indicators import Indicators
from ifdd_ros.learning.problem import Problem
from ifdd_ros.learning.protocols import Encoder
from ifdd_ros.settings import Settings

Flat = Sequence[Any]  # a state as the learner has it, in a list


def listed(phrases: Sequence[str]) -> str:
    return " and ".join([", ".join(phrases[:-1]), phrases[-1]] if len(phrases) > 2 else phrases)


class Wording:
    """For a domain with no aircraft: one agent, whose command is the action."""

    gain, cost, promise = "this step's reward", "this step's cost", "the next step's reward"
    toll = "time out of cover while aircraft change places"

    def __init__(self, settings: Settings, problem: Problem) -> None:
        self.names: Sequence[str] = ("agent",)
        self._problem, self.rule = problem, settings.mission.rule_name
        self._subjects = list(range(len(problem.variables)))  # whom each entry of a state is about
        self._bins = [
            (entry, index)
            for entry, variable in enumerate(problem.variables)
            for index in range(variable.skip_first, variable.bins)
        ]

    def state_of(self, rows: Any) -> State:
        blank = self._problem.blank
        try:
            state = np.array(rows, blank.dtype)
        except (ValueError, TypeError, OverflowError):
            state = blank[:0]
        variables = self._problem.variables
        if state.shape != blank.shape or not all(
            v.low <= x < v.high + (blank.dtype.kind == "f") * 1e-9
            for v, x in zip(variables, state.tolist(), strict=True)
        ):
            ranges = (f"{v.name} ({v.low:.3g} to {v.high:.3g})" for v in variables)
            raise InputError(f"expected a number for each of: {', '.join(ranges)}")
        return state

    def parse(self, words: Sequence[str]) -> Any:
        """The rows that a state typed on the command line stands for."""
        return [entry for word in words for entry in word.split(",") if entry]

    def commands_of(self, action: int) -> tuple[int, ...]:
        return (int(action),)

    def action_of(self, commands: Sequence[int]) -> int:
        return commands[0]

    def situation(self, state: Flat, uav: int) -> str:
        pairs = zip(self._problem.variables, state, strict=True)
        return ", ".join(f"{variable.name} {entry:.4g}" for variable, entry in pairs)

    def options(self, state: Flat, uav: int) -> dict[int, str]:
        """Each command that it has where it is, allowed or not."""
        actions = np.zeros(self._problem.options + 1, np.int64)
        count = self._problem.task.options(np.array(state), -1, 0, actions)
        return {action: f"action {action}" for action in actions[:count].tolist()}

    def ruled_out(self, state: Flat, uav: int) -> dict[int, str]:
        """Why it may not be given each of its options that it may not."""
        return {}

    def forced(self, state: Flat, uav: int, command: int) -> str:
        """What leaves it no other command, if anything does."""
        refused = self.ruled_out(state, uav)
        alone = refused and self.options(state, uav).keys() - refused.keys() == {command}
        return next(iter(refused.values())) if alone else ""

    def spent(self, state: Flat, action: int, reward: float) -> float:
        """The part of the known `reward` that is a cost."""
        return min(reward, 0.0)

    def reads(self, encoder: Encoder) -> bool:
        """Whether there are words for these initial features."""
        return isinstance(encoder, Indicators)

    def role(self, encoder: Encoder, member: int) -> Hashable:
        """What an initial feature is about. In a given state, one subject holds that role."""
        return self._subjects[min(self._asked(encoder, member))]

    def holders(self, encoder: Encoder, state: Flat) -> Mapping[Hashable, int]:
        return {subject: subject for subject in self._subjects}

    def phrases(
        self, encoder: Encoder, members: Sequence[int], state: Flat | None, terse: bool
    ) -> dict[Hashable, str]:
        """For each subject, what a conjunction asks of it; if `terse`, less what is usual.

        With a state that it holds in, aircraft get their names.
        """
        bins: dict[int, dict[int, int]] = {}
        for member in members:
            asked = self._asked(encoder, member)
            bins.setdefault(self._subjects[min(asked)], {}).update(asked)
        return {subject: self._indicators(subject, own) for subject, own in bins.items()}

    def rather(self, phrase: str) -> str:
        """A subject's phrase, as it follows another about the same subject."""
        name, _, rest = phrase.partition(" ")
        return rest if name in self.names else phrase

    def _asked(self, encoder: Encoder, member: int) -> dict[int, int]:
        """The bin that an initial feature asks of each entry of the state that it is about."""
        return dict([self._bins[member]])

    def _indicators(self, subject: int, bins: dict[int, int]) -> str:
        """`bins` gives the bin of some entries of the state, all about one subject."""
        name, low, high, count, _ = self._problem.variables[subject]
        if self._problem.blank.dtype.kind != "f":
            return f"{name} is {bins[subject]}"
        start, end = (low + (bins[subject] + i) * (high - low) / count for i in (0, 1))
        return f"{name} from {start:.3g} to {end:.3g}"


def aircraft_names(settings: Settings, defaults: Sequence[str]) -> Sequence[str]:
    names = [one.name for one in settings.aircraft]
    return names if len(names) == len(defaults) else defaults
