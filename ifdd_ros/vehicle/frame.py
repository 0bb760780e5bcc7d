"""What a mission file says about one aircraft's positions."""

import math
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from ifdd_ros.errors import InputError
from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Datum, Point
from ifdd_ros.settings.site import lay_out
from ifdd_ros.settings.sources import PRESET

ZERO = 0.0, 0.0, 0.0
_TOLERANCE = 3.0  # metres by which a place may be out
_LANDING_GROUND = 15.0  # metres round a watch's pad that are as high as the pad
_DASH = 2.0  # times its airspeed: nothing blows it along faster


class Kind(Enum):
    SHARED = "shared"  # it reports the site's metres, or a fixed way off them
    OWN = "own"  # it counts from where it was switched on, and only the operator can say where
    MEASURED = "measured"  # the same, but a satellite fix tells where
    TOLD = "told"  # beyond doubt: its link has placed it, or nobody is there to be asked
    EARTH = "earth"  # it reports latitude and longitude


class Frame(NamedTuple):
    kind: Kind
    origin: Point  # as declared
    datum: Datum | None
    pads: dict[str, Point]  # its own places on the ground, by name
    grounds: tuple[tuple[Point, float], ...]  # the centre and radius of the ground round each
    tolerance: float
    top_speed: float
    lowest: float  # the height of its lowest pad

    @staticmethod
    def of(settings: Settings, index: int, pads: dict[str, Point]) -> "Frame":
        one, control = settings.aircraft[index], settings.control
        grounds: Sequence[tuple[Point, float]]
        if settings.posts:
            datum, speed = settings.places().datum, settings.performances()[index].airspeed
            grounds = [(pad, _LANDING_GROUND) for pad in pads.values()]
        else:
            centres, datum = lay_out(settings.zones)
            grounds = [(centres[name], settings.zones[name].radius) for name in pads]
            speed = max(1.25 * control.cruise_speed, longest_leg(settings) / control.step_seconds)
        tolerance = min(_TOLERANCE, *(radius / 2 for _, radius in grounds))
        kind = _kind(settings, index, datum)
        origin, lowest = one.origin or ZERO, min(centre[2] for centre, _ in grounds)
        return Frame(kind, origin, datum, pads, tuple(grounds), tolerance, _DASH * speed, lowest)

    def floor(self, point: Point) -> float | None:
        """The height of the ground under `point`, if that is near one of its pads."""
        for centre, radius in self.grounds:
            if math.hypot(point[0] - centre[0], point[1] - centre[1]) <= radius:
                return centre[2]
        return None

    def nearest_floor(self, point: Sequence[float]) -> float:
        return min(self.grounds, key=lambda ground: math.dist(point[:2], ground[0][:2]))[0][2]

    def is_down(self, point: Point) -> bool:
        """Whether `point` is on the ground near one of its pads."""
        floor = self.floor(point)
        return floor is not None and abs(point[2] - floor) <= self.tolerance

    @property
    def placings(self) -> list[str]:
        """The orders by which the operator says where it stands."""
        return [f"found_at_{name}" for name in self.pads]


def longest_leg(settings: Settings) -> float:
    """Between two zones that are one step apart, on the map."""
    centres, names = lay_out(settings.zones)[0], settings.mission.zone_names
    ends = [(centres[names[a]], centres[names[b]]) for a, b in settings.mission.legs]
    return max(math.dist(a[:2], b[:2]) for a, b in ends)


def _kind(settings: Settings, index: int, datum: Datum | None) -> Kind:
    one = settings.aircraft[index]
    sources = one.sources()
    if sources.position.frame == "geodetic":
        if datum is None:
            raise InputError(
                f"aircraft[{index}].position.frame: geodetic needs a zone's latitude and longitude"
            )
        return Kind.EARTH
    if one.stack == "mavlink":
        return Kind.TOLD
    if one.shared_frame:
        return Kind.SHARED
    if datum and sources.fix.topic and (one.origin is None or one.fix.topic != PRESET):
        return Kind.MEASURED
    if settings.control.mode == "shadow" or settings.control.lockstep:
        return Kind.TOLD
    return Kind.OWN if one.has_own_frame else Kind.SHARED
