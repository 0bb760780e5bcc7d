"""CSV logs: a row for each time and aircraft, in any order. An empty cell is no new reading."""

from __future__ import annotations

import csv
import io
import itertools
import math
import re
import struct
from collections.abc import Iterator
from functools import partial
from operator import itemgetter
from types import SimpleNamespace
from typing import Any, BinaryIO, NamedTuple, TextIO

from ifdd_ros.errors import InputError
from ifdd_ros.logs.formats.columns import READINGS, Columns
from ifdd_ros.logs.formats.salvage import CUT_SHORT
from ifdd_ros.logs.log import Channel, Log, Messages
from ifdd_ros.logs.scratch import scratch_database

MAX_LINE = 100_000
_SAMPLE_LINES = 200  # The header must be among these.
_LONGEST_QUOTE = 20  # Lines.
# More than one aircraft changes by within one tick of even a coarse clock.
_JUMPS = {"position": 100, "fix": 1e-3, "battery": 0.025}
_GARBLED = re.compile("[\x01-\x08\x0e-\x1f\ufffd]")
_HOLE = "\0" * 64  # As a power cut leaves. What is on either side may be of different rows.
_STAND_INS = "", 0.0, math.nan  # For a row with no aircraft, no z, and no other value.


class _Row(NamedTuple):
    time: int
    line: int
    run: int  # How often its aircraft's clock has gone back.
    shape: int
    packed: bytes


class _Shape(NamedTuple):
    """What the rows share that are of one aircraft, and have the same cells filled."""

    number: int
    fields: Any  # Picks the readings' fields out of a row's values.
    layout: struct.Struct
    readings: list[tuple[Channel, slice]]  # Each with its part of the packed fields.


def read(log: Log, stream: BinaryIO) -> Messages:
    with io.TextIOWrapper(stream, "utf-8-sig", "replace") as text, scratch_database() as sorter:
        table = _Table(log, _lines(log, text))
        sorter.execute("CREATE TABLE rows (time, line INTEGER PRIMARY KEY, run, shape, packed)")
        sorter.executemany("INSERT INTO rows VALUES (?, ?, ?, ?, ?)", table.rows())
        readings = [shape.readings for shape in table.shapes.values()]
        latest: dict[Channel, tuple[Any, bytes]] = {}
        for row in sorter.execute("SELECT * FROM rows ORDER BY time, line"):
            time, _, _, shape, packed = row
            for channel, part in readings[shape]:
                payload, before = packed[part], latest.get(channel)
                if before and before[0][0] == time and before[1] != payload:
                    _check_repeat(log, channel, _Row(*before[0]), _Row(*row), before[1], payload)
                latest[channel] = row, payload
                yield time, channel, payload


def _check_repeat(log: Log, channel: Channel, first: _Row, second: _Row, *payloads: bytes) -> None:
    """Two readings at one time are usual under a coarse clock. Other causes would mix flights."""
    old, new = (struct.unpack_from("d", payload)[0] for payload in payloads)
    if first.run != second.run:
        fix = "if the clock restarts, make a file of each flight"
    elif abs(old - new) > _JUMPS.get(channel.name, math.inf):
        fix = "if they are of two aircraft, say which column names them: --column aircraft=HEADER"
    else:
        return
    raise InputError(
        f"{log.path}: lines {first.line} and {second.line} give {channel.name} two values at one"
        f" time: {fix}"
    )


def _lines(log: Log, text: TextIO) -> Iterator[str]:
    for line in iter(partial(text.readline, MAX_LINE), ""):
        endless = len(line) == MAX_LINE
        if _HOLE in line or (endless and _GARBLED.search(line)):
            yield "\ufffd\n"
        elif not endless:
            yield line.replace("\0", "")  # Fixed-width exports pad with them.
        else:
            raise InputError(f"{log.path}: not a log: a line is over {MAX_LINE:,} characters")


