"""Simulated watches with learning off, and what they come to in an operator's terms."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ifdd_ros.learning.arrays import Floats, ints
from ifdd_ros.learning.chance import stream
from ifdd_ros.learning.loop import Run, restart
from ifdd_ros.learning.step import Behaviour
from ifdd_ros.missions.watch.baseline import stopwatches
from ifdd_ros.missions.watch.state import NOW
from ifdd_ros.policy.agent import BY_RULE
from ifdd_ros.policy.scoring import Estimate
from ifdd_ros.policy.watch_policy import WatchAgent
from ifdd_ros.settings import Settings
from ifdd_ros.settings.mission import MissionSettings
from ifdd_sim import watch as world
from ifdd_sim.watch import WatchWorld

BAD_NIGHT = 95  # the percentile of watches that counts as a bad one
BRIEF = MissionSettings("watch", hours=0.01)
_LONGEST_TRIAL_HOURS = 48.0  # a longer watch teaches nothing more
_CHUNK_STEPS = 100
_SORTIE_SECONDS = 0.4
# The stopwatch is tuned in rounds: the share of a trial's watches, and how many go on.
_HEATS = (0.03, 24), (0.2, 6), (1.0, 1)


@dataclass(frozen=True)
class Watches:
    settings: Settings
    tally: Floats  # a row a watch
    seconds: float  # of each

    def _by_post(self, column: int) -> Floats:
        return self.tally[:, world.POSTS + column :: world.A_POST]

    @property
    def _worths(self) -> Floats:
        return np.array([post.worth for post in self.settings.posts.values()], np.float64)

    @property
    def coverage(self) -> Floats:
        """Of each watch."""
        worths = self._worths
        return np.asarray(self._by_post(world.COVERED) @ worths / worths.sum() / self.seconds)

    @property
    def merit(self) -> Floats:
        """Coverage, less a trifle for each sortie: nobody wants twice the swaps for nothing."""
        return self.coverage - _SORTIE_SECONDS * self.tally[:, world.SORTIES] / self.seconds

    def summary(self) -> dict[str, Any]:
        """Means a watch, but for the lowest charge and the counts of harm, which are over all."""
        covered, first = self._by_post(world.COVERED), self._by_post(world.FIRST)
        # A target that nobody ever reaches has no first flight out: its whole watch is one gap.
        later = np.where(covered > 0, self._by_post(world.LONGEST), first)
        first, targets = np.where(covered > 0, first, 0.0), self._worths > 0
        longest, coverage = later[:, targets].max(axis=1), Estimate.of(self.coverage)
        means = self.tally.mean(axis=0).tolist()
        return {
            "episodes": len(self.tally),
            "watch_seconds": self.seconds,
            "coverage": coverage.mean,
            "coverage_std_error": coverage.std_error,
            "longest_gap_seconds": float(longest.mean()),
            "bad_night_gap_seconds": float(np.percentile(longest, BAD_NIGHT)),
            "first_flight_seconds": float(first[:, targets].max(axis=1).mean()),
            "gaps": means[world.GAPS],
            "sorties": means[world.SORTIES],
            "swaps": means[world.SWAPS],
            "failures": means[world.FAILURES],
            "lowest_charge": float(self.tally[:, world.LOWEST].min()),
            "under_reserve": int(self.tally[:, world.SHORT].sum()),
            "crashes": int(self.tally[:, world.DRY].sum()),
            "posts": {
                name: {
                    "worth": post.worth,
                    "coverage": float(covered[:, p].mean() / self.seconds),
                    "longest_gap_seconds": float(later[:, p].mean()),
                    "first_flight_seconds": float(first[:, p].mean()),
                }
                for p, (name, post) in enumerate(self.settings.posts.items())
            },
        }


def start_run(
    agent: WatchAgent, mission: MissionSettings, seed: int, purpose: str, watches: int = 0
) -> Run:
    """Runs for different purposes never share their luck."""
    chance = WatchWorld.of(agent.task, mission, watches)
    blank = agent.problem.blank.copy()
    run = Run(chance, int(chance.seconds), blank, stream(seed, purpose), ints(3), NOW)
    restart(run)
    return run


def fly(
    agent: WatchAgent,
    behaviour: Behaviour,
    watches: int,
    seed: int,
    purpose: str,
    mission: MissionSettings | None = None,
    report: Callable[[int], None] = lambda _: None,
) -> Watches:
    """The same seed and purpose give any policy the same packs and failures."""
    run = start_run(agent, mission or agent.settings.mission, seed, purpose, watches)
    flyer, chance, done = agent.twin(seed), run.world, 0
    assert isinstance(chance, WatchWorld)
    while done < watches:
        flyer.run(run, _CHUNK_STEPS, behaviour, False)
        before, done = done, min(int(chance.counts[world.BEGUN]) - 1, watches)
        report(done - before)
    return Watches(agent.settings, chance.tally[:watches], chance.seconds)


def trial_mission(mission: MissionSettings) -> MissionSettings:
    return dataclasses.replace(mission, hours=min(mission.hours, _LONGEST_TRIAL_HOURS))


def trial_watches(agent: WatchAgent) -> int:
    """As many as take about a thirtieth of a training run. A large fleet's luck evens out."""
    site, hours = agent.task.site, trial_mission(agent.settings.mission).hours
    choices = 3 * len(site.drain) * (1 + 3600 * hours / site.sortie)
    usual = agent.problem.steps
    steps = min(max(agent.settings.learner.steps or usual, usual / 5), usual)
    return int(min(max(steps / 30 / choices, 8), 400))


def tune_stopwatch(agent: WatchAgent) -> None:
    """Give the agent the best of the grid."""
    mission, seed = trial_mission(agent.settings.mission), agent.settings.learner.seed
    field = list(stopwatches(agent.task.site, agent.settings))
    for share, survivors in _HEATS:
        scores, watches = [], max(1, round(share * trial_watches(agent)))
        for stopwatch in field:
            agent.task.stopwatch[:] = stopwatch
            scores.append(fly(agent, BY_RULE, watches, seed, "tuning", mission).merit.mean())
        order = np.argsort(-np.round(scores, 9), kind="stable")
        field = [field[place] for place in order[:survivors]]
    agent.task.stopwatch[:] = field[0]
