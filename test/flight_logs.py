"""Writes a flight in every log format, with each format's own library where it has a writer."""

import math
import struct
from typing import NamedTuple

import numpy as np
from pymavlink.dialects.v20 import ardupilotmega as mavlink
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from ifdd_ros import settings
from ifdd_ros.settings.geodesy import Datum

START = 1_780_000_000
STEP = 10
EAST = (0, 50, 400, 800)  # base, refuel, relay, target
DATUM = Datum(47.0, 8.0)
MISSION_FILE = f"""\
mission:
  uavs: 2
  motor_failure: 0.05
control:
  step_seconds: {STEP}
  cruise_speed: 100
zones:
  base:   {{position: [0, 0, 0], radius: 10, latitude: 47.0, longitude: 8.0}}
  refuel: {{position: [50, 0, 0], radius: 10}}
  relay:  {{position: [400, 0, 40], radius: 25}}
  target: {{position: [800, 0, 40], radius: 25}}
aircraft:
  - {{name: uav1, origin: [0, 0, 0]}}
  - {{name: uav2, origin: [0, 0, 0]}}
"""
# Out, three steps on watch during which uav2's camera fails, and home.
STATES = [
    [[0, 10, 1, 1], [0, 10, 1, 1]],
    [[1, 9, 1, 1], [0, 10, 1, 1]],
    [[2, 8, 1, 1], [1, 9, 1, 1]],
    [[3, 7, 1, 1], [2, 8, 1, 1]],
    [[3, 6, 1, 1], [2, 7, 1, 0]],
    [[3, 5, 1, 1], [2, 6, 1, 0]],
    [[2, 4, 1, 1], [1, 5, 1, 0]],
    [[1, 3, 1, 1], [1, 10, 1, 0]],
    [[1, 10, 1, 1], [0, 9, 1, 0]],
]
FLOWN = [(2, 1), (2, 2), (2, 2), (1, 1), (1, 1), (0, 0), (0, 1), (1, 0)]


class Reading(NamedTuple):
    time: float
    uav: int
    east: float
    charge: float
    motor: bool
    camera: bool
    north: float = 0.0
    up: float = 0.0


def site(tmp_path, *overrides):
    (tmp_path / "site.yaml").write_text(MISSION_FILE)
    return settings.load(tmp_path / "site.yaml", overrides)


def readings(states=STATES, per_step=20, step=STEP):
    """Each leg takes the first half of its step, and the battery drains all through it."""
    for tick in range((len(states) - 1) * per_step + 1):
        index, share = tick // per_step, tick % per_step / per_step
        after = states[min(index + 1, len(states) - 1)]
        for uav, (old, new) in enumerate(zip(states[index], after, strict=True)):
            east = EAST[old[0]] + (EAST[new[0]] - EAST[old[0]]) * min(1, 2 * share)
            fuel = old[1] + (new[1] - old[1]) * (share if new[1] < old[1] else share > 0.5)
            parts = (new if share > 0.5 else old)[2:]
            yield Reading(
                tick * step / per_step, uav, east, 0.2 + 0.075 * (fuel + 0.4), *map(bool, parts)
            )


def rule_flight(uavs, steps, seed=0, *overrides):
    """The states that the rotation rule flies through."""
    from ifdd_ros.missions.pst.rows import PstRows
    from ifdd_sim.episodes import Episodes

    changes = [f"mission.uavs={uavs}", f"mission.episode_steps={steps + 1}", *overrides]
    mission = settings.load(None, changes).mission
    rule, world = PstRows(mission), Episodes(mission, seed)
    states = [world.rows.tolist()]
    for _ in range(steps):
        world.step(rule.rule(world.rows))
        states.append(world.rows.tolist())
    return states


def of(uav, flight=None):
    return [reading for reading in flight or readings() if reading.uav == uav]


def write_csv(path, flight=None, heights=False):
    with path.open("w") as stream:
        stream.write("time,aircraft,x,y,battery,motor,camera" + ",z" * heights + "\n")
        for r in flight or readings():
            parts = ",".join("ok" if works else "failed" for works in (r.motor, r.camera))
            where, up = f"{r.east:.2f},{round(r.north, 2)}", f",{r.up:.2f}" * heights
            stream.write(f"{r.time:.3f},uav{r.uav + 1},{where},{r.charge:.4f},{parts}{up}\n")
    return path


def ros_messages(store, reading):
    """Topic, type and message, as `stack: standard` publishes them."""

    def new(type_name, *values):
        return store.types[type_name.replace("/", "/msg/")](*values)

    stamp = new("builtin_interfaces/Time", START + int(reading.time), round(reading.time % 1 * 1e9))
    ros1 = len(store.fielddefs["std_msgs/msg/Header"][1]) == 3
    header = new("std_msgs/Header", *[0] * ros1, stamp, "map")
    place = new("geometry_msgs/Point", reading.east, reading.north, reading.up)
    pose = new("geometry_msgs/Pose", place, new("geometry_msgs/Quaternion", 0, 0, 0, 1))
    cells = np.zeros(4, np.float32)
    charge = (16, *[math.nan] * 5, reading.charge, 2, 1, 3, True, cells, cells, "", "")
    statuses = [
        new("diagnostic_msgs/DiagnosticStatus", 0 if works else 2, part, "", "", [])
        for part, works in (("motor", reading.motor), ("camera", reading.camera))
    ]
    yield "pose", new("geometry_msgs/PoseStamped", header, pose)
    yield "battery", new("sensor_msgs/BatteryState", header, *charge)
    yield "health", new("diagnostic_msgs/DiagnosticArray", header, statuses)


