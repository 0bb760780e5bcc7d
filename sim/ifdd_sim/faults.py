"""What goes wrong in the field, drawn from a seed or written in the mission file."""

import heapq
import math
import random
from collections.abc import Sequence

from ifdd_ros.errors import InputError
from ifdd_ros.settings.schema import nearest
from ifdd_ros.settings.simulation import SimulationSettings
from ifdd_sim.autopilot import Mode, State
from ifdd_sim.craft import Craft, Fault

_STEPS = (0.1, 3.0)  # how long a drawn fault lasts
_WEAK = (1.3, 2.0)  # how much faster a weak pack drains
_HEIGHTS = (25.0, -600.0)  # what it reads on its pad
OF_THE_PACK = ("weak_pack", "cliff")  # these last until it is changed
AT_THE_SWAP = ("pack_swap", "false_full", "wrong_pad")  # and these wait for that
_OF_THE_FRAME = ("height_offset", "position_reset")
# These happen once, at the first moment that they can.
_ONCE = (*_OF_THE_FRAME, "lost_thrust", "zero_sample", "stray_origin")


class Faults:
    """Starts and ends the entries of each aircraft's `faults`, and does what they do to it.

    Its sensors, its radio and the crew look for their own.
    """

    def __init__(
        self, simulation: SimulationSettings, step_seconds: float, fleet: Sequence[Craft], seed: int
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
            start, seconds = fault.span(step_seconds)
            heapq.heappush(
                self._due, (start, names.index(fault.aircraft), fault.kind, seconds, False)
            )
        for index in range(len(fleet)):
            for kind, chance in sorted(self._chances.items()):
                if chance:
                    self._draw(index, kind, 0.0)

    def update(self, now: float) -> None:
        while self._due and self._due[0][0] <= now:
            _, index, kind, seconds, drawn = heapq.heappop(self._due)
            self.start(self._fleet[index], kind, now + seconds)
            if drawn:
                self._draw(index, kind, now)
        for craft in self._fleet:
            if craft.faults:
                _act(craft, now)

    def start(self, craft: Craft, kind: str, until: float) -> None:
        if kind in OF_THE_PACK and not craft.faults.keys().isdisjoint(OF_THE_PACK):
            return  # a pack has one ailment
        if craft.by_satellite and kind in _OF_THE_FRAME:
            return
        until = math.inf if kind in (*OF_THE_PACK, *AT_THE_SWAP, *_ONCE) else until
        going = craft.faults.get(kind) or Fault(until, self._random.random())
        craft.faults[kind] = going._replace(until=max(until, going.until))
        self.count += 1

    def stop(self) -> None:
        """No new ones."""
        self._due.clear()

    def _draw(self, index: int, kind: str, now: float) -> None:
        start = now + self._step * self._random.expovariate(self._chances[kind])
        seconds = self._step * self._random.uniform(*_STEPS)
        heapq.heappush(self._due, (start, index, kind, seconds, True))


def _act(craft: Craft, now: float) -> None:
    faults, autopilot, body = craft.faults, craft.autopilot, craft.body
    down = autopilot.state is State.ON_GROUND
    for kind, (until, luck) in list(faults.items()):
        over = now >= until
        if kind == "weak_pack":
            craft.pack.thirst = _WEAK[0] + luck * (_WEAK[1] - _WEAK[0])
        elif kind == "cliff":
            craft.pack.worn = True
        elif kind == "refused_arming":
            autopilot.refusal = None if over else "PreArm: compass not healthy"
        elif kind in ("takeover", "failsafe"):  # it is handed back only once it is down
            over &= down
            if down and not autopilot.firmware.modeless:
                autopilot.disarm()
            if over:
                autopilot.set_mode(Mode.GUIDED if autopilot.firmware.modeless else Mode.HOLD)
            elif down:
                autopilot.set_mode(Mode.HOLD)
            elif kind == "takeover" or "takeover" not in faults:
                autopilot.set_mode(Mode.PILOT if kind == "takeover" else Mode.RETURN)
        elif kind == "height_offset" and (over := down and not autopilot.armed):
            x, y, _ = autopilot.origin
            autopilot.origin = x, y, body.position[2] - _HEIGHTS[luck < 0.5]
            autopilot.target = None
        elif kind == "position_reset" and (over := autopilot.state is State.IN_AIR):
            autopilot.origin, autopilot.drift = body.position, 0.0
        elif kind == "lost_thrust" and (over := body.airborne):
            craft.fallen, craft.motor_ok = True, False
        if over:
            del faults[kind]
