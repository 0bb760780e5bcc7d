"""What the crew is to do next about one aircraft, and when."""

import math
from collections.abc import Iterator

from ifdd_ros.fleet.member import Member
from ifdd_ros.fleet.mission import Outlook
from ifdd_ros.fleet.places import Site
from ifdd_ros.fleet.snapshot import Aircraft, Task
from ifdd_ros.fleet.view import View
from ifdd_ros.vehicle.phase import Fault, Phase
from ifdd_ros.vehicle.reasons import Code

_FETCH = Code.OFF_PAD, Fault.OFF_PAD, Fault.FELL
_SWAP = Code.USED_PACK, Code.STUCK


def tasks_for(
    site: Site, member: Member, one: Aircraft, outlook: Outlook, now: float
) -> Iterator[Task]:
    view, name = member.view, one.name
    code, goal = view.out and view.out.code, view.goal
    if not member.guarded:
        return
    placings = " or ".join(order for order in one.orders if order.startswith("found_at"))
    if placings and not (view.estimate.report and view.estimate.airborne):
        yield Task("place", name, now, f"put {name} on its own pad, and order {placings}")
    elif one.phase is Phase.DOWN or (code in _FETCH and not view.estimate.airborne):
        yield Task("fetch", name, now, f"fetch {name}, and put it on its own pad")
    elif code is Fault.LANDING_UNCONFIRMED or (member.stalled and goal.land):
        yield Task("land", name, now, f"land and disarm {name} by hand")
    elif view.estimate.airborne:
        if goal.land and site.is_pad(goal.place) and not goal.held_at:
            swaps = goal.place == site.home and not site.settings.ground.docks
            text = f"{name} lands: keep its pad clear{', then swap its pack' * swaps}"
            yield Task("landing", name, now + view.ways.goal, text)
    else:
        due = min(member.launcher.wanted_since, one.leave_at or math.inf)
        if outlook.service or due == math.inf:
            yield from _upkeep(site, view, outlook, now)
        if due < math.inf and (due > now or not outlook.service):
            yield _launch(member, one, due, now)


def _launch(member: Member, one: Aircraft, due: float, now: float) -> Task:
    if member.launcher.by == "crew":
        return Task("launch", one.name, due, f"launch {one.name} for {one.post}")
    if member.launcher.awaits_word(now):
        return Task("confirm", one.name, due, f"confirm {one.name}'s launch for {one.post}")
    return Task("stand_clear", one.name, due, f"{one.name} leaves for {one.post}: stand clear")


def _upkeep(site: Site, view: View, outlook: Outlook, now: float) -> Iterator[Task]:
    name, estimate = view.name, view.estimate
    broken = [part for part in ("motor", "camera") if getattr(estimate, part) is False]
    used = (view.out and view.out.code in _SWAP) or view.goal.reason.code is Code.TOO_EMPTY
    if broken and view.where.zone in (None, "base") and not estimate.problem:
        yield Task("repair", name, now, f"repair {name}'s {' and '.join(broken)}")
    elif (used or outlook.service is Phase.SWAP) and not site.settings.ground.docks:
        yield Task("swap", name, max(now, outlook.swap_at or now), f"swap {name}'s pack")
