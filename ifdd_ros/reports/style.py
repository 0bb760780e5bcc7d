"""The colours and the type that all plots share, and a figure as SVG."""

import contextlib
import io
import itertools
import re
from collections.abc import Iterator
from typing import Any

from ifdd_ros.errors import require

# Okabe and Ito's hues, in steps of lightness: colour-blind readers can tell them apart.
INK, MUTED, FAINT, PAPER = "#1b2430", "#566170", "#e4e8ee", "#ffffff"
BLUE, SKY, PALE = "#0072b2", "#56b4e9", "#a9d8f5"
AMBER, VERMILION, GREEN, PURPLE, STONE = "#f0b429", "#d55e00", "#009e73", "#b8599e", "#8d9096"
POINTS = 72  # an inch; sizes are given in points, which the page shows as pixels

_STYLE = {
    "svg.fonttype": "none",  # text stays text, in the page's own font
    "text.parse_math": False,
    "font.size": 12,
    "text.color": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": STONE,
    "axes.labelcolor": MUTED,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "xtick.color": STONE,
    "ytick.color": STONE,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "grid.color": FAINT,
    "lines.linewidth": 2,
}
_VARIABLES = {INK: "ink", MUTED: "muted", FAINT: "line", PAPER: "paper"}
_THEMED = re.compile("|".join(_VARIABLES))
_serial = itertools.count()


@contextlib.contextmanager
def house_style() -> Iterator[None]:
    """In place of whatever the user's matplotlibrc says."""
    with require("matplotlib.style", extra="plots").context(["default", _STYLE]):
        yield


def figure(width: float, height: float, **options: Any) -> Any:
    size = width / POINTS, height / POINTS
    return require("matplotlib.figure", extra="plots").Figure(figsize=size, dpi=POINTS, **options)


def svg(drawn: Any) -> str:
    """To stand in a page: with no XML prologue, no links, and ids that no other figure has."""
    text, blank = io.StringIO(), dict.fromkeys(("Creator", "Date", "Format", "Type"))
    with require("matplotlib", extra="plots").rc_context({"svg.hashsalt": str(next(_serial))}):
        # On its own paper: a browser that darkens a page leaves a plot's ink as it is.
        drawn.savefig(text, format="svg", metadata=blank, transparent=True, facecolor=PAPER)
    return themed("<svg" + text.getvalue().partition("<svg")[2])


def themed(style: str) -> str:
    """With the page's own colours in place of those that differ on a dark one."""
    return _THEMED.sub(lambda found: f"var(--{_VARIABLES[found[0]]})", style)


def short(number: float, _: object = None) -> str:
    """For an axis."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(number) >= max(size, 1e5):
            return f"{number / size:.4g}{suffix}"
    return f"{number:,.6g}"
