"""Nobody on another computer can reach a node that arms, unless SROS 2 lets them."""

import os
import subprocess
import sys

import psutil
import pytest

from ifdd_ros import settings
from ifdd_ros.nodes import access

MISSION = """
mission: {name: watch}
posts: {gate: {position: [200, 0, 30]}}
aircraft: [{name: one, pad: [0, 0, 0], endurance_minutes: 25}]
"""
ENFORCED = {"ROS_SECURITY_ENABLE": "true", "ROS_SECURITY_STRATEGY": "Enforce"}
PARAMETER = ["--ros-args", "-p", "name:=one"]  # which takes a node to read
# What a user's shell may hold, each of which would add a socket or a peer.
OPEN = {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
    "ROS_LOCALHOST_ONLY": "1",
    "ROS_STATIC_PEERS": "127.0.0.1",
    "FASTDDS_BUILTIN_TRANSPORTS": "LARGE_DATA",
}


@pytest.fixture(scope="module")
def compiled_learner():
    """No onboard node needs it."""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "site.yaml").write_text(MISSION)
    return tmp_path / "site.yaml"


@pytest.mark.parametrize(
    ("launch", "shell", "words", "confined"),
    [("auto", {}, PARAMETER, True), ("confirm", OPEN, [], True), ("crew", {}, PARAMETER, False)],
)
def test_one_that_arms_listens_on_loopback_alone_and_is_heard_there(
    ros, start, path, launch, shell, words, confined
):
    from std_msgs.msg import String

    reports = ros.listen(String, "/one/flight")
    node = start(
        "onboard", path, "one", "--set", f"control.launch={launch}", *words, env=os.environ | shell
    )
    ros.until(lambda: reports)
    sockets = psutil.Process(node.popen.pid).net_connections()
    assert sockets and ({one.laddr.ip for one in sockets} == {"127.0.0.1"}) is confined
    assert (access.CONFINED in node.stderr) is confined


@pytest.mark.parametrize(
    ("overrides", "shell", "confined"),
    [
        ([], {}, False),
        (["aircraft.0.stack=mavlink", "aircraft.0.connection=tcp:127.0.0.1:5760"], {}, True),
        (["control.launch=auto"], ENFORCED, False),
        (["control.launch=auto"], ENFORCED | {"ROS_SECURITY_STRATEGY": "Permissive"}, True),
        (["control.launch=auto"], ENFORCED | {"ROS_SECURITY_STRATEGY": "enforce"}, True),
        (["control.launch=auto"], ENFORCED | {"ROS_SECURITY_ENABLE": "True"}, True),
        (["control.launch=auto"], {"ROS_SECURITY_STRATEGY": "Enforce"}, True),
    ],
)
def test_only_enforced_security_opens_it(monkeypatch, path, overrides, shell, confined):
    for name, value in shell.items():
        monkeypatch.setenv(name, value)
    assert access.must_confine(settings.load(path, overrides)) is confined


def test_with_security_enforced_and_no_keys_it_does_not_start(start, path, tmp_path):
    shell = os.environ | ENFORCED | {"ROS_SECURITY_KEYSTORE": str(tmp_path)}
    node = start("onboard", path, "one", "--set", "control.launch=auto", env=shell)
    assert node.popen.wait(60) == 2
    assert "ROS did not start" in node.stderr and "Traceback" not in node.stderr


def test_it_does_not_start_if_the_profile_has_not_taken(path):
    code = (
        "from ifdd_ros.nodes import access; from ifdd_ros.cli.main import main; "
        "access.bind_to_loopback = lambda: None; "
        f"exit(main(['onboard', {str(path)!r}, 'one', '--set', 'control.launch=auto']))"
    )
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert ran.returncode == 2 and "ROS listens on 0.0.0.0" in ran.stderr
