"""The rotation rule: what a good engineer would fly without learning, and our fallback.

Fill the target first and then each relay zone, from those already out there and then from the
zone behind. Send for a relief one step before a UAV must leave. Everyone else goes home, for
repair if anything is broken.
"""

from typing import NamedTuple

from ifdd_ros.jit import inlined, kernel
from ifdd_ros.learning.arrays import Ints, State, ints
from ifdd_ros.missions.pst import rules as pst
from ifdd_ros.missions.pst.rules import (
    ABSENT,
    ADVANCE,
    BASE,
    CAMERA,
    FUEL,
    LOITER,
    MOTOR,
    REFUEL,
    RELAY,
    RETREAT,
    WIDTH,
    PstRules,
)

_UNASSIGNED = -1


class Rotation(NamedTuple):
    spares: int  # cameras kept on the target beyond those wanted
    commands: Ints  # scratch

    @staticmethod
    def of(rules: PstRules) -> "Rotation":
        # A post takes about two UAVs in rotation; the fleet beyond that can stand by aloft.
        posts = rules.target - RELAY + rules.cameras
        spares = min(max(rules.uavs - 2 * posts, 0), rules.cameras // 2)
        return Rotation(spares, ints(rules.uavs))


@kernel
def rotate(rules: PstRules, rotation: Rotation, state: State) -> int:
    commands = rotation.commands
    for uav in range(rules.uavs):
        commands[uav] = _UNASSIGNED
    for posts in (1, 0):  # the posts first; spares only from whoever is left
        cameras = rules.cameras if posts else rotation.spares
        for zone in range(rules.target, REFUEL, -1):
            relays = posts if zone < rules.target else 0
            cameras = _man(rules, state, commands, zone, cameras, relays)
    for uav in range(rules.uavs):
        if commands[uav] == _UNASSIGNED:
            commands[uav] = _stand_down(rules, state, uav)
    return pst.pack(commands)


@kernel
def _man(
    rules: PstRules, state: State, commands: Ints, zone: int, cameras: int, relays: int
) -> int:
    """Post UAVs to `zone`; give how many must wait in the zone behind to fill the gaps next."""
    wanted = 0
    for post in range(cameras + relays):
        uav = _best_for(rules, state, commands, zone, post < cameras)
        if uav == _UNASSIGNED:
            wanted += 1
            continue
        commands[uav] = LOITER + zone - state[WIDTH * uav]
        wanted += int(pst.spare_fuel(zone, state[WIDTH * uav + FUEL] - 1) == 0)
    return wanted


@inlined
def _best_for(rules: PstRules, state: State, commands: Ints, zone: int, camera: bool) -> int:
    best, best_rank = _UNASSIGNED, -1
    for uav in range(rules.uavs):
        at = WIDTH * uav
        here, fuel = state[at], state[at + FUEL]
        near = here == zone or here == zone - 1 or (here == zone + 1 and not camera)
        if commands[uav] != _UNASSIGNED or not near or not state[at + MOTOR]:
            continue
        # A camera must be able to go on to the target and back.
        goal = rules.target if camera else zone
        able = pst.spare_fuel(goal, fuel - 1 - (goal - zone)) >= 0
        if not able or (camera and not state[at + CAMERA]):
            continue
        # With no spares aloft, a relay with a camera is the next relief. Else save the cameras.
        suits = int(state[at + CAMERA] == int(rules.cameras == 1))
        rank = (2 * int(here >= zone) + suits) * (rules.fuel + 1) + fuel
        if rank > best_rank:
            best, best_rank = uav, rank
    return best


@inlined
def _stand_down(rules: PstRules, state: State, uav: int) -> int:
    at = WIDTH * uav
    zone, whole = state[at], state[at + MOTOR] != 0 and state[at + CAMERA] != 0
    if zone == ABSENT:
        return LOITER
    if zone > REFUEL:
        return RETREAT
    wish = (ADVANCE if whole else LOITER) if zone == BASE else (LOITER if whole else RETREAT)
    if pst.allowed(rules, state, uav, True) >> wish & 1:
        return wish
    return pst.homeward(zone, state[at + MOTOR])
