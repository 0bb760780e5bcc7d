"""Algorithm 3 by bit sets, while features are few and many of them match each state.

The trie finds every match, and most are then dropped. Here one word tries 63 features of one size
at once, and words come in the order in which the algorithm takes features.
"""

from typing import NamedTuple

import numpy as np

from ifdd_ros.jit import inlined, kernel, lowest_bit, vectorised
from ifdd_ros.learning.arrays import Ints, ints
from ifdd_ros.learning.features.sets import BITS, LENGTH, MEMBERS, Sets, set_count
from ifdd_ros.learning.protocols import NONE

_MOST_CELLS = 12_000  # words × initial features; past that the trie is quicker
_FEW_ACTIVE = 4  # initial features, with which it always is
_FEATURES, _WORDS = range(2)


class Sieve(NamedTuple):
    holders: Ints  # by word and initial feature: a bit for each feature that has it as a member
    filled: Ints  # by word: the bits in use. They fill from the top, so the lowest is the newest
    ids: Ints  # by word and bit
    older: Ints  # by word: the one before it of the same size, or NONE
    newest: Ints  # by size: its last word, or NONE
    used: Ints  # [features, words]
    barred: Ints  # scratch, by initial feature: all bits if it is inactive or covered, else none

    @staticmethod
    def of(initial: int, most_active: int, capacity: int) -> "Sieve":
        """Beside a table of `capacity` features, to which it adds little memory."""
        words = min(_MOST_CELLS, 4 * capacity) // initial if most_active > _FEW_ACTIVE else 0
        columns = ints(words, initial), ints(words), ints(words, BITS), ints(words)
        return Sieve(*columns, np.full(most_active + 1, NONE, np.int64), ints(2), ints(initial))


@inlined
def holds_all(sieve: Sieve, sets: Sets) -> bool:
    """Take in any new features, and say whether there was room."""
    while sieve.used[_FEATURES] < set_count(sets) and sieve.used[_WORDS] < len(sieve.filled):
        _add(sieve, sets, sieve.used[_FEATURES])
    return bool(sieve.used[_FEATURES] == set_count(sets))


@kernel
def _add(sieve: Sieve, sets: Sets, feature: int) -> None:
    size = sets.rows[feature, LENGTH]
    word = sieve.newest[size]
    if word == NONE or sieve.filled[word] & 1:
        sieve.older[sieve.used[_WORDS]] = word
        word = sieve.newest[size] = sieve.used[_WORDS]
        sieve.used[_WORDS] += 1
    bit = (lowest_bit(sieve.filled[word]) if sieve.filled[word] else BITS) - 1
    sieve.filled[word] |= 1 << bit
    sieve.ids[word, bit] = feature
    for i in range(size):
        sieve.holders[word, sets.rows[feature, MEMBERS + i]] |= 1 << bit
    sieve.used[_FEATURES] += 1


@vectorised
def cover(sieve: Sieve, sets: Sets, members: Ints, left: int, out: Ints) -> int:
    """Cover `members[:left]` with features, largest first and newest among equals; count them."""
    holders, barred, rows, count = sieve.holders, sieve.barred, sets.rows, 0
    for member in range(len(barred)):
        barred[member] = -1
    for i in range(left):
        barred[members[i]] = 0
    for size in range(left, 0, -1):
        word = sieve.newest[size]
        while word != NONE and size <= left:
            ruled_out = 0
            for member in range(len(barred)):
                ruled_out |= holders[word, member] & barred[member]
            fitting = sieve.filled[word] & ~ruled_out
            while fitting:
                feature = out[count] = sieve.ids[word, lowest_bit(fitting)]
                count, left = count + 1, left - size
                for i in range(size):
                    barred[rows[feature, MEMBERS + i]] = -1
                    fitting &= ~holders[word, rows[feature, MEMBERS + i]]
            word = sieve.older[word]
    return count
