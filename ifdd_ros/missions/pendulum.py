"""The inverted pendulum as the learner sees it."""

import math
from typing import NamedTuple

import numpy as np

from ifdd_ros.learning.arrays import Ints, State
from ifdd_ros.learning.features.indicators import Variable
from ifdd_ros.learning.problem import Problem
from ifdd_ros.settings.learner import LearnerSettings
from ifdd_ros.settings.mission import MissionSettings

ANGLE, RATE = range(2)
LEFT, COAST, RIGHT = range(3)  # the force on the cart
FALLEN = math.pi / 2
TOP_RATE = 2.0


class PendulumTask(NamedTuple):
    turns: int = 1

    def options(self, state: State, incumbent: int, turn: int, out: Ints) -> int:
        out[0], out[1], out[2] = LEFT, COAST, RIGHT
        return 3

    def effort(self, state: State, action: int) -> int:
        return int(action != COAST)

    def suggest(self, state: State) -> int:
        """Push the cart under where the pole will be in a quarter of a second."""
        lean = state[ANGLE] + 0.25 * state[RATE]
        return RIGHT if lean > 0.1 else LEFT if lean < -0.1 else COAST


def describe(mission: MissionSettings, learner: LearnerSettings) -> Problem:
    angle = Variable("angle", -FALLEN, FALLEN, learner.bins)
    rate = Variable("rate", -TOP_RATE, TOP_RATE, learner.bins)
    return Problem(
        PendulumTask(), (angle, rate), np.zeros(2), actions=3, options=3, gamma=0.95, steps=100_000
    )
