"""A flight pack: its true charge, and the voltage that gives it away."""

import itertools
import math
from dataclasses import dataclass

Curve = tuple[tuple[float, float], ...]  # resting volts against charge
LIPO_4S: Curve = ((13.2, 0.0), (14.4, 0.05), (14.8, 0.2), (15.3, 0.5), (16.8, 1.0))
CLIFF, CLIFF_THIRST = 0.4, 2.5  # a worn pack drains this much faster below this charge
_SAG = 0.02  # of the resting voltage, at hover current
_REBOUND_SECONDS = 8.0


@dataclass(slots=True)
class Pack:
    drain: float  # the share that a second of hovering takes
    curve: Curve = LIPO_4S
    charge: float = 1.0
    thirst: float = 1.0  # this sortie's drain, against the usual
    worn: bool = False  # it falls off a cliff
    load: float = 0.0  # in hover currents; it fades after landing, as the voltage rebounds

    def draw(self, load: float, seconds: float) -> None:
        """Supply `load` times the hover current."""
        thirst = self.thirst * (CLIFF_THIRST if self.worn and self.charge < CLIFF else 1.0)
        self.charge = max(0.0, self.charge - load * thirst * self.drain * seconds)
        if load >= self.load:
            self.load = load
        else:
            self.load = load + (self.load - load) * math.exp(-seconds / _REBOUND_SECONDS)

    @property
    def volts(self) -> float:
        resting = self.curve[-1][0]
        for (low, empty), (high, full) in itertools.pairwise(self.curve):
            if self.charge < full > empty:
                resting = low + (high - low) * max(0.0, self.charge - empty) / (full - empty)
                break
        return resting * (1 - _SAG * self.load)
