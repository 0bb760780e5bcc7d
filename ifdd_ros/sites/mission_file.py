"""A sketch to the text of a watch's mission file."""

import itertools
import json
import math
import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ifdd_ros import settings
from ifdd_ros.airspace import Airspace
from ifdd_ros.errors import InputError
from ifdd_ros.settings import document
from ifdd_ros.settings.geodesy import Datum
from ifdd_ros.settings.mission import MAX_UAVS
from ifdd_ros.settings.schema import canonical
from ifdd_ros.settings.watch import MAX_POSTS, SEPARATION
from ifdd_ros.sites import areas
from ifdd_ros.sites.areas import Areas
from ifdd_ros.sites.sketch import FAR, Degrees, Mark, Sketch, metres

AIRCRAFT = 3
HEIGHT = 50.0  # metres, where a file gives none
CEILING = 120.0  # the limit in most countries
_CLEAR = 20.0  # a point on a map that is less than this above home is taken to be on the ground
_PAD_GAP = 2 * SEPARATION
_KIT = (
    "aircraft: set each one's endurance_minutes and cruise_speed, and its stack and connection",
    "ground: set how many packs and chargers you have; until then they count as ample",
)


class Draft(NamedTuple):
    text: str
    posts: list[str]
    aircraft: int
    areas: Areas
    to_do: list[str]
    problem: str | None  # why it cannot be flown as it is


def compose(sketch: Sketch, aircraft: int | None = None, home: Degrees | None = None) -> Draft:
    """Where a guess is needed, it takes the first that gives a site that can be flown."""
    areas.add_watched(sketch)
    if not (marks := sketch.posts or sketch.lines):
        raise InputError("it holds no waypoint, point or area to watch")
    sea = next((p.height for p in sketch.pads if p.above in ("sea", "map") and p.height), None)
    pads = [home] if home else [pad.at for pad in _apart(sketch.pads, SEPARATION, MAX_UAVS)]
    posts = _posts(marks, pads[0] if pads else None, sea, sketch)
    bounds = areas.settle(sketch, pads[0] if pads else None, [post.at for post in posts])
    if bounds.ceiling is None and max(post.height or 0.0 for post in posts) <= CEILING - 3:
        bounds = bounds._replace(ceiling=CEILING)
        sketch.note(
            f"fence.ceiling: {CEILING:g} m is assumed; set the limit that holds where you fly"
        )
    elif bounds.ceiling is None:
        sketch.note("fence.ceiling: there is none, as the posts are high; set the limit that holds")
    count = aircraft or (len(pads) if len(pads) > 1 else AIRCRAFT)
    if not pads:
        sketch.note("aircraft[].pad: the file has no home, so THE PADS ARE A GUESS; or give --home")
    elif len(pads) < count:
        sketch.note(
            f"aircraft[].pad: a row {_PAD_GAP:g} m apart at home; mark them, or correct them"
        )
    tries = _rows_of_pads(pads, count, posts[0].at)
    first = next(tries)
    fit = (row for row in itertools.chain([first], tries) if _has_room(row, bounds))
    row = next(fit, first)
    while (problem := _problem(_text(posts, row, bounds, ()))) and len(posts) > 1:
        left = [post for post in posts if not re.match(rf"posts\.{post.name}[:.]", problem)]
        if len(left) == len(posts):
            break
        sketch.note(f"{problem}; it was left out")
        posts = left
    to_do = [*([problem] if problem else []), *sketch.notes, *_KIT]
    names = [post.name for post in posts]
    return Draft(_text(posts, row, bounds, to_do), names, count, bounds, to_do, problem)


def _apart(marks: Sequence[Mark], least: float, most: int) -> list[Mark]:
    """The first few, without any that repeats an earlier one."""
    kept: list[Mark] = []
    for mark in marks:
        if all(metres(mark.at, other.at) >= least for other in kept):
            kept.append(mark)
            if len(kept) == most:
                break
    return kept


def _posts(
    marks: Sequence[Mark], home: Degrees | None, sea: float | None, sketch: Sketch
) -> list[Mark]:
    """With names that a mission file takes, and heights above the pads."""
    near = [mark for mark in marks if metres(home or marks[0].at, mark.at) <= FAR]
    if not near:
        raise InputError(f"every point is over {FAR / 1000:g} km from home; give --home")
    if len(near) < len(marks):
        sketch.note(f"posts: points over {FAR / 1000:g} km away were left out")
    marks = near
    away = [mark for mark in marks if mark.waits or not home or metres(mark.at, home) > _PAD_GAP]
    if away and len(away) < len(marks):
        sketch.note("posts: waypoints over home were left out")
    kept = _apart(sorted(away or marks, key=lambda mark: not mark.waits), 1.0, MAX_POSTS + 1)
    if len(kept) > MAX_POSTS:
        sketch.note(
            f"posts: a watch has {MAX_POSTS} at most, so only the first of {len(marks)} were kept"
        )
    if len(kept) > 1:
        sketch.note("posts: each needs an aircraft on it all the time; delete those that do not")
    posts: list[Mark] = []
    for mark in kept[:MAX_POSTS]:
        stem = _name(mark.name) or "post"
        names = (stem if n == 1 else f"{stem}{n}" for n in itertools.count(1))
        name = next(n for n in names if all(canonical(n) != canonical(p.name) for p in posts))
        posts.append(mark._replace(name=name, height=_height(mark, sea, sketch)))
    return posts


