"""What the cells of a CSV log may say. Anything ambiguous raises ValueError with the fix."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timezone
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

from ifdd_ros.fleet.goals import COMMAND_NAMES
from ifdd_ros.logs.log import MAX_TIME, SECOND

EMPTY = math.inf  # The value of an empty cell.
UNKNOWN = ("nan", "n/a", "na", "#n/a", "null", "none", "unknown", "-", "?")
_HEALTH = dict.fromkeys(("ok", "true", "yes", "good", "1", "1.0"), 1.0)
_HEALTH |= dict.fromkeys(("failed", "fail", "false", "no", "broken", "error", "0", "0.0"), 0.0)
_COMMANDS = {
    word: float(i) for i, name in enumerate(COMMAND_NAMES) for word in (name, f"{i}", f"{i}.0")
}
_NUMBER = re.compile(r"[+-]?(\d{1,40}(\.\d*)?|\.\d+)(e[+-]?\d{1,3})?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}((,\d{3})+\.\d+|(,\d{3}){2,}|( \d{3})+(\.\d+)?)")
_MOMENT = re.compile(
    r"(?:(.{8,20}?)[t ])?(\d\d?):([0-5]\d):([0-5]\d|60)(?:[.,](\d+))?"
    r" ?([ap]m)? ?(?:z|utc|([+-])(\d\d):?(\d\d)?)?",
    re.ASCII,
)
_DAYS = "%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%d %B %Y"
_WRITE_A_TIME = "write seconds, or a date such as 2026-05-01 14:30:00"
# 1,234 could be either, so it is no evidence of a decimal comma.
DECIMAL_COMMA = re.compile(r"[+-]?(0,\d+|\d{4,},\d+|[\d. ]+,(\d\d?|\d{4,}))(e[+-]?\d+)? ?%?")
_ISO = re.compile(r"(?:2[01]\d\d-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,9})?Z?\n*,)+", re.ASCII)
_FULLEST = 1.01
_REMEMBERED = 256  # Cells of a column: times, names and states repeat.
_SWAP_MARKS = str.maketrans(",.", ".,")


def tidy(cell: str) -> str:
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    return cell.strip().casefold()


def _digits(cell: str, decimal_comma: bool) -> str:
    text = cell.translate(_SWAP_MARKS) if decimal_comma else cell
    if _NUMBER.fullmatch(text):
        return text
    if _GROUPED.fullmatch(text):
        return re.sub("[, ]", "", text)
    raise ValueError(f"write a plain number, such as 1234{',' if decimal_comma else '.'}5")


def number(decimal_comma: bool, unit: float, cell: str) -> float:
    value = math.nan if cell in UNKNOWN else float(_digits(cell, decimal_comma)) / unit
    if math.isinf(value):
        raise ValueError("it is too large")
    return value


def charge(decimal_comma: bool, unit: float, cell: str) -> float:
    value = number(decimal_comma, 100 if "%" in cell else unit, cell.removesuffix("%").rstrip())
    if value > _FULLEST:
        raise ValueError(
            'a charge lies between 0 and 1; for percent, head the column "battery (%)"'
            ' or pass --column "battery (%)=HEADER"'
        )
    return value


def health(cell: str) -> float:
    if cell not in _HEALTH and cell not in UNKNOWN:
        raise ValueError("write ok or failed")
    return _HEALTH.get(cell, math.nan)


def command(cell: str) -> float:
    if cell not in _COMMANDS and cell not in UNKNOWN:
        raise ValueError(f"write one of {', '.join(COMMAND_NAMES)}")
    return _COMMANDS.get(cell, math.nan)


@lru_cache(16)
def _midnight(day: str) -> int:
    found = set()
    for form in _DAYS:
        with suppress(ValueError):
            found.add(datetime.strptime(day, form).replace(tzinfo=timezone.utc))
    if len(found) != 1:
        raise ValueError("day or month first? " * bool(found) + _WRITE_A_TIME)
    return int(found.pop().timestamp())


def time(decimal_comma: bool, per_second: float, cell: str) -> int:
    """Nanoseconds, from a count, a time of day or a date. With no offset, a date is UTC."""
    if match := ":" in cell and _MOMENT.fullmatch(cell):
        day, hour, minute, second, fraction, half, sign, hours, minutes = match.groups()
        hour = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
        ahead = int(f"{sign or ''}1") * (int(hours or 0) * 3600 + int(minutes or 0) * 60)
        seconds = (_midnight(day) if day else 0) + hour * 3600 + int(minute) * 60 + int(second)
        nanoseconds = (seconds - ahead) * SECOND + int((fraction or "0")[:9].ljust(9, "0"))
    else:
        try:
            nanoseconds = int(Decimal(_digits(cell, decimal_comma)) * SECOND / int(per_second))
        except ValueError:
            raise ValueError(_WRITE_A_TIME) from None
    if abs(nanoseconds) >= MAX_TIME:
        raise ValueError('too large for seconds: head the column "time (ms)", (us) or (ns)')
    return nanoseconds


_WORDS: dict[str, Callable[[str], Any]] = {"aircraft": str, "command": command}
_WORDS |= dict.fromkeys(("motor", "camera", "valid"), health) | {"fault": lambda c: 1 - health(c)}
_NUMBERS: dict[str, Callable[..., Any]] = {"time": time, "date": time, "battery": charge}


class Column:
    """Reads the cells of one column. A bad cell raises ValueError."""

    def __init__(self, name: str, index: int, unit: float, decimal_comma: bool) -> None:
        self.name, self.index, self._unit, self._comma = name, index, unit, decimal_comma
        self._read = _WORDS.get(name) or partial(_NUMBERS.get(name, number), decimal_comma, unit)
        self.parse = lru_cache(_REMEMBERED)(self._parse)

    def _parse(self, text: str) -> Any:
        cell = tidy(text)
        try:
            if not cell and self.name in ("time", "date", "aircraft"):
                raise ValueError("every row needs one")
            return self._read(cell) if cell else EMPTY
        except ValueError as error:
            raise ValueError(f"{self.name} is {cell[:40]!r}: {error}") from None

    def parse_all(self, cells: list[str], then: Callable[[Any], int] | None = None) -> Any:
        """As `parse`, and then `then`, would make each of them."""
        import numpy as np

        if self.name not in _WORDS:
            with suppress(ValueError, OverflowError):
                return self._plain(cells)
        values = {cell: self._parse(cell) for cell in set(cells)}
        values = {cell: then(value) for cell, value in values.items()} if then else values
        kind = np.int64 if then or self.name == "time" else float
        return np.fromiter(map(values.__getitem__, cells), kind, len(cells))

    def _plain(self, cells: list[str]) -> Any:
        """Bare numbers and ISO dates, with no step in Python for each."""
        import numpy as np

        text = ",".join(cells)
        if self.name == "time" and _ISO.fullmatch(f"{text},"):
            bare = text.replace("Z", "").replace("\n", "").split(",")
            return np.array(bare, "datetime64[ns]").view(np.int64)
        if "_" in text or not text.isascii() or (self._comma and "." in text):
            raise ValueError
        if self.name == "time" and self._unit > 1:
            values = np.fromiter(map(int, cells), np.int64, len(cells))
            if np.abs(values).max() >= MAX_TIME / SECOND * self._unit:
                raise ValueError
            return values * round(SECOND / self._unit)
        values = np.fromiter(map(float, cells), float, len(cells)) / self._unit
        if self.name == "time":
            if not np.abs(values).max() < MAX_TIME / SECOND:
                raise ValueError
            return np.rint(values * 1e6).astype(np.int64) * 1000  # A double holds no more.
        if np.isinf(values).any() or (self.name == "battery" and (values > _FULLEST).any()):
            raise ValueError
        return values
