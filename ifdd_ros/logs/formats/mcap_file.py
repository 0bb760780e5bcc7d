"""MCAP, read front to back. No index is needed, so a file cut short reads like any other.

The library parses the declarations. Its own reader stops at any damage, and loses a cut chunk.
"""

from __future__ import annotations

import io
import re
import struct
import zlib
from collections.abc import Generator
from typing import Any, BinaryIO

from ifdd_ros.errors import InputError, require
from ifdd_ros.logs import formats
from ifdd_ros.logs.formats.ros_types import ros_channel
from ifdd_ros.logs.formats.salvage import CUT_SHORT, MAX_RECORD, gives_up, inflate, resume, size_of
from ifdd_ros.logs.log import MAX_TIME, SETTINGS_NOTE, Channel, Log, Message, Messages

MAGIC = formats.MAGIC["mcap"]
FOOTER, SCHEMA, CHANNEL, MESSAGE, CHUNK, STATISTICS, METADATA = 2, 3, 4, 5, 6, 11, 12
_MAX_ADDED = 256  # Bytes of the fields that a later version may append to a chunk.
_RECORD = struct.Struct("<BQ")
_MESSAGE = struct.Struct("<BQH4xQ8x")  # Opcode, length, channel, log time.
_CHUNK = struct.Struct("<16xQII")  # Size unpacked, CRC, length of the compression's name.
_TAIL = struct.Struct("<BQQ12x8s")  # The footer, with where the summary starts; the magic.
_CHUNK_START = re.compile(rb"\x06.{4}\0{4}.{20}\0{4}.{4}(\x04\0{3}zstd|\x03\0{3}lz4|\0{4})", re.S)


def read(log: Log, stream: BinaryIO) -> Messages:
    return _McapFile(log, stream).messages()


