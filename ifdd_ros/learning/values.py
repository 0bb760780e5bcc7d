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

    def phi_of_state(self, state: State, phi: Phi) -> None:
        """Fill in what φ(s, a) has in common for every action. Comes before the others."""

    def phi_of_action(self, state: State, action: int, phi: Phi) -> None:
        """Complete φ(s, a) for this action."""

    def greedy(self, state: State, phi: Phi, theta: Floats, rng: Ints) -> int:
        """argmax Q(s, ·). Call `phi_of_action` before reading `phi`."""

    def reconsider(
        self, state: State, phi: Phi, theta: Floats, rng: Ints, greedy: int, taken: int
    ) -> int:
        """Line 5's argmax, when only the weights of these two have changed since `greedy`."""

    def to_described_state(self, state: State, action: int) -> None:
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
    return float(target - phi.toll[0] - q_value(theta, phi))


class ByAction(NamedTuple):
    """The papers' form: the features of the state, copied to the action's slot."""

    task: Task
    features: Representation
    actions: Ints
    q: Floats  # scratch, a value a column
    allowed: Ints  # scratch, the actions that `q` was worked out for
    listed: Ints  # [how many those are, or 0 if the features have changed since]
    start: float  # Q before any learning
    random_ties: bool

    def phi_of_state(self, state: State, phi: Phi) -> None:
        self.features.activate(state, phi)
        phi.known[0], self.listed[0] = self.start, 0

    def phi_of_action(self, state: State, action: int, phi: Phi) -> None:
        phi.column[0] = action

    def greedy(self, state: State, phi: Phi, theta: Floats, rng: Ints) -> int:
        _weigh_columns(self.q, theta, phi)
        self.listed[0] = self.task.options(state, NONE, 0, self.allowed)
        return _best_column(self, state, rng)

    def reconsider(
        self, state: State, phi: Phi, theta: Floats, rng: Ints, greedy: int, taken: int
    ) -> int:
        if not self.listed[0]:
            return self.greedy(state, phi, theta, rng)
        for column in (greedy, taken):
            phi.column[0] = column
            self.q[column] = dot(theta, phi)
        return _best_column(self, state, rng)

    def to_described_state(self, state: State, action: int) -> None:
        pass


@vectorised
def _weigh_columns(q: Floats, theta: Floats, phi: Phi) -> None:
    """q = φᵀθ. Three rows a pass, since a pass over so few columns is mostly overhead."""
    ids, values, length, columns = phi.ids, phi.values, phi.length[0], len(q)
    for a in range(columns):
        q[a] = 0.0
    for i in range(0, length - 2, 3):
        f, g, h, x, y, z = ids[i], ids[i + 1], ids[i + 2], values[i], values[i + 1], values[i + 2]
        for a in range(columns):
            q[a] = q[a] + theta[f, a] * x + theta[g, a] * y + theta[h, a] * z
    for i in range(length - length % 3, length):
        f, x = ids[i], values[i]
        for a in range(columns):
            q[a] += theta[f, a] * x


@kernel
def _best_column(self: ByAction, state: State, rng: Ints) -> int:
    q, allowed, tied = self.q, self.allowed, self.actions
    best, ties = -math.inf, 0
    for i in range(self.listed[0]):
        best = max(best, q[allowed[i]])
    for i in range(self.listed[0]):
        tied[ties] = allowed[i]
        ties += int(q[allowed[i]] == best)
    if self.random_ties and ties > 1:
        return int(tied[below(rng, ties)])
    action = int(tied[0])
    for i in range(1, ties):
        if self.task.effort(state, tied[i]) < self.task.effort(state, action):
            action = tied[i]
    return action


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

    def phi_of_state(self, state: State, phi: Phi) -> None:
        phi.column[0] = 0

    def phi_of_action(self, state: State, action: int, phi: Phi) -> None:
        phi.toll[0] = self.task.toll(state, action)
        reward = self.task.foresee(state, action, self.after) - phi.toll[0]
        phi.known[0] = reward + self.trust * self.task.promise(self.after) + self.start
        self.features.activate(self.after, phi)

    def greedy(self, state: State, phi: Phi, theta: Floats, rng: Ints) -> int:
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
                self.phi_of_action(state, action, phi)
                q = q_value(theta, phi)
                easier = q == value and task.effort(state, action) < task.effort(state, best)
                if q > value or easier or best == NONE:
                    best, value = action, q
            unchanged = unchanged + 1 if best == incumbent else 1
            if unchanged == task.turns:
                break
        return best

    def reconsider(
        self, state: State, phi: Phi, theta: Floats, rng: Ints, greedy: int, taken: int
    ) -> int:
        return greedy  # all actions share their weights, so a second search would double the step

    def to_described_state(self, state: State, action: int) -> None:
        self.task.foresee(state, action, state)
