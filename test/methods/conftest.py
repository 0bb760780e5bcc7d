import pytest

from ifdd_ros import jit, settings
from ifdd_ros.policy.agent import Agent
from ifdd_sim.catalogue import start_run


@pytest.fixture
def plain(monkeypatch):
    """Run the kernels as plain Python: each pairing would take seconds to compile."""
    monkeypatch.setattr(jit, "ENABLED", False)


@pytest.fixture
def trained():
    """An agent and its world after some steps, with the paper's algorithm unless told otherwise."""

    def train(domain, steps, preset="paper", **learner):
        overrides = [f"learner.{key}={value}" for key, value in learner.items()]
        loaded = settings.load(None, [f"mission.name={domain}", *overrides], preset)
        agent = Agent(loaded)
        run = start_run(loaded.mission, agent.problem.blank, loaded.learner.seed)
        agent.run(run, steps, agent.exploring, learn=True)
        return agent, run

    return train
