"""A Gymnasium environment's spaces, in the learner's terms."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space, spaces

from ifdd_ros.errors import InputError
from ifdd_ros.learning.arrays import Floats, Ints, State
from ifdd_ros.learning.features.indicators import Variable

MOST_VARIABLES, MOST_VALUES = 60, 10**5
_UNBOUNDED = 1e30  # some environments write the largest float for infinity


class MaskedChoice(NamedTuple):
    """A task whose allowed actions are set from outside, before each step."""

    allowed: Ints
    turns: int = 1

    def options(self, state: State, incumbent: int, turn: int, out: Ints) -> int:
        count = 0
        for action in range(len(self.allowed)):
            out[count] = action
            count += self.allowed[action]
        return count

    def effort(self, state: State, action: int) -> int:
        return 0

    def suggest(self, state: State) -> int:
        """There is no rule, so the first action that is allowed."""
        action = 0
        while not self.allowed[action]:
            action += 1
        return action


def variables_of(space: Space[Any], bins: int) -> list[Variable]:
    """One for each entry of `flat`. A range may be infinite."""
    variables = _variables(space, bins)
    if sum(variable.bins for variable in variables) > MOST_VALUES:
        raise InputError(f"observation space: more than the limit of {MOST_VALUES:,} values")
    _check_size(len(variables))
    return variables


def _variables(space: Space[Any], bins: int) -> list[Variable]:
    if isinstance(space, spaces.Tuple | spaces.Dict):
        parts = space.values() if isinstance(space, spaces.Dict) else space
        return [variable for part in parts for variable in _variables(part, bins)]
    low: Any
    if isinstance(space, spaces.Box):
        low, high = space.low.astype(float), space.high.astype(float)
    elif isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        count = space.n if isinstance(space, spaces.Discrete) else space.nvec
        low, high = space.start, space.start + count - 1
    elif isinstance(space, spaces.MultiBinary):
        low, high = np.zeros(space.shape), np.ones(space.shape)
    else:
        raise InputError(f"observation space: {type(space).__name__} is not supported")
    _check_size(np.size(low))
    variables, in_box = [], isinstance(space, spaces.Box)
    for least, most in zip(np.ravel(low).tolist(), np.ravel(high).tolist(), strict=True):
        if np.dtype(space.dtype).kind != "f" and not (in_box and most - least >= bins):
            variables.append(Variable("", least, most + 1, int(most - least + 1)))
        else:
            variables.append(Variable("", least, most, bins))
    return variables


def _check_size(variables: int) -> None:
    if not 0 < variables <= MOST_VARIABLES:
        raise InputError(f"observation space: {variables} numbers, not 1 to {MOST_VARIABLES}")


def is_bounded(variable: Variable) -> bool:
    return -_UNBOUNDED < variable.low < variable.high < _UNBOUNDED


def flat(space: Space[Any], observation: Any) -> Floats:
    """Unlike Gymnasium's `flatten`, it leaves a discrete value as one number."""
    if isinstance(space, spaces.Dict):
        return np.concatenate([flat(part, observation[key]) for key, part in space.items()])
    if isinstance(space, spaces.Tuple):
        return np.concatenate([flat(*pair) for pair in zip(space, observation, strict=True)])
    return np.asarray(observation, np.float64).ravel()
