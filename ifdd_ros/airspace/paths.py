"""The shortest way across one aircraft's layer."""

import functools
import math
from typing import NamedTuple

import numpy as np

from ifdd_ros.airspace.fence import Room
from ifdd_ros.airspace.geometry import ROUNDING, Flags, Floats, Spot, nearest_on_legs

Path = tuple[Spot, ...]
_SIDES = 8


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
        self._reach = functools.lru_cache(maxsize=4096)(self._metres_from)
        self.path = functools.lru_cache(maxsize=512)(self._path)

    @functools.cached_property
    def _corners(self) -> Floats:
        """Where a way may turn: round the discs, and then at the room's own corners."""
        angles = np.arange(_SIDES) * math.tau / _SIDES
        round_ = np.column_stack([np.cos(angles), np.sin(angles)]) / math.cos(math.pi / _SIDES)
        rings = self._centres[:, None] + 1.001 * self._radii[:, None, None] * round_
        spots = np.concatenate([rings.reshape(-1, 2), np.reshape(self._exits, (-1, 2))])
        return np.concatenate([spots, self._room.corners]) if self._room else spots

    @functools.cached_property
    def _usable(self) -> Flags:
        return np.array([self.has(spot) for spot in self._corners.tolist()], dtype=bool)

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
        corners = self._corners[self._usable]
        east, north = corners[np.hypot(*(corners - spot).T).argmin()].tolist()
        return east, north

    def sees(self, a: Spot, b: Spot) -> bool:
        """Whether the straight way is open."""
        return bool(self._misses(a, np.array([b]))[0]) and (not self._room or self._room.sees(a, b))

    def _misses(self, a: Spot, ends: Floats) -> Flags:
        """Which legs from `a` keep out of the discs, or go no deeper into one than `a` is."""
        if not len(self._radii):
            return np.ones(len(ends), dtype=bool)
        radii = np.minimum(self._radii, np.hypot(*(self._centres - a).T) - ROUNDING)
        apart, _ = nearest_on_legs(self._centres, a, ends[:, None])
        return np.asarray((apart >= radii).all(-1))

    def _metres_from(self, spot: Spot) -> Floats:
        """To each corner; infinite where the straight way is shut."""
        corners, room = self._corners, self._room
        open_ = self._usable & self._misses(spot, corners)
        if room:
            own = corners[: len(corners) - len(room.corners)]
            open_ &= np.concatenate([room.sees_each(spot, own), room.sight(spot)])
        return np.where(open_, np.hypot(*(corners - spot).T), np.inf)

    def _path(self, start: Spot, goal: Spot) -> Path | None:
        """A*, over the corners."""
        if start == goal or self.sees(start, goal):
            return start, goal
        spots: list[Spot] = [(east, north) for east, north in self._corners.tolist()]
        remaining = np.hypot(*(self._corners - goal).T)  # infinite once a corner is passed
        best, before = self._reach(start).copy(), np.full(len(spots), -1)
        while spots and math.isfinite((totals := best + remaining).min()):
            corner = int(totals.argmin())
            if math.isfinite(self._reach(goal)[corner]):
                way = [goal]
                while corner >= 0:
                    way.append(spots[corner])
                    corner = before[corner]
                return start, *reversed(way)
            onward, remaining[corner] = best[corner] + self._reach(spots[corner]), np.inf
            shorter = onward < best - ROUNDING
            best[shorter], before[shorter] = onward[shorter], corner
        return None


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
