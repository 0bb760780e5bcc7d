"""CSV logs: a row for each time and aircraft, in any order. An empty cell is no new reading.

A block of plain rows is read a column at a time. Any other block is read row by row, which is
slower, and can name the line that is wrong.
"""

from __future__ import annotations

import csv
import io
import itertools
import re
import struct
from collections.abc import Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any, BinaryIO, TextIO

import numpy as np

from ifdd_ros.errors import InputError
from ifdd_ros.logs.formats import exports
from ifdd_ros.logs.formats.cells import EMPTY
from ifdd_ros.logs.formats.columns import READINGS, Columns
from ifdd_ros.logs.formats.salvage import CUT_SHORT
from ifdd_ros.logs.log import MAX_CHANNELS, Channel, Log, Messages
from ifdd_ros.logs.scratch import scratch_database

MAX_LINE = 100_000
_BLOCK = 2**17  # Characters.
_SAMPLE_LINES = 200  # The header must be among these.
_LONGEST_QUOTE = 20  # Lines.
# More than one aircraft changes by within one tick of even a coarse clock.
_JUMPS = {"position": 100, "fix": 1e-3, "battery": 0.025}
_STATES = "motor", "camera", "command"  # No change of these may be passed over.
_BELOW, _ABOVE = -5, 2  # Heights that go under the one, and never over the other, may be depths.
_GARBLED = re.compile("[\x01-\x08\x0e-\x1f\ufffd]")
_HOLE = "\0" * 64  # As a power cut leaves. What is on either side may be of different rows.

Rows = Any  # A structured array: `line`, and a field for each column.


def read(log: Log, stream: BinaryIO) -> Messages:
    with io.TextIOWrapper(stream, "utf-8-sig", "replace") as text, scratch_database() as store:
        table = _Table(log, text)
        store.execute("CREATE TABLE blocks (aircraft, first, last, ordered, rows)")
        low = high = 0.0
        for block in table.blocks():
            if table.columns.axes_guessed and len(z := block["z"][np.isfinite(block["z"])]):
                low, high = min(low, z.min()), max(high, z.max())
            for aircraft in set(block["aircraft"].tolist()):
                rows = block[block["aircraft"] == aircraft]
                times = rows["time"]
                span = int(times.min()), int(times.max()), bool((times[1:] >= times[:-1]).all())
                store.execute("INSERT INTO blocks VALUES (?,?,?,?,?)", (aircraft, *span, rows.data))
        if low < _BELOW and high < _ABOVE:
            raise InputError(
                f"{log.file}: z falls to {low:g} m, so its axes may be north, east and down: head"
                " the columns so, or east, north and up; or pass --column north=x and the like"
            )
        store.execute("CREATE INDEX by_aircraft ON blocks (aircraft)")
        for (aircraft,) in store.execute(
            "SELECT aircraft FROM blocks GROUP BY aircraft ORDER BY min(first)"
        ).fetchall():
            name, before = list(table.aircraft)[aircraft], np.empty(0, table.layout)
            for rows in _in_order(store, aircraft, table.layout):
                yield from _messages(log, name, rows, before)
                before = rows[-1:]


def _in_order(store: Any, aircraft: int, layout: Any) -> Iterator[Rows]:
    """One aircraft's rows. Only if they are out of order are they all in memory at once."""
    query = "SELECT {} FROM blocks WHERE aircraft = ? ORDER BY rowid"
    spans = store.execute(query.format("first, last, ordered"), (aircraft,)).fetchall()
    blocks = (np.frombuffer(b, layout) for (b,) in store.execute(query.format("rows"), (aircraft,)))
    if all(span[2] for span in spans) and all(a[1] <= b[0] for a, b in itertools.pairwise(spans)):
        yield from blocks
    else:
        rows = np.concatenate(list(blocks))
        rows["run"][1:] = np.cumsum(np.diff(rows["time"]) < 0)
        yield rows[np.argsort(rows["time"], kind="stable")]


