"""PST as the learner sees it."""

from typing import NamedTuple

from ifdd_ros.jit import inlined
from ifdd_ros.learning.arrays import Ints, State, ints
from ifdd_ros.learning.features.indicators import Variable
from ifdd_ros.learning.problem import Problem
from ifdd_ros.missions.pst import rules as pst
from ifdd_ros.missions.pst.baseline import Rotation, rotate
from ifdd_ros.missions.pst.features import Roles
from ifdd_ros.missions.pst.rules import LOITER, WIDTH, PstRules
from ifdd_ros.settings.learner import LearnerSettings
from ifdd_ros.settings.mission import MissionSettings

_MOST_LISTED = 4  # past this many UAVs, they choose in turn rather than from all 3ⁿ actions


class PstTask(NamedTuple):
    rules: PstRules
    guard: bool
    turns: int  # 1, or one a UAV
    rotation: Rotation
    handover: float  # the share of a step for which a post stands empty while UAVs change places

    def options(self, state: State, incumbent: int, turn: int, out: Ints) -> int:
        if self.turns == 1:
            return _all_actions(self, state, out)
        if _has_earlier_twin(state, incumbent, turn):
            return 0
        commands, place = pst.allowed(self.rules, state, turn, self.guard), 3**turn
        others = incumbent - incumbent // place % 3 * place
        count = 0
        for command in range(3):
            out[count] = others + command * place
            count += commands >> command & 1
        return count

    def effort(self, state: State, action: int) -> int:
        moves = 0
        for _ in range(self.rules.uavs):
            moves += int(action % 3 != LOITER)
            action //= 3
        return moves

    def suggest(self, state: State) -> int:
        return rotate(self.rules, self.rotation, state)

    def foresee(self, state: State, action: int, after: State) -> float:
        return pst.move(self.rules, state, action, after)

    def toll(self, state: State, action: int) -> float:
        if self.handover == 0:
            return 0.0
        return self.handover * self.rules.cover_reward * pst.lapsing(self.rules, state, action)

    def promise(self, after: State) -> float:
        return self.rules.cover_reward * pst.watching(self.rules, after, -1)


def describe(mission: MissionSettings, learner: LearnerSettings) -> Problem:
    rules, uavs = PstRules.of(mission), mission.uavs
    listed = uavs <= _MOST_LISTED or not learner.afterstates
    turns = 1 if listed else uavs
    variables: list[Variable] = []
    for uav in range(1, uavs + 1):
        variables.append(Variable.discrete(f"uav{uav} zone", rules.target + 1))
        variables.append(Variable.discrete(f"uav{uav} fuel", rules.fuel + 1))
        variables += Variable.flag(f"uav{uav} motor"), Variable.flag(f"uav{uav} camera")
    cameras = min(mission.cameras, uavs - mission.relays)
    aloft = cameras + mission.relays
    # In steps. A small fleet must plan its reliefs far ahead. A large one has spares, and a longer
    # view would only add noise.
    horizon = (20 if uavs <= _MOST_LISTED else 10) * (rules.target + 1) / 4
    return Problem(
        task=PstTask(rules, learner.guard, turns, Rotation.of(rules), learner.handover or 0.0),
        variables=tuple(variables),
        blank=ints(WIDTH * uavs),
        actions=3**uavs,
        options=3**uavs if listed else 3,
        gamma=round(1 - 1 / horizon, 4),
        steps=1_000_000 if uavs <= _MOST_LISTED else 200_000,
        guidance=0.1 if mission.relays > 1 else 0.0,  # chance seldom mans a long line
        foreseeable=True,
        symmetric=Roles.of(rules),
        best_reward=max(cameras * rules.cover_reward - aloft * rules.fuel_cost, 0.0),
    )


@inlined
def _all_actions(task: PstTask, state: State, out: Ints) -> int:
    """In rising order."""
    out[0], count, place = 0, 1, 1
    for uav in range(task.rules.uavs):
        commands = pst.allowed(task.rules, state, uav, task.guard)
        end = total = count * ((commands & 1) + (commands >> 1 & 1) + (commands >> 2))
        for command in range(2, -1, -1):
            if commands >> command & 1:
                end -= count
                for i in range(count):
                    out[end + i] = out[i] + command * place
        count, place = total, 3 * place
    return count


@inlined
def _has_earlier_twin(state: State, action: int, uav: int) -> bool:
    """Whether an earlier UAV, alike in state and command, has had the same choice already."""
    own = action // 3**uav % 3
    for other in range(uav):
        alike = action % 3 == own
        action //= 3
        for entry in range(WIDTH):
            alike = alike and state[WIDTH * other + entry] == state[WIDTH * uav + entry]
        if alike:
            return True
    return False
