"""Separation in flight: who must wait or give way.

Aircraft that keep to their own layers and columns cannot meet, and are left alone. This is for the
rest: one that a pilot or a failsafe flies, and one that is on its way back to its layer.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ifdd_ros.airspace.geometry import Floats, Route
from ifdd_ros.airspace.motion import Motion
from ifdd_ros.airspace.routes import Airspace
from ifdd_ros.settings.geodesy import Point

_WANDER = 0.1  # how far a pilot may leave a straight line, for each metre flown
_HEADINGS = 12
_STEPS = 1.0, 3.0  # berths
_OUT_OF_LANE = 3.0  # the cost of that, where a step onward costs -1 and a step back 1


class Track(NamedTuple):
    """An aircraft in the air, or one on its pad that is about to launch."""

    position: Point
    velocity: Point
    commanded: bool  # False under a pilot or a failsafe
    goal: str | Point | None = None  # as for `Airspace.route`
    landed: bool = False  # likewise
    urgent: bool = False  # short of charge: it gives way last, and by no more than it must
    dodge: Point | None = None  # its last `GiveWay.point`, which it keeps to while that is clear
    noise: float = 0.0  # metres by which its position is usually out


class GiveWay(NamedTuple):
    other: int  # the aircraft that is in its way
    point: Point  # fly straight there, and wait


class _Other(NamedTuple):
    track: Track
    ways: Floats  # that it may go, as [way, time, axis]


def give_way(air: Airspace, tracks: Sequence[Track | None]) -> dict[int, GiveWay]:
    """What each aircraft that cannot carry on must do instead. None is one that stays down."""
    flying = {index: track for index, track in enumerate(tracks) if track}
    near = _neighbours(air, flying)
    loose = {
        index
        for index in near
        if not (one := flying[index]).commanded
        or air.stray(index, one.position) > 2 * air.slack + one.noise
    }
    deciding = [i for i in near if flying[i].commanded and not loose.isdisjoint([i, *near[i]])]
    others = {
        index: _Other(flying[index], _Aircraft(air, index, flying[index]).ways())
        for index in {other for index in deciding for other in (index, *near[index])}
    }
    advice = {}
    for index in sorted(deciding, key=lambda index: (flying[index].urgent, index not in loose)):
        aircraft = _Aircraft(air, index, flying[index])
        threats = [other for other in near[index] if index in loose or other in loose]
        onward = aircraft.onward() if flying[index].dodge else others[index].ways
        spares = [aircraft.spare(onward, others[other]).min() for other in threats]
        if min(spares) < (air.slack if flying[index].dodge else 0.0):  # or it would dither
            other = threats[spares.index(min(spares))]
            around = [others[other] for other in threats]
            bystanders = [others[other] for other in near[index] if other not in threats]
            point, onward = aircraft.evade(onward, flying[other], around, bystanders)
            if point:
                advice[index] = GiveWay(other, point)
        others[index] = _Other(flying[index], onward)
    return advice


def _motion(air: Airspace, index: int) -> Motion:
    return Motion.of(*air.layout.speeds[index], air.layout.speeds[0][0])


def _neighbours(air: Airspace, flying: dict[int, Track]) -> dict[int, list[int]]:
    """For each that has any, those that it could meet in the time that we look ahead."""
    seconds, near = (1 + _WANDER) * float(_motion(air, 0).times[-1]), dict[int, list[int]]()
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


class _Aircraft:
    """One aircraft's choices."""

    def __init__(self, air: Airspace, index: int, track: Track) -> None:
        self._air, self._index, self._track = air, index, track
        self._motion = _motion(air, index)
        self._stop = self._motion.stop(track.position, track.velocity)

    def ways(self) -> Floats:
        """What the others should expect of it. A pilot may fly on, slow down or stop."""
        track = self._track
        if not track.commanded:
            shares = np.array([1.0, 0.5, 0.0])[:, None, None]
            return np.asarray(
                track.position + shares * self._motion.times[:, None] * track.velocity
            )
        return self._to(track.dodge) if track.dodge else self.onward()

    def onward(self) -> Floats:
        air, track = self._air, self._track
        route = air.route(self._index, track.position, track.goal, track.landed)
        # Its first few metres may be no more than the error of a reading.
        far = next((at for at in route if math.dist(at, route[0]) > air.separation), route[-1])
        ahead = (route[0], *route[route.index(far) :])
        if self._motion.is_heading(track.velocity, route[0], far):
            return self._motion.follow(ahead, math.hypot(*track.velocity))[None]
        return self._after_braking(air.route(self._index, self._stop, track.goal, track.landed))

    def _to(self, point: Point) -> Floats:
        position, velocity = self._track.position, self._track.velocity
        beyond = math.dist(position, point) > math.dist(position, self._stop)
        if beyond and self._motion.is_heading(velocity, position, point):
            return self._motion.follow((position, point), math.hypot(*velocity))[None]
        return self._after_braking((self._stop, point))

    def _after_braking(self, route: Route) -> Floats:
        braking, seconds = self._motion.brake(self._track.position, self._track.velocity)
        return np.asarray(braking + self._motion.follow(route, start=seconds) - self._stop)[None]

    def spare(self, ways: Floats, other: _Other) -> Floats:
        """The metres that it has in hand, as [way, time]."""
        air, needed = self._air, np.full(len(self._motion.times), self._air.separation)
        if not self._track.urgent:
            needed += air.slack
            if not other.track.commanded:
                needed += (
                    air.slack + _WANDER * math.hypot(*other.track.velocity) * self._motion.times
                )
        return np.asarray(np.linalg.norm(ways[:, None] - other.ways, axis=-1).min(1) - needed)

    def evade(
        self, onward: Floats, other: Track, threats: Sequence[_Other], bystanders: Sequence[_Other]
    ) -> tuple[Point | None, Floats]:
        """Where to go instead, and the way there; or None if nothing is better than flying on."""
        air, track = self._air, self._track
        if track.dodge and math.dist(track.dodge, track.position) > air.separation:
            kept = self._to(track.dodge)
            if min(self.spare(kept, one).min() for one in threats) > -air.slack:
                return track.dodge, kept
        points, owned = zip(*self._points(), strict=True)
        ways = np.concatenate([onward, *map(self._to, points)])
        spares = np.min([self.spare(ways, one) for one in threats], axis=0)
        for one in bystanders:  # which only a way out of its own airspace can meet
            foreign = np.logical_not([True, *owned])
            spares[foreign] = np.minimum(spares[foreign], self.spare(ways[foreign], one))
        costs = np.array([math.inf, *self._costs(points, owned, onward[0, -1], other)])
        clear = (spares.min(-1) >= 0) & np.isfinite(costs)
        if clear.any():
            costs += np.maximum(0.0, 1.5 - spares.min(-1) / (2 * air.slack))  # readings are noisy
            chosen = int(np.where(clear, costs, np.inf).argmin())
        else:  # then the one that comes least near, for least long
            short = np.minimum(spares, 0.0)
            costs[0] = -1.0
            kept_to = [False, *(point == track.dodge for point in points)]
            merits = short.min(-1) + short.mean(-1) - 0.05 * costs + 0.3 * np.array(kept_to)
            chosen = int(merits.argmax())
        return points[chosen - 1] if chosen else None, ways[chosen : chosen + 1]

    def _points(self) -> Iterator[tuple[Point, bool]]:
        """A halt, then every way out inside the fence; and whether each is in its own airspace."""
        air, index, track = self._air, self._index, self._track
        share, room, (x, y, z) = air.shares[index], air.layout.room, track.position
        column = min(share.columns, key=lambda column: math.dist(column.spot, (x, y)))
        in_layer = abs(z - air.level(index, (x, y))) <= 2 * air.slack
        in_column = not in_layer and air.stray(index, track.position) <= 2 * air.slack
        lowest = min(column.bottom, column.top) + 3 * air.slack
        height, spot = min(max(self._stop[2], lowest), air.highest), self._stop[:2]
        if in_column:
            spot, height = column.spot, min(height, column.top)
        elif in_layer:
            spot = spot if share.layer.sees((x, y), spot) else share.layer.nearest((x, y))
            height = air.level(index, spot)
        elif room and not room.sees((x, y), spot):
            spot = room.enter((x, y))
        halt = *spot, height
        resting = track.dodge and math.dist(track.dodge, halt) <= air.separation
        yield track.dodge if track.dodge and resting else halt, in_layer or in_column
        if track.dodge and not resting:
            yield track.dodge, air.stray(index, track.dodge) <= air.slack
        if in_column:
            yield from (((*spot, end), True) for end in (lowest, column.top))
        for step, turn in itertools.product(_STEPS, range(_HEADINGS)):
            metres, angle = step * air.layout.margins.berth, math.tau * turn / _HEADINGS
            aside = spot[0] + metres * math.cos(angle), spot[1] + metres * math.sin(angle)
            if not room or room.sees(spot, aside):
                own = in_layer and share.layer.sees(spot, aside)
                yield (*aside, air.level(index, aside) if in_layer else height), own

    def _costs(
        self, points: Sequence[Point], owned: Sequence[bool], aim: Floats, other: Track
    ) -> list[float]:
        """It waits for one that is passing, and goes round one that is not."""
        step = 1.5 * self._air.layout.margins.berth
        left = math.dist(points[0], aim)
        costs = [
            _OUT_OF_LANE * (owned[0] and not own) + (math.dist(point, aim) - left) / step
            for point, own in zip(points, owned, strict=True)
        ]
        passing = math.hypot(*other.velocity) > self._motion.climb / 3
        barred = math.dist(other.position[:2], aim[:2]) < step  # so no way round leads there
        costs[0] = -_OUT_OF_LANE if passing else -0.4 if barred and owned[0] else 1.0
        return costs
