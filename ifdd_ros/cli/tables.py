"""Tables for a terminal and for a spreadsheet. Text from a log stays text in both."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import IO

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: object) -> str:
    """With control characters spelt out, so that a name cannot drive the terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], str(text))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Columns of text go left, and those of numbers right."""
    body = [[f"{c:,}" if type(c) is int else printable(c) for c in row] for row in rows]
    columns = list(zip(header, *body, strict=True))
    widths = [min(max(map(len, column)), 60) for column in columns]
    sides = [
        ">" if all(re.fullmatch(r"[-\d,.?% ±]*", c) for c in cs[1:]) else "<" for cs in columns
    ]
    return "\n".join(
        "  ".join(f"{c:{s}{w}}" for c, s, w in zip(row, sides, widths, strict=True)).rstrip()
        for row in (header, *body)
    )


def write_csv(stream: IO[str], header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([_as_text(c) if isinstance(c, str) else c for c in row] for row in rows)


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    cell = printable(cell)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
