"""Each aircraft's stations, and its route from anywhere to any of them.

An aircraft owns one layer, and the columns that join that layer to its pads and stations. Layers
are parallel. Where a column passes through another aircraft's layer, that one keeps out of a disc
round it. A route uses only what its aircraft owns, so no two routes meet, whatever their timing.
"""

import functools
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ifdd_ros.airspace import layout as layouts
from ifdd_ros.airspace.fence import Fence
from ifdd_ros.airspace.geometry import ROUNDING, Place, Route, Spot
from ifdd_ros.airspace.layout import Layout
from ifdd_ros.airspace.paths import Disc, Lane, Layer
from ifdd_ros.errors import InputError
from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Datum, Point

_RING = 0.6  # of a post's radius: where stations lie, if nothing is in the way
_RINGS = (0.2, 0.4, 0.6, 0.75, 0.85)  # and where else
_SLOTS = 11  # stations on the ring
_layer = functools.lru_cache(maxsize=128)(Layer)  # most stay the same when a post moves


class Column(NamedTuple):
    spot: Spot
    bottom: float
    top: float


class Share(NamedTuple):
    """What one aircraft owns."""

    layer: Layer | Lane
    columns: tuple[Column, ...]
    stations: dict[str, Point]


class Airspace:
    """Immutable. An aircraft is given by its index in the mission file."""

    def __init__(self, layout: Layout, places: Mapping[str, Place] | None = None) -> None:
        self.layout = layout
        self.places = dict(layout.places if places is None else places)
        self._aloft = layout.aloft if places is None else tuple(places)
        self._floor = layout.floor.raised_to(
            [place for name, place in self.places.items() if place != layout.places.get(name)]
        )
        self.separation, self.slack = layout.margins.separation, layout.margins.slack
        self.pads = layout.grounds[layout.home]
        self.shares: dict[int, Share] = {}
        columns = [
            [Column(at[:2], at[2], self.level(index, at[:2])) for at in stands]
            for index, stands in enumerate(zip(*layout.grounds.values(), strict=True))
        ]
        for rank, index in enumerate(sorted(range(len(columns)), key=layout.ups.__getitem__)):
            self.shares[index] = self._share(index, rank, columns)
            columns[index] = list(self.shares[index].columns)

    @staticmethod
    def of(settings: Settings) -> "Airspace":
        """Refuses a site on which the aircraft cannot be kept apart, or inside the fence."""
        watch = settings.mission.name == "watch"
        return Airspace(layouts.of_watch(settings) if watch else layouts.of_zones(settings))

    def with_posts(self, posts: Mapping[str, Place]) -> "Airspace":
        """With these posts and no others. Layers move only to reach a post that is above them."""
        return Airspace(self.layout, posts)

    @property
    def datum(self) -> Datum | None:
        return self.layout.datum

    @property
    def fence(self) -> Fence | None:
        return self.layout.fence

    @property
    def highest(self) -> float:
        """The greatest height on any route."""
        heights = (self.places[name].centre[2] for name in self._aloft)
        return max([self._floor.highest + max(self.layout.ups), *heights])

    def describe(self, index: int) -> str:
        east, north, _ = self.pads[index]
        return (
            f"its pad is {east:.1f} m east and {north:.1f} m north; it climbs there to "
            f"{self.level(index, (east, north)):.1f} m, and flies no higher than "
            f"{self._floor.highest + self.layout.ups[index]:.1f} m between places"
        )

    def level(self, index: int, spot: Spot) -> float:
        """The height of an aircraft's layer over a spot."""
        return self._floor.height(*spot) + self.layout.ups[index]

    def station(self, index: int, place: str | None, landed: bool = False) -> Point:
        """Its own point at a post or zone, or with None its home pad."""
        if place is None:
            return self.pads[index]
        if place in self.layout.grounds and (landed or place not in self._aloft):
            return self.layout.grounds[place][index]
        return self.shares[index].stations[place]

    def route(
        self, index: int, start: Point, goal: str | Point | None, landed: bool = False
    ) -> Route:
        """From any point to its station at a place, or to its layer over a point."""
        layer, room = self.shares[index].layer, self.layout.room
        if goal is None or isinstance(goal, str):
            end = self.station(index, goal, landed)
        else:
            spot = layer.nearest(goal[:2])
            end = (*spot, self.level(index, spot))
        points, spot = [start], start[:2]
        if column := self._column_at(index, start, end):
            if column.spot == end[:2] and end[2] <= start[2]:
                return _distinct([start, (*column.spot, start[2]), end])
            if math.dist(spot, column.spot) > ROUNDING:  # it does not slide over the ground
                height = max(start[2], min(column.bottom + 2 * self.slack, column.top))
                points += [(*spot, height), (*column.spot, height)]
            spot = column.spot
            if spot == end[:2]:
                return _distinct([*points, end])
        entry = room.enter(spot) if room else spot
        # Only one that somebody left among the columns has no way out but past them.
        path = layer.path(entry, end[:2]) or _layer((), (), room).path(entry, end[:2])
        assert path, "the room is all of a piece"
        return _distinct([*points, *self._floor.drape((spot, *path), self.layout.ups[index]), end])

    def keeps_routes(self, before: "Airspace", index: int) -> bool:
        """Whether a route that was planned before the posts changed may still be flown."""
        now, then = self.shares[index].layer, before.shares[index].layer
        return self._floor == before._floor and now.discs == then.discs

    def allows(self, point: Point) -> bool:
        """Whether a point is inside the fence, under its ceiling and in no keep-out area."""
        fence, room = self.fence, self.layout.room
        if not math.isfinite(sum(point)):
            return False
        if fence and fence.ceiling is not None and point[2] > fence.ceiling:
            return False
        return not room or room.allows(point[:2])

    def stray(self, index: int, point: Point) -> float:
        """About how far a point is from all that an aircraft owns."""
        share, spot = self.shares[index], point[:2]
        least = math.hypot(point[2] - self.level(index, spot), share.layer.depth(spot))
        for column in share.columns:
            beyond = max(column.bottom - point[2], point[2] - column.top, 0.0)
            least = min(least, math.hypot(math.dist(spot, column.spot), beyond))
        return least

    def _column_at(self, index: int, start: Point, end: Point) -> Column | None:
        """The column that an aircraft is climbing or descending, or is about to."""
        columns = self.shares[index].columns
        column = min(columns, key=lambda column: math.dist(column.spot, start[:2]))
        in_layer = abs(start[2] - self.level(index, start[:2])) <= self.slack
        near = math.dist(column.spot, start[:2]) <= self.separation
        return column if near and (column.spot == end[:2] or not in_layer) else None

    def _share(self, index: int, rank: int, columns: Sequence[Sequence[Column]]) -> Share:
        """Lower aircraft have their shares already; of the higher, only the pads matter here."""
        layout, own = self.layout, list(columns[index])
        layer = (
            self._layer(index, columns) if layout.layered else Lane(layouts.track(layout, index))
        )
        pad, name = self.pads[index][:2], layout.names[index]
        for column in own:
            if not (layer.has(column.spot) and layer.path(pad, column.spot)):
                where = "aircraft" if layout.home is None else "zones"
                raise InputError(
                    f"{where}: {name} has no way to its pad at ({column.spot[0]:.0f}, "
                    f"{column.spot[1]:.0f}) that keeps clear of the fence, keep_out and other pads"
                )
        stations = {}
        for place in self._aloft:
            spots = self._candidates(index, rank, self.places[place])
            spot = next((s for s in spots if layer.has(s) and layer.path(pad, s)), None)
            if spot is None:
                raise InputError(self._why_not(name, place))
            level, height = self.level(index, spot), self.places[place].centre[2]
            stations[place] = (*spot, max(level, height))
            if height > level + ROUNDING:  # the ceiling keeps this layer under the place
                self._check_height(place)
                own.append(Column(spot, level, height))
        return Share(layer, tuple(own), stations)

    def _layer(self, index: int, columns: Sequence[Sequence[Column]]) -> Layer:
        layout = self.layout
        margins, up = layout.margins, layout.ups[index]
        fixed = [column.spot for column in columns[index]]
        if layout.offsets:
            east, north = layout.offsets[index]
            fixed += [(x + east, y + north) for (x, y, _), _ in self.places.values()]
        discs = []
        for other, theirs in enumerate(columns):
            gap = min(margins.apart, abs(layout.ups[other] - up)) - ROUNDING
            for count, (spot, bottom, top) in enumerate(theirs if other != index else ()):
                if bottom - gap < self.level(index, spot) < top + gap:
                    wanted = margins.berth if count < len(layout.grounds) else margins.apart
                    least = min(math.dist(spot, mine) for mine in fixed)
                    discs.append(Disc(*spot, max(margins.separation, min(wanted, least))))
        exits = tuple(_outward(stands, index, margins.berth) for stands in layout.grounds.values())
        return _layer(tuple(discs), exits if discs else (), layout.room)

    def _candidates(self, index: int, rank: int, place: Place) -> Iterator[Spot]:
        """Where it could hold, the best first: not above another, nor in its camera's view."""
        layout, (x, y, _) = self.layout, place.centre
        if layout.offsets:
            yield x + layout.offsets[index][0], y + layout.offsets[index][1]
            return
        slots = min(len(layout.ups), _SLOTS)
        ring = min(
            _RING * place.radius, layout.margins.berth / 2 / math.sin(math.pi / max(slots, 2))
        )
        best = _round(x, y, ring * (slots > 1), rank / slots)
        yield best
        spots = [_round(x, y, ring * place.radius, k / 24) for ring in _RINGS for k in range(24)]
        spots += [self.pads[index][:2], *([layout.room.enter((x, y))] if layout.room else [])]
        inside = {s for s in spots if math.dist(s, (x, y)) <= _RINGS[-1] * place.radius + ROUNDING}
        yield from sorted(inside, key=lambda spot: (round(math.dist(spot, best), 3), spot))

    def _key(self, place: str) -> str:
        return f"{'posts' if self.layout.home is None else 'zones'}.{place}"

    def _check_height(self, place: str) -> None:
        height, ceiling = self.places[place].centre[2], self.fence and self.fence.ceiling
        if ceiling is not None and height > ceiling - 2 * self.slack:
            raise InputError(
                f"{self._key(place)}: its height, {height:g} m, must be {2 * self.slack:g} m under "
                f"fence.ceiling, {ceiling:g} m"
            )

    def _why_not(self, name: str, place: str) -> str:
        room, spot = self.layout.room, self.places[place].centre[:2]
        if room and not room.allows(spot):
            return f"{self._key(place)}: {room.objection(spot)}"
        if room and not room.has(spot):
            return (
                f"{self._key(place)}: {room.objection(spot)}, and no way there from the pads keeps "
                "clear of every edge"
            )
        return (
            f"{self._key(place)}: {name} has no way to a point in it that keeps clear of the "
            "others' pads and stations, and of every edge; move it, or widen its radius"
        )


def _round(x: float, y: float, radius: float, turn: float) -> Spot:
    return x + radius * math.cos(math.tau * turn), y + radius * math.sin(math.tau * turn)


def _outward(pads: Sequence[Point], index: int, metres: float) -> Spot:
    """A spot beyond a pad, straight away from the middle of them all."""
    x, y, _ = pads[index]
    east, north = (pads[index][k] - sum(pad[k] for pad in pads) / len(pads) for k in (0, 1))
    return _round(x, y, metres, math.atan2(north, east) / math.tau)


def _distinct(points: Sequence[Point]) -> Route:
    legs = itertools.pairwise(points)
    kept = [points[0], *(b for a, b in legs if math.dist(a, b) > ROUNDING)]
    return (points[0], *kept[1:-1], points[-1])
