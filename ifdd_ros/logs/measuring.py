"""What a day's sorties show of the aircraft, the crew and the wind, beside the mission file."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from ifdd_ros.logs.chronicle import Chronicle
from ifdd_ros.logs.mission import LoggedMission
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
_ALIKE = 0.1  # Packs differ by as much from sortie to sortie.
_WIND_WORTH_AN_EDIT = 1.0  # m/s
_ONE_LINE = 0.25  # Headings within about 30 degrees of each other.

Wind = tuple[float, float]  # m/s to the east and to the north.


class Measure(NamedTuple):
    key: str  # In the mission file, as --set takes it.
    what: str
    unit: str
    planned: float | None
    measured: float
    basis: str
    edit: float | None  # What the mission file should say instead, if it should.

    def cells(self) -> list[str]:
        """As the mission file has it, as it was flown, and the edit."""
        values = self.planned, self.measured, self.edit
        return ["" if value is None else f"{round(value, 2):,g} {self.unit}" for value in values]


class _Leg(NamedTuple):
    track: tuple[float, float]
    speed: float
    strides: list[float]


def measure(mission: LoggedMission, chronicle: Chronicle) -> list[Measure]:
    settings = chronicle.settings
    kinds: dict[tuple[object, ...], list[tuple[int, Measure]]] = defaultdict(list)
    legs = []
    for index, able in enumerate(settings.performances()):
        flown = chronicle.aircraft[index]
        legs.append(own := _legs(flown.strides, able))
        rows = *_endurance(flown.found, able), *_cruise(own, able), *_climb(flown.strides, able)
        for row in rows:
            kinds[able, settings.aircraft[index].can_watch, row.key].append((index, row))
    found = [
        row._replace(
            key=f"aircraft.{index}.{row.key}", what=f"{settings.aircraft[index].name} {row.what}"
        )
        for index, row in sorted(chain(*map(_together, kinds.values())), key=lambda pair: pair[0])
    ]
    wind = _wind(mission.wind(), legs, settings, _edited(settings, found))
    return [*found, *_turnaround(chronicle, mission.sleeps), *wind, *_failures(chronicle)]


def edits(settings: Settings, measures: Sequence[Measure]) -> list[str]:
    """As --set takes them. An aircraft's airspeed is at least what it was seen to cruise at."""
    values = {row.key: row.edit for row in measures if row.edit is not None}
    for index, one in enumerate(settings.aircraft):
        cruise = values.get(f"aircraft.{index}.cruise_speed", 0.0)
        if cruise > (one.max_airspeed or math.inf):
            values[f"aircraft.{index}.max_airspeed"] = cruise
    return [f"{key}={value:g}" for key, value in values.items()]


def _edited(settings: Settings, measures: Sequence[Measure]) -> Settings:
    """With no wind, which the edited aircraft might not be able to fly in."""
    return settings.overridden(["wind.speed=null", *edits(settings, measures)])


def _compared(key: str, what: str, unit: str, planned: float, value: float, basis: str) -> Measure:
    value = float(f"{value:.3g}")
    edit = value if abs(value - planned) > _WORTH_AN_EDIT * planned else None
    return Measure(key, what, unit, planned, value, basis, edit)


def _together(kind: Sequence[tuple[int, Measure]]) -> list[tuple[int, Measure]]:
    """Aircraft of one kind that flew much alike stay one kind, which a policy learns faster."""
    mean = fmean(row.measured for _, row in kind)
    if any(abs(row.measured - mean) > _ALIKE * mean for _, row in kind):
        return list(kind)
    edit = _compared("", "", "", kind[0][1].planned or 0.0, mean, "").edit
    return [(index, row._replace(edit=edit)) for index, row in kind]


