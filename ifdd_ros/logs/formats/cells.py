"""What the cells of a CSV log may say. Anything ambiguous raises ValueError with the fix."""

from __future__ import annotations

import math
import re
import unicodedata
from contextlib import suppress
from datetime import datetime, timezone
from decimal import Decimal
from functools import lru_cache

from ifdd_ros.fleet.orders import COMMAND_NAMES
from ifdd_ros.logs.log import MAX_TIME, SECOND

UNKNOWN = ("nan", "n/a", "na", "#n/a", "null", "none", "unknown", "-", "?")
_HEALTH = dict.fromkeys(("ok", "true", "yes", "good", "1", "1.0"), 1.0)
_HEALTH |= dict.fromkeys(("failed", "fail", "false", "no", "broken", "error", "0", "0.0"), 0.0)
_COMMANDS = {
    word: float(i) for i, name in enumerate(COMMAND_NAMES) for word in (name, f"{i}", f"{i}.0")
}
_NUMBER = re.compile(r"[+-]?(\d{1,40}(\.\d*)?|\.\d+)(e[+-]?\d{1,3})?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}((,\d{3})+\.\d+|( \d{3})+(\.\d+)?)")
_MOMENT = re.compile(
    r"(?:(.{8,20}?)[t ])?(\d\d?):([0-5]\d):([0-5]\d|60)(?:[.,](\d+))?"
    r" ?([ap]m)? ?(?:z|utc|([+-])(\d\d):?(\d\d)?)?",
    re.ASCII,
)
_DAYS = "%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%d %B %Y"
_WRITE_A_TIME = "write seconds, or a date such as 2026-05-01 14:30:00"
# 1,234 could be either, so it is no evidence of a decimal comma.
DECIMAL_COMMA = re.compile(r"[+-]?(0,\d+|\d{4,},\d+|[\d. ]+,(\d\d?|\d{4,}))(e[+-]?\d+)? ?%?")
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
    return math.nan if cell in UNKNOWN else float(_digits(cell, decimal_comma)) / unit


def charge(decimal_comma: bool, unit: float, cell: str) -> float:
    value = number(decimal_comma, 100 if "%" in cell else unit, cell.removesuffix("%").rstrip())
    if value > 1.01:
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
