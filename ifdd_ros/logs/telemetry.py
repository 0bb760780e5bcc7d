"""Plays logged readings through the live fleet's own code, tick by tick."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ifdd_ros.coverage import places_of
from ifdd_ros.errors import InputError
from ifdd_ros.logs.chronicle import Chronicle
from ifdd_ros.logs.log import SECOND, Channel, Undecodable
from ifdd_ros.logs.mapping import Mapped
from ifdd_ros.logs.observer import Estimators, Hindsight
from ifdd_ros.logs.spool import Spool
from ifdd_ros.logs.steps import END, GAP, Account, Change, Step
from ifdd_ros.settings import Settings

if TYPE_CHECKING:
    from ifdd_ros.logs.onlooker import Stepper

GAP_STEPS = 2  # Silence this long, from every aircraft, cuts the steps.
MAX_TICKS_A_STEP = 100_000
_LEAST_REST = 3600.0  # Seconds for which a fleet may stand switched off, on one and the same watch.


def shadow(settings: Settings) -> Settings:
    return replace(settings, control=replace(settings.control, mode="shadow", lockstep=False))


def tick_period(settings: Settings, seconds: float | None = None) -> float:
    """About `seconds`, but a whole number to a step. By default, often enough to miss nothing
    that would cut a step: a reading going stale, or a place being passed through."""
    control = settings.control
    if seconds is None:
        speeds = [able.cruise for able in settings.performances()] if settings.posts else []
        narrowest = min(place.radius for place in places_of(settings))
        crossing = narrowest / max(speeds, default=control.cruise_speed)
        seconds = min(control.stale_seconds / 2, control.step_seconds / 20, crossing, 1.0)
        seconds = max(seconds, 1 / control.rate_hz)
    ticks = math.ceil(control.step_seconds / seconds - 1e-3)
    return control.step_seconds / min(max(ticks, 1), MAX_TICKS_A_STEP)


def silences(settings: Settings, sleeps: bool) -> tuple[float, float]:
    """The seconds of silence from the whole fleet that cut the steps, and that end a flight.

    Some logs stop while an aircraft `sleeps` on its pad, and on a watch all may wait for packs.
    """
    cut = GAP_STEPS * settings.control.step_seconds + settings.control.stale_seconds
    rest = max(_LEAST_REST, 90 * settings.ground.charge_minutes if settings.posts else cut)
    return (rest, rest) if settings.posts else (cut, rest if sleeps else cut)


class Player:
    def __init__(self, mapped: Mapped, spool: Spool, period: float, account: Account | None):
        """With no `account` of steps, it only looks."""
        settings, self._mapped, self._spool = shadow(mapped.settings), mapped, spool
        # There is nothing to see between the readings of a slow log. Looking a little after each
        # is due allows for rows that are written late.
        step = settings.control.step_seconds
        interval = min(filter(None, map(spool.interval, mapped.routes)), default=0.0)
        self._period = tick_period(settings, interval * 1.01) if interval > 1.5 * period else period
        self._delay = min(interval, step) / 4 if interval > step / 8 else 0.0
        self._fleet: Any = Estimators(settings)
        self._stepper: Stepper | None = None
        if account:
            from ifdd_ros.logs import onlooker

            # It is no use waiting at the start for a source that the logs do not have.
            whole = not any(role in ("battery", "position") for _, role in mapped.unreported)
            wait = max(settings.control.startup_seconds, self._period) if whole else 0
            self._fleet = onlooker.watcher(settings, min(wait, 3600))
            self._stepper = onlooker.Stepper(self._fleet, settings, account, self._period)
        self._hindsights = self._fresh_hindsights()
        # Why each aircraft's battery and position are no use, until a reading proves valid.
        self._invalid = {
            (index, role): ""
            for index in range(len(settings.aircraft))
            for role in ("battery", "position")
            if (index, role) not in mapped.unreported
        }

    def _fresh_hindsights(self) -> list[Hindsight]:
        return [Hindsight(habits) for habits in self._mapped.habits]

    def never_valid(self) -> list[str]:
        return [
            f"{self._mapped.settings.aircraft[index].name}: no valid {role} reading in the logs:"
            f" {why or 'none of them can be read'}"
            for (index, role), why in self._invalid.items()
        ]

    def play(self, start: int, into: Chronicle, timeline: bool) -> Iterator[Step | Change]:
        """Times count from `start`."""
        mapped, fleet, stepper, period = self._mapped, self._fleet, self._stepper, self._period
        routes = {c: sorted(topics & fleet.topics.keys()) for c, topics in mapped.routes.items()}
        commands = mapped.commands if stepper else {}
        channels = {*(c for c, topics in routes.items() if topics), *commands, *mapped.modes}
        cut, apart = silences(mapped.settings, mapped.sleeps)
        began = due = clock = 0.0
        heard, ticks = -math.inf, 0
        for time, channel, payload in self._spool.merged(channels):
            now = (time - start) / SECOND
            silent = now - heard > cut
            # Before a silence, only the tick that takes in the last readings is left to run.
            while due + 1e-9 < (heard + period if silent else now):
                yield from self._tick(due + 1e-9, clock, into, timeline)
                ticks += 1
                due = began + ticks * period
            if silent:
                if heard > -math.inf:
                    yield from self._end(heard, GAP, timeline)
                if now - heard > apart:
                    into.end_flight()
                began = due = now + self._delay
                ticks, clock = 0, self._spool.clock_of(channel, start)
            heard = now
            if (message := self._decode(channel, payload, routes)) is None:
                continue
            for topic in routes.get(channel, ()):
                # Looking late must not age a reading, or its position would be reckoned on.
                fleet.receive(topic, message, max(now, due) if self._delay else now)
            if stepper and channel in commands:
                stepper.hear_command(commands[channel], message)
            for index in mapped.modes.get(channel, ()):
                self._hindsights[index].hear_mode(message)
        if heard > -math.inf:
            yield from self._tick(due + 1e-9, clock, into, timeline)
            yield from self._end(heard, END, False)
            into.end_flight()

    def _decode(self, channel: Channel, payload: bytes, routes: dict[Channel, list[str]]) -> Any:
        try:
            return channel.decode(payload)
        except Undecodable as error:
            self._spool.log_of(channel).lose(f"a message on {channel.name} was skipped: {error}")
        except InputError:
            if routes.get(channel) or channel not in self._mapped.modes:
                raise
            del self._mapped.modes[channel]  # Its vendor's type is not worth a refusal.
            channel.decode = lambda _: None
        return None

    def _tick(
        self, now: float, clock: float, into: Chronicle, timeline: bool
    ) -> Iterator[Step | Change]:
        fleet, time = self._fleet, round(now - self._delay, 6)
        pairs = list(zip(self._hindsights, fleet.estimators, strict=True))
        for hindsight, estimator in pairs:
            hindsight.prepare(estimator)
        if self._stepper:
            yield from self._stepper.tick(now, time, timeline)
        else:
            fleet.tick(now)
        standings = [
            hindsight.standing(now, estimator, estimate, into.places.values())
            for (hindsight, estimator), estimate in zip(pairs, fleet.estimates, strict=True)
        ]
        into.add(time, clock + time, standings)

    def _end(self, now: float, why: str, timeline: bool) -> Iterator[Change]:
        for index, estimator in enumerate(self._fleet.estimators):
            for channel in estimator.channels:
                key = (index, channel.role)
                if channel.value is not None:
                    self._invalid.pop(key, None)
                elif key in self._invalid:
                    self._invalid[key] = channel.error or self._invalid[key]
        if self._stepper:
            yield from self._stepper.end(now, why, timeline)
        self._fleet.new_episode()
        self._hindsights = self._fresh_hindsights()
