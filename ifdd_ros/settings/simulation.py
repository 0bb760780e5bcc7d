"""The `simulation` section, and what keeps a simulation away from real aircraft."""

import math
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any, Literal, get_args

from ifdd_ros.errors import InputError
from ifdd_ros.settings.learner import MAX_SEED
from ifdd_ros.settings.mission import MissionSettings
from ifdd_ros.settings.rescue import hops, neighbours
from ifdd_ros.settings.schema import limits, nearest
from ifdd_ros.settings.site import AUTO, Aircraft, ControlSettings, Zone
from ifdd_ros.settings.watch import WindSettings

ON = "simulation.enabled=true"
_METRES = limits(0, 100)
FaultKind = Literal[
    # The radio:
    "dropout", "link_loss", "delay", "twin", "stray_origin",
    # The position:
    "nan", "frozen_pose", "noise", "hold_error", "height_offset", "position_reset", "wrong_pad",
    # The pack:
    "weak_pack", "cliff", "pack_swap", "false_full", "stuck_gauge", "zero_sample",
    # Who flies it:
    "takeover", "failsafe", "refused_arming", "lost_thrust",
]  # fmt: skip
FAULT_KINDS: tuple[FaultKind, ...] = get_args(FaultKind)
# Each of these lets a DDS participant reach other hosts whatever its discovery range.
_WAYS_OUT = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "CYCLONEDDS_URI",
)


@dataclass(frozen=True)
class ScriptedFault:
    aircraft: str
    kind: FaultKind
    step: float | None = field(default=None, metadata=limits(0, 1e9))
    steps: float = field(default=1.0, metadata=limits(1e-6, 1e9))
    minute: float | None = field(default=None, metadata=limits(0, 1e9))
    minutes: float | None = field(default=None, metadata=limits(1e-6, 1e9))

    def __post_init__(self) -> None:
        if (self.step is None) == (self.minute is None):
            raise InputError("minute: give either that or step, to say when the fault starts")

    def span(self, step_seconds: float) -> tuple[float, float]:
        """When it starts and how long it lasts, in seconds."""
        start = (self.step or 0) * step_seconds + (self.minute or 0) * 60
        return start, self.steps * step_seconds if self.minutes is None else self.minutes * 60


@dataclass(frozen=True)
class SimulationSettings:
    enabled: bool = False
    namespace: str = "sim"
    localhost_only: bool = True
    seed: int | None = field(default=None, metadata=limits(0, MAX_SEED))  # else learner.seed
    laid_out: bool = False  # set when the simulation lays out the zones itself
    speed: float = field(default=1.0, metadata=limits(0.01, 1e4))
    steps: int | None = field(default=None, metadata=limits(1, 10**9))
    telemetry_hz: float | None = field(default=None, metadata=limits(1e-3, 1000))
    ramp_seconds: float = field(default=0.0, metadata=limits(0, 3600))  # lockstep starts slowly
    onboard: Literal["builtin", "external"] = "builtin"
    operator: bool = False  # the simulator gives the orders that the fleet's tasks ask for
    wind: WindSettings | None = None  # the true one; else as the mission file declares it
    hold_error: float = field(default=0.3, metadata=_METRES)
    noise: float = field(default=0.1, metadata=_METRES)
    height_drift: float = field(default=0.5, metadata=_METRES)
    faults: dict[str, float] = field(default_factory=dict, metadata=limits(0, 1))
    script: tuple[ScriptedFault, ...] = ()

    def __post_init__(self) -> None:
        if not re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,63}", self.namespace):
            raise InputError(
                f"namespace: {self.namespace[:70]!r} must be one word of letters, digits and "
                "underscores, starting with a letter"
            )
        for kind in self.faults:
            if kind not in FAULT_KINDS:
                raise InputError(f"faults.{kind}: unknown fault; {nearest(kind, FAULT_KINDS)}")

    @property
    def owns_clock(self) -> bool:
        return self.enabled and self.speed != 1

    def period(self, control: ControlSettings, watch: bool = False) -> float:
        """Simulated seconds between two rounds of telemetry."""
        needed = max(10 / self.speed, 5 / control.stale_seconds, 40 / control.step_seconds)
        if self.onboard == "external":
            needed = max(needed, 5.0)
        elif watch:  # which is long, and so is rehearsed with no more than the server needs
            needed = max(10 / self.speed, 2 / control.stale_seconds, 1.0)
        return 1 / (self.telemetry_hz or min(1000.0, needed))

    def confine(self, aircraft: Iterable[Aircraft]) -> list[str]:
        """Keep this process on localhost; gives the ROS arguments that keep it in the namespace.

        Call it before `rclpy.init`, and put the arguments first, since the first rule wins.
        """
        if not self.enabled:
            return []
        if self.localhost_only:
            os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
            if os.environ.get("ROS_DISTRO") == "humble":  # later ones warn about this variable
                os.environ["ROS_LOCALHOST_ONLY"] = "1"
            for name in _WAYS_OUT:
                os.environ.pop(name, None)
        topics = {source.topic for one in aircraft for source in vars(one.sources()).values()}
        rules = [f"__ns:=/{self.namespace}"]
        rules += [f"{t}:=/{self.namespace}{t}" for t in topics if t and t.startswith("/")]
        return ["--ros-args", *(word for rule in rules for word in ("-r", rule)), "--"]