def _name(text: str) -> str:
    composed = unicodedata.normalize("NFC", text[:200])
    return " ".join(re.sub(r"[^\w-]", " ", composed).split()).lstrip("- ")[:60].strip()


def _height(mark: Mark, sea: float | None, sketch: Sketch) -> float:
    """`sea` is how high home is above it, if that is known."""
    height = mark.height or None
    if height and mark.above == "ground":
        sketch.note(
            "posts: heights were above the terrain, and are now above the pads; add any rise"
        )
    elif height and mark.above != "home" and sea is not None:
        height -= sea
        if mark.above == "map" and height < _CLEAR:
            height = max(height, 0.0) + HEIGHT
            sketch.note(f"posts: points on the ground are watched from {HEIGHT:g} m above it")
    elif height and mark.above != "home":
        sketch.note("posts: heights were above sea level, and home's is not known; check each")
        height = height if _CLEAR <= height <= CEILING else None
    if height is None or height <= 0:
        sketch.note(
            f"posts: {HEIGHT:g} m above the pads is assumed where no usable height was given"
        )
        return HEIGHT
    return height


def _rows_of_pads(known: Sequence[Degrees], count: int, post: Degrees) -> Iterator[list[Degrees]]:
    """The known pads and the rest in a row, best across the way to the post. Then other rows."""
    if known:
        homes = [known[0]]
    else:
        around = itertools.product((100, 50, 25, 0), range(8))
        angles = ((away, turn * math.tau / 8) for away, turn in around)
        homes = [Datum(*post).to_geodetic(m * math.sin(a), -m * math.cos(a)) for m, a in angles]
    for home, turn, both_ways in itertools.product(homes, range(8 if known else 1), (True, False)):
        datum = Datum(*home)
        east, north = datum.to_site(*post)
        angle = math.atan2(north, east) + math.pi / 2 + turn * math.tau / 8
        pads = list(known[:count] or [home])
        for k in itertools.count(1):
            if len(pads) == count:
                break
            aside = _PAD_GAP * ((k + 1) // 2 * (-1) ** k if both_ways else k)
            pad = datum.to_geodetic(aside * math.cos(angle), aside * math.sin(angle))
            pads += [pad] if all(metres(pad, other) > 0.9 * _PAD_GAP for other in pads) else []
        yield pads


def _has_room(pads: Sequence[Degrees], bounds: Areas) -> bool:
    over_home = Mark("home", pads[0], HEIGHT)
    problem = _problem(_text([over_home], pads, bounds._replace(ceiling=None), ()))
    return not (problem or "").startswith("aircraft")


def _problem(text: str) -> str | None:
    try:
        Airspace.of(settings.from_dict(document.parse(text)))
    except InputError as error:
        return str(error)
    return None


def _at(at: Degrees) -> str:
    return f"latitude: {at[0]:.8f}, longitude: {at[1]:.8f}"


def _quoted(name: str) -> str:
    plain = re.fullmatch(r"[A-Za-z]\w*", name) and name.lower() != "null"
    return name if plain else json.dumps(name, ensure_ascii=False)


def _text(
    posts: Sequence[Mark], pads: Sequence[Degrees], bounds: Areas, to_do: Sequence[str]
) -> str:
    lines = ["# Left to fill in:"]
    for entry in to_do:
        lines += textwrap.wrap(entry, 100, initial_indent="# - ", subsequent_indent="#   ")
    lines += ["mission: {name: watch, hours: 8}", "posts:  # heights are metres above the pads"]
    for post in posts:
        extras = "".join(
            f", {key}: {_quoted(_name(value)) if key == 'via' else format(value, 'g')}"
            for key, value in post.extras.items()
        )
        lines.append(
            f"  {_quoted(post.name)}: {{{_at(post.at)}, height: {post.height:.5g}{extras}}}"
        )
    lines += [
        "ground:",
        "  # packs: 10          # with those in the aircraft",
        "  # chargers: 4",
        "  charge_minutes: 60",
        "  turnaround_minutes: 3",
        "aircraft:",
    ]
    for index, pad in enumerate(pads, 1):
        lines += [
            f"  - name: uav{index}",
            f"    pad: {{{_at(pad)}}}",
            "    endurance_minutes: 25" + "  # from a full pack to the reserve" * (index == 1),
            "    cruise_speed: 8" + "        # m/s" * (index == 1),
            "    # stack: mavlink",
            f"    # connection: udpin:127.0.0.1:{14540 + 10 * index}",
        ]
    if bounds.fence or bounds.ceiling is not None:
        lines.append("fence:")
        lines += [f"  ceiling: {bounds.ceiling:g}"] if bounds.ceiling is not None else []
        lines += ["  polygon:"] * bool(bounds.fence)
        lines += (f"    - {{{_at(corner)}}}" for corner in bounds.fence)
    lines += ["keep_out:"] * bool(bounds.keep_out)
    for area in bounds.keep_out:
        lines += ["  - polygon:", *(f"      - {{{_at(corner)}}}" for corner in area)]
    return "\n".join(lines) + "\n"
