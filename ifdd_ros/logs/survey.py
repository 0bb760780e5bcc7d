"""With no mission file: which readings some logs hold, and a mapping to start from."""

from __future__ import annotations

import itertools
import math
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import Any

from ifdd_ros.logs import reading
from ifdd_ros.logs.findings import Finding, decoded, judge
from ifdd_ros.logs.log import Channel, Log
from ifdd_ros.logs.parts import parts_of, plain
from ifdd_ros.logs.presets import PRESETS, fitting
from ifdd_ros.settings import stacks
from ifdd_ros.settings.mission import MAX_UAVS
from ifdd_ros.settings.sources import BatterySource, Source

SAMPLES = 1024  # Of a channel, evenly spread: between this many and twice as many.
_MAX_SAMPLED_BYTES = 50_000_000
_ROLES = ("position", "battery")
_WITH_COVARIANCE = "nav_msgs/msg/Odometry", "geometry_msgs/msg/PoseWithCovarianceStamped"
_NUMBERED = re.compile(r"/ap/v(\d{1,3})/")  # ArduPilot's topics, with its system id in them.
_PRESET_TOPICS = {s.topic for kind in PRESETS.values() for role in _ROLES for s in kind[role]}


@dataclass
class Survey:
    aircraft: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def mapping(self) -> str:
        """The `aircraft` section of a mission file."""
        import yaml

        section = {"aircraft": self.aircraft}
        return (
            yaml.safe_dump(section, sort_keys=False, default_flow_style=None)
            if self.aircraft
            else ""
        )


def survey(logs: Sequence[Log], progress: Callable[[int], None] = lambda _: None) -> Survey:
    result = Survey()
    for log in logs:
        samples = _sample(log, progress)
        result.notes += log.notes
        found = _in_formats(log, samples) if log.kind in PRESETS else _in_bag(samples)
        vehicles = list(found)[:MAX_UAVS]
        for name, entry, readings in vehicles:
            taken = [other["name"] for other in result.aircraft]
            name = re.sub(r"^[^A-Za-z]+|[^A-Za-z0-9_]", "", name or log.aircraft or "")[:60]
            free = (f"uav{n}" for n in itertools.count(1) if f"uav{n}" not in taken)
            name = name or next(free)
            entry = {"name": name, **entry}
            # Several bags with no namespace are each one aircraft's, and need no setting.
            if entry.get("namespace") in (name, "" if len(logs) > 1 else name):
                del entry["namespace"]
            for role in _ROLES:
                findings = [
                    _judge(log, c, source, samples[c])
                    for c, source in readings
                    if _role_of(source) == role
                ]
                texts = [finding.text for finding in findings] or [f"no {role} found"]
                result.notes += [f"{name}: {text}" for text in texts]
                if findings and findings[0].changes:  # The first is the one that a replay uses.
                    entry[role] = entry.get(role, {}) | findings[0].changes
            if name not in taken:
                result.aircraft.append(entry)
        if log.count and not vehicles:
            result.notes.append(f"{log.path}: no position or battery of a type that we know")
    return result


def _judge(log: Log, channel: Channel, source: Source, payloads: list[bytes]) -> Finding:
    system = channel.instance if log.kind == "tlog" else None
    parameters = {name: value for (of, name), value in log.parameters.items() if of == system}
    name = channel.name if log.kind == "tlog" else channel.full_name
    return judge(name, channel, source, payloads, parameters)


@cache
def _by_type() -> dict[str, Source]:
    """The first stack's source for each type of message."""
    presets = [stacks.of(name).sources for name in reversed(stacks.NAMES)]
    found = {s.type: s for stack in presets for s in (stack.fix, stack.position, stack.battery)}
    pose = presets[-1].position
    nested = tuple(f"pose.{path}" for path in pose.fields or ())
    return found | {name: replace(pose, type=name, fields=nested) for name in _WITH_COVARIANCE}


def _role_of(source: Source) -> str:
    return "battery" if isinstance(source, BatterySource) else "position"


