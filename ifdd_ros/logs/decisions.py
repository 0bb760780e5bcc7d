"""Steps from the server's own ~/decisions, which hold exactly what its learner was given."""

from __future__ import annotations

import itertools
import json
import math
from collections.abc import Iterator, Sequence
from typing import Any

from ifdd_ros.errors import InputError
from ifdd_ros.logs.log import SECOND, Channel, Log, Undecodable
from ifdd_ros.logs.spool import Spool
from ifdd_ros.logs.steps import END, GAP, Account, Change, Step
from ifdd_ros.missions.catalogue import flyable
from ifdd_ros.missions.pst.rules import ABSENT
from ifdd_ros.missions.sortie import Sortie
from ifdd_ros.settings import Settings

TOPIC = "decisions"
_MISSHAPEN = (
    Undecodable,
    AttributeError,
    LookupError,
    TypeError,
    ValueError,
    RecursionError,
    OverflowError,
)


class Decisions:
    def __init__(
        self, settings: Settings, spool: Spool, channels: Sequence[tuple[Log, Channel]]
    ) -> None:
        self._settings, self._spool = settings, spool
        self._channels = sorted(channels, key=lambda pair: spool.span(pair[1]))
        self._zones, self._mission = settings.mission.zone_names, flyable(settings.mission)
        self.start = spool.span(self._channels[0][1])[0]

    def play(self, account: Account, timeline: bool) -> Iterator[Step | Change]:
        for log, channel in self._channels:
            last: dict[str, Any] | None = None
            for time, payload in self._spool.of(channel):
                if (record := parse(channel, payload)) is None:
                    log.lose(f"a message on {channel.name} is not a decision")
                    continue
                self._check_fits(log, record)
                skipped = record["step"] - last["step"] - 1 if last else -1
                flown = tuple(record["flown"]) if record.get("flown") and not skipped else None
                step = Step((time - self.start) / SECOND, record["state"], flown, False, record)
                if last and flown:
                    account.use(step, bool(last.get("covered")))
                elif last and skipped:
                    account.drop(
                        GAP if skipped > 0 else "the server restarted", max(skipped, 0) + 1
                    )
                elif last:
                    cut = str(record.get("cut"))
                    account.drop("a new episode began" if cut == "the first step" else cut)
                if timeline:
                    yield from self._changes(step, last["state"] if last else None)
                yield step
                last = record
            account.drop(END)

    def _check_fits(self, log: Log, record: dict[str, Any]) -> None:
        mission, flown = self._mission, record.get("flown")
        try:
            mission.state_of(record["state"])
            if flown and tuple(flown) != mission.commands_of(mission.action_of(flown)):
                raise InputError(f"{flown} are not its commands")
        except InputError as error:
            raise InputError(
                f"{log.path}: step {record['step']} is not of this mission ({error}):"
                " use the mission file that flew it, or --from-telemetry"
            ) from None

    def _changes(self, step: Step, before: list[list[int]] | None) -> Iterator[Change]:
        for index, row in enumerate(step.state[: len(self._settings.aircraft)]):
            if before is None or row != before[index]:
                name, (zone, fuel, *flags) = self._settings.aircraft[index].name, row
                if zone == ABSENT:
                    why = str(next(iter((step.record.get("reasons") or [])[index:]), "absent"))
                    yield Change(step.time, name, None, None, None, None, why)
                elif isinstance(self._mission, Sortie):  # Its state says nothing of health.
                    where = self._zones[zone] + " (perched)" * flags[0]
                    yield Change(step.time, name, where, fuel, None, None, "")
                else:
                    motor, camera = map(bool, flags)
                    yield Change(step.time, name, self._zones[zone], fuel, motor, camera, "")


def parse(channel: Channel, payload: bytes) -> dict[str, Any] | None:
    """The decision in a message, if it is one."""
    try:
        record = json.loads(channel.decode(payload).data)
        numbers = [record["step"], *(record.get("flown") or ()), *itertools.chain(*record["state"])]
        sound = all(type(number) is int and abs(number) < 2**62 for number in numbers)
        sound &= (
            math.isfinite(record.get("reward") or 0) and type(record.get("reasons", [])) is list
        )
    except InputError:
        raise
    except _MISSHAPEN:
        return None
    return record if sound else None
