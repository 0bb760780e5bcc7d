"""Where an aircraft is, from a position that may freeze and an origin that a reboot may move."""

import math

from ifdd_ros.fleet.channel import Channel
from ifdd_ros.fleet.site import BASE, Site
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.settings.site import ControlSettings

ZERO = 0.0, 0.0, 0.0
_FIX_NOISE = 2.0  # metres
_FROZEN_UNITS = 0.25  # of fuel, burnt on a leg with no change at all in position
_JITTERS = 10  # zigzags after which a sensor is known to be noisy
_REBOOT_SECONDS = 10.0  # no aircraft is landed and restarted in less


class FreezeWatch:
    """A position is frozen if its noise stops, or if it stays the same on a leg that burns fuel."""

    def __init__(self, noise: float, noise_seconds: float, leg_seconds: float) -> None:
        """`noise` is the largest shift, in metres, that could be a sensor's."""
        self.frozen = False
        self._noise, self._noise_seconds, self._leg_seconds = noise, noise_seconds, leg_seconds
        self._jitters, self._shifts = 0, (0.0, 0.0)
        self._moved = self._units = -math.inf
        self._burning_since = math.inf

    @property
    def noisy(self) -> bool:
        return self._jitters >= _JITTERS

    def moved(self, shift: float, now: float) -> None:
        older, old = self._shifts
        self._jitters += older * old < 0 and old * shift < 0 and abs(shift) < self._noise
        self._shifts, self._moved, self.frozen = (old, shift), now, False
        self._units = -math.inf

    def stayed(self, now: float, on_a_leg: bool, units: float) -> None:
        if not on_a_leg or units > self._units:
            self._units, self._burning_since = units, math.inf
        elif self._units - units > _FROZEN_UNITS:
            self._burning_since = min(self._burning_since, now)
        quiet = self.noisy and now - self._moved > self._noise_seconds
        self.frozen |= quiet or now - self._burning_since >= self._leg_seconds


