"""Our domains as Gymnasium environments."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from ifdd_ros import settings
from ifdd_ros.errors import InputError
from ifdd_ros.learning.arrays import Ints, State, ints
from ifdd_ros.learning.loop import TERMINAL, TRUNCATED, play
from ifdd_ros.learning.protocols import NONE
from ifdd_ros.missions.catalogue import problem_of
from ifdd_sim.catalogue import start_run

_MOST_ACTIONS = 3**7  # the mask lists them all


class MissionEnv(gymnasium.Env[State, int]):
    """An observation is the mission's flat state.

    `info["action_mask"]` marks the legal actions. Any other is replaced by the legal one with the
    fewest moves.
    """

    def __init__(
        self,
        name: str = "pst",
        config: str | Path | None = None,
        overrides: Iterable[str] = (),
        guard: bool = False,
    ) -> None:
        """With `guard`, the mask also rules out what the mission's guard would."""
        fixed = f"mission.name={name}", f"learner.guard={guard}", "learner.afterstates=false"
        loaded = settings.load(config, [*overrides, *fixed])
        if 3**loaded.mission.uavs > _MOST_ACTIONS:
            raise InputError(f"mission.uavs: an environment has at most {_MOST_ACTIONS} actions")
        self.mission, self._problem = loaded.mission, problem_of(loaded.mission, loaded.learner)
        self._run = start_run(self.mission, self._problem.blank, 0)
        self._listed = ints(self._problem.options + 1)
        self._mask = np.zeros(self._problem.actions, np.int8)
        variables = self._problem.variables
        self._low, self._high = np.array([(v.low, v.high) for v in variables], np.float64).T
        self._discrete = self._problem.blank.dtype.kind == "i"
        self.action_space = spaces.Discrete(self._problem.actions)  # type: ignore[assignment]
        self.observation_space = (
            spaces.MultiDiscrete([v.bins for v in variables])
            if self._discrete
            else spaces.Box(self._low, self._high, dtype=np.float64)
        )
        self._info()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[State, dict[str, Any]]:
        super().reset(seed=seed)
        luck = int(self.np_random.integers(2**62))
        self._run = start_run(self.mission, self._problem.blank, luck)
        return self._observe(), self._info()

    def step(self, action: int) -> tuple[State, float, bool, bool, dict[str, Any]]:
        if not self.action_space.contains(action):
            raise InputError(f"{action!r} is not an action from 0 to {self._problem.actions - 1}")
        if not self._mask[action]:
            task, state = self._problem.task, self._run.state
            allowed = np.flatnonzero(self._mask).tolist()
            action = min(allowed, key=lambda other: task.effort(state, other))
        reward, end = play(self._run, int(action))
        return self._observe(), float(reward), end == TERMINAL, end == TRUNCATED, self._info()

    def _observe(self) -> State:
        state = self._run.state  # a pendulum that has fallen lies beyond its range
        return state.copy() if self._discrete else np.clip(state, self._low, self._high)

    def action_masks(self) -> Ints:
        """The last `info["action_mask"]`, by the name under which sb3-contrib looks for it."""
        return self._mask.copy()

    def _info(self) -> dict[str, Any]:
        state: Any = self._run.state.tolist()  # uncompiled kernels index a list faster
        count = self._problem.task.options(state, NONE, 0, self._listed)
        self._mask[:] = 0
        self._mask[self._listed[:count]] = 1
        return {"action_mask": self.action_masks()}
