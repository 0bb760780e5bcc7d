"""Coverage by the clock, against its definition read literally."""

import itertools
import math
import random

import pytest

from ifdd_ros import settings
from ifdd_ros.coverage import Cause, Coverage, Gap, Sighting

POSTS = {
    "ridge": {"position": [100, 0, 50], "worth": 0},
    "valley": {"position": [200, 0, 50], "via": "ridge", "worth": 3},
    "far": {"position": [230, 0, 50], "via": "valley"},
    "truck": {"position": [0, 0, 50]},
}
RIDGE, VALLEY, PAD = (100, 0, 50), (190, 0, 50), Sighting((0, 0, 0), False)


def watch(posts=POSTS, count=3):
    aircraft = [
        {"name": f"uav{i}", "endurance_minutes": 20, "can_watch": i != 3} for i in range(count)
    ]
    return settings.from_dict({"mission": {"name": "watch"}, "posts": posts, "aircraft": aircraft})


def literally_covered(name, fleet, watching=True):
    post = POSTS[name]
    held = any(
        one.position
        and one.airborne
        and math.dist(one.position[:2], post["position"][:2]) <= 25
        and one.motor is not False
        and not (watching and (one.camera is False or index == 3))
        for index, one in enumerate(fleet)
    )
    return held and ("via" not in post or literally_covered(post["via"], fleet, False))


@pytest.mark.parametrize("seed", range(10))
def test_any_flight_is_counted_as_the_definition_says(seed):
    chance, coverage = random.Random(seed), Coverage(watch(count=5), None)
    fleet, seen = [Sighting((x, 0, 50), True) for x in (0, 100, 200, 100, 215)], []
    east = [one.position[0] for one in fleet]
    for now in range(600):
        for index, one in enumerate(fleet):
            east[index] += chance.gauss(0, 3)
            if chance.random() < 0.03:
                one = Sighting(None, chance.random() < 0.9, *chance.choices([None, 1, False], k=2))
            fleet[index] = one._replace(position=(east[index], 5, 50) if now % 97 < 95 else None)
        coverage.update(now, fleet)
        seen.append({name: literally_covered(name, fleet) for name in ("valley", "far", "truck")})
        assert coverage.covered == seen[-1]
    shares = {name: sum(one[name] for one in seen[:-1]) / 599 for name in seen[0]}
    assert coverage.shares == pytest.approx(shares)
    assert coverage.share == pytest.approx((sum(shares.values()) + 2 * shares["valley"]) / 5)
    runs = [
        (name, times[0], times[-1] + 1)
        for name in shares
        for covered, run in itertools.groupby(range(599), lambda t, name=name: seen[t][name])
        if not covered and (times := list(run))
    ]
    assert sorted(gap[:3] for gap in coverage.gaps) == sorted(runs)
    later = [end - start for _, start, end in runs if start]
    assert coverage.longest_gap_seconds == max(later)


def test_a_gap_names_its_cause_and_the_first_flight_out_stands_apart():
    coverage = Coverage(watch({name: POSTS[name] for name in ("ridge", "valley")}))
    relay, watcher = Sighting(RIDGE, True), Sighting(VALLEY, True)
    for now, first, second in [
        (0, PAD, PAD),
        (100, Sighting((0, 0, 5), True), PAD),
        (200, relay, watcher),
        (300, relay, watcher._replace(camera=False)),
        (310, relay._replace(camera=False), watcher),
        (400, relay._replace(motor=False), watcher),
        (420, relay, watcher),
        (500, relay, Sighting(None, True)),
        (530, relay, watcher),
        (600, PAD, watcher),
        (640, PAD, watcher),
    ]:
        coverage.update(now, [first, second, PAD])
    assert coverage.gaps == [
        Gap("valley", 100, 200, Cause.FIRST_FLIGHT, "valley", None),
        Gap("valley", 300, 310, Cause.CAMERA, "valley", "uav1"),
        Gap("valley", 400, 420, Cause.MOTOR, "ridge", "uav0"),
        Gap("valley", 500, 530, Cause.UNSEEN, "valley", "uav1"),
        Gap("valley", 600, 640, Cause.LEFT, "ridge", "uav0"),
    ]
    assert (coverage.first_flight_seconds, coverage.longest_gap_seconds) == (100, 40)
    assert (coverage.seconds, coverage.share) == (540, 340 / 540)


def test_posts_change_in_flight_and_flights_stay_apart():
    one, two = {"a": {"position": RIDGE}}, {"b": {"position": VALLEY, "worth": 2}}
    coverage, fleet = Coverage(watch(one, 1)), [Sighting(RIDGE, True)]
    for now, change in [
        (0, lambda: None),
        (10, lambda: coverage.change_site(watch(one | two, 1))),
        (20, lambda: coverage.change_site(watch(one, 1))),
        (30, lambda: coverage.move("a", VALLEY)),
        (30, lambda: None),
        (35, lambda: coverage.move("a", RIDGE)),
        (0, lambda: None),
        (5, lambda: None),
    ]:
        coverage.update(now, fleet)
        change()
    assert [(gap.target, gap.seconds, gap.cause) for gap in coverage.gaps] == [
        ("b", 10, Cause.FIRST_FLIGHT),
        ("a", 5, Cause.LEFT),
    ]
    assert (coverage.seconds, coverage.share) == (40, 35 / 60)


def test_pst_needs_its_relay_and_rescue_its_link():
    pst = settings.load("config/simulation.yaml", ["mission.uavs=2"])
    coverage, at = Coverage(pst), {name: zone.position for name, zone in pst.zones.items()}
    for zone, covered in ("refuel", False), ("relay", True):
        coverage.update(0, [Sighting(at["target"], True), Sighting(at[zone], True)])
        assert coverage.covered == {"target": covered}
    rescue = settings.load("config/rescue.yaml", ["simulation.enabled=true"])
    coverage, at = Coverage(rescue), [rescue.zones[n].position for n in rescue.mission.zone_names]
    for pair in itertools.product(range(len(at)), repeat=2):
        coverage.update(0, [Sighting(at[pair[0]], True), Sighting(at[pair[1]], False)])
        near = pair[0] == pair[1] or sorted(pair) in map(sorted, rescue.mission.edges)
        assert coverage.covered == {"link": near}
