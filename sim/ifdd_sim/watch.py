"""The chance in a watch, and its crew: from one choice to the next, event by event."""

import math
from typing import NamedTuple

import numpy as np

from ifdd_ros.jit import inlined, kernel
from ifdd_ros.learning.arrays import Floats, Ints, State, ints
from ifdd_ros.learning.chance import uniform
from ifdd_ros.missions.watch import crew, orders, rules
from ifdd_ros.missions.watch.site import Site
from ifdd_ros.missions.watch.state import (
    ARRIVE,
    ASK,
    BROKEN,
    CHARGE,
    FLYING,
    HOME,
    LEAVE,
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
    is_aloft,
    is_on_post,
    row,
)
from ifdd_ros.missions.watch.task import WatchTask
from ifdd_ros.settings.mission import MissionSettings

# A watch's row of the tally. Each post then has its seconds covered, its longest later gap, and
# the length of its first.
SORTIES, SWAPS, FAILURES, GAPS, LOWEST, SHORT, DRY, POSTS = range(8)
COVERED, LONGEST, FIRST, A_POST = range(4)
# A row of the diary: a stretch in which nothing changes.
FROM, TO, MANNED, AIRCRAFT = range(4)
ITS_PHASE, ITS_POST, ON_POST, AN_AIRCRAFT = range(4)
BEGUN, NOTES = range(2)
_INSTANT = 1e-6
_MOST_AT_ONCE = 1000  # rounds of events


class WatchWorld(NamedTuple):
    site: Site
    stopwatch: Floats
    horizon: float
    seconds: float  # of a watch
    lifetime: float  # mean seconds of flight between failures
    spread: float  # of a sortie's drain
    luck: Ints  # two generators an aircraft, so that every policy meets the same packs and failures
    life: Floats  # each aircraft's seconds of flight until it fails
    gaps: Floats  # how long each post's gap has been open
    tally: Floats  # a row a watch; the last row takes all watches beyond
    diary: Floats  # the first stretches, as many as it has rows
    counts: Ints  # [watches BEGUN, NOTES in the diary]

    @staticmethod
    def of(
        task: WatchTask, mission: MissionSettings, watches: int = 0, notes: int = 0
    ) -> "WatchWorld":
        aircraft, posts = len(task.site.drain), len(task.site.worth)
        return WatchWorld(
            site=task.site,
            stopwatch=task.stopwatch,
            horizon=task.horizon,
            seconds=float(round(3600 * mission.hours)),
            lifetime=3600.0 * mission.hours_between_failures,
            spread=float(mission.pack_spread),
            luck=ints(2 * aircraft, 4),
            life=np.zeros(aircraft),
            gaps=np.zeros(posts),
            tally=np.zeros((watches + 1, POSTS + A_POST * posts)),
            diary=np.zeros((notes, AIRCRAFT + AN_AIRCRAFT * aircraft)),
            counts=ints(2),
        )

    def begin(self, state: State, rng: Ints) -> None:
        _begin(self, state, rng)

    def advance(self, state: State, action: int, rng: Ints) -> tuple[float, bool]:
        return _advance(self, state, action), False


@kernel
def _begin(world: WatchWorld, state: State, rng: Ints) -> None:
    rules.start(world.site, state)
    for generator in range(len(world.luck)):
        for word in range(4):
            world.luck[generator, word] = int(uniform(rng) * 2**32)
    for i in range(len(world.life)):
        _mend(world, i)
    world.counts[BEGUN] += 1
    tally = world.tally[_current(world)]
    for entry in range(len(tally)):
        tally[entry] = 0.0
    tally[LOWEST] = 1.0
    for post in range(len(world.gaps)):
        world.gaps[post] = 0.0


@inlined
def _current(world: WatchWorld) -> int:
    return int(min(world.counts[BEGUN], len(world.tally))) - 1


@inlined
def _mend(world: WatchWorld, aircraft: int) -> None:
    world.life[aircraft] = -world.lifetime * math.log(1 - uniform(world.luck[2 * aircraft]))


@kernel
def _advance(world: WatchWorld, state: State, action: int) -> float:
    """Until somebody must choose. The reward is the cover on the way, discounted to the start."""
    site, began, reward = world.site, state[NOW], 0.0
    orders.obey(site, world.stopwatch, state, action)
    _serve(world, state)
    stalls = 0
    while not rules.ask(site, state) and state[NOW] < world.seconds:
        now, time = state[NOW], _next_event(world, state)
        # A live server forecasts with this loop, so no state may stop its clock.
        stalls = 0 if time > now else stalls + 1
        time = min(now + 1.0 if stalls > _MOST_AT_ONCE else time, world.seconds)
        if time > now:
            manned = rules.manned(site, state)
            share = math.exp((began - now) / world.horizon) - math.exp(
                (began - time) / world.horizon
            )
            reward += rules.worth_watched(site, manned) * world.horizon * share
            _count(world, manned, time - now)
            _note(world, state, manned, time)
            for i in range(len(world.life)):
                world.life[i] -= (time - now) * is_aloft(state, row(i))
            rules.pass_time(site, state, time)
        _fly(world, state, now)
        _serve(world, state)
    return reward


