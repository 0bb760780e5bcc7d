"""The site as it stands: zones or posts, pads, and the airspace over them."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

from ifdd_ros.airspace import Airspace, Place
from ifdd_ros.errors import InputError
from ifdd_ros.fleet.goals import Goal
from ifdd_ros.fleet.view import Whereabouts
from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.settings.schema import build, nearest
from ifdd_ros.settings.site import Pad
from ifdd_ros.settings.watch import Post
from ifdd_ros.vehicle.estimate import Estimate
from ifdd_ros.vehicle.wire import Posts, digest

FLOWN = "pst", "psm", "rescue", "watch"
_PLACE_KEYS = "position", "latitude", "longitude", "height"
_UNDER = 3.0  # metres below a post at which an aircraft has reached it


class Site:
    """Immutable: a change of posts makes another."""

    def __init__(self, settings: Settings, filed: "Site | None" = None) -> None:
        """`filed` is the mission file's site, if posts have changed since."""
        if settings.mission.name not in FLOWN:
            raise InputError(f"mission.name: {settings.mission.name} is not flown by aircraft")
        self.settings, self.filed = settings, filed or self
        self.changed_posts: Posts | None = None
        if filed:
            centres = settings.places().posts
            places = {name: Place(centres[name], p.radius) for name, p in settings.posts.items()}
            self.air: Airspace = filed.air.with_posts(places)
            self.changed_posts = tuple((name, *at, radius) for name, (at, radius) in places.items())
        else:
            self.air = Airspace.of(settings)
        self.digest: str = filed.digest if filed else digest(settings)
        self.places, self.home = self.air.places, self.air.layout.home
        zones = () if settings.posts else settings.mission.zone_names
        self.pad_zones = zones[: zones.index(self.home) + 1] if self.home else ()
        self._exit = 1 + settings.control.hysteresis

    def pads(self, index: int) -> dict[str, Point]:
        """An aircraft's own places on the ground."""
        stands = {zone: self.air.station(index, zone, landed=True) for zone in self.pad_zones}
        return stands or {"pad": self.air.pads[index]}

    def is_pad(self, place: str | None) -> bool:
        return place is None or place in self.pad_zones

    def point(self, index: int, goal: Goal) -> Point:
        """Where a goal leads, for those who follow it with no onboard node."""
        if goal.held_at or self.home is None or goal.place is None:
            return goal.held_at or self.air.station(index, goal.place)
        east, north, up = self.places[goal.place].centre
        if self.is_pad(goal.place) != goal.land:  # a perch, or Rescue's relay hovering at base
            aloft = (p.centre[2] for name, p in self.places.items() if not self.is_pad(name))
            up = self.places[self.home].centre[2] if goal.land else min(aloft)
        return east, north, up

    def distance(self, point: Point, place: str) -> float:
        """On the map: places are upright cylinders, since each aircraft has its own height."""
        centre = self.places[place].centre
        return math.hypot(point[0] - centre[0], point[1] - centre[1])

    def nearest(self, point: Point) -> str:
        return min(self.places, key=lambda place: self.distance(point, place))

    def holding(self, point: Point) -> str | None:
        for name, (centre, radius) in self.places.items():
            if math.hypot(point[0] - centre[0], point[1] - centre[1]) <= radius:
                return name
        return None

    def locate(
        self, estimate: Estimate, before: Whereabouts, goal: str | None, now: float
    ) -> Whereabouts:
        point = estimate.position
        if point is None or not estimate.known:
            return before
        if self.home is None:  # a watch's posts may overlap, and one on the way is not reached
            if self.settings.control.mode == "shadow":
                goal = self.holding(point)
            zone = goal if goal and estimate.airborne and self._has_reached(point, goal) else None
            on_pad = not estimate.airborne
        else:
            zone = self._zone(point, before.zone)
            on_pad = zone in self.pad_zones
        if zone == before.zone and on_pad == before.on_pad:
            return before
        return Whereabouts(zone, zone or before.last_zone, now, on_pad)

    def _has_reached(self, point: Point, post: str) -> bool:
        centre, radius = self.places[post]
        return self.distance(point, post) <= radius and point[2] >= centre[2] - _UNDER

    def _zone(self, point: Point, previous: str | None) -> str | None:
        """It takes more to leave a zone than to enter it."""
        if previous is None:
            return self.holding(point)
        away, radius = self.distance(point, previous), self.places[previous].radius
        if away <= radius:
            return previous
        return self.holding(point) or (previous if away <= radius * self._exit else None)

    def with_post(self, name: str, changes: Mapping[str, Any]) -> "Site":
        """With a post moved or added. Keys that are left out keep their value."""
        posts = self._posts()
        kept = dataclasses.asdict(posts[name]) if name in posts else {}
        given = {key: changes[key] for key in _PLACE_KEYS if changes.get(key) is not None}
        if (old := kept.get("position")) and "position" not in given:
            if given.keys() & {"latitude", "longitude"}:
                given = {"height": old[2]} | given
            else:
                given = {"position": (*old[:2], given.get("height", old[2]))}
        others = {
            key: value for key, value in (kept | dict(changes)).items() if key not in _PLACE_KEYS
        }
        post = build(Post, others | given, f"posts.{name}")
        if post.position is None:
            if self.air.datum is None or post.latitude is None or post.longitude is None:
                raise InputError(f"posts.{name}: this site has no latitude: give a position")
            at = *self.air.datum.to_site(post.latitude, post.longitude), post.height or 0.0
        return self.with_posts(posts | {name: _at(post, post.position or at)})

    def without_post(self, name: str) -> "Site":
        posts = self._posts()
        if posts.pop(name, None) is None:
            raise InputError(f"{name[:70]}: no such post; {nearest(name, posts)}")
        return self.with_posts(posts)

    def with_posts(self, posts: dict[str, Post]) -> "Site":
        """Pads and the frame stay as the file has them, whatever becomes of the posts."""
        filed, datum = self.filed, self.air.datum
        pads = [Pad(at) for at in filed.air.pads]
        if datum:
            pads[0] = Pad(filed.air.pads[0], *datum.to_geodetic(*filed.air.pads[0][:2]))
        aircraft = zip(filed.settings.aircraft, pads, strict=True)
        pinned = tuple(dataclasses.replace(one, pad=pad) for one, pad in aircraft)
        return Site(dataclasses.replace(filed.settings, posts=posts, aircraft=pinned), filed)

    def _posts(self) -> dict[str, Post]:
        if not self.settings.posts:
            raise InputError("only a watch has posts")
        posts = self.settings.posts.items()
        return {name: _at(post, self.places[name].centre) for name, post in posts}


def _at(post: Post, position: Point) -> Post:
    return dataclasses.replace(post, position=position, latitude=None, longitude=None, height=None)
