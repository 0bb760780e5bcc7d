"""What the map draws, in metres east and north. A crowded map drops a label's second part."""

from collections.abc import Mapping, Sequence
from typing import Any

from ifdd_ros.console import words
from ifdd_ros.fleet.snapshot import Snapshot
from ifdd_ros.settings.geodesy import Datum

_SAMPLE_METRES = 100.0


def site(
    snapshot: Snapshot, outlook: Mapping[str, Any], zooms: tuple[int, int] | None
) -> dict[str, Any]:
    """A site that is not tied to the Earth is drawn at latitude and longitude 0, with no tiles."""
    latitude, longitude = outlook["datum"] or (0.0, 0.0)
    datum = Datum(latitude, longitude)
    north = datum.to_geodetic(0.0, _SAMPLE_METRES)[0] - latitude
    east = (datum.to_geodetic(_SAMPLE_METRES, 0.0)[1] - longitude) % 360
    places = {post.name: post.position for post in snapshot.posts}
    return {
        "origin": [latitude, longitude],
        "degrees": [north / _SAMPLE_METRES, east / _SAMPLE_METRES],
        "pads": list(outlook["pads"].values()),
        "fence": outlook["fence"],
        "keep_out": outlook["keep_out"],
        "ceiling": outlook["ceiling"],
        "edges": [[places[name] for name in ends] for ends in outlook["edges"]],
        "zooms": outlook["datum"] and zooms,
    }


def posts(snapshot: Snapshot) -> list[dict[str, Any]]:
    places = {post.name: post.position for post in snapshot.posts}
    return [
        {
            "name": post.name,
            "at": post.position,
            "radius": post.radius,
            "worth": post.worth,
            "via": post.via,
            "via_at": places.get(post.via or ""),
            "state": words.cover(post).tone,
            "label": [post.name, words.cover(post).text],
            "movable": snapshot.mission == "watch",
        }
        for post in snapshot.posts
    ]


def aircraft(snapshot: Snapshot) -> list[dict[str, Any]]:
    drawn = []
    for one in snapshot.aircraft:
        if one.seen.position is None:
            continue
        known = one.seen.position_known
        phase = words.phase(one.phase, None).text if known else "last seen here"
        drawn.append(
            {
                "name": one.name,
                "at": _flat(one.seen.position),
                "state": words.doing(one, snapshot.time).tone + " unseen" * (not known),
                "label": [f"{one.name} {words.percent(one.seen.charge)}", phase],
                "airborne": one.seen.airborne,
                "route": [_flat(point) for point in one.route[1:]],
            }
        )
    return drawn


def _flat(point: Sequence[float]) -> tuple[float, float]:
    return round(point[0], 1), round(point[1], 1)
