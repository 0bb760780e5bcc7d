"""Layouts and advice on seeded sites, held to a record. The other tests show that they are safe.

A server and its nodes each work the layout out for themselves, so one that changes must raise
`wire._AIRSPACE` too. To write the record again: PYTHONPATH=test python test/airspace/test_pinned.py
"""

import json
import math
import random
from pathlib import Path

import numpy as np
import pytest

from airspace_sites import blob, box, build, polar, simple, watch
from ifdd_ros.airspace import Place
from ifdd_ros.airspace.traffic import Track, give_way
from ifdd_ros.errors import InputError

RECORD = Path(__file__).with_name("pinned.json")
RECORDED = json.loads(RECORD.read_text())


def near(rng, point, metres):
    return tuple(value + rng.uniform(-metres, metres) for value in point)


def a_watch(rng):
    site = watch(rng, rng.choice([1, 2, 3, 3, 4]), rng.randint(1, 2), reach=rng.choice([130, 600]))
    for one in site["aircraft"]:
        one["pad"] = list(near(rng, np.multiply(one["pad"], rng.choice([1, 1.1])), 0.9))
    for post in site["posts"].values():
        post |= {"position": near(rng, post["position"], 9), "radius": rng.choice([6, 14, 25])}
    return site | {"onboard": {"separation": rng.choice([1, 5, 5])}}


def a_crowded_post(rng):
    pads = [near(rng, (11 * x, 11 * y), 1) for x in range(3) for y in range(rng.randint(1, 2))]
    site = simple(pads, near(rng, (11, 5, 75), 8))
    site["posts"]["gate"]["radius"] = rng.uniform(12, 30)
    return site | {"fence": {"ceiling": rng.choice([None, 90, 76])}}


def a_fenced_watch(rng):
    site, post = a_watch(rng), near(rng, (300, 40, 60), 20)
    site["posts"] = {"gate": {"position": post, "follow": rng.choice([None, None, "boat"])}}
    edge = -min(one["pad"][0] for one in site["aircraft"]) + rng.choice([2, 6, 40])
    site["fence"] = {"polygon": box(-edge, -450, 500, 450), "ceiling": rng.choice([None, 80])}
    return site | {"keep_out": [blob(rng, (150, 20), 60), blob(rng, near(rng, post[:2], 12), 9)]}


def some_zones(rng):
    bend, height = rng.choice([0.1, 0.5, 2.2]), rng.choice([9, 14, 40, 70])
    centres = (0, 0, 0), (50, 3, 2), (200, 9, height), (200 + 150 * math.cos(bend), 150 * bend, 45)
    zones = {
        name: {"position": near(rng, at, 1), "radius": rng.choice([9, 23, 23])}
        for name, at in zip(("base", "refuel", "relay", "target"), centres, strict=True)
    }
    names = [f"u{k}" for k in range(rng.randint(2, 4))]
    lanes = {name: (*near(rng, (0, 0), 6), rng.choice([0, 1, 5])) for name in names}
    onboard = {}, {"layer_spacing": rng.choice([0, 1, 2.2])}, {"lanes": lanes}, {"separation": 16}
    return {
        "mission": {"uavs": len(names)},
        "zones": zones,
        "aircraft": [{"name": name} for name in names],
        "onboard": rng.choice(onboard) | {"transit_height": rng.choice([None, None, 20])},
        "fence": {"ceiling": rng.choice([None, None, 55])},
    }


def tight_lanes(rng):
    """Two at nearly one height round a bend, so that most are refused, with how near they come."""
    site = some_zones(rng) | {"mission": {"uavs": 2}, "aircraft": [{"name": "a"}, {"name": "b"}]}
    site["zones"]["target"]["position"] = (*near(rng, (200, 9), 160), 45)
    lanes = {"a": (0, 0, 0), "b": (*polar(rng.uniform(2.1, 3), 7 * rng.random()), rng.random())}
    return site | {"onboard": {"lanes": lanes}}


def layout(kind, rng):
    air = build(kind(rng))
    if air.layout.home is None and rng.random() < 0.4:
        yield air.keeps_routes(before := air, 0)
        moved = Place((*polar(rng.uniform(50, 250), rng.random()), rng.uniform(20, 75)), 20.0)
        air = air.with_posts(air.places | {"new": moved})
        yield from (air.keeps_routes(before, index) for index in range(len(air.pads)))
    yield air.highest
    for index, pad in enumerate(air.pads):
        yield len(air.describe(index))
        for place in air.places:
            route = air.route(index, pad, place)
            start = near(rng, rng.choice(route), rng.choice([0.5, 3, 12]))
            goal = rng.choice([None, place, near(rng, rng.choice([pad, start]), 15)])
            yield from (*route, *air.route(index, start, goal), air.stray(index, start))
            yield air.allows(near(rng, start, 25))


PLAIN = build(simple([(0.3, -10), (1, 10.5), (-0.6, 0)], (500, 31, 45)))
FENCED = build(simple([(0.3, -10), (1, 10.5), (-0.6, 0)], fence=box(-25, -30, 900, 30)))


def advice(air, rng):
    """Three aircraft about one point, each on its way or off it; the last is mostly a pilot's."""
    for _ in range(6):
        east, tracks = rng.choice([0, 0, 300]), []
        for index, pad in enumerate(air.pads):
            up = air.level(index, (east, 0)) if east else rng.uniform(0, 40)
            at = near(rng, (east + pad[0], pad[1], up), rng.choice([0.5, 1.5, 9]))
            along = rng.choice([0, 1, 1, -1])
            velocity = near(rng, (8 * along, 0, 0) if east else (0, 0, 3 * along), 0.6)
            dodge = rng.choice([None, None, near(rng, at, 4), near(rng, at, 25)])
            goal, urgent = rng.choice([None, "gate"]), rng.random() < 0.2
            tracks.append(Track(at, velocity, True, goal, False, urgent, dodge))
        if rng.random() < 0.8:
            aim, seconds = near(rng, (0, 0, 0), rng.choice([0.6, 2, 6])), rng.uniform(2, 9)
            meeting = np.add(tracks[0].position, np.multiply(tracks[0].velocity, seconds))
            at = near(rng, (meeting - np.multiply(aim, seconds)).tolist(), 6)
            tracks[2] = Track(at, aim, False)
        for index, (other, point) in sorted(give_way(air, tracks).items()):
            yield from (index, other, point)


CASES = {
    f"{kind.__name__} {seed}": (layout, kind)
    for kind in (a_watch, a_crowded_post, a_fenced_watch, some_zones, tight_lanes)
    for seed in range(24 if kind in (some_zones, tight_lanes) else 8)
} | {f"advice {seed}": (advice, FENCED if seed % 3 == 0 else PLAIN) for seed in range(48)}


def outcome(name):
    """One number that any change would move, or the refusal."""
    work, subject = CASES[name]
    try:
        numbers = np.hstack([0, *work(subject, random.Random(name))])
    except InputError as error:
        return str(error)
    return round(float(numbers @ np.sin(np.arange(len(numbers)))), 5)


@pytest.mark.parametrize("name", CASES)
def test_it_is_as_recorded(name):
    assert outcome(name) == pytest.approx(RECORDED[name], abs=1e-4)


if __name__ == "__main__":
    RECORD.write_text(json.dumps({name: outcome(name) for name in CASES}, indent=0) + "\n")
