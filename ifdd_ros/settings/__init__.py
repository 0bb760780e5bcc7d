"""The mission file: one YAML file for the CLI, the nodes and replay."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ifdd_ros.errors import InputError
from ifdd_ros.settings import document, presets, watch
from ifdd_ros.settings.airspace import Area, FenceSettings, check_corners
from ifdd_ros.settings.learner import LearnerSettings
from ifdd_ros.settings.mission import MissionSettings
from ifdd_ros.settings.onboard import OnboardSettings
from ifdd_ros.settings.schema import build, canonical, key_of
from ifdd_ros.settings.simulation import SimulationSettings, own_files, site_defaults
from ifdd_ros.settings.site import Aircraft, ControlSettings, Zone, check_site
from ifdd_ros.settings.watch import GroundSettings, Performance, Places, Post, WindSettings


@dataclass(frozen=True)
class Settings:
    mission: MissionSettings = field(default_factory=MissionSettings)
    learner: LearnerSettings = field(default_factory=LearnerSettings)
    control: ControlSettings = field(default_factory=ControlSettings)
    zones: dict[str, Zone] = field(default_factory=dict)
    aircraft: tuple[Aircraft, ...] = ()
    onboard: OnboardSettings = field(default_factory=OnboardSettings)
    simulation: SimulationSettings = field(default_factory=SimulationSettings)
    posts: dict[str, Post] = field(default_factory=dict)
    ground: GroundSettings = field(default_factory=GroundSettings)
    wind: WindSettings = field(default_factory=WindSettings)
    fence: FenceSettings = field(default_factory=FenceSettings)
    keep_out: tuple[Area, ...] = ()

    def __post_init__(self) -> None:
        check_site(self.zones, self.aircraft)
        check_corners([self.fence, *self.keep_out])
        if self.mission.name == "watch":
            self._check_watch()
            mission = dataclasses.replace(self.mission, uavs=len(self.aircraft))
            object.__setattr__(self, "mission", mission)
        elif self.posts:
            raise InputError(f"mission.name: is {self.mission.name}, but posts belong to a watch")

    def _check_watch(self) -> None:
        if self.zones:
            raise InputError("zones: a watch has posts and pads instead")
        watch.check_posts(self.posts)
        watch.check_kit(self.aircraft, self.performances(), self.ground, self.wind)
        watch.check_pads(self.places().pads, self.aircraft, self._watch_separation)

    @property
    def _watch_separation(self) -> float:
        return self.onboard.separation or watch.SEPARATION

    def performances(self) -> list[Performance]:
        """What each aircraft of a watch can do."""
        return [Performance.of(one, self.control, self.onboard) for one in self.aircraft]

    def places(self) -> Places:
        """The pads and posts of a watch."""
        return watch.locate(self.posts, self.aircraft, self._watch_separation)

    def to_dict(self) -> dict[str, Any]:
        """Every setting in force, fit for JSON and for `from_dict`."""
        return dataclasses.asdict(
            self, dict_factory=lambda entries: {key_of(name): value for name, value in entries}
        )

    def overridden(self, overrides: Iterable[str]) -> "Settings":
        """These settings under some `KEY=VALUE` changes."""
        return from_dict(_apply(self.to_dict(), overrides))


def from_dict(data: Any) -> Settings:
    built = build(Settings, data)
    if not built.simulation.enabled or built.mission.name == "watch":
        return built
    filled = site_defaults(built.mission, built.control, built.zones, built.aircraft)
    if not built.zones:
        filled["simulation"] = dataclasses.replace(built.simulation, laid_out=True)
    return dataclasses.replace(built, **filled)


def load(
    path: str | Path | None = None, overrides: Iterable[str] = (), preset: str | None = None
) -> Settings:
    """Each of these outranks the last: the mission's defaults, file, preset and overrides."""
    written = document.read(path) if path else {}
    if not isinstance(written, Mapping):
        raise InputError(f"{path}: not a mission file: expected sections such as `mission:`")
    overrides = list(overrides)
    if _section(written, "posts"):
        written = _merge({"mission": {"name": "watch"}}, written)
    mission = _section(_apply(written, overrides), "mission")
    name, rules = (canonical(_entry(mission, key)) for key in ("name", "rules"))
    defaults = _merge(presets.BY_MISSION.get(name, {}), presets.BY_RULES.get(rules, {}))
    data = _merge(defaults, written)
    if preset is not None:
        if preset != "paper":
            raise InputError(f"preset: {preset!r} is not valid; the only preset is paper")
        data = _merge(data, presets.paper(name))
    loaded = from_dict(_apply(data, overrides))
    for_simulation = build(SimulationSettings, _section(written, "simulation")).enabled
    has_site = _section(written, "zones") or _section(written, "posts")
    if loaded.simulation.enabled and has_site and not for_simulation:
        data = _merge(data, {"control": own_files(loaded.control)})
        return from_dict(_apply(data, overrides))
    return loaded


def _entry(data: Mapping[str, Any], name: str) -> Any:
    return next((value for key, value in data.items() if canonical(key) == name), None)


def _section(data: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    section = _entry(data, name)
    return section if isinstance(section, Mapping) else {}


def _merge(lower: Any, upper: Any) -> Any:
    """`upper` laid over `lower`. In a list, `upper` picks items by their index."""
    if isinstance(lower, list | tuple) and isinstance(upper, Mapping):
        for index in upper:
            if index not in map(str, range(len(lower))):
                raise InputError(f"{index}: not an index into a list of {len(lower)} items")
        return [_merge(x, upper[str(i)]) if str(i) in upper else x for i, x in enumerate(lower)]
    if not isinstance(lower, Mapping):
        return upper
    if not isinstance(upper, Mapping):
        return lower if upper is None else upper
    replaced = {canonical(key) for key in upper}
    kept = {key: value for key, value in lower.items() if canonical(key) not in replaced}
    return kept | {key: _merge(_entry(lower, canonical(key)), v) for key, v in upper.items()}


def _apply(data: Any, overrides: Iterable[str]) -> Any:
    for override in overrides:
        key, equals, text = override.partition("=")
        names = key.strip().split(".")
        if not equals or len(names) > document.MAX_DEPTH:
            raise InputError(f"--set {override}: expected KEY=VALUE, such as mission.uavs=5")
        try:
            change = document.parse(text)
            for name in reversed(names):
                change = {name: change}
            data = _merge(data, change)
        except InputError as error:
            raise InputError(f"--set {key}: {error}") from error
    return data