def site_defaults(
    mission: MissionSettings,
    control: ControlSettings,
    zones: dict[str, Zone],
    aircraft: Sequence[Aircraft],
) -> dict[str, Any]:
    """The sections that a simulation fills in where the mission file is silent."""
    usual = ControlSettings()
    if control.cruise_speed == usual.cruise_speed:  # shorter steps fly the same legs, faster
        haste = max(1.0, usual.step_seconds / control.step_seconds)
        control = replace(control, cruise_speed=min(1e6, usual.cruise_speed * haste))
    fleet = [
        replace(one, namespace=one.namespace and one.namespace.lstrip("/")) for one in aircraft
    ]
    return {
        "control": control,
        "zones": zones or (_graph_of_zones if mission.edges else _line_of_zones)(mission),
        "aircraft": tuple(fleet or (Aircraft(f"uav{i + 1}") for i in range(mission.uavs))),
    }


def _line_of_zones(mission: MissionSettings) -> dict[str, Zone]:
    radius = max(10.0, 2.5 * mission.uavs)  # room for a pad each
    base, refuel, *aloft = mission.zone_names
    zones = {base: Zone(radius, (0.0, 0.0, 0.0)), refuel: Zone(radius, (30 + 2 * radius, 0.0, 0.0))}
    for hop, name in enumerate(aloft, 1):
        zones[name] = Zone(max(25.0, radius), (400.0 * hop, 0.0, 40.0))
    return zones


def _graph_of_zones(mission: MissionSettings) -> dict[str, Zone]:
    """In columns by their edges from base, on a grid whose longest edge is 500 m."""
    depths = hops(neighbours(mission.edges), 0)
    grid = {}
    for node, depth in depths.items():
        column = [other for other in depths if depths[other] == depth]
        grid[node] = depth, (len(column) - 1) / 2 - column.index(node)
    metres = round(500 / max(math.dist(grid[a], grid[b]) for a, b in mission.edges))
    return {
        name: Zone(min(25.0, metres / 4), (metres * 1.0 * x, metres * y, 40.0 if x else 0.0))
        for name, (x, y) in zip(
            mission.zone_names, map(grid.__getitem__, sorted(grid)), strict=True
        )
    }


def own_files(control: ControlSettings) -> dict[str, str]:
    """Where a rehearsal of a real site saves, so that the real fleet's files stay as they are."""
    paths = {"checkpoint": control.checkpoint, "recording": control.recording}
    named = {key: PurePath(path) for key, path in paths.items() if path and path != AUTO}
    return {key: str(path.parent / f"{path.stem}.sim{path.suffix}") for key, path in named.items()}
