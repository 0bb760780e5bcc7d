"""The crews' work: who gets a pack, and when. The aircraft that is listed first is served first."""

from ifdd_ros.jit import inlined, kernel
from ifdd_ros.learning.arrays import State
from ifdd_ros.missions.watch import packs
from ifdd_ros.missions.watch.site import AMPLE, Site
from ifdd_ros.missions.watch.state import (
    ASK,
    BROKEN,
    CHARGE,
    FLAT,
    FLYING,
    FULL,
    GRANTED,
    HOME,
    LEAVE,
    LINGER,
    NEVER,
    NOW,
    PHASE,
    POST,
    RETURNING,
    SWAPPING,
    TIMER,
    UNTIL,
    WAITING,
    row,
)


@kernel
def start_swaps(site: Site, state: State) -> int:
    """Serve whoever can be served now, and say how many packs that took."""
    now, crews, busy, swaps = state[NOW], site.ground.crews, 0, 0
    for i in range(len(site.drain)):
        busy += int(state[row(i) + PHASE] == SWAPPING)
    for i in range(len(site.drain)):
        one = row(i)
        if state[one + PHASE] != WAITING or state[one + LINGER] > now:
            continue
        if crews:
            if busy + swaps >= crews or not packs.has_full(site, state):
                break
            if state[one + LINGER] != GRANTED and rival_lands(site, state, i) < NEVER:
                state[one + ASK] = now
                break
            swap(site, state, i)
            swaps += 1
        state[one + PHASE], state[one + TIMER] = SWAPPING, now + site.turnaround[i]
        state[one + LEAVE] = now
    return swaps


@kernel
def rival_lands(site: Site, state: State, aircraft: int) -> float:
    """When one of another kind will want the pack that this one would take, and find no other."""
    first = NEVER
    if site.ground.spares == AMPLE or state[FULL] != 1 or state[FLAT] == 0:
        return first
    for i in range(len(site.drain)):
        one = row(i)
        if site.kind[i] == site.kind[aircraft] or state[one + BROKEN]:
            continue
        if state[one + PHASE] == FLYING:
            first = min(first, state[one + UNTIL] + site.legs[i, int(state[one + POST]), HOME])
        elif state[one + PHASE] == RETURNING:
            first = min(first, state[one + TIMER])
        elif state[one + PHASE] == WAITING and state[one + LINGER] <= state[NOW]:
            first = min(first, state[NOW])
    return first if first < state[NOW] + state[packs.shelf(site)] else NEVER


@kernel
def swap(site: Site, state: State, aircraft: int) -> None:
    """A full pack goes in. Those who stood back for it want the next."""
    packs.take_out(site, state)
    if not packs.charged_at_once(site):
        unload(site, state, aircraft)
    state[row(aircraft) + CHARGE] = 1.0
    for i in range(len(site.drain)):
        if state[row(i) + PHASE] == WAITING:
            state[row(i) + LINGER] = 0.0


@inlined
def unload(site: Site, state: State, aircraft: int) -> None:
    charge = state[row(aircraft) + CHARGE]
    packs.hand_in(site, state, packs.recharge_seconds(site, aircraft, charge))


@inlined
def next_chance(site: Site, state: State, one: int) -> float:
    """When one that waits may be served, unless it is a crew that it lacks."""
    time = state[one + LINGER] if state[one + LINGER] > state[NOW] else NEVER
    if state[FULL] == 0 and state[FLAT] > 0:
        time = min(time, state[NOW] + state[packs.shelf(site)])
    return float(time)


def expected_start(site: Site, state: State, aircraft: int) -> float:
    """When one that waits will be served, if nobody else lands first."""
    rows = [row(i) for i in range(len(site.drain))]
    ahead = sum(state[one + PHASE] == WAITING for one in rows[:aircraft])
    ends = sorted(state[one + TIMER] for one in rows if state[one + PHASE] == SWAPPING)
    start = max(state[NOW], state[rows[aircraft] + LINGER])
    if len(ends) >= site.ground.crews:
        start = max(start, ends[0] + ahead // site.ground.crews * site.turnaround[aircraft])
    pack = min(ahead - state[FULL], state[FLAT] - 1)
    if site.ground.spares != AMPLE and pack >= 0:
        start = max(start, state[NOW] + state[packs.shelf(site) + int(pack)])
    return float(start)
