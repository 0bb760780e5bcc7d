"""A CSV log's header: where it is, and which reading each column holds in which unit."""

from __future__ import annotations

import csv
import itertools
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from ifdd_ros.errors import InputError
from ifdd_ros.logs.formats import cells, exports
from ifdd_ros.logs.formats.cells import Column
from ifdd_ros.logs.log import SECOND, Log, date_of
from ifdd_ros.settings.schema import nearest

# Each reading is a channel, with these columns as its fields.
READINGS = {
    "position": ("x", "y", "z"),
    "fix": ("latitude", "longitude", "z"),
    "battery": ("battery", "voltage"),
    "motor": ("motor",),
    "camera": ("camera",),
    "command": ("command",),
}
# Each of these serves where the column that it stands for is missing.
_STAND_INS = {"east": "x", "north": "y", "up": "z", "height": "z", "down": "z", "fault": "motor"}
_METRES = dict.fromkeys(("m", "meters", "metres"), 1.0) | {"cm": 100, "mm": 1000, "km": 1e-3}
_METRES |= dict.fromkeys(("ft", "feet"), 1 / 0.3048)
_SECONDS = dict.fromkeys(("s", "sec", "seconds", "utc"), 1.0) | {"us": 1e6, "μs": 1e6, "ns": 1e9}
_SECONDS |= dict.fromkeys(("ms", "millisecond", "milliseconds"), 1e3)
_UNITS: dict[str, dict[str, float]] = {  # How many of each make one of ours.
    "time": _SECONDS,
    "aircraft": {},
    **dict.fromkeys(("x", "y", "z", "east", "north", "up", "height", "down"), _METRES),
    **{name: {"deg": 1, "degrees": 1, "°": 1} for name in ("latitude", "longitude")},
    "battery": {"%": 100, "percent": 100, "pct": 100},
    "voltage": {"v": 1, "mv": 1000},
    **{name: {} for name in ("motor", "camera", "command")},
}
_OF_EXPORTS = {"date": _SECONDS, "valid": {}, "fault": {}}
_SYNONYMS = {"timestamp": "time", "lat": "latitude", "lon": "longitude", "lng": "longitude"}
_SYNONYMS |= dict.fromkeys(("uav", "drone", "vehicle"), "aircraft")
_AIRDATA = {"datetime(utc)": "date (utc)"}
_AIRDATA |= {f"height_above_takeoff({unit})": f"height ({unit})" for unit in ("feet", "meters")}
_HEADING = re.compile(r"#? *([a-z]+) *(?:[(\[](.*)[)\]]|[_ ](.*))?")
_DAY_NUMBER = re.compile(r"[4-7]\d{4}[.,]\d+", re.ASCII)


