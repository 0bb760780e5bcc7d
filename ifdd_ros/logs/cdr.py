"""The three standard readings, unpacked from CDR with no message library, live or from a log.

rclpy takes 25 µs over one, and rosbags 5, which is half of a tick; these take 1 to 2.
"""

import functools
import struct
from collections.abc import Callable, Iterable
from types import SimpleNamespace as Fields
from typing import Any

STAMP = struct.Struct("<iI")  # a header's, after the four bytes that open every CDR message
AFTER_STAMP = 4 + STAMP.size
_LITTLE_ENDIAN = b"\x00\x01"
_UNSTAMPED = _LITTLE_ENDIAN.ljust(AFTER_STAMP, b"\0")
_REMEMBERED = 64  # decoded messages a topic
_HEADER, _COUNT = struct.Struct("<4xiII"), struct.Struct("<I")
_POSE, _BATTERY = struct.Struct("<7d"), struct.Struct("<7f3B?I")
_BATTERY_FIELDS = (
    *("voltage", "temperature", "current", "charge", "capacity", "design_capacity", "percentage"),
    *("power_supply_status", "power_supply_health", "power_supply_technology", "present"),
)
_BATTERY_REST = "cell_voltage", "cell_temperature", "location", "serial_number"

Decode = Callable[[bytes], Any]


def quickened(deserialize: Decode, type_name: str, fields: Iterable[str]) -> Decode:
    """`deserialize`, or the same but quicker if the type has the standard's name and fields."""
    unpack = {
        ("geometry_msgs/msg/PoseStamped", "header", "pose"): _pose,
        ("sensor_msgs/msg/BatteryState", "header", *_BATTERY_FIELDS, *_BATTERY_REST): _battery,
        ("diagnostic_msgs/msg/DiagnosticArray", "header", "status"): _diagnostics(deserialize),
    }.get((type_name, *fields))
    if unpack is None:
        return deserialize
    return lambda raw: unpack(raw) if raw.startswith(_LITTLE_ENDIAN) else deserialize(raw)


def _header(raw: bytes) -> tuple[Fields, int]:
    """The header, and where the next four-byte field starts."""
    sec, nanosec, length = _HEADER.unpack_from(raw)
    end = _HEADER.size + length
    frame_id = raw[_HEADER.size : end - 1].decode()
    return Fields(stamp=Fields(sec=sec, nanosec=nanosec), frame_id=frame_id), end + -end % 4


def _string(raw: bytes, at: int) -> tuple[str, int]:
    end = at + 4 + _COUNT.unpack_from(raw, at)[0]
    return raw[at + 4 : end - 1].decode(), end + -end % 4


def _pose(raw: bytes) -> Fields:
    header, at = _header(raw)
    x, y, z, i, j, k, w = _POSE.unpack_from(raw, at + (at - 4) % 8)
    pose = Fields(position=Fields(x=x, y=y, z=z), orientation=Fields(x=i, y=j, z=k, w=w))
    return Fields(header=header, pose=pose)


def _battery(raw: bytes) -> Fields:
    """All but the two lists of cells."""
    header, at = _header(raw)
    *values, cells = _BATTERY.unpack_from(raw, at)
    at += _BATTERY.size + 4 * cells
    location, at = _string(raw, at + 4 + 4 * _COUNT.unpack_from(raw, at)[0])
    battery = Fields(header=header, location=location, serial_number=_string(raw, at)[0])
    vars(battery).update(zip(_BATTERY_FIELDS, values, strict=True))
    return battery


def _diagnostics(deserialize: Decode) -> Decode:
    """Health says the same again and again, so each wording is decoded once."""

    @functools.lru_cache(_REMEMBERED)
    def statuses(raw: bytes) -> tuple[Any, ...]:
        return tuple(deserialize(raw).status)

    def unpack(raw: bytes) -> Fields:
        return Fields(header=_header(raw)[0], status=statuses(_UNSTAMPED + raw[AFTER_STAMP:]))

    return unpack
