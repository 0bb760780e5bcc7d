"""Sets of initial features, and a search for those that a state satisfies.

The sets form a trie, by rising member. The search visits only nodes whose members are all active,
so its cost is bounded by the active initial features, not by how many sets there are.
"""

from typing import NamedTuple

import numpy as np

from ifdd_ros.jit import inlined, kernel, lowest_bit
from ifdd_ros.learning.arrays import Ints, ints
from ifdd_ros.learning.chance import hash_keys
from ifdd_ros.learning.protocols import NONE

# A trie node, in an open-addressed table by KEY. CHILDREN has bit `member % BITS` set for each
# member that extends the node, which rules out most probes.
KEY, CHILDREN, FEATURE = range(3)
# A match: its node's KEY, CHILDREN and FEATURE, then its highest member, how many members it has,
# and a bit for the place of each among the active initial features.
LAST, SIZE, PLACES = range(3, 6)
# A feature's row: its KEY, its number of members, then the members in rising order.
LENGTH, MEMBERS = 1, 2
BITS = 63
_FEATURES, _NODES = range(2)
_NODES_A_FEATURE = 4  # table slots: room for prefixes that are not features, at half load


class Sets(NamedTuple):
    rows: Ints  # a row a feature; the initial features come first
    nodes: Ints
    used: Ints  # [features, nodes]
    matches: Ints  # scratch, and the result of `match`
    chains: Ints  # scratch: the active initial features that share each bit

    @staticmethod
    def of(initial: int, most_active: int, capacity: int, longest: int, most: int) -> "Sets":
        """Room for `capacity` features of up to `longest` members; a search stops at `most`."""
        nodes = ints(1 << (_NODES_A_FEATURE * capacity).bit_length(), 4)
        rows = ints(capacity, MEMBERS + longest)
        rows[:initial, KEY], rows[:initial, LENGTH] = hash_keys(initial), 1
        rows[:initial, MEMBERS] = np.arange(initial)
        used = np.array([initial, 0], np.int64)
        matches = ints(max(most, most_active), 6)
        return Sets(rows, nodes, used, matches, ints(BITS + most_active))

    @staticmethod
    def bytes_a_feature(longest: int) -> int:
        return 8 * (MEMBERS + longest) + 2 * _NODES_A_FEATURE * 32


@inlined
def set_count(sets: Sets) -> int:
    return int(sets.used[_FEATURES])


@inlined
def _slot(nodes: Ints, key: int) -> int:
    """Where `key` is, or the empty slot where it would go."""
    mask = len(nodes) - 1
    slot = key & mask
    while nodes[slot, KEY] != key and nodes[slot, KEY] != 0:
        slot = (slot + 1) & mask
    return slot


@inlined
def is_known(sets: Sets, key: int) -> bool:
    slot = _slot(sets.nodes, key)
    return bool(sets.nodes[slot, KEY] == key and sets.nodes[slot, FEATURE] != NONE)


@inlined
def has_room(sets: Sets) -> bool:
    spare_nodes = len(sets.nodes) // 2 - sets.used[_NODES]
    return bool(set_count(sets) < len(sets.rows) and spare_nodes >= sets.rows.shape[1])


@kernel
def add_union(sets: Sets, first: int, second: int) -> int:
    """Make a new feature of the members of two others, and give its id."""
    rows, new = sets.rows, set_count(sets)
    length = 0
    for parent in (first, second):
        for i in range(rows[parent, LENGTH]):
            member = rows[parent, MEMBERS + i]
            if parent == first or not contains(sets, first, member):
                place = MEMBERS + length
                while place > MEMBERS and rows[new, place - 1] > member:
                    rows[new, place] = rows[new, place - 1]
                    place -= 1
                rows[new, place] = member
                length += 1
    rows[new, LENGTH] = length
    link(sets, new + 1)
    return new


@inlined
def contains(sets: Sets, feature: int, member: int) -> bool:
    found = False
    for i in range(sets.rows[feature, LENGTH]):
        found |= sets.rows[feature, MEMBERS + i] == member
    return found


@kernel
def link(sets: Sets, count: int) -> None:
    """Put into the trie the new features, up to `count`, whose members stand in their rows."""
    rows, nodes = sets.rows, sets.nodes
    for feature in range(set_count(sets), count):
        if not has_room(sets):
            raise ValueError("more features than the memory budget holds")
        key = slot = 0
        for i in range(rows[feature, LENGTH]):
            member = rows[feature, MEMBERS + i]
            if i > 0:
                nodes[slot, CHILDREN] |= 1 << (member % BITS)
            key ^= rows[member, KEY]
            slot = _slot(nodes, key)
            if nodes[slot, KEY] == 0:
                nodes[slot, KEY] = key
                nodes[slot, FEATURE] = member if i == 0 else NONE
                sets.used[_NODES] += 1
        nodes[slot, FEATURE] = feature
        rows[feature, KEY] = key
        sets.used[_FEATURES] += 1


@inlined
def match(sets: Sets, active: Ints, count: int) -> int:
    """Fill `sets.matches`, shortest first, with the trie nodes within `active[:count]`."""
    rows, nodes, matches, chains = sets.rows, sets.nodes, sets.matches, sets.chains
    present = 0
    for place in range(count):
        member = active[place]
        bit = member % BITS
        chains[BITS + place] = chains[bit] if present >> bit & 1 else NONE
        chains[bit] = place
        present |= 1 << bit
        key = rows[member, KEY]
        children = nodes[_slot(nodes, key), CHILDREN]
        _note(matches, place, key, children, member, member, 1, 1 << (place % BITS))
    parent, found = 0, count
    while parent < found:
        bits = matches[parent, CHILDREN] & present
        while bits:
            place = chains[lowest_bit(bits)]
            bits &= bits - 1
            while place != NONE:
                member = active[place]
                if member > matches[parent, LAST] and found < len(matches):
                    key = matches[parent, KEY] ^ matches[place, KEY]
                    slot = _slot(nodes, key)
                    if nodes[slot, KEY] == key:
                        size = matches[parent, SIZE] + 1
                        places = matches[parent, PLACES] | matches[place, PLACES]
                        children, feature = nodes[slot, CHILDREN], nodes[slot, FEATURE]
                        _note(matches, found, key, children, feature, member, size, places)
                        found += 1
                place = chains[BITS + place]
        parent += 1
    return found


@inlined
def _note(
    matches: Ints, i: int, key: int, children: int, feature: int, last: int, size: int, places: int
) -> None:
    matches[i, KEY], matches[i, CHILDREN], matches[i, FEATURE] = key, children, feature
    matches[i, LAST], matches[i, SIZE], matches[i, PLACES] = last, size, places
