"""Every log format through `inspect` and `replay`, beside its library's plain reading loop.

Figures are the CPU time and peak memory of whole processes, the least of a few runs. Names on the
line pick formats, `views` for `report` and `explain`, or `watch`; a path times that log. `--huge`
runs an MCAP bag of 1 and 10 million messages instead.
"""

import argparse
import itertools
import json
import os
import random
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "test"))

WATCH = Path(__file__).parents[1] / "config" / "site.yaml"
UAVS, STEP = 4, 150
SMALL, LARGE = 30_000, 300_000  # Messages; a CSV row counts as four.
SITE = f"""
mission: {{uavs: {UAVS}}}
control: {{step_seconds: {STEP}}}
zones:
  base:   {{position: [0, 0, 0], radius: 10, latitude: 47.0, longitude: 8.0}}
  refuel: {{position: [50, 0, 0], radius: 10}}
  relay:  {{position: [400, 0, 40], radius: 25}}
  target: {{position: [800, 0, 40], radius: 25}}
aircraft: [{", ".join(f"{{name: uav{uav + 1}, origin: [0, 0, 0]}}" for uav in range(UAVS))}]
"""
ROSBAGS = """
from rosbags.highlevel import AnyReader
with AnyReader([path]) as reader:
    for connection, _, data in reader.messages():
        reader.deserialize(data, connection.msgtype)
"""
PYMAVLINK = """
from pymavlink import mavutil
link = mavutil.mavlink_connection(str(path))
while link.recv_msg():
    pass
"""
PYULOG = "import pyulog; pyulog.ULog(str(path))"
PANDAS = "import pandas; pandas.read_csv(path)"
# The file's ending, the messages that a reading makes, and the peer.
FORMATS = {
    "mcap": ("", 3, ROSBAGS),
    "sqlite3": ("", 3, ROSBAGS),
    "ros1": (".bag", 3, ROSBAGS),
    "ulog": (".ulg", 3, PYULOG),
    "tlog": (".tlog", 2, PYMAVLINK),
    "dataflash": (".bin", 3, PYMAVLINK),
    "csv": (".csv", 4, PANDAS),
}


def write_bag(path, kind, flight):
    """Patches templates, since serializing each message would take minutes."""
    from rosbags import rosbag1, rosbag2
    from rosbags.typesys import Stores, get_typestore

    from flight_logs import START, ros_messages

    ros1, templates, connections = kind == "ros1", {}, {}
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    serialize = store.serialize_ros1 if ros1 else store.serialize_cdr
    plugin = None if ros1 else rosbag2.StoragePlugin[kind.upper()]
    writer = (
        rosbag1.Writer(path) if ros1 else rosbag2.Writer(path, version=8, storage_plugin=plugin)
    )
    with writer:
        for reading in flight:
            if reading[4:6] not in templates:
                templates[reading[4:6]] = [
                    (name, m.__msgtype__, bytearray(serialize(m, m.__msgtype__)))
                    for name, m in ros_messages(store, reading)
                ]
            stamp = START * 10**9 + round(reading.time * 1e9)
            for name, type_name, data in templates[reading[4:6]]:
                struct.pack_into("<iI", data, 4, *divmod(stamp, 10**9))
                if name == "pose":
                    struct.pack_into("<d", data, 20 - ros1, reading.east)
                elif name == "battery":
                    struct.pack_into("<f", data, 44 - ros1, reading.charge)
                topic = f"/uav{reading.uav + 1}/{name}"
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, type_name, typestore=store)
                writer.write(connections[topic], stamp, bytes(data))


