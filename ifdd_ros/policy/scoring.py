"""Episodes flown with learning off, and their returns."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ifdd_ros.learning.arrays import Floats
from ifdd_ros.learning.loop import AGE, GOES_ON, Trace
from ifdd_ros.learning.step import Behaviour
from ifdd_ros.policy.agent import GREEDY, Agent
from ifdd_ros.settings.mission import MissionSettings
from ifdd_sim.catalogue import start_run

_CHUNK_STEPS = 10_000
_VALIDATION_UAV_STEPS = 200_000


class Estimate(NamedTuple):
    mean: float
    std_error: float

    @staticmethod
    def of(samples: Floats) -> "Estimate":
        spread = float(np.std(samples, ddof=1)) if len(samples) > 1 else 0.0
        return Estimate(float(np.mean(samples)), spread / math.sqrt(len(samples)))


class Totals(NamedTuple):
    """An entry an episode."""

    earned: Floats  # the return
    net: Floats  # the return, less tolls
    steps: Floats


def fly(
    agent: Agent,
    mission: MissionSettings,
    episodes: int,
    seed: int,
    purpose: str,
    behaviour: Behaviour = GREEDY,
) -> Iterator[Trace]:
    """Each episode's steps. The same seed and purpose give any policy the same luck."""
    flyer, run = agent.twin(seed), start_run(mission, agent.problem.blank, seed, purpose)
    pieces: list[Trace] = []  # of the episode under way
    while episodes > 0:
        most = episodes * run.cap - int(run.counts[AGE])
        chunk = Trace.empty(min(most, _CHUNK_STEPS), run.state)
        flyer.run(run, len(chunk.ends), behaviour, False, chunk)
        start = 0
        for end in np.flatnonzero(chunk.ends != GOES_ON)[:episodes] + 1:
            last = chunk.part(start, end)
            yield Trace(*map(np.concatenate, zip(*pieces, last, strict=True))) if pieces else last
            pieces, start, episodes = [], end, episodes - 1
        pieces.append(chunk.part(start))


def totals(episodes: Iterable[Trace]) -> Totals:
    rows = [(one.rewards.sum(), one.net_return(), len(one.rewards)) for one in episodes]
    return Totals(*np.array(rows).T)


def returns(
    agent: Agent,
    mission: MissionSettings,
    episodes: int,
    seed: int,
    purpose: str,
    behaviour: Behaviour = GREEDY,
) -> Floats:
    """The net return of each episode."""
    return totals(fly(agent, mission, episodes, seed, purpose, behaviour)).net


def validation_episodes(mission: MissionSettings) -> int:
    """Enough to tell policies about 1% apart. Large fleets need fewer: their luck evens out."""
    return min(max(_VALIDATION_UAV_STEPS // (mission.uavs * mission.episode_steps), 5), 2000)
