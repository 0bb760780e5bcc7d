"""Where an aircraft is, from a position that may freeze, leap or restart at zero."""

import math
from typing import Any

from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.settings.sources import LOGGED
from ifdd_ros.vehicle import sources
from ifdd_ros.vehicle.channel import Channel
from ifdd_ros.vehicle.frame import Frame, Kind
from ifdd_ros.vehicle.freeze import FreezeWatch, Sensor
from ifdd_ros.vehicle.origin import Origin
from ifdd_ros.vehicle.phase import FLYING, Fault, Phase
from ifdd_ros.vehicle.readings import Fix, Position
from ifdd_ros.vehicle.reasons import Code, Reason
from ifdd_ros.vehicle.satellite import APART, Satellite
from ifdd_ros.vehicle.track import REBOOT_SECONDS, SETTLED_SECONDS, STILL, Track
from ifdd_ros.vehicle.wire import Report

_PROOF_SECONDS = 1.5
_PROMPT_SECONDS, _RECKONED_SECONDS = 0.25, 2.0  # the ages between which a position is moved on
_RECKONED_METRES = 10.0  # and no farther, as it may have turned round
_BURIED = 6.0  # tolerances under its pad, which no drift explains
_ALOFT = FLYING - {Phase.TAKE_OFF}
_REJOINING = Code.REJOINING.of()


