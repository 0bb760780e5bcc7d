"""What happened in some logs, by the clock: coverage, gaps, outages and sorties."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from ifdd_ros.coverage import LINK, Cause, Coverage, Gap, Place, places_of
from ifdd_ros.logs.bridge import Bridge
from ifdd_ros.logs.moments import LOST, Standing
from ifdd_ros.logs.outages import Outage, Outages
from ifdd_ros.logs.sorties import Sortie, Sorties
from ifdd_ros.settings import Settings

MAX_CHANGES = 1_000_000
_PARTS = "motor", "camera"


@dataclass(slots=True)
class Flight:
    """A stretch of the logs that the clock ran through. Between two, nothing is counted."""

    start: float
    end: float
    clock: float  # What the log's own clock showed at `start`.
    launch: float | None = None  # The first.


class WatchChange(NamedTuple):
    """A row of a watch's timeline: how one aircraft stands from `time` on. None is unknown."""

    time: float
    aircraft: str
    place: str | None  # A post, "ground" or "between".
    charge: float | None
    motor: bool | None
    camera: bool | None
    problem: str


class Chronicle:
    """Times are seconds from the start of the logs."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.coverage = settings, Coverage(settings, None)
        self.places = {place.name: place for place in places_of(settings)}  # As each last was.
        # The times at which each became a target, and ceased to be one, in turn.
        self.targets = {name: [0.0] for name in self.coverage.covered}
        self.flights: list[Flight] = []
        self.changes: list[WatchChange] = []
        self.promised: dict[str, list[tuple[float, float, bool]]] = {}  # From, to, and if covered.
        self.aircraft = [Sorties(one.name, one.battery.full) for one in settings.aircraft]
        self._outages = [Outages(one.name) for one in settings.aircraft]
        self.monitored = [[False, False] for _ in settings.aircraft]  # Motor and camera.
        self._whys: dict[tuple[str, float], str] = {}  # By a gap's target and start.
        self._seen: dict[tuple[str, float], float] = {}  # When its aircraft next was, likewise.
        self._last: list[Any] | None = None  # What each aircraft's timeline shows.
        self._bridge = Bridge()

    def move_places(self, places: Sequence[Place]) -> None:
        for moment in self._bridge.flush():
            self._take(*moment)
        self.coverage.change_places(places)
        now = self.flights[-1].end if self.flights else 0.0
        for name in {*self.targets, *self.coverage.covered}:
            edges = self.targets.setdefault(name, [])
            edges += [now] * (len(edges) % 2 != (name in self.coverage.covered))
        self.places |= {place.name: place for place in places}

    def add(self, now: float, clock: float, fleet: Sequence[Standing]) -> None:
        for moment in self._bridge.add(now, clock, fleet):
            self._take(*moment)

    def _take(self, now: float, clock: float, fleet: Sequence[Standing]) -> None:
        coverage = self.coverage
        if self._last is None:
            self.flights.append(Flight(now, now, clock))
            self._last = [None] * len(fleet)
        coverage.update(now, [one[:4] for one in fleet])
        self.flights[-1].end, self.flights[-1].launch = now, coverage.started
        changed = False
        for index, (one, inside) in enumerate(zip(fleet, coverage.inside, strict=True)):
            self.aircraft[index].add(now, one, inside if one.airborne else ())
            self._outages[index].add(now, one)
            if (shown := (inside, one[1:4], one.trouble)) != self._last[index]:
                self._last[index], changed = shown, True
                self._note(now, index, one, inside)
        for gap in coverage.open if changed else ():
            if gap.aircraft:
                one = fleet[[a.name for a in self.settings.aircraft].index(gap.aircraft)]
                self._whys.setdefault(gap[:2], one.trouble.text if one.trouble else one.why)
                if one.position:
                    self._seen.setdefault(gap[:2], now)

    def end_flight(self) -> None:
        for moment in self._bridge.flush():
            self._take(*moment)
        self.coverage.end_flight()
        for sorties, outages in zip(self.aircraft, self._outages, strict=True):
            sorties.end_flight()
            outages.end_flight()
        self._last = None

    def _note(self, now: float, index: int, one: Standing, inside: Sequence[str] | None) -> None:
        monitored = self.monitored[index]
        monitored[:] = monitored[0] or one.motor is not None, monitored[1] or one.camera is not None
        if self.settings.posts and len(self.changes) < MAX_CHANGES:
            place = "ground" if not one.airborne else inside[0] if inside else "between"
            name, problem = self.settings.aircraft[index].name, one.trouble and one.trouble.text
            charge = None if one.charge is None else round(one.charge, 3)
            where = place if one.position else None
            self.changes.append(
                WatchChange(
                    round(now, 3), name, where, charge, one.motor, one.camera, problem or ""
                )
            )

    @property
    def outages(self) -> list[Outage]:
        """The gravest first."""
        return sorted((o for one in self._outages for o in one.found), key=lambda o: o.gravity)

    @property
    def sorties(self) -> list[Sortie]:
        return sorted((s for one in self.aircraft for s in one.found), key=lambda s: s.start)

    @property
    def gaps(self) -> list[Gap]:
        return sorted(self.coverage.gaps, key=lambda gap: gap.start)

    @property
    def unmonitored(self) -> dict[str, list[str]]:
        """For each part that coverage rests on, the aircraft in which it was taken to work."""
        flown = zip(self.settings.aircraft, self.monitored, self.aircraft, strict=True)
        flew = [(one, monitored) for one, monitored, sorties in flown if sorties.found]
        parts = {
            part: [
                one.name
                for one, monitored in flew
                if not monitored[at] and (one.can_watch or part == "motor")
            ]
            for at, part in enumerate(() if self.settings.mission.edges else _PARTS)
        }
        return {part: names for part, names in parts.items() if names}

    def counted(self, target: str, flight: Flight) -> list[tuple[float, float]]:
        """The stretches of a flight in which a target's coverage counts."""
        edges, launch = [*self.targets[target], math.inf], flight.launch
        spans = () if launch is None else zip(edges[::2], edges[1::2], strict=False)
        return [(a, b) for x, y in spans if (a := max(x, launch or 0)) < (b := min(y, flight.end))]

    def cause_of(self, gap: Gap) -> str:
        who, why = gap.aircraft, self._whys.get((gap.target, gap.start))
        plain = gap.place == gap.target or "relay" in gap.place
        place = gap.place if plain else f"the relay {gap.place}"
        if gap.cause is Cause.FIRST_FLIGHT:
            return "the first flight out"
        if gap.cause in (Cause.MOTOR, Cause.CAMERA):
            return f"{who}'s {gap.cause.value} failed at {place}"
        if gap.cause is Cause.UNSEEN:
            words = f"{who}'s position was lost, so it may still have been there"
        elif gap.target == LINK and self.settings.mission.edges:
            words = "the relay was out of the medic's range"
        else:
            words = f"{who} left {place} with no relief there" if who else f"nobody was at {place}"
        return f"{words}; {why}" if why and why != LOST else words

    def summary(self) -> dict[str, Any]:
        coverage, longest = self.coverage, self.coverage.longest_gap
        unseen = [
            gap._replace(end=self._seen.get(gap[:2], gap.end))
            for gap in coverage.gaps
            if gap.cause is Cause.UNSEEN
        ]
        return {
            "coverage": coverage.share,
            "coverage_at_most": coverage.share_with(unseen),
            "coverage_by_post": coverage.shares,
            "watched_seconds": coverage.seconds,
            "longest_gap_seconds": coverage.longest_gap_seconds,
            "longest_gap_cause": longest and self.cause_of(longest),
            "first_flight_seconds": coverage.first_flight_seconds,
            "unseen_gap_seconds": sum(gap.seconds for gap in unseen),
            "not_monitored": self.unmonitored,
            "flights": [
                _timed(asdict(flight), "start", "end", "launch") for flight in self.flights
            ],
            "gaps": [
                _timed(gap._asdict(), "start", "end") | {"why": self.cause_of(gap)}
                for gap in self.gaps
            ],
            "outages": [_timed(asdict(outage), "start", "end") for outage in self.outages],
            "sorties": [_of_sortie(sortie) for sortie in self.sorties],
        }


def _timed(record: dict[str, Any], *times: str) -> dict[str, Any]:
    """A key that holds a time ends in its unit."""
    return {
        f"{key}_seconds" if key in (*times, "clock") else key: value
        for key, value in record.items()
    }


def _of_sortie(sortie: Sortie) -> dict[str, Any]:
    visit, record = sortie.main_visit, asdict(sortie)
    del record["visits"], record["gauged"]
    return _timed(record, "start", "end", "booked", "ready") | {
        "post": visit and visit.place,
        "on_post_seconds": visit.end - visit.start if visit else 0.0,
    }
