"""Sparse distributed memories, reconstructed after Ratitch and Precup (2004)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ifdd_ros.jit import inlined, kernel, lowest_bit, vectorised
from ifdd_ros.learning.arrays import Floats, Ints, State, Stored, copy_first, ints
from ifdd_ros.learning.chance import below, uniform
from ifdd_ros.learning.features.indicators import Variable
from ifdd_ros.learning.protocols import NONE, Phi, Weights

WANTED = 5  # N: the locations that should be active in any state
CLOSEST = 1 - 1 / (WANTED - 1)  # the most that a new location may resemble another
MOST_LOCATIONS, _MOST_ACTIVE = 8192, 256
_CELLS, _BITS = 32, 62


class Memory(NamedTuple):
    """Locations, each with a centre. Q is their weights' mean, weighted by similarity.

    Each variable's range is cut into cells, and each cell has a bit for every location that
    reaches into it. A search then measures only those that reach the state in every variable.
    """

    capacity: int
    most_active: int
    lows: Floats
    spans: Floats
    radius: float  # b, as a share of each variable's range
    centres: Floats  # a row a location; each variable runs from 0 to 1
    reach: Ints  # by variable, cell, then word of bits
    used: Ints  # [locations]
    point: Floats  # scratch, like the three below
    trial: Floats
    bits: Ints
    near: Phi

    @staticmethod
    def of(
        variables: Sequence[Variable], radius: float, budget: int, weight_bytes: int
    ) -> "Memory":
        size = len(variables)
        own_bytes = size * (8 + 8 * _CELLS // _BITS + 1)
        capacity = min(max(budget // (weight_bytes + own_bytes), 1), MOST_LOCATIONS)
        words = capacity // _BITS + 1
        return Memory(
            capacity=capacity,
            most_active=_MOST_ACTIVE,
            lows=np.array([v.low for v in variables], np.float64),
            spans=np.array([v.high - v.low for v in variables], np.float64),
            radius=float(radius),
            centres=np.zeros((capacity, size)),
            reach=ints(size, _CELLS, words),
            used=ints(1),
            point=np.zeros(size),
            trial=np.zeros(size),
            bits=ints(words),
            near=Phi.empty(_MOST_ACTIVE),
        )

    def activate(self, state: State, phi: Phi) -> None:
        _scale(self, state)
        _search(self, self.point, phi)
        total = 0.0
        for i in range(phi.length[0]):
            total += phi.values[i]
        for i in range(phi.length[0]):
            phi.values[i] /= total

    def discover(
        self, state: State, phi: Phi, delta: float, noise: float, weights: Weights, rng: Ints
    ) -> bool:
        if phi.length[0] >= WANTED:
            return False
        _scale(self, state)
        added = False
        for attempt in range(WANTED - phi.length[0]):
            spread = self.radius if attempt else 0.0
            for i in range(len(state)):
                self.trial[i] = self.point[i] + spread * (2 * uniform(rng) - 1)
            _, likeness = _nearest(self, self.trial, NONE)
            if likeness <= CLOSEST:
                added |= _add(self, phi, delta, weights, rng)
        return added

    def feature_count(self) -> int:
        return int(self.used[0])

    def candidate_count(self) -> int:
        return 0

    def is_full(self) -> bool:
        return bool(self.used[0] == self.capacity)

    def dump(self, learning: bool) -> Stored:
        return {"centres": self.centres[: self.feature_count()]}

    def restore(self, stored: Stored) -> None:
        centres = stored["centres"]
        if len(centres) > self.capacity:
            raise ValueError("it has more features than learner.memory_mb holds")
        if centres.shape[1:] != self.point.shape or not (np.abs(centres) < 100).all():
            raise ValueError("its locations are not among this mission's states")
        self.used[0], self.centres[: len(centres)] = len(centres), centres
        for location in range(len(centres)):
            _toggle(self, location)


@inlined
def _scale(memory: Memory, state: State) -> None:
    for i in range(len(state)):
        memory.point[i] = (state[i] - memory.lows[i]) / memory.spans[i]


@inlined
def _cell(position: float) -> int:
    return min(max(int(position * _CELLS), 0), _CELLS - 1)


@kernel
def _toggle(memory: Memory, location: int) -> None:
    """Enter a location in the cells that it reaches, or take it out again."""
    word, bit = divmod(location, _BITS)
    for i in range(len(memory.point)):
        centre = memory.centres[location, i]
        for cell in range(_cell(centre - memory.radius), _cell(centre + memory.radius) + 1):
            memory.reach[i, cell, word] ^= 1 << bit


@vectorised
def _intersect(bits: Ints, others: Ints, words: int) -> None:
    for word in range(min(words, len(bits), len(others))):
        bits[word] &= others[word]


@kernel
def _search(memory: Memory, point: Floats, found: Phi) -> None:
    """List the locations whose similarity to `point` is above 0, and that similarity."""
    bits, words, count = memory.bits, memory.used[0] // _BITS + 1, 0
    copy_first(words, memory.reach[0, _cell(point[0])], bits)
    for i in range(1, len(point)):
        _intersect(bits, memory.reach[i, _cell(point[i])], words)
    for word in range(words):
        left = bits[word]
        while left and count < _MOST_ACTIVE:
            location, distance = word * _BITS + lowest_bit(left), 0.0
            left &= left - 1
            for i in range(len(point)):
                distance = max(distance, abs(point[i] - memory.centres[location, i]))
            if distance < memory.radius:
                found.ids[count], found.values[count] = location, 1 - distance / memory.radius
                count += 1
    found.length[0] = count


@kernel
def _nearest(memory: Memory, point: Floats, but: int) -> tuple[int, float]:
    near, nearest, likeness = memory.near, NONE, 0.0
    _search(memory, point, near)
    for i in range(near.length[0]):
        if near.values[i] > likeness and near.ids[i] != but:
            nearest, likeness = near.ids[i], near.values[i]
    return nearest, likeness


@kernel
def _add(memory: Memory, phi: Phi, delta: float, weights: Weights, rng: Ints) -> bool:
    """A location at `memory.trial`, which starts with the values at φ."""
    theta, new = weights.theta, memory.feature_count()
    if memory.is_full():
        new = below(rng, memory.capacity)
        if not _merge_away(memory, new, phi, theta):
            return False
    else:
        memory.used[0] += 1
    copy_first(len(memory.trial), memory.trial, memory.centres[new])
    _toggle(memory, new)
    weights.visits[new] = 0.0
    for column in range(theta.shape[1]):
        theta[new, column] = weights.omega[new, column] = 0.0
        for i in range(phi.length[0]):
            theta[new, column] += theta[phi.ids[i], column] * phi.values[i]
    if phi.length[0] == 0:  # no location was there to take this update
        theta[new, phi.column[0]] = delta
    return True


@inlined
def _merge_away(memory: Memory, location: int, phi: Phi, theta: Floats) -> bool:
    """Free a location, unless it is active. Its nearest, if they overlap, moves halfway to it."""
    for i in range(phi.length[0]):
        if phi.ids[i] == location:
            return False
    centres = memory.centres
    heir, _ = _nearest(memory, centres[location], location)
    _toggle(memory, location)
    if heir != NONE:
        _toggle(memory, heir)
        for i in range(centres.shape[1]):
            centres[heir, i] = (centres[heir, i] + centres[location, i]) / 2
        for column in range(theta.shape[1]):
            theta[heir, column] = (theta[heir, column] + theta[location, column]) / 2
        _toggle(memory, heir)
    return True
