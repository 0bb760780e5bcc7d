"""With no mission file: which readings some logs hold, and a mapping to start from."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import yaml

from ifdd_ros.errors import InputError
from ifdd_ros.fleet import sources
from ifdd_ros.logs import reading
from ifdd_ros.logs.log import Channel, Log, Undecodable
from ifdd_ros.logs.parts import parts_of, plain
from ifdd_ros.logs.presets import PRESETS, fitting
from ifdd_ros.settings.mission import MAX_UAVS
from ifdd_ros.settings.sources import BatterySource, PositionSource, Source
from ifdd_ros.settings.stacks import STACKS

SAMPLES = 1024  # Of a channel, evenly spread: between this many and twice as many.
_MAX_SAMPLED_BYTES = 50_000_000
_ROLES = ("position", "battery")
_POSE = STACKS["standard"].position
_NESTED = tuple(f"pose.{path}" for path in _POSE.fields or ())
_BY_TYPE: dict[str, Source] = {
    source.type: source
    for stack in reversed(STACKS.values())
    for source in (stack.fix, stack.position, stack.battery)
} | {
    name: replace(_POSE, type=name, fields=_NESTED)
    for name in ("nav_msgs/msg/Odometry", "geometry_msgs/msg/PoseWithCovarianceStamped")
}
_PRESET_TOPICS = {s.topic for kind in PRESETS.values() for role in _ROLES for s in kind[role]}


@dataclass
class Survey:
    aircraft: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def mapping(self) -> str:
        """The `aircraft` section of a mission file."""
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
                verdicts = [
                    _judge(channel, source, samples[channel], entry)
                    for channel, source in readings
                    if isinstance(source, BatterySource) == (role == "battery")
                ]
                result.notes += [f"{name}: {text}" for text in verdicts or [f"no {role} found"]]
            result.aircraft += [entry] * (name not in taken)
        if log.count and not vehicles:
            result.notes.append(f"{log.path}: no position or battery of a type that we know")
    return result


def _sample(log: Log, progress: Callable[[int], None]) -> dict[Channel, list[bytes]]:
    samples: dict[Channel, list[bytes]] = {}
    strides: dict[Channel, int] = {}
    room = _MAX_SAMPLED_BYTES
    for _, channel, payload in reading.messages(log, progress):
        if channel not in strides:
            known = channel.name.rpartition("/")[2] in _PRESET_TOPICS and log.kind in PRESETS
            strides[channel] = int(known or channel.type_name in _BY_TYPE)
        if strides[channel] and not (channel.count - 1) % strides[channel] and room > 0:
            kept = samples.setdefault(channel, [])
            kept.append(payload)
            room -= len(payload) + 50
            if len(kept) == 2 * SAMPLES:
                room += sum(len(dropped) + 50 for dropped in kept[1::2])
                del kept[1::2]
                strides[channel] *= 2
    return samples


Found = Iterator[tuple[str, dict[str, Any], list[tuple[Channel, Any]]]]


def _in_formats(log: Log, samples: dict[Channel, list[bytes]]) -> Found:
    """Presets read these, so the mission file need only name the aircraft."""

    def first_message(channel: Channel) -> Any:
        return next(_decoded(channel, samples[channel]), None)

    for part in parts_of(log, samples):
        packs = [{c.name.rpartition("/")[2]: c} for c in part.channels.values()]
        readings = fitting(log, part.channels, "position", first_message)
        readings += [
            fit for pack in packs for fit in fitting(log, pack, "battery", first_message)[:1]
        ]
        yield part.owner or "", {}, readings


def _in_bag(samples: dict[Channel, list[bytes]]) -> Found:
    """Topics that a stack's preset names belong to the aircraft whose namespace they are in."""
    groups: dict[str, list[tuple[Channel, str, Any]]] = {}
    for channel in samples:
        topic = f"/{plain(channel.name)}"
        fits: list[tuple[int, str, Any]] = [
            (len(source.topic or ""), stack, source)
            for stack, preset in STACKS.items()
            for source in (preset.position, preset.fix, preset.battery)
            if topic.endswith(f"/{source.topic}") and source.type == channel.type_name
        ]
        if fits:
            _, stack, source = max(fits, key=lambda fit: fit[0])
            namespace = topic.removesuffix(f"/{source.topic}").strip("/")
        else:
            stack, source = "", _BY_TYPE[channel.type_name]
            namespace = topic.split("/")[1] if topic.count("/") > 1 else ""
        groups.setdefault(namespace, []).append((channel, stack, source))
    for namespace, members in groups.items():
        stack = (
            max((stack for _, stack, _ in members), key=lambda s: (s not in ("", "standard"), s))
            or "standard"
        )
        entry: dict[str, Any] = {"stack": stack, "namespace": namespace}
        readings = []
        for role in _ROLES:
            options = [m for m in members if isinstance(m[2], BatterySource) == (role == "battery")]
            options.sort(
                key=lambda m: (m[1] != stack, getattr(m[2], "frame", "") == "geodetic", -m[0].count)
            )
            for channel, of_stack, source in options[:1]:
                source = source if of_stack == stack else replace(source, topic=channel.name)
                if changes := _differences(getattr(STACKS[stack], role), source):
                    entry[role] = changes
                readings.append((channel, source))
        yield namespace.rpartition("/")[2], entry, readings


