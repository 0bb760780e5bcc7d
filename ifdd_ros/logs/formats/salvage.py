"""Getting past damage, in bounded memory and time."""

from __future__ import annotations

import bz2
import io
import os
import re
from collections.abc import Callable, Iterator
from typing import IO, Any, BinaryIO

from ifdd_ros.errors import require
from ifdd_ros.logs.log import FALSE_STARTS, Log

MAX_RECORD = 128 * 2**20  # The most that one chunk or message may hold.
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
CUT_SHORT = "cut short"
_BLOCK = 2**12
_LONGEST_PATTERN = 64
_BLANK = bytes(_BLOCK + _LONGEST_PATTERN)  # A logger may have reserved gigabytes of these.


def size_of(stream: BinaryIO) -> int:
    return os.fstat(stream.fileno()).st_size


def resume(
    log: Log,
    stream: BinaryIO,
    bad: int,
    pattern: re.Pattern[bytes],
    starts_here: Callable[[], object],
) -> bool:
    """Moves to the first sound record after the one at `bad`, and notes the loss.

    `pattern` finds likely places and `starts_here` reads one to judge it. False at the end.
    """
    for place in _places(stream, bad + 1, pattern):
        if gives_up(log, stream, bad):
            return False
        stream.seek(place)
        if starts_here():
            log.lose("a damaged stretch was skipped", place - bad)
            stream.seek(place)
            return True
    log.lose(f"{CUT_SHORT} or damaged at byte {bad:,}", max(size_of(stream) - bad, 0))
    return False


def gives_up(log: Log, stream: BinaryIO, bad: int, false_starts: int = 1) -> bool:
    """Counts work that came to nothing. Past the limit, it notes the loss of all from `bad` on.

    A damaged chunk counts once for each time that it unpacked to its own size: a bomb, dearly.
    """
    log.false_starts += false_starts
    if log.false_starts > FALSE_STARTS:
        log.lose("too damaged to read further", max(size_of(stream) - bad, 0))
    return log.false_starts > FALSE_STARTS


def _places(stream: BinaryIO, start: int, pattern: re.Pattern[bytes]) -> Iterator[int]:
    while block := os.pread(stream.fileno(), len(_BLANK), start):
        at = len(block) if block == _BLANK else 0
        while (match := pattern.search(block, at)) and match.start() < _BLOCK:
            yield start + match.start()
            at = match.start() + 1
        start += _BLOCK


def decompressing(compression: str, source: IO[bytes]) -> Any:
    """A stream of what `source` holds, in zstd, lz4 or bz2."""
    if compression == "zstd":
        decompressor = require("zstandard", extra="logs").ZstdDecompressor()
        return decompressor.stream_reader(source, read_across_frames=True, closefd=False)
    if compression == "lz4":
        return require("lz4.frame", extra="logs").open(source)
    return bz2.open(source)


def copy_what_reads(source: Any, target: IO[bytes], limit: int) -> bool:
    """Copies up to `limit` bytes of a decompressing stream. False if it broke, or had more."""
    try:
        while block := source.read1(2**16):
            limit -= target.write(block)
            if limit < 0:
                return False
    except Exception as error:  # Each library has errors of its own; what came before is sound.
        if getattr(error, "errno", None):
            raise
        return False
    return True


def inflate(compression: str, data: bytes, limit: int) -> bytes:
    """As much of a chunk as decompresses, which is some of it even if it is cut short."""
    if compression in ("", "none"):
        return data
    target = io.BytesIO()
    copy_what_reads(decompressing(compression, io.BytesIO(data)), target, limit)
    return target.getvalue()
