"""A lane for each aircraft, below one for coverage: step by step, or a whole mission at a glance.

The lanes are one small image, so that a figure's size does not grow with the steps that it shows.
"""

import math
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from ifdd_ros.learning.arrays import Floats, State
from ifdd_ros.missions.pst.rules import ABSENT, ADVANCE, CAMERA, MOTOR, RETREAT
from ifdd_ros.reports import style
from ifdd_ros.reports.flight import FALLBACK, GUARD, OTHER, Flight, steps_home
from ifdd_ros.reports.style import AMBER, BLUE, GREEN, INK, MUTED, PALE, PURPLE, STONE, VERMILION

_MARKS = {OTHER: ("o", STONE), GUARD: ("s", INK), FALLBACK: ("D", VERMILION)}
_EVENTS, _BAND, _COVERAGE, _AXIS = 18, 18, 26, 46  # heights, in points
MANY = 8  # aircraft, past which lanes are thin
_LETTER = 7.6  # the most that one usually takes
_LONGEST_NAME = 14
_TINT = 0.2
_PEACH = "#f6cfb0"  # a gap, beside green that it must not be taken for


class Key(NamedTuple):
    """An entry of the legend, which the page sets in HTML so that it wraps."""

    words: str
    colour: str
    glyph: str = ""


def zone_keys(flight: Flight) -> tuple[list[Key], State]:
    """A colour for each kind of zone, and the kind of each zone."""
    if flight.is_pst:
        names = flight.mission.zone_names
        aloft = [style.SKY, BLUE] if len(names) == 4 else _ramp(len(names) - 2)
        keys = [Key(*pair) for pair in zip(names, [STONE, AMBER, *aloft], strict=True)]
        return keys, np.arange(len(names))
    hops = steps_home(flight.mission)
    colours = enumerate(_ramp(int(hops.max())), 1)
    return [Key("base", STONE), *(Key(f"{n} hop{'s' * (n > 1)} out", c) for n, c in colours)], hops


def legend(flight: Flight, spans: Collection[range] = ()) -> list[Key]:
    """For the close-ups of `spans`, or else for the overview."""
    close = bool(spans)
    good, bad = ("covered", "gap") if flight.is_pst else ("relay in range", "out of range")
    keys = [*zone_keys(flight)[0], Key(good, GREEN, "▬"), Key(bad, VERMILION, "▮")]
    if not close:
        keys[-2:] = Key(good, GREEN), Key(bad, _PEACH)
    if (flight.zones == ABSENT).any():
        keys.append(Key("not available", style.PAPER))
    if close:
        keys += [Key("advance", MUTED, "▲"), Key("retreat", MUTED, "▽")]
        keys.append(Key("must retreat, for fuel", VERMILION, "▼"))
        if flight.is_pst:
            keys += [
                Key("motor failed, until repaired", VERMILION, "✖"),
                Key("camera failed", PURPLE, "○"),
            ]
        else:
            keys += [Key("people saved", AMBER, "★"), Key("perched", INK, "◇")]
    kinds = {
        event.kind for event in flight.events if not close or any(event.index in s for s in spans)
    }
    names = {FALLBACK: ("fallback", "◆"), GUARD: ("guard", "■"), OTHER: ("other event", "●")}
    return keys + [Key(w, _MARKS[k][1], g) for k, (w, g) in names.items() if k in kinds]


