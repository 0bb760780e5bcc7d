"""A sketch's polygons to one fence and some keep-out areas, in metres from home."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from shapely import geometry, validation

from ifdd_ros.errors import InputError
from ifdd_ros.settings.airspace import MAX_CORNERS
from ifdd_ros.settings.geodesy import Datum
from ifdd_ros.sites.sketch import FAR, Degrees, Mark, Shape, Sketch

_MAX_READ = 100_000  # corners


class Areas(NamedTuple):
    fence: list[Degrees]
    keep_out: list[list[Degrees]]
    ceiling: float | None


def label(shape: Shape) -> str:
    return f"the polygon {shape.name[:40]!r}" if shape.name else "a polygon"


def _polygon(shape: Shape, datum: Datum) -> Any:
    if any(len(set(ring)) < 3 for ring in shape.rings):
        raise InputError(f"{label(shape)} has fewer than 3 corners")
    outline, *holes = ([datum.to_site(*corner) for corner in ring] for ring in shape.rings)
    polygon = geometry.Polygon(outline, holes)
    if not polygon.is_valid:
        cause = validation.explain_validity(polygon).partition("[")[0].lower()
        raise InputError(f"{label(shape)} cannot be used ({cause}); draw it again")
    return polygon


def add_watched(sketch: Sketch) -> None:
    """A post inside each area that is to be watched: with no post at all, any that is not named."""
    if sum(len(ring) for shape in sketch.shapes for ring in shape.rings) > _MAX_READ:
        raise InputError(f"its polygons have more than the limit of {_MAX_READ:,} corners")
    roles = ["watched"] if sketch.posts else ["watched", None, "fence"]
    for role in roles:
        if role == "fence" and sketch.lines:
            break
        for shape in [shape for shape in sketch.shapes if shape.role == role]:
            datum = Datum(*shape.rings[0][0])
            polygon = _polygon(shape, datum)
            middle = polygon.centroid
            middle = middle if polygon.contains(middle) else polygon.representative_point()
            at = datum.to_geodetic(middle.x, middle.y)
            if role == "fence":
                sketch.note("posts: the file has none, so one was put in the middle of the fence")
                sketch.posts.append(Mark("", at))
            else:
                sketch.posts.append(Mark(shape.name, at, shape.height, shape.above))
                sketch.shapes.remove(shape)
        if sketch.posts:
            break


def settle(sketch: Sketch, home: Degrees | None, posts: Sequence[Degrees]) -> Areas:
    """A polygon with no name to go by is the fence if it holds everything, and else kept out of."""
    datum = Datum(*(home or posts[0]))
    start = geometry.Point(0, 0)
    marks = [start, *(geometry.Point(datum.to_site(*at)) for at in posts)]
    fences, areas, ceilings = [], [], []
    for shape in sketch.shapes:
        if shape.role != "fence" and _is_abroad(shape, datum):
            continue
        polygon, role = _polygon(shape, datum), shape.role
        if role is None:
            held = [polygon.contains(mark) for mark in marks]
            if any(held) and not all(held):
                sketch.note(
                    f"{label(shape)} holds a post or the pads, and was left out; name it `fence` "
                    "or `keep out` to use it"
                )
                continue
            role = "fence" if all(held) else "keep_out"
            sketch.note(f"{role}: {label(shape)} was taken for this; check that it is meant so")
        if role == "keep_out":
            areas.append(geometry.Polygon(polygon.exterior))
        else:
            fences.append(polygon)
            ceilings += [shape.height] if shape.height else []
    fence = _one_fence(fences, start, sketch)
    reach = start.buffer(FAR)
    if fence:
        areas += map(geometry.Polygon, fence.interiors)
        fence = reach = geometry.Polygon(fence.exterior)
    near = [area for area in areas if area.intersects(reach)]
    if len(near) < len(areas):
        sketch.note(f"keep_out: {len(areas) - len(near)} that no route can come near were left out")
    fence, near = _within_limit(fence, near, sketch)

    def corners(polygon: Any) -> list[Degrees]:
        return [datum.to_geodetic(*corner) for corner in polygon.exterior.coords[:-1]]

    return Areas(
        corners(fence) if fence else [], [*map(corners, near)], min(ceilings, default=None)
    )


def _is_abroad(shape: Shape, datum: Datum) -> bool:
    """Whether it is wholly to one side, and so far that a flat map would bring it back."""
    norths = [corner[0] - datum.latitude for corner in shape.rings[0]]
    easts = [math.remainder(corner[1] - datum.longitude, 360) for corner in shape.rings[0]]
    return min(norths) > 5 or max(norths) < -5 or min(map(abs, easts)) > 45


def _piece(shape: Any, start: Any) -> Any:
    pieces = (p for p in getattr(shape, "geoms", [shape]) if p.area)
    if piece := min(pieces, key=start.distance, default=None):
        return piece
    raise InputError("its fences have no ground in common")


def _one_fence(fences: Sequence[Any], start: Any, sketch: Sketch) -> Any:
    """An aircraft must stay inside all that hold its pad."""
    if len(fences) < 2:
        return fences[0] if fences else None
    around = [fence for fence in fences if fence.contains(start)] or [
        min(fences, key=start.distance)
    ]
    sketch.note(
        f"fence: the file has {len(fences)}; this is what those round the pads have in common"
    )
    return _piece(functools.reduce(lambda a, b: a.intersection(b), around), start)


def _within_limit(fence: Any, areas: list[Any], sketch: Sketch) -> tuple[Any, list[Any]]:
    """With fewer corners if need be: the fence only shrinks, and the areas only grow."""
    start = geometry.Point(0, 0)
    for metres in (0, 1, 2, 5, 10, 20, 50):
        inner, outer = fence, areas
        if metres:
            grown = (area.simplify(metres).buffer(metres, join_style=2) for area in areas)
            outer = [geometry.Polygon(area.exterior) for area in grown]
            inner = fence and _piece(fence.simplify(metres).buffer(-metres, join_style=2), start)
        if sum(len(p.exterior.coords) - 1 for p in (inner, *outer) if p) <= MAX_CORNERS:
            if metres:
                sketch.note(f"edges were straightened, by up to {2 * metres} m to the safe side")
            return inner, outer
    raise InputError(f"its polygons need more than the limit of {MAX_CORNERS:,} corners")
