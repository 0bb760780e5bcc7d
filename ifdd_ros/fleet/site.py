"""The zones on the ground."""

import math

from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.settings.rescue import hops, neighbours
from ifdd_ros.settings.site import lay_out, require_site

BASE, _REFUEL = 0, 1


class Site:
    """Zones are upright cylinders, since each aircraft flies at its own height."""

    def __init__(self, settings: Settings) -> None:
        self.names = settings.mission.zone_names
        require_site(settings.zones, settings.aircraft, self.names, settings.mission.uavs)
        centres, self.datum = lay_out(settings.zones)
        self.centres = [centres[name] for name in self.names]
        self.radii = [settings.zones[name].radius for name in self.names]
        self._exits = [radius * (1 + settings.control.hysteresis) for radius in self.radii]
        self.perches = settings.mission.name == "rescue"  # an aircraft may land in any zone
        self.home = BASE if self.perches else _REFUEL  # where packs are changed
        self.pads = tuple(range(self.home + 1))  # the zones that are on the ground
        self.ground = max(self.centres[zone][2] for zone in self.pads)
        self.level = min(centre[2] for centre in self.centres[len(self.pads) :])
        self.tolerance = min(3.0, self.radii[self.home] / 2)  # metres by which a place may be out
        self.noise = self.tolerance / 6  # the largest shift that could be a sensor's
        self.legs = settings.mission.legs
        names = [one.name for one in settings.aircraft]
        self.lanes = settings.onboard.lay_lanes(self.centres, self.radii, names, self.legs)
        around = neighbours(self.legs)
        self.hops = [hops(around, zone) for zone in range(len(around))]
        self.longest_leg = max(self.distance(self.centres[a], b) for a, b in self.legs)

    def floor(self, zone: int | None) -> float:
        """The height of the ground in a zone, or between zones."""
        return self.centres[zone][2] if zone is not None and zone in self.pads else self.ground

    def has_ground(self, point: Point, zone: int | None) -> bool:
        """Whether an aircraft can stand there: on a pad, or on a perch."""
        return zone in self.pads or self.is_low(point)

    def is_down(self, point: Point, zone: int | None) -> bool:
        return point[2] - self.floor(zone) <= self.tolerance

    def is_low(self, point: Point) -> bool:
        """Whether `point` is a perch: nearer to the ground than to the flying height."""
        return self.perches and point[2] < (self.ground + self.level) / 2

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
        """How many legs `point` is from `zone`: to the nearest leg, and then along the legs."""
        places = []
        for start, end in self.legs:
            a, b = self.centres[start], self.centres[end]
            dx, dy, x, y = b[0] - a[0], b[1] - a[1], point[0] - a[0], point[1] - a[1]
            along = min(1.0, max(0.0, (x * dx + y * dy) / (dx * dx + dy * dy)))
            aside = math.hypot(x - along * dx, y - along * dy)
            onward = min(along + self.hops[start][zone], 1 - along + self.hops[end][zone])
            places.append((aside, onward))
        aside, onward = min(places)
        return onward + aside / self.longest_leg
