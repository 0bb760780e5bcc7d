"""The greedy route: what a good engineer would fly in Rescue without learning, and our fallback.

The medic heads for whoever offers the most expected worth a step, among those whom it can reach
and still get home. The relay stays within one edge of it, and perches when nobody is left.
"""

import math

from ifdd_ros.jit import inlined, kernel
from ifdd_ros.learning.arrays import State
from ifdd_ros.missions.rescue import rules as rescue
from ifdd_ros.missions.rescue.rules import (
    BASE,
    CHANCE,
    HOVER,
    MEDIC,
    PERCH,
    RELAY,
    WORTH,
    RescueRules,
)


@kernel
def route(rules: RescueRules, state: State) -> int:
    goal = _goal(rules, state)
    if goal == BASE:
        medic, relay = rescue.homeward(rules, state, MEDIC), rescue.homeward(rules, state, RELAY)
    else:
        medic = _lead(rules, state, goal)
        relay = _escort(rules, state, rescue.destination(rules, state[MEDIC], medic), goal)
    return rescue.pack(rules, medic, relay)


@inlined
def prize(rules: RescueRules, state: State, node: int) -> float:
    """What one attempt at `node` is expected to earn."""
    waiting = rescue.is_waiting(rules, state, node)
    return float(rules.stakes[node, WORTH] * rules.stakes[node, CHANCE]) if waiting else 0.0


@inlined
def _goal(rules: RescueRules, state: State) -> int:
    goal, best = BASE, 0.0
    if min(state[MEDIC], state[RELAY]) == rescue.ABSENT:
        return goal
    for node in range(len(rules.hops)):
        rate = prize(rules, state, node) / max(rules.hops[state[MEDIC], node], 1)
        if rate > best and rescue.can_save(rules, state, node):
            goal, best = node, rate
    return goal


@inlined
def _lead(rules: RescueRules, state: State, goal: int) -> int:
    """The next move on a shortest way to `goal`, by way of the most people."""
    chosen, best, here = HOVER, -1.0, state[MEDIC]
    for command in range(1, rules.moves.shape[1]):
        there = rescue.destination(rules, here, command)
        if rules.hops[there, goal] < rules.hops[here, goal] and prize(rules, state, there) > best:
            chosen, best = command, prize(rules, state, there)
    return chosen


@inlined
def _escort(rules: RescueRules, state: State, medic: int, goal: int) -> int:
    """In range of the medic's next node, airborne, and as near to its goal as can be."""
    commands = rescue.allowed(rules, state, RELAY, True)
    chosen, least = HOVER, math.inf
    for command in range(PERCH, rules.moves.shape[1]):
        there = rescue.destination(rules, state[RELAY], command)
        gap = max(rules.hops[there, medic] - 1, 0)
        badness = float((gap * len(rules.hops) + rules.hops[there, goal]) * 2 + (command == PERCH))
        if commands >> (command - PERCH) & 1 and badness < least:
            chosen, least = command, badness
    return chosen
