"""The same watch with another kit: more or fewer aircraft, packs, chargers or crews."""

import dataclasses
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

from ifdd_ros.airspace import Airspace
from ifdd_ros.settings import Settings
from ifdd_ros.settings.site import Aircraft, Pad
from ifdd_ros.settings.sources import BatterySource

_PAD_RINGS = 8


class Kit(NamedTuple):
    aircraft: int
    spares: int | None  # packs beyond those in the aircraft; None is ample
    chargers: int | None
    crews: int

    @staticmethod
    def of(settings: Settings) -> "Kit":
        ground, count = settings.ground, len(settings.aircraft)
        spares = None if ground.packs is None else ground.packs - count
        return Kit(count, spares, ground.chargers, ground.crews)

    @property
    def packs(self) -> int | None:
        return None if self.spares is None else self.spares + self.aircraft


def ranked(settings: Settings) -> list[int]:
    """The aircraft, the most useful first: those that can watch, and of those the longest aloft."""
    fleet = settings.aircraft
    return sorted(
        range(len(fleet)),
        key=lambda i: (not fleet[i].can_watch, -(fleet[i].endurance_minutes or 0)),
    )


def with_kit(settings: Settings, kit: Kit) -> Settings:
    """Fewer aircraft are the most useful ones, and more are like the most useful one."""
    ground = settings.ground
    if not ground.docks:
        ground = dataclasses.replace(
            ground, packs=kit.packs, chargers=kit.chargers, crews=kit.crews
        )
    fleet, order = settings.aircraft, ranked(settings)
    if kit.aircraft != len(fleet):
        kept = [_in_metres(settings, index) for index in sorted(order[: kit.aircraft])]
        more = itertools.islice(_copies(settings, order[0]), kit.aircraft - len(kept))
        fleet = (*kept, *more)
    return dataclasses.replace(settings, aircraft=fleet, ground=ground)


def with_endurance(settings: Settings, factor: float) -> Settings:
    fleet = tuple(
        dataclasses.replace(one, endurance_minutes=factor * (one.endurance_minutes or 0.0))
        for one in settings.aircraft
    )
    return dataclasses.replace(settings, aircraft=fleet)


def _in_metres(settings: Settings, index: int) -> Aircraft:
    """With its degrees too, so that the frame stays put whichever pads are left."""
    one, places = settings.aircraft[index], settings.places()
    if one.pad is None:
        return one
    at = places.pads[index]
    pad = Pad(at, *places.datum.to_geodetic(*at[:2])) if places.datum else Pad(at)
    return dataclasses.replace(one, pad=pad)


def _copies(settings: Settings, index: int) -> Iterator[Aircraft]:
    model, taken = settings.aircraft[index], {one.name for one in settings.aircraft}
    names = (name for n in itertools.count(1) if (name := f"extra{n}") not in taken)
    pads = _free_pads(settings, index) if model.pad else itertools.repeat(None)
    keys = "endurance_minutes", "cruise_speed", "climb_speed", "max_airspeed", "can_watch"
    battery = BatterySource(reserve=model.sources().battery.reserve)
    for name, pad in zip(names, pads, strict=False):
        yield Aircraft(name, pad=pad, battery=battery, **{key: getattr(model, key) for key in keys})


def _free_pads(settings: Settings, index: int) -> Iterator[Pad]:
    """On a grid round that aircraft's pad, the nearest to the landing ground's middle first."""
    air = Airspace.of(settings)
    (east, north, up), pitch = air.pads[index], 2 * air.separation
    middle = [sum(pad[axis] for pad in air.pads) / len(air.pads) for axis in range(2)]
    steps = range(-_PAD_RINGS, _PAD_RINGS + 1)
    spots = [(east + pitch * x, north + pitch * y) for x in steps for y in steps]
    for spot in sorted(spots, key=lambda spot: math.dist(spot, middle)):
        clear = all(math.dist(spot, pad[:2]) > 0.99 * pitch for pad in air.pads)
        if clear and air.allows((*spot, up)):
            yield Pad((*spot, up))
