"""What a flight stack publishes. Each one's preset is in its own file, in `links`."""

import dataclasses
import functools
import importlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from ifdd_ros.settings.sources import (
    PRESET,
    BatterySource,
    HealthSource,
    ModeSource,
    PositionSource,
    Source,
)

S = TypeVar("S", bound=Source)
DIAGNOSTICS = "diagnostic_msgs/msg/DiagnosticArray"

_BATTERY = BatterySource(
    topic="battery",
    type="sensor_msgs/msg/BatteryState",
    field="percentage",
    scale=1,
    valid=("present",),
    pack_field=None,
    pack=None,
    voltage_field="voltage",
)
_POSE = PositionSource(
    topic="pose",
    type="geometry_msgs/msg/PoseStamped",
    frame="enu",
    fields=("pose.position.x", "pose.position.y", "pose.position.z"),
    status_field=None,
)
_FIX = PositionSource(
    topic="fix",
    type="sensor_msgs/msg/NavSatFix",
    frame="geodetic",
    fields=("latitude", "longitude"),
    status_field="status.status",
)
HEALTH_BY_KIND = {
    "diagnostic": HealthSource(None, DIAGNOSTICS, kind="diagnostic"),
    "flag": HealthSource(None, "std_msgs/msg/Bool", kind="flag", field="data", true_means="ok"),
    "age": HealthSource(None, "sensor_msgs/msg/CameraInfo", kind="age"),
}
_UNREPORTED = HEALTH_BY_KIND["diagnostic"]
# MAVROS repeats the flight mode on /diagnostics, for a computer that lacks mavros_msgs.
HEARTBEAT_MODE = ModeSource(
    "/diagnostics",
    DIAGNOSTICS,
    kind="diagnostic",
    name="Heartbeat",
    field="Mode",
    ours=("OFFBOARD", "GUIDED"),
    armed_field=None,
)


@dataclass(frozen=True)
class Stack:
    battery: BatterySource = _BATTERY
    position: PositionSource = _POSE
    fix: PositionSource = _FIX
    motor: HealthSource = _UNREPORTED
    camera: HealthSource = _UNREPORTED
    mode: ModeSource = dataclasses.field(default=ModeSource(None, kind="field", armed_field=None))


class Preset(NamedTuple):
    sources: Stack
    slow: Mapping[str, float] = {}  # seconds between messages, where that is near `stale_seconds`
    diagnostic_mode: ModeSource | None = None  # for `mode: {kind: diagnostic}`
    mode_is_optional: bool = False  # it has no other vendor type, so it may fly without this one
    mode_is_latched: bool = False  # sent on a change, so the last from before we listened counts
    separation: float = 2.0  # metres, in zones
    namespace: str | None = None  # where the aircraft's name is none


NAMES = ("standard", "mavros", "ardupilot_dds", "px4", "crazyswarm2", "aerostack2")  # over ROS


@functools.cache
def of(stack: str, platform: str | None = None, system_id: int | None = None) -> Preset:
    """Any other stack is spoken to directly, and its node publishes the standard topics."""
    link = importlib.import_module(f"ifdd_ros.links.{stack if stack in NAMES else NAMES[0]}")
    preset: Preset = link.preset(platform, system_id)
    return preset


def _mode(topic: str, type: str, field: str, *ours: str, armed: str = "armed") -> ModeSource:
    return ModeSource(topic, type, kind="field", field=field, ours=ours, armed_field=armed)


STACKS = {
    "standard": Stack(
        motor=replace(_UNREPORTED, topic="health"), camera=replace(_UNREPORTED, topic="health")
    ),
    "mavros": Stack(
        battery=replace(_BATTERY, topic="mavros/battery", pack_field="location", pack="id0"),
        position=replace(_POSE, topic="mavros/local_position/pose"),
        fix=replace(_FIX, topic="mavros/global_position/global"),
        motor=replace(
            _UNREPORTED,
            topic="/diagnostics",
            name="System",
            keys=("motor outputs / control", "propulsion (actuator, esc, motor or propellor)"),
        ),
        mode=_mode("mavros/state", "mavros_msgs/msg/State", "mode", "OFFBOARD", "GUIDED"),
    ),
    "ardupilot_dds": Stack(
        battery=replace(_BATTERY, topic="ap/battery", pack_field="header.frame_id", pack="0"),
        position=replace(_POSE, topic="ap/pose/filtered"),
        fix=replace(_FIX, topic="ap/navsat"),
        mode=_mode("ap/status", "ardupilot_msgs/msg/Status", "mode", "4"),  # Copter's GUIDED
    ),
    "px4": Stack(
        battery=replace(
            _BATTERY,
            topic="fmu/out/battery_status",
            type="px4_msgs/msg/BatteryStatus",
            field="remaining",
            valid=("connected",),
            pack_field="id",
            voltage_field="voltage_v",
        ),
        position=replace(
            _POSE,
            topic="fmu/out/vehicle_local_position",
            type="px4_msgs/msg/VehicleLocalPosition",
            frame="ned",
            fields=("x", "y", "z"),
            valid=("xy_valid",),
        ),
        fix=replace(
            _FIX,
            topic="fmu/out/vehicle_global_position",
            type="px4_msgs/msg/VehicleGlobalPosition",
            fields=("lat", "lon"),
            status_field=None,
        ),
        motor=replace(
            HEALTH_BY_KIND["flag"],
            topic="fmu/out/failsafe_flags",
            type="px4_msgs/msg/FailsafeFlags",
            field="fd_motor_failure",
            true_means="failed",
        ),
        mode=_mode(
            "fmu/out/vehicle_control_mode",
            "px4_msgs/msg/VehicleControlMode",
            "flag_control_offboard_enabled",
            "true",
            armed="flag_armed",
        ),
    ),
    "crazyswarm2": Stack(
        battery=replace(
            _BATTERY,
            topic="status",
            type="crazyflie_interfaces/msg/Status",
            field=None,
            valid=(),
            voltage_field="battery_voltage",
            # Fuel 0 lies at 3.7 V, which Crazyswarm2 calls critical.
            voltage_curve=((3.3, 0.0), (3.7, 0.2), (3.8, 0.45), (4.15, 1.0)),
        ),
    ),
    "aerostack2": Stack(
        battery=replace(_BATTERY, topic="sensor_measurements/battery", scale=100),
        position=replace(_POSE, topic="self_localization/pose"),
        fix=replace(_FIX, topic="sensor_measurements/gps"),
        mode=_mode("platform/info", "as2_msgs/msg/PlatformInfo", "offboard", "true"),
    ),
}
# Seconds between messages with each stack's stock settings, where that is near `stale_seconds`.
# Over MAVLink, PX4 reports its battery at 0.5 Hz.
SLOW_SOURCES = {
    "mavros": {"battery": 2.0, "motor": 1.0, "mode": 1.0},
    "ardupilot_dds": {"battery": 1.0},
    "px4": {"battery": 1.0},
    "crazyswarm2": {"battery": 1.0},
}


def over(preset: S, written: S) -> S:
    """`preset` with every value that the user wrote."""
    values = {f.name: (getattr(written, f.name), f.default) for f in dataclasses.fields(written)}
    return replace(preset, **{name: new for name, (new, old) in values.items() if new != old})


def is_preset(source: Source) -> bool:
    return source.topic == PRESET and source.type == PRESET
