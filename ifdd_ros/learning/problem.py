"""All that it takes to set a learner up for one mission."""

from dataclasses import dataclass

from ifdd_ros.learning.arrays import State
from ifdd_ros.learning.features.indicators import Variable
from ifdd_ros.learning.protocols import Encoder, Task


@dataclass(frozen=True)
class Problem:
    task: Task
    variables: tuple[Variable, ...]  # one for each entry of a state
    blank: State  # a state of the right length and type
    actions: int  # actions are numbered from 0 up to this
    options: int  # the most that `task.options` lists at once
    gamma: float  # the default discount
    steps: int  # the default length of training
    guidance: float = 0.0  # the default share of training steps that follow the mission's rule
    foreseeable: bool = False  # whether the task has afterstates
    symmetric: Encoder | None = None  # initial features that ignore which UAV is which
    best_reward: float = 0.0  # what a step earns at most, for an optimistic start
