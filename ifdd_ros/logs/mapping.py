"""Ties the channels of some logs to the mission file's aircraft.

The file that flies a fleet also replays its logs. Bags are searched for its topics, and other
formats fall back on their presets. The result is settings that the live fleet code reads.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ifdd_ros.errors import InputError
from ifdd_ros.logs.formats.cells import tidy
from ifdd_ros.logs.log import Channel, Log, Undecodable
from ifdd_ros.logs.presets import PRESETS, ROLES
from ifdd_ros.logs.spool import Spool
from ifdd_ros.settings import Settings, stacks
from ifdd_ros.settings.schema import nearest
from ifdd_ros.settings.site import Aircraft, lay_out
from ifdd_ros.settings.sources import PRESET, BatterySource, PositionSource, Source

# What describes the pack itself, and so holds whichever log reports it.
_OF_THE_PACK = ("reserve", "full", "rebound", "voltage_floor", "voltage_curve", "sag_seconds")
_WITHOUT = {
    "battery": "its fuel is unknown",
    "position": "its zone is unknown",
    "motor": "its motor is taken to work",
    "camera": "its camera is taken to work",
}


def plain(topic: str) -> str:
    """A topic without its leading slash, or the version that PX4 appends."""
    return re.sub(r"_v\d+$", "", topic.strip("/"))


@dataclass
class Part:
    """The channels of one log that are about one aircraft, or about any, if `owner` is None."""

    log: Log
    channels: dict[str, Channel]
    owner: str | None
    label: str

    def find(self, topic: str | None, namespace: str = "") -> list[Channel]:
        """The channels with this name, under any namespace; or failing that, without its own."""
        for wanted in (topic, topic.removeprefix(namespace)) if topic else ():
            named = {name: c for name, c in self.channels.items() if plain(name) == plain(wanted)}
            ending = f"/{plain(wanted)}"
            under = {name: c for name, c in self.channels.items() if plain(name).endswith(ending)}
            if len({plain(name) for name in named or under}) > 1:
                first, second, *_ = under
                raise InputError(
                    f"{self.label}: {topic} could be {first} or {second}: give the topic in full"
                )
            if named or under:
                return list((named or under).values())
        return []


def parts_of(log: Log, channels: Sequence[Channel]) -> list[Part]:
    """A CSV file may name several aircraft, and a tlog may hold several vehicles."""
    parts: dict[Any, Part] = {}
    for channel in channels:
        key: Any = None
        names = [channel.full_name]
        if log.kind == "csv":
            key, _, name = channel.name.rpartition("/")
            names = [name]
        elif log.kind == "tlog":
            key, names = channel.instance, [channel.name]
        owner = key if log.kind == "csv" and key else log.aircraft
        label = f"{log.path}" + (f" (system {key})" if log.kind == "tlog" else "")
        part = parts.setdefault(key, Part(log, {}, owner, label))
        part.channels.update(dict.fromkeys(names, channel))
    found = [parts[key] for key in sorted(parts, key=lambda key: key or 0 * (key or 0))]
    if log.kind == "tlog":  # A ground station or a gimbal is a system too.
        found = [part for part in found if "SYS_STATUS" in part.channels] or found
    return found


def preset_for(
    part: Part, role: str, geodetic: bool, first_message: Any, only: Channel | None = None
) -> Iterator[tuple[Channel, Any]]:
    """The presets that fit what a part holds, best first. `first_message` decodes a channel's."""
    for preset in PRESETS.get(part.log.kind, {}).get(role, ()):
        channel = only or part.channels.get(preset.topic or "")
        if channel is None or channel.name.rpartition("/")[2] != preset.topic:
            continue
        if isinstance(preset, PositionSource) and preset.frame == "geodetic" and not geodetic:
            continue
        wanted = getattr(preset, "field", None)
        if part.log.kind == "csv":
            fits = not wanted or wanted in channel.type_name.split(", ")
        else:
            fits = not wanted or hasattr(first_message(channel), wanted)
        if fits:
            yield channel, preset


@dataclass
class Mapped:
    settings: Settings
    routes: dict[Channel, set[str]] = field(default_factory=dict)  # To the fleet's topics.
    commands: dict[Channel, int] = field(default_factory=dict)  # To the aircraft's index.
    notes: list[str] = field(default_factory=list)
    unreported: set[tuple[int, str]] = field(default_factory=set)  # Aircraft and role.


