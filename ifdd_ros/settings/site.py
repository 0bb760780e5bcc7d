"""The `control`, `zones` and `aircraft` sections: the site and how it is flown."""

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal

from ifdd_ros.errors import InputError
from ifdd_ros.settings import stacks
from ifdd_ros.settings.geodesy import Datum, Point
from ifdd_ros.settings.mission import MAX_UAVS
from ifdd_ros.settings.schema import limits, nearest
from ifdd_ros.settings.sources import (
    PRESET,
    BatterySource,
    HealthSource,
    ModeSource,
    PositionSource,
    Source,
)

AUTO = "auto"
Launch = Literal["crew", "confirm", "auto"]
MAX_METRES = 1e6
_TOKEN = "[A-Za-z][A-Za-z0-9_]{0,63}"
_METRES = limits(-MAX_METRES, MAX_METRES)
_SECONDS = limits(1e-6, 86400)
_SPEED = limits(0.01, 200)
_LEVELS = limits(0, 1e9)
_STACK_KEYS = {
    "connection": ("mavlink",),
    "system_id": ("mavlink", "ardupilot_dds"),
    "platform": ("aerostack2",),
}


@dataclass(frozen=True)
class Levels:
    """[WARN, ERROR] levels of the diagnostics. Times are the 99th percentile."""

    decide_ms: tuple[float, float] = field(default=(4.0, 25.0), metadata=_LEVELS)
    jitter_ms: tuple[float, float] = field(default=(10.0, 50.0), metadata=_LEVELS)
    telemetry_to_command_ms: tuple[float, float] = field(default=(250.0, 1e3), metadata=_LEVELS)
    input_age_ms: tuple[float, float] = field(default=(1500.0, 2000.0), metadata=_LEVELS)
    missed_percent: tuple[float, float] = field(default=(1.0, 10.0), metadata=_LEVELS)
    memory_mb: tuple[float, float] = field(default=(1000.0, 2000.0), metadata=_LEVELS)

    def __post_init__(self) -> None:
        for name, (warn, error) in vars(self).items():
            if warn > error:
                raise InputError(f"{name}: WARN, {warn:g}, must not be above ERROR, {error:g}")


@dataclass(frozen=True)
class ControlSettings:
    mode: Literal["command", "shadow"] = "command"
    launch: Launch | None = None  # who starts a sortie; see `Aircraft.launch`
    rate_hz: float = field(default=20.0, metadata=limits(1, 1000))
    priority: int = field(default=10, metadata=limits(0, 99))  # SCHED_FIFO, where that is allowed
    step_seconds: float = field(default=150.0, metadata=_SECONDS)
    stale_seconds: float = field(default=2.0, metadata=_SECONDS)
    startup_seconds: float = field(default=5.0, metadata=limits(0, 3600))
    decide_seconds: float = field(default=0.25, metadata=_SECONDS)
    cruise_speed: float = field(default=8.0, metadata=limits(1e-3, 1e6))
    hysteresis: float = field(default=0.2, metadata=limits(0, 1))
    learning: Literal["safe", "direct", "off"] = "safe"
    policy: Literal["learned", "rule"] = "learned"
    check_steps: int = field(default=100, metadata=limits(1, 1e9))
    rehearse: bool = True
    lockstep: bool = False
    checkpoint: str | None = AUTO
    checkpoint_seconds: float = field(default=60.0, metadata=limits(0.01, 86400))
    recording: str | None = AUTO
    recording_budget_mb: float = field(default=2000.0, metadata=limits(1, 1e9))
    levels: Levels = field(default_factory=Levels)


@dataclass(frozen=True)
class Zone:
    """An upright cylinder, at `position` in metres or at a latitude and longitude, or both."""

    radius: float = field(metadata=limits(1e-3, MAX_METRES))
    position: tuple[float, float, float] | None = field(default=None, metadata=_METRES)
    latitude: float | None = field(default=None, metadata=limits(-85, 85))
    longitude: float | None = field(default=None, metadata=limits(-180, 180))
    height: float | None = field(default=None, metadata=_METRES)

    def __post_init__(self) -> None:
        if (self.latitude is None) != (self.longitude is None):
            raise InputError("latitude: goes together with longitude")
        if self.position is None and self.latitude is None:
            raise InputError("position: missing; or give latitude, longitude and height")
        if (self.position is None) == (self.height is None):
            raise InputError("height: goes with latitude and longitude, in place of position")


