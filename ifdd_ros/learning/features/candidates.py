"""The maps ψ and N of Algorithm 2: the evidence for each conjunction that is not yet a feature."""

from typing import NamedTuple

import numpy as np

from ifdd_ros.jit import inlined, kernel, vectorised
from ifdd_ros.learning.arrays import Ints, Records

USED, RESTARTS, _SLOTS = range(3)
SETTLED = -1.0  # as a count: it is a feature already
_ENTRY = np.dtype([("key", np.int64), ("psi", np.float64), ("count", np.float64)], align=True)
_BYTES_AN_ENTRY = _ENTRY.itemsize + 4 * 4
_SLOTS_AN_ENTRY = 4  # at least, while there are more to use


class Candidates(NamedTuple):
    # Open-addressed by key: 1 + the entry's number, or 0. Only as many are in use as the entries
    # need, so that they stay in the processor's cache.
    slots: Ints
    entries: Records
    tally: Ints  # [entries USED, RESTARTS, slots in use]

    @staticmethod
    def within(budget: int, most: int, least: int) -> "Candidates":
        """A table of at most `budget` bytes, but for `least` to `most` entries."""
        room = max(min(budget // _BYTES_AN_ENTRY, most), least)
        slots = np.zeros(1 << (2 * room).bit_length(), np.int32)
        return Candidates(slots, np.zeros(room, _ENTRY), np.array([0, 0, 1], np.int64))


@vectorised
def entry_of(candidates: Candidates, key: int) -> int:
    """The entry for `key`, made if new. `make_room` must have come first."""
    slots, entries, mask = candidates.slots, candidates.entries, candidates.tally[_SLOTS] - 1
    slot = key & mask
    while slots[slot] != 0:
        if entries[slots[slot] - 1]["key"] == key:
            return int(slots[slot] - 1)
        slot = (slot + 1) & mask
    entry = int(candidates.tally[USED])
    candidates.tally[USED] = slots[slot] = entry + 1
    new = entries[entry]
    new["key"], new["psi"], new["count"] = key, 0.0, 0.0
    return entry


@vectorised
def fetch_pairs(candidates: Candidates, keys: Ints, count: int) -> None:
    """Bring the entries of all pairs into the cache: with no branch, the waits for them overlap."""
    slots, mask, seen = candidates.slots, candidates.tally[_SLOTS] - 1, 0
    for i in range(count):
        for j in range(i + 1, count):
            seen ^= candidates.entries[max(slots[(keys[i] ^ keys[j]) & mask] - 1, 0)]["key"]
    keys[count] = seen  # or the compiler would leave the reads out


@inlined
def make_room(candidates: Candidates, entries: int) -> None:
    """When the table is full, forget all evidence: what matters soon gathers it again."""
    tally = candidates.tally
    full = tally[USED] + entries > len(candidates.entries)
    if full:
        tally[USED] = 0
        tally[RESTARTS] += 1
    if full or tally[_SLOTS] < min(
        _SLOTS_AN_ENTRY * (tally[USED] + entries), len(candidates.slots)
    ):
        index(candidates, entries)


@kernel
def index(candidates: Candidates, spare: int) -> None:
    """Fill the slots afresh from the entries, with room for `spare` more."""
    slots, used, size = candidates.slots, candidates.tally[USED], 1
    while size < min(_SLOTS_AN_ENTRY * (used + spare), len(slots)):
        size *= 2
    candidates.tally[_SLOTS] = size
    for slot in range(size):
        slots[slot] = 0
    for entry in range(used):
        slot = candidates.entries[entry]["key"] & (size - 1)
        while slots[slot] != 0:
            slot = (slot + 1) & (size - 1)
        slots[slot] = entry + 1
