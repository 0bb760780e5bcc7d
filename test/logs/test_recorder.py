"""The recorder, with real ROS message classes, read back by other people's readers."""

import os
import resource
import shutil
import signal
import time

import pytest
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader

from ifdd_ros.logs.reading import find_logs, messages
from ifdd_ros.recording import bag_writer, budget, recorder
from ifdd_ros.recording.definitions import definition_of
from ifdd_ros.recording.recorder import Recorder, Topic

serialize = pytest.importorskip("rclpy.serialization").serialize_message
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue  # noqa: E402
from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor  # noqa: E402
from sensor_msgs.msg import BatteryState, NavSatFix  # noqa: E402
from std_msgs.msg import String  # noqa: E402

PATIENCE = 600  # Seconds: only against a hang, however busy the machine is.


@pytest.fixture(autouse=True)
def patient_close(monkeypatch):
    monkeypatch.setattr(recorder, "CLOSE_SECONDS", PATIENCE)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def count(path):
    return sum(1 for log in find_logs(path) for _ in messages(log))


def test_rosbags_and_mcap_decode_a_recording(tmp_path):
    status = DiagnosticStatus(level=b"\2", name="motor", values=[KeyValue(key="a", value="b")])
    sent = {
        "/battery": BatteryState(percentage=0.5, cell_voltage=[4.0, 3.5], present=True),
        "/health": DiagnosticArray(status=[status]),
        "/fix": NavSatFix(position_covariance=[2.0] * 9),
        "/bounded": ParameterDescriptor(floating_point_range=[FloatingPointRange(step=0.25)]),
    }
    writer = Recorder(tmp_path, 10, {"mission": {"uavs": 3}})
    for index, (name, message) in enumerate(sent.items()):
        writer.write(writer.add_topic(name, type(message)), index, serialize(message))
    writer.write(writer.add_topic("/decisions", String), 9, "zurück")
    writer.close()
    assert writer.status.ok
    with AnyReader([writer.bag]) as reader:
        got = {c.topic: reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()}
    assert got["/battery"].cell_voltage.tolist() == [4.0, 3.5]
    assert (got["/health"].status[0].level, got["/health"].status[0].values[0].value) == (2, "b")
    assert got["/fix"].position_covariance.tolist() == [2.0] * 9
    assert got["/bounded"].floating_point_range[0].step == 0.25
    assert got["/decisions"].data == "zurück"
    with next(writer.bag.glob("*.mcap")).open("rb") as stream:
        reader = make_reader(stream, validate_crcs=True)
        assert reader.get_summary().statistics.message_count == 5
        assert next(reader.iter_metadata()).metadata == {"settings": '{"mission": {"uavs": 3}}'}


def test_messages_reach_the_disk_without_closing(tmp_path):
    writer = Recorder(tmp_path, 10, {})
    channel = writer.add_topic("/a", String)
    for index in range(100):
        writer.write(channel, index, "text")
    until(lambda: list(writer.bag.glob("*.mcap")) and count(writer.bag) == 100)
    os.kill(writer._writer.pid, signal.SIGKILL)  # The power is cut.
    until(lambda: writer.write(channel, 100, "more") or not writer.status.ok)
    writer.close()
    (log,) = find_logs(writer.bag)
    assert len(list(messages(log))) == 100
    assert "cut short" in log.damage[0]


def test_a_disk_that_refuses_writes_only_stops_the_recording(tmp_path):
    writer = Recorder(tmp_path, 100, {})
    resource.prlimit(writer._writer.pid, resource.RLIMIT_FSIZE, (50_000, 50_000))
    channel = writer.add_topic("/a", String)
    writer.write(channel, 0, "text")
    until(lambda: list(writer.bag.glob("*.mcap")) and count(writer.bag))
    until(lambda: writer.write(channel, 1, os.urandom(2000).hex()) or not writer.status.ok)
    writer.close()
    assert "not recording" in writer.status.message
    assert count(writer.bag) > 0


@pytest.mark.parametrize("missing", [False, True])
def test_a_recorder_that_cannot_start_says_why(tmp_path, monkeypatch, missing):
    (tmp_path / "file").touch()
    if missing:
        monkeypatch.setattr(recorder, "find_spec", lambda _: None)
    writer = Recorder(tmp_path / "file", 10, {})
    writer.write(writer.add_topic("/a", String), 1, "text")
    writer.close()
    assert not writer.status.ok
    assert ("pip install mcap" if missing else "File exists") in writer.status.message


TOPICS = [Topic(f"/t{i}", "std_msgs/msg/String", definition_of(String), bool(i)) for i in (0, 1)]


def fill(bag, size, batches):
    bag.mkdir()
    writer = bag_writer.BagWriter(bag, size, "{}")
    writer.write(TOPICS, (), 0)
    for index in range(batches):
        status = writer.write((), [(0, index, os.urandom(3000)), (1, index, "decision")], 0)
    writer.finish()
    return status


def test_the_budget_covers_the_folder_and_keeps_decisions_longest(cli, tmp_path):
    (tmp_path / "earlier").write_bytes(bytes(100_000))
    status = fill(tmp_path / "bag", 300_000, 200)
    assert "budget of 0.3 MB" in status.message
    assert 270_000 < sum(f.stat().st_size for f in tmp_path.rglob("*") if f.is_file()) <= 300_000
    found = cli("inspect", tmp_path / "bag")
    assert not found["damaged"]
    assert found["topics"]["/t1"] > 1.5 * found["topics"]["/t0"]
    assert found["messages"] + status.dropped == 400


def test_a_nearly_full_disk_is_left_for_checkpoints(tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "SPARE_DISK_BYTES", 2 * shutil.disk_usage(tmp_path).total)
    assert "nearly full" in fill(tmp_path / "bag", 10**9, 2).message
    assert list((tmp_path / "bag").iterdir()) == []


def test_a_long_recording_is_split(tmp_path, monkeypatch):
    monkeypatch.setattr(bag_writer, "FLUSHES_PER_FILE", 4)
    fill(tmp_path / "bag", 10**9, 10)
    assert len(list((tmp_path / "bag").glob("*.mcap"))) == 4
    with AnyReader([tmp_path / "bag"]) as reader:
        assert sum(1 for _ in reader.messages()) == reader.message_count == 20


def test_the_bags_time_goes_on_when_a_simulated_clock_restarts(tmp_path):
    writer = Recorder(tmp_path, 10, {"control": {"step_seconds": 10}})
    channel = writer.add_topic("/a", String)
    for seconds in (0, 10, 20, 0, 10):
        writer.write(channel, seconds * 10**9, "text")
    writer.close()
    assert [time / 1e9 for time, _, _ in messages(find_logs(writer.bag)[0])] == [0, 10, 20, 60, 70]


def test_only_its_owner_may_read_a_recording_and_a_spent_budget_is_seen_beforehand(tmp_path):
    folder = tmp_path / "new" / "bags"
    assert not budget.shortage(folder, 1)
    recorder = Recorder(folder, 1, {})
    recorder.write(recorder.add_topic("/text", String), 1, "text")
    recorder.close()
    assert [p.stat().st_mode & 0o077 for p in folder.rglob("*")] == [0, 0, 0]
    (folder / "old").write_bytes(bytes(900_000))
    assert "move old recordings away" in budget.shortage(folder, 1)
