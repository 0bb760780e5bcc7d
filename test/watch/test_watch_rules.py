"""The guard and the planning world, against sums by hand and an independent model's figures."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ifdd_ros.experiments.watch_trials import ceiling_of
from ifdd_ros.missions.watch.ceiling import ceiling
from ifdd_ros.missions.watch.guard import SURGE, ground_speed, spare_seconds
from ifdd_ros.missions.watch.site import Site
from ifdd_ros.policy import watch_scoring
from ifdd_ros.policy.agent import AT_RANDOM
from ifdd_ros.policy.watch_policy import WatchAgent
from ifdd_ros.settings import from_dict
from watch_sites import REFERENCE, by_stopwatch, named, random_watch, ring, square_site

bulk = pytest.mark.bulk


def test_the_guard_keeps_the_reserve_near_home_and_the_surge_far_from_it():
    assert spare_seconds(0.6, 0.001, 100, 0.2, SURGE) == pytest.approx(300)  # 0.2 + 0.1 is kept
    assert spare_seconds(0.6, 0.001, 200, 0.2, SURGE) == pytest.approx(100)  # 2.5 x 0.2 is kept
    assert spare_seconds(0.25, 0.001, 100, 0.2, SURGE) == pytest.approx(-50)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.floats(1e-4, 3e-3), st.floats(1, 600), st.floats(0, 0.4), st.floats(0, 1))
def test_one_that_turns_in_time_keeps_its_reserve_and_survives_a_surge(drain, home, reserve, when):
    spare = spare_seconds(1.0, drain, home, reserve, SURGE)
    if spare > 0:
        charge = 1.0 - drain * spare
        assert charge - drain * home >= reserve - 1e-9
        assert charge - drain * home * (when + 2.5 * (1 - when)) >= -1e-9
        assert min(charge - drain * home - reserve, charge - 2.5 * drain * home) < 1e-9


@pytest.mark.parametrize(
    ("wind", "speed"),
    [((0, 0), 8), ((6, 0), 8), ((-6, 0), 4), ((0, 8), 6), ((0, 10), 0), ((-12, 0), 0)],
)
def test_ground_speed_follows_the_wind_triangle(wind, speed):
    assert ground_speed((100, 0), 8, 10, wind) == pytest.approx(speed)


def test_an_unknown_wind_is_a_third_of_the_cruise_speed_on_the_nose():
    assert ground_speed((0, 5), 9, 10, None) == pytest.approx(7)


def calm(content, hours):
    content["mission"] |= {"hours": hours, "pack_spread": 0}
    return from_dict(content)


@bulk
def test_a_lone_aircraft_covers_what_arithmetic_says():
    watch = calm(ring(1, 1, turnaround_minutes=3), hours=7)
    score = by_stopwatch(watch, square_site(watch, costs=True), 1).summary()
    way = 1000 / 10 + 40 / 3
    stay = 1500 - 2 * way - 10 - 15 - 5  # take-off, landing, and time to react
    cycle = 1495 + 180
    assert 15 * cycle + way + 10 > 7 * 3600 > 15 * cycle  # it ends on the sixteenth way out
    assert score["coverage"] == pytest.approx(15 * stay / 7 / 3600)
    assert score["longest_gap_seconds"] == pytest.approx(cycle - stay)
    assert score["first_flight_seconds"] == pytest.approx(way + 10)
    assert (score["sorties"], score["swaps"]) == (16, 15)
    assert score["lowest_charge"] == pytest.approx(0.2 + 5 * 0.8 / 1500)


@bulk
@pytest.mark.parametrize("ground", [{"packs": 1, "chargers": 1}, {"docks": True}])
def test_with_one_pack_each_sortie_waits_for_its_charge(ground):
    watch = calm(ring(1, 1, charge_minutes=60, turnaround_minutes=0, **ground), hours=100)
    score = by_stopwatch(watch, square_site(watch, costs=False), 1).summary()
    stay = 1500 - 2 * (100 + 40 / 3) - 5
    assert score["coverage"] == pytest.approx(stay / (1495 + 3600 * 1495 / 1500), abs=0.004)


@bulk
def test_a_target_counts_only_while_its_relay_is_held():
    content = ring(2, 2, turnaround_minutes=3, crews=2)
    content["posts"]["post1"] |= {"position": [3000, 0, 40], "worth": 0}
    content["posts"]["post2"]["via"] = "post1"
    posts = by_stopwatch(calm(content, hours=8), watches=1).summary()["posts"]
    assert 0.3 < posts["post2"]["coverage"] <= posts["post1"]["coverage"] < 0.55


@bulk
def test_failures_come_by_the_flight_hour():
    content = ring(1, 3, turnaround_minutes=0, repair_minutes=0)
    content["mission"] |= {"hours": 50, "hours_between_failures": 2}
    score = by_stopwatch(from_dict(content), watches=40).summary()
    aloft = 50 * score["coverage"] + score["sorties"] * 240 / 3600
    assert score["failures"] == pytest.approx(aloft / 2, rel=0.12)


@bulk
@pytest.mark.parametrize("name", REFERENCE)
def test_without_our_costs_the_stopwatch_and_ceiling_match_an_independent_model(name):
    watch, (stopwatch, _, top) = named(name), REFERENCE[name]
    site = square_site(watch, costs=False)
    free = 100 * by_stopwatch(watch, site).coverage.mean()
    assert free == pytest.approx(stopwatch, abs=0.75)  # each has a standard error of up to 0.3
    assert free - 100 * by_stopwatch(watch, square_site(watch, True)).coverage.mean() < 3
    assert 100 * ceiling(site, 3600 * watch.mission.hours, 0.1) == pytest.approx(top, abs=1.5)


@bulk
def test_with_enough_of_everything_no_handover_leaves_a_gap_or_doubles_the_swaps():
    score = by_stopwatch(named("one-target", "mission.hours_between_failures=1e9")).summary()
    assert score["gaps"] == score["longest_gap_seconds"] == 0
    assert by_stopwatch(named("one-target")).summary()["sorties"] < 30


@bulk
@pytest.mark.parametrize("seed", range(12))
def test_no_choices_break_the_reserve_and_none_beat_the_ceiling(seed):
    watch = from_dict(random_watch(seed))
    wandered = watch_scoring.fly(WatchAgent(watch, Site.of(watch)), AT_RANDOM, 5, seed, "test")
    for flown in wandered, by_stopwatch(watch, watches=20):
        score = flown.summary()
        assert score["sorties"] > 0
        assert score["under_reserve"] == score["crashes"] == 0
        assert score["lowest_charge"] >= 0.2
        assert score["coverage"] <= ceiling_of(watch) + 0.002


def test_a_head_wind_lengthens_the_leg_that_flies_into_it():
    content = ring(1, 1, metres=2000)
    still = Site.of(from_dict(content)).legs[0]
    windy = Site.of(from_dict(content | {"wind": {"speed": 7.5, "from": 90}})).legs[0]
    assert windy[-1, 0] - still[-1, 0] == pytest.approx(2000 / 5 - 2000 / 10, rel=0.05)
    assert math.isclose(windy[0, -1], still[0, -1])
    assert np.isfinite(windy).all()
