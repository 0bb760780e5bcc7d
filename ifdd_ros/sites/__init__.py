"""A site from the files of other tools: ground stations and maps."""

from collections.abc import Sequence
from pathlib import Path

from ifdd_ros import files
from ifdd_ros.errors import InputError
from ifdd_ros.settings import document
from ifdd_ros.sites import ground_stations, maps
from ifdd_ros.sites.sketch import MAX_BYTES, Sketch

_READERS = {
    document.PLAN: ground_stations.read_plan,
    document.WAYPOINTS: ground_stations.read_waypoints,
    document.KML: maps.read_kml,
    document.KMZ: maps.read_kmz,
    document.GEOJSON: maps.read_geojson,
}


def read(paths: Sequence[str | Path]) -> Sketch:
    """All that the files hold, together: Mission Planner keeps a fence in a file of its own."""
    sketch = Sketch()
    for path in paths:
        try:
            with files.expanded(path).open("rb") as file:
                data = file.read(MAX_BYTES + 1)
            if len(data) > MAX_BYTES:
                raise InputError(f"larger than the limit of {MAX_BYTES // 2**20} MB")
            if not (kind := document.made_by_another_tool(data)):
                raise InputError(
                    "not a QGroundControl plan, a waypoint file (QGC WPL), KML, KMZ or GeoJSON"
                    if data.strip()
                    else "is empty"
                )
            _READERS[kind](data, sketch)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    return sketch
