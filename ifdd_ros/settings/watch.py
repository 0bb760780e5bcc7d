"""The `posts`, `ground` and `wind` sections of a watch, and what follows from them."""

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ifdd_ros.errors import InputError
from ifdd_ros.settings.geodesy import Datum, Point
from ifdd_ros.settings.onboard import OnboardSettings
from ifdd_ros.settings.schema import limits, nearest
from ifdd_ros.settings.site import MAX_METRES, Aircraft, ControlSettings, Zone, lay_out

MAX_POSTS = 16
SEPARATION = 5.0  # metres, where `onboard.separation` is left out
_CLIMB_SPEED = 3.0
_AIRSPEED_OVER_CRUISE = 1.25
_MINUTES = limits(0, 7 * 24 * 60)
_PIECES = limits(1, 1000)


@dataclass(frozen=True)
class Post(Zone):
    """A place to keep an aircraft. It holds within `radius` on the map, at or above the height."""

    radius: float = field(default=25.0, metadata=limits(1e-3, MAX_METRES))
    worth: float = field(default=1.0, metadata=limits(0, 1e6))  # 0 for a relay
    via: str | None = None  # the post that must be manned for this one to count
    follow: str | None = None  # a NavSatFix or PoseStamped topic that moves it


@dataclass(frozen=True)
class GroundSettings:
    packs: int | None = field(default=None, metadata=_PIECES)  # with those in aircraft; else ample
    chargers: int | None = field(default=None, metadata=_PIECES)
    crews: int = field(default=1, metadata=_PIECES)
    docks: bool = False
    charge_minutes: float = field(default=60.0, metadata=limits(0.01, 7 * 24 * 60))
    turnaround_minutes: float = field(default=3.0, metadata=_MINUTES)
    repair_minutes: float = field(default=30.0, metadata=_MINUTES)
    # What a sortie takes beyond its route, flown at full speed.
    takeoff_seconds: float = field(default=10.0, metadata=limits(0, 600))
    landing_seconds: float = field(default=15.0, metadata=limits(0, 600))


@dataclass(frozen=True)
class WindSettings:
    speed: float | None = field(default=None, metadata=limits(0, 100))  # m/s; else not known
    from_: float = field(default=0.0, metadata=limits(-360, 360))  # degrees clockwise from north

    @property
    def velocity(self) -> tuple[float, float]:
        """How fast the air moves east and north."""
        angle, speed = math.radians(self.from_), self.speed or 0.0
        return -speed * math.sin(angle), -speed * math.cos(angle)


class Performance(NamedTuple):
    """What one aircraft can do, in seconds and m/s."""

    endurance: float  # from a full pack to the reserve
    cruise: float  # over the ground
    climb: float
    airspeed: float
    reserve: float  # a share of the pack

    @staticmethod
    def of(one: Aircraft, control: ControlSettings, onboard: OnboardSettings) -> "Performance":
        cruise = one.cruise_speed or control.cruise_speed
        return Performance(
            endurance=60.0 * (one.endurance_minutes or 0.0),
            cruise=cruise,
            climb=one.climb_speed or onboard.climb_speed or _CLIMB_SPEED,
            airspeed=one.max_airspeed or _AIRSPEED_OVER_CRUISE * cruise,
            reserve=one.sources().battery.reserve,
        )

    @property
    def drain(self) -> float:
        """The share of a pack that a second of flight takes."""
        return (1 - self.reserve) / self.endurance


class Places(NamedTuple):
    """Where everything is in the site frame, and where that lies on the Earth, if known."""

    pads: tuple[Point, ...]
    posts: dict[str, Point]
    datum: Datum | None


