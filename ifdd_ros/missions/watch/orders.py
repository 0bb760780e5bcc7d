"""The choices of the aircraft whose turn it is. An action packs an aircraft, a post and a verb."""

from ifdd_ros.jit import inlined, kernel
from ifdd_ros.learning.arrays import Floats, Ints, State
from ifdd_ros.learning.protocols import NONE
from ifdd_ros.missions.watch import baseline, crew, rules
from ifdd_ros.missions.watch.site import Site, least_stay
from ifdd_ros.missions.watch.state import (
    ARRIVE,
    ASK,
    ASKED,
    CHARGE,
    FLYING,
    GRANTED,
    HOME,
    LINGER,
    NEVER,
    NOW,
    PHASE,
    POST,
    READY,
    UNTIL,
    WAITING,
    row,
    will_serve,
)
from ifdd_ros.settings.mission import MAX_UAVS
from ifdd_ros.settings.watch import MAX_POSTS

# The first five book it for a post; one that is in the air goes AT_ONCE. SWAP gives it a pack that
# another will want. WAIT keeps it as it is, on its pad or its post.
# STAND_BY is the stopwatch's: all wait for its next launch.
IN_TIME, EARLY, WITH_CHAIN, WHEN_FULL, AT_ONCE, GO_HOME, SWAP, WAIT, STAND_BY, _VERBS = range(10)
ACTIONS = _VERBS * MAX_POSTS * MAX_UAVS
_EARLY, _PAUSE = 1 / 6, 1 / 10  # shares of a sortie: five and three minutes of thirty
_MOST_BOOKED = 3  # aircraft for one post
_DISTINCT = 5.0  # seconds between two launch times that are both worth offering


@inlined
def action_of(aircraft: int, post: int, verb: int) -> int:
    return (aircraft * MAX_POSTS + post) * _VERBS + verb


@inlined
def parts_of(action: int) -> tuple[int, int, int]:
    return action // _VERBS // MAX_POSTS, action // _VERBS % MAX_POSTS, action % _VERBS


def most_options(site: Site) -> int:
    return 2 + (AT_ONCE + 1 - IN_TIME) * len(site.worth)


@inlined
def booked_until(site: Site, state: State, post: int) -> tuple[float, int]:
    """When the post's last booking ends, and how many it has."""
    until, count = state[NOW], 0
    for i in range(len(site.drain)):
        one = row(i)
        if state[one + POST] == post and will_serve(state, one):
            until, count = max(until, state[one + UNTIL]), count + 1
    return until, count


@kernel
def leave_time(site: Site, state: State, aircraft: int, post: int, verb: int) -> float:
    now, way = state[NOW], site.legs[aircraft, HOME, post]
    if verb == AT_ONCE:
        return float(now)
    in_time = booked_until(site, state, post)[0] - rules.OVERLAP - way
    if verb == EARLY:
        return float(max(now, in_time - _EARLY * site.sortie))
    if verb == WHEN_FULL:
        return float(max(now, rules.full_at(site, state, aircraft)))
    if verb == WITH_CHAIN:
        for i in range(len(site.drain)):
            one = row(i)
            if will_serve(state, one) and state[one + POST] != post:
                needs, theirs = site.needs[post], site.needs[int(state[one + POST])]
                if needs >> int(state[one + POST]) & 1 or theirs >> post & 1:
                    in_time = max(in_time, state[one + ARRIVE] - way)
    return float(max(now, in_time))


@kernel
def options(site: Site, state: State, out: Ints) -> int:
    """All that the guard allows, and that would add time on a post."""
    aircraft = int(state[ASKED])
    out[0], count = action_of(max(aircraft, 0), 0, WAIT), 1
    if aircraft == NONE:
        return count
    one, least = row(aircraft), least_stay(site, aircraft)
    if state[one + PHASE] == WAITING:
        out[count] = action_of(aircraft, 0, SWAP)
        return count + 1
    aloft = state[one + PHASE] == FLYING
    if aloft:
        out[count], count = action_of(aircraft, int(state[one + POST]), GO_HOME), count + 1
    for post in range(len(site.worth)):
        until, booked = booked_until(site, state, post)
        if (
            post == state[one + POST]
            or booked >= _MOST_BOOKED
            or not site.serves[aircraft] >> post & 1
        ):
            continue
        in_time = leave_time(site, state, aircraft, post, IN_TIME)
        for verb in range(AT_ONCE if aloft else IN_TIME, AT_ONCE + 1):
            leave = leave_time(site, state, aircraft, post, verb)
            if not aloft and verb != IN_TIME and abs(leave - in_time) < _DISTINCT:
                continue
            if (verb in (EARLY, WHEN_FULL)) and leave < state[NOW] + _DISTINCT:
                continue
            arrive, leaves = rules.stint(site, state, aircraft, post, leave)
            if leaves > arrive + least and (leaves > until or booked == 1):
                out[count], count = action_of(aircraft, post, verb), count + 1
    return count


@kernel
def by_stopwatch(site: Site, stopwatch: Floats, state: State) -> int:
    aircraft = int(state[ASKED])
    if aircraft == NONE:
        return action_of(0, 0, WAIT)
    if state[row(aircraft) + PHASE] == FLYING:
        relieved = baseline.is_relieved(site, state, aircraft)
        post = int(state[row(aircraft) + POST])
        return action_of(aircraft, post, GO_HOME) if relieved else action_of(aircraft, 0, WAIT)
    if state[row(aircraft) + PHASE] == WAITING:
        return action_of(aircraft, 0, SWAP)
    leaver, post, _ = baseline.next_launch(site, stopwatch, state)
    return action_of(aircraft, 0, STAND_BY) if leaver == NONE else action_of(leaver, post, AT_ONCE)


@kernel
def obey(site: Site, stopwatch: Floats, state: State, action: int) -> None:
    if state[ASKED] == NONE:
        return
    aircraft, post, verb = parts_of(action)
    one, now = row(aircraft), state[NOW]
    if verb == GO_HOME:
        rules.turn_home(site, state, aircraft)
    elif state[one + PHASE] == WAITING:
        state[one + ASK] = NEVER
        rival = min(crew.rival_lands(site, state, aircraft), now + site.sortie)
        state[one + LINGER] = GRANTED if verb == SWAP else rival + 1
    elif verb <= AT_ONCE:
        moves = state[one + PHASE] == FLYING
        rules.book(site, state, aircraft, post, leave_time(site, state, aircraft, post, verb))
        if moves:
            rules.think_again(site, state, False)
    elif state[one + PHASE] == FLYING:
        spare = baseline.is_relieved(site, state, aircraft)
        state[one + LINGER] = now + _EARLY * site.sortie if spare else 0.0
        state[one + ASK] = state[one + LINGER] if spare else NEVER
    else:
        due = now + _PAUSE * site.sortie
        if verb == STAND_BY:
            due = baseline.next_launch(site, stopwatch, state)[2]
        for i in range(len(site.drain)):
            other = row(i)
            twin = (
                site.kind[i] == site.kind[aircraft] and state[other + CHARGE] <= state[one + CHARGE]
            )
            if (
                state[other + PHASE] == READY
                and state[other + POST] == HOME
                and (twin or verb == STAND_BY)
            ):
                state[other + ASK] = due
