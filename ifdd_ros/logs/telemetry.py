"""Plays logged readings through the live fleet code, which watches as it does in shadow mode."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from ifdd_ros.fleet.aircraft import Tracker
from ifdd_ros.fleet.loop import Fleet
from ifdd_ros.fleet.orders import COMMAND_NAMES, LOITER, Commands, Decision, Rows
from ifdd_ros.logs.log import SECOND, Channel, Log, Undecodable
from ifdd_ros.logs.mapping import Mapped
from ifdd_ros.logs.spool import Spool
from ifdd_ros.logs.steps import END, GAP, Account, Change, Step
from ifdd_ros.missions.catalogue import flyable
from ifdd_ros.settings import Settings

GAP_STEPS = 2  # Silence this long, from every aircraft, ends a flight.
MAX_TICKS_A_STEP = 100_000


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


def watcher(settings: Settings, startup_seconds: float = 0) -> Fleet:
    control = replace(
        settings.control,
        mode="shadow",
        lockstep=False,
        decide_seconds=86400,
        startup_seconds=startup_seconds,
    )
    return Fleet(replace(settings, control=control), _Onlooker(settings))


def tick_period(settings: Settings, seconds: float | None = None) -> float:
    """About `seconds`, but a whole number to a step. By default, often enough to miss nothing
    that would cut a step: a reading going stale, or a zone being passed through."""
    control = settings.control
    if seconds is None:
        crossing = min(zone.radius for zone in settings.zones.values()) / control.cruise_speed
        seconds = min(control.stale_seconds / 2, control.step_seconds / 20, crossing)
        seconds = max(seconds, 1 / control.rate_hz)
    ticks = math.ceil(control.step_seconds / seconds - 1e-3)
    return control.step_seconds / min(max(ticks, 1), MAX_TICKS_A_STEP)


class Player:
    def __init__(
        self, mapped: Mapped, spool: Spool, period: float, logs: dict[Channel, Log]
    ) -> None:
        self._mapped, self._spool, self._logs = mapped, spool, logs
        self._step = mapped.settings.control.step_seconds
        # There is nothing to see between the readings of a slow log. Looking a little after each
        # is due allows for rows that are written late.
        interval = min(filter(None, map(spool.interval, mapped.routes)), default=0.0)
        slow = interval > 1.5 * period
        self._period = tick_period(mapped.settings, interval * 1.01) if slow else period
        self._delay = min(interval, self._step) / 4 if interval > self._step / 8 else 0.0
        # It is no use waiting at the start for a source that the logs do not have.
        whole = not any(role in ("battery", "position") for _, role in mapped.unreported)
        wait = max(mapped.settings.control.startup_seconds, self._period) if whole else 0
        self._fleet = watcher(mapped.settings, min(wait, 3600))
        self._standing: dict[str, tuple[Any, ...]] = {}
        self._commands: list[int | None] = [None] * len(mapped.settings.aircraft)
        self._asked: list[int | None] = []
        self._last: Decision | None = None
        self.start: int | None = None
        # Why each aircraft's battery and position are no use, until a reading proves valid.
        self._invalid = {
            (one.name, role): ""
            for index, one in enumerate(self._fleet.aircraft)
            for role in ("battery", "position")
            if (index, role) not in mapped.unreported
        }

    def never_valid(self) -> list[str]:
        return [
            f"{name}: no valid {role} reading in the logs: {why or 'none of them can be read'}"
            for (name, role), why in self._invalid.items()
        ]

    def play(self, account: Account, timeline: bool) -> Iterator[Step | Change]:
        mapped, fleet = self._mapped, self._fleet
        routes = {c: sorted(topics & fleet.topics.keys()) for c, topics in mapped.routes.items()}
        channels = [*(c for c, topics in routes.items() if topics), *mapped.commands]
        began = heard = due = 0.0
        ticks = 0
        for time, channel, payload in self._spool.merged(channels):
            first, self.start = self.start is None, time if self.start is None else self.start
            now = (time - self.start) / SECOND
            gap = now - heard > GAP_STEPS * self._step + mapped.settings.control.stale_seconds
            # Before a gap, only the tick that takes in the last readings is left to run.
            while not first and due + 1e-9 < (heard + self._period if gap else now):
                yield from self._tick(due + 1e-9, account, timeline)
                ticks += 1
                due = began + ticks * self._period
            if gap:
                yield from self._end(heard, GAP, account, timeline)
            if first or gap:
                began = due = now + self._delay
                ticks = 0
            heard = now
            try:
                message = channel.decode(payload)
            except Undecodable as error:
                self._logs[channel].lose(f"a message on {channel.name} was skipped: {error}")
                continue
            for topic in routes.get(channel, ()):
                fleet.receive(topic, message, now)
            if channel in mapped.commands:
                self._commands[mapped.commands[channel]] = _command_in(message)
        if self.start is not None:
            yield from self._tick(due + 1e-9, account, timeline)
            yield from self._end(heard, END, account, False)

    def _tick(self, now: float, account: Account, timeline: bool) -> Iterator[Step | Change]:
        last, time = self._last, round(now - self._delay, 6)
        if not self._asked and (last is None or now - last.time >= self._step / 2 - 1e-6):
            self._asked = self._commands.copy()  # Whatever is logged at a step's start is in force.
        decision = self._fleet.tick(now)
        if timeline:
            for one in self._fleet.aircraft:
                standing = self._stands(one, now)
                if standing != self._standing.get(one.name) and self._fleet.started:
                    self._standing[one.name] = standing
                    yield Change(time, one.name, *standing)
        if decision:
            flown = decision.flown
            told = not self._mapped.settings.mission.edges  # On a graph, "advance" names no node.
            inferred = flown is not None and not (told and list(flown) == self._asked)
            step = Step(time, decision.state, flown, inferred, decision.record())
            if last and flown:
                account.use(step, last.covered)
            elif last:
                account.drop(decision.cut or "")
            slow = self._period > self._step / 2
            self._last, self._asked = decision, self._commands.copy() if slow else []
            yield step

    def _stands(self, one: Tracker, now: float) -> tuple[Any, ...]:
        known = {c.role for c in one.channels if now <= c.expires or getattr(c, "by_age", False)}
        zone = "between" if one.zone is None else self._fleet.site.names[one.zone]
        return (
            zone if one.placed else None,
            one.fuel if "battery" in known else None,
            one.motor if "motor" in known else None,
            one.camera if "camera" in known else None,
            one.problem,
        )

    def _end(self, now: float, why: str, account: Account, timeline: bool) -> Iterator[Change]:
        for one in self._fleet.aircraft:
            for channel in one.channels:
                key = (one.name, channel.role)
                if channel.value is not None:
                    self._invalid.pop(key, None)
                elif key in self._invalid:
                    self._invalid[key] = channel.error or self._invalid[key]
        if self._last is None or why == GAP or now > self._last.time:
            account.drop(why)
        self._fleet.new_episode()
        self._last, self._standing, self._asked = None, {}, []
        self._commands = [None] * len(self._commands)
        for one in self._fleet.aircraft if timeline else ():
            yield Change(round(now, 6), one.name, None, None, None, None, why)


def _command_in(message: Any) -> int | None:
    """From a String on a command topic, or a CSV cell."""
    value = getattr(message, "data", getattr(message, "command", None))
    if isinstance(value, str):
        return COMMAND_NAMES.index(value) if value in COMMAND_NAMES else None
    return int(value) if isinstance(value, float) and math.isfinite(value) else None
