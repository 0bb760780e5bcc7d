"""What the fleet gives out: a goal for each aircraft, and a record of each decision."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ifdd_ros.settings.geodesy import Point
from ifdd_ros.vehicle.reasons import Code, Reason

Commands = tuple[int, ...]
RETREAT, LOITER, ADVANCE = 0, 1, 2
COMMAND_NAMES = ("retreat", "loiter", "advance")


class Goal(NamedTuple):
    command: int | None  # None: the aircraft is not ours, and is sent nothing
    place: str | None  # a post or a zone. None is its own pad
    reason: Reason
    land: bool = False  # it is to stand there, as it always does on a pad
    held_at: Point | None = None  # it stops here, on its way


NO_GOAL = Goal(None, None, Code.WAITING.of())


@dataclass
class Decision:
    """What the mission saw and chose, as on `~/decisions`."""

    step: int
    time: float
    state: list[list[Any]]  # a row for each aircraft
    commands: list[int | None]
    goals: list[str | None]
    reasons: list[str]
    source: str
    covered: bool
    flown: Commands | None = None  # in the step that ended; None if it was cut, and on a watch
    cut: str | None = None  # why it was not learned
    reward: float | None = None
    details: dict[str, Any] = field(default_factory=dict)  # what only its mission has

    def record(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "details"} | self.details
