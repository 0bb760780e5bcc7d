import pytest

from ifdd_ros import checkpoint, settings
from ifdd_ros.experiments.train import train


@pytest.fixture(scope="session")
def trained():
    return train(settings.load(), 20_000)


@pytest.fixture
def policy_file(trained, tmp_path):
    checkpoint.save(trained, tmp_path / "policy.npz")
    return tmp_path / "policy.npz"
