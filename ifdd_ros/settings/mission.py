"""The `mission` section: the rules of the task."""

from dataclasses import dataclass, field
from typing import Literal

from ifdd_ros.errors import InputError
from ifdd_ros.settings.rescue import MAX_NODES, People, check_rescue
from ifdd_ros.settings.schema import limits

MAX_UAVS = 32
PST_NAMES = ("pst", "psm")
CHANCES = ("motor_failure", "camera_failure")


@dataclass(frozen=True)
class MissionSettings:
    name: Literal["pst", "psm", "rescue", "watch", "pendulum", "blocksworld"] = "pst"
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
    # Rescue alone:
    edges: tuple[tuple[int, int], ...] = field(default=(), metadata=limits(0, MAX_NODES - 1))
    people: tuple[People, ...] = ()
    save_reward: float = field(default=10.0, metadata=limits(1e-6, 1e9))
    # A watch alone:
    hours: float = field(default=8.0, metadata=limits(0.01, 24 * 31))
    hours_between_failures: float = field(default=40.0, metadata=limits(0.05, 1e9))
    pack_spread: float = field(default=0.1, metadata=limits(0, 0.5))  # of a sortie's drain

    def __post_init__(self) -> None:
        if self.name in PST_NAMES:
            self._check_target_in_reach()
        if self.name == "rescue":
            check_rescue(self.uavs, self.fuel, self.edges, self.people)
            object.__setattr__(self, "episode_steps", self.fuel)  # it ends with the medic's fuel
        elif self.edges or self.people:
            raise InputError(f"name: is {self.name}, but edges and people belong to rescue")

    @property
    def zone_names(self) -> tuple[str, ...]:
        if self.edges:
            return ("base", *(f"node{node + 1}" for node in range(max(map(max, self.edges)))))
        numbered = [f"relay{hop + 1}" for hop in range(self.relays)]
        return ("base", "refuel", *(numbered if self.relays > 1 else ["relay"]), "target")

    @property
    def legs(self) -> tuple[tuple[int, int], ...]:
        """The pairs of zones that are one step apart."""
        return self.edges or tuple((zone, zone + 1) for zone in range(self.relays + 2))

    @property
    def rule_name(self) -> str:
        return "greedy route" if self.name == "rescue" else "rotation rule"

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
