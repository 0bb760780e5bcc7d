"""Thins each log to what a watcher would have seen, and merges the logs by time, on disk.

Decoding is most of the cost of reading a log, and a tick uses only a topic's latest message. So
only that one is kept, undecoded, together with every message whose content must not be missed.
"""

from __future__ import annotations

import enum
import itertools
import math
import sqlite3
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from ifdd_ros.logs.cdr import AFTER_STAMP
from ifdd_ros.logs.log import MAX_PAYLOAD, MAX_TIME, SECOND, Channel, Log, Messages

_REWIND = SECOND  # A topic's time going back by more is a clock that restarted.
_MAX_HELD = 100

Row = tuple[int, int, bytes]  # Channel number, time, payload.


class Keep(enum.Enum):
    LATEST = enum.auto()  # Of each tick.
    DISTINCT = enum.auto()  # The latest of each content in a tick.
    ALL = enum.auto()


@dataclass(slots=True)
class _Held:
    """What one channel has had in the current tick, which covers (`start`, `end`]."""

    number: int
    keep: Keep
    content_from: int | None  # Where content starts in a payload; None if it does not matter.
    start: int = 0
    end: int = 0
    time: int | None = None
    time_before: int | None = None
    doubted: bool = False
    rows: dict[bytes, Row] = field(default_factory=dict)


class Spool:
    def __init__(self, store: sqlite3.Connection, period: int, gap: int) -> None:
        """`period` is a tick; `gap` is put in where a clock restarts. Both are nanoseconds."""
        self._period, self._gap = period, gap
        self._numbers: dict[Channel, int] = {}
        self._logs: dict[Channel, Log] = {}
        self.moved: dict[Log, int] = {}  # Recordings whose clocks overlap are set apart.
        self._store = store
        self._store.execute("CREATE TABLE messages (channel, time, payload)")

    def add(self, log: Log, messages: Messages, keep: Callable[[Channel], Keep | None]) -> None:
        rows = self._thinned(log, messages, keep)
        self._store.executemany("INSERT INTO messages VALUES (?, ?, ?)", rows)

    def _thinned(
        self, log: Log, messages: Messages, keep: Callable[[Channel], Keep | None]
    ) -> Iterator[Row]:
        holding: dict[Channel, _Held | None] = {}
        origin, shift = None, 0
        for time, channel, payload in messages:
            try:
                held = holding[channel]
            except KeyError:
                held = holding[channel] = self._hold(log, channel, keep(channel))
                if held is None:
                    channel.wanted_at = math.inf
            if held is None or len(payload) > MAX_PAYLOAD:
                continue
            time += shift
            if not held.start < time <= held.end or len(held.rows) > _MAX_HELD:
                yield from held.rows.values()
                held.rows.clear()
                if held.keep is Keep.ALL:
                    yield held.number, time, payload
                    continue
                if held.time is not None and time < held.time - _REWIND:
                    held.doubted = not held.doubted
                    if held.doubted:  # One stray time proves nothing.
                        continue
                    if held.time_before is not None and time < held.time_before - _REWIND:
                        log.rewinds += 1
                        jump = max(h.time or 0 for h in holding.values() if h) + self._gap - time
                        shift, time = shift + jump, time + jump
                if abs(time) >= MAX_TIME:
                    continue
                if origin is None:
                    origin, _ = log.ticks = time, self._period
                held.end = time + (origin - time) % self._period
                held.start, held.doubted = held.end - self._period, False
                held.time_before, held.time = held.time, time
            content = b"" if held.content_from is None else payload[held.content_from :]
            held.rows[content] = held.number, time, payload
        for held in holding.values():
            yield from held.rows.values() if held else ()

    def _hold(self, log: Log, channel: Channel, keep: Keep | None) -> _Held | None:
        if keep is None:
            return None
        self._numbers[channel], self._logs[channel] = len(self._numbers), log
        stamped = channel.type_name.endswith("/DiagnosticArray")  # ROS 1's stamp ends there too.
        content_from = AFTER_STAMP * stamped if keep is Keep.DISTINCT else None
        return _Held(self._numbers[channel], keep, content_from)

    def index(self) -> None:
        self._store.execute("CREATE INDEX by_channel ON messages (channel)")

    def log_of(self, channel: Channel) -> Log:
        return self._logs[channel]

    def clock_of(self, channel: Channel, time: int) -> float:
        """The seconds that its log's own clock showed at a time of ours."""
        return (time - self.moved.get(self._logs[channel], 0)) / SECOND

    def _shift(self, channel: Channel) -> int:
        return self._logs[channel].shift + self.moved.get(self._logs[channel], 0)

    def of(self, channel: Channel) -> Iterator[tuple[int, bytes]]:
        """One channel's times and payloads, in the log's order."""
        query = "SELECT time + ?, payload FROM messages WHERE channel = ? ORDER BY rowid"
        return self._store.execute(query, (self._shift(channel), self._numbers[channel]))

    def span(self, channel: Channel) -> tuple[int, int]:
        query = "SELECT min(time), max(time) FROM messages WHERE channel = ?"
        first, last = self._store.execute(query, (self._numbers[channel],)).fetchone()
        return first + self._shift(channel), last + self._shift(channel)

    def holds(self, channel: Channel) -> bool:
        return channel in self._numbers and any(self.of(channel))

    def interval(self, channel: Channel) -> float:
        """The usual seconds from one kept message to the next, or 0 if there is only one."""
        times = sorted({time for time, _ in itertools.islice(self.of(channel), 1000)})
        gaps = sorted(later - earlier for earlier, later in itertools.pairwise(times))
        return gaps[(len(gaps) - 1) // 2] / SECOND if gaps else 0.0

    def merged(self, channels: Collection[Channel]) -> Messages:
        by_number = {self._numbers[channel]: channel for channel in channels}
        self._store.execute("DROP TABLE IF EXISTS shifts")
        self._store.execute("CREATE TABLE shifts (channel INTEGER PRIMARY KEY, shift)")
        self._store.executemany(
            "INSERT INTO shifts VALUES (?, ?)",
            ((number, self._shift(channel)) for number, channel in by_number.items()),
        )
        for time, number, payload in self._store.execute(
            "SELECT CAST(time + shift AS INTEGER) AS shifted, channel, payload"
            " FROM messages CROSS JOIN shifts USING (channel) ORDER BY shifted, messages.rowid"
        ):
            yield time, by_number[number], payload
