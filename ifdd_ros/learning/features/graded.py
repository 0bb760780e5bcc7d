"""Features for continuous readings: iFDD's conjunctions of coarse bins, over a smooth base.

Steps between bins would drown the small differences by which a watch is timed. So each reading also
shares one unit of activity between the two nearest of some evenly spaced knots.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ifdd_ros.learning.arrays import Floats, Ints, State, Stored
from ifdd_ros.learning.features.ifdd import Conjunctions
from ifdd_ros.learning.features.indicators import Indicators, Variable
from ifdd_ros.learning.protocols import Meter, Phi, Weights
from ifdd_ros.settings.learner import LearnerSettings

KNOTS_A_BIN = 2


class Binned(NamedTuple):
    """The bins of the readings. The knots' ids follow theirs, so that no conjunction takes them."""

    size: int
    most_active: int
    meter: Meter
    bins: Indicators
    readings: Floats  # the last ones

    def encode(self, state: State, out: Ints) -> int:
        self.meter.measure(state, self.readings)
        return self.bins.encode(self.readings, out)


class Graded(NamedTuple):
    capacity: int
    most_active: int
    conjunctions: Conjunctions
    readings: Floats
    scales: Floats  # a row a reading: its first knot, knots a unit, the number of its last knot
    first_ids: Ints

    @staticmethod
    def of(
        meter: Meter, variables: Sequence[Variable], settings: LearnerSettings, weight_bytes: int
    ) -> "Graded":
        bins, readings = Indicators.of(variables), np.zeros(len(variables))
        last = [KNOTS_A_BIN * v.bins for v in variables]
        ids = bins.size + np.cumsum([0, *(n + 1 for n in last)])
        scales = [(v.low, n / (v.high - v.low), n) for v, n in zip(variables, last, strict=True)]
        encoder = Binned(int(ids[-1]), bins.most_active, meter, bins, readings)
        inner = Conjunctions.of(encoder, settings, weight_bytes)
        most_active = inner.most_active + 2 * len(variables)
        return Graded(inner.capacity, most_active, inner, readings, np.array(scales, float), ids)

    def activate(self, state: State, phi: Phi) -> None:
        self.conjunctions.activate(state, phi)
        at = phi.length[0]
        for i in range(at):  # a single bin only founds conjunctions: the knots say all that it can
            phi.values[i] = 0.0 if i < len(self.readings) else 1.0
        for i in range(len(self.readings)):
            last = self.scales[i, 2]
            place = min(max((self.readings[i] - self.scales[i, 0]) * self.scales[i, 1], 0.0), last)
            knot = int(min(place, last - 1))
            phi.ids[at], phi.values[at] = self.first_ids[i] + knot, 1 - (place - knot)
            phi.ids[at + 1], phi.values[at + 1] = self.first_ids[i] + knot + 1, place - knot
            at += 2
        phi.length[0] = at

    def discover(
        self, state: State, phi: Phi, delta: float, noise: float, weights: Weights, rng: Ints
    ) -> bool:
        knots = 2 * len(self.readings)
        phi.length[0] -= knots
        found = self.conjunctions.discover(state, phi, delta, noise, weights, rng)
        phi.length[0] += knots
        return found

    def feature_count(self) -> int:
        return self.conjunctions.feature_count()

    def candidate_count(self) -> int:
        return self.conjunctions.candidate_count()

    def is_full(self) -> bool:
        return self.conjunctions.is_full()

    def dump(self, learning: bool) -> Stored:
        return self.conjunctions.dump(learning)

    def restore(self, stored: Stored) -> None:
        self.conjunctions.restore(stored)
