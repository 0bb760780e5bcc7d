"""One aircraft's share of the airspace: where it may stand, and its way to each goal."""

import math
from typing import NamedTuple

from ifdd_ros.airspace import Airspace, Place
from ifdd_ros.errors import InputError
from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.settings.watch import MAX_POSTS

Goal = str | Point | None  # a place, a point between places, or home
_SITE = 2.0  # times the way to the farthest place
_PAD_REACH = 0.8  # of the separation, so that it cannot pass for being on another's pad


class Stand(NamedTuple):
    """Ground on which it may land, and from which it may be launched."""

    place: str | None
    centre: Point
    reach: float
    perch: bool  # it lands there only when told to


class Course:
    def __init__(self, settings: Settings, air: Airspace, index: int) -> None:
        self.air, self._index = air, index
        pad, perches = air.pads[index], settings.mission.name == "rescue"
        self.stands = [Stand(None, pad, _PAD_REACH * air.separation, False)] * bool(settings.posts)
        pads = [] if settings.posts else settings.mission.zone_names[: 1 if perches else 2]
        for name, (centre, radius) in air.places.items():
            perch = name not in pads
            if name in pads or perches:
                ground = air.station(index, name, landed=True)[2]
                self.stands.append(Stand(name, (*centre[:2], ground), radius, perch))
        self.height = self.level(pad) - pad[2]  # at which it moves off

    def describe(self) -> str:
        return self.air.describe(self._index)

    def with_posts(self, posts: dict[str, Place]) -> Airspace:
        if self.stands[0].place is not None:
            raise InputError("posts: this mission has zones")
        if not 0 < len(posts) <= MAX_POSTS or min(post.radius for post in posts.values()) <= 0:
            raise InputError(f"posts: expected 1 to {MAX_POSTS}, each with a radius")
        return self.air.with_posts(posts)

    def keeps_routes(self, before: Airspace | None) -> bool:
        """A post that moves may lift the layers, or put a column in the way."""
        return before is not None and self.air.keeps_routes(before, self._index)

    def holds(self, point: Point) -> bool:
        """Whether a point is inside the fence, and anywhere near the site."""
        air, pad = self.air, self.air.pads[self._index]
        span = max(math.dist(pad, centre) + radius for centre, radius in air.places.values())
        return air.allows(point) and math.dist(point, pad) <= _SITE * span + air.highest - pad[2]

    def nearest(self, point: Point) -> Stand:
        if len(self.stands) == 1:
            return self.stands[0]
        return min(self.stands, key=lambda stand: math.dist(point[:2], stand.centre[:2]))

    def floor(self, point: Point) -> float:
        return self.nearest(point).centre[2]

    def under(self, point: Point, leeway: float = 1.0) -> Stand | None:
        stand = self.nearest(point)
        return stand if math.dist(point[:2], stand.centre[:2]) <= leeway * stand.reach else None

    def centred(self, point: Point, metres: float) -> Point:
        """Right over its own pad, if it is that near: so small a step is not worth a stop."""
        pad = self.station(self.nearest(point).place, True)
        return (pad[0], pad[1], point[2]) if math.dist(point[:2], pad[:2]) <= metres else point

    def level(self, point: Point) -> float:
        return self.air.level(self._index, point[:2])

    def lands(self, goal: Goal, perch: bool) -> bool:
        return goal is None or any(s.place == goal and (perch or not s.perch) for s in self.stands)

    def is_home(self, goal: Goal) -> bool:
        return self.station(goal, False) == self.air.pads[self._index]

    def station(self, goal: Goal, lands: bool) -> Point:
        return goal if isinstance(goal, tuple) else self.air.station(self._index, goal, lands)

    def covers(self, point: Point, place: str, leeway: float) -> bool:
        centre, radius = self.air.places[place]
        return math.dist(point[:2], centre[:2]) <= leeway * radius

    def route(self, start: Point, goal: Goal, flare: float | None) -> list[Point]:
        """One that lands ends at the height of its `flare`, or lower if it is lower already."""
        *route, (x, y, z) = self.air.route(self._index, start, goal, flare is not None)
        route = route or [start]
        return [*route, (x, y, z if flare is None else min(z + flare, route[-1][2]))]
