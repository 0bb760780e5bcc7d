"""The `onboard` section."""

from dataclasses import dataclass, field

from ifdd_ros.settings.schema import limits
from ifdd_ros.settings.site import ControlSettings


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
