"""One aircraft's goals to a smooth stream of setpoints, and home when the server goes silent."""

import math
from typing import Any, NamedTuple

from ifdd_ros.errors import InputError
from ifdd_ros.fleet.aircraft import Tracker
from ifdd_ros.fleet.site import Site
from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.settings.schema import nearest

_LEAD_SECONDS = 2.0  # how far the setpoint may run ahead of the aircraft
_ON_GROUND = 0.05  # of the flying height
_LOW = 0.5  # of it: under this, over a pad, it lands where it is. Barometers drift
_OVERHEAD = 0.1  # of the smallest zone's radius
_FENCE = 2.0  # lengths of the route: no goal lies farther than this from home


class Setpoint(NamedTuple):
    local: Point  # east, north and up from the aircraft's origin
    site: Point
    heading: float  # radians from east, counter-clockwise
    parked: bool  # it is on the ground, and is to stay there


class Onboard:
    """`receive` its own position, `aim` at each goal, and `tick`. Times are on one clock.

    It climbs over its own pad, flies its own lane at its own height, and descends on its own pad.
    """

    def __init__(self, settings: Settings, name: str, period: float) -> None:
        """`period` is the time between ticks."""
        site = self._site = Site(settings)
        names = [one.name for one in settings.aircraft]
        if name not in names:
            raise InputError(f"{name}: no such aircraft; {nearest(name, names)}")
        index, control = names.index(name), settings.control
        self.aircraft, self.datum = settings.aircraft[index], site.datum
        if self.aircraft.sources().position.frame == "geodetic":
            raise InputError(
                f"aircraft[{index}].position.frame: setpoints need its local position; zones in "
                "latitude and longitude are tied to that by `fix`"
            )
        self.state, self.following = "waiting for its position", False
        self._tracker = Tracker(settings, site, index, commanded=False)
        self.channels = {
            c.topic: c for c in self._tracker.channels if c.role in ("position", "fix")
        }
        self.lanes = site.lanes
        self._lane = self.lanes[index]
        self._ground = site.ground
        lowest = min(
            (c[2], site.names[z]) for z, c in enumerate(site.centres) if z not in site.pads
        )
        if lowest[0] <= self._ground:
            raise InputError(f"zones.{lowest[1]}: its height must be above that of the pads")
        self._height = lowest[0] - self._ground
        self._level = lowest[0] + self._lane[2]
        self._ceiling = max(centre[2] for centre in site.centres) + self._lane[2]
        self._overhead = _OVERHEAD * min(site.radii)
        self._fence = _FENCE * site.longest_leg * (len(site.centres) - 1)
        self.speed, self.climb_speed = (
            control.cruise_speed,
            settings.onboard.climb(control.cruise_speed),
        )
        self._lead = max(min(_LEAD_SECONDS, control.step_seconds / 20), 2 * period)
        self._stale, self._silence = control.stale_seconds, settings.onboard.silence(control)
        self._goal: Point | None = None
        self._carrot: Point | None = None  # the setpoint, in the site frame
        self._seen: Point | None = None
        self._heading: float | None = None
        self._landed = True
        self._heard = self._moved = -math.inf
        self._now = math.inf

    def describe(self) -> str:
        east, north, up = self._lane
        return (
            f"its lane is {east:.1f} m east and {north:.1f} m north of each zone's centre and "
            f"{up:.1f} m above it; home after {self._silence:g} s with no goal"
        )

    def receive(self, topic: str, message: Any, now: float) -> None:
        self.channels[topic].receive(message, now)
        if (self._landed or self._heading is None) and hasattr(message, "pose"):
            q = getattr(message.pose, "orientation", None)
            if q and math.isfinite(q.z + q.w):  # it is about level, so this is its yaw
                self._heading = math.remainder(2 * math.atan2(q.z, q.w), math.tau)

    def anchor(self, origin: Point) -> None:
        """The server's word on where this aircraft's origin is, which a reboot moves."""
        if math.isfinite(sum(origin)) and origin != self._tracker.origin:
            self._tracker.origin = origin
            self._carrot = self._goal = None

    def aim(self, goal: Point, now: float) -> bool:
        """Take a goal, from the aircraft's origin, unless it is nowhere near the site."""
        origin = self._tracker.origin
        if origin is None:
            return False
        point = goal[0] + origin[0], goal[1] + origin[1], goal[2] + origin[2]
        if (
            not math.dist(point, self._site.centres[self._site.home])
            <= self._fence + self._level - self._ground
        ):
            return False
        self._goal, self._heard = point, now
        return True

    def tick(self, now: float) -> Setpoint | None:
        """The next setpoint, or None until the aircraft has said where it is."""
        seconds, self._now = min(max(0.0, now - self._now), self._lead), now
        position = self._position(now)
        here = position or self._carrot
        if here is None:
            return None
        self._landed = here[2] < self._floor(here) + _ON_GROUND * self._height
        silent = self._goal is None or not 0 <= now - self._heard <= self._silence
        target, level = (
            self._home(here) if silent or not self._goal else self._station(self._goal, here)
        )
        self.following = not silent and position is not None
        self.state = (
            "the server is silent: home, or stay down" if silent else "following the server"
        )
        if position is None:
            self.state += "; its position is stale or frozen"
        carrot = self._carrot = self._advance(self._carrot or here, here, target, level, seconds)
        return self._setpoint(carrot, self._landed and level is None)

    def farewell(self) -> Setpoint | None:
        """A last setpoint, for an autopilot that keeps flying to it: over home, or stay down."""
        if self._carrot is None:
            return None
        (x, y, z), level = self._home(self._carrot)
        return self._setpoint((x, y, z if level is None else level), self._landed and level is None)

    def _setpoint(self, point: Point, parked: bool) -> Setpoint:
        origin = self._tracker.origin or (0.0, 0.0, 0.0)
        local = point[0] - origin[0], point[1] - origin[1], point[2] - origin[2]
        return Setpoint(local, point, self._heading or 0.0, parked)

    def _position(self, now: float) -> Point | None:
        """Where it is, unless that is stale or frozen: then the setpoint flies on alone."""
        tracker = self._tracker
        tracker.update(now)
        if not tracker.placed or tracker.position is None:
            return None
        if tracker.position != self._seen:
            resumed = now - self._moved > self._stale + self._lead
            if self._landed and (resumed or self._leapt(tracker.position)):
                self._carrot = self._goal = None  # after a reboot, the last goal would mislead it
            elif resumed:
                self._carrot = None
            self._seen, self._moved = tracker.position, now
        frozen = self._carrot is not None and now - self._moved > self._stale
        return None if frozen else tracker.position

    def _leapt(self, position: Point) -> bool:
        """It is still down, and yet somewhere else."""
        site, before = self._site, self._seen or position
        down = site.is_down(position, site.locate(position, None))
        return down and math.dist(position[:2], before[:2]) > site.tolerance

    def _floor(self, point: Point) -> float:
        return self._site.floor(self._site.locate(point, None))

    def _home(self, here: Point) -> tuple[Point, float | None]:
        zone = self._site.locate(here, None)
        if self._landed or (zone in self._site.pads and self._is_low(here)):
            return self._straight_down(here)
        return self._station(self._site.centres[self._site.home], here)

    def _station(self, goal: Point, here: Point) -> tuple[Point, float | None]:
        """This aircraft's own place for a goal, and the height of the way there.

        With no height, the way is straight down.
        """
        zone, (east, north, up) = self._site.locate(goal, None), self._lane
        if zone is None:  # a hold between zones
            height = max(self._level, min(goal[2], self._ceiling))
            return (goal[0], goal[1], height), height
        x, y, z = self._site.centres[zone]
        if self._site.is_low(goal):
            z = self._ground
        elif zone not in self._site.pads:
            return (x + east, y + north, z + up), z + up
        if self._is_low(here) and self._site.locate(here, None) == zone:
            return self._straight_down(here)
        return (x + east, y + north, z), self._level

    def _is_low(self, point: Point) -> bool:
        return point[2] < self._floor(point) + _LOW * self._height

    def _straight_down(self, here: Point) -> tuple[Point, None]:
        x, y, _ = here if self._landed or self._carrot is None else self._carrot
        return (x, y, min(here[2], self._floor(here))), None

    def _advance(
        self, carrot: Point, here: Point, target: Point, level: float | None, seconds: float
    ) -> Point:
        """Move the setpoint up, along and then down, and keep it on a leash."""
        x, y, z = (here[0], here[1], carrot[2]) if self._landed else carrot
        away = math.hypot(target[0] - x, target[1] - y)
        if level is not None and away > self._overhead and z < level:
            rise = min(level - z, self.climb_speed * seconds)
            z, seconds = z + rise, seconds - rise / self.climb_speed
        if away:
            run = min(away, self.speed * max(0.0, seconds))
            x, y = x + (target[0] - x) * run / away, y + (target[1] - y) * run / away
            seconds -= run / self.speed
        overhead = math.hypot(target[0] - here[0], target[1] - here[1]) <= self._overhead
        if seconds > 0 and (overhead or level is None or target[2] >= z):
            z += _within(target[2] - z, self.climb_speed * seconds)
        ahead, leash = math.hypot(x - here[0], y - here[1]), self.speed * self._lead
        if ahead > leash:
            x, y = here[0] + (x - here[0]) * leash / ahead, here[1] + (y - here[1]) * leash / ahead
        return x, y, here[2] + _within(z - here[2], self.climb_speed * self._lead)


def _within(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))
