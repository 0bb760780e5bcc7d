"""What `serve` needs compiled, made while a policy trains."""

import contextlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from ifdd_ros import jit
from ifdd_ros.explain.explainer import Explainer
from ifdd_ros.missions.catalogue import FLYABLE
from ifdd_ros.policy.agent import Agent
from ifdd_ros.policy.dispatcher import Dispatcher
from ifdd_ros.settings import Settings


@contextlib.contextmanager
def compiling_for_flight(settings: Settings) -> Iterator[None]:
    """The loop that trains holds no lock, so this takes the other core, and shares its kernels."""
    with ThreadPoolExecutor(1, "compiling") as thread:
        done = thread.submit(_compile, settings)
        yield
        done.result()


def _compile(settings: Settings) -> None:
    if jit.ENABLED and settings.posts:
        Dispatcher(settings, retrains=False).close()
    elif jit.ENABLED and settings.mission.name in FLYABLE:
        agent = Agent(settings)
        agent.compile()
        Explainer(Agent(settings, agent.dump())).compile()  # restoring has code of its own
