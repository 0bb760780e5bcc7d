"""What an aircraft says of itself. Topics, links, logs and the simulator all enter as these."""

from typing import NamedTuple


class Battery(NamedTuple):
    charge: float | None  # from 0 to 1; None if only the volts tell
    volts: float | None


class Position(NamedTuple):
    """Metres from the aircraft's origin."""

    east: float
    north: float
    up: float


class Fix(NamedTuple):
    latitude: float
    longitude: float
    height: float = 0.0  # over the take-off point, where a source has that


class Health(NamedTuple):
    part: str  # motor or camera
    ok: bool | None  # None if its node says that nothing reports on it


class Mode(NamedTuple):
    ours: bool  # it follows our goals
    armed: bool | None
    name: str


Reading = Battery | Position | Fix | Health | Mode


class BadReading(Exception):
    """Says what is wrong, in words that do not change from one message to the next."""


class WrongScale(BadReading):
    """Later values may be in range and still be wrong, so none is believed."""