class _McapFile:
    def __init__(self, log: Log, stream: BinaryIO) -> None:
        self.log, self.stream, self.size = log, stream, size_of(stream)
        self.records = require("mcap.records", extra="logs")
        self.reader = require("mcap.data_stream", extra="logs").ReadDataStream
        self.schemas: dict[int, Any] = {}
        self.channels: dict[int, Channel] = {}
        self.summary_read = False

    def messages(self) -> Messages:
        stream, end, earlier = self.stream, len(MAGIC), self.log.count
        while True:
            start = stream.seek(end)
            head = stream.read(_RECORD.size)
            opcode, length = _RECORD.unpack(head) if len(head) == _RECORD.size else (0, 0)
            end = start + _RECORD.size + length
            if opcode == FOOTER and length == 20:
                if stream.read(length + len(MAGIC))[length:] != MAGIC:
                    self.log.lose(f"{CUT_SHORT} in its footer; no message is lost")
                elif rest := self.size - stream.tell():
                    self.log.lose("more follows its end, as when files are joined", rest)
                return
            if opcode == CHUNK and (chunk := self._chunk_header(length)):
                wasted = yield from self._chunk(*chunk)
                if end > self.size or (wasted and gives_up(self.log, stream, end, wasted)):
                    return
            elif opcode in (0, CHUNK) or end > self.size:
                if not resume(self.log, stream, start, _CHUNK_START, self._chunk_starts_here):
                    return
                end = stream.tell()
            elif opcode == STATISTICS:
                written = int.from_bytes(stream.read(8), "little")
                if (lost := written - (self.log.count - earlier)) > 0:
                    self.log.lose(f"{lost:,} of the {written:,} messages in its summary are lost")
            elif opcode in (SCHEMA, CHANNEL, MESSAGE, METADATA):
                if length > MAX_RECORD:
                    self.log.lose(f"a record is over {MAX_RECORD >> 20} MB", length)
                else:
                    yield from self._records(head + stream.read(length))

    def _chunk_starts_here(self) -> object:
        head = self.stream.read(_RECORD.size)
        return self._chunk_header(_RECORD.unpack(head)[1])

    def _chunk_header(self, length: int) -> tuple[str, int, int, int] | None:
        fixed = self.stream.read(_CHUNK.size)
        if len(fixed) < _CHUNK.size:
            return None
        size, crc, name_length = _CHUNK.unpack(fixed)
        name = self.stream.read(min(name_length, 16)).decode("ascii", "replace")
        stored = int.from_bytes(self.stream.read(8), "little")
        added = length - (_CHUNK.size + name_length + 8 + stored)
        if not 0 <= added <= _MAX_ADDED or self.stream.tell() >= self.size:
            return None
        return name, stored, size, crc

    def _chunk(
        self, compression: str, stored: int, size: int, crc: int
    ) -> Generator[Message, None, int]:
        """Yields its messages. If it is damaged, returns how many times its size it unpacked to."""
        present = min(stored, self.size - self.stream.tell())
        if compression not in ("", "zstd", "lz4"):
            self.log.lose(f"a chunk has the unknown compression {compression!r}", present)
        elif max(present, size) > MAX_RECORD:
            self.log.lose(f"a chunk is over {MAX_RECORD >> 20} MB", present)
        else:
            data = inflate(compression, self.stream.read(present), size)
            if present < stored:
                self.log.lose(
                    f"{CUT_SHORT} inside a chunk, of which {len(data) / max(size, 1):.0%} unpacks"
                )
                yield from self._records(data, whole=False)
            elif len(data) != size or (crc and zlib.crc32(data) != crc):
                self.log.lose("a chunk fails its checksum", present)
            elif (yield from self._records(data)):
                return 0
            return len(data) // max(present, 1)
        return 0

    def _records(self, data: bytes, whole: bool = True) -> Generator[Message, None, bool]:
        """Yields the messages, and returns whether all was sound."""
        # The library would build an object for every message, at several times this loop's cost.
        at, size, channels, unpack = 0, len(data), self.channels, _MESSAGE.unpack_from
        latest = 0  # Of the messages that are only counted.
        while at + 9 <= size:
            if data[at] == MESSAGE and at + 31 <= size:
                _, length, number, time = unpack(data, at)
                end = at + 9 + length
                if end > size or length < 22:
                    break
                if not (channel := channels.get(number) or self._from_summary(number)):
                    self.log.lose("messages whose topic is not declared", length)
                elif channel.count < channel.wanted_at and latest <= time < MAX_TIME:
                    channel.count, latest = channel.count + 1, time
                else:
                    yield time, channel, data[at + 31 : end]
            else:
                opcode, length = _RECORD.unpack_from(data, at)
                end = at + 9 + length
                if end > size or opcode in (0, MESSAGE):
                    break
                self._declare(opcode, data[at + 9 : end])
            at = end
        if latest:
            self.log.reach(latest)
        if whole and at < size:
            self.log.lose("damaged records", size - at)
        return at == size

    def _declare(self, opcode: int, body: bytes) -> None:
        source = self.reader(io.BytesIO(body))
        try:
            if opcode == SCHEMA:
                schema = self.records.Schema.read(source)
                self.schemas[schema.id] = schema
            elif opcode == CHANNEL:
                self._add_channel(self.records.Channel.read(source))
            elif opcode == METADATA:
                note = self.records.Metadata.read(source)
                if note.name == SETTINGS_NOTE:
                    self.log.settings = note.metadata.get("settings")
        except InputError:
            raise
        except Exception:  # The library's own end-of-file error, or struct's, or bad UTF-8.
            self.log.lose("a damaged topic declaration", len(body))

    def _add_channel(self, record: Any) -> None:
        schema = self.schemas.get(record.schema_id)
        if schema is None and record.schema_id:
            return  # Its definition was in a damaged chunk; the summary repeats both.
        name, definition = (schema.name, schema.data) if schema else ("", b"")
        channel = ros_channel(self.log, record.topic, name, definition, record.message_encoding)
        self.channels[record.id] = channel

    def _from_summary(self, number: int) -> Channel | None:
        """Looks for a lost declaration at the end of the file, where writers repeat them."""
        if not self.summary_read and self.size > _TAIL.size:
            self.summary_read = True
            self.stream.seek(self.size - _TAIL.size)
            _, _, start, magic = _TAIL.unpack(self.stream.read(_TAIL.size))
            if magic == MAGIC and 0 < start < self.size:
                self.stream.seek(start)
                for _ in self._records(self.stream.read(2**24), whole=False):
                    pass
        return self.channels.get(number)
