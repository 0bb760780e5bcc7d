"""MAVLink telemetry logs: each packet follows the ground station's time in microseconds.

pymavlink checks and decodes. Its own reader decodes every packet, and indexes the file in memory.
"""

from __future__ import annotations

import struct
from contextlib import suppress
from functools import partial
from io import BufferedReader
from typing import Any

from ifdd_ros.errors import require
from ifdd_ros.logs.formats import TLOG_START
from ifdd_ros.logs.formats.salvage import resume, size_of
from ifdd_ros.logs.log import Channel, Log, Messages, Undecodable

_HEAD = struct.Struct(">QBBBBxB")  # The time, and as much as a version 1 header.
_V1, _V2, _SIGNATURE = 0xFE, 0xFD, 13
_LONGEST = 8 + 280
_MOTOR_BITS = 1 << 15 | 1 << 30  # Motor outputs, and propulsion: the two that MAVROS reports.
_PARAM_VALUE = 22


def read(log: Log, stream: BufferedReader) -> Messages:
    dialect = require("pymavlink.dialects.v20.all", extra="logs")
    decode = partial(_decode, dialect.MAVLink(None))
    seeds = {number: bytes([kind.crc_extra]) for number, kind in dialect.mavlink_map.items()}
    frame = partial(_frame, seeds, dialect.x25crc)
    channels: dict[tuple[int, int], Channel] = {}

    def starts_here() -> bool:  # The checksum of a vendor's own message cannot be checked.
        found = frame(stream.read(_LONGEST), 0)
        return found is not None and found[2] in seeds

    size = size_of(stream)
    while (start := stream.tell()) < size:
        block, at, latest = stream.read(_LONGEST) + stream.peek(), 0, 0
        while found := frame(block, at):
            time, system, number, after = found
            if (channel := channels.get((system, number))) is None:
                known = dialect.mavlink_map.get(number)
                name = known.msgname if known else f"UNKNOWN_{number}"
                channel = channels[system, number] = log.channel(name, name, decode, system)
            if number == _PARAM_VALUE and b"BAT" in block[at:after]:
                with suppress(Undecodable):
                    told = decode(block[at + 8 : after])
                    log.note_parameter(system, told.param_id, told.param_value)
            if channel.count < channel.wanted_at:
                channel.count += 1
                latest = time if time > latest else latest
            else:
                yield time, channel, block[at + 8 : after]
            at = after
        if latest:
            log.reach(latest)
        stream.seek(start + at)
        if not at and not resume(log, stream, start, TLOG_START, starts_here):
            return


def _frame(
    seeds: dict[int, bytes], checksum: Any, block: bytes, at: int
) -> tuple[int, int, int, int] | None:
    """The time, system, message id and end of the packet at `at`, if it is whole and sound."""
    if at + _HEAD.size > len(block):
        return None
    time, version, length, flags, system, number = _HEAD.unpack_from(block, at)
    checked = at + _HEAD.size + length
    after = checked + 2
    if version == _V2:
        system, number = number, int.from_bytes(block[at + 15 : at + 18], "little")
        checked, after = checked + 4, after + 4 + _SIGNATURE * (flags & 1)
    elif version != _V1:
        return None
    if time >> 52 or after > len(block):
        return None
    if seed := seeds.get(number):
        sent = block[checked] | block[checked + 1] << 8
        if checksum(block[at + 9 : checked] + seed).crc != sent:
            return None
    return time * 1000, system, number, after


def _decode(link: Any, packet: bytes) -> Any:
    try:
        message = link.decode(bytearray(packet))
    except Exception as error:
        raise Undecodable("pymavlink cannot decode it") from error
    if message.get_type() == "SYS_STATUS":  # A mapping reads fields, not bits.
        monitored = message.onboard_control_sensors_enabled & _MOTOR_BITS
        message.motors_monitored = bool(monitored)
        message.motors_ok = not monitored & ~message.onboard_control_sensors_health
    return message
