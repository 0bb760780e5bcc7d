"""Each aircraft as its logged readings show it, with what only hindsight can allow for."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from ifdd_ros.coverage import Place
from ifdd_ros.logs.mapping import Habits
from ifdd_ros.logs.moments import Standing, Trouble
from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.settings.site import lay_out
from ifdd_ros.vehicle.estimate import Estimate, Estimator
from ifdd_ros.vehicle.frame import Kind
from ifdd_ros.vehicle.locator import Locator
from ifdd_ros.vehicle.readings import BadReading, Mode
from ifdd_ros.vehicle.reasons import Code, Reason
from ifdd_ros.vehicle.track import REBOOT_SECONDS

_QUIET = frozenset({Code.UNHEARD, Code.SILENT, Code.STALE, Code.REJOINING})
_LOW, _STILL = 2.0, 1.0  # Metres over the ground and m/s: under both, it has landed.
_SWAPPED = 0.02  # Of a pack, more than it was last seen to fly with.
_LANDING = 10.0  # Metres over its pad, under which a change of mode is only its landing.


class Estimators:
    """The part of a `Fleet` that only looks: it needs no mission, and loads no learner."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.new_episode()
        self.topics = {
            topic: (channels[0].type, any(topic in one.shared for one in self.estimators))
            for topic, channels in self._routes.items()
        }

    def new_episode(self) -> None:
        settings = self._settings
        self.estimators = [Estimator(settings, i, at) for i, at in enumerate(pads_of(settings))]
        self.estimates = [Estimate()] * len(self.estimators)
        self._routes: dict[str, list[Any]] = {}
        for channel in (channel for one in self.estimators for channel in one.channels):
            self._routes.setdefault(channel.topic, []).append(channel)

    def receive(self, topic: str, message: Any, now: float) -> None:
        for channel in self._routes[topic]:
            channel.receive(message, now)

    def tick(self, now: float) -> None:
        self.estimates = [one.update(now) for one in self.estimators]


def pads_of(settings: Settings) -> list[dict[str, Point]]:
    """Each aircraft's places on the ground, as near as a log needs them."""
    if settings.posts:
        return [{"pad": pad} for pad in settings.places().pads]
    centres, names = lay_out(settings.zones)[0], settings.mission.zone_names
    grounds = {name: centres[name] for name in names[: 1 if settings.mission.edges else 2]}
    return [grounds] * len(settings.aircraft)


@lru_cache(256)
def _trouble(problem: Reason, located: bool) -> Trouble:
    return Trouble.of(problem.code.name.lower(), str(problem), located)


