"""ArduPilot DataFlash, streamed. pymavlink's reader indexes the whole file, and is slow to load."""

from __future__ import annotations

import re
import struct
from collections.abc import Generator
from contextlib import suppress
from io import BufferedReader
from types import SimpleNamespace
from typing import Any

from ifdd_ros.logs import formats
from ifdd_ros.logs.formats.salvage import resume, size_of
from ifdd_ros.logs.log import SECOND, Channel, Log, Message, Messages

MAGIC = formats.MAGIC["dataflash"]
SYNC = MAGIC[:2]
_HEAD = len(MAGIC)
_RECORD_START = re.compile(re.escape(SYNC))
_GPS_EPOCH = (315_964_800 - 18) * SECOND  # In Unix time, less the leap seconds since.
_WEEK = 604_800 * SECOND
_INSTANCE_COLUMNS = ("Instance", "Inst", "IMU", "I", "C")
_WHOLE = "BHIQbhiq"
# Each type's code for `struct`, and how many of it make one.
_TYPES: dict[str, tuple[str, float]] = {code: (code, 1) for code in f"{_WHOLE}fd"}
_TYPES |= {"c": ("h", 100), "C": ("H", 100), "e": ("i", 100), "E": ("I", 100), "L": ("i", 1e7)}
_TYPES |= {"n": ("4s", 1), "N": ("16s", 1), "Z": ("64s", 1), "a": ("64s", 1)}
_TYPES |= {"M": ("b", 1), "g": ("e", 1)}
_NO_GAUGE = 255  # ArduPilot's -1, in a byte.


class _Format:
    def __init__(self, size: int, name: str, types: str, columns: str) -> None:
        """Raises ValueError or KeyError if these do not fit together."""
        names = columns.split(",")
        if name == "CURR" and (at := [*names, "Volt"].index("Volt")) < len(types):
            types = types[:at] + types[at].replace("h", "c") + types[at + 1 :]  # Once centivolts.
        codes = [_TYPES[kind][0] for kind in types]
        self.name, self.size = name, size
        self.channels: dict[int | None, Channel] = {}
        self._names, self._layout = names, struct.Struct("<" + "".join(codes))
        if _HEAD + self._layout.size != size:
            raise ValueError
        kinds = dict(zip(names, types, strict=False))
        self._scaled = [(key, _TYPES[kind][1]) for key, kind in kinds.items() if kind in "cCeEL"]
        self._texts = [key for key, kind in kinds.items() if kind in "nNZ"]
        whole = {  # Each as the reader of that field alone, from the record's start.
            key: struct.Struct(f"<{_HEAD + struct.calcsize('<' + ''.join(codes[:i]))}x{kind}")
            for i, (key, kind) in enumerate(zip(names, types, strict=False))
            if kind in _WHOLE
        }
        # In old GPS records TimeMS is the time of week, and T the time since power-on.
        clocks = (("TimeUS", 1000), ("T", 10**6), ("TimeMS", 10**6))[: 2 if "Week" in whole else 3]
        self.clock: Any
        self.clock, self.unit = next(
            ((whole[key].unpack_from, unit) for key, unit in clocks if key in whole), (None, 0)
        )
        instance = next((whole.get(key) for key in names[1:2] if key in _INSTANCE_COLUMNS), None)
        self.instance = instance.unpack_from if instance else None
        self.informs = name in ("FMT", "PARM", "GPS")  # The reader itself needs its records.

    def decode(self, payload: bytes) -> Any:
        values = dict(zip(self._names, self._layout.unpack(payload), strict=False))
        for key, scale in self._scaled:
            values[key] /= scale
        for key in self._texts:
            values[key] = values[key].partition(b"\0")[0].decode(errors="replace")
        if values.get("RemPct") == _NO_GAUGE:
            values["RemPct"] = -1
        return SimpleNamespace(**values)


def read(log: Log, stream: BufferedReader) -> Messages:
    log.boot_clock = True
    return _DataFlash(log, stream).messages()


class _DataFlash:
    def __init__(self, log: Log, stream: BufferedReader) -> None:
        self.log, self.stream, self.time = log, stream, -1
        self.formats = {MAGIC: _Format(89, "FMT", "BBnNZ", "Type,Length,Name,Format,Columns")}

    def messages(self) -> Messages:
        stream, size = self.stream, size_of(self.stream)
        while (at := stream.tell()) < size:
            if record := self._record():
                stream.seek(at + (yield from self._records(record + stream.peek())))
            elif self._is_cut_record(at, size) or not resume(
                self.log, stream, at, _RECORD_START, lambda: self._record() and self._record()
            ):
                return

    def _record(self) -> bytes | None:
        head = self.stream.read(_HEAD)
        form = self.formats.get(head)
        record = head + self.stream.read(form.size - _HEAD) if form else b""
        return record if form and len(record) == form.size else None

    def _is_cut_record(self, at: int, size: int) -> bool:
        """The autopilot writes whole blocks, so a log that is in order still ends in mid-record."""
        self.stream.seek(at)
        head = self.stream.read(_HEAD)
        cut = at + self.formats[head].size > size if head in self.formats else SYNC.startswith(head)
        return cut and self.time > 0

    def _records(self, block: bytes) -> Generator[Message, None, int]:
        """Reads on while the records are whole, and returns where they stop."""
        find, at, size, time, latest = self.formats.get, 0, len(block), self.time, -1
        while (form := find(block[at : at + _HEAD])) and (after := at + form.size) <= size:
            if form.clock:
                time = form.clock(block, at)[0] * form.unit
            instance = form.instance(block, at)[0] if form.instance else None
            if (channel := form.channels.get(instance)) is None:
                # A format declared anew with another size is another type.
                kind = f"{form.size - _HEAD} bytes"
                channel = self.log.channel(form.name, kind, form.decode, instance)
                form.channels[instance] = channel
            if form.informs:
                self._learn(form, form.decode(block[at + _HEAD : after]), time)
            if channel.count < channel.wanted_at:
                channel.count += 1
                latest = time if time > latest else latest
            else:
                yield time, channel, block[at + _HEAD : after]
            at = after
        self.time = time
        self.log.reach(latest)
        return at

    def _learn(self, form: _Format, record: Any, time: int) -> None:
        log = self.log
        if form.name == "GPS":
            log.boot_utc = log.boot_utc or _boot_utc(record, time)
            form.informs = log.boot_utc is None
        elif form is not self.formats[MAGIC]:
            with suppress(AttributeError, TypeError, ValueError):
                log.note_parameter(None, record.Name, float(record.Value))
        elif (head := SYNC + bytes([record.Type])) != MAGIC:
            try:
                texts = record.Name, record.Format, record.Columns
                self.formats[head] = _Format(record.Length, *texts)
            except (KeyError, ValueError):
                log.lose("a damaged format record", form.size)


def _boot_utc(gps: Any, time: int) -> int | None:
    for week, milliseconds in (("GWk", "GMS"), ("Week", "TimeMS")):
        with suppress(AttributeError, TypeError, ValueError, OverflowError):
            if gps.Status >= 3 and getattr(gps, week):
                since = int(getattr(gps, week) * _WEEK + getattr(gps, milliseconds) * 10**6)
                return _GPS_EPOCH + since - time
    return None
