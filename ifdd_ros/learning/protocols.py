"""What the learner asks of a mission, a world and a representation.

Each is a NamedTuple of numbers and arrays whose methods compile. An action is one integer.
"""

from typing import NamedTuple, Protocol

import numpy as np

from ifdd_ros.learning.arrays import Floats, Ints, State, Stored, ints

NONE = -1  # no action, or no feature


class Task(Protocol):
    """A mission's choices, without chance."""

    @property
    def turns(self) -> int:
        """1 if all actions can be listed at once, else the number of parts chosen in turn."""

    def options(self, state: State, incumbent: int, turn: int, out: Ints) -> int:
        """List the allowed actions that differ from `incumbent` in part `turn` at most."""

    def effort(self, state: State, action: int) -> int:
        """What breaks a tie between actions: the lower wins."""

    def suggest(self, state: State) -> int:
        """The action of the mission's hand-written rule."""


class Foreseeable(Task, Protocol):
    """A task in which the effect of an action can be told apart from the chance that follows."""

    def foresee(self, state: State, action: int, after: State) -> float:
        """Write the state that `action` leads to before chance acts; give the known reward.

        `after` may be `state` itself.
        """

    def toll(self, state: State, action: int) -> float:
        """What the action costs in real flight that the mission's reward leaves out."""

    def promise(self, after: State) -> float:
        """The reward that this afterstate earns on the next step, if chance leaves it alone."""


class World(Protocol):
    """A mission's chance and physics."""

    def begin(self, state: State, rng: Ints) -> None:
        """Write the first state of an episode."""

    def advance(self, state: State, action: int, rng: Ints) -> tuple[float, bool]:
        """Change `state` by one step; give the reward and whether the episode is over."""


class Encoder(Protocol):
    """The initial binary features, φ⁰."""

    @property
    def size(self) -> int:
        """How many there are."""

    @property
    def most_active(self) -> int:
        """How many can be active at once."""

    def encode(self, state: State, out: Ints) -> int:
        """List the active ones, each once."""


class Meter(Protocol):
    """Continuous readings of a state, for a mission whose state is not itself fit to be binned."""

    def measure(self, state: State, out: Floats) -> None:
        """Write one reading for each of the problem's variables."""


class Phi(NamedTuple):
    """A sparse feature vector φ(s, a)."""

    ids: Ints
    values: Floats  # all 1 unless the representation sets them
    length: Ints  # [how many entries are in use]
    column: Ints  # [which column of the weights it multiplies]
    known: Floats  # [the part of Q(s, a) that is not learned]
    toll: Floats  # [what is taken off the reward; `known` is net of it]

    @staticmethod
    def empty(most_active: int) -> "Phi":
        ids, values = ints(most_active), np.ones(most_active)
        return Phi(ids, values, ints(1), ints(1), np.zeros(1), np.zeros(1))


class Weights(NamedTuple):
    """One row a feature, one column an action; afterstates need only one column."""

    theta: Floats
    omega: Floats
    visits: Floats  # updates so far, for each feature


class Representation(Protocol):
    """Features that may grow."""

    @property
    def capacity(self) -> int:
        """The most features that it may have."""

    @property
    def most_active(self) -> int:
        """The most that can be active at once."""

    def activate(self, state: State, phi: Phi) -> None:
        """Write φ(state)."""

    def discover(
        self, state: State, phi: Phi, delta: float, noise: float, weights: Weights, rng: Ints
    ) -> bool:
        """Take note of the TD error at φ(state); `noise` is its recent root mean square.

        Give any new features their weights, and say whether there are any.
        """

    def feature_count(self) -> int: ...

    def candidate_count(self) -> int: ...

    def is_full(self) -> bool:
        """Whether the memory budget has ever stopped it from growing freely."""

    def dump(self, learning: bool) -> Stored:
        """Its state, as views that later steps change.

        Without `learning`, only what `activate` needs.
        """

    def restore(self, stored: Stored) -> None:
        """Take on a dumped state, when new. Raises ValueError if that makes no sense."""
