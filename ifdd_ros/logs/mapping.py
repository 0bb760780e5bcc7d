"""Ties the channels of some logs to the mission file's sources.

The file that flies a fleet also replays its logs. Bags are searched for its topics, and other
formats fall back on their presets. The result is settings that the live fleet code reads.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ifdd_ros.errors import InputError
from ifdd_ros.logs.findings import decoded
from ifdd_ros.logs.log import Channel, Log
from ifdd_ros.logs.parts import Part, assign, parts_of
from ifdd_ros.logs.presets import MODES, OVER_SEA, PRESETS, ROLES, fitting
from ifdd_ros.logs.spool import Spool
from ifdd_ros.settings import Settings, stacks
from ifdd_ros.settings.site import Aircraft, lay_out
from ifdd_ros.settings.sources import PRESET, BatterySource
from ifdd_ros.vehicle.readings import Mode
from ifdd_ros.vehicle.sources import mode_reader

# What describes the pack itself, and so holds whichever log reports it.
_OF_THE_PACK = ("reserve", "full", "rebound", "voltage_floor", "voltage_curve", "sag_seconds")
_NEEDED = {"battery": "fuel", "position": "zone"}


class Habits(NamedTuple):
    """Of one aircraft's logs."""

    sleeps: bool  # They stop while it is disarmed.
    over_sea: bool  # Its heights do not count from its pad.
    own_frame: bool  # Its positions count from where it was switched on.
    starts_down: bool  # As in all but a game in lockstep.
    read_mode: Callable[[Any], Mode | None]


@dataclass
class Mapped:
    settings: Settings
    routes: dict[Channel, set[str]] = field(default_factory=dict)  # To the fleet's topics.
    commands: dict[Channel, int] = field(default_factory=dict)  # To the aircraft's index.
    modes: dict[Channel, list[int]] = field(default_factory=dict)  # The same.
    habits: list[Habits] = field(default_factory=list)
    unreported: set[tuple[int, str]] = field(default_factory=set)  # Aircraft and role.
    lacks: list[str] = field(default_factory=list)  # What no step can do without.
    notes: list[str] = field(default_factory=list)  # What was assumed.

    @property
    def sleeps(self) -> bool:
        return any(habits.sleeps for habits in self.habits)


class _Match(NamedTuple):
    part: Part
    channel: Channel
    source: Any


def _has_own_frame(aircraft: Aircraft, parts: Sequence[Part]) -> bool:
    of_autopilot = any(part.log.kind in MODES or part.log.boot_clock for part in parts)
    return aircraft.has_own_frame or (of_autopilot and not aircraft.shared_frame)


