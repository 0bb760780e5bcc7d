"""The autopilots' part of `check`. It commands nothing, and sets no parameter."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator

from ifdd_ros.airspace import Airspace
from ifdd_ros.links.mavlink import open_links
from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.vehicle.readings import Battery, Position

_POLL_SECONDS = 0.05
_ON_PAD = 5.0  # metres
Finding = tuple[bool, str, str]  # whether it blocks a launch, the aircraft, and what is wrong


def _pause() -> float:
    time.sleep(_POLL_SECONDS)
    return time.monotonic()


def check(settings: Settings, seconds: float, tick: Callable[[], float] = _pause) -> list[Finding]:
    """Listen until all is known, or for `seconds`. `tick` waits a moment, and gives the time."""
    names = [one.name for one in settings.aircraft if one.stack == "mavlink"]
    links = open_links(settings, names, passive=True) if names else {}
    if not (links and seconds):
        return []
    latest: dict[tuple[str, type], object] = {}
    with contextlib.ExitStack() as stack:
        for link in links.values():
            stack.callback(link.connection.close)
        end = tick() + seconds
        while (now := tick()) < end and not all(link.surveyed for link in links.values()):
            for name, link in links.items():
                latest |= {(name, type(reading)): reading for reading in link.read(now)}
    air, findings = Airspace.of(settings), []
    for index, one in enumerate(settings.aircraft):
        if one.name in links:
            link = links[one.name]
            said = [(finding.blocking, finding.text) for finding in link.findings()]
            position, pack = latest.get((one.name, Position)), latest.get((one.name, Battery))
            if isinstance(position, Position) and link.autopilot.landed:
                said += _off_pad(position, [pads[index] for pads in air.layout.grounds.values()])
            charge = pack.charge if isinstance(pack, Battery) else None
            if charge is not None and charge < one.battery.full:
                said.append((False, f"its pack is not full: {charge:.0%}"))
            findings += [(blocking, one.name, text) for blocking, text in said]
    return findings


def _off_pad(position: Position, pads: list[Point]) -> Iterator[tuple[bool, str]]:
    metres = min(math.dist(position[:2], pad[:2]) for pad in pads)
    if metres > _ON_PAD:
        yield True, f"it stands {metres:.0f} m from its pad"
