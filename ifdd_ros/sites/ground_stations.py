"""QGroundControl plans and Mission Planner waypoint files. Both hold MAVLink mission items."""

import itertools
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ifdd_ros.errors import InputError
from ifdd_ros.settings.document import text_of
from ifdd_ros.sites.sketch import (
    Base,
    Mark,
    Role,
    Shape,
    Sketch,
    circle,
    degrees,
    from_json,
    number,
    reading,
)

_WAYPOINTS, _LOITERS, _TAKE_OFFS = {16, 82}, {17, 18, 19, 31}, {22, 84}  # MAV_CMD
_POLYGONS: dict[int, Role] = {5001: "fence", 5002: "keep_out"}
_CIRCLES: dict[int, Role] = {5003: "fence", 5004: "keep_out"}
_FRAMES: dict[int, Base] = {0: "sea", 5: "sea", 3: "home", 6: "home", 10: "ground", 11: "ground"}
_DISTANCE_MODES: dict[int, Base] = {2: "sea", 3: "ground", 4: "ground"}  # of a survey's camera
_FIELDS = 12


class _Item(NamedTuple):
    name: str
    command: int
    frame: int
    place: Sequence[Any]  # latitude, longitude and height


def _add(item: _Item, sketch: Sketch) -> None:
    if item.command not in _WAYPOINTS | _LOITERS | _TAKE_OFFS:
        return
    latitude, longitude, height = item.place
    if latitude is None or longitude is None or number(latitude) == number(longitude) == 0:
        return  # "wherever it is"
    if item.frame not in _FRAMES:
        raise InputError(f"frame {item.frame} is not one of latitude and longitude")
    at = degrees(latitude, longitude)
    if item.command in _TAKE_OFFS:
        sketch.pads = sketch.pads or [Mark("home", at)]
    else:
        height = None if height is None else number(height)
        waits = item.command in _LOITERS
        sketch.posts.append(Mark(item.name, at, height, _FRAMES[item.frame], waits))
        sketch.check_size()


def _set_home(place: Sequence[Any], sketch: Sketch) -> None:
    if (at := degrees(place[0], place[1])) != (0, 0) and not sketch.pads:
        sketch.pads.append(Mark("home", at, None if place[2] is None else number(place[2]), "sea"))


def _check_version(part: Any, most: int) -> None:
    if not 1 <= (version := number(part.get("version", 1))) <= most:
        raise InputError(f"its version, {version:g}, is not one that is known here")


def read_plan(data: bytes, sketch: Sketch) -> None:
    plan = from_json(text_of(data))
    kind = plan.get("fileType", "Mission")  # before plans, a mission had a file to itself
    if kind not in ("Plan", "Mission"):
        raise InputError(f"fileType: is {str(kind)[:40]!r}; save the whole plan instead")
    with reading("the plan"):
        _check_version(plan, 1 if kind == "Plan" else 2)
        mission = plan["mission"] if kind == "Plan" else plan
    with reading("mission"):
        _check_version(mission, 2)
        items = [*mission["items"], *mission.get("complexItems", ())]
    with reading("mission.plannedHomePosition"):
        if home := mission.get("plannedHomePosition"):
            _set_home(home["coordinate"] if isinstance(home, dict) else home, sketch)
    for index, item in enumerate(items):
        with reading(f"mission.items[{index}]"):
            if "command" in item:
                place = item.get("coordinate") or item["params"][4:]
                name = f"wp{item.get('doJumpId', index + 1)}"
                _add(_Item(name, int(item["command"]), int(item["frame"]), place), sketch)
            else:
                _add_pattern(item, f"area{index + 1}", sketch)
    with reading("geoFence"):
        _add_fences(plan.get("geoFence") or {}, sketch)


