"""Rescue in continuous flight through the fleet code, judged against the simulator's truth."""

import json
import math
import random
from types import SimpleNamespace

from fault_missions import Rig
from ifdd_ros import settings as mission_file

STACKS = ("standard", "mavros", "px4", "ardupilot_dds", "aerostack2")
FAULTS = (
    "simulation.faults={dropout: .01, link_loss: .01, delay: .01, nan: .01, frozen_pose: .01,"
    " weak_pack: .01, pack_swap: .05, takeover: .003}"
)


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


class Flight(Rig):
    def __init__(self, *overrides, pilot=None):
        super().__init__(rescue("simulation.enabled=true", *overrides), lambda _: pilot, tick=2.0)
        self.medic, self.relay = self.world.fleet
        self.misread = []
        self.watchers.append(self._judge)

    def steps(self, count):
        return self.fly(count * self.settings.control.step_seconds)

    def _judge(self, decision):
        """A state that is learned from must name the nodes where the aircraft are."""
        if decision and decision.flown is not None:
            for (node, _, _), craft in zip(decision.state, self.world.fleet, strict=False):
                centre, radius = self.world.steps.places[node]
                if node >= 0 and math.dist(craft.body.position[:2], centre[:2]) > 2 * radius:
                    self.misread.append((decision.step, craft.name))

    def settle(self):
        """Stop the faults, and fly on until both are down at base. Says whether they got there."""
        self.world.faults.stop()
        seconds = (self.settings.mission.fuel + 2) * self.settings.control.step_seconds
        return self.fly(seconds, lambda: self.home).home

    @property
    def home(self):
        return self.all_down and self.medic.zone == self.relay.zone == 0

    @property
    def lowest_charge(self):
        """On landing; 1 until somebody has flown."""
        aloft = (craft.pack.charge for craft in self.world.fleet if craft.body.airborne)
        return min([self.world.truth.lowest_landing, *aloft])
