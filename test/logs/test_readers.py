"""The readers against each format's own library, and against the counts of public logs."""

import shutil
import sqlite3
from collections import Counter
from types import SimpleNamespace

import pytest
from pymavlink import mavutil
from pyulog import ULog
from rosbags.highlevel import AnyReader

import flight_logs
from ifdd_ros.logs.reading import find_logs, messages


def read(path, **options):
    (log,) = find_logs(path, **options)
    return log, list(messages(log))


@pytest.mark.parametrize(
    ("name", "topic", "count", "total"),
    [
        ("px4_humble_bag/flight_data", "/fmu/out/vehicle_local_position", 5817, 7094),
        ("cubs2/cub_stabilize_2025_11_13.mcap", "/cub1/pose", 19703, 21258),
        *((f"rosbag2/{kind}/talker", "/topic", 10, 20) for kind in ("mcap", "sqlite3")),
        *((f"rosbag2/{kind}/wbag", "AAA", 804, 6074) for kind in ("mcap", "sqlite3")),
        ("ros1/example.bag", "/tf", 2688, 8647),
        ("uavlogviewer/vtol.tlog", "LOCAL_POSITION_NED", 807, 23894),
        ("pyulog/sample_log_small.ulg", "vehicle_local_position", 636, 14604),
        ("dronekit/log171.bin", "GPS", 1199, 91530),
    ],
)
def test_public_logs_give_their_counts(cli, public_logs, name, topic, count, total):
    found = cli("inspect", public_logs / name)
    assert (found["topics"][topic], found["messages"], found["damaged"]) == (count, total, False)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("pyulog", ["no valid position in the 636", "74% to 74%", "100% to 100%"]),
        ("uavlogviewer", ["no valid battery in the 796"]),
        ("dronekit", ["16.54 V to 14.94 V and no percentage"]),
        ("px4_humble_bag", ["no battery found", "pass --msgs"]),
        ("cubs2", ["east -8.5 to 21.9, north -11.2 to 7.0 m"]),
    ],
)
def test_public_logs_say_what_they_lack(cli, public_logs, name, words):
    notes = " ".join(cli("inspect", public_logs / name)["notes"])
    assert [phrase for phrase in words if phrase not in notes] == []


def test_an_empty_bag_is_not_damaged(cli, public_logs):
    found = cli("inspect", public_logs / "rosbag2/sqlite3/empty_bag")
    assert (found["messages"], found["damaged"]) == (0, False)


@pytest.mark.parametrize("name", ["ros1/example.bag", "cubs2/cub_stabilize_2025_11_13.mcap"])
def test_bags_match_rosbags_byte_for_byte(public_logs, name):
    with AnyReader([public_logs / name]) as reader:
        theirs = [(time, c.topic, bytes(data)) for c, time, data in reader.messages()]
    assert sorted((t, c.name, data) for t, c, data in read(public_logs / name)[1]) == sorted(theirs)


def test_decoded_readings_match_rosbags(samples):
    with AnyReader([samples["mcap"].parent]) as reader:
        theirs = [reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()]

    def same(mine, other):
        if isinstance(mine, tuple):
            return repr(list(mine)) == repr(other)
        if isinstance(mine, SimpleNamespace):
            return all(same(value, getattr(other, key)) for key, value in vars(mine).items())
        return mine == pytest.approx(other, nan_ok=True)

    ours = [channel.decode(data) for _, channel, data in read(samples["mcap"])[1]]
    assert {type(message) for message in ours} == {SimpleNamespace}
    assert all(same(*pair) for pair in zip(ours[::7], theirs[::7], strict=True))


