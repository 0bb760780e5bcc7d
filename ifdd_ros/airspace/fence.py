"""The fence and the keep-out areas. Only a site that has a polygon imports Shapely."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ifdd_ros.airspace.geometry import Floats, Spot
from ifdd_ros.errors import InputError
from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Datum

Outline = tuple[Spot, ...]
_MITRED = {"join_style": 2, "mitre_limit": 1.5}  # few corners, and none nearer than the margin


class Fence(NamedTuple):
    """As the mission file gives it, in the site frame."""

    outline: Outline  # empty where there is none
    keep_out: tuple[Outline, ...]
    ceiling: float | None

    @staticmethod
    def of(settings: Settings, datum: Datum | None) -> "Fence | None":
        outline = settings.fence.locate(datum, "fence")
        areas = tuple(a.locate(datum, f"keep_out[{i}]") for i, a in enumerate(settings.keep_out))
        ceiling = settings.fence.ceiling
        return Fence(outline, areas, ceiling) if outline or areas or ceiling is not None else None


class Room:
    """The part of the map that routes may use: joined to the pads, and a margin from every edge."""

    def __init__(self, fence: Fence, pads: dict[str, Spot], least: float, margin: float) -> None:
        """`pads` are by their key in the file. The margin shrinks to suit them, down to `least`."""
        from shapely import geometry, ops, prepared

        self._geometry, self._ops = geometry, ops
        keys = [f"keep_out[{index}]" for index in range(len(fence.keep_out))]
        areas = [_polygon(*entry) for entry in zip(keys, fence.keep_out, strict=True)]
        self._inside = _polygon("fence", fence.outline) if fence.outline else None
        self._areas = dict(zip(keys, areas, strict=True))
        allowed = (self._inside or geometry.box(-1e7, -1e7, 1e7, 1e7)).difference(
            ops.unary_union(areas)
        )
        self._allowed = prepared.prep(allowed)
        for key, pad in pads.items():
            edge = allowed.boundary.distance(geometry.Point(pad))
            if not self.allows(pad) or edge < least:
                raise InputError(f"{key}: {self.objection(pad)}; it must be {least:g} m clear")
            margin = min(margin, 0.99 * edge)
        shrunk = allowed.buffer(-margin, **_MITRED)
        first = geometry.Point(next(iter(pads.values())))
        self._free = min(getattr(shrunk, "geoms", [shrunk]), key=first.distance)
        if self._free.is_empty:
            raise InputError(f"fence.polygon: leaves no room to fly {margin:.2g} m inside it")
        # A little wider, so that a leg along an edge counts as inside.
        self._lenient = prepared.prep(self._free.buffer(margin / 100, **_MITRED))
        self.corners = _turning_corners(geometry.polygon.orient(self._free))

    def allows(self, spot: Spot) -> bool:
        return bool(self._allowed.covers(self._geometry.Point(spot)))

    def has(self, spot: Spot) -> bool:
        return bool(self._lenient.covers(self._geometry.Point(spot)))

    def sees(self, a: Spot, b: Spot) -> bool:
        return bool(self._lenient.covers(self._geometry.LineString((a, b))))

    def enter(self, spot: Spot) -> Spot:
        """The nearest spot in the room. The way there crosses no edge, if any such way exists."""
        if self.has(spot):
            return spot
        nearest = self._ops.nearest_points(self._free, self._geometry.Point(spot))[0]
        found = nearest.x, nearest.y
        rings = (self._free.exterior, *self._free.interiors)
        if not self.allows(spot) or self.is_open(spot, found):
            return found
        corners = sorted((c for r in rings for c in r.coords), key=lambda c: math.dist(c, spot))
        return next((corner for corner in corners if self.is_open(spot, corner)), found)

    def is_open(self, a: Spot, b: Spot) -> bool:
        """Whether a leg crosses no edge, however near it comes."""
        return bool(self._allowed.covers(self._geometry.LineString((a, b))))

    def objection(self, spot: Spot) -> str:
        """Why a spot is not in the room, or barely so."""
        point = self._geometry.Point(spot)
        if self._inside and not self._inside.covers(point):
            return "lies outside the fence"
        edges = {key: area.distance(point) for key, area in self._areas.items()}
        if self._inside:
            edges["the fence"] = self._inside.boundary.distance(point)
        key = min(edges, key=edges.__getitem__)
        return f"lies {edges[key]:.3g} m from {key}" if edges[key] else f"lies inside {key}"


def _polygon(key: str, outline: Sequence[Spot]) -> Any:
    from shapely import geometry, validation

    polygon = geometry.Polygon(outline)
    if not polygon.is_valid:
        raise InputError(
            f"{key}.polygon: its edges cross, or it has no area: list the corners in order round "
            f"it ({validation.explain_validity(polygon)})"
        )
    return polygon


def _turning_corners(polygon: Any) -> Floats:
    """The corners that jut into it, since a shortest way turns at no other."""
    found = []
    for ring in (polygon.exterior, *polygon.interiors):
        corners = np.array(ring.coords)[:-1]
        before, after = corners - np.roll(corners, 1, 0), np.roll(corners, -1, 0) - corners
        found.append(corners[before[:, 0] * after[:, 1] < before[:, 1] * after[:, 0]])
    return np.concatenate(found)
