"""The speeds, distances and times by which one aircraft is flown."""

import math
from dataclasses import dataclass

from ifdd_ros.missions.watch.guard import ground_speed
from ifdd_ros.settings import Settings
from ifdd_ros.settings.site import ControlSettings
from ifdd_ros.settings.watch import Performance

_LOW = 3.0  # metres; more than a barometer drifts in a sortie
_TOUCH_SPEED = 0.7  # m/s: PX4's own, and enough for its land detector
_COARSEST = 2.0  # seconds; a longer wait between ticks is a stall
_FASTEST = 25.0  # m/s; a higher cruise speed is that of a simulation with short steps


def speeds(settings: Settings, index: int) -> tuple[float, float]:
    """Along, and up or down."""
    if settings.posts:
        able = settings.performances()[index]
        return able.cruise, able.climb
    return settings.control.cruise_speed, settings.onboard.climb(settings.control.cruise_speed)


@dataclass(slots=True)
class Pace:
    cruise: float
    climb: float
    airspeed: float
    wind: tuple[float, float] | None  # how fast the air moves east and north, if that is known
    period: float  # between ticks
    low: float = _LOW  # the height of a take-off, and from which it lands; all tolerances follow it
    second: float = 1.0  # shorter in a simulation that hurries its aircraft
    lift: float = math.inf  # m/s² up or down

    @staticmethod
    def of(settings: Settings, index: int, period: float, height: float) -> "Pace":
        """`height` is the least at which it flies over the ground: indoors, all is smaller."""
        (cruise, climb), second = speeds(settings, index), 1.0
        if settings.simulation.enabled and not settings.posts:
            second = settings.control.step_seconds / ControlSettings.step_seconds
        airspeed = Performance.of(
            settings.aircraft[index], settings.control, settings.onboard
        ).airspeed
        wind = None if settings.wind.speed is None else settings.wind.velocity
        low, second = min(_LOW, height / 4), min(1.0, second, _FASTEST / cruise)
        lift = settings.aircraft[index].preset().lift
        return Pace(cruise, climb, airspeed, wind, period, low, second, lift)

    @property
    def touch_speed(self) -> float:
        return min(self.climb, _TOUCH_SPEED / self.second)

    def made_good(self, east: float, north: float) -> float:
        """Its speed over the ground in that direction."""
        return ground_speed((east, north), self.cruise, self.airspeed, self.wind)

    def measure(self, seconds: float) -> None:
        """A simulation's clock may move in coarser steps than any setting says."""
        if seconds:
            self.period += (min(seconds, _COARSEST * self.second) - self.period) / 8

    def wait(self, seconds: float) -> float:
        """How long to allow for what takes a real aircraft `seconds`, and a few ticks to show."""
        return seconds * self.second + 2 * self.period
