"""The `onboard` section, and the lanes that keep aircraft apart."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from ifdd_ros.errors import InputError
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.settings.schema import limits, nearest
from ifdd_ros.settings.site import Aircraft, ControlSettings

_USABLE = 0.7  # of a zone's radius; the rest is for drift
_WIDEST = 15.0  # metres between lanes, however large the zones


@dataclass(frozen=True)
class OnboardSettings:
    rate_hz: float = field(default=20.0, metadata=limits(4, 200))  # PX4 needs more than 2 Hz
    priority: int = field(default=11, metadata=limits(0, 99))  # above the server's
    silence_seconds: float | None = field(default=None, metadata=limits(0.01, 600))
    climb_speed: float | None = field(default=None, metadata=limits(1e-3, 1e6))
    layer_spacing: float | None = field(default=None, metadata=limits(0, 100))
    separation: float | None = field(default=None, metadata=limits(0.01, 1000))
    transit_height: float | None = field(default=None, metadata=limits(1, 1000))  # over the pads
    lanes: dict[str, tuple[float, float, float]] = field(default_factory=dict)

    def silence(self, control: ControlSettings) -> float:
        """Five seconds with no goal, or less if steps are short; never less than a few repeats."""
        return self.silence_seconds or max(min(5.0, control.step_seconds / 4), 4 / control.rate_hz)

    def climb(self, cruise_speed: float) -> float:
        return self.climb_speed or cruise_speed / 4

    def lay_lanes(
        self,
        centres: Sequence[Point],
        radii: Sequence[float],
        names: Sequence[str],
        legs: Sequence[tuple[int, int]],
    ) -> list[Point]:
        """How far east, north and up of every zone's centre each aircraft flies.

        The lanes lie side by side across the route, so that no aircraft passes over another's
        pad and none climbs through another's track.
        """
        self._check_lanes(min(radii), names)
        ends = [(centres[start], centres[end]) for start, end in legs]
        bearings = [math.atan2(b[1] - a[1], b[0] - a[0]) for a, b in ends]
        across = max(
            (math.radians(degrees) for degrees in range(180)),
            key=lambda angle: min(abs(math.sin(angle - bearing)) for bearing in bearings),
        )
        gaps = max(1, len(names) - 1)
        width = min(max(_WIDEST, self.separation or 0), 2 * _USABLE * min(radii) / gaps)
        layer = self.layer_spacing
        if layer is None:  # 3 m, or less where that would double the flying height
            heights = [centre[2] for centre in centres]
            layer = min(3.0, (max(heights) - min(heights)) / max(gaps, 4))
        asides = ((index - (len(names) - 1) / 2) * width for index in range(len(names)))
        return [
            self.lanes.get(name, (aside * math.cos(across), aside * math.sin(across), i * layer))
            for i, (name, aside) in enumerate(zip(names, asides, strict=True))
        ]

    def _check_lanes(self, radius: float, names: Sequence[str]) -> None:
        for name, (east, north, up) in self.lanes.items():
            if name not in names:
                raise InputError(f"onboard.lanes.{name}: no such aircraft; {nearest(name, names)}")
            if math.hypot(east, north) >= radius or up < 0:
                raise InputError(
                    f"onboard.lanes.{name}: must lie within the smallest zone's radius, "
                    f"{radius:g} m, and not below the zones"
                )
        if self.lanes and (missing := [name for name in names if name not in self.lanes]):
            raise InputError(f"onboard.lanes: missing {', '.join(missing)}; give all or none")

    def require_separation(self, lanes: Sequence[Point], aircraft: Sequence[Aircraft]) -> None:
        """Refuse pads so close that two aircraft could touch."""
        tiny = all(one.stack == "crazyswarm2" for one in aircraft)
        least = self.separation or (0.25 if tiny else 2.0)
        for (a, first), (b, second) in itertools.combinations(zip(lanes, aircraft, strict=True), 2):
            apart = math.dist(a[:2], b[:2])
            if apart < least - 1e-9:
                radius = least * (len(aircraft) - 1) / (2 * _USABLE)
                cure = (
                    "move them in onboard.lanes"
                    if self.lanes
                    else f"every zone needs a radius of {math.ceil(radius * 10) / 10:g} m"
                )
                raise InputError(
                    f"onboard.separation: the pads of {first.name} and {second.name} are "
                    f"{apart:.2g} m apart, under {least:g} m; {cure}"
                )
