"""ROS 1 bags, read front to back, so that one with no index needs no `rosbag reindex`.

rosbags parses the headers. Its own reader needs the index, and holds all of it in memory.
"""

from __future__ import annotations

import io
import re
import struct
from collections.abc import Generator
from typing import Any, BinaryIO

from ifdd_ros.errors import InputError, require
from ifdd_ros.logs import formats
from ifdd_ros.logs.formats.ros_types import ros_channel
from ifdd_ros.logs.formats.salvage import CUT_SHORT, MAX_RECORD, gives_up, inflate, resume, size_of
from ifdd_ros.logs.log import SECOND, Channel, Log, Message, Messages

MAGIC = formats.MAGIC["ros1"]
MESSAGE, BAG_HEADER, CHUNK, CHUNK_INFO, CONNECTION = 2, 3, 5, 6, 7
_MAX_HEADER = 2**20
# A message's header, with its three fields in any order, and its length. Matching it is four times
# as quick as parsing it.
_MESSAGE_START = re.compile(
    rb"&\0{3}(?:\x04\0{3}op=\x02()|\t\0{3}conn=(.{4})|\r\0{3}time=(.{8})){3}(.{4})", re.S
)
_CHUNK_START = re.compile(rb"[()]\0{3}.\0{3}(compression=|op=\x05|size=)", re.S)


def read(log: Log, stream: BinaryIO) -> Messages:
    return _Bag(log, stream).messages()


class _Bag:
    def __init__(self, log: Log, stream: BinaryIO) -> None:
        self.log, self.stream, self.size = log, stream, size_of(stream)
        self.library = require("rosbags.rosbag1.reader", extra="logs")
        self.errors = (self.library.ReaderError, ValueError, struct.error)
        self.channels: dict[int, Channel] = {}
        self.index_at = 0
        self.unindexed = -1  # Chunks that the index, which comes last, has yet to list.

    def messages(self) -> Messages:
        stream, end = self.stream, len(MAGIC)
        while end < self.size:
            start = stream.seek(end)
            try:
                header, length = self._header(stream)
                end = stream.tell() + length
                if header.get_uint8("op") == CHUNK:
                    end = yield from self._chunk(header, length)
                    if end > self.size:
                        return
                elif message := self._record(header, self.library.read_bytes(stream, length)):
                    yield message
            except InputError:
                raise
            except self.errors:
                if not resume(self.log, stream, start, _CHUNK_START, self._chunk_starts_here):
                    return
                end = stream.tell()
        if self.unindexed or not self.index_at:
            self.log.lose(f"{CUT_SHORT}: it ends without its whole index")

    def _header(self, source: BinaryIO) -> tuple[Any, int]:
        if self.library.read_uint32(source) > _MAX_HEADER:
            raise ValueError
        source.seek(-4, io.SEEK_CUR)
        header, length = self.library.Header.read(source), self.library.read_uint32(source)
        if length > MAX_RECORD:
            raise ValueError
        return header, length

    def _chunk_starts_here(self) -> bool:
        try:
            return bool(self._header(self.stream)[0].get_uint8("op") == CHUNK)
        except self.errors:
            return False

    def _chunk(self, header: Any, length: int) -> Generator[Message, None, int]:
        """Yields the chunk's messages, and returns where to go on: past the end, if nowhere."""
        compression, size = header.get_string("compression"), header.get_uint32("size")
        if compression not in ("none", "lz4", "bz2"):
            raise ValueError
        if not length and compression != "none" and not self.index_at:
            length = size = MAX_RECORD  # The recorder died before it could fill these in.
        end = self.stream.tell() + length
        data = inflate(compression, self.stream.read(length), min(size, MAX_RECORD))
        done = yield from self._records(data)
        if end > self.size:
            self.log.lose(f"{CUT_SHORT} inside a chunk")
        elif done != size:
            self.log.lose("a damaged chunk", max(size - done, 0))
            if gives_up(self.log, self.stream, end, len(data) // max(length, 1)):
                return self.size + 1
        return end

    def _records(self, data: bytes) -> Generator[Message, None, int]:
        """Yields the messages of an unpacked chunk, and returns how much of it was sound."""
        source, done = io.BytesIO(data), 0
        try:
            while done < len(data):
                match = _MESSAGE_START.match(data, done)
                if match and None not in (fields := match.groups()):
                    number, seconds, nanoseconds, length = struct.unpack("<4I", b"".join(fields))
                    end = match.end() + length
                    if end <= len(data) and (channel := self.channels.get(number)):
                        yield seconds * SECOND + nanoseconds, channel, data[end - length : end]
                        done = end
                        continue
                source.seek(done)
                header, length = self._header(source)
                if message := self._record(header, self.library.read_bytes(source, length)):
                    yield message
                done = source.tell()
        except InputError:
            raise
        except self.errors:
            pass
        return done

    def _record(self, header: Any, data: bytes) -> Message | None:
        operation = header.get_uint8("op")
        if operation == MESSAGE:
            seconds, nanoseconds = struct.unpack("<II", header.get("time", b""))
            if channel := self.channels.get(header.get_uint32("conn")):
                return seconds * SECOND + nanoseconds, channel, data
            self.log.lose("messages whose topic is not declared", len(data))
        elif operation == CONNECTION:
            details = self.library.Header.read(io.BytesIO(struct.pack("<I", len(data)) + data))
            topic, type_name = header.get_string("topic"), details.get_string("type")
            definition = details.get("message_definition", b"")
            channel = ros_channel(self.log, topic, type_name, definition, "ros1")
            self.channels[header.get_uint32("conn")] = channel
        elif operation == BAG_HEADER:
            if header.get("encryptor"):
                raise InputError(f"{self.log.path}: the bag is encrypted; run rosbag decrypt")
            self.index_at = header.get_uint64("index_pos")
            self.unindexed = header.get_uint32("chunk_count")
        elif operation == CHUNK_INFO:
            self.unindexed -= 1
        return None
