"""The papers' initial features: one indicator for each bin of each state variable."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ifdd_ros.learning.arrays import Floats, Ints, State


class Variable(NamedTuple):
    """One entry of a state, cut into `bins` equal bins from `low` to `high`."""

    name: str
    low: float
    high: float
    bins: int
    skip_first: bool = False  # the paper gives a flag no indicator for 0

    @staticmethod
    def discrete(name: str, values: int) -> "Variable":
        return Variable(name, 0, values, values)

    @staticmethod
    def flag(name: str) -> "Variable":
        return Variable(name, 0, 2, 2, skip_first=True)


class Indicators(NamedTuple):
    size: int
    most_active: int
    scales: Floats  # a row a variable: low, bins a unit
    layout: Ints  # a row a variable: the id of bin 0, the first bin with a feature, the last bin

    @staticmethod
    def of(variables: Sequence[Variable]) -> "Indicators":
        size, layout = 0, []
        for variable in variables:
            layout.append((size - variable.skip_first, variable.skip_first, variable.bins - 1))
            size += variable.bins - variable.skip_first
        scales = np.array([(v.low, v.bins / (v.high - v.low)) for v in variables], np.float64)
        return Indicators(size, len(variables), scales, np.array(layout, np.int64))

    def encode(self, state: State, out: Ints) -> int:
        count = 0
        for i in range(len(state)):
            position = (state[i] - self.scales[i, 0]) * self.scales[i, 1]
            index = min(max(int(position), 0), self.layout[i, 2])
            out[count] = self.layout[i, 0] + index
            count += int(index >= self.layout[i, 1])
        return count
