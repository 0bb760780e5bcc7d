"""Episodes flown with learning off, and their returns."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ifdd_ros.agent import GREEDY, Agent
from ifdd_ros.learning.arrays import Floats
from ifdd_ros.learning.loop import GOES_ON, Trace
from ifdd_ros.learning.step import Behaviour
from ifdd_ros.settings.mission import MissionSettings
from ifdd_sim.worlds import start_run

_CHUNK_STEPS = 10_000
_VALIDATION_UAV_STEPS = 200_000


class Estimate(NamedTuple):
    mean: float
    std_error: float

    @staticmethod
    def of(samples: Floats) -> "Estimate":
        spread = float(np.std(samples, ddof=1)) if len(samples) > 1 else 0.0
        return Estimate(float(np.mean(samples)), spread / math.sqrt(len(samples)))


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
    unfinished = Trace.empty(0, run.state)
    while episodes > 0:
        chunk = Trace.empty(min(episodes * run.cap - len(unfinished.ends), _CHUNK_STEPS), run.state)
        flyer.run(run, len(chunk.ends), behaviour, False, chunk)
        if len(unfinished.ends):
            chunk = Trace(*map(np.concatenate, zip(unfinished, chunk, strict=True)))
        start = 0
        for end in np.flatnonzero(chunk.ends != GOES_ON)[:episodes] + 1:
            yield chunk.part(start, end)
            start, episodes = end, episodes - 1
        unfinished = chunk.part(start)


def returns(
    agent: Agent,
    mission: MissionSettings,
    episodes: int,
    seed: int,
    purpose: str,
    behaviour: Behaviour = GREEDY,
) -> Floats:
    """The net return of each episode."""
    flown = fly(agent, mission, episodes, seed, purpose, behaviour)
    return np.array([episode.net_return() for episode in flown])


def validation_episodes(mission: MissionSettings) -> int:
    """Enough to tell policies about 1% apart. Large fleets need fewer: their luck evens out."""
    return min(max(_VALIDATION_UAV_STEPS // (mission.uavs * mission.episode_steps), 5), 2000)
