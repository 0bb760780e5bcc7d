"""PST and PSM on real aircraft: a state from readings, and goals along the line of zones."""

from collections.abc import Sequence

import numpy as np

from ifdd_ros.fleet import guard
from ifdd_ros.fleet.game import Game, Rows
from ifdd_ros.fleet.goals import ADVANCE, LOITER, RETREAT, Commands, Goal
from ifdd_ros.fleet.places import Site
from ifdd_ros.fleet.view import View
from ifdd_ros.missions.pst.rows import PstRows
from ifdd_ros.missions.pst.rules import ABSENT, BASE
from ifdd_ros.vehicle.reasons import Code, Reason


class PstGame(Game):
    unflown = "a move that the mission does not have"

    def __init__(self, site: Site) -> None:
        super().__init__(site, PstRows(site.settings.mission))

    def state(self, views: Sequence[View], now: float) -> tuple[Rows, str]:
        zones, flaw = self._zones(views, now)
        rows = [
            (zone, 0, 0, 0) if zone == ABSENT else (zone, self.fuel(index, view), *_health(view))
            for index, (zone, view) in enumerate(zip(zones, views, strict=True))
        ]
        return np.array(rows, np.int64), flaw

    def with_faults(self, plan: Rows, views: Sequence[View]) -> Rows:
        changed = plan.copy()
        changed[:, 2:] &= [_health(view) for view in views]
        return changed

    def flown(self, before: Rows, after: Rows) -> Commands | None:
        moves = tuple((after[:, 0] - before[:, 0] + LOITER).tolist())
        return moves if min(moves) >= RETREAT and max(moves) <= ADVANCE else None

    def _still(self, plan: Rows) -> Commands:
        return (LOITER,) * len(plan)

    def _goal(self, index: int, zone: int, command: int, reason: Reason) -> Goal:
        goal = min(max(zone + command - LOITER, 0), len(self._names) - 1)
        return Goal(command, self._names[goal], reason, self._site.is_pad(self._names[goal]))

    def _unfit(self, view: View) -> Reason | None:
        base = self._names[BASE]
        stuck = view.where.zone == base and not guard.can_hop(view.pack, view.ways.home)
        return Code.TOO_EMPTY.of(place=base) if stuck and not view.estimate.airborne else None


def _health(view: View) -> tuple[bool, bool]:
    return view.estimate.motor is not False, view.estimate.camera is not False
