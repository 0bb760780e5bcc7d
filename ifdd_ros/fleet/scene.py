"""The fleet as shapes in the site frame, for RViz and Foxglove."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from ifdd_ros.fleet.aircraft import Tracker
from ifdd_ros.fleet.loop import Fleet
from ifdd_ros.fleet.site import Site
from ifdd_ros.missions.pst.rows import Patrol
from ifdd_ros.missions.pst.rules import ABSENT
from ifdd_ros.missions.sortie import Sortie
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.settings.mission import PATROLS, MissionSettings

Colour = tuple[float, float, float, float]
# After Okabe and Ito, for a dark background. Whatever a colour says, a label says too.
WHITE, GREY = (0.95, 0.95, 0.95, 1.0), (0.6, 0.6, 0.6, 1.0)
BLUE, GREEN = (0.34, 0.71, 0.91, 1.0), (0.0, 0.72, 0.53, 1.0)
YELLOW, RED = (0.94, 0.89, 0.26, 1.0), (0.94, 0.42, 0.05, 1.0)
_LINES_ACROSS = 60  # the size of all that has no size of its own is the site's width over this
_ORIGIN = 0.0, 0.0, 0.0


class Shape(NamedTuple):
    group: str  # which a viewer can switch off
    number: int  # the aircraft's or the zone's
    kind: Literal["CYLINDER", "SPHERE", "TEXT_VIEW_FACING", "ARROW", "LINE_LIST"]
    at: Point
    size: Point
    colour: Colour
    text: str = ""
    points: Sequence[Point] = ()


def _extent(site: Site) -> tuple[Point, float]:
    """The middle of a site, and its width."""
    x, y, z = ((min(axis) + max(axis)) / 2 for axis in zip(*site.centres, strict=True))
    across = max(math.dist(a, b) for a, b in itertools.combinations(site.centres, 2))
    return (x, y, z), across + 2 * max(site.radii)


def fit_rviz(config: Any, site: Site) -> None:
    """Turn the camera and size the grid of the RViz configuration that we ship, to suit a site."""
    (x, y, z), width = _extent(site)
    manager, cell = config["Visualization Manager"], 10.0 ** round(math.log10(width / 8))
    (east, north, _), (far_east, far_north, _) = site.centres[0], site.centres[-1]
    manager["Views"]["Current"] |= {
        "Focal Point": {"X": x, "Y": y, "Z": z},
        "Distance": 1.1 * width,
        "Near Clip Distance": width / 1000,
        "Yaw": (math.atan2(far_north - north, far_east - east) - math.pi / 2) % math.tau,
    }
    manager["Displays"][0] |= {
        "Cell Size": cell,
        "Plane Cell Count": math.ceil(1.1 * width / cell),
        "Offset": {"X": x, "Y": y, "Z": site.ground},
    }


class Scene:
    def __init__(self, fleet: Fleet, mission: MissionSettings) -> None:
        self._fleet, self._site, self._full = fleet, fleet.site, mission.fuel
        self._mission = Patrol(mission) if mission.name in PATROLS else Sortie(mission)
        self._middle, width = _extent(self._site)
        self._unit = width / _LINES_ACROSS
        self._target = len(self._site.names) - 1 if mission.name in PATROLS else None
        self._ways = [self._site.centres[zone] for leg in mission.legs for zone in leg]

    def covered(self) -> bool:
        """At this moment, by aircraft that are in their zones: not as the step began."""
        rows = [
            (ABSENT if why or one.zone is None else one.zone, one.fuel, one.motor, one.camera)
            for one, why in zip(self._fleet.aircraft, self._fleet.away, strict=True)
        ]
        if isinstance(self._mission, Sortie):
            return self._mission.covered(self._mission.rows(rows[0], (*rows[1][:2], 0)))
        return self._mission.covered(rows)

    def shapes(self) -> Iterator[Shape]:
        unit, covered, top = self._unit, self.covered(), max(c[2] for c in self._site.centres)
        verdict = GREEN if covered else RED
        yield Shape("ways", 0, "LINE_LIST", _ORIGIN, (unit / 12, 0, 0), GREY, points=self._ways)
        for zone, (name, (x, y, z)) in enumerate(
            zip(self._site.names, self._site.centres, strict=True)
        ):
            width, colour = 2 * self._site.radii[zone], verdict if zone == self._target else GREY
            size = width, width, unit / 4
            yield Shape("zones", zone, "CYLINDER", (x, y, z), size, (*colour[:3], 0.45))
            below = x, y - width / 2, z - unit * (1.5 + 1.3 * (zone % 2))  # neighbours are near
            yield self._text("zone names", zone, below, name, colour)
        for index, one in enumerate(self._fleet.aircraft):
            yield from self._aircraft(index, one, top + unit * (3 + 1.5 * index))
        good, bad = ("target covered", "target NOT covered")
        if self._target is None:
            good, bad = "relay in range", "relay OUT of range"
        standing = self._fleet.standing
        banner = (good if covered else bad) + (f" (order: {standing})" * (standing != "fly"))
        above = *self._middle[:2], top + unit * (6 + 1.5 * len(self._fleet.aircraft))
        yield self._text("coverage", 0, above, banner, verdict, 1.8)

    def _aircraft(self, index: int, one: Tracker, label_height: float) -> Iterator[Shape]:
        """Each label has a height of its own, so that none hides another."""
        unit, why, goal = self._unit, self._fleet.away[index], self._fleet.orders[index].point
        faults = [
            f"{p} FAILED" for p, ok in (("motor", one.motor), ("camera", one.camera)) if not ok
        ]
        fuel = "fuel ?" if math.isnan(one.charge) else f"fuel {one.fuel}/{self._full}"
        words = ", ".join([f"{one.name}: {fuel}", *faults, *([f"OUT: {why}"] if why else [])])
        colour = RED if why or not one.motor else BLUE if one.camera else YELLOW
        x, y, _ = one.position or self._site.centres[0]
        yield self._text("labels", index, (x, y, label_height), words, colour)
        if one.position is None:
            return
        seen = (*colour[:3], 1.0 if one.placed else 0.35)  # else, where it was last
        yield Shape("aircraft", index, "SPHERE", one.position, (unit, unit, unit), seen)
        ends, faint = [one.position, (x, y, label_height - unit * 0.6)], (*colour[:3], 0.3)
        yield Shape("stalks", index, "LINE_LIST", _ORIGIN, (unit / 25, 0, 0), faint, points=ends)
        if goal and self._fleet.orders[index].zone != one.zone and goal != one.position:
            size = unit / 5, unit * 0.7, unit
            yield Shape("goals", index, "ARROW", _ORIGIN, size, WHITE, points=[one.position, goal])

    def _text(
        self, group: str, number: int, at: Point, text: str, colour: Colour, scale: float = 1.0
    ) -> Shape:
        height = self._unit * scale  # RViz takes the first size for the width of a space
        return Shape(
            group, number, "TEXT_VIEW_FACING", at, (height / 2, height, height), colour, text
        )