@dataclass(frozen=True)
class Pad:
    """Where an aircraft stands on a watch. A bare list is its position."""

    SHORTHAND: ClassVar[str] = "position"
    position: tuple[float, float, float] | None = field(default=None, metadata=_METRES)
    latitude: float | None = field(default=None, metadata=limits(-85, 85))
    longitude: float | None = field(default=None, metadata=limits(-180, 180))
    height: float | None = field(default=None, metadata=_METRES)

    def __post_init__(self) -> None:
        self.as_zone()

    def as_zone(self) -> Zone:
        height = self.height if self.position else self.height or 0.0
        return Zone(1.0, self.position, self.latitude, self.longitude, height)


@dataclass(frozen=True)
class Aircraft:
    name: str
    stack: Literal[
        "standard", "mavlink", "mavros", "ardupilot_dds", "px4", "crazyswarm2", "aerostack2"
    ] = "standard"
    connection: str | None = None  # of a mavlink aircraft, in pymavlink's form
    system_id: int | None = field(default=None, metadata=limits(1, 255))
    platform: str | None = None  # under Aerostack2
    namespace: str | None = None  # of its stack's topics; by default, its name
    origin: tuple[float, float, float] | None = field(default=None, metadata=_METRES)
    shared_frame: bool | None = None  # a reboot does not move its origin; see `has_own_frame`
    hardware_id: str | None = None  # picks its statuses from a shared diagnostics topic
    battery: BatterySource = field(default_factory=BatterySource)
    position: PositionSource = field(default_factory=PositionSource)
    fix: PositionSource = field(default_factory=PositionSource)
    motor: HealthSource = field(default_factory=HealthSource)
    camera: HealthSource = field(default_factory=HealthSource)
    mode: ModeSource = field(default_factory=ModeSource)
    # A watch alone:
    pad: Pad | None = None
    endurance_minutes: float | None = field(default=None, metadata=limits(0.1, 24 * 60))
    cruise_speed: float | None = field(default=None, metadata=_SPEED)
    climb_speed: float | None = field(default=None, metadata=_SPEED)
    max_airspeed: float | None = field(default=None, metadata=_SPEED)
    can_watch: bool = True

    def __post_init__(self) -> None:
        if not re.fullmatch(_TOKEN, self.name):
            raise InputError(
                f"name: {self.name[:70]!r} cannot be part of a ROS topic: use up to 64 letters, "
                "digits and underscores, starting with a letter"
            )
        if self.stack == "mavlink" and not self.connection:
            raise InputError("connection: missing; give one such as tcp:127.0.0.1:5760")
        for key, takers in _STACK_KEYS.items():
            if self.stack not in takers and getattr(self, key) is not None:
                raise InputError(
                    f"{key}: belongs to stack {' or '.join(takers)}, and this one is {self.stack}"
                )
        self._check(self.sources())

    def launch(self, control: ControlSettings) -> Launch:
        """Who starts its sorties."""
        return control.launch or ("confirm" if self.stack == "mavlink" else "crew")

    @property
    def has_own_frame(self) -> bool:
        """Its position counts from wherever it was switched on."""
        if self.shared_frame is not None:
            return not self.shared_frame
        return self.origin is not None or self.preset().counts_from_boot

    def topic(self, topic: str) -> str:
        """One of its stack's topics, as a node names it."""
        prefix = next(
            n for n in (self.namespace, self.preset().namespace, self.name) if n is not None
        )
        return topic if topic.startswith("/") or not prefix else f"{prefix.rstrip('/')}/{topic}"

    def preset(self) -> stacks.Preset:
        return stacks.of(self.stack, self.platform, self.system_id)

    def sources(self) -> stacks.Stack:
        """Its sources with the preset filled in and whole topic names."""
        preset, diagnostic = self.preset().sources, self.preset().diagnostic_mode
        position = preset.fix if self.position.frame == "geodetic" else preset.position
        mode = diagnostic if diagnostic and self.mode.kind == "diagnostic" else preset.mode
        return stacks.Stack(
            battery=self._source(preset.battery, self.battery),
            position=self._source(position, self.position),
            fix=self._source(preset.fix, self.fix),
            motor=self._health("motor", preset.motor, self.motor),
            camera=self._health("camera", preset.camera, self.camera),
            mode=self._source(mode, self.mode),
        )

    def _source(self, preset: stacks.S, written: stacks.S) -> stacks.S:
        source = stacks.over(preset, written)
        return replace(source, topic=source.topic and self.topic(source.topic))

    def _health(self, part: str, preset: HealthSource, written: HealthSource) -> HealthSource:
        if written.kind not in (PRESET, preset.kind):
            preset = stacks.HEALTH_BY_KIND[written.kind]
        if preset.topic == "/diagnostics" and self.hardware_id is None:
            preset = replace(preset, topic=None)  # nothing tells its statuses from the others'
        return self._source(
            replace(preset, name=part) if preset.name == PRESET else preset, written
        )

    def _check(self, sources: stacks.Stack) -> None:
        for role, source in vars(sources).items():
            written: Source = getattr(self, role)
            half_written = written.topic == PRESET and written != type(written)()
            if source.topic is None and (half_written or role in ("battery", "position")):
                raise InputError(f"{role}.topic: missing")
            if source.topic == "/diagnostics" and self.hardware_id is None and role == "mode":
                raise InputError("hardware_id: needed to find its mode on /diagnostics")
        battery, mode = sources.battery, sources.mode
        if battery.field is None and not battery.voltage_curve:
            raise InputError("battery.voltage_curve: needed when there is no field of charge")
        if battery.voltage_field is None and (battery.voltage_curve or battery.voltage_floor):
            raise InputError("battery.voltage_field: needed for a voltage curve or floor")
        if battery.pack is not None and battery.pack_field is None:
            raise InputError("battery.pack_field: needed to choose a pack")
        if mode.topic and (PRESET in (mode.type, mode.field) or not mode.ours):
            raise InputError(f"mode: {self.stack} has no preset, so give type, field and ours")


