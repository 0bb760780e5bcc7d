"""What goes wrong in the field, drawn from a seed or written in the mission file."""

import heapq
import math
import random
from collections.abc import Sequence

from ifdd_ros.errors import InputError
from ifdd_ros.settings.schema import nearest
from ifdd_ros.settings.simulation import SimulationSettings
from ifdd_sim.airframe import Airframe

_STEPS = (0.1, 3.0)  # how long a drawn fault lasts
_WEAK = (1.3, 2.0)  # how much faster a weak pack drains


class Faults:
    """Starts and ends the entries of each airframe's `faults`.

    A weak pack lasts until it is changed, and a swap waits for the next change of pack.
    """

    def __init__(
        self,
        simulation: SimulationSettings,
        step_seconds: float,
        fleet: Sequence[Airframe],
        seed: int,
    ) -> None:
        self.count = 0
        self._fleet, self._step, self._chances = fleet, step_seconds, simulation.faults
        self._random = random.Random(f"faults {seed}")
        self._due: list[tuple[float, int, str, float, bool]] = []
        names = [craft.name for craft in fleet]
        for place, fault in enumerate(simulation.script):
            if fault.aircraft not in names:
                raise InputError(
                    f"simulation.script[{place}].aircraft: no aircraft is called "
                    f"{fault.aircraft[:70]}; {nearest(fault.aircraft, names)}"
                )
            start, index = fault.step * step_seconds, names.index(fault.aircraft)
            heapq.heappush(self._due, (start, index, fault.kind, fault.steps, False))
        for index in range(len(fleet)):
            for kind, chance in sorted(self._chances.items()):
                if chance:
                    self._draw(index, kind, 0.0)

    def update(self, now: float) -> None:
        for craft in self._fleet:
            if craft.faults:
                craft.faults = {kind: end for kind, end in craft.faults.items() if now < end}
        while self._due and self._due[0][0] <= now:
            _, index, kind, steps, drawn = heapq.heappop(self._due)
            craft, lasting = self._fleet[index], kind in ("weak_pack", "pack_swap")
            end = math.inf if lasting else now + steps * self._step
            craft.faults[kind] = max(end, craft.faults.get(kind, end))
            if kind == "weak_pack":
                craft.thirst = self._random.uniform(*_WEAK)
            if drawn:
                self._draw(index, kind, now)
            self.count += 1

    def _draw(self, index: int, kind: str, now: float) -> None:
        start = now + self._step * self._random.expovariate(self._chances[kind])
        heapq.heappush(self._due, (start, index, kind, self._random.uniform(*_STEPS), True))
