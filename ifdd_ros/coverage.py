"""Coverage and gaps by the clock: the one definition, for flight, simulation and logs.

A target is covered while a working aircraft that can watch flies within its radius on the map, and
a working aircraft flies within the radius of each relay that it needs. The clock starts at the
first launch. On a Rescue mission the one target is the link between the medic and its relay.
"""

import enum
import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.settings.rescue import neighbours
from ifdd_ros.settings.site import lay_out
from ifdd_ros.settings.watch import chain

LINK = "link"  # Rescue's target


class Sighting(NamedTuple):
    """One aircraft at one moment. A part that nobody monitors is None, and is taken to work."""

    position: Point | None  # in the site frame; None while it is not known
    airborne: bool
    motor: bool | None = None
    camera: bool | None = None


class Cause(str, enum.Enum):
    """What was wrong at a gap's `place` as the gap opened."""

    FIRST_FLIGHT = "first_flight"  # nobody had got there yet
    LEFT = "left"  # the last aircraft there left, or the post moved away from it
    MOTOR = "motor"
    CAMERA = "camera"
    UNSEEN = "unseen"  # its position was no longer known, so it may still have been there


class Gap(NamedTuple):
    target: str
    start: float
    end: float
    cause: Cause
    place: str  # the target itself, or the relay that was missing
    aircraft: str | None  # the last to hold that place

    @property
    def seconds(self) -> float:
        return self.end - self.start


class Place(NamedTuple):
    """A post or a zone. Those with a worth are targets."""

    name: str
    centre: Point
    radius: float
    worth: float = 0.0
    relays: tuple[str, ...] = ()


def places_of(settings: Settings) -> list[Place]:
    if posts := settings.posts:
        centres = settings.places().posts
        return [
            Place(name, centres[name], post.radius, post.worth, tuple(chain(posts, name)[1:]))
            for name, post in posts.items()
        ]
    names, centres = settings.mission.zone_names, lay_out(settings.zones)[0]
    places = [Place(name, centres[name], settings.zones[name].radius) for name in names]
    if not settings.mission.edges:
        places[-1] = places[-1]._replace(worth=1.0, relays=names[2:-1])
    return places


class _Locator:
    """Which places an aircraft is in. It looks again only once it could have crossed an edge."""

    def __init__(self, places: Sequence[Place], nearest: bool) -> None:
        """With `nearest`, as in Rescue, it is always at its nearest place, in the air or not."""
        self._places, self._nearest = places, nearest
        self._x = self._y = self._slack = 0.0
        self._inside: tuple[str, ...] = ()

    def locate(self, at: Point | None, airborne: bool) -> tuple[str, ...] | None:
        """None while it is unseen. One that went silent on the ground is still there."""
        if not (airborne or self._nearest):
            return ()
        if at is None:
            if airborne:  # it may come down anywhere
                self._inside, self._slack = (), 0.0
            return self._inside or None
        if not math.hypot(at[0] - self._x, at[1] - self._y) < self._slack:
            self._x, self._y = x, y = at[:2]
            away = [(math.hypot(x - p.centre[0], y - p.centre[1]), p) for p in self._places]
            if self._nearest:
                (first, place), (second, _) = sorted(away)[:2]
                self._inside, self._slack = (place.name,), (second - first) / 2
            else:
                self._inside = tuple(place.name for far, place in away if far <= place.radius)
                self._slack = min(abs(far - place.radius) for far, place in away)
        return self._inside


# The places that an aircraft is in, or None if it is unseen; and whether its motor and camera work.
_Standing = tuple[tuple[str, ...] | None, bool, bool]
_Lack = tuple[Cause, str, str | None]  # why, at which place, and the aircraft


@dataclass
class _Account:
    """One target's seconds, up to the last change."""

    worth: float
    gap: Gap | None = None  # the one that is open
    covered: float = 0.0
    watched: float = 0.0


