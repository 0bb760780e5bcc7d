"""`ifdd-ros fly` as a user runs it, and who can reach it."""

import json
import os
import re
import subprocess
import sys

import psutil
import pytest

from ifdd_ros import settings
from ifdd_ros.nodes import access
from mavlink.field import NAMES, SITL, free_port, mission
from mavlink.stations import Fly

pytestmark = [
    pytest.mark.skipif(bool(SITL), reason="the scenarios run `fly` on a SITL"),
    pytest.mark.usefixtures("private_domain"),
]


def addresses(process):
    family = [process, *process.children(recursive=True)]
    return {one.laddr.ip for member in family for one in member.net_connections()}


def run(tmp_path, written, *words, **environment):
    config = tmp_path / "site.yaml"
    config.write_text(json.dumps(written))
    return subprocess.run(
        [sys.executable, "-m", "ifdd_ros", words[0], config, *words[1:]],
        env=os.environ | {"XDG_STATE_HOME": str(tmp_path)} | environment,
        capture_output=True,
        text=True,
        timeout=120,
    )


def test_a_confirmed_launch_two_kills_and_ctrl_c(field):
    field = field(["px4", "arducopter", "arducopter"], Fly, control={"launch": None})
    fly = field.station
    process = psutil.Process(fly.process.pid)

    def asked():
        tasks = fly.snapshot["tasks"] if fly.snapshot else ()
        return [task["aircraft"] for task in tasks if task["kind"] == "confirm"]

    field.until(asked)
    field.run(10)
    assert not any(vehicle.truth.armed for vehicle in field.vehicles)
    fly.wait_for(lambda: "http://127.0.0.1:" in fly.log.read_text())
    assert addresses(process) == {"127.0.0.1"}

    kept = field.config.read_text()
    field.config.write_text("half: [an edit")
    fly.kill_server()
    fly.kill_link()
    field.config.write_text(kept)
    field.run(3)
    field.until(lambda: fly.is_whole and asked())
    name = asked()[0]
    order = fly.order("launch", name)
    field.unhurried(lambda: order.poll() is not None)
    assert field.first_in("transit") == NAMES.index(name)

    parts = process.children()
    fly.interrupt()
    fly.wait_for(lambda: "Bringing everyone home" in fly.log.read_text())
    field.until(lambda: field.phase(NAMES.index(name)) == "ready")
    field.unhurried(lambda: fly.has_ended)
    assert fly.process.returncode == 0 and not any(part.is_running() for part in parts)
    assert not any(vehicle.truth.armed for vehicle in field.vehicles)
    [landing] = field.judge.landings
    log = fly.log.read_text()
    assert landing.metres < 2 and "Everyone is down." in log and "Traceback" not in log
    assert log.count("was killed by signal 9; restarting it") == 2


def test_three_ctrl_cs_leave_it_to_its_autopilot(field):
    field = field("arducopter", lambda config: Fly(config, "--no-console"))
    fly, index = field.station, field.first_in("on_post")
    for words in ("Bringing everyone home", "once more"):
        fly.interrupt()
        fly.wait_for(lambda: words in fly.log.read_text())  # noqa: B023
    fly.interrupt()
    fly.wait_for(lambda: fly.has_ended)
    [left] = re.findall(r"Left (.*) to the autopilot", fly.log.read_text())
    assert fly.process.returncode == 1 and NAMES[index] in left.split(", ")
    field.station = None
    field.until(lambda: index in [landing.aircraft for landing in field.judge.landings])
    fly.close()


def test_a_server_that_refuses_its_input_is_not_restarted(tmp_path):
    written = mission(f"udpin:127.0.0.1:{free_port()}")
    done = run(tmp_path, written, "fly", "--no-console", "--policy", tmp_path / "none.npz")
    assert done.returncode == 2 and done.stderr.count("none.npz") == 1


def test_with_sros_enforced_and_no_keys_nothing_starts(tmp_path):
    written = mission(f"udpin:127.0.0.1:{free_port()}")
    enforced = {"ROS_SECURITY_ENABLE": "true", "ROS_SECURITY_STRATEGY": "Enforce"}
    done = run(tmp_path, written, "onboard", *NAMES, **enforced)
    assert done.returncode == 2 and "Traceback" not in done.stderr


def test_a_node_started_by_hand_is_bound_to_loopback_too(tmp_path):
    config = tmp_path / "site.yaml"
    config.write_text(json.dumps(mission(f"udpin:127.0.0.1:{free_port()}")))
    words = [sys.executable, "-m", "ifdd_ros", "onboard", config, *NAMES]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as node:
        try:
            assert any("uav3: " in line for line in node.stderr)
            assert addresses(psutil.Process(node.pid)) == {"127.0.0.1"}
        finally:
            node.kill()


@pytest.mark.parametrize(
    ("launch", "enable", "strategy", "confined"),
    [
        (None, "", "", True),
        ("auto", "true", "Permissive", True),
        ("auto", "True", "Enforce", True),
        ("confirm", "true", "enforce", True),
        ("auto", "true", "Enforce", False),
        ("crew", "", "", False),
    ],
)
def test_only_enforced_security_opens_it(monkeypatch, launch, enable, strategy, confined):
    monkeypatch.setenv("ROS_SECURITY_ENABLE", enable)
    monkeypatch.setenv("ROS_SECURITY_STRATEGY", strategy)
    written = mission("tcp:127.0.0.1:5760")
    written["control"]["launch"] = launch
    assert access.must_confine(settings.from_dict(written)) is confined