def _endurance(sorties: Sequence[Sortie], able: Performance) -> Iterator[Measure]:
    spent = [sortie.gauged for sortie in sorties if sortie.gauged[1] > 0]  # A gauge may be stuck.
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
    """The quickest: a longer one may have waited for a pack or for the crew.

    Where logs stop while an aircraft `sleeps` on the ground, a swap's end is not in them.
    """
    ground = chronicle.settings.ground
    swaps = [sortie.ready - sortie.end for sortie in chronicle.sorties if sortie.ready]
    if not swaps or ground.docks:
        return []
    basis = f"the quickest of {counted(len(swaps), 'swap')}"
    planned, minutes = ground.turnaround_minutes, min(swaps) / 60
    row = _compared("ground.turnaround_minutes", "turnaround", "min", planned, minutes, basis)
    if sleeps:
        basis = f"at most: {basis}, up to the next launch"
        return [row._replace(basis=basis, edit=row.edit if minutes < planned else None)]
    return [row]


def _wind(
    told: Wind | None, legs: Sequence[Sequence[_Leg]], settings: Settings, flown: Settings
) -> list[Measure]:
    """As the autopilots `told` it, or else as the legs show it."""
    ables, planned = flown.performances(), settings.wind
    basis = "the autopilots' own estimates" if told else "the slow legs, given max_airspeed"
    wind = told or _least_wind(legs, ables)
    if wind is None or not (speed := round(math.hypot(*wind), 1)):
        return []
    bearing = round(math.degrees(math.atan2(-wind[0], -wind[1]))) % 360
    edit = planned.speed is None or math.dist(wind, planned.velocity) > _WIND_WORTH_AN_EDIT
    flyable = min(speed, round(0.9 * min(able.airspeed for able in ables), 1))
    from_ = None if planned.speed is None else planned.from_
    return [
        Measure(
            "wind.speed", "wind", "m/s", planned.speed, speed, basis, flyable if edit else None
        ),
        Measure("wind.from", "wind from", "degrees", from_, bearing, "", bearing if edit else None),
    ]


def _least_wind(legs: Sequence[Sequence[_Leg]], ables: Sequence[Performance]) -> Wind | None:
    """On a slow leg it flew at its most airspeed. Legs along one line show no crosswind."""
    slow = [
        (*(np.array(leg.track) / math.hypot(*leg.track)), leg.speed, able.airspeed)
        for own, able in zip(legs, ables, strict=True)
        for leg in own
        if leg.speed < _SAME_SPEED * able.cruise
    ]
    if not slow:
        return None
    headings, (speeds, airspeeds), wind = np.array(slow)[:, :2], np.array(slow).T[2:], np.zeros(2)
    for _ in range(5):  # Crabbing into the wind found so far takes some of the airspeed.
        left = airspeeds**2 - wind @ wind + (headings @ wind) ** 2
        wind = np.linalg.lstsq(headings, speeds - np.sqrt(left.clip(0)), rcond=_ONE_LINE)[0]
    return float(wind[0]), float(wind[1])


def failures(chronicle: Chronicle) -> tuple[int, float] | None:
    """How many there were in how many flight hours, if the logs would show them."""
    hours = sum(sortie.end - sortie.start for sortie in chronicle.sorties) / 3600
    count = sum(o.in_flight and o.code in ("motor", "camera") for o in chronicle.outages)
    return (count, hours) if count or (hours and not chronicle.unmonitored) else None


def _failures(chronicle: Chronicle) -> list[Measure]:
    """One day says little about a rate, so the mission file's is only moved toward the day's."""
    if not (shown := failures(chronicle)):
        return []
    (count, hours), settings, unknown = shown, chronicle.settings, [None] * len(chronicle.aircraft)
    blended = Measured(unknown, unknown, None, None, count, hours).applied_to(settings)
    planned, blend = (one.mission.hours_between_failures for one in (settings, blended))
    basis = f"{counted(count, 'failure')} in {hours:.1f} flight hours, blended with the file's"
    key, what = "mission.hours_between_failures", "time between failures"
    row = _compared(key, what, "h", planned, blend, basis)
    return [row._replace(edit=None) if 0.75 < blend / planned < 1.33 else row]
