"""A logged watch again: a recording call by call, and anybody's day in simulation."""

import dataclasses
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from ifdd_ros import settings as mission_file
from ifdd_ros.errors import InputError
from ifdd_ros.logs.chronicle import Chronicle
from ifdd_ros.logs.decisions import MISSHAPEN
from ifdd_ros.logs.log import Log
from ifdd_ros.logs.mission import LoggedMission
from ifdd_ros.logs.policies import named_policy, start_file
from ifdd_ros.logs.reading import recorded_settings
from ifdd_ros.policy import checkpoint
from ifdd_ros.policy.checkpoint import Checkpoint
from ifdd_ros.policy.dispatcher import Dispatcher, Status
from ifdd_ros.settings import Settings

_HOURS = 0.05, 24 * 30  # The shortest and the longest watch that is simulated.
_NEVER = 1e9  # Hours between failures.


class Repeat(NamedTuple):
    calls: int  # That gave what they gave in flight.
    trouble: str  # Why the next did not, if there was one.
    checkpoint: Checkpoint | None  # The server's at the end, if there was no trouble.


def relive(
    mission: LoggedMission, log: Log, tunes: bool = True
) -> Iterator[tuple[Dispatcher, dict[str, Any]]]:
    """Gives the dispatcher as it stood before each call of the journal, and then makes the call.

    The last entry is empty. A server with no Numba never `tunes` its stopwatch. InputError says
    where the recording parts from what its calls give now.
    """
    settings, path = recorded_settings(log) or mission.settings, start_file(log)
    # It is never polled, so nothing is trained: what the server trained is in the recording.
    with closing(Dispatcher(settings, checkpoint.load(path) if path else None, tunes)) as first:
        dispatcher = first
        for number, entry in enumerate(mission.journal(log)):
            entry.setdefault("call", "")
            yield dispatcher, entry
            if entry.get("n") != number:
                raise InputError("the next is not in the recording")
            try:
                if entry["call"] == "fall_back":
                    dispatcher = Dispatcher(dispatcher.settings, retrains=False)
                else:
                    _call(dispatcher, log, entry)
            except InputError:
                raise
            except MISSHAPEN:
                raise InputError("the next is damaged") from None
        yield first, {}  # The server saves its own, though a stopwatch has taken over.


def _call(dispatcher: Dispatcher, log: Log, entry: dict[str, Any]) -> None:
    call, arguments = entry["call"], entry["args"]
    if call == "update":
        now, fleet, *wall = arguments
        plan = dispatcher.update(now, [Status(*one) for one in fleet], *wall)
        # Its reasons tell the time of day, in whatever time zone this computer has.
        if [[job.post, job.leave_at] for job in plan.jobs] != [job[:2] for job in entry["plan"]]:
            raise InputError("the next gives another plan, as another version of ifdd-ros may")
    elif call == "change_site":
        dispatcher.change_site(mission_file.from_dict(*arguments))
    elif call == "adopt":
        if (path := named_policy(log, *arguments)) is None:
            raise InputError(f"the next needs {arguments[0]}, which is not in its folder")
        dispatcher.adopt(checkpoint.load(path))
    else:
        {"measured": dispatcher.measured, "rollback": dispatcher.rollback}[call](*arguments)  # type: ignore[operator]


def repeat(mission: LoggedMission, log: Log) -> Repeat:
    tries = []
    for tunes in (True, False):
        calls = 0
        try:
            for dispatcher, entry in relive(mission, log, tunes):
                if not entry:
                    return Repeat(calls, "", dispatcher.checkpoint())
                calls += 1
        except InputError as error:
            tries.append(Repeat(max(calls - 1, 0), str(error), None))
    return max(tries, key=lambda one: one.calls)


def began_from(log: Log, policy: Path | None) -> bool:
    start = start_file(log)
    return policy is None or (start is not None and start.read_bytes() == policy.read_bytes())


def as_long_as(settings: Settings, chronicle: Chronicle) -> Settings:
    """For a watch as long as the logged ones were, on average."""
    flights = sum(flight.launch is not None for flight in chronicle.flights)
    hours = min(max(chronicle.coverage.seconds / flights / 3600, _HOURS[0]), _HOURS[1])
    return dataclasses.replace(settings, mission=dataclasses.replace(settings.mission, hours=hours))


def failing(settings: Settings, count: int, flight_hours: float) -> Settings:
    hours = max(flight_hours / count, _HOURS[0]) if count else _NEVER
    mission = dataclasses.replace(settings.mission, hours_between_failures=hours)
    return dataclasses.replace(settings, mission=mission)
