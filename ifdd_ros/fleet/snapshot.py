"""The fleet at one moment, frozen. Views, diagnostics and reports read this, and never the fleet.

Places are in the site frame, and times are on the fleet's clock.
"""

import json
import math
from typing import Any, NamedTuple

from ifdd_ros.settings.geodesy import Point
from ifdd_ros.vehicle.phase import Phase
from ifdd_ros.vehicle.reasons import Reason


class Seen(NamedTuple):
    """What the readings say of an aircraft."""

    position: Point | None  # the last that was believed
    position_known: bool  # it still is
    airborne: bool
    zone: str | None  # the zone or post that it is in
    charge: float | None
    fuel: int | None  # in the papers' units; None on a watch
    motor: bool | None  # None where nothing reports on it
    camera: bool | None
    ages: dict[str, float | None]  # seconds since each source was heard; None for never


class Aircraft(NamedTuple):
    name: str
    phase: Phase
    reason: Reason  # why it is out, or else why it has its goal
    available: bool
    taken_out: bool  # it stays out until `let_back`
    seen: Seen
    command: str | None
    post: str | None  # where it is sent or booked for; None is its pad
    leave_at: float | None  # when it is booked to leave for there
    route: tuple[Point, ...]  # still to fly
    spare_seconds: float | None  # until the guard turns it home
    orders: tuple[str, ...]  # those that would change anything for it now


class Post(NamedTuple):
    """A post or a zone."""

    name: str
    position: Point
    radius: float
    worth: float
    via: str | None
    follow: str | None
    covered: bool | None  # for a relay, manned; None on the ground
    gap_since: float | None


class Task(NamedTuple):
    """For the crew: launch, confirm, stand_clear, landing, swap, repair, place, fetch or land."""

    kind: str
    aircraft: str
    due: float
    text: str  # with no time in it: whoever shows it counts down to `due`


class Alarm(NamedTuple):
    """It stays until it has ended and been acknowledged."""

    id: int
    subject: str
    level: int
    reason: Reason
    since: float
    active: bool
    acknowledged: bool


class Answer(NamedTuple):
    id: str
    order: str
    name: str | None
    by: str
    time: float
    accepted: bool
    text: str


class Progress(NamedTuple):
    """How the mission has gone so far."""

    started: bool
    flying: str  # who decides: the policy, the rule, the stopwatch or the learner
    coverage: float | None  # by the clock; None until the first launch
    longest_gap_seconds: float
    covered: bool  # every target, at this moment
    steps: int
    steps_learned: int
    wind: tuple[float, float] | None  # how the air moves east and north, in m/s, if known


class Snapshot(NamedTuple):
    time: float
    mission: str
    standing: str  # the operator's order to the fleet: fly, hold or home
    progress: Progress
    aircraft: tuple[Aircraft, ...]
    posts: tuple[Post, ...]
    tasks: tuple[Task, ...]
    alarms: tuple[Alarm, ...]
    answers: tuple[Answer, ...]

    def record(self, epoch: float = 0.0) -> dict[str, Any]:
        """As JSON holds it: `progress` and `seen` are spread out, and `epoch` is added to times."""
        return _record(self, epoch)

    def encode(self, epoch: float = 0.0, **more: Any) -> str:
        return json.dumps(self.record(epoch) | more)

    @staticmethod
    def decode(text: str) -> "Snapshot":
        """Raises ValueError for anything else."""
        try:
            snapshot: Snapshot = _read(Snapshot, json.loads(text))
        except (LookupError, TypeError, AttributeError, RecursionError) as error:
            raise ValueError(f"not a snapshot: {error!r}") from None
        return snapshot


_TIMES = frozenset({"time", "leave_at", "gap_since", "due", "since"})
_SPREAD = {"progress": Progress, "seen": Seen}
_LISTS = {"aircraft": Aircraft, "posts": Post, "tasks": Task, "alarms": Alarm, "answers": Answer}


def _record(part: Any, epoch: float) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, value in zip(part._fields, part, strict=True):
        if key in _SPREAD:
            record |= value._asdict()
        elif key == "reason":
            record[key] = value.record()
        elif key in _LISTS and isinstance(part, Snapshot):
            record[key] = [_record(one, epoch) for one in value]
        elif key in _TIMES and value is not None:
            record[key] = value + epoch if math.isfinite(value) else None
        else:
            record[key] = value
    return record


def _read(kind: Any, record: dict[str, Any]) -> Any:
    def field(key: str) -> Any:
        if key in _SPREAD:
            return _read(_SPREAD[key], record)
        value = record[key]
        if key in _LISTS and kind is Snapshot:
            return tuple(_read(_LISTS[key], one) for one in value)
        if key == "phase":
            return Phase(value)
        return Reason.read(value) if key == "reason" else _frozen(value)

    return kind(*map(field, kind._fields))


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