def locate(posts: Mapping[str, Post], aircraft: Sequence[Aircraft], separation: float) -> Places:
    """Pads anchor the frame before posts do, so that it stays put when a post moves."""
    pads = {f"pad {one.name}": one.pad.as_zone() for one in aircraft if one.pad}
    centres, datum = lay_out(pads | dict(posts), "posts")
    located = {name: centres[name] for name in posts}
    if pads:
        return Places(tuple(centres[name] for name in pads), located, datum)
    if any(post.position is None for post in posts.values()):
        raise InputError("aircraft[0].pad: missing; posts in degrees need a pad for each aircraft")
    return Places(_row_of_pads(len(aircraft), list(located.values()), separation), located, datum)


def _row_of_pads(count: int, posts: Sequence[Point], separation: float) -> tuple[Point, ...]:
    """Through the origin, and as nearly across the way to every post as a row can be."""
    bearings = [math.atan2(north, east) for east, north, _ in posts]
    angle = max(
        (math.radians(degrees) for degrees in range(180)),
        key=lambda angle: min(abs(math.sin(angle - bearing)) for bearing in bearings),
    )
    asides = ((index - (count - 1) / 2) * 2 * separation for index in range(count))
    return tuple(
        (round(aside * math.cos(angle), 2), round(aside * math.sin(angle), 2), 0.0)
        for aside in asides
    )


def chain(posts: Mapping[str, Post], name: str) -> list[str]:
    """The post, then each relay that it needs."""
    names = [name]
    while (via := posts[names[-1]].via) is not None:
        if via not in posts:
            raise InputError(f"posts.{names[-1]}.via: {via} is no post; {nearest(via, posts)}")
        if via in names:
            raise InputError(f"posts.{names[-1]}.via: makes a loop: {' to '.join([*names, via])}")
        names.append(via)
    return names


def check_posts(posts: Mapping[str, Post]) -> None:
    if not 0 < len(posts) <= MAX_POSTS:
        raise InputError(f"posts: lists {len(posts)}, and a watch has 1 to {MAX_POSTS}")
    for name in posts:
        if not re.fullmatch(r"\w[\w -]{0,63}", name):
            raise InputError(
                f"posts: {name[:70]!r} is no name: use up to 64 letters, digits, spaces and dashes"
            )
        chain(posts, name)
    if not any(post.worth for post in posts.values()):
        raise InputError("posts: every worth is 0, so there is nothing to watch")


def check_kit(
    aircraft: Sequence[Aircraft],
    performances: Sequence[Performance],
    ground: GroundSettings,
    wind: WindSettings,
) -> None:
    if not aircraft:
        raise InputError("aircraft: missing; a watch needs at least one")
    for index, (one, able) in enumerate(zip(aircraft, performances, strict=True)):
        if one.endurance_minutes is None:
            raise InputError(f"aircraft[{index}].endurance_minutes: missing")
        if one.pad is None and any(other.pad for other in aircraft):
            raise InputError(f"aircraft[{index}].pad: missing; give all the pads or none")
        if able.airspeed < able.cruise:
            raise InputError(
                f"aircraft[{index}].max_airspeed: {able.airspeed:g} m/s is below its cruise "
                f"speed, {able.cruise:g} m/s"
            )
        if (wind.speed or 0.0) >= able.airspeed:
            raise InputError(
                f"wind.speed: {one.name} cannot fly in {wind.speed:g} m/s: its max_airspeed is "
                f"{able.airspeed:g} m/s"
            )
    if not any(one.can_watch for one in aircraft):
        raise InputError("aircraft[0].can_watch: it is false for all, so nobody can watch")
    if not ground.docks and ground.packs is not None and ground.packs < len(aircraft):
        raise InputError(
            f"ground.packs: {ground.packs} is fewer than the {len(aircraft)} aircraft; count the "
            "packs in the aircraft too"
        )


def check_pads(pads: Sequence[Point], aircraft: Sequence[Aircraft], separation: float) -> None:
    for i, j in itertools.combinations(range(len(pads)), 2):
        if (apart := math.dist(pads[i][:2], pads[j][:2])) < separation - 1e-9:
            raise InputError(
                f"aircraft[{j}].pad: {apart:.2g} m from {aircraft[i].name}'s, and "
                f"onboard.separation is {separation:g} m"
            )
