"""Where an aircraft's readings come from. Whatever is left out comes from its stack's preset.

A relative topic lies under the aircraft's namespace, a null one switches the source off, and a
field is a dotted path into the message.
"""

import itertools
from dataclasses import dataclass, field
from typing import Literal

from ifdd_ros.errors import InputError
from ifdd_ros.settings.schema import limits

PRESET = "preset"
LOGGED = "logged"  # the type of a source that is read from a log with no ROS types


@dataclass(frozen=True)
class Source:
    topic: str | None = PRESET
    type: str = PRESET
    stale_seconds: float | None = field(default=None, metadata=limits(1e-6, 3600))


@dataclass(frozen=True)
class BatterySource(Source):
    scale: float | None = field(default=None, metadata=limits(1e-6, 1e9))
    reserve: float = field(default=0.2, metadata=limits(0, 0.9))
    full: float = field(default=0.95, metadata=limits(0.1, 1))
    rebound: float = field(default=0.1, metadata=limits(0, 1))
    valid: tuple[str, ...] | None = None
    pack_field: str | None = PRESET
    pack: str | None = PRESET
    voltage_field: str | None = PRESET
    voltage_scale: float = field(default=1.0, metadata=limits(1e-6, 1e9))
    voltage_floor: float | None = field(default=None, metadata=limits(0, 1000))
    voltage_curve: tuple[tuple[float, float], ...] | None = None
    sag_seconds: float = field(default=2.0, metadata=limits(0, 60))
    field: str | None = PRESET  # last, because it hides dataclasses.field

    def __post_init__(self) -> None:
        if self.reserve >= self.full:
            raise InputError(f"reserve: {self.reserve} must be less than full, {self.full}")
        curve = sorted(self.voltage_curve or ())
        rising = all(a[0] < b[0] and a[1] <= b[1] for a, b in itertools.pairwise(curve))
        if len(curve) == 1 or not rising or not all(0 <= charge <= 1 for _, charge in curve):
            raise InputError(
                "voltage_curve: expected two or more [volts, charge] points, with the charge "
                "between 0 and 1 and rising with the volts"
            )


@dataclass(frozen=True)
class PositionSource(Source):
    """`fields` are x, y, z or latitude, longitude, height; each is divided by its `scale`."""

    frame: Literal["preset", "enu", "ned", "geodetic"] = "preset"
    fields: tuple[str, ...] | None = None
    scale: tuple[float, ...] = field(default=(1.0, 1.0, 1.0), metadata=limits(1e-9, 1e9))
    valid: tuple[str, ...] | None = None
    status_field: str | None = PRESET  # negative means no fix, as in NavSatFix

    def __post_init__(self) -> None:
        for name, values in (("fields", self.fields), ("scale", self.scale)):
            if values is not None and len(values) not in (2, 3):
                raise InputError(f"{name}: expected 2 or 3 items, not {len(values)}")


@dataclass(frozen=True)
class HealthSource(Source):
    """A part's health: a status in a DiagnosticArray, a flag, or the topic being alive."""

    kind: Literal["preset", "diagnostic", "flag", "age"] = "preset"
    name: str = PRESET
    hardware_id: str | None = PRESET  # the aircraft's, on a topic outside its namespace
    keys: tuple[str, ...] | None = None  # judge by these values (Ok or Fail), not by the level
    field: str = PRESET
    true_means: Literal["preset", "ok", "failed"] = "preset"


@dataclass(frozen=True)
class ModeSource(Source):
    """Who flies the aircraft: we do while `field` has one of the values in `ours`."""

    kind: Literal["preset", "diagnostic", "field"] = "preset"
    name: str = PRESET
    field: str = PRESET
    ours: tuple[str, ...] | None = None
    armed_field: str | None = PRESET