def _add_pattern(item: Any, name: str, sketch: Sketch) -> None:
    """A survey or a scan stands for the place that it covers. A landing pattern has none."""
    if item["type"] != "ComplexItem":
        raise KeyError("command")
    camera = item.get("TransectStyleComplexItem", {}).get("CameraCalc", {})
    height = camera.get("DistanceToSurface", item.get("gridAltitude"))
    height = None if height is None else number(height)
    above = _DISTANCE_MODES.get(camera.get("DistanceMode"), "home")
    if camera.get("DistanceToSurfaceRelative") is False:
        above = "sea"
    if item.get("complexItemType") == "StructureScan":
        sketch.note(f"posts.{name}: is over a structure that the plan scans; set a height above it")
        height = sum(number(item.get(key, 0)) for key in ("StructureHeight", "EntranceAltitude"))
    if outline := item.get("polygon"):
        sketch.shapes.append(
            Shape(name, [[degrees(*c[:2]) for c in outline]], "watched", height, above)
        )
    elif line := item.get("polyline"):
        sketch.posts.append(Mark(name, degrees(*line[len(line) // 2][:2]), height, above))
    sketch.check_size()


def _add_fences(fence: Any, sketch: Sketch) -> None:
    _check_version(fence, 2)
    first = [{"inclusion": True, "polygon": fence["polygon"]}] if fence.get("polygon") else []
    for entry in [*first, *fence.get("polygons", ()), *fence.get("circles", ())]:
        if not isinstance(entry["inclusion"], bool):
            raise InputError("inclusion: is neither true nor false")
        role: Role = "fence" if entry["inclusion"] else "keep_out"
        if round_ := entry.get("circle"):
            shape = circle(degrees(*round_["center"][:2]), number(round_["radius"]), role)
        else:
            shape = Shape("", [[degrees(*corner[:2]) for corner in entry["polygon"]]], role)
        sketch.shapes.append(shape)
        sketch.check_size()


def read_waypoints(data: bytes, sketch: Sketch) -> None:
    lines = ((n, line.strip()) for n, line in enumerate(text_of(data).splitlines(), 1))
    written = ((n, line) for n, line in lines if line.strip(",;") and not line.startswith("#"))
    header = re.match(r"QGC\s+WPL\s+(110|120)\b", next(written)[1])
    if not header:
        raise InputError("line 1: only QGC WPL 110 and 120 are known here")
    for line_number, line in written:
        with reading(f"line {line_number}"):
            index, _, frame, command, first, *_, latitude, longitude, height, _ = _fields(line)
            if command in _POLYGONS:  # each corner's first parameter is how many there are
                more = itertools.islice(written, max(0, min(int(first), 10**6) - 1))
                rest = [_fields(text) for _, text in more]
                if [row[3:5] for row in rest] != [[command, first]] * len(rest) or len(
                    rest
                ) + 1 != first:
                    raise InputError(
                        f"a polygon of {first:g} corners starts here, and is cut short"
                    )
                ring = [degrees(latitude, longitude), *(degrees(*row[8:10]) for row in rest)]
                sketch.shapes.append(Shape("", [ring], _POLYGONS[int(command)]))
            elif command in _CIRCLES:
                at = degrees(latitude, longitude)
                sketch.shapes.append(circle(at, first, _CIRCLES[int(command)]))
            elif index == 0 and command in _WAYPOINTS and header[1] == "110":
                _set_home((latitude, longitude, height), sketch)
            else:
                place = latitude, longitude, height
                _add(_Item(f"wp{index:g}", int(command), int(frame), place), sketch)
            sketch.check_size()


def _fields(line: str) -> list[float]:
    """Between tabs, spaces or semicolons, a comma is a decimal point. Otherwise it parts fields."""
    fields = re.split(r"[\s;]+", line.strip(",; \t"))
    if len(fields) != _FIELDS or fields[0].endswith(","):
        fields = re.split(r"\s*,\s*|\s+", line.strip(",; \t"))
    if len(fields) != _FIELDS:
        raise InputError(f"has {len(fields)} fields, and a mission item has {_FIELDS}")
    unused = range(5, 8)  # which may be "nan"
    return [0.0 if k in unused else _lenient(text, k) for k, text in enumerate(fields)]


def _lenient(text: str, column: int) -> float:
    """MAVLink writes NaN for "leave it as it is", which a position spells as zeros."""
    return 0.0 if text.lower() == "nan" and column >= 4 else number(text.replace(",", "."))
