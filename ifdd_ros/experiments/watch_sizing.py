"""The smallest kit for a wanted coverage: fewest aircraft, then crews, chargers and packs."""

import math
from collections.abc import Callable
from typing import Any

from ifdd_ros.errors import InputError
from ifdd_ros.experiments.watch_kits import Kit, with_kit
from ifdd_ros.experiments.watch_trials import Outcome, Submit, Trial, ceiling_of
from ifdd_ros.settings import Settings
from ifdd_ros.settings.mission import MAX_UAVS

_EFFORT = 0.2  # of the usual training, for a kit that is only being tried
_MOST_LEARNED = 0.2  # of coverage, that learning is ever taken to add to the stopwatch's
_PATIENCE = 3  # larger fleets in a row that add next to nothing
_NOTHING = 0.0005
_TOP_UPS = 3
_MOST_PIECES = 900


class Sizing:
    def __init__(
        self, settings: Settings, want: float, submit: Submit, report: Callable[[int], None]
    ) -> None:
        """`report` is told of each kit that has been tried."""
        self._settings, self._want, self._submit, self._report = settings, want, submit, report
        self._tried: dict[Kit, Outcome] = {}
        self._no_room = ""  # why the site takes no more aircraft

    def search(self) -> dict[str, Any]:
        """With `reached`, the kit and its score; else the best that was seen, and `why`."""
        kit = self._fewest_aircraft()
        if kit is None:
            return self._failure()
        if not self._settings.ground.docks:
            kit = self._least(kit, "crews", 1, kit.aircraft)
            ample = self._ample_packs(kit)
            kit = self._least(kit._replace(spares=ample), "chargers", 1, ample)
            kit = self._least(kit, "spares", 0, ample)
        return self._confirmed(kit)

    def _fewest_aircraft(self) -> Kit | None:
        best, idle = 0.0, 0
        for count in range(1, MAX_UAVS + 1):
            kit = Kit(count, None, None, count)
            if self._reaches(kit):
                return kit
            if kit in self._tried:
                coverage = self._tried[kit].coverage
                best, idle = max(best, coverage), 0 if coverage > best + _NOTHING else idle + 1
                if idle == _PATIENCE:
                    break
        return None

    def _ample_packs(self, kit: Kit) -> int:
        """Enough spares for every aircraft to fly without a pause, each with a charger."""
        shortest = min(able.endurance for able in self._settings.performances())
        each = math.ceil(60 * self._settings.ground.charge_minutes / shortest) + 1
        return min(each * kit.aircraft, _MOST_PIECES)

    def _least(self, kit: Kit, part: str, low: int, high: int) -> Kit:
        """By bisection, where `high` is enough."""
        while low < high:
            middle = (low + high) // 2
            enough = self._reaches(kit._replace(**{part: middle}))
            low, high = (low, middle) if enough else (middle + 1, high)
        return kit._replace(**{part: high})

    def _reaches(self, kit: Kit) -> bool:
        """The cheap tests first: the ceiling, then the stopwatch, and only then the learner."""
        try:
            settings = with_kit(self._settings, kit)
            if len(settings.aircraft) < kit.aircraft or ceiling_of(settings) < self._want:
                return False
        except InputError as error:
            self._no_room = str(error)
            return False
        outcome = self._submit(Trial(settings, 0.0)).result()
        if self._want - _MOST_LEARNED < outcome.coverage < self._want:
            outcome = self._submit(Trial(settings, _EFFORT, self._like(kit))).result()
        self._tried[kit] = outcome
        self._report(1)
        return outcome.coverage >= self._want

    def _like(self, kit: Kit) -> Any:
        """The last policy that was trained for these aircraft."""
        alike = [
            one.trained for other, one in self._tried.items() if other.aircraft == kit.aircraft
        ]
        return next(filter(None, reversed(alike)), None)

    def _confirmed(self, kit: Kit) -> dict[str, Any]:
        """By what `train` would give. Where a rough trial flattered the kit, it is topped up."""
        for _ in range(_TOP_UPS):
            kits = [kit, self._topped_up(kit)]
            runs = [self._submit(Trial(with_kit(self._settings, one))) for one in kits]
            for kit, run in zip(kits, runs, strict=True):
                self._tried[kit] = outcome = run.result()
                self._report(1)
                if outcome.coverage >= self._want:
                    for other in runs:
                        other.cancel()
                    return {"reached": True, "kit": self._described(kit), **outcome.policy}
            kit = self._topped_up(kit)._replace(aircraft=min(kit.aircraft + 1, MAX_UAVS))
        return self._failure()

    def _topped_up(self, kit: Kit) -> Kit:
        if kit.spares is None or kit.chargers is None:
            return kit._replace(aircraft=min(kit.aircraft + 1, MAX_UAVS))
        return kit._replace(spares=kit.spares + 1, chargers=kit.chargers + 1)

    def _described(self, kit: Kit) -> dict[str, Any]:
        names = [one.name for one in with_kit(self._settings, kit).aircraft]
        fleet = {"aircraft": kit.aircraft, "names": names}
        if self._settings.ground.docks:
            return fleet
        return fleet | {"packs": kit.packs, "chargers": kit.chargers, "crews": kit.crews}

    def _failure(self) -> dict[str, Any]:
        if self._tried:
            kit, best = max(self._tried.items(), key=lambda entry: entry[1].coverage)
            why = (
                f"the best kit tried, of {kit.aircraft} aircraft, covers {best.coverage:.1%}: "
                f"a post stands empty during the first flight out, and after each of "
                f"{best.policy['failures']:.1f} failures a watch"
            )
            return {"reached": False, "why": why, "kit": self._described(kit), **best.policy}
        count, most = self._highest_ceiling()
        why = f"no schedule beats {most:.1%} with {count} aircraft and ample packs"
        if count < MAX_UAVS:
            why += f", and the site has no room for more: {self._no_room or 'no pad is free'}"
        else:
            why += ": the first flight out and the flights there and back take the rest"
        return {"reached": False, "why": why}

    def _highest_ceiling(self) -> tuple[int, float]:
        for count in range(MAX_UAVS, len(self._settings.aircraft), -1):
            try:
                settings = with_kit(self._settings, Kit(count, None, None, count))
                return len(settings.aircraft), ceiling_of(settings)
            except InputError as error:
                self._no_room = str(error)
        count = len(self._settings.aircraft)
        return count, ceiling_of(with_kit(self._settings, Kit(count, None, None, count)))
