"""A setpoint that moves along a route as an aircraft can, and waits for one that lags."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from ifdd_ros.airspace.geometry import ACCELERATION, LATE, ROUNDING, corner_share
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.vehicle.pace import Pace

STILL = 0.0, 0.0, 0.0
_LEAD_SECONDS = 6.0  # of flight: ArduCopter trails a bare position by nearly this much
_SETTLE_SECONDS = 4.0  # near a corner, after which it is as close as it will come
_WIDE = 6.0  # times `Pace.low`: the worst hold that still counts as being there
_CREEP = 0.15  # of full speed


class _Leg(NamedTuple):
    start: Point
    end: Point
    velocity: Point  # at full speed
    speed: float
    seconds: float  # at full speed
    ramp: float  # seconds from rest to full speed
    steep: bool  # its climb speed limits it
    exit: float = 0.0  # the share of full speed at which it takes the corner at the end
    gate: float = 0.0  # how far it may lag there, and not cut the corner

    def at(self, seconds: float) -> Point:
        if seconds >= self.seconds - ROUNDING:
            return self.end
        (x, y, z), (vx, vy, vz) = self.start, self.velocity
        return x + vx * seconds, y + vy * seconds, z + vz * seconds

    def lag(self, point: Point, here: Point) -> float:
        """How far `here` is behind `point`. An error to the side is no reason to wait."""
        vx, vy, vz = self.velocity
        behind = (point[0] - here[0]) * vx + (point[1] - here[1]) * vy + (point[2] - here[2]) * vz
        return behind / self.speed


def _legs(route: Sequence[Point], pace: Pace) -> list[_Leg]:
    """The last one first, so that each knows how fast the next may be entered."""
    legs: list[_Leg] = []
    near = pace.low / 3
    for end, start in pairwise(reversed(route)):
        east, north, up = end[0] - start[0], end[1] - start[1], end[2] - start[2]
        level, upright = math.hypot(east, north) / pace.cruise, abs(up) / pace.climb
        if math.dist(start, end) < ROUNDING:
            continue
        seconds = max(level, upright)
        velocity = east / seconds, north / seconds, up / seconds
        speed = math.hypot(*velocity)
        ramp = max(speed / ACCELERATION, abs(velocity[2]) / pace.lift) * pace.second**2
        share, gate = 0.0, near
        if legs:
            onward = legs[-1]
            late = max(pace.period, LATE * pace.second)
            stoppable = math.sqrt(onward.exit**2 + 2 * onward.seconds / onward.ramp)
            share = min(corner_share(velocity, onward.velocity, late, near), stoppable)
            angle = math.dist(
                [v / speed for v in velocity], [v / onward.speed for v in onward.velocity]
            )
            gate = near * max(1.0, 4 / max(angle, ROUNDING) - 2)
        legs.append(_Leg(start, end, velocity, speed, seconds, ramp, upright > level, share, gate))
    return legs


class Guidance:
    """Give it a route with `turn`, and call `step` on every tick."""

    def __init__(self, pace: Pace, start: Point) -> None:
        self.point = start
        self.stalled = 0.0  # seconds for which the aircraft has come no closer
        self._pace = pace
        self._legs: list[_Leg] = []  # the one being flown is last
        self._flown = 0.0  # of that leg, in seconds at full speed
        self._rate = 0.0  # the share of full speed
        self._settling, self._nearest = 0.0, math.inf  # at a corner
        self._aside = 0.0, 0.0
        self._mark: Point | None = None  # where it last made progress

    @property
    def arrived(self) -> bool:
        return not self._legs

    @property
    def climbing(self) -> bool:
        return bool(self._legs) and self._legs[-1].steep and self._legs[-1].velocity[2] > 0

    @property
    def descending(self) -> bool:
        """It is on its last leg, and that leads down."""
        return len(self._legs) == 1 and self._legs[0].steep and self._legs[0].velocity[2] < 0

    def turn(self, plan: Callable[[Point], Sequence[Point]]) -> None:
        """Take the route that `plan` gives from the first point at which it could stop."""
        if not (self._legs and self._flown + self._rate):
            self._legs = _legs(plan(self.point), self._pace)
            self._begin(0.0)
            return
        leg = self._legs[-1]
        stop = leg.at(self._flown + self._rate**2 * leg.ramp / 2)
        self._legs = _legs([leg.start, *plan(stop)], self._pace)

    def fall_back(self, here: Point | None) -> None:
        """Bring the setpoint back to an aircraft that lags, so that it stops as soon as it can."""
        if here and self._legs:
            leg = self._legs[-1]
            lag = max(0.0, leg.lag(self.point, here))
            self._flown = max(0.0, self._flown - lag / leg.speed)
            self.point = leg.at(self._flown)

    def step(self, seconds: float, here: Point | None, halt: bool) -> tuple[Point, Point]:
        """The setpoint and its velocity, `seconds` on. With no position, it flies on by itself."""
        if self._legs:
            self._advance(seconds, here)
        self._watch(seconds, here, halt)
        if not self._legs:
            return self.point, STILL
        leg, (x, y, z), pace = self._legs[-1], self.point, self._pace
        lag = leg.lag(self.point, here) if here else 0.0
        vx, vy, vz = leg.velocity
        rate = self._next_rate(leg, max(seconds, pace.period), lag, halt)
        if here is None and not leg.steep:  # unseen, it must not be left behind in a head wind
            rate = min(rate, max(_CREEP, pace.made_good(vx, vy) / pace.cruise))
        self._rate = rate
        if not leg.steep:  # on a slope it needs the height of the place where it is
            z -= vz * max(0.0, lag / leg.speed - pace.second - pace.period)
        return (x, y, z), (vx * rate, vy * rate, vz * rate)

    def _begin(self, flown: float) -> None:
        self._flown, self._mark, self.stalled = flown, None, 0.0
        self._settling, self._nearest = 0.0, math.inf

    def _advance(self, seconds: float, here: Point | None) -> None:
        self._flown += self._rate * seconds
        if here:
            self._measure(self._legs[-1], seconds, here)
        else:
            self._aside = 0.0, 0.0
        while self._legs:
            leg = self._legs[-1]
            self.point, beyond = leg.at(self._flown), self._flown - leg.seconds
            if beyond < -ROUNDING:
                return
            if not self._may_pass(leg, seconds, here):
                self._flown, self._rate = leg.seconds, 0.0
                return
            self._legs.pop()
            self._rate = (self._rate or leg.exit) if leg.exit else 0.0  # one that lags still moves
            self._begin(beyond if leg.exit else 0.0)

    def _may_pass(self, leg: _Leg, seconds: float, here: Point | None) -> bool:
        """Once the aircraft is at the corner, or is as near to it as it is going to come."""
        pace = self._pace
        self._settling += seconds
        if here is None:
            return bool(leg.exit) or self._settling > pace.wait(_SETTLE_SECONDS * (2 - leg.steep))
        lag, aside = leg.lag(leg.end, here), math.hypot(*self._aside)
        if lag <= leg.gate and (leg.exit or aside <= pace.low / 2):
            return True
        away = math.hypot(lag, aside)
        if away < self._nearest - pace.low / 6:
            self._nearest, self._settling = away, 0.0
        if away <= 2 * pace.low:
            return self._settling > pace.wait(_SETTLE_SECONDS)
        # It must not move off below its layer, nor turn so early that it cuts across something.
        near = aside <= _WIDE * pace.low and lag <= pace.low * (2 if leg.steep else _WIDE)
        return near and self._settling > pace.wait(3 * _SETTLE_SECONDS)

    def _measure(self, leg: _Leg, seconds: float, here: Point) -> None:
        """How far it is to the side of the leg, on the map, with less noise."""
        east, north = here[0] - self.point[0], here[1] - self.point[1]
        (vx, vy, _), (old_east, old_north) = leg.velocity, self._aside
        if square := vx * vx + vy * vy:
            along = (east * vx + north * vy) / square
            east, north = east - along * vx, north - along * vy
        share = seconds / (seconds + self._pace.second)
        self._aside = old_east + share * (east - old_east), old_north + share * (north - old_north)

    def _next_rate(self, leg: _Leg, seconds: float, lag: float, halt: bool) -> float:
        """The most that it can keep up for `seconds`, and still brake for the corner."""
        change, left = seconds / leg.ramp, leg.seconds - self._flown
        if left <= 0:
            return 0.0
        braking = math.sqrt(change**2 / 4 + leg.exit**2 + 2 * left / leg.ramp) - change / 2
        corner = max(braking, leg.exit) if leg.exit else min(braking, left / seconds)
        leash = leg.speed * self._pace.wait(_LEAD_SECONDS) + 2 * self._pace.low
        # Blown aside, it needs its thrust more for keeping to the line than for speed.
        spare = 0.0 if halt else max(_CREEP, 1.5 - 0.75 * math.hypot(*self._aside) / self._pace.low)
        wanted = max(self._rate - change, min(self._rate + change, spare))
        return max(0.0, min(1.0, wanted, corner, 4 * (1 - lag / leash)))

    def _watch(self, seconds: float, here: Point | None, halt: bool) -> None:
        """Progress is a second's flight along the leg, or keeping near a resting point."""
        pace, self.stalled = self._pace, self.stalled + seconds
        if here is None or halt or not self._legs:
            self._mark = None
            if here is None or math.dist(here, self.point) <= _WIDE * pace.low:
                self.stalled = 0.0
            return
        leg = self._legs[-1]
        if self._mark is None or leg.lag(here, self._mark) > leg.speed * pace.second:
            self._mark, self.stalled = here, 0.0
