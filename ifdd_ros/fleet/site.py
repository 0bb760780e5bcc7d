"""The zones on the ground."""

import itertools
import math

from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.settings.site import lay_out, require_site

BASE, HOME = 0, 1
PADS = (BASE, HOME)  # the zones in which an aircraft can land


class Site:
    """Zones are upright cylinders, since each aircraft flies at its own height."""

    def __init__(self, settings: Settings) -> None:
        self.names = settings.mission.zone_names
        require_site(settings.zones, settings.aircraft, self.names, settings.mission.uavs)
        centres, self.datum = lay_out(settings.zones)
        self.centres = [centres[name] for name in self.names]
        self.radii = [settings.zones[name].radius for name in self.names]
        self._exits = [radius * (1 + settings.control.hysteresis) for radius in self.radii]

    def distance(self, point: Point, zone: int) -> float:
        centre = self.centres[zone]
        return math.hypot(point[0] - centre[0], point[1] - centre[1])

    def locate(self, point: Point, previous: int | None) -> int | None:
        """The zone that holds `point`. It takes more to leave a zone than to enter it."""
        if previous is not None and self.distance(point, previous) <= self.radii[previous]:
            return previous
        for zone, radius in enumerate(self.radii):
            if self.distance(point, zone) <= radius:
                return zone
        if previous is not None and self.distance(point, previous) <= self._exits[previous]:
            return previous
        return None

    def nearest(self, point: Point) -> int:
        return min(range(len(self.names)), key=lambda zone: self.distance(point, zone))

    def legs_to(self, point: Point, zone: int) -> float:
        """How many legs `point` is from `zone`: to the line of zones, and then along it."""
        places = []
        for start, (a, b) in enumerate(itertools.pairwise(self.centres)):
            dx, dy, x, y = b[0] - a[0], b[1] - a[1], point[0] - a[0], point[1] - a[1]
            along = min(1.0, max(0.0, (x * dx + y * dy) / (dx * dx + dy * dy)))
            aside = math.hypot(x - along * dx, y - along * dy)
            places.append((aside, start + along))
        aside, place = min(places)
        return abs(place - zone) + aside / self.longest_leg

    @property
    def longest_leg(self) -> float:
        return max(self.distance(centre, zone) for zone, centre in enumerate(self.centres[1:]))
