"""PX4 ULog, streamed. pyulog parses the formats; its own reader would hold the whole flight."""

from __future__ import annotations

import re
import struct
from functools import partial
from typing import Any, BinaryIO

import numpy as np

from ifdd_ros.errors import InputError, require
from ifdd_ros.logs.formats.salvage import CUT_SHORT, resume, size_of
from ifdd_ros.logs.log import Channel, Log, Messages

MAGIC = b"ULog\x01\x12\x35"
_FILE_HEADER = 16
_HEAD = struct.Struct("<Hc")
_RECORD_START = re.compile(rb"..D", re.S)
_MAX_NESTING = 8
_GPS_TOPICS = ("vehicle_gps_position", "sensor_gps")


class Fields:
    """A record's fields as attributes of plain Python types, converted only when read."""

    def __init__(self, record: Any) -> None:
        self._record = record

    def __dir__(self) -> list[str]:
        return list(self._record.dtype.names)

    def __getattr__(self, name: str) -> Any:
        if name not in self._record.dtype.names:
            raise AttributeError(name)
        value = self._record[name]
        if value.dtype.names:
            return [Fields(item) for item in value] if value.ndim else Fields(value)
        return value.decode(errors="replace") if isinstance(value, bytes) else value.tolist()


def _decode(dtype: np.dtype[Any], payload: bytes) -> Fields:
    return Fields(np.frombuffer(payload.ljust(dtype.itemsize, b"\0"), dtype, 1)[0])


def read(log: Log, stream: BinaryIO) -> Messages:
    log.boot_clock = True
    return _ULog(log, stream).messages()


class _ULog:
    def __init__(self, log: Log, stream: BinaryIO) -> None:
        self.log, self.stream = log, stream
        self.parse_format = require("pyulog", extra="logs").ULog.MessageFormat
        self.formats: dict[str, list[tuple[str, int, str]]] = {}
        self.dtypes: dict[str, np.dtype[Any]] = {}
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
        except (LookupError, ValueError, TypeError):
            return False
        return kind in b"BFIMPQARSOLC" or len(body) < 10_000  # The format allows new kinds.

    def _subscribe(self, number: bytes, name: str, instance: int) -> None:
        dtype = self._dtype(name, _MAX_NESTING)
        if dtype.itemsize >= 2**16:  # No record is that long.
            raise ValueError
        fields: Any = dtype.fields
        # Padding at the end of a record is not written.
        least = max(at + part.itemsize for key, (part, at) in fields.items() if key[0] != "_")
        channel = self.log.channel(name, name, partial(_decode, dtype), instance)
        self.topics[number] = (channel, fields["timestamp"][1], least, dtype.itemsize)

    def _dtype(self, name: str, depth: int) -> np.dtype[Any]:
        if re.fullmatch(r"u?int(8|16|32|64)_t|float|double|bool", name):
            return np.dtype({"float": "f4"}.get(name, name.removesuffix("_t"))).newbyteorder("<")
        if name not in self.dtypes:
            if not depth:
                raise ValueError
            fields: list[Any] = [
                (key, f"S{max(length, 1)}")
                if kind == "char"
                else (key, self._dtype(kind, depth - 1), (length,) if length else ())
                for kind, length, key in self.formats[name]
            ]
            self.dtypes[name] = np.dtype(fields)
        return self.dtypes[name]
