"""Separation in flight, applied: who gives way, and whose launch waits."""

from collections.abc import Sequence

from ifdd_ros.airspace.traffic import Track, give_way
from ifdd_ros.fleet import guard
from ifdd_ros.fleet.member import Member
from ifdd_ros.fleet.places import Site
from ifdd_ros.vehicle.phase import Phase
from ifdd_ros.vehicle.reasons import Code


def keep_apart(site: Site, members: Sequence[Member], launching: Sequence[bool]) -> None:
    """Set each one's `dodge`. For one that is `launching`, that means stay down."""
    tracks = [_track(*pair) for pair in zip(members, launching, strict=True)]
    advice = give_way(site.air, tracks) if len(tracks) - tracks.count(None) > 1 else {}
    for member in members:
        way, pack = advice.get(member.index), member.view.pack
        # A pilot who hovers over its pad must not run it dry.
        if way is None or pack.charge < pack.reserve / 2:
            member.dodge = None
        else:
            member.dodge = way.point, Code.GIVES_WAY.of(other=members[way.other].view.name)


def _track(member: Member, launching: bool) -> Track | None:
    """None for one that stays down, or that keeps to its own layer unseen."""
    view = member.view
    estimate, goal, report = view.estimate, view.goal, view.estimate.report
    if estimate.position is None or not (estimate.known and (estimate.airborne or launching)):
        return None
    if (report.phase is Phase.PILOT) if report else (goal.command is None):
        return Track(estimate.position, estimate.velocity, False)
    if report is None:  # with no onboard node it flies its own way, and takes no advice
        return None
    urgent = estimate.airborne and guard.spare(view.pack, view.ways) <= 0
    place, dodge = goal.held_at or goal.place, member.dodge[0] if member.dodge else None
    noise = member.estimator.locator.track.jitter
    return Track(estimate.position, estimate.velocity, True, place, goal.land, urgent, dodge, noise)
