"""What flight has shown of a watch's aircraft and weather, against what its mission file says."""

import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ifdd_ros.missions.watch.legs import Legs
from ifdd_ros.missions.watch.site import Site
from ifdd_ros.settings import Settings
from ifdd_ros.settings.watch import Performance, WindSettings

_PRIOR_FAILURES = 2  # the file's failure rate counts for as much as this many failures
_WORTH_RETRAINING = 0.06  # a share by which a speed, an endurance or a turnaround has changed
_WIND_WORTH_RETRAINING = 2.0  # m/s
_FAILURES_WORTH_RETRAINING = 1.6  # times as often, or as seldom
_WORTH_RETIMING = 0.25  # m/s
_MOST_WIND = 0.9  # of the least airspeed: no route has a time in more


class Measured(NamedTuple):
    """None stands for whatever has not been measured yet."""

    cruise: Sequence[float | None]  # m/s, of each aircraft
    drain: Sequence[float | None]  # a share of its pack a second
    turnaround_seconds: float | None
    wind: Sequence[float] | None  # m/s to the east and to the north
    failures: float
    flight_hours: float

    def performances(self, settings: Settings) -> list[Performance]:
        return [
            able._replace(
                cruise=cruise or able.cruise,
                airspeed=max(able.airspeed, cruise or 0.0),
                endurance=(1 - able.reserve) / (drain or able.drain),
            )
            for able, cruise, drain in zip(
                settings.performances(), self.cruise, self.drain, strict=True
            )
        ]

    def air(self, settings: Settings) -> tuple[float, float]:
        east, north = settings.wind.velocity if self.wind is None else self.wind
        most = _MOST_WIND * min(able.airspeed for able in settings.performances())
        scale = min(1.0, most / max(math.hypot(east, north), 1e-9))
        return east * scale, north * scale

    def applied_to(self, settings: Settings) -> Settings:
        """The mission file as it should have been. Aircraft of one kind stay alike."""
        told, shown = settings.performances(), self.performances(settings)
        aircraft = []
        for one, kind in zip(settings.aircraft, told, strict=True):
            alike = [able for able, other in zip(shown, told, strict=True) if other == kind]
            mean = Performance(*np.mean(alike, axis=0).tolist())
            aircraft.append(
                dataclasses.replace(
                    one,
                    endurance_minutes=mean.endurance / 60,
                    cruise_speed=mean.cruise,
                    max_airspeed=mean.airspeed,
                )
            )
        ground, mission, wind = settings.ground, settings.mission, settings.wind
        if self.turnaround_seconds is not None:
            ground = dataclasses.replace(ground, turnaround_minutes=self.turnaround_seconds / 60)
        if self.wind is not None:
            east, north = self.air(settings)
            wind = WindSettings(math.hypot(east, north), math.degrees(math.atan2(-east, -north)))
        hours = _PRIOR_FAILURES * mission.hours_between_failures + self.flight_hours
        hours = min(max(hours / (_PRIOR_FAILURES + self.failures), 0.05), 1e9)
        mission = dataclasses.replace(mission, hours_between_failures=hours)
        return dataclasses.replace(
            settings, aircraft=tuple(aircraft), ground=ground, wind=wind, mission=mission
        )


def has_drifted(trained: Settings, now: Settings) -> bool:
    """Whether a policy for one is worth training again for the other."""
    pairs = [(trained.ground.turnaround_minutes + 3, now.ground.turnaround_minutes + 3)]
    for old, new in zip(trained.performances(), now.performances(), strict=True):
        pairs += (old.endurance, new.endurance), (old.cruise, new.cruise)
    rarer = now.mission.hours_between_failures / trained.mission.hours_between_failures
    return (
        any(abs(new / old - 1) > _WORTH_RETRAINING for old, new in pairs)
        or math.dist(trained.wind.velocity, now.wind.velocity) > _WIND_WORTH_RETRAINING
        or max(rarer, 1 / rarer) > _FAILURES_WORTH_RETRAINING
    )


class Gauge:
    """Keeps a site's times true to what has been measured."""

    def __init__(self, legs: Legs) -> None:
        self.legs = legs
        self.measured: Measured | None = None
        self._timed: dict[int, tuple[float, tuple[float, float]]] = {}  # the cruise and the wind

    def as_measured(self, settings: Settings) -> Settings:
        return self.measured.applied_to(settings) if self.measured else settings

    def retime(self, site: Site, settings: Settings, everyone: bool) -> None:
        """Routes are timed again for an aircraft whose speed has changed, or for `everyone`."""
        unknown = [None] * len(settings.aircraft)
        measured = self.measured or Measured(unknown, unknown, None, None, 0, 0)
        wind, turnaround = measured.air(settings), measured.turnaround_seconds
        site.turnaround[:] = turnaround or 60 * settings.ground.turnaround_minutes
        for i, able in enumerate(measured.performances(settings)):
            site.drain[i] = able.drain
            cruise, air = self._timed.get(i, (0.0, wind))
            if everyone or abs(cruise - able.cruise) + math.dist(air, wind) > _WORTH_RETIMING:
                site.legs[i] = self.legs.seconds(i, able, wind)
                self._timed[i] = able.cruise, wind
