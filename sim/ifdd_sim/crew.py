"""The people on the ground: they change packs, and a pilot may take an aircraft over."""

import random
from collections.abc import Sequence

from ifdd_sim.airframe import SERVICE_STEPS, Airframe

_THIRST = (0.9, 1.1)  # how packs differ from the model's
_DISARM, _POWER_OFF, _ARM = 0.2, 0.3, 1.0  # steps after landing, in a swap that reboots it
_BOOT_SECONDS = 15.0
_REBOOT_MOVES_ORIGIN = ("standard", "mavros", "px4", "ardupilot_dds")


class Crew:
    def __init__(self, stack: str, home: int, pads: Sequence[int], seed: str) -> None:
        self._stack, self._home, self._pads = stack, home, pads
        self._random = random.Random(f"crew {seed}")
        self._fresh = False

    def tend(self, craft: Airframe) -> None:
        if craft.pilot or "takeover" in craft.faults:
            self._fly(craft)
        if craft.airborne or craft.zone != self._home:
            self._fresh = False
        elif not self._fresh and craft.parked >= self._service_steps(craft):
            self._change_pack(craft)
        elif not self._fresh and "pack_swap" in craft.faults:
            craft.armed, craft.powered = craft.parked < _DISARM, craft.parked < _POWER_OFF
        elif not craft.armed and craft.parked >= _ARM:
            craft.armed, craft.setpoint = True, None
            del craft.faults["pack_swap"]
        elif self._fresh:  # it stays on the charger
            craft.charge = max(craft.charge, self._least(craft))

    @staticmethod
    def _service_steps(craft: Airframe) -> float:
        """However short a step is, an autopilot takes its time to boot."""
        booted = _POWER_OFF + _BOOT_SECONDS / craft.performance.step_seconds
        return SERVICE_STEPS if craft.powered else max(SERVICE_STEPS, booted)

    def _fly(self, craft: Airframe) -> None:
        """The pilot flies it home level, lands it, and hands it back no sooner than that."""
        (x, y, z), home = craft.position, craft.home
        if not craft.airborne and craft.zone in self._pads:
            craft.pilot = craft.position if "takeover" in craft.faults else None
            craft.setpoint = None
        else:
            craft.pilot = home if (x, y) == home[:2] else (home[0], home[1], z)

    def _change_pack(self, craft: Airframe) -> None:
        if not craft.powered and self._stack in _REBOOT_MOVES_ORIGIN:
            craft.origin = craft.position
        craft.charge = self._random.uniform(self._least(craft), 1.0)
        craft.thirst = self._random.uniform(*_THIRST)
        craft.powered = self._fresh = True
        craft.faults.pop("weak_pack", None)

    @staticmethod
    def _least(craft: Airframe) -> float:
        """The least that a fresh pack holds."""
        return min(1.0, craft.performance.full + 0.01)
