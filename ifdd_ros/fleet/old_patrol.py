"""The patrol missions on real aircraft: state from readings, and goals along the line of zones."""

from collections.abc import Sequence

import numpy as np

from ifdd_ros.fleet.aircraft import Tracker
from ifdd_ros.fleet.old_guard import GuardedDispatcher
from ifdd_ros.fleet.orders import ADVANCE, LOITER, RETREAT, Commands, Order, Rows
from ifdd_ros.fleet.site import BASE, Site
from ifdd_ros.missions.pst.rows import Patrol
from ifdd_ros.missions.pst.rules import ABSENT
from ifdd_ros.settings import Settings


class PatrolDispatcher(GuardedDispatcher):
    unflown = "a move that the mission does not have"

    def __init__(self, settings: Settings, site: Site, aircraft: Sequence[Tracker]) -> None:
        super().__init__(settings, site, aircraft, Patrol(settings.mission))

    def state(self, away: Sequence[str], now: float) -> tuple[Rows, str]:
        zones, flaw = self._zones(away, now)
        rows = [
            (zone, 0, 0, 0) if zone == ABSENT else (zone, one.fuel, one.motor, one.camera)
            for zone, one in zip(zones, (f.aircraft for f in self._flights), strict=True)
        ]
        return np.array(rows, np.int64), flaw

    def with_faults(self, plan: Rows) -> Rows:
        changed = plan.copy()
        changed[:, 2:] &= [(f.aircraft.motor, f.aircraft.camera) for f in self._flights]
        return changed

    def _still(self, plan: Rows) -> Commands:
        return (LOITER,) * len(plan)

    def _order(self, index: int, zone: int, command: int, reason: str) -> Order:
        goal = min(max(zone + command - LOITER, 0), len(self._site.names) - 1)
        return self._to(goal, command, reason)

    def _unfit(self, one: Tracker) -> str:
        """It is at base, and the hop to the refuel zone would take over half of its reserve."""
        gauge = one.gauge
        short = gauge.below_floor or gauge.units + gauge.reserve_units / 2 < gauge.burn
        return "it is too empty to leave base" if one.zone == BASE and short else ""

    def flown(self, before: Rows, after: Rows) -> Commands | None:
        moves = tuple((after[:, 0] - before[:, 0] + LOITER).tolist())
        return moves if min(moves) >= RETREAT and max(moves) <= ADVANCE else None
