"""A lookup table, hashed so that only the states that were met take room."""

from typing import NamedTuple

import numpy as np

from ifdd_ros.jit import inlined
from ifdd_ros.learning.arrays import Ints, State, Stored, ints
from ifdd_ros.learning.chance import hash_keys
from ifdd_ros.learning.protocols import Encoder, Phi, Weights

_BYTES_A_STATE = 8 + 4 * 4


class Table(NamedTuple):
    """One feature for each set of initial features.

    A state that was never updated borrows the first free row, which is all zeros, and keeps it
    once it has learned something. So acting alone never changes the table.
    """

    capacity: int
    most_active: int
    encoder: Encoder
    initial: Ints  # scratch: the active initial features
    initial_keys: Ints
    keys: Ints  # of each state: the XOR of its initial features' keys
    slots: Ints  # open-addressed by key: 1 + the state's row, or 0
    used: Ints  # [rows]

    @staticmethod
    def of(encoder: Encoder, budget: int, weight_bytes: int) -> "Table":
        capacity = max(budget // (weight_bytes + _BYTES_A_STATE), 2)
        slots = np.zeros(1 << (2 * capacity).bit_length(), np.int32)
        initial, keys = ints(encoder.most_active + 1), hash_keys(encoder.size)
        return Table(capacity, 1, encoder, initial, keys, ints(capacity), slots, ints(1))

    def activate(self, state: State, phi: Phi) -> None:
        row = self.slots[_slot(self, _key(self, state))] - 1
        phi.ids[0], phi.length[0] = row if row >= 0 else self.used[0], 1

    def discover(
        self, state: State, phi: Phi, delta: float, noise: float, weights: Weights, rng: Ints
    ) -> bool:
        free = self.used[0]
        if phi.ids[0] == free and not self.is_full():
            _claim(self, _key(self, state))
            return True
        for column in range(weights.theta.shape[1]):
            weights.theta[free, column] = weights.omega[free, column] = 0.0
        weights.visits[free] = 0.0
        return False

    def feature_count(self) -> int:
        return int(self.used[0])

    def candidate_count(self) -> int:
        return 0

    def is_full(self) -> bool:
        return bool(self.used[0] == self.capacity - 1)

    def dump(self, learning: bool) -> Stored:
        return {"keys": self.keys[: self.feature_count()]}

    def restore(self, stored: Stored) -> None:
        keys = stored["keys"]
        if len(keys) >= self.capacity:
            raise ValueError("it has more features than learner.memory_mb holds")
        if len(np.unique(keys)) != len(keys):
            raise ValueError("its table holds a state twice")
        for key in keys.tolist():
            _claim(self, key)


@inlined
def _key(table: Table, state: State) -> int:
    key = 0
    for i in range(table.encoder.encode(state, table.initial)):
        key ^= table.initial_keys[table.initial[i]]
    return key


@inlined
def _slot(table: Table, key: int) -> int:
    """Where `key` is, or the empty slot where it would go."""
    mask = len(table.slots) - 1
    slot = key & mask
    while table.slots[slot] != 0 and table.keys[table.slots[slot] - 1] != key:
        slot = (slot + 1) & mask
    return slot


@inlined
def _claim(table: Table, key: int) -> None:
    table.keys[table.used[0]] = key
    table.used[0] += 1
    table.slots[_slot(table, key)] = table.used[0]
