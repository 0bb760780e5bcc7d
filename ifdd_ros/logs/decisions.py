"""Steps from the server's own ~/decisions, which hold exactly what its learner was given."""

from __future__ import annotations

import itertools
import json
import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ifdd_ros.errors import InputError
from ifdd_ros.logs.log import SECOND, Channel, Log, Undecodable
from ifdd_ros.logs.spool import Spool
from ifdd_ros.logs.steps import END, GAP, Account, Change, Step
from ifdd_ros.settings import Settings

if TYPE_CHECKING:
    from ifdd_ros.missions.flyable import Flyable

TOPIC = "decisions"
MISSHAPEN = (
    Undecodable,
    AttributeError,
    LookupError,
    TypeError,
    ValueError,
    RecursionError,
    OverflowError,
)


def play(
    settings: Settings,
    spool: Spool,
    channels: Sequence[tuple[Log, Channel]],
    account: Account,
    timeline: bool,
) -> Iterator[Step | Change]:
    from ifdd_ros.missions.catalogue import flyable

    channels, mission = sorted(channels, key=lambda c: spool.span(c[1])), flyable(settings.mission)
    start = spool.span(channels[0][1])[0]
    for log, channel in channels:
        last: dict[str, Any] | None = None
        for time, payload in spool.of(channel):
            if (record := _parse(channel, payload)) is None:
                log.lose(f"a message on {channel.name} is not a decision")
                continue
            _check_fits(mission, log, record)
            skipped = record["step"] - last["step"] - 1 if last else -1
            flown = tuple(record["flown"]) if record.get("flown") and not skipped else None
            step = Step((time - start) / SECOND, record["state"], flown, False, record)
            if last and flown:
                account.use(step, bool(last.get("covered")))
            elif last and skipped:
                account.drop(GAP if skipped > 0 else "the server restarted", max(skipped, 0) + 1)
            elif last:
                cut = str(record.get("cut"))
                account.drop("a new episode began" if cut == "the first step" else cut)
            if timeline:
                yield from _changes(settings, step, last["state"] if last else None)
            yield step
            last = record
        account.drop(END)


def _check_fits(mission: Flyable, log: Log, record: dict[str, Any]) -> None:
    try:
        mission.state_of(record["state"])
        flown = record.get("flown")
        if flown and tuple(flown) != mission.commands_of(mission.action_of(flown)):
            raise InputError(f"{flown} are not its commands")
    except InputError as error:
        raise InputError(
            f"{log.path}: step {record['step']} is not of this mission ({error}):"
            " use the mission file that flew it, or --from-telemetry"
        ) from None


def _changes(settings: Settings, step: Step, before: list[list[int]] | None) -> Iterator[Change]:
    zones = settings.mission.zone_names
    for index, (one, row) in enumerate(zip(settings.aircraft, step.state, strict=False)):
        if before is None or row != before[index]:
            zone, fuel, *flags = row
            if zone < 0:
                why = str(next(iter((step.record.get("reasons") or [])[index:]), "absent"))
                yield Change(step.time, one.name, None, None, None, None, why)
            elif settings.mission.edges:  # Rescue's state says nothing of health.
                where = zones[zone] + " (perched)" * flags[0]
                yield Change(step.time, one.name, where, fuel, None, None, "")
            else:
                motor, camera = map(bool, flags)
                yield Change(step.time, one.name, zones[zone], fuel, motor, camera, "")


def json_in(channel: Channel, payload: bytes) -> dict[str, Any] | None:
    """The object in a String, if it holds one."""
    try:
        record = json.loads(channel.decode(payload).data)
    except InputError:
        raise
    except MISSHAPEN:
        return None
    return record if isinstance(record, dict) else None


def _parse(channel: Channel, payload: bytes) -> dict[str, Any] | None:
    record = json_in(channel, payload) or {}
    try:
        numbers = [record["step"], *(record.get("flown") or ()), *itertools.chain(*record["state"])]
        sound = all(type(number) is int and abs(number) < 2**62 for number in numbers)
        sound &= (
            math.isfinite(record.get("reward") or 0) and type(record.get("reasons", [])) is list
        )
    except MISSHAPEN:
        return None
    return record if sound else None
