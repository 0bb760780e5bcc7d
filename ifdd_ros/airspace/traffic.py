"""Separation in flight: who must wait or give way.

Aircraft that keep to their own layers and columns cannot meet, and are left alone. This is for the
rest: one that a pilot or a failsafe flies, and one that is on its way back to its layer.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ifdd_ros.airspace.geometry import Floats, route_seconds
from ifdd_ros.airspace.routes import Airspace
from ifdd_ros.settings.geodesy import Point

_AHEAD = np.arange(1, 33) / 4  # seconds
_REACTION = 0.5  # seconds
_BRAKING = 2.5  # m/s², which a laden multirotor can manage
_FASTEST = 20.0  # m/s: a simulation that cruises faster than this has shortened every time to suit
_WANDER = 0.2  # how far a pilot may leave a straight line, for each metre flown
_HEADINGS = 12
_OUT_OF_LANE = 3.0  # the cost of that, where flying straight on costs -1 and turning back 1


class Track(NamedTuple):
    """An aircraft in the air, or one on its pad that is about to launch."""

    position: Point
    velocity: Point
    commanded: bool  # False under a pilot or a failsafe
    goal: str | Point | None = None  # as for `Airspace.route`
    landed: bool = False  # likewise
    urgent: bool = False  # short of charge: it gives way last, and by no more than it must


class GiveWay(NamedTuple):
    other: int  # the aircraft that is in its way
    point: Point  # fly straight there, and wait


class _Move(NamedTuple):
    point: Point
    velocity: Floats
    seconds: float  # for which it can keep that up
    own: bool  # it stays within what the aircraft owns


def give_way(air: Airspace, tracks: Sequence[Track | None]) -> dict[int, GiveWay]:
    """What each aircraft that cannot carry on must do instead. None is one that stays down."""
    flying = {index: track for index, track in enumerate(tracks) if track}
    near = _neighbours(air, flying)
    loose = {
        index
        for index in near
        if not flying[index].commanded or air.stray(index, flying[index].position) > 2 * air.slack
    }
    if not loose:
        return {}
    times = _AHEAD / _haste(air)
    futures = {index: _future(air, index, flying[index], times) for index in near}
    advice = {}
    for index in sorted(near, key=lambda index: (flying[index].urgent, index not in loose)):
        track = flying[index]
        threats = [other for other in near[index] if index in loose or other in loose]
        if not track.commanded or not threats:
            continue
        spare = _spare(air, track, futures[index], threats, flying, futures, times)[0].min(-1)
        if spare.min() >= 0:
            continue
        other = threats[int(spare.argmin())]
        moves = list(_moves(air, index, track, index in loose))
        ways = np.concatenate([futures[index], *(_fly(air, track, move, times) for move in moves)])
        spares = _spare(air, track, ways, near[index], flying, futures, times)
        costs = _costs(air, index, track, moves, flying[other], futures[index][0, -1])
        if chosen := _choose(spares.min(1), np.array([-2.0, *costs])):
            advice[index] = GiveWay(other, moves[chosen - 1].point)
            futures[index] = ways[chosen : chosen + 1]
            if not moves[chosen - 1].own:
                loose.add(index)
    return advice


def _haste(air: Airspace) -> float:
    return max(1.0, air.layout.speeds[0][0] / _FASTEST)


def _neighbours(air: Airspace, flying: dict[int, Track]) -> dict[int, list[int]]:
    """For each that has any, those that it could meet in the time that we look ahead."""
    seconds, near = (1 + _WANDER) * float(_AHEAD[-1]) / _haste(air), dict[int, list[int]]()
    reach = {
        index: seconds * max(air.layout.speeds[index][0], math.hypot(*track.velocity))
        for index, track in flying.items()
    }
    apart = air.layout.margins.apart
    for (i, first), (j, second) in itertools.combinations(flying.items(), 2):
        if math.dist(first.position, second.position) < reach[i] + reach[j] + apart:
            near.setdefault(i, []).append(j)
            near.setdefault(j, []).append(i)
    return near


def _future(air: Airspace, index: int, track: Track, times: Floats) -> Floats:
    """The ways that it may go, as [way, time, axis]. A pilot may fly on, slow down or stop."""
    if not track.commanded:
        shares = np.array([1.0, 0.5, 0.0])[:, None, None]
        return np.asarray(track.position + shares * times[:, None] * track.velocity)
    route = air.route(index, track.position, track.goal, track.landed)
    cruise, climb = air.layout.speeds[index]
    legs = (route_seconds(leg, climb, cruise) for leg in itertools.pairwise(route))
    passed = [0.0, *itertools.accumulate(legs)]
    planned = np.stack([np.interp(times, passed, axis) for axis in zip(*route, strict=True)], -1)
    first = int(len(times) / 4)  # its next few metres may only be the way back from a noisy reading
    wanted = (planned[first] - track.position) / times[first]
    return np.asarray(planned + _overshoot(air, track, wanted, times))[None]


def _fly(air: Airspace, track: Track, move: _Move, times: Floats) -> Floats:
    planned = track.position + np.minimum(times, move.seconds)[:, None] * move.velocity
    return np.asarray(planned + _overshoot(air, track, move.velocity, times))[None]


def _overshoot(air: Airspace, track: Track, wanted: Floats, times: Floats) -> Floats:
    """How far inertia carries it from where a new velocity would take it at once."""
    change, haste = track.velocity - wanted, _haste(air)
    lag = (_REACTION + math.hypot(*change) / haste / (2 * _BRAKING)) / haste
    return np.asarray(change * lag * (1 - np.exp(-times / lag))[:, None])


def _spare(
    air: Airspace,
    track: Track,
    ways: Floats,
    others: Sequence[int],
    flying: dict[int, Track],
    futures: dict[int, Floats],
    times: Floats,
) -> Floats:
    """The metres that it has in hand, as [way, other, time]."""
    spares = []
    for other in others:
        needed = np.full(len(times), air.separation)
        if not track.urgent:
            needed += air.slack
            if not flying[other].commanded:
                needed += air.slack + _WANDER * math.hypot(*flying[other].velocity) * times
        apart = np.linalg.norm(ways[:, None] - futures[other], axis=-1)
        spares.append(apart.min(1) - needed)
    return np.stack(spares, 1)


def _moves(air: Airspace, index: int, track: Track, loose: bool) -> Iterator[_Move]:
    """First a halt, then every way out that keeps inside the fence."""
    (x, y, z), (cruise, climb), room = track.position, air.layout.speeds[index], air.layout.room
    share, step = air.shares[index], 2 * air.layout.margins.berth
    column = min(share.columns, key=lambda column: math.dist(column.spot, (x, y)))
    in_layer = not loose and abs(z - air.level(index, (x, y))) <= 2 * air.slack
    in_column = not loose and not in_layer
    lowest = max(pad[2] for pad in air.pads) + 2 * air.slack

    def towards(point: Point, own: bool, endless: bool = True) -> _Move:
        seconds = route_seconds((track.position, point), climb, cruise)
        velocity = np.subtract(point, track.position) / (seconds or 1.0)
        return _Move(point, velocity, math.inf if endless else seconds, own)

    coast = track.position + _overshoot(air, track, np.zeros(3), np.array([math.inf]))[0]
    spot = (float(coast[0]), float(coast[1]))
    if in_column:
        halt = (*column.spot, min(max(float(coast[2]), min(z, lowest)), column.top))
    elif in_layer:
        spot = spot if share.layer.sees((x, y), spot) else share.layer.nearest((x, y))
        halt = (*spot, air.level(index, spot))
    else:
        halt = (*(room.enter((x, y)) if room else (x, y)), min(z, air.highest))
    yield _Move(halt, np.zeros(3), 0.0, not loose)
    if z < lowest:
        return
    if in_column:
        for height in (column.top, max(lowest, column.bottom)):
            yield towards((*column.spot, height), True, endless=False)
    for turn in range(_HEADINGS):
        angle = math.tau * turn / _HEADINGS
        spot = x + step * math.cos(angle), y + step * math.sin(angle)
        if not room or (room.has(spot) and room.is_open((x, y), spot)):
            own = in_layer and share.layer.sees((x, y), spot)
            yield towards((*spot, air.level(index, spot) if in_layer else halt[2]), own)


def _costs(
    air: Airspace, index: int, track: Track, moves: Sequence[_Move], other: Track, aim: Floats
) -> list[float]:
    """It waits for one that is passing, and goes round one that is not."""
    cruise, climb = air.layout.speeds[index]
    onward = aim - track.position
    onward /= max(math.hypot(*onward), air.separation)
    liking = onward + 0.3 * np.divide(track.velocity, cruise)  # so that it keeps to one side
    costs = [
        _OUT_OF_LANE * (moves[0].own and not move.own)
        - float(liking @ move.velocity) / (math.hypot(*move.velocity) or 1.0)
        for move in moves
    ]
    passing = math.hypot(*other.velocity) > climb / 3
    stuck = moves[0].own and (abs(onward[2]) > 0.7 or math.hypot(*onward) < 0.7)
    costs[0] = -0.5 if passing or stuck else 0.5
    return costs


def _choose(spares: Floats, costs: Floats) -> int:
    """The cheapest way that keeps clear, or else the one that comes least near, for least long."""
    clear = spares.min(-1) >= 0
    if clear.any():
        return int(np.where(clear, costs, np.inf).argmin())
    short = np.minimum(spares, 0.0)
    return int((short.min(-1) + short.mean(-1) - 0.05 * costs).argmax())
