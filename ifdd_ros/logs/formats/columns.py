"""A CSV log's header: where it is, and which reading each column holds in which unit."""

from __future__ import annotations

import csv
import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any

from ifdd_ros.errors import InputError
from ifdd_ros.logs.formats import cells
from ifdd_ros.logs.log import Log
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
_WORDS: dict[str, Callable[[str], Any]] = {"aircraft": str, "command": cells.command}
_WORDS |= dict.fromkeys(("motor", "camera"), cells.health)
_NUMBERS: dict[str, Callable[..., Any]] = {"time": cells.time, "battery": cells.charge}
_SYNONYMS = {"timestamp": "time", "lat": "latitude", "lon": "longitude", "lng": "longitude"}
_SYNONYMS |= dict.fromkeys(("uav", "drone", "vehicle"), "aircraft")
_HEADING = re.compile(r"#? *([a-z]+) *(?:[(\[](.*)[)\]]|_(.*))?")
_DAY_NUMBER = re.compile(r"[4-7]\d{4}[.,]\d+", re.ASCII)
_REMEMBERED = 256  # Cells of a column: times, names and states repeat.


class Columns:
    def __init__(self, log: Log, sample: Sequence[str]) -> None:
        """`sample` is the first lines. The header is number `line` of them, counting from 1."""
        self._path = log.path
        self._mapped: dict[str, tuple[str, str]] = {}
        for ours, theirs in log.columns.items():
            if not (heading := _heading(ours)):
                raise InputError(f"--column {ours}: unknown; {nearest(ours, list(_UNITS))}")
            if self._mapped.setdefault(cells.tidy(theirs), heading) != heading:
                raise InputError(f"--column {ours}: the column {theirs!r} is mapped twice")
        found = self._find_header(sample)
        for ours, theirs in log.columns.items():
            if cells.tidy(theirs) not in map(cells.tidy, self.header):
                hint = nearest(theirs, self.header)
                raise InputError(f"{log.path}: --column {ours}: no column {theirs!r}; {hint}")
        for first, second in (READINGS["position"][:2], READINGS["fix"]):
            if (first in found) != (second in found):
                raise InputError(f"{log.path}: the columns {first} and {second} go together")
        rows = [row for line in sample[self.line :] for row in self.split([line])]
        texts = {
            name: [cells.tidy(row[index]) for row in rows if index < len(row)]
            for name, (index, _) in found.items()
            if name != "aircraft"
        }
        comma = any(map(cells.DECIMAL_COMMA.fullmatch, itertools.chain(*texts.values())))
        if not found["time"][1] and _count_days(texts["time"]):
            raise InputError(
                f"{log.path}: its times look like a spreadsheet's day numbers: save them as dates,"
                ' or head the column "time (s)" if they are seconds'
            )
        self.names = tuple(found)
        self._parsers = [
            (at, self._parser(name, at, unit, comma)) for name, (at, unit) in found.items()
        ]

    def split(self, lines: Iterable[str]) -> Any:
        return csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True)

    def values(self, row: Sequence[str]) -> list[Any]:
        """For each of `names`; None for an empty cell. A bad cell raises ValueError."""
        return [parse(row[index]) for index, parse in self._parsers]

    def _find_header(self, sample: Sequence[str]) -> dict[str, tuple[int, str]]:
        for (number, line), delimiter in itertools.product(enumerate(sample, 1), ",;\t|"):
            self.line, self._delimiter = number, delimiter
            self.header: list[str] = next(self.split([line]), [])
            found = self._match()
            if "time" in found and set(found) - {"time", "aircraft"}:
                return found
        raise InputError(
            f"{self._path}: not a log that we know: no bag, ULog, tlog or DataFlash, and no CSV"
            " header with time and a reading such as x, y or battery (--column maps other names)"
        )

    def _match(self) -> dict[str, tuple[int, str]]:
        """Each of our columns' index and unit. The user's mapping outranks the headings."""
        taken = {name for name, _ in self._mapped.values()}
        columns: dict[str, tuple[int, str]] = {}
        repeated = None
        for index, text in enumerate(self.header):
            mapped = self._mapped.get(cells.tidy(text))
            heading = mapped or _heading(text)
            if heading and (mapped or heading[0] not in taken):
                repeated = heading[0] if heading[0] in columns else repeated
                columns[heading[0]] = (index, heading[1])
        if repeated and "time" in columns and len(columns) > 1:
            raise InputError(
                f"{self._path}: two columns give {repeated}: remove one, or choose with --column"
            )
        return columns

    def _parser(self, name: str, index: int, unit: str, comma: bool) -> Callable[[str], Any]:
        if unit and _UNITS[name] and unit not in _UNITS[name]:
            raise InputError(
                f"{self._path}: column {self.header[index]!r}: "
                f"the units of {name} are {', '.join(_UNITS[name])}"
            )
        number = partial(_NUMBERS.get(name, cells.number), comma, _UNITS[name].get(unit, 1))
        read: Callable[[str], Any] = _WORDS.get(name, number)

        @lru_cache(_REMEMBERED)
        def parse(text: str) -> Any:
            cell = cells.tidy(text)
            try:
                if not cell and name in ("time", "aircraft"):
                    raise ValueError("every row needs one")
                return read(cell) if cell else None
            except ValueError as error:
                raise ValueError(f"{name} is {cell[:40]!r}: {error}") from None

        return parse


def _count_days(times: Sequence[str]) -> bool:
    """Whether they are days of this century since 1900, which as seconds would be over 200 Hz."""
    days = sorted({float(time.replace(",", ".")) for time in times if _DAY_NUMBER.fullmatch(time)})
    return len(days) > 1 and days[-1] - days[0] < 0.004 * (len(days) - 1)


def _heading(text: str) -> tuple[str, str] | None:
    """The column and unit that a heading names, if it is one of ours."""
    match = _HEADING.fullmatch(cells.tidy(text))
    name = _SYNONYMS.get(match[1], match[1]) if match else ""
    if not match or name not in _UNITS:
        return None
    if match[3] and match[3] not in _UNITS[name]:  # Such as battery_temperature.
        return (name, "") if (name, match[3]) in (("motor", "ok"), ("camera", "ok")) else None
    return name, (match[2] or match[3] or "").strip()
