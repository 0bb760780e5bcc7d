"""Why an agent gives its commands: in full, or in one line that is quick enough for the tick."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from ifdd_ros.errors import InputError
from ifdd_ros.explain import typed
from ifdd_ros.explain.explanation import Aircraft, Explanation, Option
from ifdd_ros.explain.pst_words import PstWording
from ifdd_ros.explain.rescue_words import RescueWording
from ifdd_ros.explain.shares import Leaning, Reader, Side, on_one_grid
from ifdd_ros.explain.weighing import Weighed, weigh
from ifdd_ros.explain.wording import Flat, Wording, listed
from ifdd_ros.jit import compiled
from ifdd_ros.learning.arrays import State
from ifdd_ros.learning.protocols import NONE
from ifdd_ros.learning.values import ByAfterstate
from ifdd_ros.missions.catalogue import problem_of
from ifdd_ros.policy.agent import Agent
from ifdd_ros.settings import Settings

_WORDINGS = {"pst": PstWording, "psm": PstWording, "rescue": RescueWording}
_MOST_FORCED = 3  # aircraft with no choice that one line tells of


class Brief(NamedTuple):
    words: str
    next_best: float | None = None  # its value
    margin: float | None = None


def wording_of(settings: Settings) -> Wording:
    problem = problem_of(settings.mission, settings.learner)
    return _WORDINGS.get(settings.mission.name, Wording)(settings, problem)


class Explainer:
    """`agent` may be replaced by another with the same settings. Not for two threads at once."""

    def __init__(self, agent: Agent, settings: Settings | None = None) -> None:
        """`settings` name the aircraft, if the agent's own do not."""
        self.agent, self.wording = agent, wording_of(settings or agent.settings)
        self._weighed = Weighed.of(agent.learner.values), Weighed.of(agent.learner.values)
        self._reader = Reader(agent.features, self.wording)

    @cached_property
    def _kernel(self) -> Callable[..., int]:
        learner, blank = self.agent.learner, self.agent.problem.blank
        return compiled(
            weigh, learner.values, learner.weights.theta, blank, NONE, NONE, *self._weighed
        )

    def compile(self) -> None:
        """Have `brief` ready, so that its first call is as quick as any other."""
        _ = self._kernel

    @property
    def reader(self) -> Reader:
        if self._reader.features is not self.agent.features:
            self._reader = Reader(self.agent.features, self.wording)
        return self._reader

    @property
    def by_afterstate(self) -> bool:
        """Whether features describe where commands lead, and not the state before them."""
        return isinstance(self.agent.learner.values, ByAfterstate)

    def brief(self, state: State, action: int, by_rule: bool = False) -> Brief:
        """The choice that was closest, what most decided it, and who had no choice."""
        flat, commands = state.tolist(), self.wording.commands_of(action)
        forced = self._forced(flat, commands)
        if by_rule:
            return Brief("; ".join([f"by the {self.wording.rule}", *forced]))
        other = self._weigh(state, action)
        if other == NONE:
            return Brief("; ".join(["there is no other choice", *forced]))
        (left, right), reader = self._weighed, self.reader
        cause, share = reader.strongest(
            self._side(flat, action, left), self._side(flat, other, right)
        )
        margin = float(left.value[0] - right.value[0])
        words = f"{self._rather(flat, commands, self.wording.commands_of(other))}, by {margin:.1f}"
        if share > 0:
            words += f" ({cause}: {share:+.1f})"
        return Brief("; ".join([words, *forced]), float(right.value[0]), margin)

    def explain(
        self,
        state: State,
        action: int,
        by_rule: bool = False,
        instead: Mapping[str, str] | None = None,
    ) -> Explanation:
        """`instead` gives named aircraft other commands, to weigh in place of the next best."""
        flat, wording, reader = state.tolist(), self.wording, self.reader
        commands, summary = wording.commands_of(action), self.brief(state, action, by_rule).words
        fleet = tuple(self._aircraft(state, commands, uav, by_rule) for uav in range(len(commands)))
        other = self._changed(flat, commands, instead) if instead else NONE
        if by_rule:
            note = f"The {wording.rule} gave these commands. It weighs nothing, so has no margin."
            return Explanation(commands, summary, fleet, note=note)
        other = self._weigh(state, action, other)
        weighed = zip((action,) if other == NONE else (action, other), self._weighed, strict=False)
        grid, (own, *others) = on_one_grid(*(self._side(flat, *pair) for pair in weighed))
        found = Explanation(commands, summary, fleet, own.total, reader.of_value(own, grid))
        if not reader.readable:
            kind = self.agent.settings.learner.features
            found = replace(
                found, note=f"There are no words for what {kind} features have learned."
            )
        if not others:
            return found
        return replace(
            found,
            next_best=wording.commands_of(other),
            next_best_words=self._rather(flat, wording.commands_of(other), commands),
            margin=own.total - others[0].total,
            difference=reader.of_difference(own, others[0]),
        )

    def leanings(self, state: State, action: int) -> list[Leaning]:
        """What sets an action apart from the next best, for adding up over many states."""
        if (other := self._weigh(state, action)) == NONE:
            return []
        flat, (left, right) = state.tolist(), self._weighed
        sides = self._side(flat, action, left), self._side(flat, other, right)
        return [leaning for leaning in self.reader.leanings(*sides) if leaning.points]

    def _weigh(self, state: State, action: int, other: int = NONE) -> int:
        learner = self.agent.learner
        theta = learner.weights.theta
        return self._kernel(learner.values, theta, state, action, other, *self._weighed)

    def _side(self, state: Flat, action: int, result: Weighed) -> Side:
        values, wording = self.agent.learner.values, self.wording
        commands = wording.commands_of(action)
        if not isinstance(values, ByAfterstate):
            return Side(float(result.phi.known[0]), {}, _learned(result), state, commands)
        after: Any = list(state)  # uncompiled kernels are quickest on lists
        reward = values.task.foresee(after, action, after)
        spent, promise = wording.spent(state, action, reward), values.task.promise(after)
        known = {wording.gain: reward - spent, wording.cost: spent}
        known[wording.promise] = values.trust * promise
        known[wording.toll] = -float(result.phi.toll[0])
        return Side(values.start, known, _learned(result), after, commands)

    def _rather(self, state: Flat, commands: Sequence[int], others: Sequence[int]) -> str:
        phrases = []
        for uav, name in enumerate(self.wording.names):
            if commands[uav] != others[uav]:
                options = self.wording.options(state, uav)
                phrases.append(
                    f"{name} {options[commands[uav]]} rather than {options[others[uav]]}"
                )
        return listed(phrases)

    def _forced(self, state: Flat, commands: Sequence[int]) -> list[str]:
        wording, phrases = self.wording, []
        for uav, command in enumerate(commands):
            if cause := wording.forced(state, uav, command):
                must = wording.options(state, uav)[command]
                phrases.append(f"{wording.names[uav]} must {must}: {cause}")
        if len(phrases) > _MOST_FORCED + 1:
            phrases[_MOST_FORCED:] = [f"{len(phrases) - _MOST_FORCED} more have no choice"]
        return phrases

    def _changed(self, state: Flat, commands: Sequence[int], changes: Mapping[str, str]) -> int:
        """Any word of a command names it: retreat, or relay."""
        wording, changed = self.wording, list(commands)
        for name, word in changes.items():
            uav = typed.pick(name, wording.names, "aircraft of this fleet")
            options = wording.options(state, uav)
            fitting = [c for c, words in options.items() if f" {word.lower()} " in f" {words} "]
            if len(fitting) != 1:
                raise InputError(f"{name}={word}: choose one of {', '.join(options.values())}")
            changed[uav] = fitting[0]
            if cause := wording.ruled_out(state, uav).get(changed[uav]):
                raise InputError(f"{name} may not {options[changed[uav]]}: {cause}")
        if changed == list(commands):
            raise InputError("those are the commands that the policy gives: name another")
        return wording.action_of(changed)

    def _aircraft(self, state: State, commands: Sequence[int], uav: int, by_rule: bool) -> Aircraft:
        flat, wording, others = state.tolist(), self.wording, []
        options, refused = wording.options(flat, uav), wording.ruled_out(flat, uav)
        for command, words in options.items():
            change = None
            if command != commands[uav] and command not in refused and not by_rule:
                other = wording.action_of([*commands[:uav], command, *commands[uav + 1 :]])
                self._weigh(state, wording.action_of(commands), other)
                change = float(self._weighed[1].value[0] - self._weighed[0].value[0])
            if command != commands[uav]:
                others.append(Option(command, words, refused.get(command), change))
        name, situation = wording.names[uav], wording.situation(flat, uav)
        return Aircraft(name, situation, commands[uav], options[commands[uav]], tuple(others))


def _learned(result: Weighed) -> dict[int, float]:
    count = result.phi.length[0]
    return dict(zip(result.phi.ids[:count].tolist(), result.shares[:count].tolist(), strict=True))
