"""Which channels of which log are about which aircraft."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ifdd_ros.errors import InputError
from ifdd_ros.logs.formats.cells import tidy
from ifdd_ros.logs.log import Channel, Log
from ifdd_ros.logs.presets import PRESETS
from ifdd_ros.settings.schema import nearest
from ifdd_ros.settings.site import Aircraft


def plain(topic: str) -> str:
    """A topic without its leading slash, or the version that PX4 appends."""
    return re.sub(r"_v\d+$", "", topic.strip("/"))


@dataclass(eq=False)
class Part:
    """The channels of one log that are about one aircraft, or about any, if `owner` is None."""

    log: Log
    channels: dict[str, Channel]
    owner: str | None
    label: str
    system: int | None = None  # In a tlog.

    def find(self, topic: str | None, aircraft: Aircraft | None = None) -> list[Channel]:
        """A topic's channels. An aircraft's own log may leave out the aircraft's namespace."""
        if topic is None:
            return []
        found = self._matching(topic)
        if not found and aircraft and self.owner:
            found = self._matching(topic.removeprefix(aircraft.topic("")))
        if len(set(map(plain, found))) > 1:
            raise InputError(
                f"{self.label}: {topic} could be {found[0]} or {found[1]}: give the topic in full"
            )
        return [self.channels[name] for name in found]

    def _matching(self, topic: str) -> list[str]:
        """The names that equal the topic; or else, those that hold it under some namespace."""
        equal = [name for name in self.channels if plain(name) == plain(topic)]
        return equal or [name for name in self.channels if plain(name).endswith(f"/{plain(topic)}")]

    def reports(self, aircraft: Aircraft, namespaced: bool) -> bool:
        stack, dropped = aircraft.sources(), "" if namespaced else aircraft.topic("")
        topics = (source.topic or "" for source in (stack.battery, stack.position))
        return any(self._matching(topic.removeprefix(dropped)) for topic in topics)


def parts_of(log: Log, channels: Iterable[Channel]) -> list[Part]:
    """A CSV file may name several aircraft, and a tlog may hold several vehicles."""
    parts: dict[Any, Part] = {}
    for channel in channels:
        key: Any = ""
        name, owner, label = channel.full_name, log.aircraft, str(log.path)
        if log.kind == "csv":
            key = channel.name.rpartition("/")[0]
            name = name.removeprefix(f"{key}/")
            owner = key or owner
        elif log.kind == "tlog":
            key, name, label = (
                channel.instance,
                channel.name,
                f"{label} (system {channel.instance})",
            )
        system = key if log.kind == "tlog" else None
        parts.setdefault(key, Part(log, {}, owner, label, system)).channels[name] = channel
    found = [parts[key] for key in sorted(parts)]
    if log.kind == "tlog":  # A ground station or a gimbal is a system too.
        return [part for part in found if "SYS_STATUS" in part.channels] or found
    return found


def assign(parts: Sequence[Part], aircraft: Sequence[Aircraft], notes: list[str]) -> list[Part]:
    """Gives an owner to each part that is one aircraft's, and leaves out those of strangers."""
    names = {tidy(one.name): one.name for one in aircraft}
    systems = {one.system_id: one.name for one in aircraft if one.system_id}
    by_system = len(systems) == sum(bool(one.system_id) for one in aircraft)
    known, unnamed = [], []
    for part in parts:
        if by_system and part.system and not part.owner:
            part.owner = systems.get(part.system)
        if part.owner and tidy(part.owner) not in names:
            hint = nearest(part.owner, list(names.values()))
            if part.owner == part.log.aircraft:
                raise InputError(f"{part.owner}: not an aircraft of the mission file; {hint}")
            notes.append(f"{part.label}: the rows of {part.owner!r} are ignored; {hint}")
            continue
        known.append(part)
        if part.owner:
            part.owner = names[tidy(part.owner)]
        elif _is_one_aircrafts(part, aircraft):
            alone = sum(other.log is part.log for other in parts) == 1
            part.owner = _named_in(str(part.log.path), aircraft) if alone else None
            unnamed.append(part)
    for part in unnamed:
        free = [one for one in aircraft if all(one.name != other.owner for other in known)]
        if part.log.kind not in PRESETS:
            free = [one for one in free if part.reports(one, namespaced=False)]
        if not part.owner and not free:
            raise InputError(f"{part.label}: say whose log it is, as in NAME={part.log.path}")
        part.owner = part.owner or free[0].name
        notes.append(f"{part.label} is read as {part.owner}'s log")
    return known


def _is_one_aircrafts(part: Part, aircraft: Sequence[Aircraft]) -> bool:
    """An autopilot's log is; so is a bag whose topics are under no aircraft's namespace."""
    inside, outside = (
        any(part.reports(a, namespaced) for a in aircraft) for namespaced in (True, False)
    )
    return part.log.kind in PRESETS or (outside and not inside)


def _named_in(path: str, aircraft: Sequence[Aircraft]) -> str | None:
    word = "(?<![a-z0-9]){}(?![a-z0-9])"
    named = [one.name for one in aircraft if re.search(word.format(one.name), path, re.I)]
    return named[0] if len(named) == 1 else None
