"""Each unbroken stretch for which an aircraft, or a part of it, was out."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ifdd_ros.logs.moments import FRESH, Standing, Trouble
from ifdd_ros.vehicle.reasons import Code

# Reason codes, the gravest first. Any other ranks between these and the lesser ones.
_GRAVE = (
    *("fell", "off_pad", "not_home", "landing_unconfirmed", "twins", "pilot", "overdue", "late"),
    *("motor", "leapt", "disagrees", "frozen", "link_lost", "no_position", "stale", "silent"),
    *("delayed", "invalid", "stuck"),
)
_LESSER = "camera", "not_launched", "too_empty", "out_of_reach", "taken_out", "rejoining"
_RANKS = {code: rank for rank, code in enumerate((*_GRAVE, "", *_LESSER))}
# A swap switches an aircraft off, which shows as these.
SWITCHED_OFF = {"stale", "silent", "invalid", "rejoining"}
SWITCHED_OFF |= {"link_lost", "no_position", "no_fix", "blocked"}
_BLINK_SECONDS = 1.0  # On the ground, as between a fresh pack's charge and its voltage.
_START_SECONDS = 15.0  # In which a fleet's sources are first heard, one after another.
_MOTOR, _CAMERA = (Trouble(c.name.lower(), str(c.of())) for c in (Code.MOTOR, Code.CAMERA))


def _rank(code: str) -> int:
    return _RANKS.get(code, _RANKS[""])


@dataclass(slots=True)
class Outage:
    aircraft: str
    start: float
    end: float
    code: str  # The gravest reason that it had.
    why: str
    in_flight: bool
    ended: bool = False  # Otherwise it lasted to the end of the log.

    @property
    def gravity(self) -> tuple[bool, int, float]:
        """The gravest sorts first."""
        return not self.in_flight, _rank(self.code), self.start - self.end


class Outages:
    """Of one aircraft. Its motor, its camera and the rest of it each have their own."""

    def __init__(self, name: str) -> None:
        self.found: list[Outage] = []
        self._name = name
        self._open: list[Outage | None] = [None, None, None]
        self._charge: float | None = None  # As it was last heard with no trouble.
        self._began = math.inf

    def add(self, now: float, one: Standing) -> None:
        self._began = min(self._began, now)
        troubles = one.trouble, one.motor is False and _MOTOR, one.camera is False and _CAMERA
        for lane, trouble in enumerate(troubles) if any(troubles) or any(self._open) else ():
            if (outage := self._open[lane]) is not None:
                outage.end = now
                if not trouble:
                    outage.ended, self._open[lane] = True, None
                    if self._was_swap(outage, one) or self._was_trifle(outage):
                        self.found.remove(outage)
                elif _rank(trouble.code) < _rank(outage.code):
                    outage.code, outage.why = trouble
                outage.in_flight |= bool(trouble) and one.airborne
            elif trouble:
                self._open[lane] = outage = Outage(self._name, now, now, *trouble, one.airborne)
                self.found.append(outage)
        if not one.trouble:
            self._charge = one.charge

    def end_flight(self) -> None:
        self._open, self._charge, self._began = [None, None, None], None, math.inf

    def _was_trifle(self, outage: Outage) -> bool:
        early = outage.end - self._began <= _START_SECONDS and outage.code in SWITCHED_OFF
        return not outage.in_flight and (early or outage.end - outage.start < _BLINK_SECONDS)

    def _was_swap(self, outage: Outage, one: Standing) -> bool:
        fresh = self._charge is not None and (one.charge or 0) > self._charge + FRESH
        return fresh and not outage.in_flight and outage.code in SWITCHED_OFF
