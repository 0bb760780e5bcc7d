"""Seeded sites that are hard on separation and on the fence."""

import math
import random

from ifdd_ros import settings
from ifdd_ros.airspace import Airspace
from ifdd_ros.errors import InputError


def build(site):
    return Airspace.of(settings.from_dict(site))


def simple(pads=((0, -10), (0, 0), (0, 10)), post=(800, 0, 40), **more):
    return {
        "mission": {"name": "watch"},
        "posts": {"gate": {"position": post}},
        "aircraft": [
            {"name": f"u{k}", "pad": [*pad, 0][:3], "endurance_minutes": 25}
            for k, pad in enumerate(pads)
        ],
    } | more


def zones(relay=(173, 0, 40), target=(173, 123, 40), uavs=3, radius=10, **more):
    centres = {"base": (0, 0, 0), "refuel": (50, 0, 0), "relay": relay, "target": target}
    return {
        "mission": {"uavs": uavs},
        "zones": {name: {"position": at, "radius": radius} for name, at in centres.items()},
        "aircraft": [{"name": f"u{k}"} for k in range(uavs)],
    } | more


def box(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north]]


def pads(rng, count):
    """10 m apart in a row, a grid or a ring, at any angle; or scattered, some far away."""
    shape = rng.choice(["row", "grid", "ring", "scattered"])
    if shape == "scattered":
        spots, spread = [], rng.choice([8, 8, 60]) * math.sqrt(count)
        while len(spots) < count:
            spot = rng.uniform(-spread, spread), rng.uniform(-spread, spread)
            spots += [spot] if all(math.dist(spot, other) >= 8 for other in spots) else []
    elif shape == "ring":
        radius = 5 / math.sin(math.pi / max(2, count))
        spots = [polar(radius, math.tau * k / count) for k in range(count)]
    else:
        wide = count if shape == "row" else math.ceil(math.sqrt(count))
        spots = [(10 * (k % wide) - 5 * (wide - 1), 10 * (k // wide)) for k in range(count)]
    turn = rng.choice([0, math.pi / 2, rng.uniform(0, math.tau)])
    cos, sin = math.cos(turn), math.sin(turn)
    rng.shuffle(spots)
    return [[x * cos - y * sin, x * sin + y * cos, 0.0] for x, y in spots]


def polar(radius, angle):
    return radius * math.cos(angle), radius * math.sin(angle)


def blob(rng, centre, radius):
    """A polygon round a centre, often with dents."""
    count = rng.randint(4, 9)
    angles = (math.tau * (k + rng.uniform(0, 0.8)) / count for k in range(count))
    corners = (polar(radius * rng.uniform(0.45, 1), angle) for angle in angles)
    return [[centre[0] + x, centre[1] + y] for x, y in corners]


def watch(rng, aircraft, posts, reach=900):
    """Some of its posts are in line with a row of pads, and some overlap."""
    spots = []
    for _ in range(posts):
        angle = rng.choice([0, math.pi / 2, *(rng.uniform(0, math.tau) for _ in range(3))])
        spots.append(polar(rng.uniform(120, reach), angle))
    if posts > 2:
        spots[-1] = spots[0][0] + rng.uniform(0, 30), spots[0][1]
    kinds = [{"cruise_speed": rng.uniform(7, 14), "climb_speed": rng.uniform(2, 4)} for _ in "ab"]
    return {
        "mission": {"name": "watch"},
        "posts": {
            f"p{k}": {"position": [x, y, rng.choice([20, 40, 60, 60, 100])]}
            for k, (x, y) in enumerate(spots)
        },
        "aircraft": [
            {"name": f"u{k}", "pad": pad, "endurance_minutes": 25, **rng.choice(kinds)}
            for k, pad in enumerate(pads(rng, aircraft))
        ],
    }


def fenced(rng, site, ceiling=None):
    """The site with a dented fence, and keep-out areas across the straight ways to its posts."""
    spots = [post["position"][:2] for post in site["posts"].values()]
    reach = max(math.hypot(*spot) for spot in spots) + 100
    for _ in range(200):
        areas = []
        for _ in range(rng.randint(1, 5)):
            (x, y), share = rng.choice(spots), rng.uniform(0.15, 0.9)
            areas.append(blob(rng, (x * share, y * share), rng.uniform(15, 0.25 * reach)))
        fence = {"polygon": blob(rng, (0, 0), reach * rng.uniform(1.1, 2.2)), "ceiling": ceiling}
        tried = site | {"fence": fence, "keep_out": areas}
        try:
            build(tried)
        except InputError:
            continue
        return tried
    raise AssertionError("no fence fits this site")


def fenced_watch(seed, most_aircraft=8, most_posts=4):
    """Half have a ceiling of 120 m, which presses the layers down under the higher posts."""
    rng = random.Random(seed)
    site = watch(rng, rng.randint(2, most_aircraft), rng.randint(1, most_posts))
    return fenced(rng, site, rng.choice([None, 120]))
