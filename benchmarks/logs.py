"""Replay of a large bag, beside a plain rosbags loop that only decodes the same topics.

Usage: python benchmarks/logs.py [MILLIONS ...]. The default is 1 and 10 million messages.
"""

import json
import os
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "test"))

UAVS, STEP = 4, 150
PEER = """
import sys
from pathlib import Path
from rosbags.highlevel import AnyReader
with AnyReader([Path(sys.argv[1])]) as reader:
    for connection, _, data in reader.messages():
        reader.deserialize(data, connection.msgtype)
"""


def write_bag(path, storage, count, hertz):
    """Four aircraft fly the rotation rule, and each publishes three topics."""
    from rosbags import rosbag2
    from rosbags.typesys import Stores, get_typestore

    from flight_logs import START, readings, ros_messages, rule_flight

    store, templates, connections = get_typestore(Stores.ROS2_JAZZY), {}, {}
    states = rule_flight(UAVS, count // (3 * UAVS * hertz * STEP) + 1)
    with rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage]) as writer:
        for reading, _ in zip(
            readings(states, hertz * STEP, STEP), range(count // 3), strict=False
        ):
            if reading[4:] not in templates:  # Serializing each message would take minutes.
                templates[reading[4:]] = [
                    (name, m.__msgtype__, bytearray(store.serialize_cdr(m, m.__msgtype__)))
                    for name, m in ros_messages(store, reading)
                ]
            stamp = START * 10**9 + round(reading.time * 1e9)
            for name, kind, data in templates[reading[4:]]:
                struct.pack_into("<iI", data, 4, *divmod(stamp, 10**9))
                if name == "pose":
                    struct.pack_into("<d", data, 20, reading.east)
                elif name == "battery":
                    struct.pack_into("<f", data, 44, reading.charge)
                topic = f"/uav{reading.uav + 1}/{name}"
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=store)
                writer.write(connections[topic], stamp, bytes(data))


def measure(*words):
    """A whole process: its CPU seconds, its peak memory in MB, and what it printed."""
    with subprocess.Popen([sys.executable, *map(str, words)], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, words
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output


def main(millions):
    print(f"{'CPU time of the whole command':<46}replay s    MB  steps  rosbags s  ratio")
    cases = [("MCAP", size, 50) for size in millions]
    for storage, size, hertz in [*cases, ("SQLITE3", millions[0], 50), ("MCAP", millions[0], 5)]:
        with tempfile.TemporaryDirectory() as name:
            bag, config = Path(name) / "bag", Path(name) / "site.yaml"
            measure(__file__, "--write", bag, storage, int(size * 1e6) + 2, hertz)
            config.write_text(f"simulation: {{enabled: true}}\ncontrol: {{step_seconds: {STEP}}}")
            replay = ("-m", "ifdd_ros", "replay", bag, "--config", config, "--json", "--out")
            replay += (Path(name) / "policy.npz",)
            first = (storage, size, hertz) == cases[0]
            if first:
                measure(*replay)  # Compiles the learner, if it must.
            peer = measure("-c", PEER, bag)[0] if size == millions[0] else None
            for options in ((), ("--rate", "20"))[: 1 + first]:
                seconds, memory, output = measure(*replay, *options)
                what = f"{storage.lower()}, {size:g} million at {hertz} Hz {' '.join(options)}"
                beside = f"{peer:>11.1f}{peer / seconds:>6.1f}x" if peer else ""
                steps = json.loads(output)["transitions"]
                print(f"{what:<46}{seconds:>8.1f}{memory:>6.0f}{steps:>7}{beside}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--write"]:  # A process of its own: children inherit its peak memory.
        write_bag(Path(sys.argv[2]), sys.argv[3], *map(int, sys.argv[4:]))
    else:
        main([float(word) for word in sys.argv[1:]] or [1, 10])
