"""A watch's aircraft between sorties: who is ready, and what the day has shown of the kit."""

import math
import statistics
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from ifdd_ros.fleet.speeds import Speeds
from ifdd_ros.fleet.view import View
from ifdd_ros.policy.dispatcher import Measured
from ifdd_ros.settings import Settings
from ifdd_ros.vehicle.gauge import ROUNDING

_STAND_CLEAR_SECONDS = 5.0  # between a fresh pack and arming by us
_TURNAROUNDS = 8


@dataclass
class _Page:
    """One aircraft's."""

    full: float
    delay: float  # after a swap
    drain: float
    can_watch: bool
    airborne: bool = False
    landed: float = -math.inf
    ready_at: float | None = None  # None until it has a pack to fly on
    working: bool = True
    troubled: bool = False  # it has failed since it last took off


class Logbook:
    def __init__(self, settings: Settings, speeds: Speeds) -> None:
        self._ground, self._speeds = settings.ground, speeds
        self.pages = [
            _Page(
                one.battery.full,
                0.0 if one.launch(settings.control) == "crew" else _STAND_CLEAR_SECONDS,
                able.drain,
                one.can_watch,
            )
            for one, able in zip(settings.aircraft, settings.performances(), strict=True)
        ]
        self._turnarounds: deque[float] = deque(maxlen=_TURNAROUNDS)
        self._failures, self._flight_seconds = 0, 0.0
        self._now = math.inf
        self._told, self._is_news = speeds.version, False

    def is_ready(self, index: int) -> bool:
        ready_at = self.pages[index].ready_at
        return ready_at is not None and self._now >= ready_at

    def update(self, views: Sequence[View], now: float) -> None:
        seconds, self._now = max(0.0, now - self._now), now
        for page, view in zip(self.pages, views, strict=True):
            estimate = view.estimate
            if estimate.problem is None:
                working = estimate.motor is not False and (
                    estimate.camera is not False or not page.can_watch
                )
                if estimate.airborne and not (working or page.troubled):
                    page.troubled = self._is_news = True
                    self._failures += 1
                page.working = working
            if estimate.airborne:
                self._flight_seconds += seconds
                page.ready_at = None
                page.troubled &= page.airborne
            elif page.airborne:
                page.landed = now
            elif page.ready_at is None and estimate.problem is None:
                self._await_pack(page, view, now)
            page.airborne = estimate.airborne

    def _await_pack(self, page: _Page, view: View, now: float) -> None:
        """After a landing nobody launches on the same pack: the crew may have its hands on it."""
        charge, first = view.pack.charge + ROUNDING, page.landed == -math.inf
        swapped = view.swapped > page.landed
        if self._ground.docks:
            page.ready_at = page.landed + 60 * self._ground.turnaround_minutes
        elif charge >= page.full or (
            (first or swapped) and 2 * charge > page.full + view.pack.reserve
        ):
            page.ready_at = now + page.delay * swapped
            if swapped and not (first or page.troubled):
                self._turnarounds.append(page.ready_at - page.landed)
        else:
            return
        page.drain, self._is_news = view.pack.drain, self._is_news or not first

    def news(self) -> Measured | None:
        """All that has been measured, if any of it has changed."""
        speeds, waits = self._speeds, self._turnarounds
        if not self._is_news and self._told == speeds.version:
            return None
        self._is_news, self._told = False, speeds.version
        return Measured(
            [able.cruise * pace for able, pace in zip(speeds.abilities, speeds.paces, strict=True)],
            [page.drain for page in self.pages],
            # The longer ones waited for a pack or for the crew.
            statistics.median_low(sorted(waits)[: (len(waits) + 1) // 2]) if waits else None,
            speeds.wind,
            self._failures,
            self._flight_seconds / 3600,
        )
