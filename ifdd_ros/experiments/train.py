"""Offline training, which keeps the best policy that it validated."""

import dataclasses
import time
from collections.abc import Callable

import numpy as np

from ifdd_ros.errors import InputError
from ifdd_ros.learning.loop import PENDING, TERMINALS
from ifdd_ros.learning.protocols import NONE
from ifdd_ros.policy import scoring
from ifdd_ros.policy.agent import Agent
from ifdd_ros.policy.checkpoint import Checkpoint, Validation, continuing, descend, has_diverged
from ifdd_ros.policy.scoring import Estimate
from ifdd_ros.settings import Settings
from ifdd_ros.settings.mission import PST_NAMES
from ifdd_sim.catalogue import start_run
from ifdd_sim.rescue import RescueWorld

_FIRST_VALIDATION = 625  # steps; then at each doubling, and at the end
_CHUNK_STEPS = 20_000  # between chances to show progress or to be interrupted
_WORLD = "state", "rng", "counts"


class Training:
    def __init__(self, settings: Settings, start: Checkpoint | None = None) -> None:
        self.agent = Agent(
            continuing(start, settings) if start else settings, start.learner if start else None
        )
        self.settings = settings = self.agent.settings
        self.run = start_run(settings.mission, self.agent.problem.blank, settings.learner.seed)
        self.steps = self.validation_steps = 0
        self.seconds = 0.0  # in the learning loop alone
        self._notes = descend(start)
        self._best = start.policy if start else {}
        self._best_return: float | None = None
        if start and start.world:
            self._resume_world(start)
        self._terminals_before = int(self.run.counts[TERMINALS])
        self.agent.run(self.run, 0, self.agent.exploring, learn=True)  # compile off the clock

    def _resume_world(self, start: Checkpoint) -> None:
        try:
            for name in _WORLD:
                np.copyto(getattr(self.run, name), start.world[name])
            self.agent.problem.state_of(self.run.state)
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"the stored world is damaged: {error}") from error
        if not NONE <= self.run.counts[PENDING] < self.agent.problem.actions:
            raise InputError("the stored world is damaged: its action is out of range")

    @property
    def planned_steps(self) -> int:
        steps = self.settings.learner.steps
        return self.agent.problem.steps if steps is None else steps

    @property
    def terminals(self) -> int:
        return int(self.run.counts[TERMINALS]) - self._terminals_before

    @property
    def crashes(self) -> int:
        if isinstance(self.run.world, RescueWorld):  # a sortie also ends without one
            return int(self.run.world.crashes[0])
        return self.terminals if self.settings.mission.name in PST_NAMES else 0

    @property
    def diverged(self) -> bool:
        return has_diverged(self.agent.dump(learning=False))

    def advance(self, steps: int, report: Callable[[int], None] = lambda _: None) -> None:
        agent, goal = self.agent, self.agent.steps + steps
        while agent.steps < goal:
            due = _FIRST_VALIDATION << (agent.steps // _FIRST_VALIDATION).bit_length()
            chunk = min(goal, due, agent.steps + _CHUNK_STEPS) - agent.steps
            began = time.perf_counter()
            agent.run(self.run, chunk, agent.exploring, learn=True)
            self.seconds += time.perf_counter() - began
            self.steps += chunk
            if agent.steps == due:
                self._validate()
            report(chunk)

    def _score(self, agent: Agent) -> tuple[Estimate, Estimate]:
        """The return, and the net return."""
        mission, seed = self.settings.mission, self.settings.learner.seed
        episodes = scoring.validation_episodes(mission)
        flown = scoring.totals(scoring.fly(agent, mission, episodes, seed, "validation"))
        self.validation_steps += int(flown.steps.sum())
        return Estimate.of(flown.earned), Estimate.of(flown.net)

    def _validate(self) -> None:
        agent, notes = self.agent, self._notes
        done = bool(notes.curve) and notes.curve[-1].steps == agent.steps
        if done or not self.settings.learner.keep_best or (self._best and self.diverged):
            return
        if self._best and self._best_return is None:  # resumed, perhaps under other chances
            self._best_return = self._score(Agent(self.settings, self._best))[1].mean
        shown, score = self._score(agent)
        point = Validation(agent.steps, *shown, agent.features.feature_count())
        self._notes = notes = dataclasses.replace(notes, curve=(*notes.curve[-999:], point))
        # Later weights rest on more data, so an earlier policy must win by more than luck.
        if self._best_return is None or score.mean + score.std_error >= self._best_return:
            self._best = agent.dump(learning=False)
            self._best_return = max(score.mean, self._best_return or -np.inf)
            self._notes = dataclasses.replace(notes, policy_steps=agent.steps)

    def finish(self) -> Checkpoint:
        self._validate()
        agent, notes, policy = self.agent, self._notes, self._best
        if not self.settings.learner.keep_best:
            policy = agent.dump(learning=False)
            notes = dataclasses.replace(notes, policy_steps=agent.steps)
        world = {name: getattr(self.run, name).copy() for name in _WORLD}
        notes = dataclasses.replace(notes, can_roll_back=False)
        return Checkpoint(self.settings, agent.dump(), policy, world=world, notes=notes)


def train(settings: Settings, steps: int | None = None) -> Checkpoint:
    training = Training(settings)
    training.advance(training.planned_steps if steps is None else steps)
    return training.finish()
