"""What a page about logs says by the clock, whatever the mission."""

from collections.abc import Iterator
from typing import NamedTuple

from ifdd_ros.logs import wording
from ifdd_ros.logs.chronicle import Chronicle
from ifdd_ros.logs.mission import LoggedMission
from ifdd_ros.reports import lanes, tracks
from ifdd_ros.reports.page import Content


class Totals(NamedTuple):
    """One aircraft's. The faults of a part that nothing monitors are None."""

    name: str
    sorties: int
    flying: float
    lowest_charge: float | None  # On landing.
    motor: int | None
    camera: int | None
    outages: int


def of_logs(mission: LoggedMission) -> Content:
    """Its numbers are those of `inspect`. Ask once the steps have been played."""
    logs, chronicle, numbers = mission.logs, mission.chronicle, mission.summary()
    numbers["messages"] = sum(log.count for log in logs)
    numbers["damage"] = [f"{log.path.name}: {line}" for log in logs for line in log.damage]
    content = {
        "template": "logs",
        "settings": mission.settings,
        "numbers": numbers,
        "verdict": wording.verdict(numbers),
        "longest": wording.longest_gap(numbers),
        "doubts": wording.doubts(numbers),
    }
    if chronicle is None or not chronicle.flights:
        return content
    numbers["coverage_by_clock"] = numbers["coverage"]
    clock, totals = wording.Clock(numbers["flights"]), list(_totals(chronicle))
    charges = [one.lowest_charge for one in totals if one.lowest_charge is not None]
    return content | {
        "clock": clock,
        "totals": totals,
        "gaps_by_length": sorted(
            numbers["gaps"], key=lambda g: g["start_seconds"] - g["end_seconds"]
        ),
        "lowest_charge": min(charges, default=None),
        "flights": [lanes.of_flight(chronicle, flight, clock) for flight in chronicle.flights],
        "map": tracks.of_site(chronicle.settings, chronicle),
    }


def _totals(chronicle: Chronicle) -> Iterator[Totals]:
    outages = chronicle.outages
    for one, flown, monitored in zip(
        chronicle.settings.aircraft, chronicle.aircraft, chronicle.monitored, strict=True
    ):
        codes = [outage.code for outage in outages if outage.aircraft == one.name]
        landings = [
            s.charge_at_end for s in flown.found if s.landed and s.charge_at_end is not None
        ]
        yield Totals(
            one.name,
            len(flown.found),
            sum(sortie.end - sortie.start for sortie in flown.found),
            min(landings, default=None),
            codes.count("motor") if monitored[0] else None,
            codes.count("camera") if monitored[1] else None,
            len(codes),
        )
