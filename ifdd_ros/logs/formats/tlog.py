"""MAVLink telemetry logs: each packet follows the ground station's time in microseconds.

pymavlink checks and decodes. Its own reader decodes every packet, and indexes the file in memory.
"""

from __future__ import annotations

import re
from functools import partial
from typing import Any, BinaryIO

from ifdd_ros.errors import require
from ifdd_ros.logs.formats.salvage import resume, size_of
from ifdd_ros.logs.log import Channel, Log, Messages, Undecodable

# The format has no magic, but a time from this era starts with a zero byte, and no text does.
START = re.compile(rb"\0[\0-\x0f].{6}[\xfd\xfe]", re.S)
_V2, _SIGNATURE = 0xFD, 13
_MOTOR_BITS = 1 << 15 | 1 << 30  # Motor outputs, and propulsion: the two that MAVROS reports.


def read(log: Log, stream: BinaryIO) -> Messages:
    dialect = require("pymavlink.dialects.v20.all", extra="logs")
    decode = partial(_decode, dialect.MAVLink(None))
    channels: dict[tuple[int, int], Channel] = {}
    size = size_of(stream)
    while (at := stream.tell()) < size:
        if found := _packet(dialect, stream):
            time, system, number, packet = found
            if (system, number) not in channels:
                known = dialect.mavlink_map.get(number)
                name = known.msgname if known else f"UNKNOWN_{number}"
                channels[system, number] = log.channel(name, name, decode, system)
            yield time, channels[system, number], packet
        elif not resume(log, stream, at, START, lambda: _packet(dialect, stream, strict=True)):
            return


def _packet(
    dialect: Any, stream: BinaryIO, strict: bool = False
) -> tuple[int, int, int, bytes] | None:
    """The time, system, message id and bytes of the next packet, if it is whole and sound."""
    head = stream.read(11)
    if len(head) < 11 or not START.match(head):
        return None
    v2 = head[8] == _V2
    checked = head[9] + (10 if v2 else 6)
    length = checked + 2 + (_SIGNATURE if v2 and head[10] & 1 else 0)
    packet = head[8:] + stream.read(length - 3)
    if len(packet) < length:
        return None
    system, number = (packet[5], int.from_bytes(packet[7:10], "little")) if v2 else packet[3:6:2]
    if known := dialect.mavlink_map.get(number):
        crc = dialect.x25crc(packet[1:checked] + bytes([known.crc_extra])).crc
        if crc != int.from_bytes(packet[checked : checked + 2], "little"):
            return None
    elif strict:  # The checksum of a vendor's own message cannot be checked.
        return None
    return int.from_bytes(head[:8], "big") * 1000, system, number, packet


def _decode(link: Any, packet: bytes) -> Any:
    try:
        message = link.decode(bytearray(packet))
    except Exception as error:
        raise Undecodable("pymavlink cannot decode it") from error
    if message.get_type() == "SYS_STATUS":  # A mapping reads fields, not bits.
        failed = message.onboard_control_sensors_enabled & ~message.onboard_control_sensors_health
        message.motors_ok = not failed & _MOTOR_BITS
    return message
