"""Watches for tests and benchmarks: the six sites, plain ones, and random ones of every size."""

import math
import random
from pathlib import Path

import numpy as np

from ifdd_ros import settings as mission_file
from ifdd_ros.errors import InputError
from ifdd_ros.missions.watch.site import Site
from ifdd_ros.policy import watch_scoring
from ifdd_ros.policy.agent import BY_RULE
from ifdd_ros.policy.watch_policy import WatchAgent
from ifdd_ros.settings.presets import BY_MISSION

FOLDER = Path(__file__).parents[1] / "benchmarks" / "sites"
# Percent covered in an independent model with ticks of 5 s and none of our costs: its tuned
# stopwatch, the best policy that was found in it, and its ceiling.
REFERENCE = {
    "one-target": (99.5, 99.6, 99.6),
    "fragile": (92.0, 96.1, 98.9),
    "two-fires": (77.6, 81.9, 99.3),
    "docks": (63.4, 70.4, 80.2),
    "ridge": (71.8, 74.6, 99.2),
    "harbour": (86.4, 87.4, 99.5),
}


def named(name, *overrides):
    return mission_file.load(FOLDER / f"{name}.yaml", overrides)


def loaded(content):
    """As from a file, with the watch's own defaults for the learner."""
    return mission_file.from_dict(BY_MISSION["watch"] | content)


def square_site(settings, costs):
    """As the reference flies: up, along and down, from one pad. `costs` are ours or none."""
    site, ground = Site.of(settings), settings.ground
    places = np.array([*settings.places().posts.values(), (0, 0, 0)])
    apart = places[:, None] - places
    for index, able in enumerate(settings.performances()):
        along = np.hypot(apart[..., 0], apart[..., 1]) / able.cruise
        site.legs[index] = along + abs(apart[..., 2]) / able.climb
    if not costs:
        return site._replace(surge=1.0)
    site.legs[:, -1, :-1] += ground.takeoff_seconds
    site.legs[:, :-1, -1] += ground.landing_seconds
    return site


def by_stopwatch(settings, site=None, watches=400):
    agent = WatchAgent(settings, site or Site.of(settings))
    watch_scoring.tune_stopwatch(agent)
    return watch_scoring.fly(agent, BY_RULE, watches, 0, "evaluation")


def ring(posts, aircraft, metres=1000, minutes=25, **ground):
    """Equally distant posts, and no failures."""
    turns = (math.tau * post / posts for post in range(posts))
    places = ([round(metres * math.cos(a)), round(metres * math.sin(a)), 40] for a in turns)
    quad = {"endurance_minutes": minutes, "cruise_speed": 10}
    return {
        "mission": {"name": "watch", "hours_between_failures": 1e9},
        "posts": {f"post{n + 1}": {"position": at} for n, at in enumerate(places)},
        "aircraft": [{"name": f"uav{n + 1}", "pad": _pad(n), **quad} for n in range(aircraft)],
        "ground": ground,
    }


def _pad(index):
    return [12 * (index % 6), 12 * (index // 6), 0]


def random_watch(seed, aircraft=None, posts=None, wind=None):
    """As a dict. A site that cannot be flown is drawn again."""
    chance = random.Random(f"watch {seed}")
    while True:
        count = aircraft or chance.choice((2, 3, 3, 4, 4, 5, 6, 8))
        places = posts or chance.randint(1, max(1, round(count * 0.7)))
        content = _draw(chance, count, places, chance.choice((0, 3, 5)) if wind is None else wind)
        try:
            Site.of(mission_file.from_dict(content))
        except InputError:
            continue
        return content


def _draw(chance, count, places, wind):
    posts = {}
    for index in range(places):
        metres, bearing = chance.uniform(400, 2500), chance.uniform(0, math.tau)
        at = [round(metres * math.cos(bearing)), round(metres * math.sin(bearing))]
        post = {"position": [*at, chance.randint(40, 100)], "worth": chance.randint(1, 3)}
        if index % 2 and chance.random() < 0.4:
            post["via"] = f"post{index - 1}"
            halfway = [at[0] // 2, at[1] // 2, 80]
            posts[post["via"]] = {"position": halfway, "worth": chance.choice((0, 0, 1))}
        posts[f"post{index}"] = post
    kinds = [
        {"endurance_minutes": chance.randint(18, 45), "cruise_speed": chance.randint(9, 15)}
        for _ in range(chance.choice((1, 1, 2, 3)))
    ]
    fleet = [{"name": f"uav{n + 1}", "pad": _pad(n), **chance.choice(kinds)} for n in range(count)]
    ground = {"charge_minutes": chance.randint(30, 80), "turnaround_minutes": chance.randint(1, 5)}
    ground["repair_minutes"] = chance.choice((10, 30, 90))
    if chance.random() < 0.25:
        ground["docks"] = True
    else:
        ground |= {"packs": round(count * chance.uniform(1, 3.5)), "crews": 1 + count // 5}
        ground["chargers"] = max(1, round(count * chance.uniform(0.4, 1.6)))
    mission = {"name": "watch", "hours": chance.choice((4, 8, 12))}
    mission["hours_between_failures"] = chance.choice((2, 10, 40, 200))
    return {
        "mission": mission,
        "posts": posts,
        "aircraft": fleet,
        "ground": ground,
        "wind": {"speed": wind, "from": chance.randint(0, 359)},
    }
