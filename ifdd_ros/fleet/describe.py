"""From the live fleet to its snapshot, its alarms and the crew's tasks. Nothing here steers."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ifdd_ros.fleet import guard
from ifdd_ros.fleet.game import fuel_of
from ifdd_ros.fleet.goals import COMMAND_NAMES
from ifdd_ros.fleet.member import Member
from ifdd_ros.fleet.mission import Outlook
from ifdd_ros.fleet.snapshot import Aircraft, Post, Progress, Seen, Snapshot, Task
from ifdd_ros.fleet.tasks import tasks_for
from ifdd_ros.vehicle.phase import Fault, Phase
from ifdd_ros.vehicle.reasons import Code, Reason

if TYPE_CHECKING:
    from ifdd_ros.fleet.core import Fleet

# All that a pack swap does to an aircraft, which is switched off for it.
_IN_A_SWAP = frozenset(
    {Code.STALE, Code.INVALID, Code.NO_FIX, Fault.LINK_LOST, Fault.NO_POSITION, Fault.BLOCKED}
)
_NO_ALARM = frozenset({Code.REJOINING, Code.TAKEN_OUT})
_PAST_SECONDS = 3600.0


def tell_changes(fleet: "Fleet") -> None:
    """Raise and end alarms, and log what is new."""
    for member in fleet.members:
        view = member.view
        state = view.out, view.recall, view.estimate.motor, view.estimate.camera, member.stalled
        if state == member.told:
            continue
        (was_out, *_), member.told = member.told, state
        troubles = alarming(fleet, member)
        known = {
            alarm.reason
            for alarm in fleet.alarms.all
            if alarm.active and alarm.subject == view.name
        }
        fleet.alarms.set(view.name, {why: why.level for why in troubles}, fleet.now)
        for why in troubles:
            if why not in known:
                fleet.say(True, f"{view.name}{' is out' if why is view.out else ''}: {why}")
        if not member.availability.joined:  # what starts up is silent first
            fleet.alarms.forget(view.name)
            member.availability.joined = not view.out
        elif was_out and not view.out:
            fleet.say(False, f"{view.name} is back")


def alarming(fleet: "Fleet", member: Member) -> list[Reason]:
    """Its troubles, but for those that the operator has ordered or the crew has caused."""
    view = member.view
    swapping = fleet.mission.service(member.index, view) is not None
    expected = _NO_ALARM | _IN_A_SWAP if swapping and not view.estimate.airborne else _NO_ALARM
    return [why for why in troubles_of(member) if why.code not in expected]


def gist(fleet: "Fleet") -> list[object]:
    """Cheap, and different whenever a phase, a reason or the cover is."""
    gist: list[object] = [fleet.coverage.covered, fleet.desk.standing, fleet.site]
    for member in fleet.members:
        view = member.view
        estimate, reason = view.estimate, view.out or view.goal.reason
        gist += (
            *(reason.code, view.goal.place, view.where.zone, member.launcher.permitted),
            *(estimate.airborne, estimate.known, estimate.motor, estimate.camera),
            estimate.report and estimate.report.phase,
        )
    return gist


def troubles_of(member: Member) -> list[Reason]:
    """The gravest first."""
    view = member.view
    found = [view.out, view.recall]
    if member.stalled and view.goal.land:
        found.append(Code.NOT_HOME.of())
    if (
        not view.estimate.problem
    ):  # a part that is judged by a topic's age goes silent with the rest
        parts = (Code.MOTOR, view.estimate.motor), (Code.CAMERA, view.estimate.camera)
        found += [code.of() for code, works in parts if works is False]
    troubles = [why for why in dict.fromkeys(found) if why and why.level]
    return sorted(troubles, key=lambda why: -why.level)


def snapshot(fleet: "Fleet") -> Snapshot:
    coverage, tally, tasks, aircraft = fleet.coverage, fleet.tally, list[Task](), []
    for member in fleet.members:
        outlook = fleet.mission.outlook(member.index, member.view, fleet.now)
        aircraft.append(one := _aircraft(fleet, member, outlook))
        tasks += tasks_for(fleet.site, member, one, outlook, fleet.now) if fleet.started else ()
    share = None if fleet.site.settings.control.lockstep else coverage.share  # no time passes there
    progress = Progress(
        *(fleet.started, tally.source, share, coverage.longest_gap_seconds),
        *(all(coverage.covered.values()), tally.steps, tally.learned, fleet.speeds.wind),
    )
    return Snapshot(
        *(fleet.now, fleet.site.settings.mission.name, fleet.desk.standing, progress),
        *(tuple(aircraft), tuple(_posts(fleet)), tuple(sorted(tasks, key=lambda task: task.due))),
        *(fleet.alarms.all, tuple(fleet.desk.answers)),
    )


def outlook_of(fleet: "Fleet", epoch: float) -> dict[str, Any]:
    """What a map and a timeline need beside the posts, as JSON holds it."""
    air, mission, fence = fleet.site.air, fleet.site.settings.mission, fleet.site.air.fence
    legs = () if fleet.site.home is None else mission.legs
    forecast = {
        part: {
            name: [[start + epoch, end + epoch, *rest] for start, end, *rest in spans]
            for name, spans in lines.items()
        }
        for part, lines in fleet.mission.forecast(fleet.now).items()
    }
    began = fleet.coverage.started
    gaps = [gap for gap in fleet.coverage.gaps if gap.end > fleet.now - _PAST_SECONDS]
    return {
        "pads": dict(zip(air.layout.names, air.pads, strict=True)),
        "fence": fence and fence.outline,
        "keep_out": fence.keep_out if fence else (),
        "ceiling": fence and fence.ceiling,
        "datum": air.datum and air.datum.to_geodetic(0.0, 0.0),
        "began": None if began is None else began + epoch,
        "gaps": {
            name: [[g.start + epoch, g.end + epoch] for g in gaps if g.target == name]
            for name in fleet.coverage.covered
        },
        "forecast": forecast or None,
        "edges": [[mission.zone_names[end] for end in leg] for leg in legs],
    }


def _aircraft(fleet: "Fleet", member: Member, outlook: Outlook) -> Aircraft:
    view, settings, now = member.view, fleet.site.settings, fleet.now
    estimate, goal, command = view.estimate, view.goal, member.command(fleet.site)
    charge, fuel = None if math.isnan(estimate.charge) else estimate.charge, None
    if charge is not None and not settings.posts:
        fuel = fuel_of(charge, settings.aircraft[member.index].battery, settings.mission.fuel)
    channels = member.estimator.channels
    ages = {c.role: round(max(0.0, now - c.received), 3) if c.heard else None for c in channels}
    seen = Seen(
        *(estimate.position, estimate.known, estimate.airborne, view.where.zone, charge, fuel),
        *(estimate.motor, estimate.camera, ages),
    )
    reason = view.out or goal.reason
    if member.dodge and not view.out:
        reason = member.dodge[1]
    elif member.launcher.wanted_since <= now and member.launcher.awaits_word(now):
        reason = Code.UNCONFIRMED.of()
    guarded = member.guarded and estimate.airborne and estimate.known and charge is not None
    flies = (
        guarded
        and goal.command is not None
        and (view.where.on_pad or goal.place != view.where.zone or goal.land)
    )
    return Aircraft(
        *(view.name, phase_of(member, outlook), reason, view.out is None),
        member.availability.held is not None,
        seen,
        None if command is None else COMMAND_NAMES[command],
        goal.place or outlook.post,
        None if goal.place else outlook.leave_at,
        member.navigator.route if flies else (),
        round(guard.spare(view.pack, view.ways), 1) if guarded else None,
        fleet.desk.choices(member),
    )


def phase_of(member: Member, outlook: Outlook) -> Phase:
    """As its onboard node says, or else as its readings show."""
    view = member.view
    estimate, goal, report = view.estimate, view.goal, view.estimate.report
    if report and report.phase not in (Phase.READY, Phase.UNKNOWN):
        return report.phase
    if estimate.position is None:
        return Phase.UNKNOWN
    if not estimate.airborne:
        if view.out and view.out.code is Code.OFF_PAD:
            return Phase.DOWN
        if member.launcher.permitted:
            return Phase.ARM
        return outlook.service or (Phase.READY if view.where.on_pad else Phase.ON_POST)
    if view.out and view.out.code is Code.PILOT:
        return Phase.PILOT
    if (
        view.where.zone
        and not view.where.on_pad
        and (goal.place == view.where.zone or not member.guarded)
    ):
        return Phase.ON_POST
    if goal.land and member.guarded:
        return Phase.LAND if view.where.on_pad and goal.place == view.where.zone else Phase.RETURN
    return Phase.TRANSIT


def _posts(fleet: "Fleet") -> Iterator[Post]:
    site, covered = fleet.site, fleet.coverage.covered
    since = {gap.target: gap.start for gap in fleet.coverage.open}
    working = [
        e.position for e in fleet.estimates if e.known and e.airborne and e.motor is not False
    ]
    for name, (centre, radius) in site.places.items():
        manned = any(at and site.distance(at, name) <= radius for at in working)
        state = (
            None if site.is_pad(name) or site.settings.mission.edges else covered.get(name, manned)
        )
        if post := site.settings.posts.get(name):
            yield Post(
                name, centre, radius, post.worth, post.via, post.follow, state, since.get(name)
            )
        else:
            yield Post(
                name, centre, radius, float(name in covered), None, None, state, since.get(name)
            )
