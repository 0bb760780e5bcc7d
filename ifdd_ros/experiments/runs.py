"""Many independent runs, on this computer's cores or a Dask cluster, kept as they finish."""

import contextlib
import dataclasses
import functools
import hashlib
import json
import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ifdd_ros import files
from ifdd_ros.experiments.pool import pool_for
from ifdd_ros.experiments.train import Training
from ifdd_ros.policy import scoring
from ifdd_ros.policy.agent import Agent
from ifdd_ros.settings import Settings

JOURNAL = "runs.jsonl"


class Point(NamedTuple):
    """A policy's score after some learning."""

    steps: int
    mean_return: float
    mean_steps: float  # of an episode
    features: int
    terminals: int  # episodes that ended before their cap, while learning


Curve = list[Point]


@dataclass(frozen=True)
class Job:
    """One run. It depends on nothing else: not on the place, the order or other runs."""

    settings: Settings
    points: int  # scores, evenly spaced over the run
    episodes: int  # for each score

    def seeded(self, seed: int) -> "Job":
        learner = dataclasses.replace(self.settings.learner, seed=seed)
        return dataclasses.replace(self, settings=Settings(self.settings.mission, learner))

    def described(self) -> dict[str, Any]:
        mission, learner = dataclasses.asdict(self.settings.mission), vars(self.settings.learner)
        return {
            "mission": mission,
            "learner": learner,
            "points": self.points,
            "episodes": self.episodes,
        }

    @functools.cached_property
    def key(self) -> str:
        return hashlib.sha256(json.dumps(self.described(), sort_keys=True).encode()).hexdigest()


def perform(job: Job, report: Callable[[int], None] = lambda _: None) -> Curve:
    """Train, and at each point score the policy that `train` would have saved."""
    training, curve = Training(job.settings), []
    settings, total = training.settings, training.planned_steps
    for point in range(1, job.points + 1):
        training.advance(total * point // job.points - training.steps, report)
        agent = training.agent
        if settings.learner.keep_best:
            agent = Agent(settings, training.finish().policy)
        luck = settings.learner.seed, f"score {point}"
        flown = scoring.totals(scoring.fly(agent, settings.mission, job.episodes, *luck))
        means = float(flown.earned.mean()), float(flown.steps.mean())
        curve.append(
            Point(training.steps, *means, agent.features.feature_count(), training.terminals)
        )
    return curve


class Runner:
    """Performs the jobs that the journal in `folder` does not hold yet."""

    def __init__(self, folder: Path, workers: int | None = None, scheduler: str | None = None):
        files.require_room(folder / JOURNAL)
        folder.mkdir(parents=True, exist_ok=True)
        self._journal, self._workers, self._scheduler = folder / JOURNAL, workers, scheduler
        self._done = dict(_read(self._journal))
        self.performed = 0

    def curves(
        self, jobs: Sequence[Job], report: Callable[[int], None] = lambda _: None
    ) -> list[Curve]:
        """In the order of `jobs`."""
        missing = {job.key: job for job in jobs if job.key not in self._done}
        report(len(jobs) - len(missing))
        if missing:
            with (
                pool_for(perform, self._workers, self._scheduler) as submit,
                self._journal.open("a", encoding="utf-8") as file,
            ):
                pending = {submit(job): job for job in missing.values()}
                for future in as_completed(pending):
                    job, curve = pending[future], future.result()
                    entry = {"key": job.key, **job.described(), "curve": curve}
                    # The newline comes first, to end a line that a crash cut short.
                    print("\n" + json.dumps(entry), end="", file=file, flush=True)
                    self._done[job.key] = curve
                    self.performed += 1
                    report(1)
        return [self._done[job.key] for job in jobs]


def _read(journal: Path) -> Iterator[tuple[str, Curve]]:
    for line in journal.read_bytes().splitlines() if journal.exists() else []:
        with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
            entry = json.loads(line)  # if it is damaged, that run is done again
            curve = [Point(*point) for point in entry["curve"]]
            if len(curve) == entry["points"] and all(math.isfinite(sum(row)) for row in curve):
                yield str(entry["key"]), curve
