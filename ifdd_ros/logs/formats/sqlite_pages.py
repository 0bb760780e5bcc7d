"""Finds a bag's messages page by page, when SQLite's own tree no longer leads to them.

The tree's inner pages are scattered through the file, so one cut can hide everything before it.
SQLite's own `.recover` is in its shell alone, and not in the library that Python has.
"""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from ifdd_ros.logs.formats.salvage import MAX_RECORD, size_of

_TABLE_LEAF = 13
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8, 8: 0, 9: 0}  # Types 8 and 9 are 0 and 1.


class Pages:
    def __init__(self, stream: BinaryIO) -> None:
        self._file = stream.fileno()
        header = os.pread(self._file, 100, 0).ljust(100, b"\0")
        size, reserved, declared = struct.unpack_from(">H2xB7xI", header, 16)
        self._size = max(65536 if size == 1 else size, 512)
        self._usable = self._size - reserved
        self._count = self._spill_pages_left = size_of(stream) // self._size
        self.missing = max(max(declared, 1) * self._size - size_of(stream), 0)

    def messages(self) -> Iterator[tuple[int, int, int, bytes]]:
        """Rows of id, topic, time and data."""
        for number in range(2, self._count + 1):
            page = self._page(number)
            cells = int.from_bytes(page[3:5], "big")
            if page[0] == _TABLE_LEAF and 8 + 2 * cells <= len(page):
                for at in dict.fromkeys(struct.unpack_from(f">{cells}H", page, 8)):
                    with suppress(LookupError):  # Another table's row, or a damaged one.
                        yield self._message(page, at)

    def _page(self, number: int) -> bytes:
        if not 1 < number <= self._count:
            raise LookupError
        return os.pread(self._file, self._usable, (number - 1) * self._size)

    def _message(self, page: bytes, at: int) -> tuple[int, int, int, bytes]:
        size, at = _varint(page, at)
        row, at = _varint(page, at)
        header, alias, topic_type, time_type = (page[at + i] for i in range(4))
        blob_type, end = _varint(page, at + 4)
        time_at = header + _INTEGER_BYTES[topic_type]
        data_at = time_at + _INTEGER_BYTES[time_type]
        if alias or end != at + header or blob_type != 12 + 2 * (size - data_at):
            raise LookupError
        record = self._record(page, at, size)
        topic = _integer(topic_type, record[header:time_at])
        return row, topic, _integer(time_type, record[time_at:data_at]), record[data_at:]

    def _record(self, page: bytes, at: int, size: int) -> bytes:
        """A record, with the part that spilled onto other pages as the file format lays down."""
        local = size
        if size > self._usable - 35:
            least = (self._usable - 12) * 32 // 255 - 23
            local = least + (size - least) % (self._usable - 4)
            local = local if local <= self._usable - 35 else least
        if size > MAX_RECORD or at + local > len(page):
            raise LookupError
        record, link = bytearray(page[at : at + local]), page[at + local : at + local + 4]
        while len(record) < size:
            self._spill_pages_left -= 1  # Each page belongs to one record, so links cannot loop.
            if self._spill_pages_left < 0:
                raise LookupError
            spill = self._page(int.from_bytes(link, "big"))
            link = spill[:4]
            record += spill[4:]
        return bytes(record[:size])


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for index in range(at, at + 8):
        value = value << 7 | data[index] & 0x7F
        if data[index] < 0x80:
            return value, index + 1
    return value << 8 | data[at + 8], at + 9


def _integer(serial_type: int, data: bytes) -> int:
    return int.from_bytes(data, "big", signed=True) if data else int(serial_type == 9)
