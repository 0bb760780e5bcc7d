"""Where the readings are in logs that are not ROS bags. The first that a log holds is used."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ifdd_ros.logs.log import Channel, Log
from ifdd_ros.settings.sources import LOGGED, BatterySource, HealthSource, PositionSource, Source

ROLES = ("battery", "position", "motor", "camera")
# A field counts only if some message of the log shows that it is in use.
_IN_USE: dict[str | None, Callable[[Any], object]] = {
    "RemPct": lambda message: message.RemPct >= 0,
    "battery_remaining": lambda m: m.battery_remaining >= 0 or m.voltage_battery in (0, 0xFFFF),
    "battery": lambda row: row.battery >= 0 or not row.voltage > 0,
    "motors_ok": lambda message: message.motors_monitored,
}


def _battery(
    topic: str,
    field: str | None,
    volts: str,
    scale: float = 1,
    voltage_scale: float = 1,
    valid: tuple[str, ...] = (),
) -> BatterySource:
    return BatterySource(
        topic,
        LOGGED,
        field=field,
        scale=scale,
        valid=valid,
        pack_field=None,
        pack=None,
        voltage_field=volts,
        voltage_scale=voltage_scale,
    )


def _position(
    topic: str, frame: Any, *fields: str, scale: float = 1, valid: tuple[str, ...] = ()
) -> PositionSource:
    return PositionSource(
        topic,
        LOGGED,
        frame=frame,
        fields=fields,
        scale=(scale, scale, 1.0),
        valid=valid,
        status_field=None,
    )


def _flag(topic: str, field: str, failed: bool = False) -> HealthSource:
    means: Any = "failed" if failed else "ok"
    return HealthSource(topic, LOGGED, kind="flag", field=field, true_means=means)


PRESETS: dict[str, dict[str, tuple[Source, ...]]] = {
    "ulog": {
        "battery": (_battery("battery_status", "remaining", "voltage_v", valid=("connected",)),),
        "position": (
            *(
                _position("vehicle_global_position", "geodetic", "lat", "lon", valid=valid)
                for valid in (("lat_lon_valid",), ())  # Older firmware logs only valid ones.
            ),
            _position("vehicle_local_position", "ned", "x", "y", "z", valid=("xy_valid",)),
        ),
        "motor": (_flag("failsafe_flags", "fd_motor_failure", failed=True),),
    },
    "tlog": {
        "battery": tuple(
            _battery("SYS_STATUS", field, "voltage_battery", 100, 1000)
            for field in ("battery_remaining", None)
        ),
        "position": (
            _position("GLOBAL_POSITION_INT", "geodetic", "lat", "lon", scale=1e7),
            _position("LOCAL_POSITION_NED", "ned", "x", "y", "z"),
        ),
        "motor": (_flag("SYS_STATUS", "motors_ok"),),
    },
    "dataflash": {
        "battery": (
            _battery("BAT", "RemPct", "Volt", 100),
            *(_battery(topic, None, "Volt") for topic in ("BAT", "CURR")),
        ),
        "position": (
            *(_position(topic, "geodetic", "Lat", "Lng") for topic in ("POS", "GPS")),
            *(_position(topic, "ned", "PN", "PE", "PD") for topic in ("XKF1", "NKF1", "EKF1")),
        ),
    },
    "csv": {
        "battery": (
            _battery("battery", "battery", "voltage"),
            _battery("battery", None, "voltage"),
        ),
        "position": (
            _position("fix", "geodetic", "latitude", "longitude", "z"),
            _position("position", "enu", "x", "y", "z"),
        ),
        "motor": (_flag("motor", "motor"),),
        "camera": (_flag("camera", "camera"),),
    },
}


Sample = Callable[[Channel], Iterator[Any]]  # Decodes messages from all through a log.


def fitting(
    log: Log, channels: Mapping[str, Channel], role: str, sample: Sample
) -> list[tuple[Channel, Any]]:
    """The channels that fit a role, best first, with their presets."""
    found: dict[Channel, Any] = {}
    for preset in PRESETS[log.kind].get(role, ()):
        channel = channels.get(preset.topic or "")
        if channel and _has_fields(log, channel, preset, sample):
            found.setdefault(channel, preset)
    return list(found.items())


def _has_fields(log: Log, channel: Channel, preset: Any, sample: Sample) -> bool:
    """Older firmware and some tables lack what a preset reads."""
    field = getattr(preset, "field", None)
    names = [name for name in (field, *getattr(preset, "valid", ())) if name]
    if log.kind == "csv":
        present = set(names) <= set(channel.type_name.split(", "))
    else:
        present = all(hasattr(next(sample(channel), None), name) for name in names)
    return present and (field not in _IN_USE or any(map(_IN_USE[field], sample(channel))))
