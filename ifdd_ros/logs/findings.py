"""What the live fleet code makes of a sample of one channel, in a sentence."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ifdd_ros.errors import InputError
from ifdd_ros.logs.log import Channel, Undecodable
from ifdd_ros.settings.sources import BatterySource, PositionSource
from ifdd_ros.vehicle import sources
from ifdd_ros.vehicle.readings import BadReading

_BOUNDLESS = 1e6  # As a scale and as volts, so that the reader refuses neither.
_FULL_CELL, _FULLEST_CELL, _LOW_CELL, _EMPTY_CELL = 4.2, 4.4, 3.6, 3.3  # Volts of a lithium cell.
# ArduPilot's parameters, as they are named now and as they once were.
_FULL = "MOT_BAT_VOLT_MAX", "MOT_THST_BAT_MAX"
_FAILSAFES = "BATT_LOW_VOLT", "BATT_CRT_VOLT", "FS_BATT_VOLTAGE"
_FRESH_CHARGE, _FRESH_VOLTS = 0.15, 0.1  # A rise that no resting pack makes; the second is a share.
_MOST_SORTIES = 40


class Finding(NamedTuple):
    text: str
    changes: dict[str, Any]  # What the mission file must say of the source.


def decoded(channel: Channel, payloads: Iterable[bytes]) -> Iterator[Any]:
    for payload in payloads:
        try:
            yield channel.decode(payload)
        except Undecodable:
            continue


def judge(
    name: str,
    channel: Channel,
    source: Any,
    payloads: Sequence[bytes],
    parameters: Mapping[str, float],
) -> Finding:
    """`parameters` are the autopilot's."""
    role = "position" if isinstance(source, PositionSource) else "battery"
    read = sources.position_reader(source) if role == "position" else _any_battery(source)
    values: list[Any] = []
    cause = "its messages do not fit their definition"
    try:
        for message in decoded(channel, payloads):
            try:
                values.append(read(message))
            except (BadReading, AttributeError, TypeError, ValueError, IndexError) as error:
                cause = str(error)
    except InputError as error:
        return Finding(f"{role} on {name} cannot be decoded: {error}", {})
    readings = f"{len(payloads):,} {'' if len(payloads) == channel.count else 'sampled '}readings"
    if not values:
        return Finding(f"no valid {role} in the {readings} on {name}: {cause}", {})
    if role == "position":
        text, changes = _extent(source, values)
    elif values[0].charge is None:
        text, changes = _volts(source, [value.volts for value in values], parameters)
    else:
        text, changes = _charge(source, [value.charge * _BOUNDLESS for value in values])
    return Finding(f"{role} on {name}: {text}; valid in {len(values):,} of {readings}", changes)


def _any_battery(source: BatterySource) -> Callable[[Any], Any]:
    curve = source.voltage_curve if source.field else ((0, 0), (_BOUNDLESS, 1))
    lenient = replace(source, scale=_BOUNDLESS, pack=None, voltage_curve=curve)
    return sources.battery_reader(lenient, "")


def _extent(source: Any, places: list[Any]) -> Finding:
    geodetic = source.frame == "geodetic"
    words, digits = (("latitude", "longitude"), 6) if geodetic else (("east", "north"), 1)
    spans = (
        f"{word} {min(axis):.{digits}f} to {max(axis):.{digits}f}"
        for word, axis in zip(words, zip(*places, strict=True), strict=False)
    )
    return Finding(", ".join(spans) + ("" if geodetic else " m"), {})


def _charge(source: Any, charges: list[float]) -> Finding:
    changes = {"scale": 100} if source.scale == 1 and max(charges) > 1.5 else {}
    shares = [charge / changes.get("scale", source.scale) for charge in charges]
    return Finding(_sorties(shares, _FRESH_CHARGE, "{:.0%}"), changes)


def _volts(source: Any, volts: list[float], parameters: Mapping[str, float]) -> Finding:
    text = _sorties(volts, _FRESH_VOLTS * max(volts), "{:.2f} V") + " and no percentage"
    if source.voltage_curve:
        return Finding(text, {})
    told = max(parameters.get(name, 0.0) for name in _FULL)
    fits = max(volts) / 1.05 < told < 1.5 * max(volts)
    full = told if fits else math.ceil(max(volts) / _FULLEST_CELL) * _FULL_CELL
    cells = full / _FULL_CELL
    failsafes = [v for name in _FAILSAFES if 0 < (v := parameters.get(name, 0.0)) < 0.95 * full]
    # The reserve begins a little above the failsafe, or the autopilot would act first.
    low = max([_LOW_CELL * cells, *(failsafe + 0.05 * cells for failsafe in failsafes)])
    points = (_EMPTY_CELL * cells, 0), (low, source.reserve), (full, 1)
    basis = f"a guess from {cells:.0f} lithium cells"
    basis += f" and its failsafe at {max(failsafes):.3g} V" if failsafes else ""
    curve = [[round(volts, 2), charge] for volts, charge in points]
    return Finding(
        f"{text}: the voltage_curve below is {basis}, so check it against the pack",
        {"field": None, "voltage_curve": curve},
    )


def _sorties(levels: list[float], fresh: float, form: str) -> str:
    """From where to where each pack fell. A rise of `fresh` is a swap, or a charge."""
    for i in range(1, len(levels) - 1):  # One stray reading is no pack.
        if abs(levels[i] - (middle := sorted(levels[i - 1 : i + 2])[1])) > fresh:
            levels[i] = middle
    packs = [[levels[0], levels[0]]]
    for level in levels:
        top, bottom = pack = packs[-1]
        if level > bottom + fresh and top - bottom > fresh / 10:
            packs.append([level, level])
        elif level > top + fresh / 10 and top - bottom <= fresh / 10:  # It is still being charged.
            pack[:] = level, level
        else:
            pack[1] = min(bottom, level)
    if len(packs) == 1 and abs(levels[-1] - packs[0][1]) < fresh / 2:  # A sag is not its end.
        packs[0][1] = levels[-1]
    falls = [" to ".join(map(form.format, pack)) for pack in packs[:_MOST_SORTIES]]
    more = f", and {len(packs) - len(falls):,} more" * (len(packs) > len(falls))
    return f"{len(packs):,} packs, " * (len(packs) > 1) + ", then ".join(falls) + more
