"""What the step loop asks of a mission, and what it gives out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ifdd_ros.fleet.channel import Channel
from ifdd_ros.settings.geodesy import Point

Rows = NDArray[np.int64]
Commands = tuple[int, ...]
Standing = Literal["fly", "hold", "home"]  # the operator's order to the whole fleet
RETREAT, LOITER, ADVANCE = 0, 1, 2
COMMAND_NAMES = ("retreat", "loiter", "advance")


class Order(NamedTuple):
    command: int | None  # None: the aircraft is not ours, and is sent nothing
    zone: int | None  # None: it has no goal, or stays where it is between zones
    point: Point | None  # the goal, in the site frame
    reason: str


@dataclass
class Decision:
    """The end of one step and the start of the next."""

    step: int
    time: float
    state: list[list[int]]
    flown: Commands | None  # in the step that ended; None if it was cut
    cut: str | None  # why it was not learned
    reward: float | None
    commands: list[int | None]
    goals: list[str | None]
    values: dict[str, float | None]
    reasons: list[str]
    source: str
    covered: bool
    terminal: bool
    rollback: bool

    def record(self) -> dict[str, Any]:
        return vars(self)


class Choice(Protocol):
    @property
    def commands(self) -> Commands: ...
    @property
    def reward(self) -> float | None: ...
    @property
    def value(self) -> float: ...
    @property
    def source(self) -> str: ...
    @property
    def terminal(self) -> bool: ...


class Decider(Protocol):
    """An OnlineLearner, or a stand-in that only collects transitions."""

    def decide(self, rows: Rows, flown: Commands | None, lasted: float) -> Choice: ...
    def redirect(self, rows: Rows) -> Commands: ...


class Dispatcher(Protocol):
    """All that depends on the mission. `away` says why each aircraft is unavailable, if it is."""

    channels: list[Channel[Any]]  # the inputs that belong to no aircraft
    unflown: str  # what has happened if `flown` finds no commands

    def state(self, away: Sequence[str], now: float) -> tuple[Rows, str]:
        """The mission's state, and why no step that starts or ends in it can be learned."""

    def plan(self, state: Rows) -> Rows:
        """The state as a policy should see it; `state` itself if that needs no change."""

    def with_faults(self, plan: Rows) -> Rows:
        """An earlier plan with the health of this moment."""

    def rule(self, plan: Rows) -> Commands: ...

    def covered(self, state: Rows) -> bool: ...

    def orders(
        self, plan: Rows, commands: Commands, source: str, away: Sequence[str], standing: Standing
    ) -> list[Order]:
        """Safe goals that follow `commands` as far as they may."""

    def danger(self, away: Sequence[str], now: float, remaining: float) -> str:
        """Why the orders cannot stand for the `remaining` part of the step, if they cannot."""

    def flown(self, before: Rows, after: Rows) -> Commands | None:
        """The commands that lead from one state to the other, if any do."""
