"""The launch files under real `ros2 launch`, from a sourced workspace that holds this package."""

import shutil
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="needs ros2 launch")
CONFIG = Path(__file__).parents[2] / "config"


@pytest.fixture(scope="module")
def compiled_learner():
    """The installed copy has a cache of its own."""


@pytest.fixture
def launch(private_domain, tmp_path):
    started = []

    def launch(file, **arguments):
        words = [f"{name}:={value}" for name, value in arguments.items()]
        command = ["ros2", "launch", "--noninteractive", "ifdd_ros", f"{file}.launch.py", *words]
        started.append(psutil.Popen(command, cwd=tmp_path, stdin=subprocess.DEVNULL))
        return started[-1]

    yield launch
    for process in started:
        if process.is_running():
            for one in (*process.children(), process):
                one.kill()


def stop(process, number):
    nodes = process.children()
    process.send_signal(number)
    assert process.wait(60) == 0
    assert nodes and not any(node.is_running() for node in nodes)


def test_the_private_attribute_that_sigterm_needs_is_still_there():
    from launch.utilities import AsyncSafeSignalManager

    assert "_AsyncSafeSignalManager__current" in vars(AsyncSafeSignalManager)


@pytest.mark.parametrize(
    ("arguments", "number"),
    [
        ({"uavs": 3}, signal.SIGINT),
        ({"config": CONFIG / "docks.yaml", "speed": 20}, signal.SIGTERM),
    ],
    ids=["pst", "watch"],
)
def test_a_simulation_flies_and_a_signal_stops_every_node(ros, launch, capfd, arguments, number):
    from std_msgs.msg import String

    reports = ros.listen(String, "/sim/uav1/flight")
    process = launch("simulation", **arguments)
    ros.until(lambda: process.poll() or any('"transit"' in one.data for one in reports), 180)
    stop(process, number)
    assert "Traceback" not in (said := capfd.readouterr().out) and "process has died" not in said


def test_the_server_and_an_onboard_node_meet_and_the_node_is_restarted(ros, launch):
    from std_msgs.msg import String

    reports = ros.listen(String, "/east/uav1/flight")
    shared = {"config": CONFIG / "docks.yaml", "namespace": "east"}
    server, onboard = launch("policy_server", **shared), launch("onboard", name="uav1", **shared)
    ros.until(lambda: reports and ros.node.count_publishers("/east/uav1/order"), 180)
    (first,) = onboard.children()
    first.kill()
    ros.until(lambda: onboard.children() not in ([], [first]))
    reports.clear()
    ros.until(lambda: reports)
    stop(onboard, signal.SIGTERM)
    stop(server, signal.SIGTERM)