class _Judge:
    """Who holds each place, and so what each target lacks."""

    def __init__(self, settings: Settings, places: Sequence[Place]) -> None:
        self._aircraft = settings.aircraft
        self._needs = {p.name: (p.name, *p.relays) for p in places if p.worth}
        self._holders: dict[tuple[str, bool], int] = {}  # the latest, by place and need of a camera
        edges = settings.mission.edges
        names, around = settings.mission.zone_names, neighbours(edges) if edges else ()
        self._in_range = {(names[a], names[b]) for a, near in enumerate(around) for b in (a, *near)}

    def lacks(self, target: str, fleet: Sequence[_Standing]) -> _Lack | None:
        """Why a target is not covered, if it is not."""
        if self._in_range:
            return self._lacks_link(fleet)
        found = [self._unheld(place, place == target, fleet) for place in self._needs[target]]
        return next(filter(None, found), None)

    def _unheld(self, place: str, watching: bool, fleet: Sequence[_Standing]) -> _Lack | None:
        for index, (inside, motor, camera) in enumerate(fleet):
            sees = camera and self._aircraft[index].can_watch
            if inside and place in inside and motor and (sees or not watching):
                self._holders[place, watching] = index
                return None
        if (last := self._holders.get((place, watching))) is None:
            return Cause.LEFT, place, None
        inside, motor, camera = fleet[last]
        failed = Cause.MOTOR if not motor else Cause.CAMERA if watching and not camera else None
        cause = failed or (Cause.UNSEEN if inside is None else Cause.LEFT)
        return cause, place, self._aircraft[last].name

    def _lacks_link(self, fleet: Sequence[_Standing]) -> _Lack | None:
        nodes: tuple[str, ...] = ()
        for one, (inside, _, _) in zip(self._aircraft, fleet, strict=True):
            if inside is None:
                return Cause.UNSEEN, LINK, one.name
            nodes += inside
        return None if nodes in self._in_range else (Cause.LEFT, LINK, None)


