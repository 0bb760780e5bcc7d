"""Serialized messages to objects with their fields."""

import struct
from collections.abc import Callable
from typing import Any

from rclpy.serialization import deserialize_message

from ifdd_ros.logs.cdr import quickened
from ifdd_ros.recording.definitions import type_name_of


def is_stamped(kind: Any) -> bool:
    first = next(iter(kind.get_fields_and_field_types().items()), None)
    return bool(first == ("header", "std_msgs/Header"))


def decoder(kind: Any) -> Callable[[bytes], Any]:
    """For one topic. It gives None for bytes of another type, or another version of this one."""
    fields = kind.get_fields_and_field_types()
    unpack = quickened(lambda raw: deserialize_message(raw, kind), type_name_of(kind), fields)

    def decode(raw: bytes) -> Any:
        try:
            return unpack(raw)
        except (RuntimeError, ValueError, struct.error):
            return None

    return decode
