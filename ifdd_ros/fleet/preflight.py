"""What would stop this fleet from flying, or make it fly badly."""

import itertools
import math
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ifdd_ros.errors import InputError
from ifdd_ros.fleet import storage
from ifdd_ros.fleet.aircraft import WAITING_FOR_CREW, Tracker
from ifdd_ros.fleet.loop import Fleet
from ifdd_ros.fleet.site import Site
from ifdd_ros.policy.checkpoint import Checkpoint
from ifdd_ros.settings import Settings
from ifdd_ros.settings.handover import with_handover

_SAME_PLACE = 0.05  # of the base's radius


class Finding(NamedTuple):
    blocking: bool
    subject: str
    text: str


def handover_advice(settings: Settings, start: Checkpoint | None) -> str:
    if start and with_handover(settings).learner.handover and not start.settings.learner.handover:
        return "was trained with no site, and swaps aircraft too freely: train with this file"
    return ""


def check_plan(
    settings: Settings, site: Site, policy: Path | None, namespace: str
) -> Iterator[Finding]:
    """All that needs no aircraft."""
    control = settings.control
    for zone, end in site.legs:
        name, metres = site.names[end], site.distance(site.centres[end], zone)
        if metres > control.cruise_speed * control.step_seconds and not control.lockstep:
            yield Finding(
                True,
                f"zones.{name}",
                f"too far for one step: {metres:.0f} m from {site.names[zone]} take "
                f"{metres / control.cruise_speed:.3g} s at control.cruise_speed "
                f"{control.cruise_speed:g} m/s, and a step lasts {control.step_seconds:g} s",
            )
    path = storage.checkpoint_path(settings, namespace)
    try:
        start = storage.choose_start(settings, policy, path).checkpoint
        if advice := handover_advice(settings, start):
            yield Finding(False, "policy", advice)
        if start is None:
            yield Finding(
                False, "policy", f"there is none yet, so the {settings.mission.rule_name} will fly"
            )
    except (InputError, OSError) as error:
        yield Finding(True, "policy", str(error))
    if path:
        folder = next(parent for parent in path.absolute().parents if os.path.exists(parent))  # noqa: PTH110
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            yield Finding(True, "control.checkpoint", f"cannot write in {folder}")
    for index, one in enumerate(settings.aircraft):
        sources = one.sources()
        if unwatched := [part for part in ("motor", "camera") if not getattr(sources, part).topic]:
            said = " and ".join(unwatched)
            yield Finding(
                False,
                one.name,
                f"nothing reports on its {said}: see aircraft[{index}].{unwatched[0]}",
            )


def check_readings(
    settings: Settings, fleet: Fleet, now: float, hints: Mapping[str, str]
) -> Iterator[Finding]:
    """All that shows in a few seconds of listening."""
    for index, one in enumerate(fleet.aircraft):
        faults = [(channel, channel.problem(now)) for channel in one.channels]
        for channel, fault in faults:
            if fault:
                hint = hints.get(channel.topic)
                yield Finding(True, one.name, f"{fault}: {hint}" if hint else fault)
        if (why := one.taken or one.problem) and why not in (fault for _, fault in faults):
            yield Finding(why != WAITING_FOR_CREW, one.name, why)
        yield from _check_state(settings, fleet.site, index, one)
    for channel in fleet.channels:
        if fault := channel.problem(now):
            yield Finding(
                True, "mission", f"{fault}: {hints.get(channel.topic, 'see docs/rescue.md')}"
            )
    placed = [(one.name, one.position) for one in fleet.aircraft if one.placed and one.position]
    if not settings.simulation.enabled:
        for (first, a), (second, b) in itertools.combinations(placed, 2):
            if math.dist(a, b) < _SAME_PLACE * fleet.site.radii[0]:
                text = f"it reports the same place as {first}: does each have its own origin?"
                yield Finding(False, second, text)


def _check_state(settings: Settings, site: Site, index: int, one: Tracker) -> Iterator[Finding]:
    if one.placed and one.position and one.zone is None:
        zone = site.nearest(one.position)
        metres = site.distance(one.position, zone)
        text = f"it is outside all zones, {metres:.0f} m from the centre of {site.names[zone]}"
        yield Finding(True, one.name, text)
    scale = settings.aircraft[index].sources().battery.scale or 1
    if scale > 1 and one.charge * scale <= 1:
        text = f"its battery reads {one.charge * scale:.3g} of {scale:g}: it is empty, or"
        yield Finding(True, one.name, f"{text} aircraft[{index}].battery.scale should be 1")
    elif one.gauge.below_floor:
        yield Finding(True, one.name, "its pack is below the voltage floor")
    elif one.charge >= 0 and one.fuel < settings.mission.fuel:
        yield Finding(False, one.name, f"its pack is not full: {one.charge:.0%}, fuel {one.fuel}")
    for part in ("motor", "camera"):
        if not getattr(one, part) and not one.problem:
            yield Finding(False, one.name, f"its {part} has failed")
