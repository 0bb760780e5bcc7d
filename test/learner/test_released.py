"""Files that version 0.1.0 made, and what that version made of them.

Never remake them: a change that breaks these tests needs a migration.
"""

import json
from pathlib import Path

import pytest

from ifdd_ros import Policy, jit, settings
from ifdd_ros.experiments.train import Training, train
from ifdd_ros.policy import checkpoint

RELEASED = Path(__file__).with_name("released")
RESULTS = json.loads((RELEASED / "results.json").read_text())


@pytest.fixture(autouse=True)
def plain(monkeypatch):
    """Each kind of policy would take seconds to compile."""
    monkeypatch.setattr(jit, "ENABLED", False)


def sums(stored):
    return [stored["theta"].sum(), (stored["theta"] ** 2).sum()]


def test_a_policy_gives_the_same_commands_and_values():
    policy = Policy.load(RELEASED / "format-1.npz")
    for rows, commands, value in json.loads((RELEASED / "format-1.json").read_text()):
        assert (list(policy.act(rows)), policy.agent.value) == (commands, pytest.approx(value))


@pytest.mark.parametrize("name", RESULTS["policies"])
def test_a_checkpoint_earns_the_same_and_goes_on_learning_the_same(cli, name):
    path, then = RELEASED / name, RESULTS["policies"][name]
    scored = cli("evaluate", path, "--episodes=2", "--set=mission.episode_steps=15")
    assert scored["mean_return"] == pytest.approx(then["mean_return"], rel=1e-12)
    stored = checkpoint.load(path)
    resumed = Training(stored.settings, stored)
    resumed.advance(20)
    assert sums(resumed.agent.dump()) == pytest.approx(then["weights"], rel=1e-12)


@pytest.mark.parametrize("name", RESULTS["missions"])
def test_a_mission_file_teaches_the_same(name):
    trained = train(settings.load(RELEASED / name, ["learner.keep_best=false"]), 20)
    assert sums(trained.learner) == pytest.approx(RESULTS["missions"][name], rel=1e-12)
