"""Serialized messages to objects with their fields.

rclpy takes 25 µs over a pose or a battery, which would be half of a tick. Those two have a fixed
layout and are unpacked here; every other type is left to rclpy.
"""

import functools
import struct
from collections.abc import Callable
from types import SimpleNamespace as Fields
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import BatteryState

STAMP = struct.Struct("<iI")  # a header's, after the four bytes that open every CDR message
AFTER_STAMP = 4 + STAMP.size
_LITTLE_ENDIAN = b"\x00\x01"
_UNSTAMPED = _LITTLE_ENDIAN.ljust(AFTER_STAMP, b"\0")
_REMEMBERED = 64  # decoded messages a topic
_HEADER, _COUNT = struct.Struct("<4xiII"), struct.Struct("<I")
_POSE, _BATTERY = struct.Struct("<7d"), struct.Struct("<7f3B?I")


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


_BATTERY_FIELDS = tuple(BatteryState.get_fields_and_field_types())[1:12]  # voltage to present


def _battery(raw: bytes) -> Fields:
    """All but the two lists of cells."""
    header, at = _header(raw)
    *values, cells = _BATTERY.unpack_from(raw, at)
    at += _BATTERY.size + 4 * cells
    location, at = _string(raw, at + 4 + 4 * _COUNT.unpack_from(raw, at)[0])
    battery = Fields(header=header, location=location, serial_number=_string(raw, at)[0])
    vars(battery).update(zip(_BATTERY_FIELDS, values, strict=True))
    return battery


def is_stamped(kind: Any) -> bool:
    first = next(iter(kind.get_fields_and_field_types().items()), None)
    return bool(first == ("header", "std_msgs/Header"))


def _diagnostics() -> Callable[[bytes], Fields]:
    """Health says the same again and again, so each wording is decoded once."""

    @functools.lru_cache(_REMEMBERED)
    def statuses(raw: bytes) -> tuple[Any, ...]:
        return tuple(deserialize_message(raw, DiagnosticArray).status)

    def unpack(raw: bytes) -> Fields:
        return Fields(header=_header(raw)[0], status=statuses(_UNSTAMPED + raw[AFTER_STAMP:]))

    return unpack


def decoder(kind: Any) -> Callable[[bytes], Any]:
    """For one topic. It gives None for bytes of another type, or another version of this one."""
    unpack = {PoseStamped: _pose, BatteryState: _battery, DiagnosticArray: _diagnostics()}.get(kind)

    def decode(raw: bytes) -> Any:
        try:
            if unpack and raw.startswith(_LITTLE_ENDIAN):
                return unpack(raw)
            return deserialize_message(raw, kind)
        except (RuntimeError, ValueError, struct.error):
            return None

    return decode
