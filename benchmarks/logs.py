"""Every log format through `inspect` and `replay`, beside its library's plain reading loop.

Figures are the CPU time and peak memory of whole processes. `--huge` runs an MCAP bag of 1 and 10
million messages instead. Names on the line pick formats, or `views` for `report` and `explain`.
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
CSV = """
import csv
for row in csv.DictReader(path.open()):
    [float(row[name]) for name in ("time", "x", "y", "battery")]
"""
# The file's ending, the messages that a reading makes, and the peer.
FORMATS = {
    "mcap": ("", 3, ROSBAGS),
    "sqlite3": ("", 3, ROSBAGS),
    "ros1": (".bag", 3, ROSBAGS),
    "ulog": (".ulg", 3, PYULOG),
    "tlog": (".tlog", 2, PYMAVLINK),
    "dataflash": (".bin", 3, PYMAVLINK),
    "csv": (".csv", 4, CSV),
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
            if reading[4:] not in templates:
                templates[reading[4:]] = [
                    (name, m.__msgtype__, bytearray(serialize(m, m.__msgtype__)))
                    for name, m in ros_messages(store, reading)
                ]
            stamp = START * 10**9 + round(reading.time * 1e9)
            for name, type_name, data in templates[reading[4:]]:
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
    import fault_missions
    import recordings
    from ifdd_ros.experiments.train import train
    from ifdd_ros.policy import checkpoint

    site, folder = fault_missions.fault_settings(0, "control.decide_seconds=60"), Path(folder)
    policy = train(site, 10_000)
    flown = recordings.fly(folder / "flown", site, 100, policy)
    for count in (int(steps) // 10, int(steps)):
        records = zip(range(count), itertools.cycle(flown))
        step_seconds = site.control.step_seconds
        records = [one | {"step": i, "time": i * step_seconds} for i, one in records]
        checkpoint.save(policy, recordings.write(folder / str(count), site, records) / "start.npz")


def measure(*words):
    """A whole process: its CPU seconds, its peak memory in MB, and what it printed."""
    with subprocess.Popen([sys.executable, *map(str, words)], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, words
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output


def ours(*words):
    seconds, memory, output = measure("-m", "ifdd_ros", *words, "--json")
    return seconds, memory, json.loads(output)


def row(what, *cells):
    texts = (c if isinstance(c, str) else f"{c[0]:.1f} s {c[1]:4.0f} MB" for c in cells)
    print(f"{what:<40}" + "".join(f"{text:>16}" for text in texts), flush=True)


def time_format(home, kind, count, hertz, rates=(), beside=True):
    site = home / "site.yaml"
    with tempfile.TemporaryDirectory() as folder:
        measure(__file__, "--write", folder, kind, count, hertz)  # Or we would pass on its memory.
        loop = "import pathlib, sys\nfor path in pathlib.Path(sys.argv[1]).iterdir():\n "
        peer = beside and measure("-c", loop + FORMATS[kind][2].replace("\n", "\n "), folder)
        for rate in (None, *rates):
            words = folder, "--config", site, *(("--rate", rate) if rate else ())
            inspect = ours("inspect", *words)
            assert inspect[2]["messages"] >= count
            assert not inspect[2]["damaged"]
            replay = inspect[2]["transitions"] and ours("replay", *words, "--out", home / "out.npz")
            what = f"{kind}, {count:,} at {hertz} Hz" + (f", --rate {rate}" if rate else "")
            ratios = [
                f"{peer[0] / one[0]:.1f}x" if one and peer else "" for one in (inspect, replay)
            ]
            row(what, inspect, replay or "under a step", peer or "", " ".join(ratios))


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
    row("", "inspect", "replay", "the library", "times as fast")
    if huge:
        time_format(home, "mcap", 10**6, 50, rates=[20])
        time_format(home, "mcap", 10**7, 50, beside=False)
        return
    for kind in (name for name in names if name in FORMATS):
        time_format(home, kind, SMALL, 5)
        time_format(home, kind, LARGE, 5)
        time_format(home, kind, LARGE, 50, rates=[20] * (kind == "mcap"))
    if "views" in names:
        time_views(home)


if __name__ == "__main__":
    if helper := {"--write": write, "--record": record}.get("".join(sys.argv[1:2])):
        helper(*sys.argv[2:])
    else:
        parser = argparse.ArgumentParser(description=__doc__)
        parser.add_argument("names", nargs="*", default=[*FORMATS, "views"])
        parser.add_argument("--huge", action="store_true")
        with tempfile.TemporaryDirectory() as name:
            main(Path(name), **vars(parser.parse_args()))
