"""One flight by the clock: a lane for each target, and one for each aircraft with its pack."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from ifdd_ros.logs.chronicle import Chronicle, Flight
from ifdd_ros.logs.sorties import Sorties
from ifdd_ros.logs.wording import Clock, duration
from ifdd_ros.reports.tracks import path_of

_TICKS = 1, 5, 10, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200, 86400
_MOST_TICKS = 8


class Bar(NamedTuple):
    kind: str  # Its class in the style sheet.
    left: float  # In percent of the flight.
    width: float
    words: str


class Lane(NamedTuple):
    name: str
    kind: str
    bars: list[Bar]
    pack: str = ""  # A path, across in percent of the flight and down in percent of a pack.


class _Scale:
    def __init__(self, flight: Flight, clock: Clock) -> None:
        self._start, self._end, self._clock = flight.start, flight.end, clock

    def at(self, time: float) -> float:
        return round(100 * (time - self._start) / max(self._end - self._start, 1e-3), 3)

    def holds(self, time: float) -> bool:
        return self._start <= time <= self._end

    def bars(self, kind: str, spans: Iterable[tuple[float, float, str]]) -> list[Bar]:
        found = []
        for start, end, words in spans:
            if self.holds(start):
                left, right = self.at(start), self.at(min(end, self._end))
                said = words and f"{self._clock(start, True)}, {duration(end - start)}: {words}"
                found.append(Bar(kind, left, round(right - left, 3), said))
        return found


def of_flight(chronicle: Chronicle, flight: Flight, clock: Clock) -> dict[str, Any]:
    scale, lanes, gaps = _Scale(flight, clock), [], chronicle.gaps
    for target in chronicle.targets:
        own = ((g.start, g.end, chronicle.cause_of(g)) for g in gaps if g.target == target)
        bars = scale.bars("covered", ((a, b, "") for a, b in chronicle.counted(target, flight)))
        lanes.append(Lane(target, "target", bars + scale.bars("gap", own)))
        promised = chronicle.promised.get(target, ())
        bars = scale.bars("plan", ((a, b, "") for a, b, covered in promised if covered))
        bars += scale.bars("gap", ((a, b, "planned") for a, b, covered in promised if not covered))
        if bars:
            lanes.append(Lane("planned", "promise", bars))
    outages = chronicle.outages
    for one, flown in zip(chronicle.settings.aircraft, chronicle.aircraft, strict=True):
        own = ((o.start, o.end, o.why) for o in outages if o.aircraft == one.name)
        bars = _sorties(chronicle, flown, scale) + scale.bars("outage", own)
        levels = ((t, charge) for t, _, _, charge in flown.track.points if scale.holds(t))
        pack = path_of(((scale.at(t), 100 * (1 - charge)) for t, charge in levels), 0.2)
        lanes.append(Lane(one.name, "aircraft", bars, pack))
    return {"lanes": lanes, "ticks": _ticks(flight, clock, scale), "flight": flight}


def _sorties(chronicle: Chronicle, flown: Sorties, scale: _Scale) -> list[Bar]:
    places = chronicle.places
    posts = {
        name for place in places.values() if place.worth for name in (place.name, *place.relays)
    }
    visits = [v for sortie in flown.found for v in sortie.visits if v.place in posts]
    bars = scale.bars(
        "flying", ((sortie.start, sortie.end, "in the air") for sortie in flown.found)
    )
    for kind, watching in (("relaying", False), ("watching", True)):
        own = (v for v in visits if bool(places[v.place].worth) == watching)
        bars += scale.bars(kind, ((v.start, v.end, f"at {v.place}") for v in own))
    return bars


def _ticks(flight: Flight, clock: Clock, scale: _Scale) -> list[tuple[float, str]]:
    seconds, day = flight.end - flight.start, _TICKS[-1]
    steps = (step for step in _TICKS if seconds / step <= _MOST_TICKS)
    step = next(steps, day * math.ceil(seconds / day / _MOST_TICKS))
    hours, minutes, rest = map(int, clock(flight.start, True).split(":"))
    first = -(3600 * hours + 60 * minutes + rest) % min(step, day)
    ticks = []
    for time in (flight.start + after for after in range(first, int(seconds), step)):
        words = clock(time, True)[: None if step < 60 else -3]
        dated = clock.dated and step >= day
        ticks.append((scale.at(time), clock.date(time)[5:10] if dated else words))
    return ticks
