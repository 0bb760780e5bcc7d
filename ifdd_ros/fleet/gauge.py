"""A pack's charge as the mission's fuel."""

import math
from collections import deque

import numpy as np

from ifdd_ros.fleet.sources import Battery
from ifdd_ros.settings.sources import BatterySource

_ROUNDING = 1e-5  # of charge, which arrives in single precision
_SAMPLES_A_STEP = 8
_FLOOR_RELEASE = 1.05  # a resting pack recovers some volts, and is still used


class Gauge:
    """Charge only falls, except on a pad, where a clear rise is a fresh pack."""

    def __init__(self, source: BatterySource, capacity: int, step_seconds: float) -> None:
        self.charge = math.nan
        self.units = 0.0  # fuel before rounding; negative once the reserve is in use
        self.fuel = 0
        self.burn = 1.0  # units a step as measured, but never less than the model's one
        self.below_floor = False
        self.unit = (source.full - source.reserve) / capacity
        self.reserve_units = source.reserve / self.unit
        self.changed = 0.0  # when the reading last moved in the air
        self._source, self._capacity, self._step = source, capacity, step_seconds
        self._curve = np.array(sorted(source.voltage_curve or ())).T
        self._reading: Battery | None = None
        self._volts: deque[tuple[float, float]] = deque()
        self._history: deque[tuple[float, float]] = deque(maxlen=2 * _SAMPLES_A_STEP)

    def update(self, reading: Battery, now: float, on_pad: bool) -> None:
        charge = reading.charge if reading.charge is not None else 1.0
        if reading.volts is not None:
            charge = min(charge, self._charge_by_volts(reading.volts, now))
        if on_pad or reading != self._reading:
            self.changed = now
        self._reading = reading
        if not charge >= self.charge:
            self._set(charge)
        elif on_pad and charge > self.charge:
            full = charge + _ROUNDING >= self._source.full
            if full or charge - self.charge >= self._source.rebound:
                self._set(charge)
                self._history.clear()
                self.burn = 1.0
        if not self._history or now - self._history[-1][0] >= self._step / _SAMPLES_A_STEP:
            self._measure_burn(now, on_pad)

    def _set(self, charge: float) -> None:
        self.charge = charge
        self.units = (charge + _ROUNDING - self._source.reserve) / self.unit
        self.fuel = max(0, min(self._capacity, math.floor(self.units)))

    def _charge_by_volts(self, volts: float, now: float) -> float:
        """Judged by the highest voltage of the last `sag_seconds`, so a gust is no empty pack."""
        recent, floor = self._volts, self._source.voltage_floor
        while recent and recent[-1][1] <= volts:
            recent.pop()
        recent.append((now, volts))
        while now - recent[0][0] > self._source.sag_seconds:
            recent.popleft()
        volts = recent[0][1]
        if floor:
            self.below_floor = volts < floor * (_FLOOR_RELEASE if self.below_floor else 1)
        charge = float(np.interp(volts, *self._curve)) if len(self._curve) else 1.0
        return min(charge, self._source.reserve) if self.below_floor else charge

    def _measure_burn(self, now: float, on_pad: bool) -> None:
        """The worse of the last two steps and the last half step: packs fade at the end."""
        history = self._history
        history.append((now, self.units))
        noise = max(0.2, 0.01 / self.unit)  # most stacks report whole percents
        burn = 1.0
        for then, units in (history[0], history[max(0, len(history) - 1 - _SAMPLES_A_STEP // 2)]):
            burn = max(burn, (units - self.units - noise) / max((now - then) / self._step, 0.5))
        # Resting on a pad says nothing good about a pack.
        self.burn = max(burn, self.burn) if on_pad and self.fuel < self._capacity else burn
