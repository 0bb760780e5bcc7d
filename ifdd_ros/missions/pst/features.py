"""Initial features for interchangeable UAVs: they count UAVs, and never name one.

A role is a zone and a condition. Within a role, UAVs are ranked by fuel, so each UAV makes two
features active: that its role has a UAV of its rank, and how much fuel that UAV has to spare. The
rest count who is ready: the cameras that could be on the target in 0, 1, 2... steps, and the UAVs
that could man each relay zone on the next step. As with stock in a supply chain, those totals
explain more of the value than the count in any one zone.
"""

from typing import NamedTuple

import numpy as np

from ifdd_ros.jit import inlined
from ifdd_ros.learning.arrays import Ints, State, ints
from ifdd_ros.missions.pst.rules import (
    ABSENT,
    CAMERA,
    FUEL,
    MOTOR,
    RELAY,
    WIDTH,
    PstRules,
    spare_fuel,
)

WHOLE, NO_CAMERA, NO_MOTOR = range(3)
_CONDITIONS = 3
# Where each level of spare fuel starts. Exact fuel matters only when little is left.
_LEVELS = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 16, 24, 40, 64
_PLENTY = 3  # relays ready for one zone; more are not told apart


class Meaning(NamedTuple):
    """There is a UAV of this role and rank (0 has most fuel), with spare fuel in this range."""

    zone: int
    condition: int
    rank: int
    least_spare: int
    most_spare: int


class Readiness(NamedTuple):
    """Exactly `ready` UAVs, or more if so marked, could serve in `zone` after `steps` steps."""

    zone: int  # in the target zone, only cameras count
    steps: int
    ready: int
    or_more: bool


class Roles(NamedTuple):
    size: int
    most_active: int
    rules: PstRules
    levels: int
    first_readiness: int  # the features before this one are about roles
    level_of: Ints  # by spare fuel
    order: Ints  # scratch

    @staticmethod
    def of(rules: PstRules) -> "Roles":
        level_of = np.searchsorted(_LEVELS, np.arange(rules.fuel + 1), "right") - 1
        levels = int(level_of[-1]) + 1
        about_roles = (rules.target + 1) * _CONDITIONS * rules.uavs * (1 + levels)
        tallies = _horizon(rules) + rules.target - RELAY
        size, active = about_roles + tallies * (rules.uavs + 1), 2 * rules.uavs + tallies
        level_of = level_of.astype(np.int64)
        return Roles(size, active, rules, levels, about_roles, level_of, ints(rules.uavs))

    def encode(self, state: State, out: Ints) -> int:
        rules, count = self.rules, 0
        rank, last_role = 0, -1
        for i in range(_sort(self, state)):
            role, level = self.order[i] >> 8, 255 - (self.order[i] & 255)
            rank, last_role = (rank + 1) * int(role == last_role), role
            out[count] = (role * rules.uavs + rank) * (1 + self.levels)
            out[count + 1] = out[count] + 1 + level
            count += 2
        horizon = _horizon(rules)
        for tally in range(horizon + rules.target - RELAY):
            ready = 0
            for at in range(0, len(state), WIDTH):
                if tally < horizon:
                    ready += camera_ready(rules, state, at, tally)
                else:
                    ready = min(ready + relay_ready(state, at, RELAY + tally - horizon), _PLENTY)
            out[count] = self.first_readiness + tally * (rules.uavs + 1) + ready
            count += 1
        return count

    def meaning(self, feature: int) -> Meaning | Readiness:
        rules, horizon = self.rules, _horizon(self.rules)
        if feature >= self.first_readiness:
            tally, ready = divmod(feature - self.first_readiness, rules.uavs + 1)
            if tally < horizon:
                return Readiness(rules.target, tally, ready, False)
            return Readiness(RELAY + tally - horizon, 1, ready, ready == _PLENTY)
        ranked, detail = divmod(feature, 1 + self.levels)
        role, rank = divmod(ranked, rules.uavs)
        spares = np.flatnonzero(self.level_of == detail - 1) if detail else (0, rules.fuel)
        return Meaning(*divmod(role, _CONDITIONS), rank, int(spares[0]), int(spares[-1]))


@inlined
def _horizon(rules: PstRules) -> int:
    """Far enough to see a UAV come from base, and a step more."""
    return rules.target + 2


@inlined
def camera_ready(rules: PstRules, state: State, at: int, steps: int) -> int:
    """1 if the UAV whose entries start `at` could be on the target after `steps`, and get home."""
    zone, whole = state[at], state[at + MOTOR] & state[at + CAMERA]
    fuelled = spare_fuel(rules.target, state[at + FUEL] - steps) >= 0
    return int(whole & (zone != ABSENT) & (zone + steps >= rules.target) & fuelled)


@inlined
def relay_ready(state: State, at: int, zone: int) -> int:
    """1 if that UAV could be in the relay zone after one step, if only on its way home."""
    near, mobile = abs(state[at] - zone) <= 1, state[at + MOTOR] | (state[at] > zone)
    return int(mobile & near & (spare_fuel(zone, state[at + FUEL] - 1) >= 0))


@inlined
def _sort(roles: Roles, state: State) -> int:
    """Fill `order` with role << 8 | 255 - level for each UAV present, rising. Give their number."""
    order, present = roles.order, 0
    for at in range(0, len(state), WIDTH):
        zone = state[at]
        if zone == ABSENT:
            continue
        condition = NO_MOTOR if not state[at + MOTOR] else 1 - state[at + CAMERA]
        level = roles.level_of[max(spare_fuel(zone, state[at + FUEL]), 0)]
        key = (zone * _CONDITIONS + condition) << 8 | 255 - level
        place = present
        while place > 0 and order[place - 1] > key:
            order[place] = order[place - 1]
            place -= 1
        order[place] = key
        present += 1
    return present
