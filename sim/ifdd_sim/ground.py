"""The ground: crews, the pool of packs and its chargers, or docks."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_sim.autopilot import Mode, State
from ifdd_sim.craft import Craft
from ifdd_sim.faults import AT_THE_SWAP, OF_THE_PACK

SERVICE_STEPS = 0.9  # how long the crew takes on a mission of steps, so that one step is enough
_REACH = 10.0  # metres from its pad, within which the crew works on it
_FETCH_SECONDS = 120.0
_BOOT_SECONDS = 15.0
_ASTRAY = 50.0  # metres from its pad, where a muddled crew switches it on
_HOVER = 3.0  # metres; the crew takes off to this height


class Pool:
    """The packs that are not in an aircraft. The fullest are charged first."""

    def __init__(self, spares: float, chargers: float, rate: float) -> None:
        """`spares` and `chargers` may be infinite; `rate` is the share of a pack in a second."""
        self.full, self.has_idle_bays = spares, spares < chargers
        self.charging: list[float] = []  # the fullest first
        self._chargers, self._rate = chargers, rate

    def put(self, charge: float) -> None:
        if self.full < math.inf:
            self.charging.append(charge)
            self.charging.sort(reverse=True)

    def take(self) -> bool:
        """Only a full one."""
        found = self.full > 0
        self.full -= found
        return found

    def advance(self, seconds: float) -> None:
        charging = self.charging
        for bay in range(int(min(self._chargers, len(charging)))):
            charging[bay] += self._rate * seconds
        while charging and charging[0] >= 1:
            del charging[0]
            self.full += 1


class Job(Enum):
    NONE = auto()
    FLYING = auto()
    FETCH = auto()
    REPAIR = auto()
    WAIT = auto()  # for a crew and a full pack
    SWAP = auto()  # or on a dock, its least time down


class Kit(NamedTuple):
    crews: float
    docks: bool
    swap_seconds: float
    repair_seconds: float
    charge_rate: float
    in_steps: bool  # the mission repairs it, it may leave before its swap, and waits on a charger


@dataclass(slots=True)
class Stand:
    """One aircraft's pad, and what is being done to it."""

    craft: Craft
    pad: Point
    random: random.Random
    origin: Point | None  # where its position counts from, if no reboot moves that
    job: Job = Job.NONE
    left: float = 0.0  # seconds
    packless: bool = False  # its pack is on a charger, and no other is full yet

    @property
    def at_hand(self) -> bool:
        return math.dist(self.craft.body.position[:2], self.pad[:2]) <= _REACH


