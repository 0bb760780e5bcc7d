"""What a flight stack publishes. Each one's preset is in its own file, in `links`."""

import dataclasses
import functools
import importlib
import math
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


@dataclass(frozen=True)
class Stack:
    """An aircraft's sources. The defaults are the standard messages."""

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
    counts_from_boot: bool = False  # its origin is wherever it was switched on
    separation: float = 2.0  # metres, in zones
    lift: float = math.inf  # m/s² up or down, where its stock parameters allow little
    namespace: str | None = None  # where the aircraft's name is none


NAMES = ("standard", "mavros", "ardupilot_dds", "px4", "crazyswarm2", "aerostack2")  # over ROS


@functools.cache
def of(stack: str, platform: str | None = None, system_id: int | None = None) -> Preset:
    """Any other stack is spoken to directly, and its node publishes the standard topics."""
    link = importlib.import_module(f"ifdd_ros.links.{stack if stack in NAMES else NAMES[0]}")
    preset: Preset = link.preset(platform, system_id)
    return preset


def over(preset: S, written: S) -> S:
    """`preset` with every value that the user wrote."""
    values = {f.name: (getattr(written, f.name), f.default) for f in dataclasses.fields(written)}
    return replace(preset, **{name: new for name, (new, old) in values.items() if new != old})


def is_preset(source: Source) -> bool:
    return source.topic == PRESET and source.type == PRESET
