"""The lowest layer. Every other layer is this surface, raised."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ifdd_ros.airspace.geometry import Floats, Place, Spot
from ifdd_ros.settings.geodesy import Point

_MAX_SAMPLES = 4000


class Floor(NamedTuple):
    """Level at `top`, but sloping down to each of `dips` and up to each of `peaks`.

    It is nowhere steeper than `slope`, so layers keep their distance across it as well as above it.
    """

    top: float
    dips: tuple[Place, ...]
    peaks: tuple[Place, ...]
    slope: float
    cap: float  # what the ceiling leaves
    tolerance: float  # how far a route may stray from it between corners

    def raised_to(self, places: Sequence[Place]) -> "Floor":
        """At least as high as each of these, over its whole radius."""
        peaks = (p for p in places if self._lowest_in(p) < min(p.centre[2], self.cap))
        return self._replace(peaks=(*self.peaks, *peaks))

    def _lowest_in(self, place: Place) -> float:
        x, y, _ = place.centre
        return min([self.top, *(self._cone(dip, x, y, 1, place.radius) for dip in self.dips)])

    def _cone(self, place: Place, x: float, y: float, sign: int, wider: float = 0.0) -> float:
        (east, north, up), radius = place
        return up + sign * self.slope * max(0.0, math.hypot(x - east, y - north) - radius - wider)

    def height(self, x: float, y: float) -> float:
        low = min([self.top, *(self._cone(dip, x, y, 1) for dip in self.dips)])
        return min(self.cap, max([low, *(self._cone(peak, x, y, -1) for peak in self.peaks)]))

    @property
    def highest(self) -> float:
        return min(self.cap, max([self.top, *(peak.centre[2] for peak in self.peaks)]))

    def drape(self, path: Sequence[Spot], up: float) -> list[Point]:
        """The path on the layer that is `up` above the floor."""
        points = [(*path[0], self.height(*path[0]) + up)]
        for a, b in itertools.pairwise(path):
            points += [(x, y, z + up) for x, y, z in self._bends(a, b)]
            points.append((*b, self.height(*b) + up))
        return points

    def _bends(self, a: Spot, b: Spot) -> list[Point]:
        """Where a straight leg changes its slope."""
        length = math.dist(a, b)
        if not self.slope or self.slope * length <= self.tolerance:
            return []
        east, north = (b[0] - a[0]) / length, (b[1] - a[1]) / length
        bottom = min([self.top, *(dip.centre[2] for dip in self.dips)])
        cones, samples = [], [np.array([0.0, length])]
        for sign, places, foot in ((1, self.dips, self.top), (-1, self.peaks, bottom)):
            for (x, y, z), radius in places:
                along = (x - a[0]) * east + (y - a[1]) * north
                aside = (x - a[0]) * north - (y - a[1]) * east
                reach = radius + abs(foot - z) / self.slope
                half = math.sqrt(max(0.0, reach**2 - aside**2))
                first, last = max(0.0, along - half), min(length, along + half)
                if first < last:
                    count = min(_MAX_SAMPLES, int((last - first) * self.slope / self.tolerance) + 1)
                    samples.append(first + np.arange(count + 1) * ((last - first) / count))
                    cones.append((sign, z, radius, along, aside))
        if not cones:
            return []
        runs = np.sort(np.concatenate(samples))
        heights = np.full(len(runs), self.top)
        for sign, z, radius, along, aside in cones:
            outside = np.maximum(np.hypot(runs - along, aside) - radius, 0.0)
            bound = np.minimum if sign > 0 else np.maximum
            heights = bound(heights, z + sign * self.slope * outside)
        heights = np.minimum(heights, self.cap)
        kept = _simplify(runs, heights, 0, len(runs) - 1, self.tolerance)
        return [
            (a[0] + east * float(runs[k]), a[1] + north * float(runs[k]), float(heights[k]))
            for k in kept
        ]


def _simplify(runs: Floats, heights: Floats, first: int, last: int, tolerance: float) -> list[int]:
    """The samples between two that a line needs, to pass within `tolerance` of them all."""
    if runs[last] == runs[first]:
        return []
    rise = (heights[last] - heights[first]) / (runs[last] - runs[first])
    line = heights[first] + rise * (runs[first:last] - runs[first])
    errors = np.abs(heights[first:last] - line)
    worst = int(errors.argmax())
    if errors[worst] <= tolerance:
        return []
    middle = first + worst
    before = _simplify(runs, heights, first, middle, tolerance)
    return [*before, middle, *_simplify(runs, heights, middle, last, tolerance)]
