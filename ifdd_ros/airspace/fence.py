"""The fence and the keep-out areas. Only a site that has a polygon imports Shapely."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ifdd_ros.airspace.geometry import Flags, Floats, Spot, nearest_on_legs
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

        self._geometry = geometry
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
        free = min(getattr(shrunk, "geoms", [shrunk]), key=first.distance)
        if free.is_empty:
            raise InputError(f"fence.polygon: leaves no room to fly {margin:.2g} m inside it")
        # A little wider, so that a leg along an edge counts as inside.
        lenient = free.buffer(margin / 100, **_MITRED)
        self._lenient, self._walls = prepared.prep(lenient), _rings(lenient)[1:]
        before, corners, after = _rings(geometry.polygon.orient(free))
        self._edges = corners, after
        # A shortest way turns only at the corners that jut into the room.
        into, out = corners - before, after - corners
        self.corners = corners[into[:, 0] * out[:, 1] < into[:, 1] * out[:, 0]]
        self.sight = functools.lru_cache(maxsize=4096)(lambda at: self.sees_each(at, self.corners))

    def allows(self, spot: Spot) -> bool:
        return bool(self._allowed.covers(self._geometry.Point(spot)))

    def has(self, spot: Spot) -> bool:
        return bool(self._lenient.covers(self._geometry.Point(spot)))

    def sees(self, a: Spot, b: Spot) -> bool:
        return bool(self._lenient.covers(self._geometry.LineString((a, b))))

    def sees_each(self, spot: Spot, ends: Floats) -> Flags:
        """As `sees`, from a spot in the room. `sight` gives it for the `corners`."""
        rays, (first, last) = ends - spot, (wall - spot for wall in self._walls)
        normals = rays[:, ::-1] * (-1, 1)
        ray, wall = np.nonzero((normals @ first.T > 0) != (normals @ last.T > 0))
        along = (last - first)[wall, ::-1] * (-1, 1)
        near, far = (along * first[wall]).sum(-1), (along * (first[wall] - rays[ray])).sum(-1)
        return np.asarray(np.bincount(ray[near * far < 0], minlength=len(ends)) == 0)

    def enter(self, spot: Spot) -> Spot:
        """The nearest spot in the room. The way there crosses no edge, if any such way exists."""
        if self.has(spot):
            return spot
        starts, ends = self._edges
        apart, shares = nearest_on_legs(spot, starts, ends)
        feet = (starts + shares[:, None] * (ends - starts))[apart.argsort()].tolist()
        ways = (
            (foot for foot in feet if self.is_open(spot, foot)) if self.allows(spot) else iter(())
        )
        east, north = next(ways, feet[0])
        return east, north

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


def _rings(polygon: Any) -> list[Floats]:
    """The corner before each of its corners, those corners, and the one after each."""
    rings = [np.array(ring.coords)[:-1] for ring in (polygon.exterior, *polygon.interiors)]
    return [np.concatenate([np.roll(ring, k, 0) for ring in rings]) for k in (1, 0, -1)]


def _polygon(key: str, outline: Sequence[Spot]) -> Any:
    from shapely import geometry, validation

    polygon = geometry.Polygon(outline)
    if not polygon.is_valid:
        raise InputError(
            f"{key}.polygon: its edges cross, or it has no area: list the corners in order round "
            f"it ({validation.explain_validity(polygon)})"
        )
    return polygon
