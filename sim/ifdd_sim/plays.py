"""All that the simulator needs to know of a mission of zones and steps."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from ifdd_ros.errors import InputError
from ifdd_ros.settings.mission import PST_NAMES, MissionSettings
from ifdd_sim.craft import Craft
from ifdd_sim.pst_play import PstPlay
from ifdd_sim.rescue_play import RescuePlay
from ifdd_sim.telemetry import Message


class Play(Protocol):
    """Zones are indices into `mission.zone_names`."""

    @property
    def pads(self) -> Sequence[int]:
        """The zones with ground to land on. Aircraft start on the first."""

    @property
    def home(self) -> int:
        """The pad on which packs are changed."""

    @property
    def topics(self) -> dict[str, str]:
        """The type of each topic that is about the mission, and not an aircraft."""

    def news(self) -> list[Message]:
        """What those topics say now."""

    def status(self) -> dict[str, Any]:
        """What the mission adds to the simulator's status."""

    def tend(self, fleet: Sequence[Craft], steps: float) -> None:
        """Continuous flight: the failures and repairs of this fraction of a step."""

    def reward(self, fleet: Sequence[Craft]) -> float:
        """Continuous flight: what a whole step like this moment would earn, fuel aside."""

    def show(self, fleet: Sequence[Craft]) -> list[int]:
        """Lockstep: give each aircraft the state's zone and health. Gives the fuel of each."""

    def step(self, goals: Sequence[int], low: Sequence[bool]) -> tuple[float, bool, bool, bool]:
        """Lockstep: fly to these zones, `low` or not. Gives reward, covered, crashed, and over."""

    def restart(self) -> None:
        """Lockstep: begin the next episode."""


_PLAYS: dict[str, Callable[[MissionSettings, int, float], Play]] = dict.fromkeys(PST_NAMES, PstPlay)
_PLAYS["rescue"] = RescuePlay


def play(mission: MissionSettings, seed: int, service: float) -> Play:
    """`service` is how many seconds the crew needs."""
    if mission.name not in _PLAYS:
        raise InputError(f"mission.name: {mission.name} is not flown by aircraft")
    return _PLAYS[mission.name](mission, seed, service)