class Ground:
    """Whatever lands on its pad is repaired and given a full pack. The rest is done on request.

    Once a watch's crew is `led` by a fleet's tasks, it waits to be asked for a swap too.
    """

    def __init__(self, settings: Settings, stands: Sequence[Stand]) -> None:
        self.stands, self.swaps, self.led = stands, 0, False
        self._spread = settings.mission.pack_spread
        ground = settings.ground
        if settings.posts:
            reserve = min(able.reserve for able in settings.performances())
            rate = (1 - reserve) / (60 * ground.charge_minutes)
            minutes = ground.turnaround_minutes, ground.repair_minutes
            crews = math.inf if ground.docks else ground.crews
            self._kit = Kit(crews, ground.docks, 60 * minutes[0], 60 * minutes[1], rate, False)
            spares = (ground.packs or math.inf) - len(stands)
            self.pool = Pool(spares, ground.chargers or math.inf, rate)
        else:
            seconds = SERVICE_STEPS * settings.control.step_seconds
            self._kit = Kit(math.inf, False, seconds, 0.0, 0.0, True)
            self.pool = Pool(math.inf, 0, 0.0)

    def swap(self, index: int, seconds: float = 0.0) -> None:
        """The crew is told to change this pack, that many `seconds` from now."""
        stand = self.stands[index]
        if stand.job is Job.NONE and stand.craft.pack.charge < 0.99 and not self._kit.docks:
            stand.job = Job.WAIT
        if stand.job is Job.WAIT:
            stand.left = seconds

    def fetch(self, index: int) -> None:
        """The crew is told to carry it to its pad."""
        stand = self.stands[index]
        if stand.job in (Job.NONE, Job.FLYING) and stand.craft.autopilot.disarm():
            stand.craft.powered, stand.craft.held = False, True
            stand.job, stand.left = Job.FETCH, _FETCH_SECONDS * stand.craft.body.limits.response

    def launch(self, index: int) -> None:
        """The crew is told to arm it and take off."""
        craft = self.stands[index].craft
        autopilot = craft.autopilot
        ours = craft.faults.keys().isdisjoint(("takeover", "failsafe"))
        if ours and craft.powered and not craft.held and autopilot.state is State.ON_GROUND:
            autopilot.set_mode(Mode.GUIDED)
            if autopilot.arm() is None and autopilot.firmware.needs_take_off:
                autopilot.take_off(_HOVER)

    def land(self, index: int) -> None:
        """The crew is told to take it over, and bring it down."""
        autopilot = self.stands[index].craft.autopilot
        if not autopilot.disarm() and autopilot.mode is not Mode.RETURN:
            autopilot.set_mode(Mode.PILOT)

    def advance(self, seconds: float) -> None:
        if self.pool.charging:
            self.pool.advance(seconds)
        for stand in self.stands:
            if stand.craft.autopilot.state is State.ON_GROUND:
                self._tend(stand, seconds)
            elif stand.job is not Job.FLYING:
                stand.job = Job.FLYING
                stand.craft.pack.thirst = stand.random.uniform(1 - self._spread, 1 + self._spread)

    def _tend(self, stand: Stand, seconds: float) -> None:
        kit, craft = self._kit, stand.craft
        stand.left -= seconds
        if stand.job is Job.FETCH and stand.left <= 0:
            craft.body.position, craft.fallen = stand.pad, False
            craft.powered, craft.held, stand.job = True, False, Job.FLYING
            self._reboot(stand)
        if stand.job is Job.FLYING and not craft.fallen:
            self._receive(stand)
        if stand.job is Job.REPAIR and stand.left <= 0:
            craft.motor_ok = craft.camera_ok = True
            craft.held = False
            self._queue(stand)
        if stand.job is Job.WAIT:
            self._begin_swap(stand)
        if stand.job is Job.SWAP and stand.left <= 0:
            self._end_swap(stand)
        if kit.docks and craft.pack.charge < 1 and stand.at_hand:
            craft.pack.charge = min(1.0, craft.pack.charge + kit.charge_rate * seconds)
            craft.sensors.gauge_error = min(craft.sensors.gauge_error, 1 - craft.pack.charge)
        elif kit.in_steps and stand.job is Job.NONE and craft.pack.charge > 0.99:
            craft.pack.charge = 1.0

    def _receive(self, stand: Stand) -> None:
        craft = stand.craft
        if craft.autopilot.firmware.modeless and craft.autopilot.mode is not Mode.HOLD:
            craft.autopilot.set_mode(Mode.GUIDED)
        if not stand.at_hand:
            stand.job = Job.NONE
        elif self._kit.in_steps or (craft.motor_ok and craft.camera_ok):
            self._queue(stand)
        else:
            stand.job, stand.left, craft.held = Job.REPAIR, self._kit.repair_seconds, True

    def _queue(self, stand: Stand) -> None:
        waits = self.led and not (self._kit.docks or self._kit.in_steps)
        stand.job, stand.left = Job.WAIT, math.inf if waits else 0.0

    def _begin_swap(self, stand: Stand) -> None:
        """Its old pack comes out at the swap, or at once for a charger that would stand idle."""
        kit, craft, pool = self._kit, stand.craft, self.pool
        changes = stand.packless or not (kit.docks or "false_full" in craft.faults)
        if changes and pool.has_idle_bays and stand.left < math.inf:
            self._take_out_pack(stand)
        if stand.left > 0 or sum(other.job is Job.SWAP for other in self.stands) >= kit.crews:
            return
        if changes:
            if not pool.take():
                return
            self._take_out_pack(stand)
            stand.packless = False
        stand.job, stand.left = Job.SWAP, kit.swap_seconds
        craft.held = not kit.in_steps
        if not craft.faults.keys().isdisjoint(AT_THE_SWAP):
            craft.powered, stand.left = False, max(stand.left, _BOOT_SECONDS)

    def _take_out_pack(self, stand: Stand) -> None:
        if not stand.packless:
            self.pool.put(stand.craft.pack.charge)
            stand.packless = stand.craft.held = True

    def _end_swap(self, stand: Stand) -> None:
        craft, faults = stand.craft, stand.craft.faults
        if not craft.powered and "false_full" in faults:
            del faults["false_full"]
            craft.sensors.gauge_error = 1 - craft.pack.charge
        else:
            if not self._kit.docks:
                craft.pack.charge, craft.sensors.gauge_error = 1.0, 0.0
                self.swaps += 1
            craft.pack.worn = False
            for kind in OF_THE_PACK:
                faults.pop(kind, None)
        if not craft.powered:
            faults.pop("pack_swap", None)
            if astray := faults.pop("wrong_pad", None):
                (x, y, z), angle = stand.pad, math.tau * astray.luck
                craft.body.position = (
                    x + _ASTRAY * math.cos(angle),
                    y + _ASTRAY * math.sin(angle),
                    z,
                )
            self._reboot(stand)
        craft.powered, craft.held, stand.job = True, False, Job.NONE

    @staticmethod
    def _reboot(stand: Stand) -> None:
        stand.craft.autopilot.reboot()
        if stand.origin:
            stand.craft.autopilot.origin = stand.origin
