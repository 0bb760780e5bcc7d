"""ROS 1 bags, read front to back, so that one with no index needs no `rosbag reindex`."""

from __future__ import annotations

import io
import re
import struct
from typing import Any, BinaryIO

from ifdd_ros.errors import InputError, require
from ifdd_ros.logs.formats.ros_types import RosDecoder
from ifdd_ros.logs.formats.salvage import CUT_SHORT, MAX_RECORD, inflate, resume, size_of
from ifdd_ros.logs.log import SECOND, Channel, Log, Messages

MAGIC = b"#ROSBAG V2.0\n"
MESSAGE, BAG_HEADER, CHUNK, CHUNK_INFO, CONNECTION = 2, 3, 5, 6, 7
_MAX_HEADER = 2**20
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

    def _chunk(self, header: Any, length: int) -> Any:
        """Yields the chunk's messages, and returns where it ends."""
        compression, size = header.get_string("compression"), header.get_uint32("size")
        if compression not in ("none", "lz4", "bz2"):
            raise ValueError
        if not length and compression != "none" and not self.index_at:
            length = size = MAX_RECORD  # The recorder died before it could fill these in.
        end = self.stream.tell() + length
        data = inflate(compression, self.stream.read(length), min(size, MAX_RECORD))
        source, done = io.BytesIO(data), 0
        try:
            while done < len(data):
                inner, length = self._header(source)
                if message := self._record(inner, self.library.read_bytes(source, length)):
                    yield message
                done = source.tell()
        except InputError:
            raise
        except self.errors:
            pass
        if end > self.size:
            self.log.lose(f"{CUT_SHORT} inside a chunk")
        elif done != size:
            self.log.lose("a damaged chunk", max(size - done, 0))
        return end

    def _record(self, header: Any, data: bytes) -> tuple[int, Channel, bytes] | None:
        operation = header.get_uint8("op")
        if operation == MESSAGE:
            seconds, nanoseconds = struct.unpack("<II", header.get("time", b""))
            if channel := self.channels.get(header.get_uint32("conn")):
                return seconds * SECOND + nanoseconds, channel, data
            self.log.lose("messages whose topic is not declared", len(data))
        elif operation == CONNECTION:
            details = self.library.Header.read(io.BytesIO(struct.pack("<I", len(data)) + data))
            type_name = details.get_string("type").replace("/", "/msg/")
            decode = RosDecoder(self.log, type_name, details.get("message_definition", b""), "ros1")
            channel = self.log.channel(header.get_string("topic"), type_name, decode)
            self.channels[header.get_uint32("conn")] = channel
        elif operation == BAG_HEADER:
            if header.get("encryptor"):
                raise InputError(f"{self.log.path}: the bag is encrypted; run rosbag decrypt")
            self.index_at = header.get_uint64("index_pos")
            self.unindexed = header.get_uint32("chunk_count")
        elif operation == CHUNK_INFO:
            self.unindexed -= 1
        return None