def _sample(log: Log, progress: Callable[[int], None]) -> dict[Channel, list[bytes]]:
    samples: dict[Channel, list[bytes]] = {}
    strides: dict[Channel, int] = {}
    room = _MAX_SAMPLED_BYTES
    for _, channel, payload in reading.messages(log, progress):
        if channel not in strides:
            if log.kind in PRESETS:
                known = channel.name.rpartition("/")[2] in _PRESET_TOPICS
            else:
                known = channel.type_name in _by_type()
            strides[channel] = 1
            channel.wanted_at = 0 if known else math.inf
        if channel.count > channel.wanted_at and room > 0:
            channel.wanted_at = channel.count - 1 + strides[channel]
            kept = samples.setdefault(channel, [])
            kept.append(payload)
            room -= sys.getsizeof(payload)
            if len(kept) == 2 * SAMPLES:
                room += sum(map(sys.getsizeof, kept[1::2]))
                del kept[1::2]
                strides[channel] *= 2
    return samples


Found = Iterator[tuple[str, dict[str, Any], list[tuple[Channel, Any]]]]


def _in_formats(log: Log, samples: dict[Channel, list[bytes]]) -> Found:
    """Presets read these, so the mission file need only name the aircraft."""

    def sample(channel: Channel) -> Iterator[Any]:
        return decoded(channel, samples[channel])

    for part in parts_of(log, samples):
        packs = [{c.name.rpartition("/")[2]: c} for c in part.channels.values()]
        readings = fitting(log, part.channels, "position", sample)
        readings += [fit for pack in packs for fit in fitting(log, pack, "battery", sample)[:1]]
        yield part.owner or "", {}, readings


def _in_bag(samples: dict[Channel, list[bytes]]) -> Found:
    """Topics that a stack's preset names belong to the aircraft whose namespace they are in."""
    groups: dict[str, list[tuple[Channel, str, Any]]] = {}
    for channel in samples:
        topic = _NUMBERED.sub(r"/v\1/ap/", f"/{plain(channel.name)}")
        fits: list[tuple[int, str, Any]] = [
            (len(source.topic or ""), stack, source)
            for stack in stacks.NAMES
            for preset in [stacks.of(stack).sources]
            for source in (preset.position, preset.fix, preset.battery)
            if topic.endswith(f"/{source.topic}") and source.type == channel.type_name
        ]
        if fits:
            _, stack, source = max(fits, key=lambda fit: fit[0])
            namespace = topic.removesuffix(f"/{source.topic}").strip("/")
        else:
            stack, source = "", _by_type()[channel.type_name]
            namespace = topic.split("/")[1] if topic.count("/") > 1 else ""
        groups.setdefault(namespace, []).append((channel, stack, source))
    for namespace, members in groups.items():
        stack = (
            max((stack for _, stack, _ in members), key=lambda s: (s not in ("", "standard"), s))
            or "standard"
        )
        entry: dict[str, Any] = {"stack": stack, "namespace": namespace}
        if numbered := _NUMBERED.search(members[0][0].name):
            entry = {"stack": stack, "system_id": int(numbered[1])}
        readings = []
        for role in _ROLES:
            options = [m for m in members if _role_of(m[2]) == role]
            options.sort(
                key=lambda m: (m[1] != stack, getattr(m[2], "frame", "") == "geodetic", -m[0].count)
            )
            for channel, of_stack, source in options[:1]:
                source = source if of_stack == stack else replace(source, topic=channel.name)
                if changes := _differences(getattr(stacks.of(stack).sources, role), source):
                    entry[role] = changes
                readings.append((channel, source))
        yield namespace.rpartition("/")[2], entry, readings


def _differences(preset: Source, source: Source) -> dict[str, Any]:
    pairs = ((f.name, getattr(preset, f.name), getattr(source, f.name)) for f in fields(source))
    return {
        key: list(new) if isinstance(new, tuple) else new for key, old, new in pairs if new != old
    }
