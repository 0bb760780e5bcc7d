"""The shortest way across one aircraft's layer."""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ifdd_ros.airspace.fence import Room
from ifdd_ros.airspace.geometry import ROUNDING, Floats, Spot, nearest_on_legs

Path = tuple[Spot, ...]
_SIDES = 8
_ANGLES = np.arange(_SIDES) * math.tau / _SIDES
_ROUND = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], -1) * 1.001 / math.cos(math.pi / _SIDES)


class Disc(NamedTuple):
    """The room left round another aircraft's column."""

    east: float
    north: float
    radius: float


class Layer:
    """Open but for some discs, and within the room if there is one."""

    def __init__(self, discs: tuple[Disc, ...], exits: tuple[Spot, ...], room: Room | None) -> None:
        """`exits` are spots to turn at, which lead out from among the discs."""
        table = np.array(discs).reshape(-1, 3)
        self._centres, self._radii = table[:, :2], table[:, 2] - ROUNDING
        self.discs, self._exits, self._room = discs, exits, room
        self._edges: dict[tuple[int, int], bool] = {}
        self.path = functools.lru_cache(maxsize=512)(self._path)

    @functools.cached_property
    def _corners(self) -> Floats:
        rings = self._centres[:, None] + self._radii[:, None, None] * _ROUND
        spots = np.concatenate([rings.reshape(-1, 2), np.reshape(self._exits, (-1, 2))])
        if self._room:
            inside = [self._room.has(spot) for spot in spots.tolist()]
            spots = np.concatenate([spots[np.array(inside, dtype=bool)], self._room.corners])
        apart = np.linalg.norm(spots[:, None] - self._centres, axis=-1)
        clear: Floats = spots[(apart >= self._radii).all(-1)]
        return clear

    def depth(self, spot: Spot) -> float:
        """How far a spot is inside a disc."""
        return max([0.0, *(radius - math.dist(spot, (x, y)) for x, y, radius in self.discs)])

    def has(self, spot: Spot) -> bool:
        return self.depth(spot) <= ROUNDING and (not self._room or self._room.has(spot))

    def nearest(self, spot: Spot) -> Spot:
        """The spot, or a near one that is in the layer."""
        spot = self._room.enter(spot) if self._room else spot
        if self.has(spot):
            return spot
        east, north = self._corners[np.hypot(*(self._corners - spot).T).argmin()].tolist()
        return east, north

    def sees(self, a: Spot, b: Spot) -> bool:
        """Whether the straight way is open."""
        return bool(self._misses(a, np.array([b]))[0]) and (not self._room or self._room.sees(a, b))

    def _misses(self, a: Spot, ends: Floats) -> NDArray[np.bool_]:
        """Which legs from `a` keep out of the discs, or go no deeper into one than `a` is."""
        if not len(self._radii):
            return np.ones(len(ends), dtype=bool)
        radii = np.minimum(self._radii, np.hypot(*(self._centres - a).T) - ROUNDING)
        apart, _ = nearest_on_legs(self._centres, a, ends[:, None])
        return np.asarray((apart >= radii).all(-1))

    def _path(self, start: Spot, goal: Spot) -> Path | None:
        """A*, which asks whether a leg is inside the room only when it would take that leg."""
        if start == goal or self.sees(start, goal):
            return start, goal
        spots = np.concatenate([[start, goal], self._corners])
        listed: list[Spot] = [(east, north) for east, north in spots.tolist()]
        remaining = np.hypot(*(spots - goal).T)
        costs = np.full((len(spots), len(spots)), np.inf)  # to a spot, by way of a reached one
        best, before = np.full(len(spots), np.inf), {0: 0}
        reached, cost = 0, 0.0
        while reached != 1:
            open_ = self._misses(listed[reached], spots)
            open_[list(before)] = False
            costs[open_, reached] = cost + np.hypot(*(spots[open_] - spots[reached]).T)
            best = np.minimum(best, costs[:, reached])
            while True:
                reached = int((best + remaining).argmin())
                if math.isinf(cost := best[reached]):
                    return None
                source = int(costs[reached].argmin())
                if self._is_inside(source, reached, listed):
                    break
                costs[reached, source] = np.inf
                best[reached] = costs[reached].min()
            before[reached], best[reached] = source, np.inf
        way = [1]
        while way[-1]:
            way.append(before[way[-1]])
        return tuple(listed[index] for index in reversed(way))

    def _is_inside(self, a: int, b: int, spots: list[Spot]) -> bool:
        if not self._room:
            return True
        if min(a, b) < 2:  # the start or the goal, which differ from call to call
            return self._room.sees(spots[a], spots[b])
        if (a, b) not in self._edges:
            self._edges[a, b] = self._edges[b, a] = self._room.sees(spots[a], spots[b])
        return self._edges[a, b]


class Lane:
    """One track through the zones, for aircraft whose heights do not keep them apart."""

    discs = ()

    def __init__(self, track: Path) -> None:
        self._track, self._spots = track, np.array(track)

    def _join(self, spot: Spot) -> tuple[int, Spot]:
        starts, ends = self._spots[:-1], self._spots[1:]
        apart, shares = nearest_on_legs(spot, starts, ends)
        leg = int(apart.argmin())
        east, north = (starts[leg] + shares[leg] * (ends[leg] - starts[leg])).tolist()
        return leg, (east, north)

    def depth(self, spot: Spot) -> float:
        return math.dist(spot, self.nearest(spot))

    def has(self, spot: Spot) -> bool:
        return self.depth(spot) <= ROUNDING

    def nearest(self, spot: Spot) -> Spot:
        return self._join(spot)[1]

    def sees(self, a: Spot, b: Spot) -> bool:
        return self.has(b) and self._join(a)[0] == self._join(b)[0]

    def path(self, start: Spot, goal: Spot) -> Path:
        (first, joined), (last, _) = self._join(start), self._join(goal)
        between = self._track[min(first, last) + 1 : max(first, last) + 1]
        return start, joined, *(between if first <= last else between[::-1]), goal
