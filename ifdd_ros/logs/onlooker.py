"""The papers' steps, as the live fleet code makes them of logged readings in shadow mode."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from ifdd_ros.fleet.core import Fleet
from ifdd_ros.fleet.game import Rows, fuel_of
from ifdd_ros.fleet.goals import COMMAND_NAMES, LOITER, Commands, Decision
from ifdd_ros.logs.observer import pads_of
from ifdd_ros.logs.steps import GAP, Account, Change, Step
from ifdd_ros.missions.catalogue import flyable
from ifdd_ros.settings import Settings
from ifdd_ros.settings.onboard import OnboardSettings
from ifdd_ros.settings.site import lay_out

_ALOFT = 30.0  # Metres, for a zone that the mission file leaves on the ground.


class _Choice(NamedTuple):
    commands: Commands
    reward: float | None
    terminal: bool
    value: float = math.nan
    source: str = "log"


class _Onlooker:
    """Stands in for the pilot, since the flight has been flown."""

    def __init__(self, settings: Settings) -> None:
        self._mission = flyable(settings.mission)
        self._still = (LOITER,) * settings.mission.uavs
        self._before: Rows | None = None

    def decide(self, rows: Rows, flown: Commands | None, lasted: float) -> _Choice:
        mission, before = self._mission, self._before
        self._before = state = mission.state_of(rows)
        if flown is None or before is None:
            return _Choice(self.redirect(rows), None, False)
        reward, terminal = mission.outcome(before, mission.action_of(flown), state)
        return _Choice(self.redirect(rows), reward, terminal and mission.episodic)

    def redirect(self, rows: Rows) -> Commands:
        return self._still


def watcher(shadow: Settings, startup_seconds: float = 0) -> Fleet:
    """Nobody is routed, so a site that has no room for lanes still has its logs read."""
    control = replace(shadow.control, decide_seconds=86400, startup_seconds=startup_seconds)
    centres, grounds = lay_out(shadow.zones)[0], pads_of(shadow)[0]
    floor, zones = max(up for _, _, up in grounds.values()), dict(shadow.zones)
    for name, (east, north, up) in centres.items():
        if name not in grounds and up <= floor:
            zones[name] = replace(zones[name], position=(east, north, floor + _ALOFT), height=None)
    close = OnboardSettings(separation=0.1)
    lenient = Settings(shadow.mission, shadow.learner, control, zones, shadow.aircraft, close)
    return Fleet(lenient, _Onlooker(shadow))


class Stepper:
    """Ticks a fleet, and keeps account of its steps."""

    def __init__(self, fleet: Fleet, settings: Settings, account: Account, period: float) -> None:
        self._fleet, self._settings, self._account, self._period = fleet, settings, account, period
        self._standing: dict[str, tuple[Any, ...]] = {}
        self._commands: list[int | None] = [None] * len(settings.aircraft)
        self._asked: list[int | None] = []
        self._last: Decision | None = None

    def hear_command(self, index: int, message: Any) -> None:
        """From a String on a command topic, or a CSV cell."""
        value, command = getattr(message, "data", getattr(message, "command", None)), None
        if value in COMMAND_NAMES:
            command = COMMAND_NAMES.index(value)
        elif isinstance(value, float) and math.isfinite(value):
            command = int(value)
        self._commands[index] = command

    def tick(self, now: float, time: float, timeline: bool) -> Iterator[Step | Change]:
        """`time` is what `now` is called in the steps."""
        last, seconds = self._last, self._settings.control.step_seconds
        if not self._asked and (last is None or now - last.time >= seconds / 2 - 1e-6):
            self._asked = self._commands.copy()  # Whatever is logged at a step's start is in force.
        decision = self._fleet.tick(now)
        if timeline and self._fleet.started:
            for index, one in enumerate(self._settings.aircraft):
                if (standing := self._stands(index, now)) != self._standing.get(one.name):
                    self._standing[one.name] = standing
                    yield Change(time, one.name, *standing)
        if decision:
            flown = decision.flown
            told = not self._settings.mission.edges  # On a graph, "advance" names no node.
            inferred = flown is not None and not (told and list(flown) == self._asked)
            step = Step(time, decision.state, flown, inferred, decision.record())
            if last and flown:
                self._account.use(step, last.covered)
            elif last:
                self._account.drop(decision.cut or "")
            slow = self._period > seconds / 2
            self._last, self._asked = decision, self._commands.copy() if slow else []
            yield step

    def _stands(self, index: int, now: float) -> tuple[Any, ...]:
        member, settings = self._fleet.members[index], self._settings
        estimate, zone = member.view.estimate, member.view.where.zone
        channels = member.estimator.channels
        known = {c.role for c in channels if now <= c.expires or getattr(c, "by_age", False)}
        battery, fuel = settings.aircraft[index].battery, None
        if "battery" in known and not math.isnan(estimate.charge):
            fuel = fuel_of(estimate.charge, battery, settings.mission.fuel)
        return (
            (zone or "between") if estimate.known else None,
            fuel,
            estimate.motor if "motor" in known else None,
            estimate.camera if "camera" in known else None,
            str(estimate.problem or ""),
        )

    def end(self, now: float, why: str, timeline: bool) -> Iterator[Change]:
        if self._last is None or why == GAP or now > self._last.time:
            self._account.drop(why)
        self._last, self._standing, self._asked = None, {}, []
        self._commands = [None] * len(self._commands)
        for one in self._settings.aircraft if timeline else ():
            yield Change(round(now, 6), one.name, None, None, None, None, why)
