"""The chance in Rescue: an attempt may fail."""

from typing import NamedTuple

from ifdd_ros.learning.arrays import Ints, State, ints
from ifdd_ros.learning.chance import uniform
from ifdd_ros.missions.rescue import rules as rescue
from ifdd_ros.missions.rescue.rules import CHANCE, MEDIC, MEDIC_FUEL, RELAY_FUEL, WORTH, RescueRules
from ifdd_ros.settings.mission import MissionSettings


class RescueWorld(NamedTuple):
    rules: RescueRules
    crashes: Ints  # [so far]: every episode is terminal, so the run cannot count them

    @staticmethod
    def of(mission: MissionSettings) -> "RescueWorld":
        return RescueWorld(RescueRules.of(mission), ints(1))

    def begin(self, state: State, rng: Ints) -> None:
        for entry in range(len(state)):
            state[entry] = 0
        state[MEDIC_FUEL] = state[RELAY_FUEL] = self.rules.fuel

    def advance(self, state: State, action: int, rng: Ints) -> tuple[float, bool]:
        rules = self.rules
        reward = -rescue.move(rules, state, action, state)
        luck = uniform(rng)  # drawn regardless, so that two policies on one seed meet the same
        if rescue.attempts(rules, state) and luck < rules.stakes[state[MEDIC], CHANCE]:
            state[rules.flag_of[state[MEDIC]]] = 1
            reward += rules.stakes[state[MEDIC], WORTH]
        self.crashes[0] += rescue.has_crashed(state)
        return reward, rescue.is_over(state)
