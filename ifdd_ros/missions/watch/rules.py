"""A watch without chance: what an order does, what each event does, and who must choose next.

Arithmetic does the timing. The learner only chooses, for one aircraft at a time, when there is
news: it books a ready aircraft for a post and a time, or says what a relieved one does next.
"""

import numpy as np

from ifdd_ros.jit import inlined, kernel
from ifdd_ros.learning.arrays import State
from ifdd_ros.learning.protocols import NONE
from ifdd_ros.missions.watch import crew, packs
from ifdd_ros.missions.watch.guard import spare_seconds
from ifdd_ros.missions.watch.site import AMPLE, Site, stay
from ifdd_ros.missions.watch.state import (
    ARRIVE,
    ASK,
    ASKED,
    BROKEN,
    CHARGE,
    DRAIN,
    FLYING,
    FULL,
    HOME,
    LEAVE,
    LINGER,
    NEVER,
    NOW,
    PHASE,
    POST,
    READY,
    REPAIRING,
    RETURNING,
    TIMER,
    UNTIL,
    WAY_BACK,
    is_aloft,
    is_on_post,
    row,
    shelf_start,
)

OVERLAP = 10.0  # seconds for which a relief that is just in time shares the post


def blank_state(site: Site) -> State:
    aircraft, spares = len(site.drain), site.ground.spares
    state = np.zeros(shelf_start(aircraft) + (0 if spares == AMPLE else spares + aircraft))
    start(site, state)
    return state


@kernel
def start(site: Site, state: State) -> None:
    """Everyone is ready, and every pack is full."""
    for entry in range(len(state)):
        state[entry] = 0.0
    state[FULL] = max(0, site.ground.spares)
    for i in range(len(site.drain)):
        one = row(i)
        state[one + POST], state[one + CHARGE], state[one + DRAIN] = HOME, 1.0, site.drain[i]
    ask(site, state)


@inlined
def charge_at(site: Site, state: State, aircraft: int, time: float) -> float:
    """Of an aircraft that stays on its pad until then."""
    charge = state[row(aircraft) + CHARGE]
    if site.ground.crews:
        return float(charge)
    gained = (time - state[NOW]) * (1 - site.reserve[aircraft]) / site.ground.charge
    return float(min(1.0, charge + gained))


@inlined
def full_at(site: Site, state: State, aircraft: int) -> float:
    """When one that is ready is as full as it will get."""
    needs = packs.recharge_seconds(site, aircraft, state[row(aircraft) + CHARGE])
    return float(state[NOW] + (0.0 if site.ground.crews else needs))


@inlined
def origin(state: State, one: int) -> int:
    return int(state[one + POST]) if state[one + PHASE] == FLYING else HOME


@kernel
def stint(site: Site, state: State, aircraft: int, post: int, leave: float) -> tuple[float, float]:
    """When it would reach the post, and when it would have to leave it."""
    one = row(aircraft)
    way = site.legs[aircraft, origin(state, one), post]
    charge = (
        state[one + CHARGE]
        if state[one + PHASE] == FLYING
        else charge_at(site, state, aircraft, leave)
    )
    arrive = leave + way
    return arrive, arrive + stay(
        site, aircraft, charge - state[one + DRAIN] * way, state[one + DRAIN], post
    )


@kernel
def book(site: Site, state: State, aircraft: int, post: int, leave: float) -> None:
    """One that is in the air sets off at once."""
    one = row(aircraft)
    arrive, until = stint(site, state, aircraft, post, leave)
    state[one + WAY_BACK] = site.legs[aircraft, origin(state, one), HOME]
    state[one + POST], state[one + LEAVE], state[one + ARRIVE], state[one + UNTIL] = (
        post,
        leave,
        arrive,
        until,
    )
    state[one + ASK], state[one + LINGER] = NEVER, 0.0


@kernel
def launch(site: Site, state: State, aircraft: int, drain: float) -> None:
    """It leaves as booked, and shows its true drain."""
    one, now = row(aircraft), state[NOW]
    state[one + DRAIN] = drain
    book(site, state, aircraft, int(state[one + POST]), now)
    state[one + PHASE] = FLYING
    if state[one + UNTIL] < state[one + ARRIVE]:  # the guard will turn it back on the way
        at_first = spare_seconds(
            state[one + CHARGE], drain, 0.0, site.reserve[aircraft], site.surge
        )
        share = at_first / (at_first + state[one + ARRIVE] - state[one + UNTIL])
        state[one + UNTIL] = now + share * (state[one + ARRIVE] - now)


@inlined
def way_home(site: Site, state: State, aircraft: int) -> float:
    one = row(aircraft)
    from_post = site.legs[aircraft, int(state[one + POST]), HOME]
    if state[NOW] >= state[one + ARRIVE]:
        return float(from_post)
    share = (state[NOW] - state[one + LEAVE]) / (state[one + ARRIVE] - state[one + LEAVE])
    return float(state[one + WAY_BACK] + share * (from_post - state[one + WAY_BACK]))


