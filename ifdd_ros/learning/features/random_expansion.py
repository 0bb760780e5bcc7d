"""The slides' control experiment: conjunctions as many as iFDD's, but chosen at random."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ifdd_ros.jit import kernel
from ifdd_ros.learning.arrays import Floats, Ints, State, Stored
from ifdd_ros.learning.chance import below, uniform
from ifdd_ros.learning.features import sets as trie
from ifdd_ros.learning.features.ifdd import Conjunctions
from ifdd_ros.learning.features.indicators import Variable
from ifdd_ros.learning.features.sets import KEY, LENGTH, MEMBERS
from ifdd_ros.learning.protocols import Encoder, Phi, Weights
from ifdd_ros.settings.learner import LearnerSettings

_MOST_DRAWS = 100
_PACER = "pacer."


class RandomExpansion(NamedTuple):
    """A real iFDD without weights sees the same TD errors, and sets the pace."""

    capacity: int
    most_active: int
    own: Conjunctions
    pacer: Conjunctions
    no_weights: Weights
    ranges: Floats  # a row a variable: low, span
    drawn: State  # scratch, like the next
    scratch: Phi

    @staticmethod
    def of(
        encoder: Encoder,
        variables: Sequence[Variable],
        blank: State,
        settings: LearnerSettings,
        weight_bytes: int,
    ) -> "RandomExpansion":
        half = dataclasses.replace(settings, features="ifdd", memory_mb=settings.memory_mb / 2)
        own, pacer = (Conjunctions.of(encoder, half, weight_bytes) for _ in range(2))
        empty = np.zeros((pacer.capacity, 0))
        return RandomExpansion(
            capacity=own.capacity,
            most_active=own.most_active,
            own=own,
            pacer=pacer,
            no_weights=Weights(empty, empty, np.zeros(pacer.capacity)),
            ranges=np.array([(v.low, v.high - v.low) for v in variables], np.float64),
            drawn=blank.copy(),
            scratch=Phi.empty(own.most_active + 1),
        )

    def activate(self, state: State, phi: Phi) -> None:
        self.own.activate(state, phi)

    def discover(
        self, state: State, phi: Phi, delta: float, noise: float, weights: Weights, rng: Ints
    ) -> bool:
        before, grew = self.pacer.feature_count(), False
        self.pacer.activate(state, self.scratch)
        self.pacer.discover(state, self.scratch, delta, noise, self.no_weights, rng)
        for _ in range(before, self.pacer.feature_count()):
            grew |= _add_one(self, weights.theta, rng)
        return grew

    def feature_count(self) -> int:
        return self.own.feature_count()

    def candidate_count(self) -> int:
        return self.pacer.candidate_count()

    def is_full(self) -> bool:
        return self.own.is_full() or self.pacer.is_full()

    def dump(self, learning: bool) -> Stored:
        pacer = self.pacer.dump(True) if learning else {}
        return self.own.dump(False) | {_PACER + name: array for name, array in pacer.items()}

    def restore(self, stored: Stored) -> None:
        self.own.restore(stored)
        pacer = {k.removeprefix(_PACER): v for k, v in stored.items() if k.startswith(_PACER)}
        if pacer:
            self.pacer.restore(pacer)


@kernel
def _add_one(self: RandomExpansion, theta: Floats, rng: Ints) -> bool:
    """Join two features that are active in a state drawn at random: they can hold together."""
    sets, phi = self.own.sets, self.scratch
    for _ in range(_MOST_DRAWS if trie.has_room(sets) else 0):
        for i in range(len(self.drawn)):
            self.drawn[i] = self.ranges[i, 0] + self.ranges[i, 1] * uniform(rng)
        self.own.activate(self.drawn, phi)
        if phi.length[0] < 2:
            continue
        g, h = phi.ids[below(rng, phi.length[0])], phi.ids[below(rng, phi.length[0])]
        if _make_a_new_set(sets, g, h):
            new = trie.add_union(sets, g, h)
            if self.own.growth.sparsify:
                for column in range(theta.shape[1]):
                    theta[new, column] = theta[g, column] + theta[h, column]
            return True
    return False


@kernel
def _make_a_new_set(sets: trie.Sets, g: int, h: int) -> bool:
    rows = sets.rows
    for i in range(rows[h, LENGTH]):
        if trie.contains(sets, g, rows[h, MEMBERS + i]):
            return False
    fits = rows[g, LENGTH] + rows[h, LENGTH] <= rows.shape[1] - MEMBERS
    return bool(fits) and not trie.is_known(sets, rows[g, KEY] ^ rows[h, KEY])
