"""What the phases ask of a flight stack, and what they need to hear from it."""

from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple, Protocol

from ifdd_ros.settings.geodesy import Point
from ifdd_ros.vehicle.readings import Reading


class Action(Enum):
    """Each is repeated on every tick until its effect shows, so a link paces its own retries."""

    STAY_DOWN = "stay down"  # send nothing that could spin a motor
    ARM = "arm"  # enter our mode and arm; under `launch: crew`, only make it possible
    TAKE_OFF = "take off"  # to the setpoint, which lies over its pad
    FLY = "fly"
    LAND = "land"  # the last metres, straight down; the setpoint sinks through the ground
    DISARM = "disarm"  # it has landed; never by force
    RELEASE = "release"  # somebody else flies it: no mode, no command, nothing that steers


class Setpoint(NamedTuple):
    local: Point  # east, north and up from the aircraft's origin
    site: Point
    velocity: Point  # east, north and up: the feed-forward
    heading: float = 0.0  # radians from east, counter-clockwise
    height: float = 0.0  # over the ground at its nearest pad


class Demand(NamedTuple):
    action: Action
    setpoint: Setpoint | None = None  # None while it has no position


class Autopilot(NamedTuple):
    """What a stack says of itself. None stands for what it never says."""

    connected: bool = True  # the rest is fresh
    armed: bool | None = None
    landed: bool | None = None
    ours: bool = True  # in the mode that follows us, or a take-off or landing that we asked for
    mode: str = ""  # its name, or the failsafe's
    refusal: str = ""  # why it has refused the action now asked of it, in its own words
    blocker: str = ""  # why it must not be launched
    heading: float | None = None

    @property
    def grounded(self) -> bool | None:
        return True if self.armed is False else self.landed

    @property
    def modeless(self) -> bool:
        """Setpoints alone lift it off and land it, and only its position tells that they did."""
        return self.armed is None and self.landed is None


class Link(Protocol):
    """One aircraft's flight stack, both directions. No call blocks. Times are on one clock."""

    @property
    def autopilot(self) -> Autopilot:
        """As of the last `read`."""

    def read(self, now: float) -> Iterable[Reading]:
        """The readings that have come since the last call."""

    def send(self, demand: Demand, now: float) -> None: ...

    def close(self, farewell: Demand, now: float) -> None:
        """The node stops. `farewell` is for a stack that flies on to its last setpoint."""
