"""What a mission file fixes for a whole flight: pads, lanes, layers and the fence."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ifdd_ros.airspace.fence import Fence, Room
from ifdd_ros.airspace.floor import Floor
from ifdd_ros.airspace.geometry import ROUNDING, Flags, Floats, Place, Spot, nearest_on_legs
from ifdd_ros.errors import InputError
from ifdd_ros.settings import Settings, watch
from ifdd_ros.settings.geodesy import Datum, Point
from ifdd_ros.settings.onboard import OnboardSettings
from ifdd_ros.settings.schema import nearest
from ifdd_ros.settings.site import lay_out, require_site

Grounds = dict[str | None, tuple[Point, ...]]
TRANSIT_HEIGHT = 30.0  # metres over the pads
_SLACK = 1.5  # metres
_STEEPEST = 0.3
_SLOPED = 1.2  # separations between layers that leave room for that slope, and the tolerance
_TOLERANCE = 0.04  # of the separation
_ONE_GROUND = 100.0  # metres from their middle, within which pads share a dip
_USABLE = 0.7  # of a zone's radius; the rest is for drift
_WIDEST = 15.0  # metres between lanes, however large the zones


class Margins(NamedTuple):
    separation: float

    @property
    def slack(self) -> float:
        """How far each aircraft may stray from its route."""
        return min(_SLACK, self.separation / 2)

    @property
    def apart(self) -> float:
        """Between two routes."""
        return self.separation + 2 * self.slack

    @property
    def berth(self) -> float:
        """Round a column or from an edge, where one of the two is turning."""
        return self.apart + self.slack


class Layout(NamedTuple):
    names: tuple[str, ...]
    speeds: tuple[tuple[float, float], ...]  # each one's cruise and climb
    margins: Margins
    places: dict[str, Place]
    home: str | None  # the zone of the home pads; None on a watch
    grounds: Grounds  # where each aircraft stands, at home or in a zone
    aloft: tuple[str, ...]  # the places that are held in the air
    ups: tuple[float, ...]  # each layer's height above the floor
    offsets: tuple[Spot, ...] | None  # of each station from a place's centre, if they are fixed
    floor: Floor
    fence: Fence | None
    room: Room | None
    datum: Datum | None

    @property
    def layered(self) -> bool:
        """Whether height alone keeps all of them apart."""
        return _least_gap(self.ups) >= self.margins.separation - ROUNDING


def of_watch(settings: Settings) -> Layout:
    onboard, located = settings.onboard, settings.places()
    names, pads = tuple(one.name for one in settings.aircraft), located.pads
    margins = Margins(onboard.separation or watch.SEPARATION)
    places = {name: Place(at, settings.posts[name].radius) for name, at in located.posts.items()}
    middle = sum(pad[0] for pad in pads) / len(pads), sum(pad[1] for pad in pads) / len(pads)
    outs = [math.dist(pad[:2], middle) for pad in pads]
    if lanes := _written_lanes(onboard, names, min(place.radius for place in places.values())):
        ups, offsets = tuple(lane[2] for lane in lanes), tuple(lane[:2] for lane in lanes)
    else:  # the outermost flies lowest, so the columns that it must avoid all lie to one side
        order = sorted(range(len(pads)), key=lambda index: -round(outs[index], 3))
        spacing = margins.apart if onboard.layer_spacing is None else onboard.layer_spacing
        ups, offsets = tuple(spacing * order.index(i) for i in range(len(pads))), None
    if _least_gap(ups) < margins.separation - ROUNDING:
        raise InputError(
            f"onboard.{'lanes' if lanes else 'layer_spacing'}: puts layers {_least_gap(ups):g} m "
            f"apart, and on a watch they must be onboard.separation apart, {margins.separation:g} m"
        )
    ground = max(pad[2] for pad in pads)
    heights = (place.centre[2] - ground for place in places.values())
    usual = min([TRANSIT_HEIGHT, *(height for height in heights if height >= margins.separation)])
    bottom = ground + (onboard.transit_height or usual)
    fence = Fence.of(settings, located.datum)
    cap = _cap(fence, bottom, ups, margins)
    # A post that follows a topic may go anywhere, and the layers are not to move with it.
    bottom = max([bottom, *(places[n].centre[2] for n, p in settings.posts.items() if p.follow)])
    spreads = [(middle, max(outs))] if max(outs) <= _ONE_GROUND else [(p[:2], 0.0) for p in pads]
    dips = [Place((*at, bottom), spread + margins.berth) for at, spread in spreads]
    speeds = tuple((able.cruise, able.climb) for able in settings.performances())
    slope = min(climb / cruise for cruise, climb in speeds)
    floor = _floor(dips, list(places.values()), slope, cap, ups, margins)
    room = _room(fence, {f"aircraft[{i}].pad": pad[:2] for i, pad in enumerate(pads)}, margins)
    grounds: Grounds = {None: pads}
    return Layout(
        *(names, speeds, margins, places, None, grounds, tuple(places), ups, offsets),
        *(floor, fence, room, located.datum),
    )


def of_zones(settings: Settings) -> Layout:
    """PST and Rescue. Each aircraft has the same offset in every zone."""
    onboard, zones = settings.onboard, settings.mission.zone_names
    require_site(settings.zones, settings.aircraft, zones, settings.mission.uavs)
    names = tuple(one.name for one in settings.aircraft)
    margins = Margins(onboard.separation or max(a.preset().separation for a in settings.aircraft))
    centres, datum = lay_out(settings.zones)
    places = {name: Place(centres[name], settings.zones[name].radius) for name in zones}
    perches = settings.mission.name == "rescue"
    down, aloft = (zones[:1], zones[1:]) if perches else (zones[:2], zones[2:])
    ground = max(centres[name][2] for name in down)
    lowest, name = min((centres[name][2], name) for name in aloft)
    if lowest <= ground:
        raise InputError(f"zones.{name}: its height must be above that of the pads")
    radius = min(place.radius for place in places.values())
    lanes = _written_lanes(onboard, names, radius) or _row_of_lanes(settings, places, margins)
    _check_pads(lanes, names, margins.separation, bool(onboard.lanes))
    ups, offsets = tuple(lane[2] for lane in lanes), tuple(lane[:2] for lane in lanes)
    grounds: Grounds = {}
    for name in zones if perches else down:
        x, y, z = centres[name]
        grounds[name] = tuple((x + e, y + n, z if name in down else ground) for e, n in offsets)
    bottom = ground + onboard.transit_height if onboard.transit_height else lowest
    fence = Fence.of(settings, datum)
    cap = _cap(fence, min(bottom, ground + TRANSIT_HEIGHT), ups, margins)
    dips = [Place((*centres[name][:2], bottom), places[name].radius) for name in down]
    cruise = settings.control.cruise_speed
    speeds, slope = ((cruise, onboard.climb(cruise)),) * len(names), onboard.climb(cruise) / cruise
    floor = _floor(dips, [places[name] for name in aloft], slope, cap, ups, margins)
    pads = {
        f"zones.{zone}: the pad of {name}": pad[:2]
        for zone in down
        for name, pad in zip(names, grounds[zone], strict=True)
    }
    layout = Layout(
        *(names, speeds, margins, places, down[-1], grounds, aloft, ups, offsets),
        *(floor, fence, _room(fence, pads, margins), datum),
    )
    if not layout.layered:
        _check_side_by_side(layout, settings)
    return layout


def _least_gap(ups: Sequence[float]) -> float:
    return min((b - a for a, b in itertools.pairwise(sorted(ups))), default=math.inf)


def _cap(fence: Fence | None, bottom: float, ups: Sequence[float], margins: Margins) -> float:
    """How high the floor may be, with every layer under the ceiling."""
    if fence is None or fence.ceiling is None:
        return math.inf
    stack = max(ups) + 2 * margins.slack
    if fence.ceiling < bottom + stack:
        raise InputError(
            f"fence.ceiling: {fence.ceiling:g} m is too low: {len(ups)} aircraft, each in its own "
            f"layer from {bottom:g} m up, need {bottom + stack:g} m; or lower "
            "onboard.transit_height or onboard.layer_spacing"
        )
    return fence.ceiling - stack


def _floor(
    grounds: Sequence[Place],
    aloft: Sequence[Place],
    slope: float,
    cap: float,
    ups: Sequence[float],
    margins: Margins,
) -> Floor:
    """As high as the highest place, but for the ways down to the pads and to lower places."""
    bottom = grounds[0].centre[2]
    top = max(bottom, *(place.centre[2] for place in aloft))
    lower = (Place((*centre[:2], max(bottom, centre[2])), radius) for centre, radius in aloft)
    dips = tuple(dip for dip in (*grounds, *lower) if dip.centre[2] < min(top, cap))
    tolerance = _TOLERANCE * margins.separation
    if _least_gap(ups) < _SLOPED * margins.separation:
        return Floor(top, (), (), 0.0, cap, tolerance)
    return Floor(top, dips, (), min(slope, _STEEPEST), cap, tolerance).raised_to(aloft)


def _room(fence: Fence | None, pads: dict[str, Spot], margins: Margins) -> Room | None:
    if fence and (fence.outline or fence.keep_out):
        return Room(fence, pads, 2 * margins.slack, margins.berth)
    return None


def _written_lanes(onboard: OnboardSettings, names: Sequence[str], radius: float) -> list[Point]:
    for name, (east, north, up) in onboard.lanes.items():
        if name not in names:
            raise InputError(f"onboard.lanes.{name}: no such aircraft; {nearest(name, names)}")
        if math.hypot(east, north) >= radius or up < 0:
            raise InputError(
                f"onboard.lanes.{name}: must lie within the smallest radius, {radius:g} m, and "
                "not below the zones or posts"
            )
    if onboard.lanes and (missing := [name for name in names if name not in onboard.lanes]):
        raise InputError(f"onboard.lanes: missing {', '.join(missing)}; give all or none")
    return [onboard.lanes[name] for name in names if onboard.lanes]


def _row_of_lanes(settings: Settings, places: Mapping[str, Place], margins: Margins) -> list[Point]:
    """Side by side, as nearly across every leg as a row can be, and each above the last."""
    onboard, count = settings.onboard, len(settings.aircraft)
    centres = [place.centre for place in places.values()]
    ends = [(centres[start], centres[end]) for start, end in settings.mission.legs]
    bearings = [math.atan2(b[1] - a[1], b[0] - a[0]) for a, b in ends]
    across = max(
        (math.radians(degrees) for degrees in range(180)),
        key=lambda angle: min(abs(math.sin(angle - bearing)) for bearing in bearings),
    )
    gaps, radius = max(1, count - 1), min(place.radius for place in places.values())
    width = min(max(_WIDEST, onboard.separation or 0), 2 * _USABLE * radius / gaps)
    layer = onboard.layer_spacing
    if layer is None:  # tighter where the layers would double the flying height
        heights = [centre[2] for centre in centres]
        tight = margins.separation + margins.slack
        layer = min(margins.apart, max(tight, (max(heights) - min(heights)) / max(gaps, 4)))
    asides = ((index - (count - 1) / 2) * width for index in range(count))
    return [
        (aside * math.cos(across), aside * math.sin(across), index * layer)
        for index, aside in enumerate(asides)
    ]


def _check_pads(lanes: Sequence[Point], names: Sequence[str], least: float, written: bool) -> None:
    for (a, first), (b, second) in itertools.combinations(zip(lanes, names, strict=True), 2):
        if (apart := math.dist(a[:2], b[:2])) < least - ROUNDING:
            radius = math.ceil(least * (len(names) - 1) / (2 * _USABLE) * 10) / 10
            raise InputError(
                f"onboard.separation: the pads of {first} and {second} are {apart:.2g} m apart, "
                f"under {least:g} m; "
                + (
                    "move them in onboard.lanes"
                    if written
                    else f"every zone needs a radius of {radius:g} m"
                )
            )


def track(layout: Layout, index: int) -> tuple[Spot, ...]:
    """An aircraft's lane from the first zone to the last."""
    assert layout.offsets, "only zones have lanes to keep to"
    east, north = layout.offsets[index]
    return tuple((x + east, y + north) for (x, y, _), _ in layout.places.values())