def _decode(names: tuple[str, ...], payload: bytes) -> Any:
    values = struct.unpack(f"{len(names)}d", payload)
    return SimpleNamespace(**dict(zip(names, values, strict=True)))


class _Table:
    def __init__(self, log: Log, lines: Iterator[str]) -> None:
        sample = list(itertools.islice(lines, _SAMPLE_LINES))
        self._log, self._columns = log, Columns(log, sample)
        self._lines = itertools.chain(sample[self._columns.line :], lines)
        self._unended = self._ended = False
        self.shapes: dict[tuple[Any, ...], _Shape] = {}

    def rows(self) -> Iterator[tuple[int, int, int, int, bytes]]:
        """The fields of `_Row`."""
        names, clocks = (*self._columns.names, "aircraft"), {"": (-math.inf, 0)}
        whose = itemgetter(names.index("time"), names.index("aircraft"))
        for line, values in self._values():
            values += _STAND_INS
            time, aircraft = whose(values)
            last, run = clocks.get(aircraft, (time, 0))
            _, run = clocks[aircraft] = time, run + (time < last)
            key = (aircraft, *[value is None for value in values] * (None in values))
            if key not in self.shapes:
                self.shapes[key] = self._shape(aircraft, values)
            number, fields, layout, _ = self.shapes[key]
            yield time, line, run, number, layout.pack(*fields(values))

    def _shape(self, aircraft: str, values: list[Any]) -> _Shape:
        names = self._columns.names
        filled = {name: at for at, name in enumerate(names) if values[at] is not None}
        places, readings = [-1, -1], []  # With two to spare, itemgetter always gives a tuple.
        for reading, fields in READINGS.items():
            if filled.keys() & fields[:2]:
                topic = f"{aircraft}/{reading}" if aircraft else reading
                given = ", ".join(field for field in fields if field in names)
                channel = self._log.channel(topic, given, partial(_decode, fields))
                readings.append((channel, slice(8 * len(places), 8 * (len(places) + len(fields)))))
                places += [filled.get(field, -2 if field == "z" else -1) for field in fields]
        layout = struct.Struct(f"{len(places)}d")
        return _Shape(len(self.shapes), itemgetter(*places), layout, readings)

    def _watched(self) -> Iterator[str]:
        for line in self._lines:
            self._unended = not line.endswith("\n")
            yield line
        self._ended = True

    def _values(self) -> Iterator[tuple[int, list[Any]]]:
        log, columns = self._log, self._columns
        rows, width = columns.split(self._watched()), len(columns.header)
        garbled = ""  # Since the last sound row: noise holds some lines that look mistyped.
        while True:
            before = rows.line_num
            line = columns.line + before + 1
            row: list[str] | None = []
            try:
                if (row := next(rows, None)) is None:
                    return
                if self._ended or rows.line_num > before + _LONGEST_QUOTE:
                    raise ValueError("a quote is never closed")
                text = "".join(row).strip()
                # A spreadsheet's errors start with # too, but they come in a whole row.
                remark = text.startswith(("# " if len(row) >= width else "#", "```"))
                if text and row != columns.header and not remark:
                    yield line, columns.values(row if len(row) == width else self._fitted(row))
                    garbled = ""
            except InputError:
                raise
            except (ValueError, csv.Error) as error:
                if self._unended and rows.line_num == before + 1:
                    log.lose(f"{CUT_SHORT} or mistyped in its last line, {line}: {error}")
                elif garbled or _GARBLED.search("".join(row or ())):
                    garbled = garbled or f"garbled lines were skipped from line {line}: {error}"
                    log.lose(garbled)
                else:
                    cause = "a quote is never closed" if isinstance(error, csv.Error) else error
                    raise InputError(f"{log.path}: line {line}: {cause}") from None

    def _fitted(self, row: list[str]) -> list[str]:
        width = len(self._columns.header)
        if "".join(row[width:]).strip() or (self._unended and len(row) < width):
            raise ValueError(f"it has {len(row)} cells, and the header {width}")
        return row + [""] * (width - len(row))
