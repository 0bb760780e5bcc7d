"""CSV logs: a row for each time and aircraft, in any order. An empty cell is no new reading."""

from __future__ import annotations

import csv
import io
import itertools
import math
import re
import sqlite3
import struct
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from types import SimpleNamespace
from typing import Any, BinaryIO, TextIO

from ifdd_ros.errors import InputError
from ifdd_ros.logs.formats import cells
from ifdd_ros.logs.formats.salvage import CUT_SHORT
from ifdd_ros.logs.log import Channel, Log, Messages
from ifdd_ros.settings.schema import nearest

# Each reading is a channel, with these columns as its fields.
READINGS = {
    "position": ("x", "y", "z"),
    "fix": ("latitude", "longitude"),
    "battery": ("battery", "voltage"),
    "motor": ("motor",),
    "camera": ("camera",),
    "command": ("command",),
}
_METRES = {"m": 1, "cm": 100, "mm": 1000, "km": 1e-3, "ft": 1 / 0.3048}
_DEGREES: dict[str, float] = {"deg": 1, "degrees": 1, "°": 1}
_UNITS: dict[str, dict[str, float]] = {  # How many of each make one of ours.
    "time": {"s": 1, "sec": 1, "seconds": 1, "utc": 1, "ms": 1e3, "us": 1e6, "μs": 1e6, "ns": 1e9},
    "aircraft": {},
    **dict.fromkeys(READINGS["position"], _METRES),
    **dict.fromkeys(READINGS["fix"], _DEGREES),
    "battery": {"%": 100, "percent": 100, "pct": 100},
    "voltage": {"v": 1, "mv": 1000},
    **{name: {} for name in ("motor", "camera", "command")},
}
_SYNONYMS = {"timestamp": "time", "lat": "latitude", "lon": "longitude", "lng": "longitude"}
_SYNONYMS |= dict.fromkeys(("uav", "drone", "vehicle"), "aircraft")
# More than one aircraft changes by within one tick of even a coarse clock.
_JUMPS = {"position": 100, "fix": 1e-3, "battery": 0.025}
_HEADING = re.compile(r"#? *([a-z]+) *(?:[(\[](.*)[)\]]|_(.*))?")
_GARBLED = re.compile("[\0-\x08\x0e-\x1f\ufffd]")
MAX_LINE = 100_000
_SAMPLE_LINES = 200  # The header must be among these.


def read(log: Log, stream: BinaryIO, encoding: str = "utf-8-sig") -> Messages:
    text = io.TextIOWrapper(stream, encoding, errors="replace")
    with closing(text), closing(sqlite3.connect("")) as sorter:  # Sorts on disk when it must.
        table = _Table(log, _lines(log, text))
        sorter.execute("CREATE TABLE readings (time, channel, run, line, payload)")
        sorter.executemany("INSERT INTO readings VALUES (?, ?, ?, ?, ?)", table.readings())
        before = None
        for row in sorter.execute("SELECT * FROM readings ORDER BY time, channel, line"):
            if before and before[:2] == row[:2] and before[4] != row[4]:
                _check_repeat(log, table.channels[row[1]], before, row)
            yield row[0], table.channels[row[1]], row[4]
            before = row


def _check_repeat(log: Log, channel: Channel, first: Any, second: Any) -> None:
    """Two readings at one time are usual under a coarse clock. Other causes would mix flights."""
    old, new = (vars(channel.decode(row[4])).values() for row in (first, second))
    jumped = abs(next(iter(old)) - next(iter(new))) > _JUMPS.get(channel.name, math.inf)
    if jumped or first[2] != second[2]:
        fix = (
            "if they are of two aircraft, say which column names them: --column aircraft=HEADER"
            if first[2] == second[2]
            else "if the clock restarts, make a file of each flight"
        )
        raise InputError(
            f"{log.path}: lines {first[3]} and {second[3]} give {channel.name} two values at one"
            f" time: {fix}"
        )


