"""PST, written out slowly from its rules. It shares no code with the product."""

import itertools
from typing import NamedTuple

BASE, REFUEL = 0, 1


class Uav(NamedTuple):
    zone: int
    fuel: int
    motor: int
    camera: int


def start(mission):
    return tuple(Uav(BASE, mission.fuel, 1, 1) for _ in range(mission.uavs))


def legal(mission, uav):
    commands = {0, 1, 2}
    if uav.zone == BASE or uav.fuel == 0:
        commands.discard(0)
    if uav.zone == mission.relays + 2 or uav.fuel == 0 or not uav.motor:
        commands.discard(2)
    if not uav.motor and uav.zone not in (BASE, REFUEL):
        commands.discard(1)
    return sorted(commands)


def joint_actions(mission, fleet):
    """Ordered with the first UAV's command changing fastest."""
    choices = [legal(mission, uav) for uav in reversed(fleet)]
    return [commands[::-1] for commands in itertools.product(*choices)]


def step(mission, fleet, commands, draw):
    """The next fleet, the reward and whether one crashed. `draw()` is uniform in [0, 1)."""
    text, target = mission.rules == "text", mission.relays + 2
    relays = {
        uav.zone
        for uav, command in zip(fleet, commands, strict=True)
        if not text or (uav.motor and command == 1)
    }
    cameras = sum(uav.zone == target and uav.camera for uav in fleet)
    linked = relays >= set(range(2, target))
    reward = mission.cover_reward * min(cameras, mission.cameras) * linked
    after = []
    for (zone, fuel, motor, camera), command in zip(fleet, commands, strict=True):
        zone += command - 1
        if text or command != 1 or zone not in (BASE, REFUEL):
            fuel = max(fuel - 1, 0)
            reward -= mission.fuel_cost
        if draw() < mission.motor_failure:
            motor = 0
        if draw() < mission.camera_failure:
            camera = 0
        if zone == REFUEL and (text or command == 1):
            fuel = mission.fuel
        if zone == BASE and (text or command == 1):
            motor = camera = 1
        after.append(Uav(zone, fuel, motor, camera))
    crashed = any(uav.fuel == 0 and uav.zone != REFUEL for uav in after)
    return tuple(after), reward - mission.crash_cost * crashed, crashed


def initial_features(mission, fleet):
    """An indicator for each zone and fuel value, a working motor and a working camera."""
    zones, fuels = mission.relays + 3, mission.fuel + 1
    active = set()
    for index, uav in enumerate(fleet):
        first = index * (zones + fuels + 2)
        active |= {first + uav.zone, first + zones + uav.fuel}
        active |= {first + zones + fuels} if uav.motor else set()
        active |= {first + zones + fuels + 1} if uav.camera else set()
    return frozenset(active)
