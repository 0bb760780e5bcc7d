"""The simulator node and the demo, against the real policy server."""

import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ifdd_ros import settings
from ifdd_ros.experiments.train import train
from ifdd_ros.policy import checkpoint
from ifdd_ros.settings.simulation import FAULT_KINDS

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("preset", "overrides"),
    [
        (None, ["learner.seed=3", "mission.episode_steps=150"]),
        ("paper", ["learner.seed=4", "mission.uavs=3", "mission.rules=text"]),
    ],
)
def test_the_demo_learns_over_ros_exactly_what_offline_training_learns(
    start, tmp_path, preset, overrides
):
    options = [f"--set={text}" for text in overrides] + ([f"--preset={preset}"] if preset else [])
    demo = start("demo", "--steps", 1000, "--json", "--out", tmp_path / "out", *options)
    assert demo.popen.wait(600) == 0
    result = json.loads(demo.stdout)
    assert result["steps"] == 1000 and result["missed_deadlines"] < 1000
    assert (result["crashes"] > 0) == (preset == "paper")  # so its episodes end in crashes too
    assert result["tick_p99_us"] > 0 and 0 <= result["coverage"] < 1 and result["total_reward"]

    live = checkpoint.load(result["checkpoint"]).learner
    offline = train(settings.load(None, overrides, preset), 1000).learner
    assert np.count_nonzero(offline["theta"]) > 50
    for name in live.keys() - {"counts"}:
        np.testing.assert_array_equal(live[name], offline[name], err_msg=name)


def test_the_demo_draws_the_fleet_and_sums_up_when_interrupted(tmp_path):
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "ifdd_ros", "demo", "--out", tmp_path / "out"]
    environment = os.environ | {"TERM": "xterm-256color", "COLUMNS": "100", "LINES": "30"}
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment) as demo:
        os.close(terminal)
        shown = b""
        while "▲".encode() not in shown:  # an aircraft is up
            shown += os.read(screen, 65536)
        demo.send_signal(signal.SIGINT)
        with pytest.raises(OSError):  # how a terminal ends
            while True:
                shown += os.read(screen, 65536)
    os.close(screen)
    assert demo.returncode == 0
    assert all(word in shown for word in (b"uav4", b"coverage", b"rotation rule"))
    assert checkpoint.load(tmp_path / "out/policy.npz")


def test_a_watch_is_flown_at_speed_with_no_gap_at_a_handover(start, tmp_path):
    short = [f"aircraft.{index}.endurance_minutes=12" for index in range(3)]
    short.append("ground.turnaround_minutes=1")
    options = [f"--set={text}" for text in (*short, "learner.steps=2000", "ground.packs=60")]
    out = tmp_path / "out"
    demo = start(
        "demo", ROOT / "config/site.yaml", "--minutes=20", "--json", "--out", out, *options
    )
    assert demo.popen.wait(600) == 0
    result = json.loads(demo.stdout)
    assert "Console: http://127.0.0.1:" in demo.stderr
    assert result["sorties"] >= 3 and result["swaps"] >= 1 and result["crashes"] == 0
    assert result["longest_gap_seconds"] == 0 and result["closest_approach_metres"] >= 5
    assert result["policy"]["coverage"] >= result["stopwatch"]["coverage"] - 0.01 > 0.5
    assert "is stale" not in (out / "serve.log").read_text()


def test_the_demo_leaves_a_used_folder_alone(start, tmp_path):
    (tmp_path / "policy.npz").write_text("mine")
    demo = start("demo", "--out", tmp_path)
    assert demo.popen.wait(60) == 2
    assert "is not empty" in demo.stderr
    assert (tmp_path / "policy.npz").read_text() == "mine"


def test_a_faulty_mixed_fleet_flies_fast_on_the_clock_and_only_in_its_namespace(ros, start):
    from std_msgs.msg import String

    decisions = ros.listen(String, "/sim/policy_server/decisions", latched=True)
    statuses = ros.listen(String, "/sim/simulator/status")
    kinds = enumerate(("link_loss", "nan", "takeover"), 1)
    script = [f"{{aircraft: uav{n}, kind: {kind}, step: 0.1, steps: 0.2}}" for n, kind in kinds]
    options = [
        ROOT / "config/faults.yaml",
        "--set=simulation.speed=1000",
        "--set=simulation.telemetry_hz=1",
        f"--set=simulation.script=[{', '.join(script)}]",
        "--set=simulation.operator=true",
        *(f"--set=simulation.faults.{kind}=0" for kind in FAULT_KINDS),
    ]
    server = start("serve", *options)
    ros.until(lambda: ros.node.count_subscribers("/clock"))
    simulator = start("simulate", *options)

    def flown():
        return {goal for message in decisions for goal in json.loads(message.data)["goals"]}

    def covered_steps():
        status = json.loads(statuses[-1].data)
        return status["coverage"] * status["steps"]

    ros.until(lambda: statuses and covered_steps() > 0)
    ros.until(lambda: {"refuel", "relay", "target"} <= flown())
    for fault in ("is stale", "is invalid", "the pilot or a failsafe"):
        ros.until(lambda fault=fault: fault in server.stderr)

    outside = {
        name for name, _ in ros.node.get_topic_names_and_types() if not name.startswith("/sim/")
    }
    assert outside <= {"/clock", "/rosout", "/parameter_events", "/ifdd_ros/servers"}
    assert simulator.stop() == server.stop() == 0
    assert json.loads(statuses[-1].data)["crashes"] == 0


def test_real_time_counts_its_steps_from_an_answer_and_publishes_no_clock(ros, start):
    from geometry_msgs.msg import PoseStamped
    from sensor_msgs.msg import BatteryState
    from std_msgs.msg import String

    statuses = ros.listen(String, "/sim/simulator/status")
    batteries = ros.listen(BatteryState, "/sim/uav4/battery")
    simulator = start(
        "simulate", "--set=control.step_seconds=0.5", "--set=simulation.steps=3", "--json"
    )
    ros.until(lambda: len(batteries) > 2)
    assert batteries[-1].present and batteries[-1].percentage == pytest.approx(1, abs=0.01)
    assert abs(batteries[-1].header.stamp.sec - ros.node.get_clock().now().nanoseconds * 1e-9) < 30
    assert not ros.node.count_publishers("/clock")
    ros.until(lambda: len(statuses) > 2)
    assert json.loads(statuses[-1].data)["elapsed_seconds"] == 0
    goal = ros.node.create_publisher(PoseStamped, "/sim/uav1/goal", 1)
    ros.until(lambda: goal.publish(PoseStamped()) or not simulator.running)
    assert simulator.popen.wait() == 0
    assert json.loads(simulator.stdout)["steps"] == 3