def _lines(log: Log, text: TextIO) -> Iterator[str]:
    for line in iter(partial(text.readline, MAX_LINE), ""):
        if len(line) < MAX_LINE or not line.strip("\0"):
            yield line.replace("\0", "")  # A power cut often leaves a tail of them.
        else:
            raise InputError(f"{log.path}: not a log: a line is over {MAX_LINE:,} characters")


def _heading(text: str) -> tuple[str, str] | None:
    """The column and unit that a heading names, if it is one of ours."""
    match = _HEADING.fullmatch(cells.tidy(text))
    name = _SYNONYMS.get(match[1], match[1]) if match else ""
    if not match or name not in _UNITS:
        return None
    if match[3] and match[3] not in _UNITS[name]:  # Such as battery_temperature.
        return (name, "") if (name, match[3]) in (("motor", "ok"), ("camera", "ok")) else None
    return name, (match[2] or match[3] or "").strip()


def _decode(names: tuple[str, ...], payload: bytes) -> Any:
    values = struct.unpack(f"{len(names)}d", payload)
    return SimpleNamespace(**dict(zip(names, values, strict=True)))


class _Table:
    def __init__(self, log: Log, lines: Iterator[str]) -> None:
        self.log = log
        self.channels: list[Channel] = []
        self._numbers: dict[tuple[str, str], int] = {}
        self._unended = False
        sample = list(itertools.islice(lines, _SAMPLE_LINES))
        self._skipped, delimiter, self._header = self._find_header(sample)
        split = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
        self._rows = split(self._watch(itertools.chain(sample[self._skipped :], lines)))
        self._columns = self._match(self._header)
        for wanted, theirs in log.columns.items():
            if cells.tidy(theirs) not in map(cells.tidy, self._header):
                hint = nearest(theirs, self._header)
                raise InputError(f"{log.path}: --column {wanted}: no column {theirs!r}; {hint}")
        for first, second in (READINGS["position"][:2], READINGS["fix"]):
            if (first in self._columns) != (second in self._columns):
                raise InputError(f"{log.path}: the columns {first} and {second} go together")
        used = [index for name, (index, _) in self._columns.items() if name != "aircraft"]
        comma = any(
            cells.DECIMAL_COMMA.fullmatch(cells.tidy(row[index]))
            for line in sample[self._skipped :]
            for row in split([line])
            for index in used
            if index < len(row)
        )
        self._parsers = {name: self._parser(name, comma) for name in self._columns}

    def _watch(self, lines: Iterator[str]) -> Iterator[str]:
        for line in lines:
            self._unended = not line.endswith("\n")
            yield line

    def _find_header(self, sample: list[str]) -> tuple[int, str, list[str]]:
        for (skipped, line), delimiter in itertools.product(enumerate(sample, 1), ",;\t|"):
            header = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            found = self._match(header)
            if "time" in found and set(found) - {"time", "aircraft"}:
                return skipped, delimiter, header
        raise InputError(
            f"{self.log.path}: not a log that we know: no bag, ULog, tlog or DataFlash, and no CSV"
            " header with time and a reading such as x, y or battery (--column maps other names)"
        )

    def _match(self, header: list[str]) -> dict[str, tuple[int, str]]:
        """Each of our columns' index and unit. The user's mapping outranks the headings."""
        mapped = {}
        for ours, theirs in self.log.columns.items():
            if not (heading := _heading(ours)):
                raise InputError(f"--column {ours}: unknown; {nearest(ours, list(_UNITS))}")
            mapped[cells.tidy(theirs)] = heading
        taken = {name for name, _ in mapped.values()}
        columns: dict[str, tuple[int, str]] = {}
        repeated = None
        for index, text in enumerate(header):
            heading = mapped.get(cells.tidy(text)) or _heading(text)
            if heading and (cells.tidy(text) in mapped or heading[0] not in taken):
                repeated = heading[0] if heading[0] in columns else repeated
                columns[heading[0]] = (index, heading[1])
        if repeated and "time" in columns and len(columns) > 1:
            raise InputError(
                f"{self.log.path}: two columns give {repeated}: remove one, or choose with --column"
            )
        return columns

    def _parser(self, name: str, comma: bool) -> Callable[[str], Any]:
        index, unit = self._columns[name]
        if not _UNITS[name]:
            return {"aircraft": str, "command": cells.command}.get(name, cells.health)  # type: ignore[return-value]
        if unit and unit not in _UNITS[name]:
            raise InputError(
                f"{self.log.path}: column {self._header[index]!r}: "
                f"the units of {name} are {', '.join(_UNITS[name])}"
            )
        scale = _UNITS[name].get(unit, 1)
        if name in ("time", "battery"):
            parse = cells.time if name == "time" else cells.charge
            return lambda cell: parse(cell, comma, scale)
        return lambda cell: cells.number(cell, comma) / scale

    def readings(self) -> Iterator[tuple[int, int, int, int, bytes]]:
        """Time, channel, how often that aircraft's clock has gone back, line and payload."""
        clocks: dict[str, tuple[int, int]] = {}
        readings = [item for item in READINGS.items() if self._columns.keys() & item[1]]
        for line, values in self._values():
            time, aircraft = values["time"], values.get("aircraft", "")
            last, run = clocks.get(aircraft, (time, 0))
            _, run = clocks[aircraft] = time, run + (time < last)
            for reading, names in readings:
                if values.keys() & names[:2]:
                    fields = (values.get(name, 0.0 if name == "z" else math.nan) for name in names)
                    payload = struct.pack(f"{len(names)}d", *fields)
                    yield time, self._number(aircraft, reading), run, line, payload

    def _number(self, aircraft: str, reading: str) -> int:
        if (aircraft, reading) not in self._numbers:
            self._numbers[aircraft, reading] = len(self.channels)
            name = f"{aircraft}/{reading}" if aircraft else reading
            given = [column for column in READINGS[reading] if column in self._columns]
            decode = partial(_decode, READINGS[reading])
            self.channels.append(self.log.channel(name, ", ".join(given), decode))
        return self._numbers[aircraft, reading]

    def _values(self) -> Iterator[tuple[int, dict[str, Any]]]:
        while True:
            line = self._skipped + self._rows.line_num + 1
            row: list[str] | None = []
            try:
                if (row := next(self._rows, None)) is None:
                    return
                if self._skipped + self._rows.line_num > line + 20:
                    raise InputError(f"{self.log.path}: line {line}: a quote is never closed")
                text = "".join(row).strip()
                # A spreadsheet's errors start with # too, but they come in a whole row.
                remark = text.startswith(
                    ("# ", "```") if len(row) >= len(self._header) else ("#", "```")
                )
                if text and row != self._header and not remark:
                    yield line, self._parse(row)
            except InputError:
                raise
            except (ValueError, csv.Error) as error:
                if self._unended:
                    self.log.lose(f"{CUT_SHORT} or mistyped in its last line, {line}: {error}")
                elif _GARBLED.search("".join(row or ())):
                    self.log.lose("garbled lines were skipped")
                else:
                    raise InputError(f"{self.log.path}: line {line}: {error}") from None

    def _parse(self, row: list[str]) -> dict[str, Any]:
        width = len(self._header)
        if "".join(row[width:]).strip() or (self._unended and len(row) < width):
            raise ValueError(f"it has {len(row)} cells, and the header {width}")
        values = {}
        for name, (index, _) in self._columns.items():
            cell = cells.tidy(row[index]) if index < len(row) else ""
            try:
                if cell:
                    values[name] = self._parsers[name](cell)
                elif name in ("time", "aircraft"):
                    raise ValueError("every row needs one")
            except ValueError as error:
                raise ValueError(f"{name} is {cell[:40]!r}: {error}") from None
        return values