def _messages(log: Log, aircraft: str, rows: Rows, before: Rows) -> Messages:
    names, instance = rows.dtype.names, exports.instance_of(log.file or log.path)
    for reading, fields in READINGS.items():
        if not (needed := [field for field in fields[:2] if field in names]):
            continue
        topic = f"{aircraft}/{reading}" if aircraft else reading
        filled = np.logical_or.reduce([rows[field] != EMPTY for field in needed])
        if filled.any():
            given = ", ".join(field for field in fields if field in names)
            channel = log.channel(topic, given, partial(_decode, fields), instance)
            own = rows if filled.all() else rows[filled]
            if (np.diff(own["time"], prepend=before["time"]) == 0).any():
                _check_repeats(log, channel, np.concatenate([before, own]), fields)
            yield from _wanted(log, channel, own["time"], _values(own, fields), reading in _STATES)


def _values(rows: Rows, fields: tuple[str, ...]) -> Any:
    values = np.empty((len(rows), len(fields)))
    for column, field in zip(values.T, fields, strict=True):
        column[:] = rows[field] if field in rows.dtype.names else EMPTY
        column[column == EMPTY] = 0.0 if field == "z" else np.nan
    if "valid" in rows.dtype.names:
        values[rows["valid"] == 0] = np.nan
    return values


def _wanted(log: Log, channel: Channel, times: Any, values: Any, is_state: bool) -> Messages:
    """Yields what the log's user may want of one channel, and counts the rest."""
    counted, kept = channel.count, np.ones(len(times), bool)
    if counted >= channel.wanted_at:
        yield int(times[0]), channel, values[0].tobytes()
        kept[0] = False
    if log.ticks:
        ticks = (log.ticks[0] - times) // log.ticks[1]
        kept[:-1] &= (ticks[1:] != ticks[:-1]) | (is_state & (values[1:, 0] != values[:-1, 0]))
    indices, at = np.flatnonzero(kept), 0
    while (wanted := channel.wanted_at - counted) < len(times):
        if at < len(indices) and indices[at] < wanted:
            at = int(indices.searchsorted(wanted))
        if at == len(indices):
            break
        index, at = int(indices[at]), at + 1
        channel.count = counted + index
        yield int(times[index]), channel, values[index].tobytes()
    channel.count = counted + len(times)
    log.reach(int(times[-1]))


def _check_repeats(log: Log, channel: Channel, rows: Rows, fields: tuple[str, ...]) -> None:
    """Two readings at one time are usual under a coarse clock. Other causes would mix flights."""
    values = _values(rows, fields)
    if fields[0] == "latitude":
        values[values[:, 0] == 0] = np.nan  # There is no fix yet.
    change = np.nan_to_num(np.abs(np.diff(values, axis=0)))
    change[np.diff(rows["time"]) != 0] = 0
    restarted = change.any(1) & (np.diff(rows["run"]) != 0)
    for at in np.flatnonzero(restarted | (change[:, 0] > _JUMPS.get(channel.name, np.inf)))[:1]:
        fix = "if they are of two aircraft, say which column names them: --column aircraft=HEADER"
        fix = "if the clock restarts, make a file of each flight" if restarted[at] else fix
        raise InputError(
            f"{log.file}: lines {rows['line'][at]} and {rows['line'][at + 1]} give {channel.name}"
            f" two values at one time: {fix}"
        )


def _decode(names: tuple[str, ...], payload: bytes) -> Any:
    values = struct.unpack(f"{len(names)}d", payload)
    return SimpleNamespace(**dict(zip(names, values, strict=True)))


class _Numbers(dict[str, int]):
    """Each aircraft's number, in the order that they are met."""

    def __missing__(self, name: str) -> int:
        if len(self) >= MAX_CHANNELS:
            raise ValueError(f"there are more than {MAX_CHANNELS:,} aircraft")
        return self.setdefault(name, len(self))


