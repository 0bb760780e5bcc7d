"""One aircraft's ways in seconds, kept true by timing what it flies."""

import itertools
import math
from typing import NamedTuple

from ifdd_ros.airspace import route_seconds
from ifdd_ros.airspace.geometry import Route, Spot
from ifdd_ros.fleet.goals import Goal
from ifdd_ros.fleet.places import Site
from ifdd_ros.fleet.speeds import Speeds
from ifdd_ros.fleet.view import Pack, Ways
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.vehicle.estimate import Estimate

_KEPT_SECONDS = 1.0  # of flight, before its ways are worked out again
_TURN_SECONDS = 4.0  # to hear an order and set off; a silent server costs two of them
_IN_HAND_SECONDS = 2.0  # for a way home that is a little slower than the last
_BRAKING = 2.0  # m/s²
_WINDOW_SECONDS = 10.0  # two of these at one velocity are a measured speed
_STEADY = 0.06
_LEVEL = 0.15  # of its climb speed
_CRAWL = 0.1  # of its cruise speed
_FIRST_TOLL, _MOST_TOLL = 1.1, 1.5  # until it has once come home, and ever
_STALLED_SECONDS = 60.0  # with no progress


class _Turn(NamedTuple):
    """How it stood as it turned for home."""

    position: Point
    pack: Pack


class Navigator:
    def __init__(self, index: int, speeds: Speeds) -> None:
        self.toll = _FIRST_TOLL  # what its ways home have cost, against what was reckoned
        self._index, self._speeds, self._able = index, speeds, speeds.abilities[index]
        self._ways, self._route = Ways(), Route()
        self._made_for: tuple[object, ...] = ()
        self._marks: list[tuple[float, Point]] = []  # where it was, a window apart
        self._turn: _Turn | None = None
        self._looks = math.inf, 0.0  # the last, and the time before it: a turn may be that late
        self._best = math.inf, math.inf  # the fewest metres to its goal so far, and since when

    @property
    def route(self) -> Route:
        """To its goal."""
        return self._route

    def ways(self, site: Site, estimate: Estimate, goal: Goal) -> Ways:
        position, able = estimate.position, self._able
        if position is None:
            return self._ways
        made_for = site, goal.place, goal.land, estimate.airborne, self._speeds.version
        if made_for == self._made_for:
            if math.dist(position, self._route[0]) < able.cruise * able.second * _KEPT_SECONDS:
                return self._ways
        elif made_for[:4] != self._made_for[:4]:
            self._best = math.inf, math.inf
        index, ground = self._index, site.settings.ground
        route = site.air.route(index, position, goal.place, goal.land)
        there = (
            self._seconds(route) + (not estimate.airborne) * ground.takeoff_seconds * able.second
        )
        if site.is_pad(goal.place):
            there += ground.landing_seconds * able.second
        if goal.place == site.home:
            home, goal_home = (there + _TURN_SECONDS * able.second) * self.toll, 0.0
        else:
            same = made_for == self._made_for
            goal_home = self._ways.goal_home if same else self.seconds_home(site, route[-1])
            # On its way out it must stop first, and is a little farther on by the next look.
            speed = math.hypot(*estimate.velocity[:2])
            turning = (speed * able.second / _BRAKING + 2 * speed / able.cruise) * able.second
            home = self.seconds_home(site, position) + turning
        metres = sum(map(math.dist, route, route[1:]))
        self._ways, self._route, self._made_for = (
            Ways(home, there, goal_home, metres),
            route,
            made_for,
        )
        return self._ways

    def round_trip(self, site: Site, post: str) -> Ways:
        route = site.air.route(self._index, site.air.pads[self._index], post)
        there = self._seconds(route) + site.settings.ground.takeoff_seconds
        return Ways(0.0, there, self.seconds_home(site, route[-1]))

    def seconds_home(self, site: Site, start: Point) -> float:
        late = min(self._looks[1], _TURN_SECONDS) + _IN_HAND_SECONDS * self._able.second
        return self._reckon(site, start) * self.toll + late

    def _reckon(self, site: Site, start: Point) -> float:
        route = site.air.route(self._index, start, None)
        overhead = (site.settings.ground.landing_seconds + _TURN_SECONDS) * self._able.second
        return self._seconds(route) + overhead

    def _seconds(self, route: Route) -> float:
        """Finite, so that sums stay numbers even in a wind that it cannot beat."""
        return min(route_seconds(route, self._able.climb, self._speed, self._able.second), 1e9)

    def _speed(self, track: Spot) -> float:
        return self._speeds.over_ground(self._index, track)

    def time_the_leg(self, position: Point | None, now: float) -> None:
        """`position` is None whenever it is not flying freely to a goal."""
        marks, able = self._marks, self._able
        self._looks = now, max(0.0, now - self._looks[0])
        if position is None:
            marks.clear()
        elif not marks or now - marks[-1][0] >= _WINDOW_SECONDS * able.second:
            marks[:] = [*marks[-2:], (now, position)]
            if len(marks) == 3:
                first, second = _velocity(*marks[:2]), _velocity(*marks[1:])
                speed = math.hypot(*(mean := _velocity(marks[0], marks[2])))
                # On a slope it is the climb that holds it back, and not the wind.
                rise = max(abs(b[1][2] - a[1][2]) for a, b in itertools.pairwise(marks))
                level = rise < _LEVEL * able.climb * _WINDOW_SECONDS * able.second
                steady = math.dist(first, second) < _STEADY * speed
                if level and steady and speed > _CRAWL * able.cruise:
                    self._speeds.measure(self._index, mean, speed, now)

    def is_stalled(self, under_way: bool, now: float) -> bool:
        """Whether it has come no nearer to its goal for far too long."""
        if not under_way or self._ways.metres < self._best[0]:
            self._best = self._ways.metres if under_way else math.inf, now
        return now - self._best[1] > _STALLED_SECONDS * self._able.second

    def turn_home(self, position: Point | None, pack: Pack) -> None:
        """With no position, this way home is not one to learn from."""
        self._turn = position and _Turn(position, pack)

    def land(self, site: Site, charge: float) -> None:
        """Whatever the model leaves out, from a slow landing to a thirsty head wind, shows here."""
        turn, self._turn = self._turn, None
        if turn:
            reckoned = turn.pack.drain * self._reckon(site, turn.position)
            toll = min(max(1.0, (turn.pack.charge - charge) / reckoned), _MOST_TOLL)
            self.toll = max(toll, (toll + self.toll) / 2)


def _velocity(start: tuple[float, Point], end: tuple[float, Point]) -> Spot:
    seconds = end[0] - start[0]
    return (end[1][0] - start[1][0]) / seconds, (end[1][1] - start[1][1]) / seconds
