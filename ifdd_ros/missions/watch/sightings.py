"""A real fleet's news, brought into the state by the same rules as a simulated watch's events."""

from ifdd_ros.jit import inlined
from ifdd_ros.learning.arrays import Floats, State, copy_first
from ifdd_ros.missions.watch import baseline, crew, orders, packs, rules
from ifdd_ros.missions.watch.site import Site, stay
from ifdd_ros.missions.watch.state import (
    ARRIVE,
    ASK,
    BROKEN,
    CHARGE,
    DRAIN,
    FLYING,
    HOME,
    LEAVE,
    LINGER,
    NEVER,
    NOW,
    OUT,
    PHASE,
    POST,
    READY,
    REPAIRING,
    RETURNING,
    SWAPPING,
    TIMER,
    UNTIL,
    WAITING,
    WAY_BACK,
    is_aloft,
    row,
)

# A row an aircraft, as `Status` has them.
AVAILABLE, AIRBORNE, FIT, SENT_TO, ITS_CHARGE, WORKING, TO_POST, TO_HOME, ITS_DRAIN, SPARE = range(
    10
)
_SOON = 10.0  # seconds: when we expect whatever is overdue


def observe(site: Site, state: State, now: float, seen: Floats) -> float:
    """Move on to `now`, and name who must choose. Gives the worth that was watched meanwhile."""
    watched, before = rules.worth_watched(site, rules.manned(site, state)), state[NOW]
    rules.pass_time(site, state, now)
    for i in range(len(site.drain)):
        if not seen[i, AVAILABLE] and seen[i, WORKING]:
            _lose(site, state, i)
        elif seen[i, AIRBORNE]:
            _see_aloft(site, state, i, seen[i], before)
        else:
            _see_down(site, state, i, seen[i])
    _settle(site, state)
    return watched


def carry_out(site: Site, stopwatch: Floats, state: State, action: int, ahead: State) -> None:
    """Obey a choice, and name who must choose next. `ahead` gets the stopwatch's intentions."""
    orders.obey(site, stopwatch, state, action)
    _settle(site, state)
    if orders.parts_of(action)[2] == orders.STAND_BY:
        copy_first(len(state), state, ahead)
        baseline.look_ahead(site, stopwatch, ahead)


@inlined
def _settle(site: Site, state: State) -> None:
    crew.start_swaps(site, state)
    rules.ask(site, state)


@inlined
def _lose(site: Site, state: State, aircraft: int) -> None:
    one = row(aircraft)
    counted_on = state[one + POST] != HOME
    state[one + PHASE], state[one + POST], state[one + ASK] = OUT, HOME, NEVER
    if counted_on:
        rules.think_again(site, state, True)


@inlined
def _see_aloft(site: Site, state: State, aircraft: int, seen: Floats, before: float) -> None:
    one, now, post = row(aircraft), state[NOW], int(seen[SENT_TO])
    if seen[ITS_CHARGE] >= 0:
        state[one + CHARGE] = seen[ITS_CHARGE]
    if seen[ITS_DRAIN] > 0:
        state[one + DRAIN] = seen[ITS_DRAIN]
    bound = post != HOME and seen[WORKING] != 0
    if not is_aloft(state, one):
        state[one + PHASE], state[one + POST] = (FLYING, post) if bound else (RETURNING, HOME)
        state[one + LEAVE], state[one + ARRIVE], state[one + UNTIL] = now, NEVER, NEVER
        state[one + ASK], state[one + LINGER], state[one + WAY_BACK] = NEVER, 0.0, seen[TO_HOME]
        rules.think_again(site, state, False)
    elif state[one + PHASE] == FLYING and not bound:
        unforeseen = not seen[WORKING] or now < state[one + UNTIL] - _SOON
        rules.turn_home(site, state, aircraft)
        if unforeseen:
            rules.think_again(site, state, not seen[WORKING])
    state[one + BROKEN] = not seen[WORKING]
    if state[one + PHASE] == RETURNING:
        state[one + TIMER] = now + seen[TO_HOME]
    elif post == state[one + POST]:
        _retime(site, state, aircraft, seen, before)


@inlined
def _retime(site: Site, state: State, aircraft: int, seen: Floats, before: float) -> None:
    one, now, post = row(aircraft), state[NOW], int(seen[SENT_TO])
    planned, drain = state[one + UNTIL], state[one + DRAIN]
    if seen[TO_POST] > 0:
        state[one + ARRIVE] = now + seen[TO_POST]
        arrives_with = state[one + CHARGE] - drain * seen[TO_POST]
        state[one + UNTIL] = state[one + ARRIVE] + stay(site, aircraft, arrives_with, drain, post)
    else:
        state[one + UNTIL] = now + max(0.0, seen[SPARE])
        if state[one + ARRIVE] > before:
            state[one + ARRIVE] = now
            rules.arrive(site, state, aircraft)
    for i in range(len(site.drain)):
        other = row(i)
        if (
            state[other + PHASE] == FLYING
            and state[other + POST] == post
            and i != aircraft
            and state[other + UNTIL] > planned
        ):
            return
    for i in range(len(site.drain)):  # its reliefs keep their lead
        other = row(i)
        if state[other + PHASE] != READY or planned == NEVER:
            continue
        sooner = planned - state[one + UNTIL]
        if state[other + POST] == post and state[other + LEAVE] > now:
            rules.book(site, state, i, post, max(now, state[other + LEAVE] - sooner))
        elif state[other + POST] == HOME and sooner > 0:
            state[other + ASK] -= sooner


@inlined
def _see_down(site: Site, state: State, aircraft: int, seen: Floats) -> None:
    one, now, swaps = row(aircraft), state[NOW], site.ground.crews > 0
    if is_aloft(state, one):
        _lose(site, state, aircraft)
        state[one + BROKEN] = not seen[WORKING]
        rules.land(site, state, aircraft)
    phase = state[one + PHASE]
    if not seen[WORKING]:
        if phase != REPAIRING:
            _lose(site, state, aircraft)
            state[one + PHASE], state[one + TIMER] = REPAIRING, now + site.ground.repair
    elif seen[FIT]:
        if phase != READY:
            if swaps and phase != SWAPPING and seen[ITS_CHARGE] > state[one + CHARGE] + 0.05:
                crew.swap(site, state, aircraft)  # before we asked
            elif swaps and phase != SWAPPING and phase != OUT and packs.charged_at_once(site):
                packs.take_out(site, state)  # its own stayed in
            rules.make_ready(state, aircraft)
    elif phase != WAITING and phase != SWAPPING:
        _lose(site, state, aircraft)
        state[one + PHASE], state[one + LINGER] = WAITING, 0.0
    state[one + BROKEN], state[one + DRAIN] = not seen[WORKING], site.drain[aircraft]
    state[one + TIMER] = max(state[one + TIMER], now + _SOON)
    if seen[ITS_CHARGE] >= 0 and not (swaps and state[one + PHASE] == SWAPPING):
        state[one + CHARGE] = seen[ITS_CHARGE]
    if state[one + POST] != HOME and state[one + LEAVE] < now:  # its launch is late
        rules.book(site, state, aircraft, int(state[one + POST]), now)
