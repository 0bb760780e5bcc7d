"""What the loop asks of a mission."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from ifdd_ros.fleet.goals import Decision, Goal
from ifdd_ros.fleet.places import Site
from ifdd_ros.fleet.view import Standing, View
from ifdd_ros.vehicle.channel import Channel
from ifdd_ros.vehicle.phase import Phase

Say = Callable[[bool, str], None]  # a warning or not, and the text


@dataclass
class Tally:
    """It outlasts an episode."""

    steps: int = 0
    learned: int = 0
    fallbacks: int = 0  # decisions that failed or were late
    decide_seconds: float = 0.0  # what the last one took
    rolled_back: bool = False  # since the last one
    source: str = "rule"  # who made it


class Outlook(NamedTuple):
    """What the mission has in mind for one aircraft."""

    post: str | None = None  # that it is booked for, or is expected to be
    leave_at: float | None = None
    service: Phase | None = None
    swap_at: float | None = None  # when the crew can start, if that is known


class Mission(Protocol):
    decider: Any
    channels: list[Channel[Any]]  # the inputs that belong to no aircraft

    @property
    def due(self) -> float:
        """When it next decides, if nothing happens."""

    def news(self, views: Sequence[View], standing: Standing, now: float) -> str:
        """Called on every tick: why it must decide now, if it must."""

    def decide(
        self, views: Sequence[View], standing: Standing, now: float, news: str
    ) -> tuple[list[Goal], Decision | None]:
        """A wish for each aircraft, and the record if there is anything new to tell."""

    def service(self, index: int, view: View) -> Phase | None:
        """SWAP or CHARGE, while it stands and may not launch."""

    def outlook(self, index: int, view: View, now: float) -> Outlook: ...

    def forecast(self, now: float) -> dict[str, Any]:
        """Stretches of time for each aircraft and post, if it looks ahead."""

    def change_site(self, site: Site, following: bool) -> None:
        """`following` says that a post has only kept up with its topic."""

    def restart(self) -> None:
        """The next decision does not follow from the last."""
