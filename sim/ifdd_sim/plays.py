"""All that the simulator needs to know of a mission, and the missions that it can play."""

from collections.abc import Callable, Sequence
from typing import Protocol

from ifdd_ros.errors import InputError
from ifdd_ros.settings.mission import PATROLS, MissionSettings
from ifdd_sim.airframe import Airframe
from ifdd_sim.patrol import PatrolPlay


class Play(Protocol):
    """Zones are indices into `mission.zone_names`."""

    @property
    def pads(self) -> Sequence[int]:
        """The zones with ground to land on. Aircraft start on the first."""

    @property
    def home(self) -> int:
        """The pad on which packs are changed."""

    def tend(self, fleet: Sequence[Airframe], steps: float) -> None:
        """Continuous flight: the failures and repairs of this fraction of a step."""

    def reward(self, fleet: Sequence[Airframe]) -> float:
        """Continuous flight: what a whole step like this moment would earn, fuel aside."""

    def show(self, fleet: Sequence[Airframe]) -> None:
        """Lockstep: give each airframe the zone, fuel and health of the mission's state."""

    def step(self, goals: Sequence[int]) -> tuple[float, bool, bool, bool]:
        """Lockstep: fly to these zones. Gives reward, covered, crashed and episode over."""

    def restart(self) -> None:
        """Lockstep: begin the next episode."""


_PLAYS: dict[str, Callable[[MissionSettings, int], Play]] = dict.fromkeys(PATROLS, PatrolPlay)


def play(mission: MissionSettings, seed: int) -> Play:
    if mission.name not in _PLAYS:
        raise InputError(f"mission.name: {mission.name} is not flown by aircraft")
    return _PLAYS[mission.name](mission, seed)
