"""Seeded mission files of every mission, small enough to fly a few sorties in minutes."""

import math
import random

from ifdd_ros import settings as mission_file
from ifdd_ros.airspace import Airspace
from ifdd_ros.errors import InputError

MISSIONS = ("watch", "pst", "watch", "rescue")
STACKS = ("standard", "standard", "mavlink", "mavros", "px4", "ardupilot_dds", "aerostack2")
DATUM = {"latitude": 45.0, "longitude": 7.0}
STEP_SECONDS = 60


def random_site(seed, mission=None):
    """As a dict, with no faults. Layouts that the airspace refuses are drawn again."""
    chance, name = random.Random(f"site {seed}"), mission or MISSIONS[seed % len(MISSIONS)]
    for _ in range(100):
        content = {"watch": _watch, "pst": _pst, "rescue": _rescue}[name](chance)
        _equip(content, chance)
        content["simulation"] |= {"enabled": True, "seed": seed}
        try:
            Airspace.of(mission_file.from_dict(content))
        except InputError:
            continue
        return content
    raise AssertionError(f"seed {seed} gives no site")


def _towards(start, chance, nearest, farthest, height, bearing=None):
    metres = chance.uniform(nearest, farthest)
    bearing = chance.uniform(0, math.tau) if bearing is None else bearing
    east, north = start[0] + metres * math.cos(bearing), start[1] + metres * math.sin(bearing)
    return [round(east), round(north), height]


def _watch(chance):
    posts = {}
    for index in range(chance.choice((1, 1, 2, 3))):
        post = {"position": _towards((0, 0), chance, 120, 500, chance.randint(25, 60))}
        if index == 1 and chance.random() < 0.5:
            posts["post0"]["worth"], post["via"] = 0, "post0"
        posts[f"post{index}"] = post
    count, spacing = len(posts) + chance.randint(1, 2), chance.uniform(8, 15)
    row, columns = chance.uniform(0, math.tau), chance.choice((2, count))
    aircraft = []
    for index in range(count):
        along, across = spacing * (index % columns), spacing * (index // columns)
        east = along * math.cos(row) - across * math.sin(row)
        north = along * math.sin(row) + across * math.cos(row)
        aircraft.append(
            {
                "name": f"uav{index + 1}",
                "pad": {"position": [round(east, 1), round(north, 1), 0]},
                "endurance_minutes": round(chance.uniform(5.5, 8), 1),
                "cruise_speed": chance.randint(8, 14),
            }
        )
    ground = {"charge_minutes": chance.randint(2, 6), "turnaround_minutes": chance.uniform(0.3, 1)}
    ground["repair_minutes"] = 1
    if chance.random() < 0.25:
        ground["docks"] = True
    else:
        ground |= {"packs": count + chance.randint(1, 4), "chargers": chance.randint(1, 3)}
    content = {
        "mission": {"name": "watch", "hours_between_failures": chance.choice((0.5, 40))},
        "control": {},
        "posts": posts,
        "aircraft": aircraft,
        "ground": ground,
    }
    _blow(content, chance, min(one["cruise_speed"] for one in aircraft))
    if chance.random() < 0.6:
        _fence_in(content, [post["position"] for post in posts.values()], chance)
    return content


def _fence_in(content, places, chance):
    """A tight fence, at times with a ceiling, and ragged areas across the ways to the places."""
    (west, east), (south, north) = (
        (min(0, *axis) - chance.uniform(60, 150), max(0, *axis) + chance.uniform(60, 150))
        for axis in list(zip(*places, strict=True))[:2]
    )
    content["fence"] = {"polygon": [[west, south], [east, south], [east, north], [west, north]]}
    if chance.random() < 0.5:
        content["fence"]["ceiling"] = max(place[2] for place in places) + chance.randint(25, 60)
    content["keep_out"] = []
    for x, y, _ in chance.choices(places, k=chance.randint(1, 3)):
        share, size, corners = (
            chance.uniform(0.4, 0.7),
            chance.uniform(15, 70),
            chance.randint(3, 8),
        )
        centre, turn = (x * share, y * share), chance.random()
        content["keep_out"].append(
            [
                _towards(centre, chance, size / 3, size, 0, turn + math.tau * corner / corners)[:2]
                for corner in range(corners)
            ]
        )


def _pst(chance):
    count, height, bearing = chance.randint(2, 4), chance.randint(20, 40), chance.uniform(0, 7)
    at = [0, 0, 0]
    zones = {"base": {"position": at, "radius": 10}}
    for name in ("refuel", "relay", "target"):
        bearing += chance.uniform(-1.7, 1.7)
        reach = (30, 60, 0) if name == "refuel" else (80, 180, height)
        at = _towards(at, chance, *reach, bearing)
        zones[name] = {"position": at, "radius": 10 if name == "refuel" else 25}
    mission = {"name": "pst", "uavs": count, "fuel": chance.randint(7, 10)}
    mission |= {"motor_failure": 0.02, "camera_failure": 0.02}
    return _of_zones(mission, zones, chance)


def _rescue(chance):
    nodes, zones = chance.randint(4, 7), {"base": {"position": [0, 0, 0], "radius": 15}}
    edges = []
    for node in range(1, nodes):
        parent = chance.randrange(max(0, node - 2), node)
        at = _towards(list(zones.values())[parent]["position"], chance, 100, 180, 30)
        zones[f"node{node}"] = {"position": at, "radius": 25}
        edges.append([parent, node])
    people = [
        {"node": node, "count": chance.randint(1, 4), "chance": chance.randint(4, 10) / 10}
        for node in range(1, nodes)
    ]
    mission = {"name": "rescue", "uavs": 2, "fuel": chance.randint(7, 10)}
    return _of_zones(mission | {"edges": edges, "people": people}, zones, chance)


def _of_zones(mission, zones, chance):
    """The cruise speed is given, since a simulation would hurry the default one."""
    cruise = chance.randint(10, 13)
    content = {
        "mission": mission,
        "control": {"step_seconds": STEP_SECONDS, "cruise_speed": cruise},
        "zones": zones,
        "aircraft": [{"name": f"uav{index + 1}"} for index in range(mission["uavs"])],
    }
    _blow(content, chance, cruise)
    return content


def _blow(content, chance, cruise):
    """A declared wind of up to 60% of the cruise speed, or an unknown one of up to a third."""
    declared = chance.random() < 0.5
    wind = {"speed": chance.uniform(0, 0.6 if declared else 1 / 3) * cruise}
    wind["from"] = chance.randint(0, 359)
    content["simulation"] = {"wind": wind}
    if declared:
        content["wind"] = wind


def _equip(content, chance):
    """One stack for all, with health topics, and half the time with a satellite fix."""
    stack = chance.choice(STACKS)
    for index, one in enumerate(content["aircraft"]):
        one["stack"] = stack
        if stack == "mavlink":  # which the simulator's own onboard logic never opens
            one["connection"] = f"tcp:127.0.0.1:{5760 + 10 * index}"
            continue
        if stack != "standard":
            one["camera"] = {"topic": "health"}
        if stack not in ("standard", "px4"):
            one["motor"] = {"topic": "health", "name": "motor", "keys": []}
    if stack in ("mavlink", "ardupilot_dds") or chance.random() < 0.5:
        anchor = content["aircraft"][0].get("pad") or content["zones"]["base"]
        anchor |= DATUM
    if stack not in ("standard", "aerostack2"):
        content["control"]["launch"] = chance.choice(("crew", "confirm", "auto"))
