"""Two ways to get Q(s, a) from features, and the greedy action under each."""

import math
from typing import NamedTuple, Protocol

from ifdd_ros.jit import inlined, kernel, vectorised
from ifdd_ros.learning.arrays import Floats, Ints, State
from ifdd_ros.learning.chance import below
from ifdd_ros.learning.protocols import NONE, Foreseeable, Phi, Representation, Task

_MOST_SWEEPS = 3  # over the parts of an action too large to list


class Values(Protocol):
    @property
    def task(self) -> Task: ...

    @property
    def features(self) -> Representation: ...

    @property
    def actions(self) -> Ints:
        """Scratch, with room for the options of one turn."""

    def look(self, state: State, phi: Phi) -> None:
        """Fill in what φ(s, a) has in common for every action. Comes before the others."""

    def aim(self, state: State, action: int, phi: Phi) -> None:
        """Complete φ(s, a) for this action."""

    def greedy(self, state: State, phi: Phi, theta: Floats, rng: Ints) -> int:
        """argmax Q(s, ·). Call `aim` before reading `phi`."""

    def to_subject(self, state: State, action: int) -> None:
        """Turn s, in place, into the state that the features of (s, a) describe."""


@inlined
def dot(weights: Floats, phi: Phi) -> float:
    total, column = 0.0, phi.column[0]
    for i in range(phi.length[0]):
        total += weights[phi.ids[i], column] * phi.values[i]
    return total


@inlined
def q_value(theta: Floats, phi: Phi) -> float:
    return float(phi.known[0] + dot(theta, phi))


@inlined
def td_error(theta: Floats, phi: Phi, target: float) -> float:
    """Equation 2, where `target` is r + γQ(s′, a′)."""
    return float(target - phi.charged[0] - q_value(theta, phi))


class ByAction(NamedTuple):
    """The papers' form: the features of the state, copied to the action's slot."""

    task: Task
    features: Representation
    actions: Ints
    q: Floats  # scratch, a value a column
    start: float  # Q before any learning
    random_ties: bool

    def look(self, state: State, phi: Phi) -> None:
        self.features.activate(state, phi)
        phi.known[0] = self.start

    def aim(self, state: State, action: int, phi: Phi) -> None:
        phi.column[0] = action

    def greedy(self, state: State, phi: Phi, theta: Floats, rng: Ints) -> int:
        q, actions = self.q, self.actions
        for column in range(len(q)):
            q[column] = 0.0
        for i in range(phi.length[0]):
            _add_scaled(q, theta[phi.ids[i]], phi.values[i])
        count = self.task.options(state, NONE, 0, actions)
        best = -math.inf
        for i in range(count):
            best = max(best, q[actions[i]])
        ties = 0
        for i in range(count):
            actions[ties] = actions[i]
            ties += int(q[actions[i]] == best)
        if self.random_ties and ties > 1:
            return int(actions[below(rng, ties)])
        action = int(actions[0])
        for i in range(1, ties):
            if self.task.effort(state, actions[i]) < self.task.effort(state, action):
                action = actions[i]
        return action

    def to_subject(self, state: State, action: int) -> None:
        pass


@vectorised
def _add_scaled(total: Floats, row: Floats, scale: float) -> None:
    for i in range(min(len(total), len(row))):
        total[i] += row[i] * scale


class ByAfterstate(NamedTuple):
    """The features of where an action leads before chance acts, with known rewards kept apart.

    All actions that lead to the same place then share what is learned about it.
    """

    task: Foreseeable
    features: Representation
    actions: Ints
    after: State  # scratch
    start: float  # the unknown part of Q before any learning
    trust: float  # the weight of the reward that an afterstate promises

    def look(self, state: State, phi: Phi) -> None:
        phi.column[0] = 0

    def aim(self, state: State, action: int, phi: Phi) -> None:
        phi.charged[0] = self.task.toll(state, action)
        reward = self.task.foresee(state, action, self.after) - phi.charged[0]
        phi.known[0] = reward + self.trust * self.task.promise(self.after) + self.start
        self.features.activate(self.after, phi)

    def greedy(self, state: State, phi: Phi, theta: Floats, rng: Ints) -> int:
        return _ascend(self, state, phi, theta)

    def to_subject(self, state: State, action: int) -> None:
        self.task.foresee(state, action, state)


@kernel  # the step takes it in three places, and each copy would take a second to compile
def _ascend(self: ByAfterstate, state: State, phi: Phi, theta: Floats) -> int:
    """Exact if the task has one turn; else coordinate ascent from the rule's action."""
    task = self.task
    best = task.suggest(state) if task.turns > 1 else NONE
    value, unchanged = -math.inf, 0
    for turn in range(_MOST_SWEEPS * task.turns):
        incumbent, scored = best, value > -math.inf
        for i in range(task.options(state, incumbent, turn % task.turns, self.actions)):
            action = self.actions[i]
            if action == incumbent and scored:
                continue
            self.aim(state, action, phi)
            q = q_value(theta, phi)
            easier = q == value and task.effort(state, action) < task.effort(state, best)
            if q > value or easier or best == NONE:
                best, value = action, q
        unchanged = unchanged + 1 if best == incumbent else 1
        if unchanged == task.turns:
            break
    return best