def _differences(preset: Source, source: Source) -> dict[str, Any]:
    pairs = ((f.name, getattr(preset, f.name), getattr(source, f.name)) for f in fields(source))
    return {
        key: list(new) if isinstance(new, tuple) else new for key, old, new in pairs if new != old
    }


def _decoded(channel: Channel, payloads: Sequence[bytes]) -> Iterator[Any]:
    for payload in payloads:
        try:
            yield channel.decode(payload)
        except Undecodable:
            continue


def _judge(channel: Channel, source: Any, payloads: list[bytes], entry: dict[str, Any]) -> str:
    """What the live fleet code makes of a channel, in a sentence."""
    role = "position" if isinstance(source, PositionSource) else "battery"
    values, cause = [], "its messages do not fit their definition"
    if role == "position":
        read: Callable[[Any], Any] = sources.position_reader(source, None)
    else:
        # With no limit on either, a percentage out of 100 and any voltage can be shown.
        volts_only = not source.field and {"voltage_curve": ((0, 0), (1e6, 1))}
        read = sources.battery_reader(replace(source, scale=1e6, pack=None, **volts_only or {}), "")
    try:
        for message in _decoded(channel, payloads):
            try:
                values.append(read(message))
            except (sources.BadReading, AttributeError, TypeError, ValueError, IndexError) as error:
                cause = str(error)
    except InputError as error:
        return f"{role} on {channel.name} cannot be decoded: {error}"
    if role == "position" and source.frame == "geodetic":
        values = [value for value in values if any(value[:2])]
        cause = cause if len(values) else "there is no satellite fix"
    name = (
        channel.name
        if channel.type_name == channel.name and channel.name.isupper()
        else channel.full_name
    )
    read_of = "readings" if len(payloads) == channel.count else "sampled readings"
    if not values:
        return f"no valid {role} in the {len(payloads):,} {read_of} on {name}: {cause}"
    valid = f"valid in {len(values):,} of {len(payloads):,} {read_of}"
    return f"{role} on {name}: {_range(source, values, entry)}; {valid}"


def _range(source: Any, values: list[Any], entry: dict[str, Any]) -> str:
    if isinstance(source, PositionSource):
        words, digits = (
            (("latitude", "longitude"), 6) if source.frame == "geodetic" else (("east", "north"), 1)
        )
        spans = (
            f"{word} {min(axis):.{digits}f} to {max(axis):.{digits}f}"
            for word, axis in zip(words, zip(*values, strict=True), strict=False)
        )
        return ", ".join(spans) + (" m" if digits == 1 else "")
    first, last = values[0], values[-1]
    if first.charge is None:
        if not source.voltage_curve:
            empty, full = (round(first.volts * share, 1) for share in (0.8, 1))
            entry["battery"] = {"field": None, "voltage_curve": [[empty, 0], [full, 1]]}
        return f"{first.volts:.2f} V to {last.volts:.2f} V and no percentage: see voltage_curve"
    scale = source.scale
    if scale == 1 and max(value.charge for value in values) * 1e6 > 1.5:
        scale = entry.setdefault("battery", {})["scale"] = 100
    return f"{first.charge * 1e6 / scale:.0%} to {last.charge * 1e6 / scale:.0%}"
