import json

import pytest

from ifdd_ros import jit
from ifdd_ros.policy import checkpoint
from ifdd_ros.policy.watch_training import train
from watch_sites import named


@pytest.fixture(scope="session")
def two_fires():
    if not jit.ENABLED:
        pytest.skip("too many steps for plain Python")
    return train(named("two-fires", "learner.steps=20000"))


@pytest.fixture
def two_fires_file(two_fires, tmp_path):
    checkpoint.save(two_fires, tmp_path / "policy.npz")
    return tmp_path / "policy.npz"


@pytest.fixture
def written(tmp_path):
    def write(content):
        (tmp_path / "site.yaml").write_text(json.dumps(content))
        return tmp_path / "site.yaml"

    return write
