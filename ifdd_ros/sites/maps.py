"""KML, KMZ and GeoJSON. They hold shapes with no meaning, so names say what each is for."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from xml.etree import ElementTree

from ifdd_ros.errors import InputError
from ifdd_ros.settings.document import text_of
from ifdd_ros.sites.sketch import (
    MAX_BYTES,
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

MAX_DEPTH = 64
_PAD = r"home|(heli|launch ?)?pads?|launch|take ?off|landing|lz|truck|^base|^docks?(?= ?\d*$)"
_ROLES: dict[Role, str] = {
    "keep_out": r"keep ?outs?|no ?(fly|go)|nfz|exclu\w*|avoid|restricted|prohibited|obstacles?",
    "fence": r"(geo ?)?fence|boundary|inclusion|keep ?in|(flight|operating) (area|zone)",
}
_LABELS = ("role", "type", "kind", "name", "title", "folder")  # in the order that they count
_HEIGHTS = ("ceiling", "height", "altitude", "alt")
_KML_BASES: dict[str, Base] = {"relativeToGround": "ground", "absolute": "map"}


class _Geometry(NamedTuple):
    kind: str  # Point, LineString or Polygon
    rings: Sequence[Sequence[Sequence[Any]]]  # of longitude, latitude and perhaps height
    above: Base | None  # None where heights mean nothing


def _named(properties: Mapping[str, Any], patterns: Mapping[Any, str]) -> Any:
    """The first key whose words are in one of the labels."""
    for label in _LABELS:
        words = re.sub(r"[\W_]+", " ", str(properties.get(label) or "")[:200]).strip().lower()
        for key, pattern in patterns.items():
            if re.search(rf"(?<![a-z])({pattern})(?![a-z])", words):
                return key
    return None


def _add(geometry: _Geometry, given: Mapping[str, Any], sketch: Sketch) -> None:
    properties = {key.lower(): value for key, value in given.items() if value not in (None, "")}
    name = str(properties.get("name") or properties.get("title") or "")
    role = _named(properties, _ROLES)
    is_post_by_a_fence = role == "fence" and not _named({**properties, "name": ""}, _ROLES)
    rings = [[degrees(c[1], c[0]) for c in ring] for ring in geometry.rings]
    stated = next((number(properties[key]) for key in _HEIGHTS if key in properties), None)

    def mark(index: int) -> Mark:
        corner = geometry.rings[0][index]
        if stated is None and geometry.above and len(corner) > 2:
            return Mark(name, rings[0][index], number(corner[2]), geometry.above)
        return Mark(name, rings[0][index], stated)

    if geometry.kind == "Polygon" or (role and len(rings[0]) > 3 and rings[0][0] == rings[0][-1]):
        sketch.shapes.append(Shape(name, rings, role, stated))
    elif geometry.kind == "LineString":
        sketch.lines += (mark(index)._replace(name="") for index in range(len(rings[0])))
    elif role and "radius" in properties and not is_post_by_a_fence:
        round_ = circle(rings[0][0], number(properties["radius"]), role)
        sketch.shapes.append(round_._replace(name=name, height=stated))
    elif role == "keep_out":
        raise InputError("is a point to keep away from: draw a polygon, or give it a radius")
    elif _named(properties, {False: r"^(post|target|relay)s?$", True: _PAD}):
        if not sketch.pads:
            sketch.note(f"aircraft[0].pad: the point {name[:40]!r} was taken for a pad")
        sketch.pads.append(mark(0))
    else:
        extras = {key: number(properties[key]) for key in ("radius", "worth") if key in properties}
        via = {"via": str(properties["via"])} if "via" in properties else {}
        sketch.posts.append(mark(0)._replace(extras=extras | via))
    sketch.check_size()


def read_geojson(data: bytes, sketch: Sketch) -> None:
    root = from_json(text_of(data))
    with reading("the file"):
        system = str((root.get("crs") or {}).get("properties", {}).get("name", "CRS84"))
        if not re.search("CRS:?84|4326|4979", system):
            raise InputError(f"its coordinates are in {system[:60]}; save it in WGS 84")
        features = list(root["features"]) if root["type"] == "FeatureCollection" else [root]
    for index, feature in enumerate(features):
        with reading(f"feature {index + 1}"):
            geometry = feature["geometry"] if feature["type"] == "Feature" else feature
            for part in _geojson_parts(geometry, 0):
                _add(part, feature.get("properties") or {}, sketch)


def _geojson_parts(geometry: Any, depth: int) -> Iterator[_Geometry]:
    if depth > MAX_DEPTH:
        raise InputError(f"nested deeper than {MAX_DEPTH} levels")
    if geometry is None:
        return
    kind = geometry["type"].removeprefix("Multi")
    if kind == "GeometryCollection":
        for inner in geometry["geometries"]:
            yield from _geojson_parts(inner, depth + 1)
        return
    if kind not in ("Point", "LineString", "Polygon"):
        raise InputError(f"{kind[:40]!r} is no GeoJSON geometry")
    coordinates = geometry["coordinates"]
    for part in filter(None, [coordinates] if kind == geometry["type"] else coordinates):
        yield _Geometry(kind, {"Point": [[part]], "LineString": [part]}.get(kind, part), "map")


class _Builder(ElementTree.TreeBuilder):
    """Drops namespaces, which differ between versions of KML, and refuses what could swell."""

    _depth = 0

    def start(self, tag: Any, attributes: Any) -> ElementTree.Element:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise InputError(f"nested deeper than {MAX_DEPTH} levels")
        return super().start(tag.rpartition("}")[2], attributes)

    def end(self, tag: str) -> ElementTree.Element:
        self._depth -= 1
        return super().end(tag.rpartition("}")[2])

    def doctype(self, *_: object) -> None:
        raise InputError("has a DOCTYPE, which KML does not use")


def read_kml(data: bytes, sketch: Sketch) -> None:
    try:
        root = ElementTree.fromstring(data.lstrip(), ElementTree.XMLParser(target=_Builder()))
    except InputError:
        raise
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"damaged or cut short: {error}") from error
    if root.find(".//NetworkLink") is not None:
        sketch.note("the KML links to other files, which were not read; save a copy with all in it")
    folders = {
        placemark: folder.findtext("name")
        for folder in root.iter("Folder")
        for placemark in folder.findall("Placemark")
    }
    for index, placemark in enumerate(root.iter("Placemark")):
        properties = {"name": placemark.findtext("name"), "folder": folders.get(placemark)}
        for entry in (*placemark.iter("Data"), *placemark.iter("SimpleData")):
            properties[entry.get("name", "")] = entry.findtext("value", entry.text or "").strip()
        with reading(f"placemark {index + 1}"):
            if not any(part.text and part.text.strip() for part in placemark.iter("coordinates")):
                sketch.note("placemarks with no coordinates, such as addresses, were left out")
                continue
            for part in _kml_parts(placemark):
                _add(part, properties, sketch)


def _kml_parts(element: ElementTree.Element) -> Iterator[_Geometry]:
    for child in element:
        above = _KML_BASES.get(child.findtext("altitudeMode", "").strip())
        if child.tag == "MultiGeometry":
            yield from _kml_parts(child)
        elif child.tag in ("Point", "LineString", "LinearRing"):
            kind = "Polygon" if child.tag == "LinearRing" else child.tag
            yield _Geometry(kind, [_kml_corners(child)], above)
        elif child.tag == "Polygon":
            holes = map(_kml_corners, child.findall("innerBoundaryIs/LinearRing"))
            outline = _kml_corners(child.find("outerBoundaryIs/LinearRing"))
            yield _Geometry("Polygon", [outline, *holes], above)


def _kml_corners(element: ElementTree.Element | None) -> list[list[str]]:
    text = "" if element is None else element.findtext("coordinates", "")
    tight = " ".join(text.split()).replace(", ", ",").replace(" ,", ",")
    corners = [corner.split(",") for corner in tight.split()]
    if not corners or any(len(corner) not in (2, 3) for corner in corners):
        raise InputError("its coordinates are missing, or not each longitude,latitude[,height]")
    return corners


def read_kmz(data: bytes, sketch: Sketch) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = [name for name in archive.namelist() if name.lower().endswith(".kml")]
            if not names:
                raise InputError("holds no KML file")
            with archive.open(min(names, key=lambda name: name.count("/"))) as file:
                inside = file.read(MAX_BYTES + 1)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(f"damaged or cut short: {error}") from error
    if len(inside) > MAX_BYTES:
        raise InputError(f"its KML is larger than the limit of {MAX_BYTES // 2**20} MB")
    read_kml(inside, sketch)