class _Table:
    def __init__(self, log: Log, text: TextIO) -> None:
        self._log, self._text = log, text
        self._sample = list(itertools.islice(self._lines(text), _SAMPLE_LINES))
        self.columns = Columns(log, self._sample)
        self.aircraft = _Numbers({} if "aircraft" in self.columns.named else {"": 0})
        whole = "line", "run", "time", "aircraft"
        names = dict.fromkeys([*whole, *self.columns.named])
        self.layout = np.dtype([(name, np.int64 if name in whole else float) for name in names])
        self._line = self.columns.line  # The last that was read.
        self._garbled = ""  # Since the last sound row: noise holds some lines that look mistyped.

    def blocks(self) -> Iterator[Rows]:
        block = "".join(self._sample[self._line :])
        while block or (block := self._text.read(_BLOCK) + self._text.readline(MAX_LINE)):
            try:
                yield self._by_column(block)
            except ValueError:
                yield self._by_row(block)
            block = ""

    def _by_column(self, block: str) -> Rows:
        """Raises ValueError at anything out of the ordinary."""
        delimiter, width, count = (
            self.columns.delimiter,
            len(self.columns.header),
            block.count("\n"),
        )
        if any(odd in block for odd in '"#\0\ufffd') or len(block) >= _BLOCK + MAX_LINE:
            raise ValueError
        *cells, rest = block.replace("\n", f"\n{delimiter}").split(delimiter)
        if rest or len(cells) != width * count:
            raise ValueError
        if "".join(cells[width - 1 :: width]).count("\n") != count:
            raise ValueError
        rows = np.zeros(count, self.layout)
        for name, column in self.columns.named.items():
            then = self.aircraft.__getitem__ if name == "aircraft" else None
            rows[name] = column.parse_all(cells[column.index :: width], then)
        rows["line"] = np.arange(count) + self._line + 1
        self._line, self._garbled = self._line + count, ""
        return rows

    def _by_row(self, block: str) -> Rows:
        found = list(self._rows(list(self._lines(io.StringIO(block)))))
        rows = np.zeros(len(found), self.layout)
        for name, values in zip(
            ("line", *self.columns.named), zip(*found, strict=True), strict=False
        ):
            rows[name] = values
        return rows

    def _lines(self, text: TextIO) -> Iterator[str]:
        for line in iter(partial(text.readline, MAX_LINE), ""):
            endless = len(line) == MAX_LINE
            if _HOLE in line or (endless and _GARBLED.search(line)):
                yield "\ufffd\n"
            elif not endless:
                yield line.replace("\0", "")  # Fixed-width exports pad with them.
            else:
                raise InputError(
                    f"{self._log.file}: not a log: a line is over {MAX_LINE:,} characters"
                )

    def _rows(self, lines: list[str]) -> Iterator[list[Any]]:
        """Each row's line and values. A quoted cell may run on past the last of `lines`."""
        log, columns, width = self._log, self.columns, len(self.columns.header)
        unended = ended = False

        def watched() -> Iterator[str]:
            nonlocal unended, ended
            for line in itertools.chain(lines, self._lines(self._text)):
                unended = not line.endswith("\n")
                yield line
            ended = True

        rows = columns.split(watched())
        while (before := rows.line_num) < len(lines):
            line = self._line + before + 1
            row: list[str] = []
            try:
                row = next(rows, [])
                if ended or rows.line_num > before + _LONGEST_QUOTE:
                    raise ValueError("a quote is never closed")
                text = "".join(row).strip()
                # A spreadsheet's errors start with # too, but they come in a whole row.
                remark = text.startswith(("# " if len(row) >= width else "#", "```"))
                if text and row != columns.header and not remark:
                    if "".join(row[width:]).strip() or (unended and len(row) < width):
                        raise ValueError(f"it has {len(row)} cells, and the header {width}")
                    yield [line, *self._parsed(row + [""] * (width - len(row)))]
                    self._garbled = ""
            except InputError:
                raise
            except (ValueError, csv.Error) as error:
                if self._garbled or _GARBLED.search("".join(row)):
                    first = f"garbled lines were skipped from line {line}: {error}"
                    self._garbled = self._garbled or first
                    log.lose(self._garbled)
                elif unended and rows.line_num == before + 1:
                    log.lose(f"{CUT_SHORT} or mistyped in its last line, {line}: {error}")
                else:
                    cause = "a quote is never closed" if isinstance(error, csv.Error) else error
                    raise InputError(f"{log.file}: line {line}: {cause}") from None
        self._line += rows.line_num

    def _parsed(self, row: list[str]) -> list[Any]:
        values = {
            name: column.parse(row[column.index]) for name, column in self.columns.named.items()
        }
        return [self.aircraft[v] if name == "aircraft" else v for name, v in values.items()]