class Columns:
    def __init__(self, log: Log, sample: Sequence[str]) -> None:
        """`sample` is the first lines. The header is number `line` of them, counting from 1."""
        self._path = log.file or log.path
        self._mapped: dict[str, tuple[str, str]] = {}
        for ours, theirs in log.columns.items():
            if not (heading := _heading(ours)):
                raise InputError(f"--column {ours}: unknown; {nearest(ours, list(_UNITS))}")
            if self._mapped.setdefault(cells.tidy(theirs), heading) != heading:
                raise InputError(f"--column {ours}: the column {theirs!r} is mapped twice")
        found = self._find_header(sample)
        log.headings.update(self.header)
        rows = [row for line in sample[self.line :] for row in self.split([line])]
        texts = {
            name: [cells.tidy(row[index]) if index < len(row) else "" for row in rows]
            for name, (index, _) in found.items()
            if name != "aircraft"
        }
        comma = any(map(cells.DECIMAL_COMMA.fullmatch, itertools.chain(*texts.values())))
        self._check_time(*found["time"], texts["time"])
        self.named = {name: self._column(name, *at, comma) for name, at in found.items()}
        log.boot_clock |= self._exported or "date" in found
        if date := self.named.pop("date", None):
            log.boot_utc = log.boot_utc or _start(self.named["time"], date, texts)
            if not (log.boot_utc or self._exported):
                log.notes.append(
                    f"{self._path}: its dates are not used, as none is written in full, such as"
                    " 2026-05-01 14:30:00"
                )
        self.axes_guessed = "z" in found and self._is_bare(found["z"][0]) and "x" in found
        for name, ours in _STAND_INS.items():
            if column := self.named.pop(name, None):
                self.named.setdefault(ours, column)
        for first, second in (READINGS["position"][:2], READINGS["fix"][:2]):
            if (first in self.named) != (second in self.named):
                raise InputError(f"{self._path}: the columns {first} and {second} go together")

    def split(self, lines: Iterable[str]) -> Any:
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)

    def _find_header(self, sample: Sequence[str]) -> dict[str, tuple[int, str]]:
        for (number, line), delimiter in itertools.product(enumerate(sample, 1), ",;\t|"):
            self.line, self.delimiter = number, delimiter
            self.header: list[str] = next(self.split([line]), [])
            found = self._match()
            if "time" in found and (self._exported or set(found) - {"time", "aircraft", "date"}):
                return found
        mapped = f" under {' and '.join(map(repr, self._mapped))}" if self._mapped else ""
        raise InputError(
            f"{self._path}: not a log that we know: no bag, ULog, tlog or DataFlash, and no CSV"
            f" header with time and a reading such as x, y or battery{mapped}"
            " (--column maps other names)"
        )

    def _match(self) -> dict[str, tuple[int, str]]:
        """Each of our columns' index and unit. The user's mapping outranks the headings."""
        header = list(map(cells.tidy, self.header))
        taken = {name for text, (name, _) in self._mapped.items() if text in header}
        export = exports.columns_of(self._path, header)
        known, self._exported = export or _AIRDATA, bool(export)
        columns: dict[str, tuple[int, str]] = {}
        repeated = None
        for index, text in enumerate(header):
            mapped = self._mapped.get(text)
            own = (
                _heading(known[text], True) if text in known else None if export else _heading(text)
            )
            heading = mapped or own
            if heading and (mapped or _STAND_INS.get(heading[0], heading[0]) not in taken):
                repeated = heading[0] if heading[0] in columns else repeated
                columns[heading[0]] = (index, heading[1])
        if "date" in columns and "time" not in columns:
            columns["time"] = columns.pop("date")
        if repeated and "time" in columns and len(columns) > 1:
            raise InputError(
                f"{self._path}: two columns give {repeated}: remove one, or choose with --column"
            )
        return columns

    def _is_bare(self, index: int) -> bool:
        return cells.tidy(self.header[index]) not in self._mapped

    def _check_time(self, index: int, unit: str, texts: Sequence[str]) -> None:
        """A count with no unit is of seconds, unless it looks as much like something else."""
        if unit:
            return
        days = sorted({float(t.replace(",", ".")) for t in texts if _DAY_NUMBER.fullmatch(t)})
        if len(days) > 1 and days[-1] - days[0] < 0.004 * (len(days) - 1):  # Over 200 Hz.
            raise InputError(
                f"{self._path}: its times look like a spreadsheet's day numbers: save them as"
                ' dates, or head the column "time (s)" if they are seconds'
            )
        whole = (re.fullmatch(r"(\d{1,20})([.,]0+)?", text, re.ASCII) for text in texts)
        counts = sorted({int(match[1]) for match in whole if match})
        steps = sorted(b - a for a, b in itertools.pairwise(counts))
        if not steps or 2 * len(counts) < len(set(texts)) - 2:
            return
        # Loggers count a "timestamp" in any unit; "time" is our own heading, for seconds.
        stamp = "stamp" in self.header[index].lower() and not date_of(counts[0])
        if (step := steps[len(steps) // 2]) >= (10 if stamp else 1000):
            raise InputError(
                f"{self._path}: {self.header[index]!r} goes up by {step:,} a row, in no stated"
                ' unit: head the column "time (s)", "time (ms)" or "time (us)", or pass'
                f' --column "time (ms)={self.header[index]}"'
            )

    def _column(self, name: str, index: int, unit: str, comma: bool) -> Column:
        units = (_UNITS | _OF_EXPORTS)[name]
        if unit and units and unit not in units:
            raise InputError(
                f"{self._path}: column {self.header[index]!r}: "
                f"the units of {name} are {', '.join(units)}"
            )
        return Column(name, index, units.get(unit, 1) * (-1 if name == "down" else 1), comma)


def _start(time: Column, date: Column, texts: dict[str, list[str]]) -> int | None:
    """The date at which the count was 0. Dates are cut to whole seconds, so the latest is best."""
    starts = []
    for count, day in zip(texts["time"], texts["date"], strict=True):
        with suppress(ValueError):
            starts.append(date.parse(day) - time.parse(count))
    return max(starts) if starts and date_of(max(starts) / SECOND) else None


def _heading(text: str, exported: bool = False) -> tuple[str, str] | None:
    """The column and unit that a heading names, if it is one of ours."""
    units = _UNITS | _OF_EXPORTS if exported else _UNITS
    match = _HEADING.fullmatch(cells.tidy(text))
    name = _SYNONYMS.get(match[1], match[1]) if match else ""
    if not match or name not in units:
        return None
    if match[3] and match[3] not in units[name]:  # Such as battery_temperature.
        return (name, "") if (name, match[3]) in (("motor", "ok"), ("camera", "ok")) else None
    return name, (match[2] or match[3] or "").strip()
