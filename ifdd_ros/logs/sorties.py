"""One aircraft's sorties, its track, and the stretches that it flew at a steady speed."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from ifdd_ros.logs.moments import FRESH, Standing
from ifdd_ros.settings.geodesy import Point

_HOP_SECONDS = 5.0  # A shorter flight is noise in the height.
_STRIDE_SECONDS = 2.9  # Over which a speed is taken.
_STEADY = 0.12  # The most by which two strides' velocities differ, as a share of the speed.
_MOST_POINTS = 3000


class Visit(NamedTuple):
    place: str
    start: float
    end: float


@dataclass(slots=True)
class Sortie:
    aircraft: str
    start: float
    end: float
    charge_at_launch: float | None
    charge_at_end: float | None
    launched: bool  # Its launch is in the log.
    landed: bool = False
    booked: float | None = None  # When the plan last had it leave.
    ready: float | None = None  # When it was next seen with a full pack.
    # The seconds for which it was heard with no trouble, and the charge that those took.
    gauged: tuple[float, float] = 0.0, 0.0
    visits: list[Visit] = field(default_factory=list)

    @property
    def main_visit(self) -> Visit | None:
        return max(self.visits, key=lambda visit: visit.end - visit.start, default=None)


class Track:
    """Time, east, north and charge; NaN where unknown. It thins out as it grows."""

    def __init__(self) -> None:
        self.points: list[tuple[float, float, float, float]] = []
        self._due, self._interval = -math.inf, 1.0

    def add(self, now: float, one: Standing, always: bool) -> None:
        if now >= self._due or always:
            east, north, _ = one.position or (math.nan,) * 3
            self.points.append((now, east, north, math.nan if one.charge is None else one.charge))
            self._due = now + self._interval
            if len(self.points) > _MOST_POINTS:
                del self.points[1:-1:2]
                self._interval *= 2


class Sorties:
    def __init__(self, name: str, full: float) -> None:
        """`full` is the charge of a fresh pack."""
        self.found: list[Sortie] = []
        self.strides: list[Point] = []  # Steady velocities, outside every post.
        self.track = Track()
        self._name, self._full = name, full
        self._flying: Sortie | None = None
        self._before: Standing | None = None
        self._inside: dict[str, float] = {}  # Since when.
        self._stride: tuple[float, Point, Point] | None = None  # Its time, place and last velocity.

    def add(self, now: float, one: Standing, inside: tuple[str, ...] | None) -> None:
        """`inside` are the places that it is in."""
        before, sortie = self._before, self._flying
        if one.airborne and sortie is None:
            booked = before.leave_at if before else None
            sortie = Sortie(
                self._name, now, now, one.charge, one.charge, bool(before), False, booked
            )
            self.found.append(sortie)
            self._flying = sortie
        self.track.add(now, one, before is None or one.airborne != before.airborne)
        if sortie:
            self._fly(sortie, now, one, inside or ())
        elif self.found and (last := self.found[-1]).landed and last.ready is None and before:
            least = max(self._full - 1e-5, (last.charge_at_end or 1) + FRESH)
            if (one.charge or 0) >= least and not one.trouble:
                last.ready = now
        # A booking is used up as the aircraft starts, before it has left the ground.
        keeps = before and not sortie and one.leave_at is None and one.post == before.post
        self._before = one._replace(leave_at=before.leave_at) if before and keeps else one

    def end_flight(self) -> None:
        if sortie := self._flying:
            self._visit(sortie, sortie.end, ())
        self._flying = self._before = self._stride = None

    def _fly(self, sortie: Sortie, now: float, one: Standing, inside: tuple[str, ...]) -> None:
        was, (seconds, used) = self._before, sortie.gauged
        sound = was and was.airborne and one.airborne and not (was.trouble or one.trouble)
        if sound and was and was.charge is not None and one.charge is not None:
            sortie.gauged = seconds + now - sortie.end, used + was.charge - one.charge
        sortie.end = now
        if inside != tuple(self._inside):
            self._visit(sortie, now, inside if one.airborne else ())
        if not one.airborne:
            sortie.landed, self._flying, self._stride = True, None, None
            if now - sortie.start < _HOP_SECONDS and not sortie.visits:
                self.found.pop()
            return
        if one.charge is not None:
            sortie.charge_at_end = one.charge
            sortie.charge_at_launch = sortie.charge_at_launch or one.charge
        if one.position is None or one.trouble:
            self._stride = None
        elif self._stride is None:
            self._stride = now - one.age, one.position, (0.0, 0.0, 0.0)
        elif (seconds := now - one.age - self._stride[0]) >= _STRIDE_SECONDS:
            (x, y, z), (_, (a, b, c), last) = one.position, self._stride
            velocity = (x - a) / seconds, (y - b) / seconds, (z - c) / seconds
            self._stride = now - one.age, one.position, velocity
            if not inside and math.dist(velocity, last) < _STEADY * math.hypot(*velocity):
                self.strides.append(velocity)

    def _visit(self, sortie: Sortie, now: float, inside: tuple[str, ...]) -> None:
        left = (place for place in self._inside if place not in inside)
        sortie.visits += [Visit(place, self._inside[place], now) for place in left]
        self._inside = {place: self._inside.get(place, now) for place in inside}
