"""The server with no ROS: what it tells, the orders that it takes, and files of version 0.1.0."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from fault_missions import Rig
from fleet_rig import watch
from ifdd_ros import settings
from ifdd_ros.policy import checkpoint
from ifdd_ros.policy.improver import Improver
from ifdd_ros.policy.watch_training import train
from ifdd_ros.server import storage
from server_rig import Served

RELEASED = Path(__file__).with_name("released")
SIMULATED = "simulation.enabled=true", "control.recording=", "control.lockstep=false"
SAVED_AS = {
    "rescue": "rescue-fb7c27b5.npz",
    "large": "pst-a9b0d473.npz",
    "psm": "psm-bd93e64c.npz",
    "simulation": "pst-2cb0deba.npz",
}


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    return tmp_path / "ifdd_ros"


def test_a_released_site_resumes_from_its_released_checkpoint(home):
    home.mkdir()
    saved = Path(shutil.copy(RELEASED / "pst-98c3b8d9.npz", home))
    real = settings.load(RELEASED / "site.yaml", ["control.recording="])
    with closing(Served(real, tick=2)) as rig:
        assert rig.server.learner.status().steps == 300
        rig.fly(800, lambda: rig.fleet.snapshot().progress.covered)
        assert rig.world.truth.coverage.covered["target"] and rig.fleet.tally.learned
    assert checkpoint.load(saved).learner["theta"].size >= 460
    assert [path.name for path in home.glob("*.npz")] == [saved.name]


@pytest.mark.parametrize("name", [*SAVED_AS, "faults"])
def test_each_released_mission_file_flies_and_keeps_its_checkpoints_name(name):
    loaded = settings.load(RELEASED / f"{name}.yaml", SIMULATED)
    assert name == "faults" or storage.checkpoint_path(loaded, "/").name == SAVED_AS[name]
    rig = Rig(loaded, tick=loaded.control.step_seconds / 150)
    assert rig.fly(loaded.control.step_seconds, lambda: not rig.all_down).world.truth.sorties


@pytest.fixture
def rig():
    control = {"recording": None, "learning": "off"}
    with closing(Served(settings.from_dict(watch(control=control)))) as rig:
        yield rig.fly(3)


def test_a_sound_start_raises_no_alarm_and_diagnostics_give_coverage_by_the_clock(rig):
    fleet = rig.fly(97).reports["fleet"]
    assert (fleet.level, fleet.message, rig.fleet.alarms.all) == (0, "flying", ())
    assert fleet.values["coverage"] == pytest.approx(rig.world.truth.coverage.share, abs=0.03)
    rig.server.broadcast.publish(active=True)
    outlook = rig.last("snapshot")["outlook"]
    ((began, arrived),) = outlook["gaps"]["gate"]
    assert began == outlook["began"] and 30 < arrived < 60
    assert outlook["forecast"]["posts"]["gate"][-1][1] >= 3600


def test_an_alarm_stays_until_it_has_ended_and_been_acknowledged(rig):
    rig.replaced["uav3/battery"] = None
    (alarm,) = rig.fly(5).fleet.alarms.all
    assert (alarm.subject, alarm.active) == ("uav3", True)
    rig.replaced.clear()
    assert [one.active for one in rig.fly(5).fleet.alarms.all] == [False]
    assert rig.fleet.order("acknowledge", str(alarm.id)).accepted and not rig.fleet.alarms.all


@pytest.mark.parametrize(
    "text",
    ["", "home", "[]", '{"order": 1}', "[" * 4000, json.dumps({"order": "home", "x": "x" * 5000})],
)
def test_an_order_that_cannot_be_read_is_named_and_does_nothing(rig, text):
    rig.server.hear_order(text)
    assert "cannot be read" in rig.last("events")["text"] and rig.fleet.desk.standing == "fly"


def test_an_order_for_another_server_or_on_an_old_picture_is_refused(rig):
    rig.server.broadcast.publish(active=True)
    shown = rig.last("snapshot")
    for envelope, standing in (
        ({"server": "earlier"}, "fly"),
        ({"server": shown["server"], "seen": shown["sequence"] - 1}, "fly"),
        ({"server": shown["server"], "seen": shown["sequence"]}, "home"),
    ):
        rig.server.hear_order(json.dumps({"order": "home"} | envelope))
        assert rig.fleet.desk.standing == standing


@pytest.mark.bulk
def test_the_stopwatch_flies_a_changed_site_until_a_policy_for_it_has_been_trained(monkeypatch):
    # On a thread, since the trainer's own process gives way to every other test.
    monkeypatch.setattr(Improver, "check", lambda _, asked: train(asked.settings, start=asked))
    quick = {"control": {"recording": None}, "learner": {"steps": 2000}}
    content = watch(**quick)
    content["mission"]["hours"] = 0.5
    with closing(Served(settings.from_dict(content))) as rig:
        assert rig.fly(5).fleet.order("post", "east", position=[100, 300, 30]).accepted
        dispatcher = rig.fleet.mission.decider.dispatcher
        assert rig.fly(10).fleet.tally.source == "stopwatch"
        assert "training" in dispatcher.status().check
        dispatcher._command._retraining.pending.result(600)
        rig.fly(10)
        assert "the stopwatch at step" in dispatcher.status().check
        assert list(dispatcher.checkpoint().settings.posts) == ["gate", "east"]
        assert all(rig.fly(80).fleet.coverage.covered.values())
