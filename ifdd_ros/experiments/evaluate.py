"""A policy's score, in an operator's terms."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

import numpy as np

from ifdd_ros.learning.arrays import Floats, Stored
from ifdd_ros.learning.step import Behaviour
from ifdd_ros.missions.catalogue import FLYABLE, flyable
from ifdd_ros.policy import scoring
from ifdd_ros.policy.agent import AT_RANDOM, BY_RULE, GREEDY, Agent
from ifdd_ros.policy.scoring import Estimate
from ifdd_ros.settings import Settings
from ifdd_ros.settings.handover import with_handover
from ifdd_ros.settings.learner import LearnerSettings

Report = Callable[[int], None]  # told of the work just done
Progress = Callable[[int, str], AbstractContextManager[Report]]  # from the total and a label
# Each mission has some of these.
_MEANS = "net_return", "coverage", "longest_gap", "people_saved", "fuel_burnt"


@dataclass(frozen=True)
class Score:
    samples: dict[str, Floats]  # for each measure, a value an episode

    def __getitem__(self, measure: str) -> Estimate:
        return Estimate.of(self.samples[measure])

    def summary(self) -> dict[str, float | None]:
        """Means an episode, but for the lowest reserve and the crashes, which are over them all."""
        samples, flown = self.samples, "coverage" in self.samples
        summary: dict[str, float | None] = {
            "episodes": len(samples["return"]),
            "mean_return": self["return"].mean,
            "std_error": self["return"].std_error,
            "mean_steps": self["steps"].mean,
        }
        if not flown:
            return summary | {"coverage": None, "crashes": 0}
        for name in filter(samples.__contains__, _MEANS):
            summary[name], summary[f"{name}_std_error"] = self[name]
        if "people_saved" not in samples:
            summary["step_coverage"] = summary["coverage"]
        summary["lowest_reserve"] = int(samples["lowest_reserve"].min())
        return summary | {"crashes": int(samples["crashes"].sum())}


def evaluate(
    settings: Settings, policy: Stored, episodes: int, seed: int = 0, report: Report | None = None
) -> Score:
    """Score a stored policy, guarded only if it was learned so. An empty one is the rule."""
    if not policy:
        return _score(_baseline(settings), BY_RULE, episodes, seed, report)
    return _score(Agent(settings, policy), GREEDY, episodes, seed, report)


def evaluate_guard(
    settings: Settings, episodes: int, seed: int = 0, report: Report | None = None
) -> Score:
    """The guard alone: any command that it allows, at random."""
    return _score(_baseline(settings), AT_RANDOM, episodes, seed, report)


def _baseline(settings: Settings) -> Agent:
    learner = LearnerSettings(features="fixed", handover=with_handover(settings).learner.handover)
    return Agent(Settings(settings.mission, learner))


def _score(
    agent: Agent, behaviour: Behaviour, episodes: int, seed: int, report: Report | None
) -> Score:
    mission, samples = agent.settings.mission, defaultdict(list)
    aircraft = flyable(mission) if mission.name in FLYABLE else None
    for episode in scoring.fly(agent, mission, episodes, seed, "evaluation", behaviour):
        measures = {"return": episode.rewards.sum(), "steps": len(episode.rewards)}
        measures["net_return"] = episode.net_return()
        for name, value in (measures | (aircraft.tally(episode) if aircraft else {})).items():
            samples[name].append(value)
        if report:
            report(1)
    return Score({name: np.array(values, np.float64) for name, values in samples.items()})
