"""The `fence` and `keep_out` sections."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from ifdd_ros.errors import InputError
from ifdd_ros.settings.geodesy import Datum
from ifdd_ros.settings.schema import limits
from ifdd_ros.settings.site import MAX_METRES

MAX_CORNERS = 1000  # of the fence and all keep-out areas together
_METRES = limits(-MAX_METRES, MAX_METRES)
_DEGREES_ACROSS = 0.2  # a polygon smaller than this in "metres" was written in degrees


@dataclass(frozen=True)
class Corner:
    """Metres east and north, or a latitude and longitude. A bare list is its position."""

    SHORTHAND: ClassVar[str] = "position"
    position: tuple[float, float] | None = field(default=None, metadata=_METRES)
    latitude: float | None = field(default=None, metadata=limits(-85, 85))
    longitude: float | None = field(default=None, metadata=limits(-180, 180))

    def __post_init__(self) -> None:
        if (self.latitude is None) != (self.longitude is None):
            raise InputError("latitude: goes together with longitude")
        if (self.position is None) == (self.latitude is None):
            raise InputError("position: give [east, north], or else latitude and longitude")


@dataclass(frozen=True)
class Area:
    """A polygon on the map, at every height. A bare list is its corners."""

    SHORTHAND: ClassVar[str] = "polygon"
    polygon: tuple[Corner, ...]

    def __post_init__(self) -> None:
        if len(set(self.polygon)) < 3:
            raise InputError("polygon: needs at least 3 different corners")
        written = [corner.position for corner in self.polygon if corner.position]
        if len(written) == len(self.polygon) and all(
            max(axis) - min(axis) < _DEGREES_ACROSS for axis in zip(*written, strict=True)
        ):
            raise InputError(
                f"polygon: is under {_DEGREES_ACROSS} m across; a bare corner is [east, north] in "
                "metres, and degrees are written {latitude: 47.39, longitude: 8.54}"
            )

    def locate(self, datum: Datum | None, key: str) -> tuple[tuple[float, float], ...]:
        """Its corners in the site frame."""
        corners = []
        for corner in self.polygon:
            if corner.position:
                corners.append(corner.position)
            elif datum and corner.latitude is not None and corner.longitude is not None:
                corners.append(datum.to_site(corner.latitude, corner.longitude))
            else:
                raise InputError(
                    f"{key}.polygon: is in degrees, and the site is in metres: give one pad, post "
                    "or zone a latitude and longitude too, to tie them together"
                )
        return tuple(corners)


@dataclass(frozen=True)
class FenceSettings(Area):
    polygon: tuple[Corner, ...] = ()
    ceiling: float | None = field(default=None, metadata=_METRES)  # a height in the site frame

    def __post_init__(self) -> None:
        if self.polygon:
            super().__post_init__()


def check_corners(areas: Sequence[Area]) -> None:
    if (count := sum(len(area.polygon) for area in areas)) > MAX_CORNERS:
        raise InputError(
            f"keep_out: with the fence it has {count:,} corners, over the limit of {MAX_CORNERS:,}"
        )
