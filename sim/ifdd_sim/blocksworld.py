"""The chance in BlocksWorld: a block that is moved may be dropped."""

from typing import NamedTuple

from ifdd_ros.learning.arrays import Ints, State
from ifdd_ros.learning.chance import uniform
from ifdd_ros.missions.blocksworld import BLOCKS, clear_blocks, places_for, tower_height
from ifdd_ros.settings.mission import MissionSettings

_STEP_REWARD, _TOWER_REWARD = -0.001, 1.0


class BlocksWorld(NamedTuple):
    drop: float = 0.3

    @staticmethod
    def of(mission: MissionSettings) -> "BlocksWorld":
        return BlocksWorld()

    def begin(self, state: State, rng: Ints) -> None:
        for block in range(BLOCKS):
            state[block] = block

    def advance(self, state: State, action: int, rng: Ints) -> tuple[float, bool]:
        """A move that is not allowed changes nothing."""
        block, place = divmod(action, BLOCKS)
        dropped, clear = uniform(rng) < self.drop, clear_blocks(state)
        if clear >> block & 1 and places_for(state, clear, block) >> place & 1:
            state[block] = block if dropped else place
        built = tower_height(state) == BLOCKS
        return _TOWER_REWARD if built else _STEP_REWARD, built
