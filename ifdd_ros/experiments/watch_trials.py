"""One kit, trained for and scored: the unit of work in a plan."""

import dataclasses
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple

from ifdd_ros.experiments.watch_evaluate import score, usual_watches
from ifdd_ros.missions.watch.ceiling import ceiling
from ifdd_ros.missions.watch.site import Site
from ifdd_ros.missions.watch.task import describe
from ifdd_ros.policy.checkpoint import Checkpoint
from ifdd_ros.policy.watch_training import WatchTraining
from ifdd_ros.settings import Settings

_ROUGH_WATCHES = 4  # times fewer, where the effort is not full


class Trial(NamedTuple):
    settings: Settings
    effort: float = 1.0  # a share of the usual training; with 0 the stopwatch flies
    start: Checkpoint | None = None  # a policy for a kit like this one, to go on from


class Outcome(NamedTuple):
    settings: Settings
    trained: Checkpoint | None
    policy: dict[str, Any]  # as `Watches.summary` gives it
    stopwatch: dict[str, Any]

    @property
    def coverage(self) -> float:
        return float(self.policy["coverage"])


Submit = Callable[[Trial], Future[Outcome]]


def perform(trial: Trial, report: Callable[[int], None] = lambda _: None) -> Outcome:
    """At full effort this is what `train` and then `evaluate` give."""
    settings, trained, watches = trial.settings, None, usual_watches(trial.settings)
    if trial.effort < 1:
        steps = trial.effort * (settings.learner.steps or describe(settings).steps)
        learner = dataclasses.replace(settings.learner, steps=max(1, round(steps)))
        settings = dataclasses.replace(settings, learner=learner)
        watches = max(watches // _ROUGH_WATCHES, min(watches, 10))
    if trial.effort:
        training = WatchTraining(settings, trial.start)
        training.advance(training.planned_steps, report)
        trained = training.finish()
    scores = score(trained, settings, watches, report=report)
    return Outcome(trial.settings, trained, *(watched.summary() for watched in scores.values()))


def ceiling_of(settings: Settings) -> float:
    mission = settings.mission
    return ceiling(Site.of(settings), 3600 * mission.hours, mission.pack_spread)


def preview(settings: Settings) -> float:
    """The coverage, roughly and at once: the stopwatch's, which flies until a policy checks out."""
    return perform(Trial(settings, effort=0.0)).coverage