def _fill(writer, store, serialize, flight, prefix):
    connections = {}
    for reading in flight or readings():
        for name, message in ros_messages(store, reading):
            topic, kind = prefix.format(reading.uav + 1) + name, message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            time = START * 10**9 + round(reading.time * 1e9)
            writer.write(connections[topic], time, serialize(message, kind))


def write_bag(path, flight=None, storage="MCAP", compression="NONE", prefix="/uav{}/"):
    store = get_typestore(Stores.ROS2_JAZZY)
    writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
    writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    with writer:
        _fill(writer, store, store.serialize_cdr, flight, prefix)
    return path


def write_ros1(path, flight=None, compression=None):
    store, writer = get_typestore(Stores.ROS1_NOETIC), rosbag1.Writer(path)
    writer.chunk_threshold = 20_000
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    with writer:
        _fill(writer, store, store.serialize_ros1, flight, "/uav{}/")
    return path


def write_ulog(path, flight, boot=-100, gps=True):
    """`boot` is when the aircraft was switched on, in the flight's time."""

    def record(kind, body):
        return struct.pack("<Hc", len(body), kind) + body

    formats = {
        "battery_status": "float voltage_v;float remaining;bool connected;uint8_t[7] _padding0;",
        "vehicle_local_position": "float x;float y;float z;bool xy_valid;uint8_t[3] _padding0;",
        "vehicle_gps_position": "uint64_t time_utc_usec;",
    }
    parts = [b"ULog\x01\x12\x35\x01" + bytes(8), record(b"B", bytes(40))]
    parts += [record(b"F", f"{k}:uint64_t timestamp;{v}".encode()) for k, v in formats.items()]
    parts += [record(b"A", struct.pack("<BH", 0, i) + k.encode()) for i, k in enumerate(formats)]
    for r in flight:
        time, utc = round((r.time - boot) * 1e6), round((START + r.time) * 1e6)
        parts.append(record(b"D", struct.pack("<HQff?", 0, time, 16, r.charge, True)))
        parts.append(
            record(b"D", struct.pack("<HQfff?", 1, time, r.north, r.east, -5 - r.up, True))
        )
        parts.append(record(b"D", struct.pack("<HQQ", 2, time, utc * gps)))
    path.write_bytes(b"".join(parts))
    return path


def write_tlog(path, flight=None):
    link = mavlink.MAVLink(None, srcComponent=1)
    with path.open("wb") as stream:
        for r in flight or readings():
            link.srcSystem = r.uav + 1
            latitude, longitude = (round(x * 1e7) for x in DATUM.to_geodetic(r.east, r.north))
            status = (0x8000, 0x8000, 0x8000 * r.motor, 0, 16000, -1, round(r.charge * 100))
            for message in (
                link.sys_status_encode(*status, *[0] * 6),
                link.global_position_int_encode(
                    0, latitude, longitude, 0, round(r.up * 1e3), *[0] * 4
                ),
            ):
                stream.write(struct.pack(">Q", round((START + r.time) * 1e6)) + message.pack(link))
    return path


def write_dataflash(path, flight, boot=-100, volts=16, **parameters):
    def declare(number, *texts):
        size = {128: 89, 1: 17, 2: 31, 3: 23}[number]
        return b"\xa3\x95\x80" + struct.pack("<BB4s16s64s", number, size, *map(str.encode, texts))

    parts = [
        declare(128, "FMT", "BBnNZ", "Type,Length,Name,Format,Columns"),
        declare(1, "BAT", "QBfB", "TimeUS,Inst,Volt,RemPct"),
        declare(2, "GPS", "QBBIHLLf", "TimeUS,I,Status,GMS,GWk,Lat,Lng,Alt"),
        declare(3, "PARM", "Nf", "Name,Value"),
    ]
    for name, value in parameters.items():
        parts.append(b"\xa3\x95\x03" + struct.pack("<16sf", name.encode(), value))
    for r in flight:
        time = round((r.time - boot) * 1e6)
        week, seconds = divmod(START + r.time - 315_964_800 + 18, 604_800)
        fix = (
            round(seconds * 1000),
            int(week),
            *(round(x * 1e7) for x in DATUM.to_geodetic(r.east, r.north)),
        )
        parts.append(b"\xa3\x95\x01" + struct.pack("<QBfB", time, 0, volts, round(r.charge * 100)))
        parts.append(b"\xa3\x95\x01" + struct.pack("<QBfB", time, 1, 12, 33))
        parts.append(b"\xa3\x95\x02" + struct.pack("<QBBIHiif", time, 0, 3, *fix, 584 + r.up))
    path.write_bytes(b"".join(parts))
    return path


def file_of(bag):
    return next(file for file in bag.iterdir() if file.name != "metadata.yaml")


SINGLE_FILES = {
    "mcap": lambda p: file_of(write_bag(p)),
    "mcap-zstd-chunks": lambda p: file_of(write_bag(p, compression="STORAGE")),
    "mcap-zstd-file": lambda p: file_of(write_bag(p, compression="FILE")),
    "mcap-zstd-messages": lambda p: file_of(write_bag(p, compression="MESSAGE")),
    "sqlite3": lambda p: file_of(write_bag(p, storage="SQLITE3")),
    "sqlite3-zstd-file": lambda p: file_of(write_bag(p, storage="SQLITE3", compression="FILE")),
    "ros1": write_ros1,
    "ros1-lz4": lambda p: write_ros1(p, compression="LZ4"),
    "ros1-bz2": lambda p: write_ros1(p, compression="BZ2"),
    "tlog": write_tlog,
    "csv": write_csv,
    "ulog": lambda p: write_ulog(p, of(0)),
    "dataflash": lambda p: write_dataflash(p, of(0)),
}
