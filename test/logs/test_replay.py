"""The replay command: what it learns, what it hands back, and what it refuses."""

import json

import numpy as np
import pytest

import flight_logs
from flight_logs import FLOWN, STATES, readings, rule_flight
from ifdd_ros import settings
from ifdd_ros.experiments.evaluate import evaluate
from ifdd_ros.experiments.train import train
from ifdd_ros.policy import checkpoint
from ifdd_ros.policy.online import OnlineLearner
from ifdd_ros.recording.bag_writer import BagWriter
from ifdd_ros.recording.recorder import Topic


def record(bag, site, decisions):
    bag.mkdir()
    writer = BagWriter(bag, 10**9, json.dumps(site.to_dict()))
    topic = Topic("/policy_server/decisions", "std_msgs/msg/String", "string data", True)
    writer.write([topic], [(0, i * 10**9, json.dumps(d)) for i, d in enumerate(decisions)], 0)
    writer.finish()
    return bag


def scripted():
    steps = enumerate(zip(STATES, [None, *FLOWN], strict=True))
    return [{"step": i, "state": state, "flown": flown} for i, (state, flown) in steps]


def same_learner(first, second):
    return all(np.array_equal(first.learner[key], second.learner[key]) for key in first.learner)


@pytest.fixture(scope="module")
def rule_log(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rule")
    (folder / "site.yaml").write_text("simulation: {enabled: true}")
    log = flight_logs.write_csv(folder / "log.csv", readings(rule_flight(4, 2000), 1, 150))
    return log, "--config", folder / "site.yaml"


def test_telemetry_teaches_what_the_live_pilot_learns_from_the_same_steps(cli, config, samples):
    pilot = OnlineLearner(settings.load(config), None, checks=False)
    for state, flown in zip(STATES, [None, *FLOWN], strict=True):
        pilot.decide(state, flown)
    out = config.with_name("out.npz")
    found = cli("replay", samples["ros1"], "--config", config, "--out", out)
    assert (found["transitions"], found["inferred"], found["dropped"]) == (8, 8, {})
    assert found["failure_rates"]["camera_failure"]["failures"] == 1
    assert same_learner(pilot.snapshot(), checkpoint.load(out))
    assert checkpoint.load(out).learner["theta"].any()


def test_a_log_of_the_rule_with_no_commands_gives_a_policy_that_beats_it(cli, rule_log, tmp_path):
    found = cli("replay", *rule_log, "--out", tmp_path / "out.npz")
    assert found["transitions"] == found["inferred"] == 2000
    assert found["failure_rates"]["motor_failure"]["observed"] == pytest.approx(0.05, abs=0.01)
    assert set(found["scores"]) == {"before", "log", "practised"}
    saved = checkpoint.load(tmp_path / "out.npz")
    rule, ours = (evaluate(saved.settings, p, 20, seed=9)["return"] for p in ({}, saved.policy))
    assert ours.mean > rule.mean + 3 * rule.std_error


def test_batch_learning_flies_well_on_the_log_alone(cli, rule_log, tmp_path):
    alone = ("--batch", 2, "--set", "control.rehearse=false")
    scores = cli("replay", *rule_log, *alone, "--out", tmp_path / "out.npz")["scores"]
    assert set(scores) == {"before", "log"}
    assert checkpoint.load(tmp_path / "out.npz").settings.learner.handover == 0.25  # As online.
    assert scores["log"]["mean_return"] > 0.85 * scores["before"]["mean_return"]


def test_a_worse_policy_is_never_handed_back(cli, rule_log, tmp_path):
    given = train(settings.load(rule_log[2]), 20_000)
    checkpoint.save(given, tmp_path / "given.npz")
    harmful = ("--set", "learner.alpha0=10", "--set", "control.rehearse=false")
    words = ("--policy", tmp_path / "given.npz", "--out", tmp_path / "out.npz")
    found = cli("replay", *rule_log, *harmful, *words)
    assert found["scores"]["log"]["mean_return"] < found["return_before"] == found["return_after"]
    assert not found["improved"]
    saved = checkpoint.load(tmp_path / "out.npz")
    assert np.array_equal(saved.policy["theta"], given.policy["theta"])
    assert saved.grew_from(given)


def test_the_rule_agrees_with_its_own_log_and_not_with_another(cli, rule_log, config, samples):
    for words, agrees in ((rule_log, True), ((samples["csv"], "--config", config), False)):
        rule = config.with_name("rule.npz")
        checkpoint.save(OnlineLearner(settings.load(words[2]), None, checks=False).snapshot(), rule)
        found = cli("replay", *words, "--policy", rule)["disagreements"]
        assert (found["steps"] == 0) == agrees
    first = {"time": 0, "aircraft": "uav2", "zone": "base", "fuel": 10}
    assert found["examples"][0] == first | {"flown": "loiter", "policy": "advance"}


def test_a_part_that_the_log_does_not_report_has_no_failure_rate(cli, config, samples):
    rule = config.with_name("rule.npz")
    checkpoint.save(OnlineLearner(settings.load(config), None, checks=False).snapshot(), rule)
    found = cli("replay", samples["tlog"], "--config", config, "--policy", rule)
    assert set(found["failure_rates"]) == {"motor_failure"}


def test_every_step_of_a_recording_is_used_or_dropped(cli, config, tmp_path):
    decisions = scripted()
    decisions[7] |= {"flown": None, "cut": "interrupted: uav1: its fuel is low"}
    decisions[3] = {"step": 3, "state": "garbled"}
    found = cli("inspect", record(tmp_path / "bag", settings.load(config), decisions))
    assert (found["steps"], found["transitions"], found["inferred"]) == (9, 5, 0)
    assert found["dropped"] == {
        "a gap in the log": 2,
        "interrupted: uav1: its fuel is low": 1,
        "the log ends": 1,
    }
    assert "is not a decision" in found["damage"][0]


def test_a_recording_supplies_the_seed_and_mode_that_the_file_leaves_out(cli, config, tmp_path):
    flown = settings.load(config, ["control.learning=direct", "learner.seed=7"])
    pilot = OnlineLearner(flown, None)
    for decision in scripted():
        pilot.decide(decision["state"], decision["flown"])
    bag = record(tmp_path / "bag", flown, scripted())
    cli("replay", bag, "--config", config, "--out", tmp_path / "out.npz")
    assert same_learner(pilot.snapshot(), checkpoint.load(tmp_path / "out.npz"))


def test_a_recording_of_another_mission_is_refused(cli, config, tmp_path):
    bag = record(tmp_path / "bag", settings.load(config), scripted())
    assert "not of this mission" in cli("inspect", bag, "--set", "mission.fuel=8", code=2)


def test_no_usable_step_is_an_error_that_says_why(cli, config, tmp_path):
    log = flight_logs.write_ulog(tmp_path / "log", flight_logs.of(0)[:15])
    error = cli("replay", log, "--config", config, "--out", tmp_path / "out", code=2)
    assert "no usable step" in error
    assert "uav2: not in the logs" in error
    assert not (tmp_path / "out").exists()


def test_no_input_is_overwritten(cli, config, tmp_path):
    bag = record(tmp_path / "bag", settings.load(config), scripted())
    (tmp_path / "given.npz").write_bytes(b"policy")
    (tmp_path / "alias").hardlink_to(tmp_path / "given.npz")
    inputs = [*bag.iterdir(), config, tmp_path / "alias"]
    before = [file.read_bytes() for file in inputs]
    for file in inputs:
        words = ("--config", config, "--policy", tmp_path / "given.npz", "--out", file)
        assert "never overwritten" in cli("replay", bag, *words, code=2)
    assert [file.read_bytes() for file in inputs] == before
