"""Rescue in continuous flight through the fleet code, judged against the simulator's truth."""

import json
import math
import random
from types import SimpleNamespace

from fault_missions import FAULTS, STACKS
from ifdd_ros import settings as mission_file
from ifdd_ros.fleet.loop import Fleet
from ifdd_ros.fleet.onboard_simulated import SimulatedFleet
from ifdd_ros.missions.sortie import Sortie

TICKS_A_STEP = 15
# Ticks are coarse, so the timeouts are long.
TIMING = "control.stale_seconds=22", "onboard.silence_seconds=35", "control.startup_seconds=50"


def rescue(*overrides, preset=None):
    return mission_file.load(None, ["mission.name=rescue", *overrides], preset)


def other_mission(seed):
    """The overrides for a seeded graph of 8 to 14 nodes, with its own people and fuel."""
    chance = random.Random(seed)
    nodes = chance.randint(8, 14)
    edges = {(chance.randrange(max(0, node - 3), node), node) for node in range(1, nodes)}
    while len(edges) < 1.3 * nodes:
        node = chance.randrange(nodes - 1)
        edges.add((node, min(nodes - 1, node + chance.randint(1, 4))))
    people = [
        {"node": node, "count": chance.randint(1, 5), "chance": chance.randint(3, 10) / 10}
        for node in sorted(chance.sample(range(1, nodes), min(nodes - 1, chance.randint(5, 9))))
    ]
    given = {"edges": sorted(edges), "people": people, "fuel": chance.randint(8, 13)}
    return [f"mission.{key}={json.dumps(value)}" for key, value in given.items()]


def faulty(seed):
    """The seed also picks the flight stack."""
    stack = STACKS[seed % len(STACKS)]
    pair = f"aircraft=[{{name: medic, stack: {stack}}}, {{name: relay, stack: {stack}}}]"
    return pair, FAULTS, f"simulation.seed={seed}"


class Scripted:
    """A pilot whose commands are `choose(rows)`."""

    def __init__(self, choose):
        self.redirect = choose

    def decide(self, rows, flown, lasted):
        commands = self.redirect(rows)
        return SimpleNamespace(commands=commands, reward=0, value=0, source="test", terminal=False)


def reckless(seed, *overrides):
    """A pilot that knows no guard: it flies mostly away from base, and perches anywhere."""
    sortie, chance = Sortie(rescue(*overrides).mission), random.Random(seed)

    def command(rows, uav):
        commands = list(sortie.command_names(rows, uav))
        return max(commands) if chance.random() < 0.5 else chance.choice(commands)

    return Scripted(lambda rows: (command(rows, 0), command(rows, 1)))


class Flight:
    def __init__(self, *overrides, pilot=None):
        self.settings = rescue("simulation.enabled=true", *TIMING, *overrides)
        self.simulated = SimulatedFleet(self.settings, 150 / TICKS_A_STEP)
        self.fleet, self.world = Fleet(self.settings, pilot), self.simulated.world
        self.medic, self.relay = self.world.fleet
        self.decisions, self.misread = [], []
        self.lowest_charge = 1.0  # in the air
        self.replaced = {}  # a topic's message, in place of the simulator's; None silences it
        self._grounded = [0, 0]

    def fly(self, steps):
        for _ in range(round(steps * TICKS_A_STEP)):
            self._tick()
        return self

    def _tick(self):
        fleet, world = self.fleet, self.world
        for topic, sent in self.simulated.advance():
            message = self.replaced.get(topic, sent)
            if topic in fleet.topics and message:
                fleet.receive(topic, message, world.time)
        if decision := fleet.tick(world.time):
            self.decisions.append(decision)
            self._judge(decision)
        for index, (one, craft) in enumerate(zip(fleet.aircraft, world.fleet, strict=True)):
            self.simulated.command(index, fleet.goal(index), one.origin)
            waits = one.taken and not craft.airborne and not craft.pilot
            self._grounded[index] = self._grounded[index] + 1 if waits else 0
            if self._grounded[index] > 5:  # the operator does as she is told
                if one.lost:
                    craft.position, craft.zone, craft.setpoint = craft.home, 0, None
                fleet.let_back(one.name, 0)
            if craft.airborne:
                self.lowest_charge = min(self.lowest_charge, craft.charge)

    def _judge(self, decision):
        """A state that is learned from must name the nodes where the aircraft are."""
        if decision.flown is not None:
            drift = 2 * self.settings.control.stale_seconds * self.settings.control.cruise_speed
            for (node, _, _), craft in zip(decision.state, self.world.fleet, strict=False):
                if math.dist(craft.position[:2], self.world.centres[node][:2]) > drift:
                    self.misread.append((decision.step, craft.name))

    def settle(self):
        """Stop the faults, and fly on until both are down at base. Says whether they got there."""
        self.world.faults.update = lambda _: None
        for craft in self.world.fleet:
            for kind in craft.faults.keys() - {"pack_swap"}:
                del craft.faults[kind]
        for _ in range((self.settings.mission.fuel + 2) * TICKS_A_STEP):
            if self.home:
                break
            self._tick()
        return self.home

    @property
    def home(self):
        return all(craft.zone == 0 and not craft.airborne for craft in self.world.fleet)