@kernel
def turn_home(site: Site, state: State, aircraft: int) -> None:
    one = row(aircraft)
    post = int(state[one + POST])
    state[one + TIMER] = state[NOW] + way_home(site, state, aircraft)
    state[one + PHASE], state[one + POST], state[one + ASK] = RETURNING, HOME, NEVER
    _ask_the_idle(site, state)
    if not manned(site, state) >> post & 1:  # the rest of its chain may now be of no use
        for i in range(len(site.drain)):
            other = row(i)
            if is_on_post(state, other) and site.needs[post] & site.needs[int(state[other + POST])]:
                state[other + ASK] = state[NOW]


def reassign(site: Site, state: State, aircraft: int) -> None:
    """Its post is gone. It takes the worthiest that nobody is flying to, or else comes home."""
    one, count = row(aircraft), len(site.drain)
    taken = {state[row(i) + POST] for i in range(count) if state[row(i) + PHASE] == FLYING}
    free = [p for p in range(len(site.worth)) if p not in taken and site.serves[aircraft] >> p & 1]
    state[one + ASK], state[one + LEAVE], state[one + ARRIVE] = NEVER, state[NOW], NEVER
    state[one + PHASE] = FLYING if free else RETURNING
    state[one + POST] = max(free, key=lambda post: site.worth[post], default=HOME)


@kernel
def arrive(site: Site, state: State, aircraft: int) -> None:
    """All on that post are relieved, but for the one that can stay the longest."""
    post, keeper = state[row(aircraft) + POST], aircraft
    for i in range(len(site.drain)):
        one = row(i)
        if i != aircraft and state[one + POST] == post and is_on_post(state, one):
            longer = state[one + UNTIL] > state[row(keeper) + UNTIL]
            state[row(keeper if longer else i) + ASK] = state[NOW]
            keeper = i if longer else keeper


@kernel
def land(site: Site, state: State, aircraft: int) -> None:
    one = row(aircraft)
    state[one + PHASE], state[one + POST], state[one + DRAIN] = (
        REPAIRING,
        HOME,
        site.drain[aircraft],
    )
    state[one + LINGER] = 0.0
    state[one + TIMER] = state[NOW] + site.ground.repair * state[one + BROKEN]
    if packs.charged_at_once(site):
        crew.unload(site, state, aircraft)


@inlined
def make_ready(state: State, aircraft: int) -> None:
    one = row(aircraft)
    state[one + PHASE], state[one + POST], state[one + ASK] = READY, HOME, state[NOW]


@kernel
def think_again(site: Site, state: State, everyone: bool) -> None:
    """Cancel the bookings on the ground. With `everyone`, those on posts choose again too."""
    for i in range(len(site.drain)):
        one = row(i)
        if state[one + PHASE] == READY:
            state[one + POST], state[one + ASK] = HOME, state[NOW]
        elif everyone and is_on_post(state, one):
            state[one + ASK] = state[NOW]


@inlined
def _ask_the_idle(site: Site, state: State) -> None:
    for i in range(len(site.drain)):
        one = row(i)
        if state[one + PHASE] == READY and state[one + POST] == HOME:
            state[one + ASK] = state[NOW]


@kernel
def ask(site: Site, state: State) -> bool:
    """Name who chooses next, if anyone is due: those in the air, then the longest-lasting."""
    asked, first = NONE, -1.0
    for i in range(len(site.drain)):
        one = row(i)
        if state[one + ASK] <= state[NOW]:
            lasts = (state[one + CHARGE] - site.reserve[i]) / state[one + DRAIN]
            rank = 1e9 - lasts if state[one + PHASE] == FLYING else max(0.0, lasts)
            if rank > first:
                asked, first = i, rank
    state[ASKED] = asked
    return asked != NONE


@kernel
def manned(site: Site, state: State) -> int:
    """A bit for each post that has an aircraft."""
    posts = 0
    for i in range(len(site.drain)):
        one = row(i)
        if is_on_post(state, one):
            posts |= 1 << int(state[one + POST])
    return posts


@inlined
def worth_watched(site: Site, posts: int) -> float:
    total = 0.0
    for post in range(len(site.worth)):
        total += site.worth[post] * (posts & site.needs[post] == site.needs[post])
    return total


@kernel
def pass_time(site: Site, state: State, time: float) -> None:
    """Packs drain and charge. Nothing else may happen on the way."""
    for i in range(len(site.drain)):
        one = row(i)
        if is_aloft(state, one):
            state[one + CHARGE] -= state[one + DRAIN] * (time - state[NOW])
        else:
            state[one + CHARGE] = charge_at(site, state, i, time)
    packs.charge_for(site, state, time - state[NOW])
    state[NOW] = time
