"""Each topic's way to whoever reads it."""

import math
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from ifdd_ros.errors import InputError
from ifdd_ros.fleet.member import Member
from ifdd_ros.fleet.places import Site
from ifdd_ros.settings import stacks
from ifdd_ros.settings.geodesy import Datum, Point
from ifdd_ros.settings.sources import Source
from ifdd_ros.vehicle.channel import Channel
from ifdd_ros.vehicle.readings import BadReading, Fix
from ifdd_ros.vehicle.reasons import Code, Reason
from ifdd_ros.vehicle.sources import position_reader

ANY_PLACE = ""  # the type of a topic that a post follows: a NavSatFix or a PoseStamped
_FOLLOW_SECONDS, _FOLLOW_STALE = 1.0, 30.0
_SHIFT = 0.2  # of its radius: a post moves once what it follows has moved this far


class Topic(NamedTuple):
    type: str
    shared: bool  # a message may be about something else, so the latest one is not enough
    optional: bool = False  # the fleet flies without it


class Inbox:
    def __init__(
        self,
        site: Site,
        members: Sequence[Member],
        others: Sequence[Channel[Any]],
        ignored: Collection[str],
    ) -> None:
        self.ignored, self.started = ignored, False
        self.topics: dict[str, Topic] = {}  # a new dict whenever it changes
        self._routes: dict[str, list[Channel[Any]]] = {}
        estimators = [member.estimator for member in members]
        self._needed = [*(channel for one in estimators for channel in one.channels), *others]
        for channel in (*self._needed, *(one.reports for one in estimators)):
            shared = any(channel.topic in one.shared for one in estimators)
            self._add(channel, Topic(channel.type, shared, channel.role == "flight"))
        self._patience, self._first_heard = site.settings.control.startup_seconds, math.inf
        self._followed: dict[str, Channel[tuple[float, float]]] = {}
        self._look_at = -math.inf
        self.follow(site)

    def _add(self, channel: Channel[Any], topic: Topic) -> None:
        if self.topics.setdefault(channel.topic, topic).type != topic.type:
            raise InputError(f"aircraft: {channel.topic} is given two different types")
        self._routes.setdefault(channel.topic, []).append(channel)

    def receive(self, topic: str, message: Any, now: float) -> None:
        for channel in self._routes[topic]:
            channel.receive(message, now)
        if now < self._first_heard and not self.topics[topic].optional:
            self._first_heard = now

    def start(self, now: float) -> bool:
        """Whether all have spoken, or the others have been waited for long enough."""
        waited = now - self._first_heard >= self._patience
        self.started = waited or all(channel.heard for channel in self._needed)
        return self.started

    def follow(self, site: Site) -> None:
        """Listen to all that the site's posts follow."""
        for post in site.settings.posts.values():
            if post.follow and post.follow not in self._followed:
                channel = self._followed[post.follow] = _follower(post.follow, site.air.datum)
                self.topics = {post.follow: Topic(ANY_PLACE, False, True)} | self.topics
                self._routes.setdefault(post.follow, []).append(channel)

    def moves(self, site: Site, now: float) -> list[tuple[str, Point | None, Reason | None]]:
        """Once a second, for each post that follows: where it must go, or what is wrong."""
        if not (self._followed and self.started) or now < self._look_at:
            return []
        self._look_at = now + _FOLLOW_SECONDS
        moves: list[tuple[str, Point | None, Reason | None]] = []
        for name, post in site.settings.posts.items():
            if channel := self._followed.get(post.follow or ""):
                (east, north, up), radius = site.places[name]
                spot, place, trouble = channel.fresh(now), None, None
                if spot and math.dist(spot, (east, north)) > _SHIFT * radius:
                    place = round(spot[0], 1), round(spot[1], 1), up
                elif not spot and channel.error:
                    trouble = Code.POST_REFUSED.of(topic=post.follow, cause=channel.error)
                elif not spot:
                    trouble = Code.POST_SILENT.of(topic=post.follow)
                moves.append((name, place, trouble))
        return moves


def _follower(topic: str, datum: Datum | None) -> Channel[tuple[float, float]]:
    """A pose is in the site frame. A post keeps its height."""
    standard = stacks.of("standard").sources
    read_fix, read_pose = position_reader(standard.fix), position_reader(standard.position)

    def read(message: Any) -> tuple[float, float]:
        place = read_fix(message) if hasattr(message, "latitude") else read_pose(message)
        if not isinstance(place, Fix):
            return place[:2]
        if datum is None:
            raise BadReading("a satellite fix needs a pad's or a post's latitude and longitude")
        return datum.to_site(*place[:2])

    return Channel("follow", Source(topic, ANY_PLACE), _FOLLOW_STALE, read)