class _Lanes:
    """The frame that both timelines share. y counts points down from the top."""

    def __init__(
        self, flight: Flight, names: Sequence[str], span: range, width: int, lane: int, pitch: int
    ) -> None:
        self.flight, self.span, self.lane = flight, span, lane
        self.events = [event for event in flight.events if event.index in span]
        self.cover_top = _EVENTS * bool(self.events)
        self.tops = self.cover_top + _COVERAGE + pitch * np.arange(len(names))
        self.height = int(self.tops[-1]) + pitch
        names = [n if len(n) <= _LONGEST_NAME else f"{n[:6]}…{n[-7:]}" for n in names]
        labels = {self.cover_top + _BAND / 2: "coverage" if flight.is_pst else "link"}
        labels |= {_EVENTS / 2: "events"} if self.events else {}
        labels |= dict(zip((self.tops + lane / 2).tolist(), names, strict=True))
        left, right = 8 + _LETTER * max(map(len, labels.values())), 26
        self.width = width - left - right
        total = self.height + _AXIS + 4
        self.figure = style.figure(width, total)
        box = left / width, _AXIS / total, self.width / width, self.height / total
        self.axes = axes = self.figure.add_axes(box, xlabel="step")
        axes.spines["left"].set_visible(False)
        # Ticks would cost several times as much, and a large fleet has many lanes.
        for y, label in labels.items():
            colour = MUTED if y < self.tops[0] else INK
            self.text(span.start, y, label, -6, ha="right", color=colour)
        axes.set_yticks([])
        axes.xaxis.get_major_locator().set_params(integer=True, nbins=max(3, int(self.width / 90)))
        axes.xaxis.set_major_formatter(self._number)

    def _number(self, index: float, _: object) -> str:
        return f"{self.flight.numbers[int(index)]:,}" if int(index) in self.span else ""

    def text(self, x: float, y: float, words: str, nudge: float = 0, **options: Any) -> None:
        self.axes.text(x + nudge * len(self.span) / self.width, y, words, va="center", **options)

    def mark(self, x: State, y: State, marker: str, size: float, **options: Any) -> None:
        if len(x):
            self.axes.plot(x, y, marker, markersize=size, clip_on=False, **options)

    def finish(self, image: Floats, stride: int) -> Any:
        """The page shows where `image` is clear. `stride` is how many steps share a mark."""
        span = self.span
        extent = span.start, span.stop, self.height, 0
        pixels = np.round(255 * image).astype(np.uint8)
        self.axes.imshow(pixels, extent=extent, aspect="auto", interpolation="none")
        for kind, (marker, colour) in _MARKS.items():
            x = np.unique([e.index // stride * stride for e in self.events if e.kind == kind])
            self.mark(x + stride / 2, x * 0 + _EVENTS / 2, marker, 5.5, color=colour)
        self.axes.set(xlim=extent[:2], ylim=extent[2:])
        return self.figure


def close_up(flight: Flight, span: range, width: int) -> Any:
    """A bar a step: its colour is the zone and its height the fuel. Below it is the command."""
    few, steps = len(flight.names) <= MANY, slice(span.start, span.stop)
    lane, under = (40, 16) if few else (20, 11)
    digits = 0 if flight.is_pst else 14
    lanes = _Lanes(flight, flight.names, span, width, lane, lane + under + digits)
    keys, kind_of = zone_keys(flight)
    zones, fuel = flight.zones[steps], flight.fuel[steps]
    colours = np.array([_rgba(key.colour) for key in keys])[kind_of[zones]]
    colours[zones == ABSENT] = 0.0
    image = np.zeros((lanes.height, len(span), 4))
    for uav, top in enumerate(lanes.tops.tolist()):
        bar = np.arange(lane)[::-1, None] < np.ceil(lane * fuel[:, uav] / flight.mission.fuel)
        image[top : top + lane] = colours[:, uav]
        image[top : top + lane, :, 3] *= np.where(bar, 1, _TINT)
        if few or uav == 0:
            for y, level in ((top + 4, flight.mission.fuel), (top + lane - 4, 0)):
                lanes.text(span.stop, y, str(level), 3, size=9, color=MUTED)
            if few:
                lanes.text(span.stop, top + lane / 2, "fuel", 3, size=9, color=MUTED)
        for step, zone in enumerate(zones[:, uav].tolist() if digits else (), span.start):
            if zone != ABSENT and lanes.width / len(span) >= 9:
                lanes.text(step + 0.5, top + lane + 9, str(zone), size=10, ha="center", color=INK)
    size = min(8.0 if few else 6.0, 0.85 * lanes.width / len(span))

    def mark(flags: State, down: float, marker: str, **options: Any) -> None:
        step, uav = np.nonzero(flags[steps])
        lanes.mark(step + span.start + 0.5, lanes.tops[uav] + down, marker, size, **options)

    below, forced = lane + digits + size / 2 + 2, flight.sent_home
    mark(flight.commands == ADVANCE, below, "^", color=MUTED, mew=0)
    mark((flight.commands == RETREAT) & ~forced, below, "v", mfc="none", mec=MUTED, mew=0.8)
    mark(forced, below, "v", color=VERMILION, mew=0)
    (_mark_faults if flight.is_pst else _mark_rescues)(lanes, size)
    band = image[lanes.cover_top : lanes.cover_top + _BAND]
    band[-4:], band[:, ~flight.covered[steps]] = _rgba(GREEN), _rgba(VERMILION)
    figure = lanes.finish(image, 1)
    if lanes.width / len(span) >= 6:
        seams = np.arange(span.start + 1, span.stop)
        lanes.axes.vlines(seams, lanes.tops[0], lanes.height, color=style.PAPER, lw=0.8, zorder=1)
    return figure


def _mark_faults(lanes: _Lanes, size: float) -> None:
    """A sign where a part fails, and a line for as long as it stays so."""
    span = lanes.span
    for part, down, marker, face, colour in (
        (MOTOR, 0.3, "X", VERMILION, VERMILION),
        (CAMERA, 0.7, "o", style.PAPER, PURPLE),
    ):
        failed = lanes.flight.failed(part)[span.start : span.stop].T
        uav, step = np.nonzero(np.diff(failed, prepend=False, append=False))
        y = lanes.tops[uav[::2]] + down * lanes.lane
        starts, ends = span.start + step[::2] + 0.5, span.start + step[1::2]
        for paint, thickness in ((style.PAPER, size / 2), (colour, size / 4)):
            lanes.axes.hlines(y, starts, ends, paint, lw=thickness)
        lanes.mark(starts, y, marker, size + 4, color=style.PAPER)
        ring = size / 6 * (face != colour)
        lanes.mark(starts, y, marker, size + 2 * (not ring), mfc=face, mec=colour, mew=ring)


def _mark_rescues(lanes: _Lanes, size: float) -> None:
    rows, span = lanes.flight.rows, lanes.span
    saved, perched = np.diff(rows[:, 2:, 2].sum(1), prepend=0) > 0, rows[:, 1, 2]
    for top, flags, marker, scale, face in (
        (lanes.tops[0], saved, "*", 1.7, AMBER),
        (lanes.tops[1], perched, "D", 0.8, style.PAPER),
    ):
        x = np.flatnonzero(flags[span.start : span.stop]) + span.start + 0.5
        y = np.full(len(x), top + lanes.lane / 2)
        lanes.mark(x, y, marker, size * scale, mfc=face, mec=INK, mew=0.8)


def stride_of(flight: Flight) -> int:
    """How many steps share a column of the overview."""
    return 1 if len(flight) <= 250 else math.ceil(len(flight) / 50)


def overview(flight: Flight, width: int) -> Any:
    """Each column stacks the shares of its steps that were spent in each zone."""
    few, stride = len(flight.names) <= MANY, stride_of(flight)
    pooled = not few and stride > 1  # thin lanes cannot show shares
    lane, space = (120, 8) if pooled else (34, 8) if few else (13, 3)
    names = ["the fleet"] if pooled else flight.names
    lanes = _Lanes(flight, names, range(len(flight)), width, lane, lane + space)
    edges = np.linspace(0, len(flight), math.ceil(len(flight) / stride) + 1).astype(int)

    def share(flags: State) -> Floats:
        return np.add.reduceat(flags, edges[:-1], dtype=float).T / np.diff(edges)

    keys, kind_of = zone_keys(flight)
    kinds = np.where(flight.zones == ABSENT, len(keys), kind_of[flight.zones])
    reached = np.array([share(kinds <= kind) for kind in range(len(keys))])
    reached = reached.mean(1, keepdims=True) if pooled else reached
    colours = np.array([*(_rgba(key.colour) for key in keys), (0, 0, 0, 0)])
    levels = (np.arange(lane)[::-1, None, None] + 0.5) / lane
    image = np.zeros((lanes.height, len(edges) - 1, 4))
    for uav, top in enumerate(lanes.tops.tolist()):
        image[top : top + lane] = colours[(reached[:, uav] < levels).sum(1)]
    lit = np.arange(_BAND)[::-1, None, None] + 1 <= _BAND * share(flight.covered)[:, None] + 1e-9
    image[lanes.cover_top : lanes.cover_top + _BAND] = np.where(lit, _rgba(GREEN), _rgba(_PEACH))
    return lanes.finish(image, stride)


def _rgba(colour: str) -> tuple[float, ...]:
    return tuple(part / 255 for part in bytes.fromhex(f"{colour[1:]}ff"))


def _ramp(count: int) -> list[str]:
    mixed = np.linspace(_rgba(BLUE), _rgba(PALE), count)[::-1]
    return ["#" + bytes(np.round(255 * colour[:3]).astype(np.uint8)).hex() for colour in mixed]
