"""A trained policy, for use from Python."""

import dataclasses
import threading
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from ifdd_ros.errors import InputError
from ifdd_ros.explain.explainer import Explainer
from ifdd_ros.explain.explanation import Explanation
from ifdd_ros.learning.arrays import State, Stored
from ifdd_ros.missions.catalogue import FLYABLE, flyable
from ifdd_ros.policy import checkpoint
from ifdd_ros.policy.agent import BY_RULE, GREEDY, Agent
from ifdd_ros.policy.watch_frozen import WatchPolicy
from ifdd_ros.settings import Settings


class Policy:
    """Greedy, guarded and deterministic. It learns nothing, and threads may share it."""

    def __init__(self, settings: Settings, stored: Stored) -> None:
        """With nothing `stored`, it is the mission's rule."""
        learner = dataclasses.replace(settings.learner, guard=True, ties="fewest_moves")
        self.settings, self.stored = settings, stored
        self.agent = Agent(dataclasses.replace(settings, learner=learner), stored)
        self.behaviour = GREEDY if stored else BY_RULE
        self._mission = flyable(settings.mission) if settings.mission.name in FLYABLE else None
        self._acting = threading.Lock()

    @classmethod
    def load(cls, path: str | Path) -> "Policy | WatchPolicy":
        loaded = checkpoint.load(path)
        try:
            if loaded.settings.posts:
                return WatchPolicy(loaded)
            policy = cls(loaded.settings, loaded.policy)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        policy.agent.defer_compiling()
        return policy

    def act(self, rows: Sequence[Any] | State) -> tuple[int, ...]:
        """One command a UAV (0 retreat, 1 loiter, 2 advance) for one row a UAV.

        A row is zone, fuel, motor ok and camera ok; zone -1 marks a UAV that is not available. A
        domain without aircraft takes its flat state, and gives its action alone in the tuple.
        """
        mission = self._mission
        state = (mission or self.agent.problem).state_of(rows)
        with self._acting:
            action = self.agent.step(state, self.behaviour)
        return mission.commands_of(action) if mission else (action,)

    def explain(
        self, rows: Sequence[Any] | State, instead: Mapping[str, str] | None = None
    ) -> Explanation:
        """Why `act` gives its commands: print it, or read its fields.

        `instead`, such as {"uav2": "loiter"}, is weighed in place of the next best commands.
        """
        with self._acting:
            state = self._explainer.wording.state_of(rows)
            action = self.agent.step(state, self.behaviour)
            return self._explainer.explain(state, action, not self.stored, instead)

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self.agent)
