"""ArduPilot DataFlash, streamed. pymavlink decodes; its own reader would index the whole file."""

from __future__ import annotations

import re
import struct
from typing import Any, BinaryIO

from ifdd_ros.errors import require
from ifdd_ros.logs.formats.salvage import resume, size_of
from ifdd_ros.logs.log import SECOND, Log, Messages

SYNC = b"\xa3\x95"
MAGIC = SYNC + b"\x80"
_RECORD_START = re.compile(re.escape(SYNC))
_GPS_EPOCH = (315_964_800 - 18) * SECOND  # In Unix time, less the leap seconds since.
_WEEK = 604_800 * SECOND
_INSTANCE_COLUMNS = ("Instance", "Inst", "IMU", "I", "C")


class _Format:
    def __init__(self, library: Any, number: int, length: int, *texts: str) -> None:
        name, types, columns = texts
        if not set(types) <= set(library.FORMAT_TO_STRUCT):
            raise ValueError
        if name == "CURR" and (at := [*columns.split(","), "Volt"].index("Volt")) < len(types):
            types = types[:at] + types[at].replace("h", "c") + types[at + 1 :]  # Once centivolts.
        self.name, self.size = name, length - len(MAGIC)
        self._message, self._format = (
            library.DFMessage,
            library.DFFormat(number, name, length, types, columns),
        )
        self._layout = struct.Struct(self._format.msg_struct)
        if self._layout.size != self.size:
            raise ValueError
        whole = {
            key: i
            for key, i in self._format.colhash.items()
            if types[i : i + 1] in tuple("BHIQbhiq")
        }
        # In old GPS records TimeMS is the time of week, and T the time since power-on.
        clocks = (("TimeUS", 1000), ("T", 10**6), ("TimeMS", 10**6))[: 2 if "Week" in whole else 3]
        self.clock = next(((whole[key], unit) for key, unit in clocks if key in whole), None)
        second = self._format.columns[1:2]
        self.instance = whole.get(second[0]) if second and second[0] in _INSTANCE_COLUMNS else None
        self.unpack = self._layout.unpack

    def decode(self, payload: bytes) -> Any:
        return self._message(self._format, list(self.unpack(payload)), True, None)


def read(log: Log, stream: BinaryIO) -> Messages:
    library = require("pymavlink.DFReader", extra="logs")
    formats = {MAGIC: _Format(library, 0x80, 89, "FMT", "BBnNZ", "Type,Length,Name,Format,Columns")}
    channels: dict[tuple[_Format, int | None], Any] = {}
    log.boot_clock, time, size = True, -1, size_of(stream)

    def record() -> tuple[_Format, bytes] | None:
        form = formats.get(stream.read(len(MAGIC)))
        payload = stream.read(form.size) if form else b""
        return (form, payload) if form and len(payload) == form.size else None

    while (at := stream.tell()) < size:
        if (found := record()) is None:
            if resume(log, stream, at, _RECORD_START, lambda: record() and record()):
                continue
            return
        form, payload = found
        values = form.unpack(payload)
        if form.clock:
            time = values[form.clock[0]] * form.clock[1]
        if form is formats[MAGIC] and values[0] != 0x80:
            try:
                texts = map(library.null_term, values[2:])
                formats[SYNC + payload[:1]] = _Format(library, values[0], values[1], *texts)
            except ValueError:
                log.lose("a damaged format record", len(payload))
        elif form.name == "GPS" and log.boot_utc is None:
            log.boot_utc = _boot_utc(form.decode(payload), time)
        key = (form, values[form.instance] if form.instance else None)
        if key not in channels:  # A format declared anew with another size is another type.
            channels[key] = log.channel(form.name, f"{form.size} bytes", form.decode, key[1])
        yield time, channels[key], payload


def _boot_utc(gps: Any, time: int) -> int | None:
    for week, milliseconds in (("GWk", "GMS"), ("Week", "TimeMS")):
        try:
            if gps.Status >= 3 and getattr(gps, week):
                since = int(getattr(gps, week) * _WEEK + getattr(gps, milliseconds) * 10**6)
                return _GPS_EPOCH + since - time
        except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
            continue
    return None
