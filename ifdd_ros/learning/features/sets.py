"""Sets of initial features, and a search for those that a state satisfies.

The sets form a trie, in which a feature hangs below its larger parent. The search visits only nodes
whose members are all active, so its cost is bounded by the active initial features, not by how many
sets there are.
"""

from typing import NamedTuple

import numpy as np

from ifdd_ros.jit import inlined, kernel, lowest_bit
from ifdd_ros.learning.arrays import Ints, Records, ints, records
from ifdd_ros.learning.chance import hash_keys
from ifdd_ros.learning.protocols import NONE

# A feature's row: its KEY, its number of members, then the members on its path.
KEY, LENGTH, MEMBERS = range(3)
BITS = 63
ID = 0xFFFFFFFF  # the part of a rank that is the feature's id
_FEATURES, _NODES = range(2)
_NODES_A_FEATURE = 4  # table slots: room for prefixes that are not features, at half load


class Sets(NamedTuple):
    rows: Ints  # a row a feature; the initial features come first
    # Open-addressed by key. `children` has bit `member % BITS` for each member that extends the
    # node, which rules out most probes. `rank` is size << 32 | id, or NONE for a mere prefix.
    # `last` is the key of the member by which it hangs, so that only one path leads to it.
    nodes: Records
    used: Ints  # [features, nodes]
    # The result of `match`. `places` has a bit for each member's place among the active ones.
    matches: Records
    queue: Records  # scratch: matched nodes whose children are still to be tried
    active: Records  # scratch: the active initial features, chained where they share a bit
    heads: Ints  # scratch: the first of each chain

    @staticmethod
    def of(initial: int, most_active: int, capacity: int, longest: int, most: int) -> "Sets":
        """Room for `capacity` features of up to `longest` members; a search stops at `most`."""
        rows = ints(capacity, MEMBERS + longest)
        rows[:initial, KEY], rows[:initial, LENGTH] = hash_keys(initial), 1
        rows[:initial, MEMBERS] = np.arange(initial)
        most = max(most, most_active) + 1
        return Sets(
            rows=rows,
            nodes=records(
                1 << (_NODES_A_FEATURE * capacity).bit_length(), "key children rank last"
            ),
            used=np.array([initial, 0], np.int64),
            matches=records(most, "rank places"),
            queue=records(most + 1, "key untried places"),
            active=records(most_active, "member key place next"),
            heads=ints(BITS + 1),
        )

    @staticmethod
    def bytes_a_feature(longest: int) -> int:
        return 8 * (MEMBERS + longest) + 2 * _NODES_A_FEATURE * 32


@inlined
def set_count(sets: Sets) -> int:
    return int(sets.used[_FEATURES])


@inlined
def _slot(nodes: Records, key: int) -> int:
    """Where `key` is, or the empty slot where it would go."""
    mask = len(nodes) - 1
    slot = key & mask
    while min(nodes[slot]["key"], nodes[slot]["key"] ^ key) != 0:  # one branch, seldom taken
        slot = (slot + 1) & mask
    return slot


@inlined
def is_known(sets: Sets, key: int) -> bool:
    node = sets.nodes[_slot(sets.nodes, key)]
    return bool(node["key"] == key and node["rank"] != NONE)


@inlined
def has_room(sets: Sets) -> bool:
    spare_nodes = len(sets.nodes) // 2 - sets.used[_NODES]
    return bool(set_count(sets) < len(sets.rows) and spare_nodes >= sets.rows.shape[1])


@kernel
def add_union(sets: Sets, first: int, second: int) -> int:
    """Make a new feature of two that have no member in common, and give its id."""
    rows, new = sets.rows, set_count(sets)
    if rows[first, LENGTH] < rows[second, LENGTH]:
        first, second = second, first
    length = 0
    for parent in (first, second):
        for i in range(rows[parent, LENGTH]):
            rows[new, MEMBERS + length] = rows[parent, MEMBERS + i]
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
            raise ValueError("it has more features than learner.memory_mb holds")
        key = slot = 0
        for i in range(rows[feature, LENGTH]):
            member = rows[feature, MEMBERS + i]
            key ^= rows[member, KEY]
            parent, slot = slot, _slot(nodes, key)
            node = nodes[slot]
            if node["key"] == 0:
                node["key"], node["rank"], node["last"] = key, NONE, rows[member, KEY]
                nodes[parent]["children"] |= int(i > 0) << (member % BITS)
                sets.used[_NODES] += 1
        nodes[slot]["rank"] = rows[feature, LENGTH] << 32 | feature
        rows[feature, KEY] = key
        sets.used[_FEATURES] += 1


@inlined
def match(sets: Sets, members: Ints, count: int) -> int:
    """Fill `sets.matches`, shortest first, with the features within `members[:count]`.

    Whether a probe hits cannot be predicted, so these loops write first and count afterwards
    instead of branching.
    """
    nodes, matches, queue, active, heads = (
        sets.nodes,
        sets.matches,
        sets.queue,
        sets.active,
        sets.heads,
    )
    present = 0
    for i in range(count):
        one, bit = active[i], members[i] % BITS
        one["member"], one["key"] = members[i], sets.rows[members[i], KEY]
        one["place"], one["next"] = 1 << (i % BITS), heads[bit] if present >> bit & 1 else NONE
        heads[bit] = i
        present |= 1 << bit
    queued = 0
    for i in range(count):
        one, found, waiting = active[i], matches[i], queue[queued]
        found["rank"], found["places"] = 1 << 32 | one["member"], one["place"]
        waiting["key"], waiting["places"] = one["key"], one["place"]
        waiting["untried"] = nodes[_slot(nodes, one["key"])]["children"] & present
        queued += int(waiting["untried"] != 0)
    done, room = 0, len(matches) - 1
    while done < queued and max(count, queued) < room:
        parent = queue[done]
        untried = parent["untried"]
        i = heads[lowest_bit(untried)]
        parent["untried"] = untried = untried & (untried - 1)
        done += int(untried == 0)
        while True:
            one, found, waiting = active[i], matches[count], queue[queued]
            key, places = parent["key"] ^ one["key"], parent["places"] | one["place"]
            node = nodes[_slot(nodes, key)]
            hit = int(node["key"] == key) & int(node["last"] == one["key"])
            found["rank"], found["places"] = node["rank"], places
            count += hit & int(node["rank"] != NONE)
            waiting["key"], waiting["places"] = key, places
            waiting["untried"] = node["children"] & present
            queued += hit & int(waiting["untried"] != 0)
            i = one["next"]
            if i == NONE or max(count, queued) == room:
                break
    return count