def lay_out(
    zones: Mapping[str, Zone], section: str = "zones"
) -> tuple[dict[str, Point], Datum | None]:
    """Each zone's centre in the site frame, and where that frame lies on the Earth, if known."""
    fixed = [(z.latitude, z.longitude, z.position) for z in zones.values()]
    known = [(lat, lon, at) for lat, lon, at in fixed if lat is not None and lon is not None]
    anchor = next((entry for entry in known if entry[2]), known[0] if known else None)
    datum = Datum(anchor[0], anchor[1], *(anchor[2] or (0.0, 0.0))[:2]) if anchor else None
    if anchor and not anchor[2] and any(at for _, _, at in fixed):
        raise InputError(
            f"{section}: metres and degrees are mixed: give one both a position and a latitude "
            "and longitude, to tie them together"
        )
    centres = {}
    for name, zone in zones.items():
        if zone.position is not None:
            centres[name] = zone.position
        elif datum and zone.latitude is not None and zone.longitude is not None:
            centres[name] = (*datum.to_site(zone.latitude, zone.longitude), zone.height or 0.0)
    return centres, datum


def check_site(zones: Mapping[str, Zone], aircraft: Sequence[Aircraft]) -> None:
    """What must hold whatever the mission."""
    centres, _ = lay_out(zones)
    for first, second in itertools.combinations(zones, 2):
        apart = math.dist(centres[first][:2], centres[second][:2])
        if apart < zones[first].radius + zones[second].radius:
            raise InputError(
                f"zones.{second}: overlaps zones.{first}: their centres are {apart:.4g} m apart "
                f"on the ground and their radii are {zones[second].radius:g} and "
                f"{zones[first].radius:g} m"
            )
    if len(aircraft) > MAX_UAVS:
        raise InputError(f"aircraft: more than the limit of {MAX_UAVS}")
    for (i, a), (j, b) in itertools.combinations(enumerate(aircraft), 2):
        if a.name == b.name:
            raise InputError(f"aircraft[{j}].name: {b.name} is a duplicate of aircraft[{i}]")
        if a.connection and a.connection == b.connection:
            _check_shared_connection(a, b, j)
    listeners: dict[str | None, int] = {}
    for index, one in enumerate(aircraft):
        topic = one.sources().position.topic
        if listeners.setdefault(topic, index) != index:
            raise InputError(
                f"aircraft[{index}].position.topic: {topic} is also aircraft[{listeners[topic]}]'s"
            )


def _check_shared_connection(first: Aircraft, second: Aircraft, index: int) -> None:
    if None in (first.system_id, second.system_id) or first.system_id == second.system_id:
        raise InputError(
            f"aircraft[{index}].system_id: {second.name} shares {second.connection} with "
            f"{first.name}, so each needs a system_id of its own"
        )


def require_site(
    zones: Mapping[str, Zone], aircraft: Sequence[Aircraft], names: Sequence[str], uavs: int
) -> None:
    """What must hold before this site can fly a mission with these zones and this many UAVs."""
    for name in zones:
        if name not in names:
            raise InputError(f"zones.{name}: not a zone of this mission; {nearest(name, names)}")
    if missing := [name for name in names if name not in zones]:
        raise InputError(f"zones: missing {', '.join(missing)}; only the simulation has defaults")
    if len(aircraft) != uavs:
        raise InputError(f"aircraft: lists {len(aircraft)}, but mission.uavs is {uavs}")
