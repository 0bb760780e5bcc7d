"""How fast the learner runs on this computer."""

import time
from collections.abc import Callable

import numpy as np

from ifdd_ros.learning import loop
from ifdd_ros.learning.protocols import NONE
from ifdd_ros.policy.agent import Agent
from ifdd_ros.settings import Settings
from ifdd_sim.catalogue import start_run

_PARTS = 10
_MOST_CALLS = 20_000
_CALL_SECONDS = 5.0


def time_learner(
    settings: Settings, steps: int, report: Callable[[int], None] = lambda _: None
) -> dict[str, float]:
    """Microseconds a step over a training run, then for single calls from Python at its end."""
    agent = Agent(settings)
    run = start_run(settings.mission, agent.problem.blank, settings.learner.seed)
    agent.run(run, 0, agent.exploring, learn=True)
    agent.compile()
    share, parts = max(steps // _PARTS, 1), []
    for _ in range(_PARTS):
        began = time.thread_time()
        agent.run(run, share, agent.exploring, learn=True)
        parts.append((time.thread_time() - began) / share * 1e6)
        report(share)
    p50, p99 = np.percentile(_time_calls(agent, run), (50, 99)) * 1e6
    return {
        "steps": share * _PARTS,
        "step_us": float(np.mean(parts)),
        "first_tenth_us": parts[0],
        "last_tenth_us": parts[-1],
        "call_p50_us": float(p50),
        "call_p99_us": float(p99),
        "features": agent.features.feature_count(),
    }


def _time_calls(agent: Agent, run: loop.Run) -> list[float]:
    """The seconds that each decide-and-learn call takes. The world's own time is left out."""
    times: list[float] = []
    action, stop = NONE, time.monotonic() + _CALL_SECONDS
    while len(times) < _MOST_CALLS and time.monotonic() < stop:
        if action == NONE:
            action = agent.step(run.state, agent.exploring)
        reward, end = loop.play(run, action)
        began = time.perf_counter()
        action = agent.step(run.state, agent.exploring, action, reward, end == loop.TERMINAL)
        times.append(time.perf_counter() - began)
        if end != loop.GOES_ON:
            loop.restart(run)
            agent.end_episode()
            action = NONE
    return times
