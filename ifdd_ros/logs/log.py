"""What every reader yields: timed, undecoded messages on channels, and a record of damage."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from ifdd_ros.errors import InputError

SECOND = 1_000_000_000
MAX_TIME = 2**62  # Nanoseconds. The sum of two still fits SQLite's integers.
SETTINGS_NOTE = "ifdd_ros"  # The MCAP metadata record that marks our own recordings.
MAX_CHANNELS = 10_000
MAX_PAYLOAD = 2**22  # Of a message that is decoded. No reading comes near it.
MAX_DAMAGE_LINES = 20
FALSE_STARTS = 200_000  # Places tried in damaged stretches, before the rest is given up.
_YEAR_2000, _YEAR_2200 = 9.4e8, 7.3e9


def date_of(seconds: float) -> str | None:
    """In words, unless the clock cannot be telling the date."""
    if not _YEAR_2000 < seconds < _YEAR_2200:
        return None
    return f"{datetime.fromtimestamp(seconds, timezone.utc):%Y-%m-%d %H:%M:%S} UTC"


@dataclass(eq=False, slots=True)
class Channel:
    """One topic of a log. `instance` tells apart packs, or vehicles, that share a name."""

    name: str
    type_name: str
    decode: Callable[[bytes], Any]
    instance: int | str | None = None
    count: int = 0
    wanted_at: float = (
        0  # Until its count gets here, a reader may count messages and not yield them.
    )

    @property
    def full_name(self) -> str:
        return f"{self.name}/{self.instance}" if self.instance else self.name


Message = tuple[int, Channel, bytes]  # Nanoseconds on the log's own clock, channel, payload.
Messages = Iterator[Message]


class Undecodable(Exception):
    """A payload that does not fit its definition."""


@dataclass(eq=False)
class Log:
    """One log as the user named it: a file or a bag's folder. Reading fills in the rest."""

    path: Path
    files: tuple[Path, ...]
    aircraft: str | None = None  # Whose log it is, if it is one aircraft's.
    offset: int | None = None  # Nanoseconds added to its clock.
    definitions: tuple[Path, ...] = ()  # Folders of .msg files.
    columns: Mapping[str, str] = field(default_factory=dict)  # For CSV: our name to its header.

    kind: str = ""
    channels: dict[tuple[str, str, int | str | None], Channel] = field(default_factory=dict)
    first: int | None = None
    last: int | None = None
    boot_clock: bool = False  # Its times count from power-on.
    boot_utc: int | None = None  # When that was, if a GPS fix told.
    settings: str | None = None  # JSON, in our own recordings.
    # The autopilots' parameters about their packs, by MAVLink system and name.
    parameters: dict[tuple[int | None, str], float] = field(default_factory=dict)
    headings: set[str] = field(default_factory=set)  # Of its CSV files.
    ticks: tuple[int, int] | None = None  # An origin and a period: one reading in each will do.
    notes: list[str] = field(default_factory=list)  # What was assumed in reading it.
    file: Path | None = None  # The file being read.
    false_starts: int = 0
    rewinds: int = 0  # Of its clock.
    _losses: dict[str, tuple[int, int]] = field(default_factory=dict)

    def channel(
        self,
        name: str,
        type_name: str,
        decode: Callable[[bytes], Any],
        instance: int | str | None = None,
    ) -> Channel:
        """The channel of that name and type, which the files of a split bag share."""
        if len(self.channels) >= MAX_CHANNELS:
            raise InputError(f"{self.path}: more than {MAX_CHANNELS:,} topics")
        new = Channel(name, type_name, decode, instance)
        return self.channels.setdefault((name, type_name, instance), new)

    def reach(self, time: int) -> bool:
        """Widens its span to hold a message's time. False if no clock could show that."""
        if abs(time) >= MAX_TIME:
            self.lose("messages with an impossible time")
            return False
        # An autopilot's records from before its clock ran have no time.
        if time > 0 or not self.boot_clock or self.kind == "csv":
            self.first = time if self.first is None else min(self.first, time)
            self.last = time if self.last is None else max(self.last, time)
        return True

    def note_parameter(self, system: int | None, name: str, value: float) -> None:
        if "BAT" in name and len(self.parameters) < MAX_CHANNELS:
            self.parameters[system, name] = value

    def lose(self, cause: str, size: int = 0) -> None:
        """Notes damage, and the bytes that it cost. Repeats of a cause add up."""
        if self.file and self.file != self.path:
            cause = f"{self.file.name}: {cause}"
        if cause not in self._losses and len(self._losses) >= MAX_DAMAGE_LINES:
            cause = "other damage"
        times, total = self._losses.get(cause, (0, 0))
        self._losses[cause] = (times + 1, total + size)

    @property
    def damage(self) -> list[str]:
        return [
            cause
            + (f" ({times:,} times)" if times > 1 else "")
            + (f": {size:,} bytes lost" if size else "")
            for cause, (times, size) in self._losses.items()
        ]

    @property
    def shift(self) -> int:
        """What to add to its times: to reach UTC where that is known, and the user's offset."""
        boot = self.boot_utc if self.boot_utc and abs(self.boot_utc) < MAX_TIME else 0
        return boot + (self.offset or 0)

    @property
    def count(self) -> int:
        return sum(channel.count for channel in self.channels.values())
