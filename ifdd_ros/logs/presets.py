"""Where the readings are in logs that are not ROS bags. The first that a log holds is used."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ifdd_ros.logs.log import Channel, Log
from ifdd_ros.settings.sources import LOGGED, BatterySource, HealthSource, PositionSource, Source

ROLES = ("battery", "position", "motor", "camera")
_NO_GAUGE = 255  # ArduPilot's -1, in a byte.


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
        "battery": (_battery("SYS_STATUS", "battery_remaining", "voltage_battery", 100, 1000),),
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
            _position("fix", "geodetic", "latitude", "longitude"),
            _position("position", "enu", "x", "y", "z"),
        ),
        "motor": (_flag("motor", "motor"),),
        "camera": (_flag("camera", "camera"),),
    },
}


def fitting(
    log: Log, channels: Mapping[str, Channel], role: str, sample: Callable[[Channel], Any]
) -> list[tuple[Channel, Any]]:
    """The channels that fit a role, best first, with their presets. `sample` decodes a message."""
    found: dict[Channel, Any] = {}
    for preset in PRESETS[log.kind].get(role, ()):
        channel = channels.get(preset.topic or "")
        if channel and _has_fields(log, channel, preset, sample):
            found.setdefault(channel, preset)
    return list(found.items())


def _has_fields(log: Log, channel: Channel, preset: Any, sample: Callable[[Channel], Any]) -> bool:
    """Older firmware and some tables lack what a preset reads."""
    field = getattr(preset, "field", None)
    names = [name for name in (field, *getattr(preset, "valid", ())) if name]
    if log.kind == "csv":
        return set(names) <= set(channel.type_name.split(", "))
    message = sample(channel)
    if field == "RemPct" and getattr(message, field, None) == _NO_GAUGE:
        return False
    return all(hasattr(message, name) for name in names)
