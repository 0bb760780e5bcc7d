"""The maps ψ and N of Algorithm 2: the evidence for each conjunction that is not yet a feature."""

from typing import NamedTuple

import numpy as np

from ifdd_ros.jit import inlined, kernel
from ifdd_ros.learning.arrays import Floats, Ints, ints

USED, RESTARTS = range(2)
PSI, COUNT = range(2)
SETTLED = -1.0  # as a COUNT: it is a feature already
_BYTES_AN_ENTRY = 8 + 16 + 4 * 4


class Candidates(NamedTuple):
    slots: Ints  # open-addressed by key: 1 + the entry's number, or 0
    keys: Ints
    evidence: Floats  # a row an entry: PSI, COUNT
    tally: Ints  # [USED, RESTARTS]

    @staticmethod
    def within(budget: int, most: int, least: int) -> "Candidates":
        """A table of at most `budget` bytes, but for `least` to `most` entries."""
        room = max(min(budget // _BYTES_AN_ENTRY, most), least)
        index = np.zeros(1 << (2 * room).bit_length(), np.int32)
        return Candidates(index, ints(room), np.zeros((room, 2)), ints(2))


@inlined
def entry_of(candidates: Candidates, key: int) -> int:
    """The entry for `key`, made if new. There must be room."""
    index = candidates.slots
    mask = len(index) - 1
    slot = key & mask
    while index[slot] != 0:
        if candidates.keys[index[slot] - 1] == key:
            return int(index[slot] - 1)
        slot = (slot + 1) & mask
    entry = int(candidates.tally[USED])
    candidates.tally[USED] = index[slot] = entry + 1
    candidates.keys[entry] = key
    candidates.evidence[entry, PSI] = candidates.evidence[entry, COUNT] = 0.0
    return entry


@inlined
def make_room(candidates: Candidates, entries: int) -> None:
    """When the table is full, forget all evidence: what matters soon gathers it again."""
    if candidates.tally[USED] + entries > len(candidates.keys):
        for slot in range(len(candidates.slots)):
            candidates.slots[slot] = 0
        candidates.tally[USED] = 0
        candidates.tally[RESTARTS] += 1


@kernel
def refill(candidates: Candidates, keys: Ints, evidence: Floats) -> None:
    for i in range(len(keys)):
        entry = entry_of(candidates, keys[i])
        candidates.evidence[entry, PSI] = evidence[i, PSI]
        candidates.evidence[entry, COUNT] = evidence[i, COUNT]
