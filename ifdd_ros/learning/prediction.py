"""TD policy evaluation: V(s) of the mission's rule, in place of Q(s, a)."""

from typing import NamedTuple

from ifdd_ros.learning.arrays import Floats, Ints, State
from ifdd_ros.learning.protocols import Phi, Representation, Task


class ByState(NamedTuple):
    """With one column for all actions and the rule as the greedy choice, Sarsa is TD(0)."""

    task: Task
    features: Representation
    actions: Ints
    start: float  # V before any learning

    def phi_of_state(self, state: State, phi: Phi) -> None:
        self.features.activate(state, phi)
        phi.known[0] = self.start

    def phi_of_action(self, state: State, action: int, phi: Phi) -> None:
        phi.column[0] = 0

    def greedy(self, state: State, phi: Phi, theta: Floats, rng: Ints) -> int:
        return self.task.suggest(state)

    def reconsider(
        self, state: State, phi: Phi, theta: Floats, rng: Ints, greedy: int, taken: int
    ) -> int:
        return greedy

    def to_described_state(self, state: State, action: int) -> None:
        pass