@inlined
def _next_event(world: WatchWorld, state: State) -> float:
    now, time = state[NOW], NEVER
    for i in range(len(world.life)):
        one = row(i)
        time = min(time, state[one + ASK])
        if state[one + PHASE] == FLYING:
            time = min(time, state[one + UNTIL], now + world.life[i])
            time = min(time, state[one + ARRIVE]) if state[one + ARRIVE] > now else time
        elif state[one + PHASE] == READY:
            time = min(time, state[one + LEAVE]) if state[one + POST] != HOME else time
        elif state[one + PHASE] == WAITING:
            time = min(time, crew.next_chance(world.site, state, one))
        elif state[one + PHASE] != OUT:
            time = min(time, state[one + TIMER])
    return float(max(time, now))


@inlined
def _count(world: WatchWorld, manned: int, seconds: float) -> None:
    tally, site = world.tally[_current(world)], world.site
    for post in range(len(site.worth)):
        at = POSTS + A_POST * post
        if manned & site.needs[post] == site.needs[post]:
            tally[at + COVERED] += seconds
            world.gaps[post] = 0.0
        elif tally[at + COVERED] == 0:
            tally[at + FIRST] += seconds
        else:
            tally[GAPS] += world.gaps[post] == 0 and site.worth[post] > 0
            world.gaps[post] += seconds
            tally[at + LONGEST] = max(tally[at + LONGEST], world.gaps[post])


@inlined
def _fly(world: WatchWorld, state: State, before: float) -> None:
    site, now, tally, launched, failed = (
        world.site,
        state[NOW],
        world.tally[_current(world)],
        False,
        False,
    )
    for i in range(len(world.life)):
        one = row(i)
        if state[one + PHASE] == READY and state[one + POST] != HOME and state[one + LEAVE] <= now:
            thirst = 1 + world.spread * (2 * uniform(world.luck[2 * i + 1]) - 1)
            rules.launch(site, state, i, site.drain[i] * thirst)
            tally[SORTIES] += 1
            launched = True
        elif state[one + PHASE] == FLYING:
            if world.life[i] <= _INSTANT or state[one + UNTIL] <= now:
                failed = failed or world.life[i] <= _INSTANT
                state[one + BROKEN] = world.life[i] <= _INSTANT
                rules.turn_home(site, state, i)
            elif before < state[one + ARRIVE] <= now:
                rules.arrive(site, state, i)
        elif state[one + PHASE] == RETURNING and state[one + TIMER] <= now:
            tally[LOWEST] = min(tally[LOWEST], state[one + CHARGE])
            tally[SHORT] += state[one + CHARGE] < site.reserve[i] - _INSTANT
            tally[DRY] += state[one + CHARGE] < -_INSTANT
            if world.life[i] <= _INSTANT:
                state[one + BROKEN] = 1
                tally[FAILURES] += 1
                _mend(world, i)
            rules.land(site, state, i)
    if launched or failed:
        rules.think_again(site, state, failed)


@kernel
def _serve(world: WatchWorld, state: State) -> None:
    for i in range(len(world.life)):
        one = row(i)
        if state[one + PHASE] == REPAIRING and state[one + TIMER] <= state[NOW]:
            state[one + PHASE], state[one + BROKEN] = WAITING, 0
        elif state[one + PHASE] == SWAPPING and state[one + TIMER] <= state[NOW]:
            rules.make_ready(state, i)
    world.tally[_current(world), SWAPS] += crew.start_swaps(world.site, state)


@inlined
def _note(world: WatchWorld, state: State, manned: int, until: float) -> None:
    diary, entry = world.diary, world.counts[NOTES]
    if entry == len(diary):
        return
    world.counts[NOTES] += 1
    diary[entry, FROM], diary[entry, TO], diary[entry, MANNED] = state[NOW], until, manned
    for i in range(len(world.life)):
        one, at = row(i), AIRCRAFT + AN_AIRCRAFT * i
        diary[entry, at + ITS_PHASE] = state[one + PHASE]
        diary[entry, at + ITS_POST] = state[one + POST]
        diary[entry, at + ON_POST] = is_on_post(state, one)
