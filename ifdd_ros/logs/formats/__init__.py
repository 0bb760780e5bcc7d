"""One reader a format. A file's first bytes choose it, since names mislead."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path
from typing import BinaryIO

from ifdd_ros.errors import InputError
from ifdd_ros.logs.formats import dataflash, mcap_file, ros1_bag, sqlite_bag, table, tlog, ulog
from ifdd_ros.logs.formats.ros_types import ZSTD_MAGIC
from ifdd_ros.logs.formats.salvage import CUT_SHORT, copy_what_reads, decompressing
from ifdd_ros.logs.log import Log, Messages

MAX_EXPANSION = 1000  # Of a compressed file, which is unpacked into the temporary folder.
BAG_KINDS = ("mcap", "sqlite3", "zstd")
_HEAD = 16
_MAGIC = {
    mcap_file.MAGIC: "mcap",
    sqlite_bag.MAGIC: "sqlite3",
    ZSTD_MAGIC: "zstd",
    ros1_bag.MAGIC: "ros1",
    ulog.MAGIC: "ulog",
    dataflash.MAGIC: "dataflash",
}
_READERS = {
    "mcap": mcap_file.read,
    "sqlite3": sqlite_bag.read,
    "ros1": ros1_bag.read,
    "ulog": ulog.read,
    "tlog": tlog.read,
    "dataflash": dataflash.read,
    "csv": table.read,
}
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
    kinds = (kind for magic, kind in _MAGIC.items() if head.startswith(magic))
    return next(kinds, "tlog" if tlog.START.match(head) else None)


def read(log: Log, path: Path) -> Messages:
    """Every message of one file that can be recovered."""
    with path.open("rb") as stream:
        head = stream.peek(_HEAD)[:_HEAD]
        for magic, cause in _UNREADABLE.items():
            if head.startswith(magic):
                raise InputError(f"{log.path}: this is {cause}")
        kind = _kind(head)
        if not head:
            log.lose("the file is empty")
        elif kind == "zstd":
            yield from _read_compressed(log, stream)
        elif kind is None and (log.kind or any(m.startswith(head) for m in (*_MAGIC, b"\0"))):
            log.lose(f"{CUT_SHORT} or damaged in its first bytes")
        else:
            log.kind = kind or "csv"
            yield from _READERS[log.kind](log, stream)


def _read_compressed(log: Log, stream: BinaryIO) -> Messages:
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
