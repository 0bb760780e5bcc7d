"""What other tools' files say about a site, in degrees, before it is made a mission."""

import contextlib
import json
import math
import reprlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ifdd_ros.errors import InputError
from ifdd_ros.settings.geodesy import Datum

MAX_BYTES = 8 * 2**20
MAX_SHAPES = 5000  # points and polygons
FAR = 30_000.0  # metres from home, beyond which no aircraft goes
Degrees = tuple[float, float]  # latitude and longitude
Role = Literal["fence", "keep_out", "watched"]
# What a height counts from. A map's "sea" may be that of the ground and not of an aircraft.
Base = Literal["home", "ground", "sea", "map"]
_CIRCLE_SIDES = 24


class Mark(NamedTuple):
    name: str
    at: Degrees
    height: float | None = None
    above: Base = "home"
    waits: bool = False  # it was a loiter, and not just on the way
    extras: Mapping[str, Any] = {}  # radius, worth and via


class Shape(NamedTuple):
    name: str
    rings: list[list[Degrees]]  # the outline, then its holes
    role: Role | None  # None where the file does not say
    height: float | None = None  # a fence's ceiling, or the height to watch it from
    above: Base = "home"


@dataclass
class Sketch:
    pads: list[Mark] = field(default_factory=list)  # the first is home
    posts: list[Mark] = field(default_factory=list)
    shapes: list[Shape] = field(default_factory=list)
    lines: list[Mark] = field(default_factory=list)  # points of paths, for want of any other post
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def check_size(self) -> None:
        if len(self.pads) + len(self.posts) + len(self.shapes) > MAX_SHAPES:
            raise InputError(f"more than the limit of {MAX_SHAPES:,} points and polygons")


def number(value: Any) -> float:
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, bool) and math.isfinite(found := float(value)):
            return found
    raise InputError(f"{reprlib.repr(value)} is not a number")


def degrees(latitude: Any, longitude: Any) -> Degrees:
    north, east = number(latitude), number(longitude)
    if abs(north) > 85 or abs(east) > 180:
        raise InputError(
            f"latitude {north:.10g} and longitude {east:.10g} are not within 85 and 180 degrees; "
            + ("are they swapped?" if abs(north) <= 180 >= abs(east) else "save it in WGS 84")
        )
    return north, east


def metres(a: Degrees, b: Degrees) -> float:
    """Infinite where they are so far apart that a flat map would not do."""
    near = abs(a[0] - b[0]) < 2 and abs(math.remainder(a[1] - b[1], 360)) < 20
    return math.hypot(*Datum(*a).to_site(*b)) if near else math.inf


def circle(centre: Degrees, radius: float, role: Role) -> Shape:
    """A polygon that errs on the safe side: inside a fence, and round a keep-out area."""
    if not 0 < radius <= 1e5:
        raise InputError(f"a radius of {radius:g} m is not above 0 and within 100 km")
    if role == "keep_out":
        radius /= math.cos(math.pi / _CIRCLE_SIDES)
    datum, angles = Datum(*centre), (math.tau * k / _CIRCLE_SIDES for k in range(_CIRCLE_SIDES))
    ring = [datum.to_geodetic(radius * math.cos(a), radius * math.sin(a)) for a in angles]
    return Shape("", [ring], role)


@contextlib.contextmanager
def reading(where: str) -> Iterator[None]:
    """Names the part of a file whose structure is not what its format lays down."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from error
    except KeyError as error:
        raise InputError(f"{where}: {error} is missing") from error
    except (TypeError, ValueError, IndexError, AttributeError) as error:
        raise InputError(f"{where}: is damaged: a value is missing or of the wrong kind") from error


def from_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: damaged or cut short: {error.msg}") from error
    except RecursionError:
        raise InputError("nested too deeply") from None
    except ValueError as error:
        raise InputError("holds a number with thousands of digits") from error