class Mapper:
    def __init__(self, settings: Settings, logs: Sequence[Log], spool: Spool) -> None:
        self._settings, self._spool = settings, spool
        self._geodetic = lay_out(settings.zones)[1] is not None
        self._mapped = Mapped(settings)
        self._parts = [
            part
            for log in logs
            for part in parts_of(log, [c for c in log.channels.values() if spool.holds(c)])
        ]

    def map(self, fleet_topics: Sequence[str]) -> Mapped:
        """`fleet_topics` are those about the whole mission, not one aircraft."""
        self._find_owners()
        aircraft = tuple(self._aircraft(i, one) for i, one in enumerate(self._settings.aircraft))
        for topic, part in itertools.product(fleet_topics, self._parts):
            self._route(part.find(topic), topic)
        self._mapped.settings = replace(self._settings, aircraft=aircraft)
        self._check_clocks()
        return self._mapped

    def _find_owners(self) -> None:
        aircraft, notes = self._settings.aircraft, self._mapped.notes
        names = {tidy(one.name): one.name for one in aircraft}
        loose = []
        for part in list(self._parts):
            in_path = set(re.split(r"[\W]+", tidy(str(part.log.path)).replace("_", " ")))
            named = [name for key, name in names.items() if set(key.split("_")) <= in_path]
            if part.owner and tidy(part.owner) not in names:
                hint = nearest(part.owner, list(names.values()))
                if part.owner == part.log.aircraft:
                    raise InputError(f"{part.owner}: not an aircraft of the mission file; {hint}")
                notes.append(f"{part.label}: the rows of {part.owner!r} are ignored; {hint}")
                self._parts.remove(part)
            elif part.owner:
                part.owner = names[tidy(part.owner)]
            elif part.log.kind in PRESETS or not any(self._reports(part, a, "") for a in aircraft):
                alone = sum(other.log is part.log for other in self._parts) == 1
                part.owner = named[0] if len(named) == 1 and alone else None
                loose.append(part)
        for part in loose:
            free = [a for a in aircraft if all(a.name != other.owner for other in self._parts)]
            fitting = [one for one in free if self._reports(part, one, one.topic(""))]
            if not part.owner and part.log.kind not in PRESETS and not fitting:
                if any(self._reports(part, one, one.topic("")) for one in aircraft):
                    free = []
                else:
                    continue  # It holds no battery or position that the mission file names.
            if not part.owner and not free:
                raise InputError(f"{part.label}: say whose log it is, as in NAME={part.log.path}")
            part.owner = part.owner or (fitting or free)[0].name
            notes.append(f"{part.label} is read as {part.owner}'s log")

    @staticmethod
    def _reports(part: Part, aircraft: Aircraft, namespace: str) -> bool:
        stack = aircraft.sources()
        topics = [source.topic or "" for source in (stack.battery, stack.position)]
        wanted = [plain(topic.removeprefix(namespace)) for topic in topics]
        return any(
            f"/{plain(name)}".endswith(f"/{topic}") for name in part.channels for topic in wanted
        )

    def _aircraft(self, index: int, aircraft: Aircraft) -> Aircraft:
        mapped, name = self._mapped, aircraft.name
        parts = [part for part in self._parts if part.owner in (None, name)]
        changes: dict[str, Any] = {}
        for role in (*ROLES, "fix"):
            written = getattr(aircraft, role)
            found = [hit for part in parts for hit in self._source(part, aircraft, role)]
            if not found:
                mapped.unreported.add((index, role))
                if role not in ("battery", "position"):
                    changes[role] = type(written)(topic=None)
                continue
            source = found[0][2]
            if any(replace(s, topic=source.topic) != source for _, _, s in found):
                raise InputError(f"{name}: its {role} is in logs of different kinds: give one kind")
            self._check_no_overlap(name, found)
            channels = [channel for _, channel, _ in found]
            changes[role] = self._allowing_for_rate(aircraft, role, source, channels)
        result = replace(aircraft, **changes)
        for role in changes:
            topic = getattr(result.sources(), role).topic
            for part in parts if topic else ():
                self._route([hit[1] for hit in self._source(part, aircraft, role, False)], topic)
        for part in parts:
            own = aircraft.topic("") if part.owner else ""
            for channel in part.find("command" if part.owner else f"{name}/command", own):
                mapped.commands[channel] = index
        self._note_missing(index, aircraft, result)
        return result

    def _source(
        self, part: Part, aircraft: Aircraft, role: str, tell: bool = True
    ) -> list[tuple[Part, Channel, Any]]:
        """The part's channels for a role, each with the source that reads it."""
        written, topic = getattr(aircraft, role), getattr(aircraft.sources(), role).topic
        own = aircraft.topic("") if part.owner else ""
        if part.log.kind not in PRESETS:
            return [(part, channel, written) for channel in part.find(topic, own)]
        asked = part.log.kind != "csv" and written.topic not in (PRESET, None)
        named = part.channels.get(plain(topic.removeprefix(own))) if asked else None
        presets = preset_for(part, role, self._geodetic, self._first_message, named)
        for channel, preset in presets if written.topic else ():
            kept = {key: getattr(written, key) for key in _OF_THE_PACK if hasattr(written, key)}
            source = stacks.over(preset, written) if named else replace(preset, **kept)
            if isinstance(source, BatterySource) and not (source := self._battery(channel, source)):
                if tell:
                    self._mapped.notes.append(
                        f"{aircraft.name}: {channel.name} has volts but no percentage:"
                        " give battery.voltage_curve"
                    )
                return []
            if tell and not named and f"{channel.name}/1" in part.channels:
                self._mapped.notes.append(
                    f"{aircraft.name}: the first {channel.name} is used;"
                    f" for the next, set {role}.topic to {channel.name}/1"
                )
            label = channel.full_name if part.log.kind != "tlog" else channel.name
            return [(part, channel, replace(source, topic=label.removeprefix(f"{tidy(own)}")))]
        return [(part, named, written)] if named else []

    def _battery(self, channel: Channel, source: BatterySource) -> BatterySource | None:
        if source.field and source.voltage_curve:  # An autopilot with no gauge reports -1.
            charge = getattr(self._first_message(channel), source.field, 0)
            return source if charge >= 0 else replace(source, field=None)
        return source if source.field or source.voltage_curve else None

    def _first_message(self, channel: Channel) -> Any:
        try:
            return channel.decode(next(self._spool.of(channel))[1])
        except Undecodable:
            return None

    def _route(self, channels: Sequence[Channel], topic: str) -> None:
        for channel in channels:
            self._mapped.routes.setdefault(channel, set()).add(topic)

    def _allowing_for_rate(
        self, aircraft: Aircraft, role: str, source: Source, channels: Sequence[Channel]
    ) -> Source:
        """Logs are often slower than live topics. A reading lasts until the next is overdue."""
        control = self._settings.control
        interval = max(map(self._spool.interval, channels))
        lasts = min(1.5 * interval, 0.9 * control.step_seconds, 3600)
        stale = source.stale_seconds or control.stale_seconds
        return replace(source, stale_seconds=lasts) if lasts > stale else source

    def _check_no_overlap(self, name: str, found: Sequence[tuple[Part, Channel, Any]]) -> None:
        spans = sorted((self._spool.span(channel), part.label) for part, channel, _ in found)
        for ((_, end), first), ((start, _), second) in itertools.pairwise(spans):
            if start < end:
                raise InputError(
                    f"{first} and {second} both give {name} at the same times: drop one, name"
                    " their aircraft as in NAME=LOG, or move one with --offset"
                )

    def _check_clocks(self) -> None:
        logs = {part.log for part in self._parts}
        unmoved = [log for log in logs if log.offset is None]
        for log in unmoved if len(unmoved) > 1 else ():
            if log.boot_clock and log.boot_utc is None:
                raise InputError(
                    f"{log.path}: it has no GPS time, so its clock counts from power-on: place it"
                    f" among the others with --offset {log.aircraft or log.path}=SECONDS"
                )

    def _note_missing(self, index: int, aircraft: Aircraft, result: Aircraft) -> None:
        missing = [role for role in ROLES if (index, role) in self._mapped.unreported]
        notes, stack = self._mapped.notes, aircraft.sources()
        if len(missing) == len(ROLES):
            notes.append(f"{aircraft.name}: not in the logs (no {stack.position.topic})")
            return
        notes += [f"{aircraft.name}: no {role} in the logs: {_WITHOUT[role]}" for role in missing]
        local = result.sources().position.frame != "geodetic" and "position" not in missing
        if self._geodetic and local and not aircraft.origin and not result.sources().fix.topic:
            notes.append(f"{aircraft.name}: no fix in the logs: its origin is taken as [0, 0, 0]")
