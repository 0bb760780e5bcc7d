"""The CSV files that `ulog2csv` writes: one a topic, with microseconds since boot and NED axes."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from ifdd_ros.logs.log import Log

_GPS = {"time_utc_usec": "date (us)"}
_TOPICS = {
    "battery_status": {"remaining": "battery", "voltage_v": "voltage", "connected": "valid"},
    "vehicle_local_position": {"x": "north", "y": "east", "z": "down", "xy_valid": "valid"},
    "vehicle_gps_position": _GPS,
    "sensor_gps": _GPS,
    "vehicle_global_position": {
        "lat": "latitude",
        "lon": "longitude",
        "alt": "height",
        "lat_lon_valid": "valid",
    },
    "failsafe_flags": {"fd_motor_failure": "fault"},
}
# A file that was renamed is known by these fields.
_MARKS = {
    "battery_status": {"voltage_v", "remaining"},
    "vehicle_local_position": {"x", "y", "xy_valid"},
    "sensor_gps": {"time_utc_usec"},
    "vehicle_global_position": {"lat", "lon", "alt_ellipsoid", "eph"},
}
_NAME = re.compile(rf"(.+?)_({'|'.join(_TOPICS)})_(\d\d?)\.csv", re.I)


def columns_of(file: Path, header: Collection[str]) -> dict[str, str] | None:
    """Our headings for a header's, if the file is such an export."""
    if "timestamp" not in header:
        return None
    named = _NAME.fullmatch(file.name)
    marked = (topic for topic, marks in _MARKS.items() if marks <= set(header))
    topic = named[2].lower() if named else next(marked, None)
    return {"timestamp": "time (us)", **_TOPICS[topic]} if topic else None


def instance_of(file: Path) -> int | None:
    """Which of several packs or receivers a file is about, if not the first."""
    named = _NAME.fullmatch(file.name)
    return (int(named[3]) or None) if named else None


def gathered(logs: Sequence[Log]) -> list[Log]:
    """With the files of each export as one log, less those of topics that hold no reading."""
    flights: dict[tuple[Path, str, str | None], list[Log]] = {}
    others = []
    for log in logs:
        if named := _NAME.fullmatch(log.path.name):
            flights.setdefault((log.path.parent, named[1], log.aircraft), []).append(log)
        else:
            others.append(log)
    unused = [
        (folder, re.compile(rf"{re.escape(stem)}_[a-z]\w*_\d\d?\.csv"))
        for folder, stem, _ in flights
    ]
    return [
        replace(parts[0], files=tuple(part.path for part in parts)) for parts in flights.values()
    ] + [
        log
        for log in others
        if not any(log.path.parent == at and name.fullmatch(log.path.name) for at, name in unused)
    ]
