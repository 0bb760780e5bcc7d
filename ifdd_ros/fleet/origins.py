"""Where an aircraft's readings count from. A reboot moves that to wherever it then stands."""

import math
from collections.abc import Sequence

from ifdd_ros.fleet.channel import Channel
from ifdd_ros.fleet.site import Site
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.settings.site import ControlSettings

ZERO = 0.0, 0.0, 0.0
_FIX_NOISE = 2.0  # metres
REBOOT_SECONDS = 10.0  # no aircraft is landed and restarted in less
_ANYWHERE = math.inf, math.inf, 0.0


class Origin:
    """One that stays where it is told: for a frame fixed to the Earth, or another's to judge."""

    def __init__(self, point: Point | None) -> None:
        self.point = point
        self.lost = False  # only the operator can say where it is

    def place(self, reading: Point) -> Point:
        x, y, z = self.point or ZERO
        return reading[0] + x, reading[1] + y, reading[2] + z

    def problem(self, now: float) -> str:
        return "it rebooted"

    def holds(self, reading: Point, now: float, unseen: float, doubtful: bool) -> bool:
        """Whether `reading` can be placed, once the origin is put right.

        Nothing has shown where the aircraft is for `unseen` seconds. It is `doubtful` for a while
        after a silence, and while it is disarmed.
        """
        return True

    def follow(self, position: Point, zone: int | None, noisy: bool) -> None:
        """It has been seen in a new place, or disarmed."""

    def expect(self, goal: int | None, piloted: bool) -> None:
        """It may be flying: to `goal`, or home, or wherever a pilot likes."""

    def interrupt(self) -> None:
        """Its autopilot is silent or disarmed, as it must be for a while in any reboot."""

    def vouch(self, reading: Point, zone: int) -> None:
        """The operator's word that a lost aircraft stands on its own pad in `zone`."""


class MeasuredOrigin(Origin):
    """The difference between the local position and a satellite fix."""

    def __init__(self, point: Point | None, site: Site, fix: Channel[Point]) -> None:
        super().__init__(point)
        self._site, self._fix = site, fix
        self._on_pad = self._parked = self._unproven = False

    def problem(self, now: float) -> str:
        return self._fix.problem(now)

    def holds(self, reading: Point, now: float, unseen: float, doubtful: bool) -> bool:
        self._unproven |= doubtful and (self._on_pad or unseen >= REBOOT_SECONDS)
        fix = self._fix.value if now <= self._fix.expires else None
        # In flight the two readings are moments, and so metres, apart.
        if fix and (self.point is None or self._site.locate(fix, None) in self._site.pads):
            east, north, known = fix[0] - reading[0], fix[1] - reading[1], self.point
            moved = known is None or math.dist((east, north), known[:2]) > _FIX_NOISE
            if known is None or (moved and (doubtful or self._parked)):
                # Heights stay above the take-off point, since a fix's altitude has many meanings.
                self.point = east, north, known[2] if known else 0.0
        self._unproven &= fix is None
        return self.point is not None and not self._unproven

    def follow(self, position: Point, zone: int | None, noisy: bool) -> None:
        self._on_pad = zone in self._site.pads
        # A real estimator that leaps while parked has restarted, even with no silence to show it.
        self._parked = self._on_pad and noisy and self._site.is_down(position, zone)


class ReckonedOrigin(Origin):
    """With no fix, a reboot shows only as a reading of about zero, and must be reasoned about.

    This keeps the places where the aircraft may have come to stand since it was last seen. If a
    reboot explains a reading as well as any of them does, the origin moves there. Their spread is
    the most by which that can be wrong; once such errors could add up to the tolerance, it is lost.
    """

    def __init__(
        self, point: Point, site: Site, control: ControlSettings, pads: Sequence[Point]
    ) -> None:
        """`pads` are its own places in the zones that are on the ground."""
        super().__init__(point)
        self._site, self._control, self._pads = site, control, pads
        self._home = pads[site.home]
        self._position: Point | None = None  # where it was last seen
        self._stops: list[Point] = []
        self._flying = self._noisy = self._interrupted = False
        self._error = 0.0

    def holds(self, reading: Point, now: float, unseen: float, doubtful: bool) -> bool:
        near_zero = math.hypot(*reading) <= self._site.tolerance
        if near_zero and not self.lost and self._may_have_rebooted(reading, unseen, doubtful):
            place = self._home if self._flying else self._stops[0]
            # One that flew may also be back at its old origin, where a failsafe takes it.
            others = [*self._stops, self.place(reading)] if self._flying else self._stops
            self._error += max(math.dist(place[:2], other[:2]) for other in others)
            self.lost = self._error > self._site.tolerance
            if not self.lost:
                self._anchor(place, reading)
        return not self.lost

    def _may_have_rebooted(self, reading: Point, unseen: float, doubtful: bool) -> bool:
        if self._position is None or not self._stops:
            return False
        control, noise, here = self._control, self._site.noise, self.place(reading)
        unexplained = min(math.dist(here[:2], stop[:2]) for stop in self._stops)
        if math.hypot(*reading[:2]) > unexplained + noise:
            return False
        if self._flying:
            dash_home = math.dist(self._position, self._home) / (2 * control.cruise_speed)
            least = max(REBOOT_SECONDS + dash_home, control.stale_seconds)
            return self._interrupted and unseen > least
        # Parked, only a restart makes a real estimator leap.
        return unseen > control.stale_seconds or (unexplained > noise and (doubtful or self._noisy))

    def follow(self, position: Point, zone: int | None, noisy: bool) -> None:
        site = self._site
        self._position, self._noisy = position, noisy
        can_land = site.has_ground(position, zone)
        self._stops = [(position[0], position[1], site.floor(zone))] if can_land else []
        self._flying = self._interrupted = False
        if not (can_land and site.is_down(position, zone)):
            self.expect(None, piloted=False)

    def expect(self, goal: int | None, piloted: bool) -> None:
        self._flying = True
        ends = _ANYWHERE if piloted else self._pads[goal] if goal in self._site.pads else self._home
        self._stops += [stop for stop in {self._home, ends} if stop not in self._stops]

    def interrupt(self) -> None:
        self._interrupted = True

    def vouch(self, reading: Point, zone: int) -> None:
        # On that pad, a true reading is near zero after a reboot, and else leads there already.
        pad = self._pads[zone]
        if min(math.hypot(*reading), math.dist(self.place(reading), pad)) <= self._site.radii[zone]:
            self._anchor(pad, reading)
            self.lost, self._error, self._stops = False, 0.0, []

    def _anchor(self, place: Point, reading: Point) -> None:
        """An estimator starts on the ground, so heights never drift from reboot to reboot."""
        self.point = place[0] - reading[0], place[1] - reading[1], place[2]
