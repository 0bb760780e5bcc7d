"""Rescue, without chance: moves, the guard, the attempt and the reward.

A state is flat: each UAV's node and fuel, whether the relay is perched, then a flag for each site
whose people are saved. A command is HOVER, k for the node's k-th neighbour, or PERCH.
"""

from typing import NamedTuple

import numpy as np

from ifdd_ros.jit import inlined
from ifdd_ros.learning.arrays import Floats, Ints, State, copy_first
from ifdd_ros.learning.protocols import NONE
from ifdd_ros.settings.mission import MissionSettings
from ifdd_ros.settings.rescue import hops, neighbours

MEDIC, MEDIC_FUEL, RELAY, RELAY_FUEL, PERCHED, SAVED = range(6)
ABSENT, BASE = -1, 0
PERCH, HOVER = -1, 0
WORTH, CHANCE = range(2)


class RescueRules(NamedTuple):
    fuel: int
    fuel_cost: float
    crash_cost: float
    moves: Ints  # a row a node: itself, its neighbours, then NONE
    hops: Ints  # between any two nodes
    flag_of: Ints  # by node: where the state says that its people are saved, or NONE
    stakes: Floats  # a row a node: the WORTH of its people, and the CHANCE of an attempt

    @staticmethod
    def of(mission: MissionSettings) -> "RescueRules":
        around = neighbours(mission.edges)
        nodes = range(len(around))
        moves = np.full((len(around), 1 + max(map(len, around))), NONE, np.int64)
        table = np.zeros((len(around), len(around)), np.int64)
        for node in nodes:
            moves[node, : 1 + len(around[node])] = node, *around[node]
            found = hops(around, node)
            table[node] = [found[other] for other in nodes]
        flag_of, stakes = np.full(len(around), NONE, np.int64), np.zeros((len(around), 2))
        for index, site in enumerate(mission.people):
            flag_of[site.node] = SAVED + index
            stakes[site.node] = site.count * mission.save_reward, site.chance
        costs = float(mission.fuel_cost), float(mission.crash_cost)
        return RescueRules(mission.fuel, *costs, moves, table, flag_of, stakes)


@inlined
def pack(rules: RescueRules, medic: int, relay: int) -> int:
    return int(medic + rules.moves.shape[1] * (relay - PERCH))


@inlined
def unpack(rules: RescueRules, action: int) -> tuple[int, int]:
    return action % rules.moves.shape[1], action // rules.moves.shape[1] + PERCH


@inlined
def destination(rules: RescueRules, node: int, command: int) -> int:
    """A command that names no neighbour leaves a UAV where it is."""
    there = NONE if node == ABSENT or command == PERCH else int(rules.moves[node, command])
    return node if there == NONE else there


@inlined
def steps_home(rules: RescueRules, node: int, perched: bool) -> int:
    """Also the fuel that it takes: taking off is a step of its own."""
    return 0 if node <= BASE else int(rules.hops[node, BASE]) + int(perched)


@inlined
def is_legal(rules: RescueRules, state: State, uav: int, command: int) -> bool:
    """`uav` is MEDIC or RELAY."""
    if command == PERCH:
        return uav == RELAY
    grounded = uav == RELAY and state[PERCHED] != 0 and command != HOVER
    return bool(rules.moves[state[uav], command] != NONE and state[uav + 1] > 0 and not grounded)


@inlined
def is_safe(rules: RescueRules, state: State, uav: int, command: int) -> bool:
    """The guard: afterwards it has the fuel to get home, and the time, which is the medic's."""
    needed = steps_home(rules, destination(rules, state[uav], command), command == PERCH)
    return bool(needed <= min(state[uav + 1] - int(command != PERCH), state[MEDIC_FUEL] - 1))


@inlined
def homeward(rules: RescueRules, state: State, uav: int) -> int:
    """The last resort, whatever the fuel."""
    node = state[uav]
    if node <= BASE:
        return PERCH if uav == RELAY else HOVER
    if uav == RELAY and state[PERCHED]:
        return HOVER
    command = 1
    while rules.hops[rules.moves[node, command], BASE] >= rules.hops[node, BASE]:
        command += 1
    return command


@inlined
def allowed(rules: RescueRules, state: State, uav: int, guard: bool) -> int:
    """Bit `command - PERCH` for each command that this UAV may be given. Never none.

    Neither UAV can save anyone alone, so one goes home if the other is not available.
    """
    commands = 0
    if state[MEDIC] != ABSENT and state[RELAY] != ABSENT:
        for command in range(PERCH, rules.moves.shape[1]):
            legal = is_legal(rules, state, uav, command)
            if legal and (not guard or is_safe(rules, state, uav, command)):
                commands |= 1 << (command - PERCH)
    return commands if commands else 1 << (homeward(rules, state, uav) - PERCH)


@inlined
def is_waiting(rules: RescueRules, state: State, node: int) -> bool:
    return bool(node != ABSENT and rules.flag_of[node] != NONE and not state[rules.flag_of[node]])


@inlined
def can_save(rules: RescueRules, state: State, node: int) -> bool:
    """Whether people wait there, and the medic has the fuel for an attempt and the way home."""
    trip = max(rules.hops[state[MEDIC], node], 1) + rules.hops[node, BASE]
    return is_waiting(rules, state, node) and bool(trip <= state[MEDIC_FUEL])


@inlined
def is_linked(rules: RescueRules, state: State) -> bool:
    medic, relay = state[MEDIC], state[RELAY]
    return bool(medic != ABSENT and relay != ABSENT and rules.hops[medic, relay] <= 1)


@inlined
def attempts(rules: RescueRules, after: State) -> bool:
    """Whether a move that ends in `after` is followed by an attempt at the medic's node."""
    return is_waiting(rules, after, after[MEDIC]) and is_linked(rules, after)


@inlined
def is_over(state: State) -> bool:
    return bool(state[MEDIC_FUEL] == 0 and state[MEDIC] != ABSENT)


@inlined
def has_crashed(state: State) -> bool:
    return is_over(state) and bool(state[MEDIC] > BASE or state[RELAY] > BASE)


@inlined
def move(rules: RescueRules, state: State, action: int, after: State) -> float:
    """Apply the commands, with no attempt, and give what they cost. `after` may be `state`."""
    medic, relay = unpack(rules, action)
    copy_first(len(state), state, after)
    after[MEDIC] = destination(rules, state[MEDIC], medic)
    after[RELAY] = destination(rules, state[RELAY], relay)
    after[PERCHED] = relay == PERCH
    after[MEDIC_FUEL] = max(state[MEDIC_FUEL] - 1, 0)
    after[RELAY_FUEL] = max(state[RELAY_FUEL] - int(relay != PERCH), 0)
    return rules.fuel_cost * (1 + int(relay != PERCH)) + rules.crash_cost * has_crashed(after)