class Mapper:
    def __init__(self, settings: Settings, logs: Sequence[Log], spool: Spool) -> None:
        self._settings, self._spool = settings, spool
        datum = settings.places().datum if settings.posts else lay_out(settings.zones)[1]
        self._on_earth = datum is not None
        self._mapped = Mapped(settings)
        parts = [
            p for log in logs for p in parts_of(log, filter(spool.holds, log.channels.values()))
        ]
        self._parts = assign(parts, settings.aircraft, self._mapped.notes)

    def map(self, fleet_topics: Sequence[str]) -> Mapped:
        """`fleet_topics` are those about the whole mission, not one aircraft."""
        self._check_clocks()
        aircraft = tuple(self._aircraft(i, one) for i, one in enumerate(self._settings.aircraft))
        for topic, part in itertools.product(fleet_topics, self._parts):
            self._route(part.find(topic), topic)
        self._mapped.settings = replace(self._settings, aircraft=aircraft)
        return self._mapped

    def _aircraft(self, index: int, aircraft: Aircraft) -> Aircraft:
        parts = [part for part in self._parts if part.owner in (None, aircraft.name)]
        sources: dict[str, Any] = {}
        channels: dict[str, list[Channel]] = {}
        for role in (*ROLES, "fix"):
            if found := [match for part in parts for match in self._matches(part, aircraft, role)]:
                self._check_agree(aircraft.name, role, found)
                channels[role] = [match.channel for match in found]
                sources[role] = self._allowing_for_rate(found[0].source, channels[role])
            else:
                self._mapped.unreported.add((index, role))
                if role not in _NEEDED:
                    sources[role] = type(getattr(aircraft, role))(topic=None)
        result = self._with_origin(index, replace(aircraft, **sources), parts, "fix" in channels)
        self._mapped.habits.append(self._habits(index, result, parts))
        for role, routed in channels.items():
            self._route(routed, getattr(result.sources(), role).topic)
        for part in parts:
            topic = "command" if part.owner else f"{aircraft.name}/command"
            self._mapped.commands |= dict.fromkeys(part.find(topic), index)
        self._note_missing(result, [role for role in (*ROLES, "fix") if role not in channels])
        return result

    def _with_origin(
        self, index: int, aircraft: Aircraft, parts: Sequence[Part], fixed: bool
    ) -> Aircraft:
        """An autopilot counts from where it was switched on. On a watch, that is its pad."""
        placed = aircraft.origin or aircraft.shared_frame or (fixed and self._on_earth)
        if not self._settings.posts or not _has_own_frame(aircraft, parts) or placed:
            return aircraft
        if aircraft.sources().position.frame == "geodetic" or not parts:
            return aircraft
        self._mapped.notes.append(f"{aircraft.name}: its origin is taken to be its pad")
        return replace(aircraft, origin=self._settings.places().pads[index])

    def _habits(self, index: int, aircraft: Aircraft, parts: Sequence[Part]) -> Habits:
        stack = aircraft.sources()
        read = mode_reader(stack.mode, aircraft.hardware_id)
        for part in parts:
            topic, read = MODES.get(part.log.kind, (stack.mode.topic, read))
            for channel in part.find(topic, aircraft):
                self._mapped.modes.setdefault(channel, []).append(index)
        over_sea = (stack.position.fields or ("",))[-1] in OVER_SEA
        over_sea |= any("alt" in part.log.headings for part in parts)  # From ulog2csv.
        sleeps = any(part.log.boot_clock for part in parts)
        real = not self._settings.control.lockstep
        return Habits(sleeps, over_sea, real and _has_own_frame(aircraft, parts), real, read)

    def _matches(self, part: Part, aircraft: Aircraft, role: str) -> list[_Match]:
        """The part's channels for a role, each with the source that reads it."""
        written, topic = getattr(aircraft, role), getattr(aircraft.sources(), role).topic
        if part.log.kind not in PRESETS or written.topic is None:
            return [_Match(part, channel, written) for channel in part.find(topic, aircraft)]
        # A source that names one of the log's own topics is meant for it, not for the live stack.
        own = written.topic != PRESET and part.log.kind != "csv"
        named = part.channels.get(written.topic.strip("/")) if own else None
        options = fitting(
            part.log, {named.name: named} if named else part.channels, role, self._sample
        )
        usable = [
            (c, p) for c, p in options if self._on_earth or getattr(p, "frame", "") != "geodetic"
        ]
        if not usable:
            if options:
                self._mapped.lacks.append(
                    f"{aircraft.name}: {part.label} gives latitude and longitude, and no"
                    f" {'post' if self._settings.posts else 'zone'} does"
                )
            return [_Match(part, named, written)] if named else []
        channel, preset = usable[0]
        kept = {key: getattr(written, key) for key in _OF_THE_PACK if hasattr(written, key)}
        source = stacks.over(preset, written) if named else replace(preset, **kept)
        if role == "battery" and not self._is_gauged(aircraft.name, channel, source):
            return []
        if not named and f"{channel.name}/1" in part.channels:
            self._mapped.notes.append(
                f"{aircraft.name}: the first {channel.name} is used;"
                f" for the next, set {role}.topic to {channel.name}/1"
            )
        return [_Match(part, channel, replace(source, topic=f"/{aircraft.name}/{preset.topic}"))]

    def _is_gauged(self, name: str, channel: Channel, source: BatterySource) -> bool:
        if not (gauged := bool(source.field or source.voltage_curve)):
            self._mapped.lacks.append(
                f"{name}: {channel.name} has volts but no percentage: give battery.voltage_curve"
            )
        return gauged

    def _sample(self, channel: Channel) -> Iterator[Any]:
        return decoded(channel, (payload for _, payload in self._spool.of(channel)))

    def _route(self, channels: Sequence[Channel], topic: str) -> None:
        for channel in channels:
            self._mapped.routes.setdefault(channel, set()).add(topic)

    def _allowing_for_rate(self, source: Any, channels: Sequence[Channel]) -> Any:
        """Logs are often slower than live topics. A reading lasts until the next is overdue."""
        control = self._settings.control
        lasts = min(
            1.5 * max(map(self._spool.interval, channels)), 0.9 * control.step_seconds, 3600
        )
        stale = source.stale_seconds or control.stale_seconds
        return replace(source, stale_seconds=lasts) if lasts > stale else source

    def _check_agree(self, name: str, role: str, found: Sequence[_Match]) -> None:
        if any(match.source != found[0].source for match in found):
            raise InputError(f"{name}: its {role} is in logs of different kinds: give one kind")
        spans = sorted((self._spool.span(match.channel), match.part.label) for match in found)
        for ((_, end), first), ((start, _), second) in itertools.pairwise(spans):
            if start < end:
                raise InputError(
                    f"{first} and {second} both give {name} at the same times: drop one, name"
                    " their aircraft as in NAME=LOG, or move one with --offset"
                )

    def _check_clocks(self) -> None:
        unmoved = [log for log in dict.fromkeys(p.log for p in self._parts) if log.offset is None]
        for log in unmoved if len(unmoved) > 1 else ():
            if log.boot_clock and log.boot_utc is None:
                raise InputError(
                    f"{log.path}: it has no GPS time, so its clock counts from power-on: place it"
                    f" among the others with --offset {log.aircraft or log.path}=SECONDS"
                )

    def _note_missing(self, aircraft: Aircraft, missing: Sequence[str]) -> None:
        mapped, name, stack = self._mapped, aircraft.name, aircraft.sources()
        if set(ROLES) <= set(missing):
            mapped.lacks.append(f"{name}: not in the logs (no {stack.position.topic})")
            return
        for role in missing:
            if role in _NEEDED:
                mapped.lacks.append(
                    f"{name}: no {role} in the logs: its {_NEEDED[role]} is unknown"
                )
            elif role != "fix":
                mapped.notes.append(f"{name}: no {role} in the logs: its {role} is taken to work")
            elif self._on_earth and stack.position.frame != "geodetic" and not aircraft.origin:
                mapped.notes.append(f"{name}: no fix in the logs: its origin is taken as [0, 0, 0]")
