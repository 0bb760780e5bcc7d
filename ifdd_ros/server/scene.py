"""The fleet as shapes in the site frame, for RViz and Foxglove."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from ifdd_ros.fleet.places import Site
from ifdd_ros.fleet.snapshot import Aircraft, Snapshot
from ifdd_ros.settings.geodesy import Point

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
    centres = [place.centre for place in site.places.values()]
    centres += () if site.home else site.air.pads
    x, y, z = ((min(axis) + max(axis)) / 2 for axis in zip(*centres, strict=True))
    across = max(math.dist(a, b) for a, b in itertools.combinations(centres, 2))
    return (x, y, z), across + 2 * max(place.radius for place in site.places.values())


def fit_rviz(config: Any, site: Site) -> None:
    """Turn the camera and size the grid of the RViz configuration that we ship, to suit a site."""
    (x, y, z), width = _extent(site)
    manager, cell = config["Visualization Manager"], 10.0 ** round(math.log10(width / 8))
    centres = [place.centre for place in site.places.values()]
    (east, north, _), (far_east, far_north, _) = (
        centres[0] if site.home else site.air.pads[0],
        centres[-1],
    )
    manager["Views"]["Current"] |= {
        "Focal Point": {"X": x, "Y": y, "Z": z},
        "Distance": 1.1 * width,
        "Near Clip Distance": width / 1000,
        "Yaw": (math.atan2(far_north - north, far_east - east) - math.pi / 2) % math.tau,
    }
    manager["Displays"][0] |= {
        "Cell Size": cell,
        "Plane Cell Count": math.ceil(1.1 * width / cell),
        "Offset": {"X": x, "Y": y, "Z": site.air.pads[0][2]},
    }


class Scene:
    def __init__(self, site: Site) -> None:
        self.site, mission = site, site.settings.mission
        self._middle, width = _extent(site)
        self._unit = width / _LINES_ACROSS
        self._top = max(place.centre[2] for place in site.places.values())
        if site.home:
            self._ways = [
                site.places[mission.zone_names[end]].centre for leg in mission.legs for end in leg
            ]
        else:
            self._ways = [
                end for place in site.places.values() for end in (site.air.pads[0], place.centre)
            ]

    def shapes(self, snapshot: Snapshot) -> Iterator[Shape]:
        unit, covered = self._unit, snapshot.progress.covered
        yield Shape("ways", 0, "LINE_LIST", _ORIGIN, (unit / 12, 0, 0), GREY, points=self._ways)
        for number, post in enumerate(snapshot.posts):
            (x, y, z), width = post.position, 2 * post.radius
            colour, size = (
                (GREEN if post.covered else RED) if post.worth else GREY,
                (width, width, unit / 4),
            )
            yield Shape("zones", number, "CYLINDER", (x, y, z), size, (*colour[:3], 0.45))
            below = x, y - width / 2, z - unit * (1.5 + 1.3 * (number % 2))  # neighbours are near
            yield self._text("zone names", number, below, post.name, colour)
        for index, one in enumerate(snapshot.aircraft):
            yield from self._aircraft(index, one, self._top + unit * (3 + 1.5 * index))
        good, bad = "target covered", "target NOT covered"
        if snapshot.mission == "rescue":
            good, bad = "relay in range", "relay OUT of range"
        elif len(targets := [post for post in snapshot.posts if post.worth]) > 1:
            open_posts = ", ".join(post.name for post in targets if not post.covered)
            good, bad = "all targets covered", f"NOT covered: {open_posts}"
        standing = snapshot.standing
        banner = (good if covered else bad) + (f" (order: {standing})" * (standing != "fly"))
        above = *self._middle[:2], self._top + unit * (6 + 1.5 * len(snapshot.aircraft))
        yield self._text("coverage", 0, above, banner, GREEN if covered else RED, 1.8)

    def _aircraft(self, index: int, one: Aircraft, label_height: float) -> Iterator[Shape]:
        """Each label has a height of its own, so that none hides another."""
        unit, seen = self._unit, one.seen
        pack = "fuel ?" if seen.charge is None else f"{seen.charge:.0%}"
        if seen.fuel is not None:
            pack = f"fuel {seen.fuel}/{self.site.settings.mission.fuel}"
        words = [f"{one.name}: {pack}"]
        words += [f"{part} FAILED" for part in ("motor", "camera") if getattr(seen, part) is False]
        words += [] if one.available else [f"OUT: {one.reason}"]
        bad = not one.available or seen.motor is False
        colour = RED if bad else YELLOW if seen.camera is False else BLUE
        x, y, _ = seen.position or self.site.air.pads[index]
        yield self._text("labels", index, (x, y, label_height), ", ".join(words), colour)
        if seen.position is None:
            return
        tint = (*colour[:3], 1.0 if seen.position_known else 0.35)  # else, where it was last
        yield Shape("aircraft", index, "SPHERE", seen.position, (unit, unit, unit), tint)
        ends, faint = [seen.position, (x, y, label_height - unit * 0.6)], (*colour[:3], 0.3)
        yield Shape("stalks", index, "LINE_LIST", _ORIGIN, (unit / 25, 0, 0), faint, points=ends)
        goal = self.site.places[one.post].centre if one.post else self.site.air.pads[index]
        under_way = one.route or (one.command and one.leave_at is None and one.post != seen.zone)
        if under_way and goal != seen.position:
            size = unit / 5, unit * 0.7, unit
            yield Shape("goals", index, "ARROW", _ORIGIN, size, WHITE, points=[seen.position, goal])

    def _text(
        self, group: str, number: int, at: Point, text: str, colour: Colour, scale: float = 1.0
    ) -> Shape:
        height = self._unit * scale  # RViz takes the first size for the width of a space
        return Shape(
            group, number, "TEXT_VIEW_FACING", at, (height / 2, height, height), colour, text
        )
