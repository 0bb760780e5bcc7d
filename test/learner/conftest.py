import pytest

from ifdd_ros import jit, settings
from ifdd_ros.experiments.train import train
from ifdd_ros.policy import checkpoint


@pytest.fixture(scope="session")
def trained():
    if jit.ENABLED:
        return train(settings.load(), 20_000)
    return train(settings.load(None, ["learner.keep_best=false", "learner.xi=20"]), 300)


@pytest.fixture
def policy_file(trained, tmp_path):
    checkpoint.save(trained, tmp_path / "policy.npz")
    return tmp_path / "policy.npz"