class Hindsight:
    """Turns one aircraft's estimates into standings."""

    def __init__(self, habits: Habits) -> None:
        self._habits = habits
        self._mode: Mode | None = None
        self._was_ours = self._taken = self._left_pad = False  # In this sortie.
        self._heard = self._has_heights = self._airborne = False
        self._levelled = -math.inf  # When the reading came that its height was last checked on.
        self._interval = math.inf  # Between that and the one before.

    def hear_mode(self, message: Any) -> None:
        """A log may hold a mode only where it changes, so it never goes stale."""
        try:
            self._mode = self._habits.read_mode(message) or self._mode
        except (BadReading, AttributeError, TypeError, ValueError):
            return

    def prepare(self, estimator: Estimator) -> None:
        """Before each update. No operator is there to vouch for a height or for a pack."""
        locator, readings = estimator.locator, estimator.locator.readings
        if readings.value and readings.received != self._levelled:
            silence = readings.received - self._levelled
            if silence > readings.timing.stale_seconds and not self._airborne:
                self._level(locator, readings.value, first=silence == math.inf)
            if max(REBOOT_SECONDS, 2 * self._interval) < silence and self._habits.own_frame:
                self._follow_reboot(estimator, readings.value)
            self._levelled, self._interval = readings.received, silence
            self._has_heights |= readings.value[2] != 0
        if locator.problem and locator.problem.code is Code.HEIGHT:
            locator.anchor(locator.origin.point)
        if estimator.gauge.problem and estimator.gauge.problem.code is Code.USED_PACK:
            estimator.vouch()

    def _level(self, locator: Locator, reading: Point, first: bool) -> None:
        """Its height counts from where a log finds it standing."""
        frame, (east, north, _) = locator.frame, locator.origin.point
        if frame.kind is Kind.EARTH:
            ground = next(iter(frame.pads.values()))[2]
            locator.anchor((0.0, 0.0, ground - reading[2] * self._habits.over_sea))
        elif first and frame.kind is Kind.TOLD and self._habits.starts_down:
            floor = frame.floor(locator.origin.place(reading))
            if floor is not None:
                locator.anchor((east, north, floor - reading[2]))

    def _follow_reboot(self, estimator: Estimator, reading: Point) -> None:
        """PST's packs are swapped at refuel, and a position then starts from zero there."""
        locator, frame, pack = (
            estimator.locator,
            estimator.locator.frame,
            estimator.channels[0].value,
        )
        if frame.kind is not Kind.TOLD or math.hypot(*reading[:2]) > frame.tolerance:
            return
        place = frame.pads.get("refuel")
        fresh = pack and (pack.charge or 0) > estimator.gauge.charge + _SWAPPED
        if place and locator.position and (fresh or not self._airborne):
            east, north, up = place if self._airborne else locator.position
            locator.anchor((east - reading[0], north - reading[1], up - reading[2]))

    def standing(
        self, now: float, estimator: Estimator, estimate: Estimate, posts: Iterable[Place]
    ) -> Standing:
        position, problem = estimate.position if estimate.known else None, estimate.problem
        if position:
            self._airborne = estimate.airborne and not self._has_landed(estimator, estimate, posts)
        if problem and problem.code is Code.USED_PACK:  # It is vouched for at the next tick.
            problem = None
        self._heard |= problem is None
        if problem and not self._airborne:
            asleep = self._habits.sleeps and problem.code in _QUIET
            position = position or (estimate.position if asleep else None)
            problem = None if asleep or not self._heard else problem
        elif problem and problem.code is Code.SILENT and not self._heard:
            problem = None
        if self._is_taken(estimator, estimate) and self._mode:
            problem = Code.PILOT.of(mode=self._mode.name)
        trouble = problem and _trouble(problem, position is not None)
        charge = None if math.isnan(estimate.charge) else estimate.charge
        age = now - estimator.locator.track.sent
        return Standing(
            position, self._airborne, estimate.motor, estimate.camera, charge, age, trouble
        )

    def _has_landed(self, estimator: Estimator, estimate: Estimate, posts: Iterable[Place]) -> bool:
        """Away from the pad that the mission file gives it, as when it was flown by hand."""
        assert estimate.position
        east, north, up = estimate.position
        if not self._has_heights or not (pad := estimator.locator.frame.pads.get("pad")):
            return False
        return (
            abs(up - pad[2]) < _LOW
            and math.hypot(*estimate.velocity) < _STILL
            and all(math.dist((east, north), post.centre[:2]) > post.radius for post in posts)
        )

    def _is_taken(self, estimator: Estimator, estimate: Estimate) -> bool:
        """Whether it left our mode in flight. One that was flown by hand never was in it."""
        if self._mode is None:
            return False
        position = estimate.position
        floor = estimator.locator.frame.floor(position) if position else None
        self._left_pad = self._airborne and (self._left_pad or floor is None)
        if self._mode.ours or not self._airborne:
            self._was_ours, self._taken = self._mode.ours, False
        elif self._was_ours and position:
            back = floor is not None and self._left_pad and position[2] - floor <= _LANDING
            self._taken |= not (back or (floor is not None and self._mode.name.endswith("LAND")))
        return self._taken
