"""Where the readings are in logs that are not ROS bags. The first that a log holds is used."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ifdd_ros.logs.log import Channel, Log
from ifdd_ros.settings.sources import LOGGED, BatterySource, HealthSource, PositionSource, Source
from ifdd_ros.settings.watch import WindSettings
from ifdd_ros.vehicle.readings import Mode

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
    topic: str,
    frame: Any,
    *fields: str,
    scale: tuple[float, ...] = (1.0, 1.0, 1.0),
    valid: tuple[str, ...] = (),
) -> PositionSource:
    return PositionSource(
        topic,
        LOGGED,
        frame=frame,
        fields=fields,
        scale=scale,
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
                _position("vehicle_global_position", "geodetic", "lat", "lon", *up, valid=valid)
                for valid in (("lat_lon_valid",), ())  # Older firmware logs only valid ones.
                for up in (["alt"], [])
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
            _position(
                "GLOBAL_POSITION_INT",
                "geodetic",
                "lat",
                "lon",
                "relative_alt",
                scale=(1e7, 1e7, 1e3),
            ),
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
            *(
                _position(topic, "geodetic", "Lat", "Lng", *up)
                for topic in ("POS", "GPS")
                for up in (["RelHomeAlt"], ["RelAlt"], ["Alt"], [])
            ),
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

OVER_SEA = "alt", "Alt"  # Heights that do not count from the pad.
_COPTER = {2: "ALT_HOLD", 3: "AUTO", 4: "GUIDED", 5: "LOITER", 6: "RTL", 9: "LAND", 16: "POSHOLD"}
_PX4 = {2: "POSCTL", 3: "MISSION", 4: "HOLD", 5: "RTL", 14: "OFFBOARD", 17: "TAKEOFF", 18: "LAND"}
_PX4_SENT = {(3, 0): 2, (4, 4): 3, (4, 3): 4, (4, 5): 5, (6, 0): 14, (4, 2): 17, (4, 6): 18}
_ARDUPILOT, _PX4_AUTOPILOT = 3, 12  # In a heartbeat.


def _mode(names: dict[int, str], number: int) -> Mode:
    name = names.get(number, str(number))
    return Mode(name in ("GUIDED", "OFFBOARD"), None, name)


def _heartbeat(message: Any) -> Mode | None:
    number = message.custom_mode
    if message.autopilot == _PX4_AUTOPILOT:
        return _mode(_PX4, _PX4_SENT.get((number >> 16 & 0xFF, number >> 24), number))
    return _mode(_COPTER, number) if message.autopilot == _ARDUPILOT else None


MODES: dict[str, tuple[str, Callable[[Any], Mode | None]]] = {
    "tlog": ("HEARTBEAT", _heartbeat),
    "dataflash": ("MODE", lambda message: _mode(_COPTER, message.Mode)),
    "ulog": ("vehicle_status", lambda message: _mode(_PX4, message.nav_state)),
}


def _blowing(speed: float, from_degrees: float) -> tuple[float, float]:
    return WindSettings(speed, from_degrees).velocity


# An autopilot's own estimate of the wind, east and north. It is zero until it has one.
WINDS: dict[str, Callable[[Any], tuple[float, float]]] = {
    "WIND": lambda message: _blowing(message.speed, message.direction),
    "WIND_COV": lambda message: (message.wind_y, message.wind_x),
    "XKF2": lambda message: (message.VWE, message.VWN),
    "wind": lambda message: (message.windspeed_east, message.windspeed_north),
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
        first, places = next(sample(channel), None), getattr(preset, "fields", ())
        present = all(hasattr(first, name) for name in (*names, *places))
    return present and (field not in _IN_USE or any(map(_IN_USE[field], sample(channel))))