def write(folder, kind, count, hertz):
    """Four aircraft fly the rotation rule. No two of their positions are quite the same."""
    import flight_logs

    ending, per_reading, _ = FORMATS[kind]
    count, noise = int(count) // per_reading, random.Random(0).random
    states = flight_logs.rule_flight(UAVS, count // (UAVS * int(hertz) * STEP) + 1)
    flight = itertools.islice(flight_logs.readings(states, int(hertz) * STEP, STEP), count + UAVS)
    flight = (reading._replace(east=reading.east + 4 * noise()) for reading in flight)
    path = Path(folder) / f"fleet{ending}"
    if kind in ("ulog", "dataflash"):
        flight, writer = list(flight), getattr(flight_logs, f"write_{kind}")
        for uav in range(UAVS):
            writer(path.with_stem(f"uav{uav + 1}"), flight_logs.of(uav, flight))
    elif kind in ("tlog", "csv"):
        getattr(flight_logs, f"write_{kind}")(path, flight)
    else:
        write_bag(path, kind, flight)


def record(folder, steps):
    """The decisions of a trained policy's flight, repeated up to that many steps."""
    import recordings
    from fault_missions import Rig
    from ifdd_ros import settings
    from ifdd_ros.experiments.train import train
    from ifdd_ros.policy import checkpoint

    site, folder = settings.load(None, ["simulation.enabled=true"]), Path(folder)
    policy, rig, step_seconds = train(site, 10_000), Rig(site), site.control.step_seconds
    with recordings.Recording(folder / "flown", rig, policy, readings=False) as flown:
        rig.fly(50 * step_seconds)
    for count in (int(steps) // 10, int(steps)):
        records = zip(range(count), itertools.cycle(flown.records))
        records = [one | {"step": i, "time": i * step_seconds} for i, one in records]
        checkpoint.save(policy, recordings.write(folder / str(count), site, records) / "start.npz")


def record_watch(folder, hours):
    """An hour of config/site.yaml, over and over: as the server's snapshots, and as a tlog."""
    import flight_logs
    import recordings
    from fault_missions import Rig
    from ifdd_ros import settings
    from ifdd_ros.logs.reading import find_logs, messages
    from ifdd_ros.recording.bag_writer import BagWriter
    from ifdd_ros.recording.recorder import Topic

    folder, site = Path(folder), settings.load(WATCH, ["simulation.enabled=true"])
    if not (folder / "hour").exists():
        with recordings.Recording(folder / "hour", rig := Rig(site), readings=False):
            rig.fly(3000).fleet.order("home")
            rig.fly(600)
    (log,) = find_logs(folder / "hour")
    hour = [json.loads(c.decode(raw).data) for _, c, raw in messages(log) if "snapshot" in c.name]
    (bag := folder / f"recording {hours}").mkdir()
    writer = BagWriter(bag, 10**11, log.settings)
    writer.write([Topic("/policy_server/snapshot", recordings.STRING, "string data", True)], (), 0)
    for shift in range(0, 3600 * int(hours), 3600):
        later = (one | {"time": one["time"] + shift} for one in hour)
        writer.write((), [(0, round(one["time"] * 1e9), json.dumps(one)) for one in later], 0)
    writer.finish()
    flight_logs.DATUM = site.places().datum
    flight = (
        flight_logs.Reading(one["time"] + shift, uav, east, craft["charge"], True, True, north, up)
        for shift in range(0, 3600 * int(hours), 3600)
        for one in hour
        for uav, craft in enumerate(one["aircraft"])
        if craft["position_known"]
        for east, north, up in [craft["position"]]
    )
    flight_logs.write_tlog(folder / f"tlog {hours}", flight)


def measure(*words):
    """A whole process: its CPU seconds, its peak memory in MB, and what it printed."""
    with subprocess.Popen([sys.executable, *map(str, words)], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, words
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output


def ours(*words, runs=1):
    seconds, memory, output = min(measure("-m", "ifdd_ros", *words, "--json") for _ in range(runs))
    return seconds, memory, json.loads(output)


def library(kind, paths, runs):
    loop = "import pathlib, sys\nfor path in map(pathlib.Path, sys.argv[1:]):\n "
    code = loop + FORMATS[kind][2].replace("\n", "\n ")
    return min(measure("-c", code, *paths) for _ in range(runs))


def row(what, *cells):
    texts = (c if isinstance(c, str) else f"{c[0]:.2f} s {c[1]:4.0f} MB" for c in cells)
    print(f"{what:<36}" + "".join(f"{text:>17}" for text in texts), flush=True)


def time_format(home, kind, count, hertz, beside=True):
    site, runs = ("--config", home / "site.yaml"), 3 if count <= SMALL else 1
    with tempfile.TemporaryDirectory() as folder:
        measure(__file__, "--write", folder, kind, count, hertz)  # Or we would pass on its memory.
        peer = beside and library(kind, list(Path(folder).iterdir()), runs)
        figures = [ours("inspect", folder, *options, runs=runs) for options in ((), site)]
        assert all(one[2]["messages"] >= count and not one[2]["damaged"] for one in figures)
        steps = figures[1][2]["transitions"]
        figures.append(steps and ours("replay", folder, *site, "--out", home / "out.npz"))
    ratios = " ".join(f"{peer[0] / one[0]:.1f}x" for one in figures if one and peer)
    cells = (one or "" for one in (*figures, peer, ratios))
    row(f"{kind}, {count:,} at {hertz} Hz", *cells)


def time_file(path):
    found = ours("inspect", path, runs=3)
    peer = library(found[2]["logs"][0]["kind"], [path], 3)
    row(Path(path).name, found, "", "", peer, f"{peer[0] / found[0]:.1f}x")


def time_watch(home):
    row("", "inspect", "report", "replay")
    for hours in (1, 8, 80):  # The first compiles, if it must.
        measure(__file__, "--watch", home, hours)
        for kind in ("recording", "tlog"):
            words = home / f"{kind} {hours}", "--config", WATCH, "--set", "learner.steps=50000"
            page = ours("report", *words, "--out", home / "page.html")
            row(f"a {kind} of {hours} h", ours("inspect", *words), page, ours("replay", *words))


def time_views(home, steps=50_000):
    measure(__file__, "--record", home, steps)
    page, policy = ("--out", home / "page.html"), home / str(steps) / "start.npz"
    state = "--state", "target,2", "relay,7", "refuel,10", "refuel,4"
    ours("report", home / "flown", *page)  # These two compile, if they must.
    ours("replay", home / "flown", "--out", home / "learned.npz")
    row("", "report", "explain", "inspect", "replay")
    for count in (steps // 10, steps):
        bag = home / str(count)
        figures = ours("report", bag, *page), ours("explain", bag, "--step", count - 50)
        figures += ours("inspect", bag), ours("replay", bag, "--out", home / "learned.npz")
        row(f"a recording of {count:,} steps", *figures)
    row("a policy", ours("report", policy, *page), ours("explain", policy, *state))


def main(home, names, huge):
    (home / "site.yaml").write_text(SITE)
    (home / "first").mkdir()
    measure(__file__, "--write", home / "first", "csv", 3000, 1)
    ours("replay", home / "first", "--config", home / "site.yaml", "--out", home / "out.npz")
    row("", "inspect", "with --config", "replay", "the library", "times as fast")
    if huge:
        time_format(home, "mcap", 10**6, 50)
        time_format(home, "mcap", 10**7, 50, beside=False)
        return
    for kind in (name for name in names if name in FORMATS):
        time_format(home, kind, SMALL, 5)
        time_format(home, kind, LARGE, 5)
        time_format(home, kind, LARGE, 50)
    for name in names:
        if Path(name).exists():
            time_file(name)
    if "watch" in names:
        time_watch(home)
    if "views" in names:
        time_views(home)


if __name__ == "__main__":
    helpers = {"--write": write, "--record": record, "--watch": record_watch}
    if helper := helpers.get("".join(sys.argv[1:2])):
        helper(*sys.argv[2:])
    else:
        parser = argparse.ArgumentParser(description=__doc__)
        parser.add_argument("names", nargs="*", default=[*FORMATS, "views", "watch"])
        parser.add_argument("--huge", action="store_true")
        with tempfile.TemporaryDirectory() as name:
            main(Path(name), **vars(parser.parse_args()))
