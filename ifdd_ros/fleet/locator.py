"""Where an aircraft is, from a position that may freeze and an origin that a reboot may move."""

import math

from ifdd_ros.fleet.channel import Channel
from ifdd_ros.fleet.freeze import FreezeWatch
from ifdd_ros.fleet.origins import Origin
from ifdd_ros.fleet.site import Site
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.settings.site import ControlSettings
from ifdd_ros.settings.sources import LOGGED

REJOINING = "its readings have only just come back"


class Locator:
    """`position` and `zone` are the last that were believed; `placed` says that they still are."""

    def __init__(
        self,
        site: Site,
        control: ControlSettings,
        readings: Channel[Point],
        origin: Origin,
        geodetic: bool,
    ) -> None:
        """A `geodetic` reading is already in the site frame."""
        self.origin, self.placed = origin, False
        self.position: Point | None = None  # in the site frame
        self.zone: int | None = None  # None between zones
        self.last_zone: int | None = None
        self.entered = self.seen = -math.inf  # when it was last in a zone, and last placed
        self._site, self._control = site, control
        self._readings, self._geodetic = readings, geodetic
        # A fix or a table may be rounded to a standstill, so its noise proves nothing by stopping.
        quiet = math.inf if geodetic or readings.type == LOGGED else readings.stale_seconds
        self._freeze = FreezeWatch(
            site.noise, quiet, min(control.stale_seconds, control.step_seconds / 4)
        )
        self._used: tuple[Point, Point | None] | None = None  # the reading and origin last placed
        self._live: Point | None = None  # a reading that is fresh and not frozen
        self._shown = -math.inf  # when a reading last showed where it is
        self._unseen = 0.0  # the longest wait for such a one, since the reading last changed
        self._doubt_until = -math.inf

    def problem(self, now: float) -> str:
        if self._freeze.frozen:
            return "its position is frozen"
        if not self._live:
            return REJOINING
        return f"its origin is unknown: {self.origin.problem(now)}"

    def vouch(self, zone: int) -> None:
        """The operator's word that a lost aircraft stands on its own pad in `zone`."""
        if self.origin.lost and self._live:
            self.origin.vouch(self._live, zone)

    def update(
        self, now: float, goal: int | None, armed: bool, piloted: bool, units: float
    ) -> None:
        on_a_leg = goal is not None and goal != self.zone
        if armed and (on_a_leg or piloted):
            self.origin.expect(goal, piloted)
        reading = self._readings.value if now <= self._readings.expires else None
        if not (self._control.lockstep or self._freeze.is_live(reading, now, on_a_leg, units)):
            reading = None
        if not (reading and armed and self.placed):
            self._doubt_until = now + self._control.stale_seconds
        self._live, self.placed = reading, False
        if reading is None:
            return
        changed = self._used is None or reading != self._used[0]
        self._unseen = max(self._unseen, now - self._shown)
        unseen = self._unseen if changed else 0.0  # a repeat may be frozen, and proves no reboot
        self.placed = self.origin.holds(reading, now, unseen, now <= self._doubt_until)
        if not self.placed:
            return
        if (reading, self.origin.point) != self._used or not armed:  # disarmed, it stays put
            self._used = reading, self.origin.point
            self.position = reading if self._geodetic else self.origin.place(reading)
            self.zone = self._site.locate(self.position, self.zone)
            self.origin.follow(self.position, self.zone, self._freeze.noisy)
        if changed:
            self._unseen = 0.0
        if changed or not self._freeze.noisy:
            self._shown = self._readings.received
        self.seen = now
        if self.zone is not None:
            self.last_zone, self.entered = self.zone, now
