"""The learner on any Gymnasium environment with discrete actions."""

import itertools
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from ifdd_ros.errors import InputError
from ifdd_ros.gym.spaces import MaskedChoice, flat, is_bounded, variables_of
from ifdd_ros.learning.arrays import Floats, Stored
from ifdd_ros.learning.features.indicators import Variable
from ifdd_ros.learning.problem import Problem
from ifdd_ros.learning.protocols import NONE
from ifdd_ros.learning.step import Behaviour
from ifdd_ros.policy import checkpoint
from ifdd_ros.policy.agent import GREEDY, Agent
from ifdd_ros.policy.checkpoint import Checkpoint
from ifdd_ros.policy.scoring import Estimate
from ifdd_ros.settings import Settings
from ifdd_ros.settings.learner import LearnerSettings

DEFAULTS = LearnerSettings(
    gamma=0.99,
    steps=200_000,
    bins=10,
    decay="episode",
    alpha0=0.3,
    n0=1000,
    epsilon=0.1,
)
_SURVEY_STEPS = 2000  # of random play, to find the ranges that a space leaves open
_VALIDATIONS, _VALIDATION_EPISODES = 20, 20
_SHORTEST_PART = 2500  # steps between validations, each of which cuts an episode short
_LONGEST_EPISODE = 100_000  # for environments with no time limit


class Learner:
    """`overrides` are as for `--set`, such as "learner.bins=8"."""

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        overrides: Iterable[str] = (),
        start: Checkpoint | None = None,
    ) -> None:
        if not isinstance(env.action_space, gymnasium.spaces.Discrete):
            raise InputError(f"action space: must be Discrete, not {env.action_space}")
        self.env, self._first_action = env, int(env.action_space.start)
        self.settings = Settings(learner=start.settings.learner if start else DEFAULTS)
        self.settings = self.settings.overridden(overrides)
        self._task = MaskedChoice(np.ones(int(env.action_space.n), np.int64))
        variables = variables_of(env.observation_space, self.settings.learner.bins)
        self._ranges = start.world.get("ranges", np.zeros(0)) if start else self._survey(variables)
        if self._ranges.shape != (len(variables), 2):
            raise InputError("the checkpoint was not made for this environment")
        pairs = zip(variables, self._ranges.tolist(), strict=True)
        ranged = tuple(variable._replace(low=low, high=high) for variable, (low, high) in pairs)
        actions = len(self._task.allowed)
        self._problem = Problem(self._task, ranged, np.zeros(len(ranged)), actions, actions, 1.0, 0)
        self.agent = Agent(self.settings, start.learner if start else None, self._problem)
        self._keep(start.policy if start else self.agent.dump(learning=False))

    @classmethod
    def load(cls, path: str | Path, env: gymnasium.Env[Any, Any]) -> "Learner":
        return cls(env, start=checkpoint.load(path))

    def save(self, path: str | Path) -> None:
        world = {"ranges": self._ranges}
        checkpoint.save(Checkpoint(self.settings, self.agent.dump(), self._best, world=world), path)

    def learn(self, steps: int | None = None) -> "Learner":
        """Train, and keep the best of the policies that were validated along the way."""
        learner, agent = self.settings.learner, self.agent
        total = (learner.steps or 0) if steps is None else steps
        selects = learner.keep_best
        parts = min(max(total // _SHORTEST_PART, 1), _VALIDATIONS) if selects else 1
        best = self._validate(self._policy) if selects and agent.steps else -math.inf
        for part in range(parts):
            seed = self._seed("training", agent.steps)
            length = total * (part + 1) // parts - total * part // parts
            for _ in itertools.islice(self._play(agent, agent.exploring, seed, True), length):
                pass
            score = self._validate(agent.twin()) if selects else math.inf
            if score >= best:
                best = score
                self._keep(agent.dump(learning=False))
        return self

    def act(self, observation: Any, info: dict[str, Any] | None = None) -> int:
        """The kept policy's greedy action, among those of `info["action_mask"]` if there is one."""
        state = self._see(observation, info or {})
        return self._first_action + self._policy.step(state)

    def evaluate(self, episodes: int = 100, seed: int = 0) -> Estimate:
        """The kept policy's mean return."""
        return self._score(self._policy, episodes, self._seed("evaluation", seed))

    def _keep(self, policy: Stored) -> None:
        self._best, self._policy = policy, Agent(self.settings, policy, self._problem)

    def _seed(self, purpose: str, number: int) -> int:
        entropy = [self.settings.learner.seed, number, *purpose.encode()]
        return int(np.random.SeedSequence(entropy).generate_state(1)[0])

    def _validate(self, agent: Agent) -> float:
        return self._score(agent, _VALIDATION_EPISODES, self._seed("validation", 0)).mean

    def _score(self, agent: Agent, episodes: int, seed: int) -> Estimate:
        ended = (total for total in self._play(agent, GREEDY, seed, False) if total is not None)
        return Estimate.of(np.array(list(itertools.islice(ended, episodes))))

    def _play(
        self, agent: Agent, behaviour: Behaviour, seed: int, learn: bool
    ) -> Iterator[float | None]:
        """Yields once a step: the episode's return if that step ended it, else None."""
        for first in itertools.chain([seed], itertools.repeat(None)):
            action, total = agent.step(self._see(*self.env.reset(seed=first)), behaviour), 0.0
            for age in itertools.count(1):
                seen, earned, terminal, cut, info = self.env.step(self._first_action + action)
                state, reward = self._see(seen, info), float(earned)
                if not math.isfinite(reward):
                    raise InputError(f"the environment gave the reward {reward}")
                taken, total = action if learn else NONE, total + reward
                action = agent.step(state, behaviour, taken, reward, bool(terminal))
                if terminal or cut or age == _LONGEST_EPISODE:
                    break
                yield None
            if learn:
                agent.end_episode()
            yield total

    def _see(self, observation: Any, info: dict[str, Any]) -> Floats:
        mask = info.get("action_mask")
        self._task.allowed[:] = 1 if mask is None or not np.any(mask) else np.not_equal(mask, 0)
        state = flat(self.env.observation_space, observation)
        if not np.isfinite(state).all():
            raise InputError(f"the observation is not finite: {observation}")
        return state

    def _survey(self, variables: list[Variable]) -> Floats:
        """Each variable's range: its space's if that is finite, else what random play reaches."""
        ranges = np.array([(v.low, v.high) for v in variables], np.float64)
        open_ended = [not is_bounded(variable) for variable in variables]
        if any(open_ended):
            seed = self._seed("survey", 0)
            seen, rng = [self._see(*self.env.reset(seed=seed))], np.random.default_rng(seed)
            for _ in range(_SURVEY_STEPS):
                action = self._first_action + int(rng.choice(np.flatnonzero(self._task.allowed)))
                observation, _, terminal, cut, info = self.env.step(action)
                seen.append(self._see(observation, info))
                if terminal or cut:
                    seen.append(self._see(*self.env.reset()))
            low, high = np.min(seen, axis=0), np.max(seen, axis=0)
            ranges[open_ended] = np.stack([low, np.where(high > low, high, low + 1)], 1)[open_ended]
        return ranges
