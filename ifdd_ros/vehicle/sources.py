"""One message to one reading.

Messages are read by attribute alone, so that those of rclpy and of every log reader pass. A
reader gives None for a message about something else, and raises BadReading for an unusable one.
"""

import math
from collections.abc import Callable
from operator import attrgetter
from typing import Any

from ifdd_ros.settings.sources import BatterySource, HealthSource, ModeSource, PositionSource
from ifdd_ros.vehicle.readings import BadReading, Battery, Fix, Health, Mode, Position, WrongScale

_ERROR, _STALE = 2, 3  # DiagnosticStatus levels
_FIRST_PACKS = ("id0", "0")  # a stack that names no pack means this one
_FARTHEST = 1e7  # metres


def _flags(names: tuple[str, ...] | None) -> Callable[[Any], None]:
    getters = [(name, attrgetter(name)) for name in names or ()]

    def check(message: Any) -> None:
        for name, get in getters:
            if not get(message):
                raise BadReading(f"`{name}` is false")

    return check


def battery_reader(source: BatterySource, key: str) -> Callable[[Any], Battery | None]:
    check, scale = _flags(source.valid), source.scale or 1.0
    charge_of = attrgetter(source.field) if source.field else None
    needs_volts = source.voltage_curve or source.voltage_floor
    volts_of = attrgetter(source.voltage_field) if source.voltage_field else None
    pack_of = attrgetter(source.pack_field) if source.pack_field and source.pack else None
    packs = (source.pack, "") if source.pack in _FIRST_PACKS else (source.pack,)

    def read(message: Any) -> Battery | None:
        if pack_of and str(pack_of(message)) not in packs:
            return None
        check(message)
        charge = None
        if charge_of:
            charge = float(charge_of(message)) / scale
            if not 0 <= charge < math.inf:
                raise BadReading(f"`{source.field}` is unknown")
            if charge > 1 + 1e-6:
                fault = WrongScale if charge > 1.5 else BadReading
                raise fault(f"`{source.field}` read above {scale:g}: set {key}.scale")
        try:
            volts = float(volts_of(message)) / source.voltage_scale if volts_of else math.nan
        except (AttributeError, TypeError):  # many logs hold the charge alone
            volts = math.nan
        if not 0 < volts < math.inf:
            if needs_volts:
                raise BadReading(f"`{source.voltage_field}` is unknown")
            return Battery(charge, None)
        if source.voltage_curve and volts > 1.25 * max(source.voltage_curve)[0]:
            raise BadReading(f"the voltage is far above {key}.voltage_curve")
        return Battery(charge, volts)

    return read


def position_reader(source: PositionSource) -> Callable[[Any], Position | Fix]:
    check, values_of = _flags(source.valid), attrgetter(*source.fields or ())
    status_of = attrgetter(source.status_field) if source.status_field else None
    first, second, third = (*source.scale, 1.0)[:3]
    geodetic, ned = source.frame == "geodetic", source.frame == "ned"

    def read(message: Any) -> Position | Fix:
        check(message)
        if status_of and status_of(message) < 0:
            raise BadReading("there is no satellite fix")
        values = values_of(message)
        x, y = float(values[0]) / first, float(values[1]) / second
        z = float(values[2]) / third if len(values) > 2 else 0.0
        if not abs(x) + abs(y) + abs(z) < _FARTHEST:
            raise BadReading("it is not a place")
        if geodetic:
            if x == y == 0 or abs(x) > 90 or abs(y) > 180:
                raise BadReading("it is not a latitude and longitude")
            return Fix(x, y, z)
        return Position(y, x, -z) if ned else Position(x, y, z)

    return read


def _statuses(name: str, hardware_id: str | None) -> Callable[[Any], list[Any]]:
    """Finds a status under its bare name, an updater's `node: name` or an aggregator's path."""
    name = name.lower()
    endings = (f": {name}", f"/{name}")

    def find(message: Any) -> list[Any]:
        return [
            status
            for status in message.status
            if (hardware_id is None or status.hardware_id == hardware_id)
            and ((called := status.name.lower()) == name or called.endswith(endings))
        ]

    return find


def health_reader(
    part: str, source: HealthSource, hardware_id: str | None
) -> Callable[[Any], Health | None]:
    health = Health(part, False), Health(part, True)
    if source.kind == "age":
        return lambda _: health[True]
    if source.kind == "flag":
        flag_of, good = attrgetter(source.field), source.true_means != "failed"

        def read_flag(message: Any) -> Health:
            flag = float(flag_of(message))
            if math.isnan(flag):
                raise BadReading(f"`{source.field}` is unknown")
            return health[bool(flag) == good]

        return read_flag
    find = _statuses(source.name, hardware_id)

    statuses: object = None  # the last ones, if they were a tuple and so cannot have changed
    verdict: Health | None = None

    def read(message: Any) -> Health | None:
        nonlocal statuses, verdict
        if message.status is not statuses:
            verdict = judge(find(message))
            statuses = message.status if isinstance(message.status, tuple) else None
        return verdict

    def judge(found: list[Any]) -> Health | None:
        if not found:
            return None
        if all(getattr(status, "message", "") == "not reported" for status in found):
            return Health(part, None)
        if source.keys:
            said = (v.value for status in found for v in status.values if v.key in source.keys)
            return health[all(value.lower() in ("ok", "true") for value in said)]
        levels = [ord(s.level) if isinstance(s.level, bytes) else s.level for s in found]
        if _ERROR not in levels and max(levels) >= _STALE:
            raise BadReading("its status is STALE")
        return health[_ERROR not in levels]

    return read


def mode_reader(source: ModeSource, hardware_id: str | None) -> Callable[[Any], Mode | None]:
    ours = {name.lower() for name in source.ours or ()}
    if "true" in ours:
        ours.add("1")  # logs store flags as numbers
    find = _statuses(source.name, hardware_id)
    mode_of = attrgetter(source.field)
    armed_of = attrgetter(source.armed_field) if source.armed_field else None

    def read_field(message: Any) -> Mode:
        name = str(mode_of(message))
        return Mode(name.lower() in ours, bool(armed_of(message)) if armed_of else None, name)

    def read_status(message: Any) -> Mode | None:
        for status in find(message):
            for entry in status.values:
                if entry.key == source.field:
                    return Mode(entry.value.lower() in ours, None, entry.value)
        return None

    return read_status if source.kind == "diagnostic" else read_field
