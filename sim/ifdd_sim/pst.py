"""The chance in Persistent Search and Track: motors and cameras fail."""

from typing import NamedTuple

from ifdd_ros.learning.arrays import Ints, State
from ifdd_ros.learning.chance import uniform
from ifdd_ros.missions.pst import rules as pst
from ifdd_ros.missions.pst.rules import BASE, CAMERA, FUEL, LOITER, MOTOR, WIDTH, ZONE, PstRules
from ifdd_ros.settings.mission import MissionSettings


class PstWorld(NamedTuple):
    rules: PstRules
    motor_failure: float
    camera_failure: float

    @staticmethod
    def of(mission: MissionSettings) -> "PstWorld":
        rates = float(mission.motor_failure), float(mission.camera_failure)
        return PstWorld(PstRules.of(mission), *rates)

    def begin(self, state: State, rng: Ints) -> None:
        for at in range(0, len(state), WIDTH):
            state[at + ZONE], state[at + FUEL] = BASE, self.rules.fuel
            state[at + MOTOR] = state[at + CAMERA] = 1

    def advance(self, state: State, action: int, rng: Ints) -> tuple[float, bool]:
        reward = pst.move(self.rules, state, action, state)
        for at in range(0, len(state), WIDTH):
            command = action % 3
            action //= 3
            # Repairs come after failures. Both numbers are drawn regardless, so that two
            # policies on one seed meet the same luck.
            repaired = pst.repairs(self.rules, state[at + ZONE] - command + LOITER, command)
            motor_holds = uniform(rng) >= self.motor_failure
            camera_holds = uniform(rng) >= self.camera_failure
            state[at + MOTOR] &= int(motor_holds or repaired)
            state[at + CAMERA] &= int(camera_holds or repaired)
        return reward, pst.has_crashed(state)
