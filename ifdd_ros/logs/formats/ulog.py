"""PX4 ULog, streamed. pyulog parses the formats; its own reader would hold the whole flight."""

from __future__ import annotations

import ctypes
import re
import struct
from functools import partial
from typing import Any, BinaryIO

from ifdd_ros.errors import InputError, require
from ifdd_ros.logs.formats.salvage import CUT_SHORT, resume, size_of
from ifdd_ros.logs.log import Channel, Log, Messages

MAGIC = b"ULog\x01\x12\x35"
_FILE_HEADER = 16
_HEAD = struct.Struct("<Hc")
_RECORD_START = re.compile(rb"..D", re.S)
_MAX_NESTING = 8
_GPS_TOPICS = ("vehicle_gps_position", "sensor_gps")
_SCALARS = {f"{u}int{n}_t": f"c_{u}int{n}" for u in ("", "u") for n in (8, 16, 32, 64)}
_SCALARS |= {name: f"c_{name}" for name in ("float", "double", "bool", "char")}


def _decode(layout: Any, payload: bytes) -> Any:
    return layout.from_buffer_copy(payload.ljust(ctypes.sizeof(layout), b"\0"))


def read(log: Log, stream: BinaryIO) -> Messages:
    log.boot_clock = True
    return _ULog(log, stream).messages()


class _ULog:
    def __init__(self, log: Log, stream: BinaryIO) -> None:
        self.log, self.stream = log, stream
        self.parse_format = require("pyulog", extra="logs").ULog.MessageFormat
        self.formats: dict[str, list[tuple[str, int, str]]] = {}
        self.layouts = {name: getattr(ctypes, scalar) for name, scalar in _SCALARS.items()}
        # By id: the channel, where its timestamp lies, and its size without and with padding.
        self.topics: dict[bytes, tuple[Channel, int, int, int]] = {}
        self.appended: list[int] = []  # Where crash dumps were added, perhaps in mid-record.

    def messages(self) -> Messages:
        log, stream, size = self.log, self.stream, size_of(self.stream)
        at = stream.seek(_FILE_HEADER)
        while at < size:
            kind, body = self._record()
            end = at + _HEAD.size + len(body)
            if self.appended and end > self.appended[0]:
                at = stream.seek(min(max(self.appended.pop(0), at), size))
            elif kind == b"D" and (topic := self._topic_of(body)):
                channel, time_at = topic[:2]
                time = int.from_bytes(body[2 + time_at : 10 + time_at], "little") * 1000
                if log.boot_utc is None and channel.name in _GPS_TOPICS:
                    utc = getattr(channel.decode(body[2:]), "time_utc_usec", 0)
                    log.boot_utc = utc * 1000 - time if isinstance(utc, int) and utc else None
                yield time, channel, body[2:]
                at = end
            elif kind.isupper() and kind != b"D" and body and self._declare(kind, body):
                at = end
            elif resume(log, stream, at, _RECORD_START, self._data_starts_here):
                at = stream.tell()
            else:
                return
        if not self.topics:
            log.lose(f"{CUT_SHORT} before its first message")

    def _record(self) -> tuple[bytes, bytes]:
        head = self.stream.read(_HEAD.size)
        length, kind = _HEAD.unpack(head) if len(head) == _HEAD.size else (0, b"")
        body = self.stream.read(length)
        return (kind if len(body) == length else b""), body

    def _topic_of(self, body: bytes) -> tuple[Channel, int, int, int] | None:
        topic = self.topics.get(body[:2])
        return topic if topic and topic[2] <= len(body) - 2 <= topic[3] else None

    def _data_starts_here(self) -> bool:
        kind, body = self._record()
        return bool(kind and self._topic_of(body) and self._record()[0].isupper())

    def _declare(self, kind: bytes, body: bytes) -> bool:
        """Takes in a record that is not data. False if it is damaged."""
        if kind == b"B" and len(body) >= 40 and not self.formats:
            if int.from_bytes(body[8:16], "little") > 1:
                raise InputError(f"{self.log.path}: this ULog uses a feature newer than we know")
            self.appended = [at for at in struct.unpack_from("<3Q", body, 16) if at and body[8]]
        try:
            if kind == b"F" and len(self.formats) < 10_000:
                parsed = self.parse_format(body, None)
                self.formats[parsed.name] = parsed.fields
            elif kind == b"A":
                self._subscribe(body[1:3], body[3:].decode(), body[0])
        except InputError:
            raise
        except (LookupError, ValueError, TypeError, AttributeError):
            return False
        return kind in b"BFIMPQARSOLC" or len(body) < 10_000  # The format allows new kinds.

    def _subscribe(self, number: bytes, name: str, instance: int) -> None:
        layout = self._layout(name, _MAX_NESTING)
        # Padding at the end of a record is not written.
        last = getattr(layout, [key for key, _ in layout._fields_ if key[0] != "_"][-1])
        channel = self.log.channel(name, name, partial(_decode, layout), instance)
        sizes = last.offset + last.size, ctypes.sizeof(layout)
        self.topics[number] = (channel, layout.timestamp.offset, *sizes)

    def _layout(self, name: str, depth: int) -> Any:
        """A format as a packed C structure."""
        if name not in self.layouts:
            if not depth:
                raise ValueError
            parts = [(key, self._layout(kind, depth - 1), n) for kind, n, key in self.formats[name]]
            if not 0 < sum(ctypes.sizeof(part) * max(n, 1) for _, part, n in parts) < 2**16:
                raise ValueError  # No record is that long.
            fields = [(key, part * n if n else part) for key, part, n in parts]
            members = {"_layout_": "ms", "_pack_": 1, "_fields_": fields}
            self.layouts[name] = type(name, (ctypes.LittleEndianStructure,), members)
        return self.layouts[name]
