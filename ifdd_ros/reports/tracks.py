"""The site from above, with each aircraft's track."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from ifdd_ros.airspace.fence import Fence
from ifdd_ros.coverage import places_of
from ifdd_ros.logs.chronicle import Chronicle
from ifdd_ros.settings import Settings

Spot = tuple[float, float]
_SHAPES = 0.45, 0.8  # The least and the most of its height over its width.
_MARGIN = 1.25
_PHONE, _LETTER, _LINE = 300, 7.5, 16  # Pixels: labels that are apart on a phone always are.
_LONGEST_NAME = 16
_FARTHEST = 3  # Times the site's size. A track that strays farther is not worth the scale.


def path_of(points: Iterable[Spot], least: float) -> str:
    """An SVG path that breaks at NaN, less the points that are within `least` of the last."""
    parts, last, skipped = [], None, ""
    for x, y in points:
        if math.isnan(x + y):
            parts.append(skipped)
            last, skipped = None, ""
        elif last and math.dist(last, (x, y)) < least:
            skipped = f"L{x:.2f} {y:.2f}"
        else:
            parts.append(f"{'L' if last else 'M'}{x:.2f} {y:.2f}")
            last, skipped = (x, y), ""
    return "".join([*parts, skipped])


def of_site(settings: Settings, chronicle: Chronicle | None = None) -> dict[str, Any]:
    """Lengths are in percent of the map's width."""
    places = list(chronicle.places.values()) if chronicle else places_of(settings)
    pads = [pad[:2] for pad in settings.places().pads] if settings.posts else []
    flown = [[p[1:3] for p in one.track.points] for one in chronicle.aircraft] if chronicle else []
    spots = pads + [
        (place.centre[0] + side * place.radius, place.centre[1] + side * place.radius)
        for place in places
        for side in (-1, 1)
    ]
    middle, width, _ = _frame(spots)
    spots += [s for track in flown for s in track if math.dist(s, middle) < _FARTHEST * width]
    middle, width, shape = _frame(spots)

    def at(spot: Sequence[float]) -> Spot:
        east, north = spot[0] - middle[0], spot[1] - middle[1]
        return round(50 + 100 * east / width, 2), round(50 * shape - 100 * north / width, 2)

    fence = Fence.of(settings, settings.places().datum) if settings.posts else None
    named = [(place.name, at(place.centre)) for place in places]
    bar = 10 ** math.floor(math.log10(width / 4))
    bar *= max(times for times in (1, 2, 5) if times * bar <= width / 4)
    return {
        "height": round(100 * shape, 2),
        "places": [(at(p.centre), round(100 * p.radius / width, 2), p.worth) for p in places],
        "pads": list(map(at, pads)),
        "fence": path_of(map(at, fence.outline), 0) if fence else "",
        "keep_out": [path_of(map(at, area), 0) for area in fence.keep_out] if fence else [],
        "tracks": [
            (one.name, path_of(map(at, track), 0.1))
            for one, track in zip(settings.aircraft, flown, strict=False)
        ],
        "labels": _labels([*named, *[("pads", at(pad)) for pad in pads[:1]]], shape),
        "scale": (round(100 * bar / width, 2), f"{bar:,g} m"),
    }


def _frame(spots: Sequence[Spot]) -> tuple[Spot, float, float]:
    """Its middle, its width in metres, and its shape."""
    (west, east), (south, north) = ((min(axis), max(axis)) for axis in zip(*spots, strict=True))
    shape = min(max((north - south) / (east - west), _SHAPES[0]), _SHAPES[1])
    width = _MARGIN * max(east - west, (north - south) / shape)
    return ((west + east) / 2, (south + north) / 2), width, shape


def _labels(named: Sequence[tuple[str, Spot]], shape: float) -> list[tuple[str, float, float, int]]:
    """Each with its place in percent of either side, and the pixels that it stands lower.

    One that fits neither above nor below its place is left out.
    """
    labels, boxes = [], list[tuple[float, float, float]]()
    for name, (x, y) in named:
        name = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
        half = _LETTER * len(name) / 2
        across = min(max(x * _PHONE / 100, half), _PHONE - half)
        for lower in (-_LINE, _LINE, -2 * _LINE, 2 * _LINE):
            down = y * _PHONE / 100 + lower
            apart = (abs(across - a) > half + b or abs(down - c) >= _LINE for a, b, c in boxes)
            if all(apart) and _LINE / 2 <= down <= _PHONE * shape - _LINE / 2:
                boxes.append((across, half, down))
                labels.append((name, round(100 * across / _PHONE, 2), round(y / shape, 2), lower))
                break
    return labels
