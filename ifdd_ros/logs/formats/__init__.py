"""One reader a format. A file's first bytes choose it, since names mislead."""

from __future__ import annotations

import importlib
import re
from io import BufferedReader, FileIO
from pathlib import Path
from typing import BinaryIO

from ifdd_ros.errors import InputError
from ifdd_ros.logs.formats.salvage import CUT_SHORT, ZSTD_MAGIC, copy_what_reads, decompressing
from ifdd_ros.logs.log import Log, Messages

MAX_EXPANSION = 1000  # Of a compressed file, which is unpacked into the temporary folder.
BAG_KINDS = ("mcap", "sqlite3", "zstd")
# The format has no magic, but a time from this era starts with a zero byte, and no text does.
TLOG_START = re.compile(rb"\0[\0-\x0f].{6}[\xfd\xfe]", re.S)
MAGIC = {
    "mcap": b"\x89MCAP0\r\n",
    "sqlite3": b"SQLite format 3\0",
    "zstd": ZSTD_MAGIC,
    "ros1": b"#ROSBAG V2.0\n",
    "ulog": b"ULog\x01\x12\x35",
    "dataflash": b"\xa3\x95\x80",
}
_HEAD, _BLOCK = 16, 2**16
# A reader is loaded only when its format is met.
_MODULES = {"mcap": "mcap_file", "sqlite3": "sqlite_bag", "ros1": "ros1_bag", "csv": "table"}
_UNREADABLE = {
    b"PK\3\4": "a zip file or a workbook: unpack it, or save it as CSV",
    b"\x1f\x8b": "a gzip file: unpack it",
    b"FMT, 128": "DataFlash turned into text: give the .bin that it came from",
    b"#ROSBAG V1": "a ROS 1 bag older than format 2.0: run rosbag fix",
    b"\xff\xfe": "UTF-16 text: save it as CSV in UTF-8",
    b"ULogEnc": "an encrypted ULog: decrypt it",
}


def kind_of(path: Path) -> str | None:
    """The format that a file's first bytes declare. CSV declares none."""
    with path.open("rb") as stream:
        return _kind(stream.read(_HEAD))


def _kind(head: bytes) -> str | None:
    kinds = (kind for kind, magic in MAGIC.items() if head.startswith(magic))
    return next(kinds, "tlog" if TLOG_START.match(head) else None)


def read(log: Log, path: Path) -> Messages:
    """Every message of one file that can be recovered."""
    with BufferedReader(FileIO(path), _BLOCK) as stream:
        head = stream.peek(_HEAD)[:_HEAD]
        for magic, cause in _UNREADABLE.items():
            if head.startswith(magic):
                raise InputError(f"{log.path}: this is {cause}")
        kind = _kind(head)
        if not head:
            log.lose("the file is empty")
        elif kind == "zstd":
            yield from _read_compressed(log, stream)
        elif kind is None and (
            log.kind not in ("", "csv") or any(m.startswith(head) for m in (*MAGIC.values(), b"\0"))
        ):
            log.lose(f"{CUT_SHORT} or damaged in its first bytes")
        else:
            log.kind = kind or "csv"
            reader = importlib.import_module(f"{__name__}.{_MODULES.get(log.kind, log.kind)}")
            yield from reader.read(log, stream)


def _read_compressed(log: Log, stream: BinaryIO) -> Messages:
    import shutil
    import tempfile

    with tempfile.NamedTemporaryFile() as unpacked:
        room = shutil.disk_usage(unpacked.name).free * 9 // 10
        limit = min(room, MAX_EXPANSION * Path(stream.name).stat().st_size + 2**24)
        if not copy_what_reads(decompressing("zstd", stream), unpacked, limit):
            if unpacked.tell() > limit:
                raise InputError(f"{log.path}: unpacks to over {limit:,} bytes: run zstd -d on it")
            log.lose("its compression is damaged")
        unpacked.flush()
        if kind_of(Path(unpacked.name)) == "zstd":
            raise InputError(f"{log.path}: it is compressed twice: run zstd -d on it")
        if unpacked.tell():
            yield from read(log, Path(unpacked.name))
        else:
            log.lose(f"{CUT_SHORT} in its first compressed block")
