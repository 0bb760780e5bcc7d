"""A flyable mission's world, step by step from Python, with the draws of offline training."""

from collections.abc import Sequence

from ifdd_ros.learning import loop
from ifdd_ros.learning.arrays import Ints
from ifdd_ros.missions.catalogue import flyable, problem_of
from ifdd_ros.settings.learner import LearnerSettings
from ifdd_ros.settings.mission import MissionSettings
from ifdd_sim.catalogue import start_run


class Episodes:
    def __init__(self, mission: MissionSettings, seed: int) -> None:
        self._mission = flyable(mission)
        self._run = start_run(mission, problem_of(mission, LearnerSettings()).blank, seed)

    @property
    def rows(self) -> Ints:
        return self._mission.rows_of(self._run.state.copy())

    def step(self, commands: Sequence[int]) -> tuple[float, bool, bool]:
        """The reward, and whether the episode is terminal or truncated."""
        reward, end = loop.play(self._run, self._mission.action_of(commands))
        return float(reward), end == loop.TERMINAL, end == loop.TRUNCATED

    def reset(self) -> None:
        loop.restart(self._run)
