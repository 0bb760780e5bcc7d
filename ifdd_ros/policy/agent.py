"""A learner from Python: the compiled step and loop, and its state as plain arrays."""

import copy
import dataclasses
import mmap
import threading
import time
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ifdd_ros.errors import InputError
from ifdd_ros.jit import compiled
from ifdd_ros.learning import loop, step
from ifdd_ros.learning.arrays import State, Stored
from ifdd_ros.learning.assemble import around, assemble
from ifdd_ros.learning.loop import Run, Trace
from ifdd_ros.learning.problem import Problem
from ifdd_ros.learning.protocols import NONE, Representation
from ifdd_ros.learning.step import Behaviour
from ifdd_ros.missions.catalogue import problem_of
from ifdd_ros.settings import Settings
from ifdd_ros.settings.handover import with_handover

GREEDY = Behaviour()
BY_RULE = Behaviour(guidance=1.0)
AT_RANDOM = Behaviour(epsilon=1.0, wander=True)


def _touch(part: object) -> None:
    if isinstance(part, tuple):
        for inner in part:
            _touch(inner)
    elif isinstance(part, np.ndarray) and part.nbytes > mmap.PAGESIZE:
        part.reshape(-1).view(np.uint8)[:: mmap.PAGESIZE] |= 0


_PROGRESS = "state", "counts", "gauges", "rng"
_MOST_STEPS = 10**18
_YIELD_SECONDS = 0.05
_PLAIN_SECONDS = 0.2  # of uncompiled steps, before compiling seems worth its while


class Agent:
    """Not for two threads at once: every call uses the learner's scratch arrays."""

    def __init__(
        self, settings: Settings, stored: Stored | None = None, problem: Problem | None = None
    ) -> None:
        """`stored` is an earlier `dump`; `problem` replaces the mission that `settings` names."""
        settings = with_handover(settings)
        self.problem = problem or problem_of(settings.mission, settings.learner)
        self.learner = assemble(self.problem, settings.learner)
        # Stored with the weights, so that they keep their meaning if a default changes.
        resolved = dataclasses.replace(settings.learner, gamma=self.learner.update.gamma)
        self.settings = dataclasses.replace(settings, learner=resolved)
        guidance = self.problem.guidance if resolved.guidance is None else resolved.guidance
        self.exploring = Behaviour(float(guidance), float(resolved.epsilon))
        self._loops: dict[type, Callable[..., None]] = {}
        if stored:
            try:
                self._restore(stored)
            except (ValueError, LookupError, TypeError) as error:
                raise InputError(
                    f"the policy is damaged, or for another mission: {error}"
                ) from error

    @property
    def features(self) -> Representation:
        return self.learner.values.features

    @property
    def steps(self) -> int:
        """How many transitions it has learned from."""
        return int(self.learner.counts[step.STEPS])

    @property
    def value(self) -> float:
        """Q of the last action chosen."""
        return float(self.learner.gauges[step.VALUE])

    @cached_property
    def _step(self) -> Callable[..., int]:
        return self._compiled_step()

    def _compiled_step(self) -> Callable[..., int]:
        return compiled(step.step, self.learner, GREEDY, NONE, 0.0, 1.0, self.learner.state, False)

    def compile(self) -> None:
        """Have `step` ready, so that its first call is as quick as any other."""
        self._step = self._compiled_step()

    def defer_compiling(self) -> None:
        """Answer at once, as plain Python, and compile in the background if `step` is much used."""
        spent = 0.0

        def plain(*arguments: Any) -> int:
            nonlocal spent
            began, before = time.thread_time(), spent
            action = step.step(*arguments)
            spent += time.thread_time() - began
            if before < _PLAIN_SECONDS <= spent:
                compiling.start()
            elif compiling.is_alive():  # calls in a tight loop would starve it of the GIL
                compiling.join(_YIELD_SECONDS)
            return action

        def take_over() -> None:
            self._step = self._compiled_step()

        compiling = threading.Thread(target=take_over, name="compiling")
        self._step = plain

    def commit_memory(self) -> None:
        """Touch the whole budget now: a table's first use of a fresh page can take milliseconds."""
        _touch(self.learner)

    def step(
        self,
        state: State,
        behaviour: Behaviour = GREEDY,
        taken: int = NONE,
        reward: float = 0.0,
        terminal: bool = False,
        duration: float = 1.0,
    ) -> int:
        """Learn that `taken` led from the last state to this one, if given; choose an action."""
        blank = self.problem.blank
        state = np.ascontiguousarray(state, blank.dtype)
        if state.shape != blank.shape or not NONE <= taken < self.problem.actions:
            raise InputError(f"not a state and action of this mission: {state.tolist()}, {taken}")
        return int(self._step(self.learner, behaviour, taken, reward, duration, state, terminal))

    def end_episode(self) -> None:
        self.learner.counts[step.EPISODES] += 1

    def run(
        self, run: Run, steps: int, behaviour: Behaviour, learn: bool, trace: Trace | None = None
    ) -> None:
        """Take `steps` steps in a world, at compiled speed."""
        if trace is None:
            trace = Trace.empty(0, run.state)
        arguments = self.learner, behaviour, run, learn, steps, trace
        kind = type(run.world)  # looking the code up again would cost as much as many steps
        if kind not in self._loops:
            self._loops[kind] = compiled(loop.loop, *arguments)
        self._loops[kind](*arguments)

    def twin(self, seed: int = 0) -> "Agent":
        """An agent that shares these features and weights, and acts without disturbing this one."""
        twin, learner = copy.copy(self), self.learner
        twin.learner = around(learner.update, learner.values, learner.weights, self.problem, seed)
        return twin

    def dump(self, learning: bool = True) -> Stored:
        """A copy of the learner; without `learning`, only its features and their weights."""
        return {name: array.copy() for name, array in self._views(learning).items()}

    def _views(self, learning: bool) -> Stored:
        learner, count = self.learner, self.features.feature_count()
        views = {f"features.{k}": v for k, v in self.features.dump(learning).items()}
        views |= {"theta": learner.weights.theta[:count], "visits": learner.weights.visits[:count]}
        if learning:
            views["omega"] = learner.weights.omega[:count]
            views |= {name: getattr(learner, name) for name in _PROGRESS}
        return views

    def _restore(self, stored: Stored) -> None:
        learner, prefix = self.learner, "features."
        for name, model in self._views(True).items():  # only their lengths vary
            array = stored.get(name, model)
            if (array.dtype, array.ndim, array.shape[1:]) != (
                model.dtype,
                model.ndim,
                model.shape[1:],
            ):
                raise ValueError(f"{name} holds {array.dtype} in the shape {array.shape}")
        self.features.restore(
            {k[len(prefix) :]: v for k, v in stored.items() if k.startswith(prefix)}
        )
        for name, target in self._views(True).items():
            if name == "theta" or (name in stored and not name.startswith(prefix)):
                if stored[name].shape != target.shape:
                    raise ValueError(f"{name} has shape {stored[name].shape}, not {target.shape}")
                np.copyto(target, stored[name])
        self.problem.state_of(np.maximum(learner.state, 0))  # -1 marks a UAV that is away
        if not 0 <= self.steps <= _MOST_STEPS:
            raise ValueError(f"it counts {self.steps} steps")
        learner.counts[step.ACTION] = NONE  # φ(s, a) is not stored: the next step works it out
