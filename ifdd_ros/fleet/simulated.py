"""A simulated fleet with its onboard nodes and its people, all in one process."""

import math
from collections.abc import Callable

from ifdd_ros.fleet.snapshot import Aircraft, Snapshot
from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.vehicle.onboard import Onboard
from ifdd_ros.vehicle.reasons import Code
from ifdd_ros.vehicle.wire import REPORT_TOPIC, Order, digest
from ifdd_sim.link import ModelLink
from ifdd_sim.telemetry import Message
from ifdd_sim.world import Flight

_STRAY_METRES = 50.0
_ON_THE_MARK = 2.0  # metres from its pad, within which the operator says that it stands there
_UNMENDED = "takeover", "failsafe", "twin", "refused_arming"


class SimulatedFleet:
    """Let each aircraft `hear` the server, and `advance`. `world` is the truth."""

    def __init__(self, world: Flight, period: float, told: Settings | None = None) -> None:
        """`period` is the usual time between ticks. The nodes may be `told` a wrong file."""
        self.world, self._period, told = world, period, told or world.settings
        air, site = world.air if told is world.settings else None, digest(told)
        self.links = [
            ModelLink(craft, radio, one.launch(told.control) == "crew")
            for one, craft, radio in zip(told.aircraft, world.fleet, world.radios, strict=True)
        ]
        self.onboards = [
            Onboard(told, index, link, period, air, site) for index, link in enumerate(self.links)
        ]
        self._topics = [f"{one.name}/{REPORT_TOPIC}" for one in told.aircraft]
        world.telemetry(world.time)  # each node has a reading by its first tick

    def hear(self, index: int, order: Order) -> None:
        faults = self.world.fleet[index].faults
        if "stray_origin" in faults:
            angle = math.tau * faults.pop("stray_origin").luck
            stray = _STRAY_METRES * math.cos(angle), _STRAY_METRES * math.sin(angle), 0.0
            order = order._replace(origin=stray)
        if "link_loss" not in faults:
            self.onboards[index].hear(order, self.world.time)

    def hear_goal(self, index: int, goal: Point) -> None:
        if "link_loss" not in self.world.fleet[index].faults:
            self.onboards[index].hear_goal(goal, self.world.time)

    def advance(self, seconds: float | None = None, epoch: float = 0.0) -> list[Message]:
        """Fly on, and give the messages that reach the server, stamped `epoch + world.time`."""
        world = self.world
        for onboard, radio, topic in zip(self.onboards, world.radios, self._topics, strict=True):
            radio.report = topic, onboard.tick(world.time)
        world.advance(self._period if seconds is None else seconds)
        return world.telemetry(epoch + world.time)


class People:
    """The crew and the operator, who do what the fleet's snapshot asks, and nothing else."""

    def __init__(self, world: Flight, order: Callable[[str, str], object] | None) -> None:
        """`order` takes an order and an aircraft. Without it, somebody else is the operator."""
        self._world, self._order = world, order
        self._indices = {craft.name: index for index, craft in enumerate(world.fleet)}
        ground = world.ground
        self._work = {"launch": ground.launch, "fetch": ground.fetch, "land": ground.land}

    def read(self, snapshot: Snapshot) -> None:
        aircraft = {one.name: one for one in snapshot.aircraft if one.name in self._indices}
        ground = self._world.ground
        ground.led = True
        for task in snapshot.tasks:
            if task.aircraft not in aircraft:
                continue
            if task.kind == "swap":
                ground.swap(self._indices[task.aircraft], task.due - snapshot.time)
            elif task.due > snapshot.time:
                continue
            elif task.kind in self._work:
                self._work[task.kind](self._indices[task.aircraft])
            elif task.kind == "confirm" and self._order:
                self._order("launch", task.aircraft)
            elif task.kind == "place" and self._order:
                self._place(aircraft[task.aircraft], self._order)
        for one in aircraft.values():
            if self._order and "let_back" in one.orders and self._is_mended(one):
                self._order("let_back", one.name)

    def _is_mended(self, one: Aircraft) -> bool:
        """She leaves out what she took out herself, and wants a used pack swapped."""
        craft = self._world.fleet[self._indices[one.name]]
        stays_out = one.reason.code in (Code.TAKEN_OUT, Code.USED_PACK)
        return not (stays_out or craft.autopilot.armed) and craft.faults.keys().isdisjoint(
            _UNMENDED
        )

    def _place(self, one: Aircraft, order: Callable[[str, str], object]) -> None:
        world, index = self._world, self._indices[one.name]
        craft = world.fleet[index]
        if craft.body.airborne or not craft.powered:
            return
        for words in one.orders:
            if words.startswith("found_at_"):
                place = words.removeprefix("found_at_")
                mark = world.air.station(index, None if place == "pad" else place, landed=True)
                if math.dist(craft.body.position, mark) <= _ON_THE_MARK:
                    order(words, one.name)
                    return
        world.ground.fetch(index)
