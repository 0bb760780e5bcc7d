"""How fast each aircraft really flies on each heading, and the wind that explains it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ifdd_ros.airspace.geometry import Spot
from ifdd_ros.missions.watch.guard import ground_speed
from ifdd_ros.settings import Settings
from ifdd_ros.settings.site import ControlSettings
from ifdd_ros.vehicle.frame import longest_leg

Wind = tuple[float, float]
_SECTORS = 12
_MEMORY_SECONDS = 900.0  # in which a sample loses all but 1/e of its weight
_SURPRISE = 0.02  # of a speed: less than this changes nothing
_FASTEST = 25.0  # m/s; a higher cruise speed is that of a simulation with short steps
_PACES = 0.2, 1.1
_GRID = np.stack(np.meshgrid(*[np.linspace(-1, 1, 17)] * 2), -1).reshape(-1, 1, 2)
_STUBBORN = 0.002  # the weight of the declared wind, against a sample's 1


class Ability(NamedTuple):
    """In m/s. `second` is shorter than one where a mission is played in a hurry."""

    cruise: float
    climb: float
    airspeed: float
    second: float = 1.0


class _Sample(NamedTuple):
    heading: Spot  # of length 1
    speed: float
    time: float


def abilities(settings: Settings) -> list[Ability]:
    """As the mission file has them. In a game of steps no leg takes longer than a step."""
    if settings.posts:
        return [Ability(a.cruise, a.climb, a.airspeed) for a in settings.performances()]
    control = settings.control
    cruise = max(control.cruise_speed, longest_leg(settings) / control.step_seconds)
    haste = cruise / control.cruise_speed
    second = (
        control.step_seconds / ControlSettings.step_seconds if settings.simulation.enabled else 1
    )
    climb = settings.onboard.climb(control.cruise_speed) * haste
    ability = Ability(cruise, climb, 1.25 * cruise, min(1.0, second, 1 / haste, _FASTEST / cruise))
    return [ability] * len(settings.aircraft)


class Speeds:
    """`version` changes whenever any speed does."""

    def __init__(self, settings: Settings) -> None:
        self.abilities = abilities(settings)
        self.declared = None if settings.wind.speed is None else settings.wind.velocity
        self.wind: Wind | None = self.declared
        self.paces = [1.0] * len(self.abilities)  # each one's speeds, against the file's
        self.version = 0
        self._samples: dict[tuple[int, int], _Sample] = {}  # by aircraft and sector
        self._shortfalls: dict[int, float] = {}  # the latest of each sector, against the model

    def over_ground(self, index: int, track: Spot) -> float:
        """What the guard may count on. On a heading that nobody has flown, a wind may be unseen."""
        able, shortfall = self.abilities[index], self._shortfalls.get(_sector(track))
        speed = ground_speed(track, able.cruise, able.airspeed, self.wind)
        if shortfall is None and self.declared is None:
            speed = min(speed, ground_speed(track, able.cruise, able.airspeed, None))
        return speed * self.paces[index] * (shortfall or 1.0)

    def measure(self, index: int, track: Spot, speed: float, now: float) -> None:
        """It has held this speed along `track` for a while."""
        length, key = math.hypot(*track), (index, _sector(track))
        known = self._samples.get(key)
        if known and abs(speed / known.speed - 1) < 5 * _SURPRISE:
            speed = (speed + known.speed) / 2
        self._samples[key] = _Sample((track[0] / length, track[1] / length), speed, now)
        if not known or abs(self.over_ground(index, track) / speed - 1) > _SURPRISE:
            self._explain(now)

    def _explain(self, now: float) -> None:
        """A slow leg is put down to the aircraft, until a way back shows that it was wind."""
        samples = sorted(self._samples.items(), key=lambda entry: entry[1].time)
        flyers = np.array([index for (index, _), _ in samples])
        headings = np.array([sample.heading for _, sample in samples])
        speeds = np.array([sample.speed for _, sample in samples])
        ables = np.array([self.abilities[index] for index in flyers])
        weights = np.exp([(sample.time - now) / _MEMORY_SECONDS for _, sample in samples])
        wind = prior = np.array(self.declared or (0.0, 0.0))
        if (headings @ headings.T).min() < -0.5:
            for reach in ables[:, 2].max() / np.array([1, 6, 36]):
                winds = wind + reach * _GRID
                models = _models(winds, headings, ables)
                paces = _paces(speeds / models, flyers)
                misses = (
                    np.maximum(abs(models * paces - speeds) - _SURPRISE / 2 * ables[:, 0], 0.0) ** 2
                    + _STUBBORN * (ables[:, 0] * (paces - 1)) ** 2
                )
                costs = misses @ weights + _STUBBORN * ((winds[:, 0] - prior) ** 2).sum(-1)
                wind = winds[costs.argmin(), 0]
            self.wind = round(float(wind[0]), 2), round(float(wind[1]), 2)
        ratios = speeds / _models(wind[None, None], headings, ables)
        paces = _paces(ratios, flyers)
        for ((index, sector), _), ratio, pace in zip(samples, ratios[0], paces[0], strict=True):
            self.paces[index], self._shortfalls[sector] = float(pace), min(1.0, float(ratio / pace))
        self.version += 1


def _sector(track: Spot) -> int:
    return round(math.atan2(track[1], track[0]) / math.tau * _SECTORS) % _SECTORS


def _models(
    winds: NDArray[np.float64], headings: NDArray[np.float64], ables: NDArray[np.float64]
) -> NDArray[np.float64]:
    """`ground_speed` for many winds at once, as [wind, sample]."""
    along = (winds * headings).sum(-1)
    across = (winds**2).sum(-1) - along**2
    made_good = along + np.sqrt(np.maximum(ables[:, 2] ** 2 - across, 0.0))
    return np.asarray(np.clip(made_good, ables[:, 0] / 100, ables[:, 0]))


def _paces(ratios: NDArray[np.float64], flyers: NDArray[np.int64]) -> NDArray[np.float64]:
    """For each sample, the best that its aircraft has done against the model."""
    paces = np.empty_like(ratios)
    for index in set(flyers.tolist()):
        own = flyers == index
        paces[:, own] = ratios[:, own].max(-1, keepdims=True)
    return np.asarray(np.clip(paces, *_PACES))
