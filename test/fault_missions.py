"""The real fleet and onboard code against the simulator's physics, with no ROS."""

import math  # noqa: I001, RUF100

from ifdd_ros.fleet.core import Fleet
from ifdd_ros.fleet.simulated import People, SimulatedFleet
from ifdd_sim.world import Flight


class Rig:
    """`world` is the truth. The server and the nodes may be `told` other settings."""

    def __init__(self, settings, pilot=None, tick=1.0, told=None, look_seconds=4.0):
        self.settings, self.tick = told or settings, tick
        self.world = Flight(settings)
        self.simulated = SimulatedFleet(self.world, tick, told)
        self.fleet = Fleet(self.settings, pilot)
        self.people = People(self.world, lambda order, name: self.fleet.order(order, name))
        self.decisions = []
        self._look_seconds, self._looked = look_seconds, -math.inf

    def step(self):
        fleet, world, messages = self.fleet, self.world, self.simulated.advance()
        topics, now = fleet.topics, world.time
        for topic, message in messages:
            if topic in topics:
                fleet.receive(topic, message, now)
        if decision := fleet.tick(now):
            self.decisions.append(decision)
        for index, order in enumerate(fleet.wire):
            self.simulated.hear(index, order)
        if now - self._looked >= self._look_seconds:
            self._looked = now
            self.people.read(fleet.snapshot())

    def fly(self, seconds, until=lambda: False):
        end = self.world.time + seconds
        while self.world.time < end and not until():
            self.step()
        return self
