"""Random numbers whose state is a plain array, the same compiled or not and on every NumPy.

The generator is Blackman and Vigna's xoshiro128**, kept in 64-bit integers so that nothing
overflows.
"""

import hashlib

import numpy as np

from ifdd_ros.jit import inlined
from ifdd_ros.learning.arrays import Ints

_WORD = 0xFFFFFFFF


def _digest(label: str, length: int) -> bytes:
    return hashlib.shake_128(label.encode()).digest(length)


def stream(seed: int, purpose: str) -> Ints:
    """A generator's state. Each purpose gets a stream of its own from the same seed."""
    return np.frombuffer(_digest(f"{purpose}:{seed}", 16), "<u4").astype(np.int64)


def hash_keys(count: int) -> Ints:
    """Fixed 62-bit keys. A set of initial features is known by the XOR of its members' keys."""
    keys = np.frombuffer(_digest("keys", 8 * count), "<i8").astype(np.int64)
    keys &= 2**62 - 1
    return keys


@inlined
def uniform(rng: Ints) -> float:
    """The next number in [0, 1)."""
    a, b, c, d = rng[0], rng[1], rng[2], rng[3]
    scrambled = b * 5 & _WORD
    word = ((scrambled << 7 | scrambled >> 25) & _WORD) * 9 & _WORD
    c ^= a
    d ^= b
    rng[0] = a ^ d
    rng[1] = b ^ c
    rng[2] = c ^ (b << 9 & _WORD)
    rng[3] = (d << 11 | d >> 21) & _WORD
    return float(word) / 4294967296.0


@inlined
def below(rng: Ints, count: int) -> int:
    """The next whole number in [0, count)."""
    return int(uniform(rng) * count)
