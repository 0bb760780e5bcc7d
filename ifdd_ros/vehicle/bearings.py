"""Where an aircraft is by its own readings, and its setpoints in their frame."""

import math
from collections.abc import Iterable

from ifdd_ros.settings import Settings, stacks
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.vehicle.course import Course
from ifdd_ros.vehicle.frame import Kind
from ifdd_ros.vehicle.locator import Locator
from ifdd_ros.vehicle.phase import FLYING, Phase
from ifdd_ros.vehicle.readings import Fix, Position, Reading
from ifdd_ros.vehicle.reasons import Code

_BLIND_SECONDS, _STAYED_SECONDS = 10.0, 1.5
_PARTED_SECONDS = 30.0  # with no leap, after which two vehicles no longer share its name


class Bearings:
    """After `update`, `here` is where to steer from, and `doubt` why it is not to be relied on."""

    def __init__(self, settings: Settings, index: int, course: Course) -> None:
        places = (stand.place for stand in course.stands if not stand.perch)
        pads = {place or "pad": course.station(place, True) for place in places}
        self.here: Point | None = None
        self.doubt = ""
        self._locator = locator = Locator(settings, index, pads)
        self.origin = locator.origin.point  # of its setpoints
        self._told: Point | None = None  # the server's last word on that
        self._levelled = self._guessed = False
        self._heard = -math.inf  # its last reading of any kind
        self._excused = math.inf  # when it last had a position, or a cause to have none
        self._direct = settings.aircraft[index].stack not in stacks.NAMES  # with no topic to name

    @property
    def reading(self) -> Point | None:
        """The last one, as it came, unless it may be out of date."""
        return self._locator.track.reading if self._locator.live else None

    def age(self, now: float) -> float:
        return now - self._locator.track.heard

    @property
    def known_origin(self) -> Point | None:
        origin = self._locator.origin
        return origin.point if origin.known and self._levelled and not self._guessed else None

    def take(self, readings: Iterable[Reading], now: float) -> None:
        for reading in readings:
            self._heard = now
            if isinstance(reading, Position | Fix):
                self._locator.take(reading, now)

    def tell(self, origin: Point | None, resting: bool, flying: bool) -> None:
        """The server's word. No origin moves in flight, so there it counts only for want of one."""
        locator, told = self._locator, self._told
        own = locator.origin
        measures = locator.frame.kind in (Kind.MEASURED, Kind.EARTH)
        if self._guessed and resting:  # it must not launch on a guess, now that it can ask
            own.known = self._guessed = False
        if origin is None:
            self._told = None
        elif told is None or origin[:2] != told[:2]:
            wanting = self._guessed or not own.known or not (told or self._levelled)
            # The server cannot know more than we do of a leap or a loss in flight.
            shaken = locator.track.shift or locator.twins or (locator.position and not own.known)
            if (flying and shaken) or not (resting or wanting or locator.problem):
                return
            self._told = origin
            if measures:
                own.point = own.point if self._levelled else (*own.point[:2], origin[2])
            else:
                up = own.point[2] if self._levelled and own.known else origin[2]
                locator.anchor((origin[0], origin[1], up))
                self._guessed = False

    def trust_the_file(self) -> None:
        """With no server to ask and no fix, the declared origin is all that could get it home."""
        locator = self._locator
        if locator.frame.kind is Kind.OWN and locator.position is None and not locator.origin.known:
            locator.anchor(locator.frame.origin)
            self._guessed = True

    def update(
        self, now: float, resting: bool, phase: Phase, under_way: bool, charge: float
    ) -> None:
        locator, flying = self._locator, phase in FLYING
        # Only the ground is under the ground.
        buried = locator.problem is not None and locator.problem.code is Code.HEIGHT
        resting |= buried and (phase is Phase.LAND or not flying)
        locator.update(now, resting, under_way, charge)
        if locator.live or not flying or now - self._heard > _BLIND_SECONDS / 4:
            self._excused = now
        elif now - self._excused > _BLIND_SECONDS and locator.frame.kind in (Kind.OWN, Kind.SHARED):
            # Its link is up, so its estimator has failed. No fix can tell if that restarts it.
            locator.origin.known = False
        problem, shift, reading = locator.problem, locator.track.shift, locator.track.reading
        x, y, z = locator.origin.point
        if problem is None or not (flying and shift):  # a leap in doubt changes nothing
            self.origin = x, y, z
        if problem is None:
            self.here, self.doubt = locator.position, ""
            self._levelled |= resting
            return
        unsaid = self._direct and problem.code in (Code.SILENT, Code.STALE)
        self.here, self.doubt = None, "its autopilot gives none" if unsaid else str(problem)
        if locator.twins:
            if not under_way and now - locator.track.leapt > _PARTED_SECONDS:
                locator.forgive()
                locator.track.shift = None  # those leaps were the other's, and not its frame's
        elif flying and reading and not shift and problem.code is Code.UNPLACED:
            self.here = locator.origin.place(reading) if locator.position else None
        elif flying and shift and reading and locator.track.has_stayed:
            # The aircraft cannot have leapt, so its frame has, and its autopilot flies by that.
            self.origin = x, y, z = x - shift[0], y - shift[1], z - shift[2]
            if problem.code in (Code.LEAPT, Code.UNPLACED, Code.NO_FIX):
                self.here = reading[0] + x, reading[1] + y, reading[2] + z
            if problem.code is Code.UNPLACED and now - locator.track.leapt > _STAYED_SECONDS:
                locator.origin.point, locator.track.shift = self.origin, None  # for the next leap
