"""All that it takes to set a learner up for one mission."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ifdd_ros.errors import InputError
from ifdd_ros.learning.arrays import State, numbers
from ifdd_ros.learning.features.indicators import Variable
from ifdd_ros.learning.protocols import Encoder, Meter, Task


@dataclass(frozen=True)
class Problem:
    task: Task
    variables: tuple[Variable, ...]  # one for each entry of a state, or each of `meter`'s readings
    blank: State  # a state of the right length and type
    actions: int  # actions are numbered from 0 up to this
    options: int  # the most that `task.options` lists at once
    gamma: float  # the default discount
    steps: int  # the default length of training
    guidance: float = 0.0  # the default share of training steps that follow the mission's rule
    foreseeable: bool = False  # whether the task has afterstates
    symmetric: Encoder | None = None  # initial features that ignore which UAV is which
    best_reward: float = 0.0  # what a step earns at most, for an optimistic start
    meter: Meter | None = None  # a mission with one counts seconds, and promises from now on

    def state_of(self, entries: Any) -> State:
        """A flat state, as a new array. A continuous variable may lie beyond its range."""
        array = numbers(entries, self.blank.shape)
        if array is None or not np.isfinite(array).all():
            names = ", ".join(variable.name for variable in self.variables)
            raise InputError(f"expected {len(self.blank)} finite numbers: {names}")
        if self.blank.dtype.kind == "i":
            for variable, entry in zip(self.variables, array.tolist(), strict=True):
                if entry not in range(variable.bins):
                    raise InputError(
                        f"{variable.name} is {entry}, not a whole number below {variable.bins}"
                    )
        return array.astype(self.blank.dtype)
