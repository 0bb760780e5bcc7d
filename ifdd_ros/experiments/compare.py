"""A policy beside the stopwatch, or the mission's rule and the guard alone, with the same luck."""

import dataclasses
from contextlib import suppress

from ifdd_ros.errors import InputError
from ifdd_ros.experiments.evaluate import Progress, Score, evaluate, evaluate_guard
from ifdd_ros.experiments.train import Training
from ifdd_ros.experiments.watch_evaluate import score
from ifdd_ros.missions.catalogue import problem_of
from ifdd_ros.policy import checkpoint
from ifdd_ros.policy.checkpoint import Checkpoint
from ifdd_ros.policy.watch_policy import same_shape, same_watch
from ifdd_ros.policy.watch_scoring import Watches
from ifdd_ros.policy.watch_training import WatchTraining
from ifdd_ros.settings import Settings


def compare(
    stored: Checkpoint, settings: Settings, episodes: int, seed: int, progress: Progress
) -> dict[str, Score]:
    """Scores under `settings`, for `policy`, `retrained`, `rule` and `guard`.

    If the settings are not those stored, a policy is retrained for them, and the stored one takes
    part only if it can still fly the mission.
    """
    entries = {}
    with suppress(InputError):
        entries["policy"] = checkpoint.continuing(stored, settings), stored.policy
    if (settings.mission, settings.learner) != (stored.settings.mission, stored.settings.learner):
        training = Training(_unresolved(stored, settings))
        with progress(training.planned_steps, "training for these settings") as report:
            training.advance(training.planned_steps, report)
        entries["retrained"] = training.settings, training.finish().policy
    entries["rule"] = settings, {}
    with progress((len(entries) + 1) * episodes, "comparing") as report:
        scores = {name: evaluate(*entry, episodes, seed, report) for name, entry in entries.items()}
        return scores | {"guard": evaluate_guard(settings, episodes, seed, report)}


def compare_watch(
    stored: Checkpoint, settings: Settings, watches: int, seed: int, progress: Progress
) -> dict[str, Watches]:
    """As `compare`, for `policy`, `retrained` and `stopwatch`."""
    old, entries, scores = stored.settings, {}, {}
    if old.posts and same_shape(old, settings):
        entries["policy"] = stored, settings
    if not (entries and same_watch(old, settings) and old.learner == settings.learner):
        if settings.learner.gamma == old.learner.gamma:  # it follows from the endurances
            settings = _without_gamma(settings)
        training = WatchTraining(settings)
        with progress(training.planned_steps, "training for these settings") as report:
            training.advance(training.planned_steps, report)
        entries["retrained"] = training.finish(), settings
    with progress(2 * len(entries) * watches, "comparing") as report:
        for name, entry in entries.items():
            scores[name], stopwatch = score(*entry, watches, seed, report).values()
    return scores | {"stopwatch": stopwatch}


def _without_gamma(settings: Settings) -> Settings:
    return dataclasses.replace(settings, learner=dataclasses.replace(settings.learner, gamma=None))


def _unresolved(stored: Checkpoint, settings: Settings) -> Settings:
    """A discount that followed from the old mission must follow from the new one."""
    old = stored.settings
    if settings.learner.gamma != problem_of(old.mission, old.learner).gamma:
        return settings
    return _without_gamma(settings)
