"""PX4 ULog, streamed. pyulog would hold the whole flight, and is slower to load and to read."""

from __future__ import annotations

import ctypes
import re
import struct
from collections.abc import Generator
from dataclasses import dataclass
from functools import partial
from io import BufferedReader
from typing import Any

from ifdd_ros.errors import InputError
from ifdd_ros.logs.formats.salvage import CUT_SHORT, resume, size_of
from ifdd_ros.logs.log import Channel, Log, Message, Messages

_FILE_HEADER = 16
_HEAD = struct.Struct("<Hc")
_RECORD_START = re.compile(rb"..D", re.S)
_FIELD = re.compile(r"(\w+)(?:\[(\d{1,5})\])? (\w+)", re.ASCII)
_TIME = struct.Struct("<Q")
_KEY = 5  # A data record opens with its length, its kind and its topic's id.
_MAX_NESTING = 8
_GPS_TOPICS = ("vehicle_gps_position", "sensor_gps")
_SCALARS = {f"{u}int{n}_t": f"c_{u}int{n}" for u in ("", "u") for n in (8, 16, 32, 64)}
_SCALARS |= {name: f"c_{name}" for name in ("float", "double", "bool", "char")}


@dataclass(slots=True)
class _Topic:
    channel: Channel
    size: int  # Of a whole record.
    time_at: int
    dates: bool  # It may yet tell the date.
    passed: int = -1  # Where the block's last record lies that was only counted.


def _decode(layout: Any, payload: bytes) -> Any:
    return layout.from_buffer_copy(payload.ljust(ctypes.sizeof(layout), b"\0"))


def read(log: Log, stream: BufferedReader) -> Messages:
    log.boot_clock = True
    return _ULog(log, stream).messages()


class _ULog:
    def __init__(self, log: Log, stream: BufferedReader) -> None:
        self.log, self.stream = log, stream
        self.formats: dict[str, str] = {}
        self.layouts = {name: getattr(ctypes, scalar) for name, scalar in _SCALARS.items()}
        self.topics: dict[bytes, _Topic] = {}  # By how its records open.
        self.appended: list[int] = []  # Where crash dumps were added, perhaps in mid-record.

    def messages(self) -> Messages:
        log, stream, size = self.log, self.stream, size_of(self.stream)
        at = stream.seek(_FILE_HEADER)
        while at < size:
            kind, body = self._record()
            end = at + _HEAD.size + len(body)
            if self.appended and end > self.appended[0]:
                at = stream.seek(min(max(self.appended.pop(0), at), size))
            elif (
                kind == b"D"
                and (record := _HEAD.pack(len(body), kind) + body)[:_KEY] in self.topics
            ):
                room = min([size, *self.appended[:1]]) - end
                at = stream.seek(at + (yield from self._data(record + stream.peek()[:room])))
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

    def _data(self, block: bytes) -> Generator[Message, None, int]:
        """Reads on while the records are whole data, and returns where they stop."""
        log, find, at, size = self.log, self.topics.get, 0, len(block)
        passed = []
        while (topic := find(block[at : at + _KEY])) and (after := at + topic.size) <= size:
            channel = topic.channel
            if channel.count < channel.wanted_at and not topic.dates:
                channel.count += 1
                if topic.passed < 0:
                    passed.append(topic)
                topic.passed = at
            else:
                time = _TIME.unpack_from(block, at + topic.time_at)[0] * 1000
                payload = block[at + _KEY : after]
                if topic.dates:
                    utc = getattr(channel.decode(payload), "time_utc_usec", 0)
                    if log.boot_utc is None and isinstance(utc, int) and utc:
                        log.boot_utc = utc * 1000 - time
                    topic.dates = log.boot_utc is None
                yield time, channel, payload
            at = after
        for topic in passed:
            log.reach(_TIME.unpack_from(block, topic.passed + topic.time_at)[0] * 1000)
            topic.passed = -1
        return at

    def _data_starts_here(self) -> bool:
        kind, body = self._record()
        key = _HEAD.pack(len(body), b"D") + body[:2]
        return kind == b"D" and key in self.topics and self._record()[0].isupper()

    def _declare(self, kind: bytes, body: bytes) -> bool:
        """Takes in a record that is not data. False if it is damaged."""
        if kind == b"B" and len(body) >= 40 and not self.formats:
            if int.from_bytes(body[8:16], "little") > 1:
                raise InputError(f"{self.log.path}: this ULog uses a feature newer than we know")
            self.appended = [at for at in struct.unpack_from("<3Q", body, 16) if at and body[8]]
        try:
            if kind == b"F" and len(self.formats) < 10_000:
                name, fields = body.decode().split(":")
                self.formats[name] = fields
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
        if layout.timestamp.size != _TIME.size:
            raise ValueError
        for size in {last.offset + last.size, ctypes.sizeof(layout)}:
            topic = _Topic(
                channel, _KEY + size, _KEY + layout.timestamp.offset, name in _GPS_TOPICS
            )
            self.topics[_HEAD.pack(size + 2, b"D") + number] = topic

    def _layout(self, name: str, depth: int) -> Any:
        """A format as a packed C structure."""
        if name not in self.layouts:
            if not depth:
                raise ValueError
            parts = [
                (key, self._layout(kind, depth - 1), int(n or 0))
                for kind, n, key in _FIELD.findall(self.formats[name])
            ]
            if not 0 < sum(ctypes.sizeof(part) * max(n, 1) for _, part, n in parts) < 2**16 - 2:
                raise ValueError  # No record is that long.
            fields = [(key, part * n if n else part) for key, part, n in parts]
            members = {"_layout_": "ms", "_pack_": 1, "_fields_": fields}
            self.layouts[name] = type(name, (ctypes.LittleEndianStructure,), members)
        return self.layouts[name]
