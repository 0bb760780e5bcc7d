"""What a day's sorties show of the aircraft, the crew and the wind, beside the mission file."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

from ifdd_ros.fleet.speeds import Speeds
from ifdd_ros.logs.chronicle import Chronicle
from ifdd_ros.logs.sorties import Sortie
from ifdd_ros.logs.wording import counted
from ifdd_ros.policy.watch_measures import Measured
from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.settings.watch import Performance

_LEAST_USED = 0.1  # Of a pack: most gauges tell only whole percents.
_LEAST_STRIDES = 2
_SECTORS = 12  # Of the compass, in each of which a speed is taken.
_SAME_SPEED = 0.94  # A heading this fast, beside the fastest, had no wind in its way.
_WORTH_AN_EDIT = 0.03
_WIND_WORTH_AN_EDIT = 1.0  # m/s


class Measure(NamedTuple):
    key: str  # In the mission file, as --set takes it.
    what: str
    unit: str
    planned: float | None
    measured: float
    basis: str
    edit: bool = True  # The mission file should be changed to it.

    @property
    def override(self) -> str:
        return f"{self.key}={self.measured:g}"


class _Leg(NamedTuple):
    track: tuple[float, float]
    speed: float
    strides: list[float]


def measure(chronicle: Chronicle, sleeps: bool) -> list[Measure]:
    """`sleeps` says that the logs stop on the ground, so that a swap's end is not in them."""
    settings = chronicle.settings
    found: list[Measure] = []
    legs = []
    for index, able in enumerate(settings.performances()):
        one, flown = settings.aircraft[index], chronicle.aircraft[index]
        legs.append(own := _legs(flown.strides, able))
        rows = [*_endurance(flown.found, able), *_cruise(own, able), *_climb(flown.strides, able)]
        cruise = next((row.measured for row in rows if row.key == "cruise_speed"), able.cruise)
        if one.max_airspeed and cruise > one.max_airspeed:
            rows += [Measure("max_airspeed", "airspeed", "m/s", able.airspeed, cruise, "at least")]
        found += [
            row._replace(key=f"aircraft.{index}.{row.key}", what=f"{one.name} {row.what}")
            for row in rows
        ]
    still = settings.overridden(["wind.speed=null", *(row.override for row in found)])
    found += _turnaround(chronicle, sleeps)
    return [*found, *_wind(legs, settings, still), *_failures(chronicle)]


def _compared(key: str, what: str, unit: str, planned: float, value: float, basis: str) -> Measure:
    edit = abs(value - planned) > _WORTH_AN_EDIT * planned
    return Measure(key, what, unit, planned, float(f"{value:.3g}"), basis, edit)


def _endurance(sorties: Sequence[Sortie], able: Performance) -> Iterator[Measure]:
    spent = [
        (sortie.end - sortie.start, sortie.charge_at_launch - sortie.charge_at_end)
        for sortie in sorties
        if sortie.charge_at_launch is not None and sortie.charge_at_end is not None
    ]
    spent = [(seconds, used) for seconds, used in spent if used > 0]  # A gauge may be stuck.
    if (used := sum(used for _, used in spent)) >= _LEAST_USED:
        minutes = sum(seconds for seconds, _ in spent) / used * (1 - able.reserve) / 60
        basis = counted(len(spent), "sortie")
        yield _compared(
            "endurance_minutes", "endurance", "min", able.endurance / 60, minutes, basis
        )


def _legs(strides: Sequence[Point], able: Performance) -> list[_Leg]:
    """Its speed on each heading. A steep stride was held back by the climb, and is left out."""
    sectors: dict[int, list[Point]] = defaultdict(list)
    for east, north, up in strides:
        if math.hypot(east, north) > max(able.cruise / 4, 4 * abs(up)):
            sector = round(math.atan2(north, east) / math.tau * _SECTORS) % _SECTORS
            sectors[sector].append((east, north, math.hypot(east, north)))
    legs = []
    for found in sectors.values():
        if len(found) >= max(_LEAST_STRIDES, 0.03 * sum(map(len, sectors.values()))):
            easts, norths, speeds = zip(*found, strict=True)
            legs.append(_Leg((sum(easts), sum(norths)), median(speeds), list(speeds)))
    return legs


