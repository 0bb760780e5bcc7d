"""The search for the next best action. It compiles."""

import math
from typing import NamedTuple

import numpy as np

from ifdd_ros.jit import inlined, kernel
from ifdd_ros.learning.arrays import Floats, State
from ifdd_ros.learning.protocols import NONE, Phi
from ifdd_ros.learning.values import Values, q_value


class Weighed(NamedTuple):
    """What `weigh` leaves behind of one action."""

    phi: Phi
    shares: Floats  # of each feature of `phi`
    value: Floats  # [Q]

    @staticmethod
    def of(values: Values) -> "Weighed":
        most = values.features.most_active + 1
        return Weighed(Phi.empty(most), np.zeros(most), np.zeros(1))


def weigh(
    values: Values,
    theta: Floats,
    state: State,
    action: int,
    other: int,
    left: Weighed,
    right: Weighed,
) -> int:
    """Weigh `action` against `other` or, if that is NONE, the best of the rest; give which."""
    values.phi_of_state(state, left.phi)
    values.phi_of_state(state, right.phi)
    _load(values, theta, state, action, left)
    if other == NONE:
        other = _next_best(values, theta, state, action, left.phi, right.phi)
    if other != NONE:
        _load(values, theta, state, other, right)
    return other


@kernel
def _value(values: Values, theta: Floats, state: State, action: int, phi: Phi) -> float:
    values.phi_of_action(state, action, phi)
    return q_value(theta, phi)


@inlined
def _load(values: Values, theta: Floats, state: State, action: int, result: Weighed) -> None:
    phi = result.phi
    result.value[0] = _value(values, theta, state, action, phi)
    for i in range(phi.length[0]):
        result.shares[i] = theta[phi.ids[i], phi.column[0]] * phi.values[i]


@inlined
def _next_best(
    values: Values, theta: Floats, state: State, action: int, chosen: Phi, phi: Phi
) -> int:
    """Where actions are too many to list, among those that differ in one part."""
    best, best_value = NONE, -math.inf
    for turn in range(values.task.turns):
        for i in range(values.task.options(state, action, turn, values.actions)):
            other = int(values.actions[i])
            if other != action:
                value = _value(values, theta, state, other, phi)
                if value > best_value and not _alike(chosen, phi):
                    best, best_value = other, value
    return best


@inlined
def _alike(one: Phi, other: Phi) -> bool:
    """As when two UAVs that are alike swap their commands, which is no other choice."""
    alike = one.length[0] == other.length[0] and one.column[0] == other.column[0]
    alike = alike and one.known[0] == other.known[0]
    for i in range(one.length[0] if alike else 0):
        alike = alike and one.ids[i] == other.ids[i] and one.values[i] == other.values[i]
    return bool(alike)