def _check_side_by_side(layout: Layout, settings: Settings) -> None:
    """Layers that are too close leave only the lanes, which must then never cross or pinch."""
    key = "onboard.lanes" if settings.onboard.lanes else "onboard.layer_spacing"
    least = layout.margins.separation
    cure = f"put their heights onboard.separation apart, {least:g} m"
    if any(abs(a - b) != 1 for a, b in settings.mission.legs):
        raise InputError(f"{key}: lanes cross where the legs branch; {cure}")
    tracks = [np.array(track(layout, index)) for index in range(len(layout.names))]
    for i, j in itertools.permutations(range(len(tracks)), 2):
        if layout.ups[i] > layout.ups[j]:
            continue
        low, high = tracks[i], tracks[j]
        corners = nearest_on_legs(high[:, None], low[:-1], low[1:])[0].min(-1)
        aside = min(corners.min(), nearest_on_legs(low[:, None], high[:-1], high[1:])[0].min())
        crossing = (_straddles(low, high) & _straddles(high, low).T).any()
        apart = math.hypot(0.0 if crossing else aside, layout.ups[j] - layout.ups[i])
        apart = min(apart, *corners[: len(layout.grounds)])  # the higher one's columns
        if apart < least - ROUNDING:
            raise InputError(
                f"{key}: lets {layout.names[i]} and {layout.names[j]} come within {apart:.2g} m "
                f"of each other; {cure}"
            )
    for name, lane in zip(layout.names, tracks, strict=True):
        if layout.room and not all(map(layout.room.sees, lane[:-1].tolist(), lane[1:].tolist())):
            raise InputError(f"{key}: {name} must leave its lane to go round an edge; {cure}")


def _straddles(legs: Floats, others: Floats) -> Flags:
    """For each leg and each of the others, whether the other's ends lie either side of its line."""
    along, offsets = np.diff(legs, axis=0)[:, None], others - legs[:-1, None]
    sides = along[..., 0] * offsets[..., 1] - along[..., 1] * offsets[..., 0]
    return np.asarray(sides[:, :-1] * sides[:, 1:] < 0)