def _cruise(legs: Sequence[_Leg], able: Performance) -> Iterator[Measure]:
    if legs:
        fastest = max(leg.speed for leg in legs)
        speeds = [s for leg in legs if leg.speed >= _SAME_SPEED * fastest for s in leg.strides]
        basis = "steady legs, over the ground"
        yield _compared("cruise_speed", "cruise speed", "m/s", able.cruise, median(speeds), basis)


def _climb(strides: Sequence[Point], able: Performance) -> Iterator[Measure]:
    rates = [up for east, north, up in strides if up > max(2 * math.hypot(east, north), 0.2)]
    if len(rates) >= _LEAST_STRIDES:
        basis = "steady climbs"
        yield _compared("climb_speed", "climb speed", "m/s", able.climb, median(rates), basis)


def _turnaround(chronicle: Chronicle, sleeps: bool) -> list[Measure]:
    """The quickest: a longer one may have waited for a pack or for the crew."""
    ground = chronicle.settings.ground
    swaps = [sortie.ready - sortie.end for sortie in chronicle.sorties if sortie.ready]
    if not swaps or ground.docks:
        return []
    basis = f"the quickest of {counted(len(swaps), 'swap')}"
    planned, minutes = ground.turnaround_minutes, min(swaps) / 60
    row = _compared("ground.turnaround_minutes", "turnaround", "min", planned, minutes, basis)
    if sleeps:
        basis = f"at most: {basis}, up to the next launch"
        return [row._replace(basis=basis, edit=row.edit and minutes < planned)]
    return [row]


def _wind(legs: Sequence[Sequence[_Leg]], settings: Settings, flown: Settings) -> list[Measure]:
    """As the server would explain the slow legs. A wind that slowed nobody cannot be seen."""
    pairs = list(zip(legs, flown.performances(), strict=True))
    if all(leg.speed >= _SAME_SPEED * able.cruise for own, able in pairs for leg in own):
        return []
    speeds, planned = Speeds(flown), settings.wind
    for index, own in enumerate(legs):
        for leg in own:
            speeds.measure(index, leg.track, leg.speed, 0.0)
    east, north = wind = speeds.wind or (0.0, 0.0)
    most = min(able.airspeed for _, able in pairs)
    speed = round(min(math.hypot(east, north), 0.9 * most), 1)
    if not speed:
        return []
    edit = planned.speed is None or math.dist(wind, planned.velocity) > _WIND_WORTH_AN_EDIT
    told = None if planned.speed is None else planned.from_
    bearing = round(math.degrees(math.atan2(-east, -north))) % 360
    basis = "the least that explains the slow legs, given max_airspeed"
    return [
        Measure("wind.speed", "wind", "m/s", planned.speed, speed, basis, edit),
        Measure("wind.from", "wind from", "°", told, bearing, "the slow legs", edit),
    ]


def _failures(chronicle: Chronicle) -> list[Measure]:
    """One day says little about a rate, so the mission file's is only moved toward the day's."""
    hours = sum(sortie.end - sortie.start for sortie in chronicle.sorties) / 3600
    count = sum(o.in_flight and o.code in ("motor", "camera") for o in chronicle.outages)
    if not hours or (chronicle.unmonitored and not count):
        return []
    settings, unknown = chronicle.settings, [None] * len(chronicle.aircraft)
    shown = Measured(unknown, unknown, None, None, count, hours).applied_to(settings)
    planned, blend = (one.mission.hours_between_failures for one in (settings, shown))
    basis = f"{counted(count, 'failure')} in {hours:.1f} flight hours, blended with the file's"
    key, what = "mission.hours_between_failures", "time between failures"
    row = _compared(key, what, "h", planned, blend, basis)
    return [row._replace(edit=not 0.75 < blend / planned < 1.33)]
