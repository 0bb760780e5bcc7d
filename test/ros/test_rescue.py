"""Rescue through the real nodes, and back out of their recording."""

import json

import numpy as np
import pytest

from ifdd_ros.experiments.train import train
from ifdd_ros.policy import checkpoint
from rescue_flights import rescue


def answer(process):
    assert process.popen.wait(600) == 0
    return json.loads(process.stdout)


def test_the_demo_and_a_replay_of_it_learn_exactly_what_offline_training_learns(start, tmp_path):
    offline = train(rescue("learner.keep_best=false"), 500).learner
    out = tmp_path / "out"
    demo = answer(start("demo", "--set=mission.name=rescue", "--steps=500", "--json", "--out", out))
    assert (demo["steps"], demo["crashes"]) == (500, 0)
    assert np.count_nonzero(offline["theta"]) > 50
    np.testing.assert_array_equal(
        checkpoint.load(demo["checkpoint"]).learner["theta"], offline["theta"]
    )

    pytest.importorskip("rosbags")
    (bag,) = (out / "recording").iterdir()
    options = "--set=control.rehearse=false", "--json", "--out", tmp_path / "again.npz"
    replay = start("replay", bag, *options)
    readings = answer(start("inspect", bag, "--from-telemetry", "--json"))
    for log in (answer(replay), readings):
        assert (log["transitions"], log["total_reward"]) == (500, demo["total_reward"])
        assert log["people_saved"] == round(demo["coverage"] * 19 * 50) > 100
    again = checkpoint.load(tmp_path / "again.npz").learner
    np.testing.assert_array_equal(again["theta"], offline["theta"])


def test_in_continuous_flight_the_status_topic_steers_the_sortie(ros, start):
    from std_msgs.msg import String

    heard = ros.listen(String, "/sim/policy_server/decisions", latched=True)
    people = "mission.people=[{node: 2, count: 1}, {node: 5, count: 3}]"
    given = "mission.name=rescue", people, "simulation.speed=500", "simulation.telemetry_hz=0.5"
    given += ("control.recording=null",)
    options = ["--simulated", *(f"--set={text}" for text in given)]
    start("serve", *options)
    start("simulate", *options)

    def home_with_everyone():
        states = [json.loads(message.data)["state"] for message in heard]
        return any(m[0] == r[0] == 0 and two[2] and five[2] for m, r, two, five in states)

    ros.until(home_with_everyone)