def check_against_pyulog(path):
    _, found = read(path)
    for data in ULog(str(path)).data_list:
        mine = [m for m in found if (m[1].name, m[1].instance) == (data.name, data.multi_id)]
        assert [time // 1000 for time, _, _ in mine] == data.data["timestamp"].tolist()
        last = mine[-1][1].decode(mine[-1][2])
        for field in (name for name in data.data if name.isidentifier()):
            assert getattr(last, field) == pytest.approx(data.data[field][-1], nan_ok=True)


def fields_of(message):
    fields = message.to_dict() if hasattr(message, "to_dict") else vars(message)
    return {key: value for key, value in fields.items() if key != "mavpackettype"}


def check_against_pymavlink(path):
    link, counts, last = mavutil.mavlink_connection(str(path), dialect="all"), Counter(), {}
    while message := link.recv_msg():
        counts[message.get_type()] += 1
        last[message.get_type()] = message
    link.close()
    log, found = read(path)
    assert Counter(channel.name for _, channel, _ in found) == counts
    for name in {"GPS", "GLOBAL_POSITION_INT"} & last.keys():
        time, channel, payload = [m for m in found if m[1].name == name][-1]
        assert pytest.approx(fields_of(channel.decode(payload))) == fields_of(last[name])
        assert (time + log.shift) / 1e9 == pytest.approx(last[name]._timestamp, abs=0.2)


def test_autopilot_logs_match_their_libraries(samples, tmp_path):
    check_against_pyulog(samples["ulog"])
    check_against_pymavlink(
        shutil.copy(samples["tlog"], tmp_path / "a.tlog") and tmp_path / "a.tlog"
    )
    check_against_pymavlink(
        shutil.copy(samples["dataflash"], tmp_path / "a.bin") and tmp_path / "a.bin"
    )


def test_public_autopilot_logs_match_their_libraries(public_logs):
    check_against_pyulog(public_logs / "pyulog/sample_log_small.ulg")
    check_against_pymavlink(public_logs / "uavlogviewer/vtol.tlog")
    check_against_pymavlink(public_logs / "dronekit/log171.bin")


def test_a_bag_without_definitions_takes_them_from_msg_files(cli, tmp_path, config):
    bag = flight_logs.write_bag(tmp_path / "bag", storage="SQLITE3")
    with sqlite3.connect(flight_logs.file_of(bag)) as database:
        database.execute("DROP TABLE message_definitions")
        database.execute("UPDATE topics SET type = 'acme/msg/Where' WHERE name LIKE '%pose'")
    database.close()
    assert "holds Where.msg" in cli("inspect", bag, "--config", config, code=2)
    folder = tmp_path / "src/acme/msg"
    folder.mkdir(parents=True)
    (folder / "Where.msg").write_bytes(b"std_msgs/Header header\r\nPlace pose  # ours\r\n")
    (folder / "Place.msg").write_text("geometry_msgs/Point position\nfloat64[4] turn\n")
    found = cli("inspect", bag, "--config", config, "--msgs", tmp_path / "src")
    assert found["transitions"] == 8


def test_a_log_is_found_once_whatever_links_lead_to_it(samples, tmp_path):
    (tmp_path / "monday").mkdir()
    shutil.copy(samples["tlog"], tmp_path / "monday")
    (tmp_path / "newest").symlink_to("monday")
    (tmp_path / "monday/up").symlink_to("..")
    assert [log.path for log in find_logs(tmp_path)] == [tmp_path / "monday/tlog"]


def test_split_files_are_read_in_the_order_of_their_numbers(tmp_path):
    flight, folder = list(flight_logs.readings()), tmp_path / "split"
    folder.mkdir()
    for index in range(12):
        part = flight_logs.write_bag(tmp_path / f"part{index}", flight[index * 2 : index * 2 + 2])
        flight_logs.file_of(part).rename(folder / f"split_{index}.mcap")
    times = [time for time, _, _ in read(folder)[1]]
    assert len(times) == 72
    assert times == sorted(times)
    (folder / "split_4.mcap").unlink()
    assert "1 of its numbered files are missing" in read(folder)[0].damage


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"PK\3\4 a workbook", "save it as CSV"),
        (b"Dear diary,\n", "not a log that we know"),
        (b"x" * 200_000, "a line is over"),
    ],
)
def test_other_files_are_refused_with_the_cause(cli, tmp_path, content, cause):
    (tmp_path / "flight.mcap").write_bytes(content)
    assert cause in cli("inspect", tmp_path / "flight.mcap", code=2)
