"""Persistent Search and Track, without chance: both rule sets, the guard and the reward.

A state is flat, with four entries a UAV. An action holds one command a UAV as base-3 digits, the
first UAV's lowest.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ifdd_ros.jit import inlined
from ifdd_ros.learning.arrays import Ints, State
from ifdd_ros.settings.mission import MissionSettings

ZONE, FUEL, MOTOR, CAMERA = range(4)
WIDTH = 4
ABSENT, BASE, REFUEL, RELAY = -1, 0, 1, 2  # RELAY is the first relay zone
RETREAT, LOITER, ADVANCE = range(3)


class PstRules(NamedTuple):
    uavs: int
    fuel: int
    target: int  # its zone
    cameras: int
    text: bool  # the paper's prose, rather than the authors' code
    cover_reward: float
    fuel_cost: float
    crash_cost: float

    @staticmethod
    def of(mission: MissionSettings) -> "PstRules":
        costs = map(float, (mission.cover_reward, mission.fuel_cost, mission.crash_cost))
        target, text = RELAY + mission.relays, mission.rules == "text"
        return PstRules(mission.uavs, mission.fuel, target, mission.cameras, text, *costs)


@inlined
def burn(rules: PstRules, zone: int, command: int) -> int:
    return int(rules.text or command != LOITER or zone > REFUEL)


@inlined
def refuels(rules: PstRules, zone: int, command: int) -> bool:
    return zone + command - LOITER == REFUEL and (rules.text or command == LOITER)


@inlined
def repairs(rules: PstRules, zone: int, command: int) -> bool:
    return zone + command - LOITER == BASE and (rules.text or command == LOITER)


@inlined
def spare_fuel(zone: int, fuel: int) -> int:
    """What is left after flying home, which is the refuel zone."""
    return fuel - abs(zone - REFUEL)


@inlined
def is_legal(rules: PstRules, zone: int, fuel: int, motor: int, command: int) -> bool:
    if command == LOITER:
        return motor != 0 or zone <= REFUEL
    if command == RETREAT:
        return fuel > 0 and zone > BASE
    return fuel > 0 and zone < rules.target and motor != 0


@inlined
def is_safe(rules: PstRules, zone: int, fuel: int, command: int) -> bool:
    """The guard: after this command, the UAV can still reach fuel."""
    left = spare_fuel(zone + command - LOITER, fuel - burn(rules, zone, command))
    return left >= 0 or (zone == REFUEL and command == LOITER)


@inlined
def homeward(zone: int, motor: int) -> int:
    """The last resort. A broken motor is repaired at base before it flies again."""
    if zone > REFUEL:
        return RETREAT
    return ADVANCE if zone == BASE and motor != 0 else LOITER


@inlined
def allowed(rules: PstRules, state: State, uav: int, guard: bool) -> int:
    """A bit for each command that this UAV may be given. Never none."""
    zone, fuel, motor = state[WIDTH * uav], state[WIDTH * uav + FUEL], state[WIDTH * uav + MOTOR]
    if zone == ABSENT:
        return 1 << LOITER
    commands = 0
    for command in range(3):
        safe = not guard or is_safe(rules, zone, fuel, command)
        commands |= int(safe and is_legal(rules, zone, fuel, motor, command)) << command
    return commands if commands else 1 << homeward(zone, motor)


@inlined
def watching(rules: PstRules, state: State, action: int) -> int:
    """The cameras that count: none unless every relay zone is manned.

    The text rules want each relay to loiter; an `action` of -1 takes that for granted.
    """
    manned = cameras = 0
    for at in range(0, len(state), WIDTH):
        zone = state[at + ZONE]
        relaying = RELAY <= zone < rules.target
        if rules.text:
            relaying = relaying and state[at + MOTOR] != 0 and (action < 0 or action % 3 == LOITER)
            action //= 3
        manned |= int(relaying) << max(zone, 0)
        cameras += int(zone == rules.target) * state[at + CAMERA]
    return _counted(rules, manned, cameras)


@inlined
def lapsing(rules: PstRules, state: State, action: int) -> int:
    """Of the cameras that count, those that would not if the UAVs that move were gone already."""
    counted = watching(rules, state, action)
    manned = cameras = 0
    for at in range(0, len(state), WIDTH):
        zone = state[at + ZONE] if action % 3 == LOITER else BASE
        action //= 3
        manned |= int(RELAY <= zone < rules.target) << max(zone, 0)
        cameras += int(zone == rules.target) * state[at + CAMERA]
    return max(counted - _counted(rules, manned, cameras), 0)


@inlined
def _counted(rules: PstRules, manned: int, cameras: int) -> int:
    """`manned` has a bit for each relay zone with a relay in it."""
    linked = manned == (1 << rules.target) - (1 << RELAY)
    return min(cameras, rules.cameras) if linked else 0


@inlined
def has_crashed(state: State) -> bool:
    crashed = False
    for at in range(0, len(state), WIDTH):
        crashed |= state[at + FUEL] == 0 and state[at] != REFUEL and state[at] != ABSENT
    return crashed


@inlined
def move(rules: PstRules, state: State, action: int, after: State) -> float:
    """Apply the commands, with no failures, and give the reward. `after` may be `state`."""
    reward = rules.cover_reward * watching(rules, state, action)
    burnt = 0
    for at in range(0, len(state), WIDTH):
        zone, fuel, command = state[at + ZONE], state[at + FUEL], action % 3
        action //= 3
        repaired = 0
        if zone != ABSENT:
            used = burn(rules, zone, command)
            burnt += used
            fuel = rules.fuel if refuels(rules, zone, command) else max(fuel - used, 0)
            repaired = int(repairs(rules, zone, command))
            zone = min(max(zone + command - LOITER, BASE), rules.target)
        after[at + ZONE], after[at + FUEL] = zone, fuel
        after[at + MOTOR] = state[at + MOTOR] | repaired
        after[at + CAMERA] = state[at + CAMERA] | repaired
    return reward - rules.fuel_cost * burnt - rules.crash_cost * has_crashed(after)


@inlined
def pack(commands: Ints | Sequence[int]) -> int:
    action = 0
    for uav in range(len(commands) - 1, -1, -1):
        action = 3 * action + int(commands[uav])
    return action
