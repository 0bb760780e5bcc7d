"""What really happened: the simulator's own score, whatever the server believes."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ifdd_ros.airspace import Airspace
from ifdd_ros.airspace.fence import Fence
from ifdd_ros.coverage import Coverage, Sighting
from ifdd_ros.settings import Settings
from ifdd_sim.craft import Craft

_GAPS = 200  # the latest, in the status
_FASTEST = 2.0  # of its limits: no wind or fall moves it faster


class Approach(NamedTuple):
    metres: float = math.inf
    time: float = 0.0
    aircraft: tuple[str, ...] = ()


@dataclass(slots=True)
class _Pair:
    first: Craft
    second: Craft
    closing: float  # the fastest that they could
    due: float = 0.0  # they cannot set a record before this


class Approaches:
    """The closest that two aircraft came, between ticks too."""

    def __init__(self, fleet: Sequence[Craft]) -> None:
        self.closest = Approach()  # with at least one in the air
        self.commanded = Approach()  # with both in the air, and flying as they are told
        self._pairs = [
            _Pair(a, b, _FASTEST * (_top_speed(a) + _top_speed(b)))
            for a, b in itertools.combinations(fleet, 2)
        ]

    def update(self, now: float, seconds: float) -> None:
        for pair in self._pairs:
            a, b = pair.first, pair.second
            if now < pair.due or not (a.body.airborne or b.body.airborne):
                continue
            apart = math.dist(a.body.position, b.body.position)
            both = a.body.airborne and b.body.airborne and a.commanded and b.commanded
            record = self.commanded if both else self.closest
            pair.due = now + (apart - self.commanded.metres) / pair.closing
            if apart - pair.closing * seconds < record.metres:
                found = Approach(_least(a, b, seconds), now, (a.name, b.name))
                self.closest = min(self.closest, found)
                if both:
                    self.commanded = min(self.commanded, found)


def _top_speed(craft: Craft) -> float:
    return math.hypot(craft.body.limits.airspeed, craft.body.limits.climb)


def _least(a: Craft, b: Craft, seconds: float) -> float:
    """Their least distance in the last `seconds`, flown straight."""
    x, y, z = (p - q for p, q in zip(a.body.position, b.body.position, strict=True))
    u, v, w = (p - q for p, q in zip(a.body.velocity, b.body.velocity, strict=True))
    ago = max(0.0, min(seconds, (x * u + y * v + z * w) / (u * u + v * v + w * w or 1.0)))
    return math.hypot(x - u * ago, y - v * ago, z - w * ago)


class Bounds:
    """Counts each time that a commanded aircraft crosses the fence, between ticks too."""

    def __init__(self, fence: Fence, fleet: Sequence[Craft]) -> None:
        from shapely import geometry

        self.breaches, self._geometry, self._fleet = 0, geometry, fleet
        self._ceiling = math.inf if fence.ceiling is None else fence.ceiling
        self._allowed = geometry.Polygon(fence.outline or geometry.box(-1e7, -1e7, 1e7, 1e7))
        for area in fence.keep_out:
            self._allowed -= geometry.Polygon(area)
        self._edges = self._allowed.boundary
        self._last = [craft.body.position for craft in fleet]
        self._clear = [0.0] * len(fleet)  # metres that it may fly before it could meet an edge
        self._outside = [False] * len(fleet)

    def update(self) -> None:
        for index, craft in enumerate(self._fleet):
            last, at = self._last[index], craft.body.position
            self._last[index] = at
            self._clear[index] -= math.dist(last, at)
            outside = at[2] > self._ceiling
            if self._clear[index] <= 0 and craft.body.airborne:
                leg = self._geometry.LineString((last[:2], at[:2]))
                outside = outside or not self._allowed.covers(leg)
                self._clear[index] = 0.0 if outside else self._edges.distance(leg)
            self.breaches += outside and craft.commanded and not self._outside[index]
            self._outside[index] = outside


class Truth:
    def __init__(self, settings: Settings, air: Airspace, fleet: Sequence[Craft]) -> None:
        self.coverage = Coverage(settings, kept_gaps=10_000)
        self.approaches = Approaches(fleet)
        self.bounds = air.fence and Bounds(air.fence, fleet)
        self.sorties = self.dry = 0
        self.lowest_landing = 1.0  # the least charge with which anybody touched down
        self._fleet = fleet
        self._aloft = [False] * len(fleet)

    @property
    def breaches(self) -> int:
        return self.bounds.breaches if self.bounds else 0

    def update(self, now: float, seconds: float) -> None:
        sightings = []
        for index, craft in enumerate(self._fleet):
            aloft = craft.body.airborne and not craft.fallen
            sightings.append(Sighting(craft.body.position, aloft, craft.motor_ok, craft.camera_ok))
            if aloft != self._aloft[index]:
                self._aloft[index] = aloft
                self.sorties += aloft
                self.dry += craft.dry
                if not aloft:
                    self.lowest_landing = min(self.lowest_landing, craft.pack.charge)
        if self.bounds:
            self.bounds.update()
        self.coverage.update(now, sightings)
        self.approaches.update(now, seconds)

    def status(self) -> dict[str, Any]:
        coverage, approaches = self.coverage, self.approaches
        start = coverage.started or 0.0
        closest, commanded = (
            one.metres if one.aircraft else None
            for one in (approaches.closest, approaches.commanded)
        )
        return {
            "seconds": coverage.seconds,
            "coverage": coverage.share or 0.0,
            "coverage_by_post": coverage.shares,
            "covered": coverage.covered,
            "gaps": [(g.target, g.start - start, g.end - start) for g in coverage.gaps[-_GAPS:]],
            "longest_gap_seconds": coverage.longest_gap_seconds,
            "first_flight_seconds": coverage.first_flight_seconds,
            "crashes": self.dry,
            "sorties": self.sorties,
            "lowest_landing_charge": self.lowest_landing,
            "closest_approach_metres": closest,
            "closest_commanded_metres": commanded,
            "fence_breaches": self.breaches,
        }
