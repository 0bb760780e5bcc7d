"""Rescue as the learner sees it."""

from typing import NamedTuple

from ifdd_ros.learning.arrays import Ints, State, ints
from ifdd_ros.learning.features.indicators import Variable
from ifdd_ros.learning.problem import Problem
from ifdd_ros.missions.rescue import rules as rescue
from ifdd_ros.missions.rescue.baseline import prize, route
from ifdd_ros.missions.rescue.features import Reachable
from ifdd_ros.missions.rescue.rules import CHANCE, HOVER, MEDIC, PERCH, PERCHED, RELAY, RescueRules
from ifdd_ros.settings.learner import LearnerSettings
from ifdd_ros.settings.mission import MissionSettings


class RescueTask(NamedTuple):
    rules: RescueRules
    guard: bool
    turns: int

    def options(self, state: State, incumbent: int, turn: int, out: Ints) -> int:
        rules, count = self.rules, 0
        medics = rescue.allowed(rules, state, MEDIC, self.guard)
        relays = rescue.allowed(rules, state, RELAY, self.guard)
        for relay in range(PERCH, rules.moves.shape[1]):
            for medic in range(rules.moves.shape[1]):
                out[count] = rescue.pack(rules, medic, relay)
                count += medics >> (medic - PERCH) & relays >> (relay - PERCH) & 1
        return count

    def effort(self, state: State, action: int) -> int:
        medic, relay = rescue.unpack(self.rules, action)
        return int(medic > HOVER) + int(relay > HOVER)

    def suggest(self, state: State) -> int:
        return route(self.rules, state)

    def foresee(self, state: State, action: int, after: State) -> float:
        reward = -rescue.move(self.rules, state, action, after)
        linked = rescue.is_linked(self.rules, after)
        return reward + prize(self.rules, after, after[MEDIC]) if linked else reward

    def toll(self, state: State, action: int) -> float:
        return 0.0

    def promise(self, after: State) -> float:
        """What the best attempt that the next step could make is expected to earn."""
        rules, here, best = self.rules, after[MEDIC], 0.0
        for command in range(rules.moves.shape[1]):
            node = rescue.destination(rules, here, command)
            in_range = rules.hops[after[RELAY], node] <= 2 - after[PERCHED]  # once it has moved
            if in_range and rescue.can_save(rules, after, node):
                worth = prize(rules, after, node)
                if node == here and rescue.is_linked(rules, after):  # if this step's one fails
                    worth *= 1 - rules.stakes[node, CHANCE]
                best = max(best, worth)
        return best


def describe(mission: MissionSettings, learner: LearnerSettings) -> Problem:
    rules = RescueRules.of(mission)
    nodes, width = rules.moves.shape
    variables = [
        Variable.discrete(f"{uav} {name}", values)
        for uav in ("medic", "relay")
        for name, values in (("node", nodes), ("fuel", rules.fuel + 1))
    ]
    variables.append(Variable.discrete("relay perched", 2))
    variables += [Variable.discrete(f"node{site.node} saved", 2) for site in mission.people]
    return Problem(
        task=RescueTask(rules, learner.guard, 1),
        variables=tuple(variables),
        blank=ints(len(variables)),
        actions=width * (width + 1),
        options=width * (width + 1),
        gamma=1.0,
        steps=500_000,
        foreseeable=True,
        symmetric=Reachable.of(rules),
    )
