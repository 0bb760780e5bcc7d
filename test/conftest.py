import itertools
import json
import os
import shutil
import tempfile

import pytest

from ifdd_ros import jit
from ifdd_ros.cli.main import main

_DOMAINS_A_WORKER = 25  # ROS domains above 100 reach into the system's own ports
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_FIRST_DOMAIN = 1 + _WORKER * _DOMAINS_A_WORKER % 100
_spare_domains = itertools.cycle(range(_FIRST_DOMAIN + 1, _FIRST_DOMAIN + _DOMAINS_A_WORKER))


def pytest_configure(config):
    """No test finds another worker's nodes, another computer's, or the user's own ROS files."""
    home = tempfile.mkdtemp(prefix="ros-home-")
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))
    os.environ.update(
        ROS_DOMAIN_ID=str(_FIRST_DOMAIN), ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_HOME=home
    )
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)


def pytest_runtest_setup(item):
    if item.get_closest_marker("bulk") and not jit.ENABLED:
        pytest.skip("too many steps for plain Python")


@pytest.fixture
def private_domain(monkeypatch, tmp_path):
    """A ROS domain and a ROS home in which the tests just before have left nothing."""
    pytest.importorskip("rclpy")
    monkeypatch.setenv("ROS_DOMAIN_ID", str(next(_spare_domains)))
    monkeypatch.setenv("ROS_HOME", str(tmp_path / "ros"))
    monkeypatch.setenv("ROS_PYTHON_CHECK_FIELDS", "1")


@pytest.fixture
def cli(capsys):
    """Runs a command. Gives its JSON object, or its one line of error."""

    def run(*words, code=0):
        capsys.readouterr()
        status = main([*map(str, words), "--json"])
        out, error = capsys.readouterr()
        assert code is None or status == code, error
        assert status == 0 or (status == 2 and len(error.splitlines()) == 1)
        return error if status else json.loads(out)

    return run
