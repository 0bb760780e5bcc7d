"""The stopwatch: what a good operator does today, and our fallback.

Launch the relief in time to overlap, and send the other home when it arrives.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from ifdd_ros.jit import kernel
from ifdd_ros.learning.arrays import Floats, State
from ifdd_ros.learning.protocols import NONE
from ifdd_ros.missions.watch import rules
from ifdd_ros.missions.watch.site import Site, least_stay
from ifdd_ros.missions.watch.state import (
    HOME,
    NEVER,
    NOW,
    PHASE,
    POST,
    READY,
    UNTIL,
    is_on_post,
    row,
)
from ifdd_ros.settings import Settings

# A stopwatch is one array: how many seconds early a relief leaves, the share of its usable charge
# with which one leaves a dock, then the rank of each post, which is 0 if the post is dropped.
LEAD, LEAST, RANKS = range(3)
_LEADS = 60.0, 10.0, 180.0, 400.0, 800.0
_LEASTS = 1.0, 0.75, 0.5
_WEIGHTS = 1.0, 2000.0  # seconds of urgency for each unit of worth: the urgent or the worthy first
_MOST_TARGETS = 4  # of which every subset is tried
_NOTICE, _MOST_LOOKS = 600.0, 40  # how far it looks ahead, in seconds and in launches or waits
_GLANCE = 5.0  # seconds between two looks at a launch that is nearly due


def stopwatches(site: Site, settings: Settings) -> Iterator[Floats]:
    """The grid that it is tuned over."""
    worths = np.array([post.worth for post in settings.posts.values()])
    posts = np.arange(len(worths))
    chains = site.needs[:, None] >> posts & 1
    leasts = _LEASTS[: 1 if site.ground.crews else None]
    for served in _choices_of_targets(site):
        ranks = worths[served] @ chains[served]
        weights = _WEIGHTS[: 1 if len(set(ranks[ranks > 0])) == 1 else None]
        for lead, least, weight in itertools.product(_LEADS, leasts, weights):
            yield np.array([lead, least, *(weight * ranks)])


def _choices_of_targets(site: Site) -> Iterator[list[int]]:
    """All the targets first. Of many, it drops those that give least for their distance."""
    targets = np.flatnonzero(site.worth).tolist()
    if len(targets) <= _MOST_TARGETS:
        for size in range(len(targets), 0, -1):
            yield from map(list, itertools.combinations(targets, size))
        return
    round_trips = (site.legs[:, HOME, :HOME] + site.legs[:, :HOME, HOME]).min(axis=0)
    aloft = 1 / np.maximum(1 - round_trips / site.sortie, 0.05)
    costs = (site.needs[:, None] >> np.arange(len(aloft)) & 1) @ aloft
    targets.sort(key=lambda post: costs[post] / site.worth[post])
    yield from (targets[:size] for size in range(len(targets), 0, -1))


@kernel
def next_launch(site: Site, stopwatch: Floats, state: State) -> tuple[int, int, float]:
    """Who leaves for which post now; or NONE twice, and when to look again."""
    now, best, best_post, best_key, due = state[NOW], NONE, NONE, -NEVER, NEVER
    for post in range(len(site.worth)):
        until, serving = now - 1.0, 0
        for i in range(len(site.drain)):
            if state[row(i) + POST] == post:
                until, serving = max(until, state[row(i) + UNTIL]), serving + 1
        if serving > 1 or stopwatch[RANKS + post] == 0:
            continue
        for i in range(len(site.drain)):
            one = row(i)
            if (
                state[one + PHASE] != READY
                or state[one + POST] != HOME
                or not site.serves[i] >> post & 1
            ):
                continue
            arrive, leaves = rules.stint(site, state, i, post, now)
            least = least_stay(site, i)
            filling = rules.full_at(site, state, i) - (1 - stopwatch[LEAST]) * site.ground.charge
            wait = max(until - arrive - stopwatch[LEAD], filling - now)
            if wait <= 1e-6 and leaves > max(arrive, until) + least:
                key = stopwatch[RANKS + post] - (until - now) + (leaves - arrive) / 1e3
                if key > best_key:
                    best, best_post, best_key = i, post, key
            elif leaves > arrive + least or rules.full_at(site, state, i) > now:
                due = min(due, now + (wait if wait > 1e-6 else _GLANCE))
    return best, best_post, min(due, now + site.sortie)


@kernel
def is_relieved(site: Site, state: State, aircraft: int) -> bool:
    one = row(aircraft)
    for i in range(len(site.drain)):
        other = row(i)
        there = (
            i != aircraft and state[other + POST] == state[one + POST] and is_on_post(state, other)
        )
        if there and state[other + UNTIL] >= state[one + UNTIL]:
            return True
    return False


@kernel
def look_ahead(site: Site, stopwatch: Floats, state: State) -> None:
    """Book the next launches that it has in mind, in a copy of the state, to warn the crew."""
    end = state[NOW] + _NOTICE
    for _ in range(_MOST_LOOKS):
        aircraft, post, due = next_launch(site, stopwatch, state)
        if aircraft != NONE:
            rules.book(site, state, aircraft, post, state[NOW])
        elif due <= end:
            rules.pass_time(site, state, due)
        else:
            return
