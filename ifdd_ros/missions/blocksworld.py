"""BlocksWorld as the learner sees it.

Entry i of a state names what block i rests on, and i itself means the table. The action
`BLOCKS * a + b` puts a on b, or on the table if they are the same.
"""

from typing import NamedTuple

from ifdd_ros.jit import inlined
from ifdd_ros.learning.arrays import Ints, State, ints
from ifdd_ros.learning.features.indicators import Variable
from ifdd_ros.learning.problem import Problem
from ifdd_ros.settings.learner import LearnerSettings
from ifdd_ros.settings.mission import MissionSettings

BLOCKS = 6


class BlocksTask(NamedTuple):
    turns: int = 1

    def options(self, state: State, incumbent: int, turn: int, out: Ints) -> int:
        clear, count = clear_blocks(state), 0
        for block in range(BLOCKS):
            if clear >> block & 1:
                places = places_for(state, clear, block)
                for place in range(BLOCKS):
                    out[count] = BLOCKS * block + place
                    count += places >> place & 1
        return count

    def effort(self, state: State, action: int) -> int:
        return 0

    def suggest(self, state: State) -> int:
        """Clear the finished part of the tower and the next block, then stack that."""
        block = min(tower_height(state), BLOCKS - 1)
        below = max(block - 1, 0)
        for needed in (below, block):
            top = _top_of_pile(state, needed)
            if top != needed:
                return BLOCKS * top + top
        return BLOCKS * block + below


def describe(mission: MissionSettings, learner: LearnerSettings) -> Problem:
    variables = tuple(Variable.discrete(f"under block {i}", BLOCKS) for i in range(BLOCKS))
    moves = BLOCKS * BLOCKS
    return Problem(
        BlocksTask(), variables, ints(BLOCKS), moves, options=moves, gamma=1.0, steps=200_000
    )


@inlined
def clear_blocks(state: State) -> int:
    """A bit for each block with nothing on it."""
    clear = (1 << BLOCKS) - 1
    for block in range(BLOCKS):
        clear &= ~(int(state[block] != block) << state[block])
    return clear


@inlined
def places_for(state: State, clear: int, block: int) -> int:
    """A bit for each place where a clear block may go. Table to table is no move."""
    return clear & ~(int(state[block] == block) << block)


@inlined
def tower_height(state: State) -> int:
    """How many blocks, from the bottom, are where the goal wants them."""
    height = 0
    while height < BLOCKS and state[height] == max(height - 1, 0):
        height += 1
    return height


@inlined
def _top_of_pile(state: State, block: int) -> int:
    for _ in range(BLOCKS):
        for other in range(BLOCKS):
            if state[other] == block:
                block = other
    return block