class Locator:
    """`take` readings, or feed the `channels`; `update`; and read.

    `position` is the last that was believed, in the site frame. With no `problem` it still is.
    """

    def __init__(self, settings: Settings, index: int, pads: dict[str, Point]) -> None:
        """`pads` are its own places on the ground, by name."""
        self.frame = frame = Frame.of(settings, index, pads)
        self.position: Point | None = None
        self.problem: Reason | None = Code.UNHEARD.of()
        self.origin = Origin(frame)
        stack, stale = settings.aircraft[index].sources(), settings.control.stale_seconds
        self.readings: Channel[Any] = Channel(
            "position", stack.position, stale, sources.position_reader(stack.position)
        )
        self.track = Track(frame, self.readings.timing.stale_seconds / 4)
        self.satellite = None
        if frame.kind is Kind.MEASURED:
            fixes = Channel("fix", stack.fix, stale, sources.position_reader(stack.fix))
            self.satellite = Satellite(fixes, frame, self.origin, self.track)
        stale = self.readings.timing.stale_seconds
        # A fix or a table may be rounded to a standstill, so its noise proves nothing by stopping.
        rounded = frame.kind is Kind.EARTH or stack.position.type == LOGGED
        direct = settings.aircraft[index].stack == "mavlink"  # the same, and it obeys at once
        noise = 0.0 if rounded or direct else frame.tolerance / 6
        self._freeze = FreezeWatch(Sensor(noise, stale, direct))
        self.twins = False  # until `forgive`
        self.live = False  # its readings are fresh, whatever they count from
        # It may stand on its pad with a wrong height.
        self._unlevelled = frame.kind is not Kind.TOLD
        self._taken = -math.inf

    @property
    def channels(self) -> list[Channel[Any]]:
        return [self.readings, self.satellite.channel] if self.satellite else [self.readings]

    def take(self, reading: Position | Fix, now: float) -> None:
        if isinstance(reading, Fix) == (self.frame.kind is Kind.EARTH):
            self.readings.take(reading, now)
        elif self.satellite and isinstance(reading, Fix):
            self.satellite.channel.take(reading, now)

    def update(
        self, now: float, on_ground: bool | None, on_a_leg: bool = False, charge: float = 1.0
    ) -> None:
        """`on_ground` is what is known apart from the position; None if nothing is."""
        reading, last = self.readings.fresh(now), self.position
        parked = last is None or (on_ground is not False and self.frame.is_down(last))
        speed = None if parked else math.hypot(*self.track.velocity)
        self.live = self._freeze.is_live(reading, self.readings.received, on_a_leg, charge, speed)
        if not self.live:
            frozen = Code.FROZEN.of() if self._freeze.frozen else _REJOINING
            self.problem = self.readings.problem(now) or frozen
            return
        if self.readings.received != self._taken:
            self._taken = self.readings.received
            self._follow(reading, on_ground)
        assert self.track.reading
        if self.satellite and (fix := self.satellite.news(now)) and not self.twins:
            self.satellite.measure(fix, now, on_ground, last, self.readings.timing.stale_seconds)
        self.problem = self._doubt(now) or self._level(self.track.reading, on_ground)
        if self.problem is None:
            self.position = self.origin.place(self.track.reading)

    def reckoned(self, now: float) -> Point | None:
        """Its position, moved on by the reading's age."""
        age, (east, north, up) = now - self.track.sent, self.track.velocity
        if self.position is None or self.problem or age < _PROMPT_SECONDS or self.track.resumed:
            return self.position
        speed = max(STILL, math.hypot(east, north, up))
        (x, y, z), age = self.position, min(age, _RECKONED_SECONDS, _RECKONED_METRES / speed)
        return x + east * age, y + north * age, z + up * age

    def place(self, pad: Point, now: float) -> bool:
        """The operator's word that it stands on `pad`. False if its readings say otherwise."""
        reading, frame = self.track.reading, self.frame
        if reading is None or self.readings.fresh(now) is None or self._freeze.frozen:
            return False
        if self.twins or now - self.track.leapt < SETTLED_SECONDS:  # it may be another's reading
            return False
        if math.hypot(*self.track.velocity) > max(STILL, 2 * self.track.jitter):
            return False
        if frame.kind not in (Kind.OWN, Kind.SHARED):  # only its height is hers to say
            if not self.origin.known or frame.floor(self.origin.place(reading)) != pad[2]:
                return False
            east, north, _ = self.origin.point
        else:
            east, north = pad[0] - reading[0], pad[1] - reading[1]
        self.anchor((east, north, pad[2] - reading[2]))
        return True

    def anchor(self, origin: Point) -> None:
        """Take somebody's word for the origin."""
        self.origin.set(origin)
        self.track.shift, self._unlevelled = None, False

    def weigh(self, report: Report | None, now: float) -> bool:
        """Whether its onboard node doubts the position, or gives cause to doubt a first one."""
        origin = self.origin
        unsure = report is not None and (report.unsure or report.fault is Fault.NO_POSITION)
        lost = report and unsure and report.origin is None
        if not lost or self.problem or self.frame.kind not in (Kind.OWN, Kind.SHARED):
            origin.disputed = math.inf
        else:  # if being told ours does not mend that, it has seen a reboot
            origin.disputed = min(origin.disputed, now)
            if now - origin.disputed > REBOOT_SECONDS + self.readings.timing.stale_seconds:
                origin.known = False
        if report and now - self.track.leapt < _PROOF_SECONDS:
            return True  # it may have leapt back to a twin
        if report is None or unsure or (self.track.settled and self._freeze.has_moved):
            return unsure
        # Its first readings, or the first after a silence, may be frozen or another's.
        astray = self.position is not None and self.frame.floor(self.position) is None
        if self.track.calm < _PROOF_SECONDS:
            return astray or report.phase in _ALOFT
        return astray and report.phase is Phase.READY and not self._freeze.has_moved

    def forgive(self) -> None:
        """The operator has parted the two vehicles."""
        self.twins = False
        self.track.forget_leaps()

    def _follow(self, reading: Any, on_ground: bool | None) -> None:
        frame, track, origin = self.frame, self.track, self.origin
        if frame.kind is Kind.EARTH and frame.datum:
            reading = (*frame.datum.to_site(reading[0], reading[1]), reading[2])
        origin.resume(reading)
        last, sent = track.reading, self.readings.sent
        silence = sent - track.heard > max(REBOOT_SECONDS, self.readings.timing.stale_seconds)
        leapt = track.follow(reading, sent, bool(on_ground) and not silence)
        track.calm *= not silence
        if not (leapt or silence):
            return
        self.twins |= track.alternates
        if on_ground and track.shift and math.hypot(*track.shift[:2]) <= frame.tolerance:
            # Only its barometer has leapt. A pad levels it again, and a perch cannot.
            if origin.known and self.position and frame.floor(self.position) is None:
                origin.lift(origin.point[2] - track.shift[2])
            track.shift = None
        if frame.kind is not Kind.TOLD:
            self._unlevelled |= self.position is None or frame.is_down(self.position)
        origin.restart()
        # In flight it has moved on from zero before the next reading.
        near = APART if leapt and self.problem is None and not on_ground else frame.tolerance
        if self.satellite:
            self.satellite.wanted = True
        elif last and math.hypot(*reading) <= near and self._may_restart(last, leapt):
            origin.known = False
        elif silence and frame.kind is Kind.SHARED and self._was_moved:
            origin.known = False  # a reboot may have put its frame back

    @property
    def _was_moved(self) -> bool:
        return math.dist(self.origin.point[:2], self.frame.origin[:2]) > self.frame.tolerance

    def _may_restart(self, last: Point, leapt: bool) -> bool:
        """It reads zero after a leap or a silence. Could that mean anywhere but its origin?"""
        frame, origin = self.frame, self.origin.point
        if frame.kind in (Kind.EARTH, Kind.TOLD):
            return False
        if frame.kind is Kind.OWN or self._was_moved:
            return True
        at_home = any(math.dist(origin, pad) <= frame.tolerance for pad in frame.pads.values())
        return leapt or not (at_home or math.hypot(*last) <= 2 * frame.tolerance)

    def _doubt(self, now: float) -> Reason | None:
        """Why the reading cannot be put on the map, if it cannot."""
        satellite, track, frame = self.satellite, self.track, self.frame
        if self.twins:
            return Code.TWINS.of()
        if satellite and (satellite.wanted or not self.origin.known):
            cause = satellite.channel.problem(now)
            return Code.NO_FIX.of(cause=str(cause)) if cause else _REJOINING
        if not self.origin.known:
            return Code.UNPLACED.of(orders=" or ".join(frame.placings))
        if track.shift and track.reading:
            carried = frame.kind is not Kind.OWN and frame.is_down(self.origin.place(track.reading))
            if satellite or not carried or now - track.leapt < REBOOT_SECONDS:
                return Code.LEAPT.of(metres=round(math.hypot(*track.shift)))
            track.shift = None
        if not track.settled and now - track.leapt < SETTLED_SECONDS:
            return _REJOINING  # it is back where it began, but that may have been the other one
        return Code.DISAGREES.of() if satellite and satellite.disagrees else None

    def _level(self, reading: Point, on_ground: bool | None) -> Reason | None:
        """Height counts from the pad, or else it is not believed."""
        placed, frame = self.origin.place(reading), self.frame
        buried = placed[2] < frame.lowest - _BURIED * frame.tolerance
        if not (on_ground or self._unlevelled or buried):
            return None
        floor = frame.floor(placed)
        if (
            floor is None
            and on_ground
            and self.satellite
            and frame.floor(self.origin.point) is None
        ):
            floor = frame.nearest_floor(placed)  # its frame began at a height that nobody knows
        if floor is not None:
            metres = placed[2] - floor
            if on_ground:
                self.origin.level(reading, floor, self.track.jitter)
            elif metres < -self.frame.tolerance or (
                on_ground is None and metres > self.frame.tolerance
            ):
                if self.problem and self.problem.code is Code.HEIGHT:
                    return self.problem
                return Code.HEIGHT.of(metres=round(metres), orders=" or ".join(self.frame.placings))
        self._unlevelled = False
        return None