class Locator:
    """`position` and `zone` are the last that were believed; `placed` says that they still are."""

    def __init__(
        self,
        site: Site,
        control: ControlSettings,
        local: Channel[Point],
        fix: Channel[Point] | None,
        origin: Point | None,
        pad: Point,
        geodetic: bool,
    ) -> None:
        """`pad` is where it lands at home. A `geodetic` position needs no origin."""
        self.origin, self.placed = origin, False
        self.position: Point | None = None  # in the site frame
        self.zone: int | None = None  # None between zones
        self.last_zone: int | None = None
        self.entered = self.seen = -math.inf  # when it was last in a zone, and last placed
        self.lost = False  # it may have rebooted unseen, so only the operator can place it
        self._site, self._control, self._pad = site, control, pad
        self._local, self._fix, self._geodetic = local, fix, geodetic
        self._tolerance = min(3.0, site.radii[site.home] / 2)
        quiet = (
            math.inf if geodetic else local.stale_seconds
        )  # a fix may be rounded to a standstill
        self._freeze = FreezeWatch(
            self._tolerance / 6, quiet, min(control.stale_seconds, control.step_seconds / 4)
        )
        self._reading: Point | None = None
        self._doubt_until = -math.inf  # till when a reading may come from a new origin
        self._live = False  # its readings are fresh and moving, wherever their origin is
        self._leaving = False  # when last placed, it was down and about to fly to its origin
        self._parked = False  # when last placed, it was down on a pad that it would not leave
        self._sent_off = False  # it has been told to fly since its reading last changed

    def problem(self, now: float) -> str:
        if self._freeze.frozen:
            return "its position is frozen"
        return f"its origin is unknown: {self._fix.problem(now) if self._fix else 'it rebooted'}"

    def vouch(self) -> None:
        """The operator's word that a lost aircraft stands on its own pad at home."""
        reading = self._local.value
        if not (self.lost and self._live and reading and self.origin):
            return
        # A reading that may be frozen must not become the origin. On that pad, a true one is near
        # zero after a reboot, and else leads there from the old origin.
        x, y, z = map(sum, zip(reading, self.origin, strict=True))
        rebooted = math.hypot(*reading) <= self._site.radii[self._site.home]
        unmoved = math.dist((x, y, z), self._pad) <= self._site.radii[self._site.home]
        if (rebooted or unmoved) and not (self._sent_off and reading == self._reading):
            self._anchor(self._pad, reading)
            self.lost, self._reading, self._sent_off = False, None, False

    def update(self, now: float, goal: int | None, homing: bool, armed: bool, units: float) -> None:
        """`homing`: while unseen it was on its way home, by our order or a pilot's."""
        reading, before = self._local.value, self._reading
        believed = reading is not None and now <= self._local.expires
        if believed and reading and before and not self._control.lockstep:
            if reading != before:
                self._freeze.moved(reading[0] - before[0], now)
            else:
                self._freeze.stayed(now, goal is not None and goal != self.zone, units)
        believed = self._live = believed and not self._freeze.frozen
        # A real estimator that leaps while parked has restarted, even with no silence to show it.
        doubt = now <= self._doubt_until or not armed or (self._parked and self._freeze.noisy)
        if believed and reading and (doubt or not self.placed):
            # Behind a frozen reading it may have flown, and then a reboot need show no jump.
            restarted = not armed and now - self.seen >= _REBOOT_SECONDS and not self._fix
            self.lost |= self._sent_off and restarted
            believed = self._check_origin(before, reading, homing, now)
        if not (believed and armed):
            self._doubt_until = now + self._control.stale_seconds
        self.placed = believed
        if not (believed and reading and self.origin):
            return
        if reading != before or now <= self._doubt_until:
            x, y, z = ZERO if self._geodetic else self.origin
            self._reading, self.position = reading, (reading[0] + x, reading[1] + y, reading[2] + z)
            self.zone = self._site.locate(self.position, self.zone)
        self.seen, zone = now, self.zone
        told = armed and goal not in (None, zone)
        self._sent_off = reading == before and (self._sent_off or told)
        self._parked = self._leaving = False
        if zone is not None and self.position:
            self.last_zone, self.entered = zone, now
            if zone in self._site.pads:
                down = self.position[2] - self._site.centres[zone][2] <= self._tolerance
                # Sent to the pad that holds its origin, it may well read zero with no reboot.
                self._leaving = (
                    down
                    and goal not in (None, zone)
                    and goal == self._site.locate(self.origin, None)
                )
                staying = down and not self._leaving and (zone == self._site.home or goal == BASE)
                self._parked = not armed or staying

    def _check_origin(self, before: Point | None, reading: Point, homing: bool, now: float) -> bool:
        """Whether the origin can be trusted, after a silence or a disarming."""
        if self._fix:
            fix = self._fix.value if now <= self._fix.expires else None
            # In flight the two readings are moments, and so metres, apart.
            if fix and (self.origin is None or self._site.locate(fix, None) in self._site.pads):
                self._measure(fix, reading)
            unseen = now - self.seen >= _REBOOT_SECONDS or self.zone in self._site.pads
            return self.origin is not None and (fix is not None or not unseen)
        if before and self.position and self.origin and self._control.mode == "command":
            at_zero = math.hypot(*reading) <= self._tolerance
            jumped = at_zero and math.dist(before[:2], reading[:2]) > self._tolerance
            if jumped and self._parked and not self._geodetic:
                self.lost |= self._sent_off  # behind a frozen reading it may have flown
                if not self.lost:
                    self._anchor(self.position, reading)  # it has not moved: its origin has
            elif jumped and self._leaving:
                self.lost |= now - self.seen >= max(_REBOOT_SECONDS, self._control.stale_seconds)
            elif jumped and homing and self._site.locate(self.origin, None) != self._site.home:
                self.lost |= now - self.seen >= max(_REBOOT_SECONDS, self._control.step_seconds / 2)
        return not self.lost

    def _anchor(self, place: Point, reading: Point) -> None:
        self.origin = place[0] - reading[0], place[1] - reading[1], place[2] - reading[2]

    def _measure(self, fix: Point, reading: Point) -> None:
        """Heights stay above the take-off point, since a fix's altitude has many meanings."""
        east, north, origin = fix[0] - reading[0], fix[1] - reading[1], self.origin
        if origin is None or math.hypot(east - origin[0], north - origin[1]) > _FIX_NOISE:
            self.origin = east, north, origin[2] if origin else 0.0
