"""Training for a watch. What it keeps must beat the stopwatch, or the stopwatch flies."""

import dataclasses
import time
from collections.abc import Callable

from ifdd_ros.learning.arrays import Floats, Stored
from ifdd_ros.missions.watch.site import Site
from ifdd_ros.policy import improver, watch_scoring
from ifdd_ros.policy.agent import BY_RULE, GREEDY
from ifdd_ros.policy.checkpoint import Checkpoint, Validation, continuing, descend, has_diverged
from ifdd_ros.policy.scoring import Estimate
from ifdd_ros.policy.watch_policy import STOPWATCH, WatchAgent, same_shape
from ifdd_ros.settings import Settings

_VALIDATIONS = 10  # in a run of the default length
_SAMPLES = 25  # of the weights, averaged for each validation
_FINALISTS = 3
# Where the stopwatch hands over without a gap, a policy that does not must gain this much coverage.
_SEAMLESS = 0.005
STANDARD_ERRORS = 2.0  # by which a policy must beat the stopwatch


class WatchTraining:
    def __init__(
        self, settings: Settings, start: Checkpoint | None = None, site: Site | None = None
    ) -> None:
        """It goes on from `start` if that was for the same posts and kinds of aircraft."""
        if start:
            settings = continuing(start, settings)
        stored = start if start and same_shape(start.settings, settings) else None
        self.agent = WatchAgent(
            settings, site or Site.of(settings), stored.learner if stored else None
        )
        self.settings, self.steps, self.seconds = self.agent.settings, 0, 0.0
        self._mission = watch_scoring.trial_mission(settings.mission)
        self._notes = dataclasses.replace(descend(start), can_roll_back=False)
        watch_scoring.tune_stopwatch(self.agent)
        seed = settings.learner.seed
        self._run = watch_scoring.start_run(
            self.agent, self._mission, seed, f"training {self.agent.steps}"
        )
        self._samples: list[Floats] = []
        self._finalists: list[tuple[float, int, Stored]] = []  # coverage, steps, weights
        if stored and stored.policy:
            self._enter(stored.policy)

    @property
    def planned_steps(self) -> int:
        steps = self.settings.learner.steps
        return self.agent.problem.steps if steps is None else steps

    def advance(self, steps: int, report: Callable[[int], None] = lambda _: None) -> None:
        agent, goal = self.agent, self.steps + steps
        every = max(1, max(self.planned_steps, steps) // _VALIDATIONS // _SAMPLES)
        while self.steps < goal:
            chunk, began = min(every, goal - self.steps), time.perf_counter()
            agent.run(self._run, chunk, agent.exploring, learn=True)
            self.seconds += time.perf_counter() - began
            self.steps += chunk
            self._samples.append(
                agent.learner.weights.theta[: agent.features.feature_count()].copy()
            )
            if len(self._samples) == _SAMPLES:
                self._validate()
            report(chunk)

    def _validate(self) -> None:
        """The mean of the recent weights, in which the luck of single steps cancels out."""
        stored = self.agent.dump(learning=False)
        if self._samples:
            stored["theta"][:] = 0.0
        for theta in self._samples:  # a feature that was not yet found had no weight
            stored["theta"][: len(theta)] += theta / len(self._samples)
        self._samples = []
        if not has_diverged(stored):
            score = self._enter(stored)
            point = Validation(self.agent.steps, *score, len(stored["theta"]))
            self._notes = dataclasses.replace(self._notes, curve=(*self._notes.curve[-999:], point))

    def _enter(self, stored: Stored) -> Estimate:
        score = Estimate.of(self._fly(stored, "validation").merit)
        entries = [(score.mean, self.agent.steps, stored), *self._finalists]
        self._finalists = sorted(entries, key=lambda entry: -entry[0])[:_FINALISTS]
        return score

    def _fly(
        self, stored: Stored, purpose: str, share: int = 1, fails: bool = True
    ) -> watch_scoring.Watches:
        agent, behaviour = (self.agent.flying(stored), GREEDY) if stored else (self.agent, BY_RULE)
        mission = self._mission
        if not fails:
            mission = dataclasses.replace(mission, hours_between_failures=1e9)
        watches, seed = share * watch_scoring.trial_watches(agent), self.settings.learner.seed
        return watch_scoring.fly(agent, behaviour, watches, seed, purpose, mission)

    def _winner(self) -> tuple[int, Stored]:
        seamless = self._is_seamless({})

        def handicap(stored: Stored) -> float:
            return _SEAMLESS if seamless and not self._is_seamless(stored) else 0.0

        def merit(entry: tuple[float, int, Stored]) -> float:
            heat = float(self._fly(entry[2], "heat").merit.mean())
            return (entry[0] + heat) / 2 - handicap(entry[2])

        if not self._finalists:
            return 0, {}
        _, steps, best = max(self._finalists, key=merit)
        ours, theirs = (self._fly(stored, "final", 2).merit for stored in (best, {}))
        gain = Estimate.of(ours - theirs - handicap(best))
        return (steps, best) if gain.mean > STANDARD_ERRORS * gain.std_error else (0, {})

    def _is_seamless(self, stored: Stored) -> bool:
        """Whether it leaves no gap as long as nothing fails."""
        return not self._fly(stored, "calm", fails=False).summary()["longest_gap_seconds"]

    def finish(self) -> Checkpoint:
        if self._samples or not self._finalists:
            self._validate()
        steps, policy = self._winner()
        notes = dataclasses.replace(self._notes, policy_steps=steps)
        world = {STOPWATCH: self.agent.task.stopwatch.copy()}
        return Checkpoint(self.settings, self.agent.dump(), policy, world=world, notes=notes)


def train(
    settings: Settings,
    steps: int | None = None,
    start: Checkpoint | None = None,
    site: Site | None = None,
) -> Checkpoint:
    training = WatchTraining(settings, start, site)
    training.advance(training.planned_steps if steps is None else steps)
    return training.finish()


if __name__ == "__main__":
    improver.answer(lambda asked: train(asked.settings, start=asked))
