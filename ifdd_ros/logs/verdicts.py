"""What the live fleet code makes of a sample of one channel, in a sentence."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ifdd_ros.errors import InputError
from ifdd_ros.fleet import sources
from ifdd_ros.logs.log import Channel, Undecodable
from ifdd_ros.settings.sources import BatterySource, PositionSource

_BOUNDLESS = 1e6  # As a scale and as volts, so that the reader refuses neither.
_EMPTY_SHARE = 0.8  # Of a full pack's voltage, for a curve to start from.


class Verdict(NamedTuple):
    text: str
    changes: dict[str, Any]  # What the mission file must say of the source.


def decoded(channel: Channel, payloads: Sequence[bytes]) -> Iterator[Any]:
    for payload in payloads:
        try:
            yield channel.decode(payload)
        except Undecodable:
            continue


def judge(name: str, channel: Channel, source: Any, payloads: Sequence[bytes]) -> Verdict:
    role = "position" if isinstance(source, PositionSource) else "battery"
    read = sources.position_reader(source, None) if role == "position" else _any_battery(source)
    values, cause = [], "its messages do not fit their definition"
    try:
        for message in decoded(channel, payloads):
            try:
                values.append(read(message))
            except (sources.BadReading, AttributeError, TypeError, ValueError, IndexError) as error:
                cause = str(error)
    except InputError as error:
        return Verdict(f"{role} on {name} cannot be decoded: {error}", {})
    if role == "position" and source.frame == "geodetic":
        cause = "there is no satellite fix" if values else cause
        values = [value for value in values if any(value[:2])]
    readings = f"{len(payloads):,} {'' if len(payloads) == channel.count else 'sampled '}readings"
    if not values:
        return Verdict(f"no valid {role} in the {readings} on {name}: {cause}", {})
    text, changes = (_extent if role == "position" else _drain)(source, values)
    return Verdict(f"{role} on {name}: {text}; valid in {len(values):,} of {readings}", changes)


def _any_battery(source: BatterySource) -> Callable[[Any], Any]:
    curve = source.voltage_curve if source.field else ((0, 0), (_BOUNDLESS, 1))
    lenient = replace(source, scale=_BOUNDLESS, pack=None, voltage_curve=curve)
    return sources.battery_reader(lenient, "")


def _extent(source: Any, places: list[Any]) -> Verdict:
    geodetic = source.frame == "geodetic"
    words, digits = (("latitude", "longitude"), 6) if geodetic else (("east", "north"), 1)
    spans = (
        f"{word} {min(axis):.{digits}f} to {max(axis):.{digits}f}"
        for word, axis in zip(words, zip(*places, strict=True), strict=False)
    )
    return Verdict(", ".join(spans) + ("" if geodetic else " m"), {})


def _drain(source: Any, values: list[Any]) -> Verdict:
    first, last = values[0], values[-1]
    if first.charge is None:
        curve = [[round(first.volts * _EMPTY_SHARE, 1), 0], [round(first.volts, 1), 1]]
        text = f"{first.volts:.2f} V to {last.volts:.2f} V and no percentage: see voltage_curve"
        return Verdict(
            text, {} if source.voltage_curve else {"field": None, "voltage_curve": curve}
        )
    charges = [value.charge * _BOUNDLESS for value in values]
    changes = {"scale": 100} if source.scale == 1 and max(charges) > 1.5 else {}
    scale = changes.get("scale", source.scale)
    return Verdict(f"{charges[0] / scale:.0%} to {charges[-1] / scale:.0%}", changes)