class Coverage:
    """Call `update` whenever the fleet is seen. What it shows holds until the next call."""

    def __init__(self, settings: Settings, kept_gaps: int | None = 1000) -> None:
        """It remembers the latest `kept_gaps`; its figures count them all."""
        self.closed: deque[Gap] = deque(maxlen=kept_gaps)
        self.started: float | None = None  # the first launch of this flight
        self._now = self._changed = self._seconds = 0.0
        self._accounts: dict[str, _Account] = {}
        self._weighted = [0.0, 0.0]  # seconds times worth: covered, and in all
        self._longest: dict[bool, Gap] = {}  # by whether it is a first flight out
        self._fleet: list[_Standing] = []
        self.change_site(settings)

    def change_site(self, settings: Settings) -> None:
        """From the last update on. A new target has a first flight out of its own."""
        self._settings = settings
        self.change_places(places_of(settings))

    def change_places(self, places: Sequence[Place]) -> None:
        self._settle()
        settings, self._places = self._settings, list(places)
        rescue = bool(settings.mission.edges)
        worths = {LINK: 1.0} if rescue else {p.name: p.worth for p in self._places if p.worth}
        for name in self._accounts.keys() - worths.keys():
            self._close(self._accounts[name])
        before, self._accounts = self._accounts, {}
        for name, worth in worths.items():
            self._accounts[name] = before.get(name) or _Account(worth, self._first_gap(name))
            self._accounts[name].worth = worth
        self._judge = _Judge(settings, self._places)
        self._locators = [_Locator(self._places, rescue) for _ in settings.aircraft]
        if self._fleet:  # so that it knows who holds what
            for name in self._accounts:
                self._judge.lacks(name, self._fleet)
        self._fleet = []

    def move(self, post: str, centre: Point) -> None:
        """For a post that follows something: cheaper than a change of the site."""
        self._places = [p._replace(centre=centre) if p.name == post else p for p in self._places]
        self._locators = [_Locator(self._places, False) for _ in self._locators]

    def update(
        self, now: float, fleet: Sequence[tuple[Point | None, bool, bool | None, bool | None]]
    ) -> None:
        """Sightings, in the mission file's order. A clock that goes back starts another flight."""
        if now < self._now:
            self.end_flight()
        self._now = now
        if self.started is None:
            if not any(one[1] for one in fleet):
                return
            self.started = self._changed = now
            for name, account in self._accounts.items():
                account.gap = self._first_gap(name)
        standing: list[_Standing] = [
            (
                locator.locate(at, airborne),
                motor is None or bool(motor),
                camera is None or bool(camera),
            )
            for locator, (at, airborne, motor, camera) in zip(self._locators, fleet, strict=True)
        ]
        if standing != self._fleet:
            self._settle()
            self._fleet = standing
            for name, account in self._accounts.items():
                if (lack := self._judge.lacks(name, standing)) is None:
                    self._close(account)
                elif account.gap is None:
                    account.gap = Gap(name, now, now, *lack)

    def end_flight(self) -> None:
        """Stops the clock at the last update, until the next launch."""
        self._settle()
        for account in self._accounts.values():
            self._close(account)
        self.started, self._fleet = None, []

    @property
    def covered(self) -> dict[str, bool]:
        """Each target, at this moment."""
        flying = self.started is not None
        return {name: flying and not one.gap for name, one in self._accounts.items()}

    @property
    def inside(self) -> list[tuple[str, ...] | None]:
        """The places that each aircraft flies in; None while it is unseen."""
        return [one[0] for one in self._fleet] or [()] * len(self._locators)

    @property
    def seconds(self) -> float:
        """How long the clock has run."""
        self._settle()
        return self._seconds

    @property
    def share(self) -> float | None:
        """The coverage, from 0 to 1 and weighted by worth. None until the clock has run."""
        self._settle()
        return self._weighted[0] / self._weighted[1] if self._weighted[1] else None

    def share_with(self, gaps: Iterable[Gap]) -> float | None:
        """What `share` would be if these gaps had been covered."""
        worths = {name: account.worth for name, account in self._accounts.items()}
        more = sum(gap.seconds * worths.get(gap.target, 0.0) for gap in gaps)
        return None if (share := self.share) is None else min(share + more / self._weighted[1], 1.0)

    @property
    def shares(self) -> dict[str, float]:
        """The coverage of each target."""
        self._settle()
        return {name: a.covered / a.watched for name, a in self._accounts.items() if a.watched}

    @property
    def open(self) -> list[Gap]:
        """The gaps that go on, each as far as the last update."""
        return [one.gap._replace(end=self._now) for one in self._accounts.values() if one.gap]

    @property
    def gaps(self) -> list[Gap]:
        """The closed gaps, then the open ones."""
        return [*self.closed, *(gap for gap in self.open if gap.seconds)]

    @property
    def longest_gap(self) -> Gap | None:
        """Of any target, after its first flight out."""
        return self._longest_of(first=False)

    @property
    def longest_gap_seconds(self) -> float:
        return gap.seconds if (gap := self.longest_gap) else 0.0

    @property
    def first_flight_seconds(self) -> float:
        """The longest that a target waited for its first cover."""
        return gap.seconds if (gap := self._longest_of(first=True)) else 0.0

    def _longest_of(self, first: bool) -> Gap | None:
        gaps = [g for g in (*self._longest.values(), *self.open) if _is_first(g) == first]
        return max(gaps, key=lambda gap: gap.seconds, default=None)

    def _first_gap(self, target: str) -> Gap | None:
        gap = Gap(target, self._now, self._now, Cause.FIRST_FLIGHT, target, None)
        return None if self.started is None else gap

    def _close(self, account: _Account) -> None:
        if account.gap and (gap := account.gap._replace(end=self._now)).seconds > 0:
            self.closed.append(gap)
            if gap.seconds > self._longest.setdefault(_is_first(gap), gap).seconds:
                self._longest[_is_first(gap)] = gap
        account.gap = None

    def _settle(self) -> None:
        """Counts the time since the last change."""
        passed, self._changed = self._now - self._changed, self._now
        if self.started is None:
            return
        self._seconds += passed
        for account in self._accounts.values():
            covered = 0.0 if account.gap else passed
            account.covered += covered
            account.watched += passed
            self._weighted[0] += covered * account.worth
            self._weighted[1] += passed * account.worth


def _is_first(gap: Gap) -> bool:
    return gap.cause is Cause.FIRST_FLIGHT
