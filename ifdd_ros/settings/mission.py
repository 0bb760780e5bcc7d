"""The `mission` section: the rules of the task."""

from dataclasses import dataclass, field
from typing import Literal

from ifdd_ros.errors import InputError
from ifdd_ros.settings.schema import limits

MAX_UAVS = 32
PATROLS = ("pst", "psm")
CHANCES = ("motor_failure", "camera_failure")


@dataclass(frozen=True)
class MissionSettings:
    name: Literal["pst", "psm", "rescue", "pendulum", "blocksworld"] = "pst"
    rules: Literal["reference", "text"] = "reference"
    uavs: int = field(default=4, metadata=limits(1, MAX_UAVS))
    fuel: int = field(default=10, metadata=limits(1, 100))
    motor_failure: float = field(default=0.05, metadata=limits(0, 1))
    camera_failure: float = field(default=0.05, metadata=limits(0, 1))
    relays: int = field(default=1, metadata=limits(1, 8))
    cameras: int = field(default=1, metadata=limits(1, MAX_UAVS))
    cover_reward: float = field(default=20.0, metadata=limits(1e-6, 1e9))
    fuel_cost: float = field(default=1.0, metadata=limits(0, 1e9))
    crash_cost: float = field(default=50.0, metadata=limits(0, 1e9))
    episode_steps: int = field(default=1000, metadata=limits(1, 10**6))

    def __post_init__(self) -> None:
        if self.name in PATROLS:
            self._check_target_in_reach()

    @property
    def zone_names(self) -> tuple[str, ...]:
        numbered = [f"relay{hop + 1}" for hop in range(self.relays)]
        return ("base", "refuel", *(numbered if self.relays > 1 else ["relay"]), "target")

    def _check_target_in_reach(self) -> None:
        if self.uavs <= self.relays:
            raise InputError(
                f"uavs: the target is out of reach: it takes a UAV on each of {self.relays} relay "
                f"zones and one on the target, and there are {self.uavs}"
            )
        round_trip = 2 * (self.relays + 1)
        if self.fuel < round_trip:
            raise InputError(
                f"fuel: the target is out of reach: the round trip from refuel burns {round_trip} "
                f"fuel, and a UAV holds {self.fuel}"
            )
        for part in CHANCES:
            if getattr(self, part) == 1:
                raise InputError(f"{part}: the target is out of reach: at 1, no UAV arrives whole")
