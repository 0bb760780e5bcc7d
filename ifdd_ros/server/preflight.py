"""What would stop this fleet from flying, or make it fly badly."""

import itertools
import math
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ifdd_ros.errors import InputError
from ifdd_ros.fleet.core import Fleet
from ifdd_ros.fleet.describe import troubles_of
from ifdd_ros.fleet.game import fuel_of
from ifdd_ros.fleet.member import Member
from ifdd_ros.recording import budget
from ifdd_ros.server import storage, suitability
from ifdd_ros.server.memory import Memory
from ifdd_ros.settings import Settings
from ifdd_ros.vehicle.phase import Fault
from ifdd_ros.vehicle.reasons import Code

_SAME_PLACE = 0.25  # of the separation
_OFF_PAD = 2.0  # tolerances
# A server takes these in its stride, or the operator's word mends them once it runs.
_PASSING = Code.UNPLACED, Code.MOTOR, Code.CAMERA, Fault.SERVER_SILENT


class Finding(NamedTuple):
    blocking: bool
    subject: str
    text: str


def check_plan(fleet: Fleet, policy: Path | None, namespace: str) -> Iterator[Finding]:
    """All that needs no aircraft."""
    settings = fleet.site.settings
    yield from (Finding(True, *words.split(": ", 1)) for words in suitability.refusals(fleet))
    if settings.posts and fleet.speeds.declared is None:
        text = "not given, so until it is measured the guard allows for a light head wind alone"
        yield Finding(False, "wind.speed", text)
    path = storage.checkpoint_path(settings, namespace)
    yield from _check_policy(settings, policy, path)
    if path and (folder := storage.unwritable(path.parent)):
        yield Finding(True, "control.checkpoint", f"cannot write in {folder}")
    if recordings := storage.recording_folder(settings, namespace):
        if folder := storage.unwritable(recordings):
            yield Finding(True, "control.recording", f"cannot write in {folder}")
        elif shortage := budget.shortage(recordings, settings.control.recording_budget_mb):
            yield Finding(True, "control.recording", shortage)
    if fleet.members[0].guarded:
        for note in Memory(storage.memory_folder(namespace, path), fleet).recall():
            yield Finding(False, "server", f"from the last server: {note}")
    for index, one in enumerate(settings.aircraft):
        sources = one.sources()
        if unwatched := [part for part in ("motor", "camera") if not getattr(sources, part).topic]:
            text = f"nothing reports on its {' and '.join(unwatched)}"
            yield Finding(False, one.name, f"{text}: see aircraft[{index}].{unwatched[0]}")


def _check_policy(settings: Settings, policy: Path | None, path: Path | None) -> Iterator[Finding]:
    try:
        start = storage.choose_start(settings, policy, path)
    except (InputError, OSError) as error:
        yield Finding(True, "policy", str(error))
        return
    if start.advice:
        yield Finding(False, "policy", start.advice)
    if start.checkpoint is None:
        baseline = "stopwatch" if settings.posts else settings.mission.rule_name
        yield Finding(False, "policy", f"there is none yet, so the {baseline} will fly")


def check_readings(
    fleet: Fleet, hints: Mapping[str, str], skipped: Collection[str] = ()
) -> Iterator[Finding]:
    """All that shows in a few seconds of listening, but for the aircraft that are `skipped`."""
    members = [member for member in fleet.members if member.view.name not in skipped]
    for member in members:
        name, channels = member.view.name, member.estimator.channels
        faults = {fault: c.topic for c in channels if (fault := c.problem(fleet.now))}
        for fault, topic in faults.items():
            yield Finding(True, name, f"{fault}: {hints[topic]}" if topic in hints else str(fault))
        for why in troubles_of(member):
            if why not in faults and why.code is not Code.TAKEN_OUT:
                yield Finding(why.code not in _PASSING, name, str(why))
        yield from (Finding(False, name, str(remark)) for remark in member.estimator.remarks())
        yield from _check_place(fleet, member)
        yield from _check_pack(fleet.site.settings, member)
    for channel in fleet.mission.channels:
        if fault := channel.problem(fleet.now):
            hint = hints.get(channel.topic, "see docs/rescue.md")
            yield Finding(True, "mission", f"{fault}: {hint}")
    placed = [(m.view.name, m.view.estimate.position) for m in members if m.view.estimate.known]
    if not fleet.site.settings.simulation.enabled:
        for (first, a), (second, b) in itertools.combinations(placed, 2):
            if a and b and math.dist(a, b) < _SAME_PLACE * fleet.site.air.separation:
                text = f"it reports the same place as {first}: does each have its own origin?"
                yield Finding(False, second, text)


def _check_place(fleet: Fleet, member: Member) -> Iterator[Finding]:
    site, view = fleet.site, member.view
    position, report = view.estimate.position, view.estimate.report
    if position is None or not view.estimate.known or (report and view.estimate.airborne):
        return
    if site.home is None:
        metres = math.dist(position[:2], site.air.pads[member.index][:2])
        if metres > _OFF_PAD * member.estimator.locator.frame.tolerance:
            text = f"it is {metres:.0f} m from aircraft[{member.index}].pad"
            yield Finding(True, view.name, f"{text}: carry it there, or mend the pad")
    elif view.where.zone is None:
        zone = site.nearest(position)
        text = f"it is outside all zones, {site.distance(position, zone):.0f} m from the centre of"
        yield Finding(True, view.name, f"{text} {zone}")


def _check_pack(settings: Settings, member: Member) -> Iterator[Finding]:
    name, charge, key = member.view.name, member.view.estimate.charge, f"aircraft[{member.index}]"
    source = settings.aircraft[member.index].sources().battery
    scale, capacity = source.scale or 1, settings.mission.fuel
    if scale > 1 and charge * scale <= 1:
        text = f"its battery reads {charge * scale:.3g} of {scale:g}: it is empty, or"
        yield Finding(True, name, f"{text} {key}.battery.scale should be 1")
    elif member.estimator.gauge.volts.below_floor:
        yield Finding(True, name, "its pack is below the voltage floor")
    elif charge >= 0 and (fuel := fuel_of(charge, source, capacity)) < capacity:
        units = "" if settings.posts else f", fuel {fuel}"
        yield Finding(False, name, f"its pack is not full: {charge:.0%}{units}")
