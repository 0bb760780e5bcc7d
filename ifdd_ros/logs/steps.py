"""A logged mission as the learner meets it: steps, each of them used or dropped for a reason."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

GAP = "a gap in the log"
END = "the log ends"
_MAX_REASONS = 200


class Step(NamedTuple):
    """One decision: the state that ends a step and starts the next."""

    time: float  # Seconds from the mission's start.
    state: list[list[int]]
    flown: tuple[int, ...] | None  # In the step that ended. None after a cut.
    inferred: bool  # `flown` comes from movement alone.
    record: dict[str, Any]  # As on ~/decisions.


class Change(NamedTuple):
    """A row of the timeline: how one aircraft stands from `time` on. None is unknown."""

    time: float
    aircraft: str
    zone: str | None
    fuel: int | None
    motor: bool | None
    camera: bool | None
    problem: str


@dataclass
class Account:
    transitions: int = 0
    inferred: int = 0
    covered: int = 0
    reward: float = 0.0
    people_saved: int = 0  # In Rescue, in usable steps or not.
    dropped: Counter[str] = field(default_factory=Counter)

    def use(self, step: Step, covered: bool) -> None:
        self.transitions += 1
        self.inferred += step.inferred
        self.covered += covered
        self.reward += step.record.get("reward") or 0.0

    def drop(self, reason: str, count: int = 1) -> None:
        known = reason in self.dropped or len(self.dropped) < _MAX_REASONS
        self.dropped[reason if known else "other reasons"] += count

    @property
    def steps(self) -> int:
        return self.transitions + self.dropped.total()
