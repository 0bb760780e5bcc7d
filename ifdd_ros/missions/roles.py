"""Initial features for a fleet of interchangeable UAVs: they count UAVs by role."""

from typing import NamedTuple

import numpy as np

from ifdd_ros.learning.arrays import Ints, State, ints
from ifdd_ros.missions.pst import ABSENT, CAMERA, FUEL, MOTOR, WIDTH, PstRules, spare_fuel

WHOLE, NO_CAMERA, NO_MOTOR = range(3)
CONDITIONS = 3


class Roles(NamedTuple):
    size: int
    most_active: int
    uavs: int
    levels: int
    level_of: Ints  # by spare fuel
    order: Ints  # scratch
    mode: int

    @staticmethod
    def of(
        rules: PstRules, mode=0, edges=(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 16, 24, 40, 64)
    ) -> "Roles":
        level_of = np.searchsorted(edges, np.arange(rules.fuel + 1), "right").astype(np.int64)
        levels = int(level_of[-1]) + 1
        roles = (rules.target + 1) * CONDITIONS
        size = roles * rules.uavs * (levels + 4)
        return Roles(size, 6 * rules.uavs, rules.uavs, levels, level_of, ints(rules.uavs), mode)

    def encode(self, state: State, out: Ints) -> int:
        order, present = self.order, 0
        for at in range(0, len(state), WIDTH):
            zone = state[at]
            if zone == ABSENT:
                continue
            condition = NO_MOTOR if not state[at + MOTOR] else 1 - state[at + CAMERA]
            level = self.level_of[max(spare_fuel(zone, state[at + FUEL]), 0)]
            key = (zone * CONDITIONS + condition) << 8 | 255 - level
            place = present
            while place > 0 and order[place - 1] > key:
                order[place] = order[place - 1]
                place -= 1
            order[place] = key
            present += 1
        count, rank, zrank = 0, 0, 0
        for i in range(present):
            role, level = order[i] >> 8, 255 - (order[i] & 255)
            rank = rank + 1 if i > 0 and order[i - 1] >> 8 == role else 0
            zrank = zrank + 1 if i > 0 and (order[i - 1] >> 8) // 3 == role // 3 else 0
            first = (role * self.uavs + rank) * (self.levels + 4)
            out[count] = first
            count += 1
            if not self.mode & 8:
                out[count] = first + 4 + level
                count += 1
            if self.mode & 1:
                out[count] = (role // 3 * 3 * self.uavs + zrank) * (self.levels + 4) + 1
                count += 1
            if self.mode & 2 and level < 2:
                out[count] = first + 2
                count += 1
            if self.mode & 4 and level < 4:
                out[count] = first + 3
                count += 1
        return count
