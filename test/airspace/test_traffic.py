"""Giving way: single moments by the rule, and whole flights under the real onboard logic."""

import math
import random

import numpy as np
import pytest

from airspace_flights import Flock, encounter
from airspace_sites import box, build, simple, watch
from ifdd_ros.airspace import Place
from ifdd_ros.airspace.motion import Motion
from ifdd_ros.airspace.paths import Lane
from ifdd_ros.airspace.traffic import Track, _Aircraft, _motion, _neighbours, give_way

STILL = 0.0, 0.0, 0.0
EAST = 8.0, 0.0, 0.0
AIR = build(simple([(0, -10), (0, 10), (0, 0)]))  # layers at 40, 48 and 56 m


def pilot(position, velocity=STILL):
    return Track(position, velocity, commanded=False)


def out(position, velocity=EAST, **more):
    return Track(position, velocity, True, "gate", **more)


def test_those_in_their_own_airspace_are_left_alone_however_noisy():
    rng = random.Random(0)
    for _ in range(200):
        places = [[(0, -10, 15), (0, 10, 15), (0, 0, 15)], [(400, 0, z) for z in (40, 48, 56)]]
        noisy = np.add(rng.choice(places), [[rng.uniform(-2, 2) for _ in "xyz"] for _ in "abc"])
        assert not give_way(AIR, [out(tuple(at), STILL) for at in noisy])


def test_a_pilot_is_never_told_and_one_far_off_or_well_above_is_no_matter():
    assert not give_way(AIR, [pilot((400, 0, 40)), pilot((403, 0, 40)), None])
    for position in ((600, 0, 40), (440, 0, 48.5), (440, 20, 40), (380, 0, 40)):
        assert not give_way(AIR, [out((400, 0, 40)), None, pilot(position)])


def test_it_goes_round_one_that_hovers_on_its_way_within_its_layer():
    (index, (other, point)), *more = give_way(
        AIR, [out((400, 0, 40)), None, pilot((460, 0, 47))]
    ).items()
    assert (index, other, more) == (0, 2, [])
    assert point[2] == 40 and point[0] > 430


def test_it_waits_for_one_that_crosses():
    crossing = pilot((464, -64, 40), (0, 8, 0))
    point = give_way(AIR, [out((400, 0, 40)), None, crossing])[0].point
    assert point == pytest.approx((400 + 0.7 * 8 + 8**2 / 4, 0, 40))


def test_it_allows_for_a_pilot_who_stops_or_slows():
    leaving = pilot((450, 0, 40), (0, 15, 0))
    slowing = pilot((464, -64, 40), (0, 16, 0))
    assert all(give_way(AIR, [out((400, 0, 40)), None, one]) for one in (leaving, slowing))


def test_a_launch_is_withheld_under_a_pilot_and_a_landing_waits_in_its_column():
    assert 0 in give_way(AIR, [out((0, -10, 0), STILL), None, pilot((2, -10, 25))])
    landing = Track((0, -10, 25), (0, 0, -3), True)
    point = give_way(AIR, [landing, None, pilot((2, -10, 6))])[0].point
    assert point == pytest.approx((0, -10, 25 - 0.7 * 3 - 9 / 4))


def test_a_failsafe_that_lands_on_the_next_pad_holds_nobody_up():
    landing = Track((0, -10, 25), (0, 0, -3), True)
    assert not give_way(AIR, [landing, None, pilot((0, 0, 12), (0, 0, -0.5))])


def test_one_that_is_short_of_charge_keeps_only_the_bare_separation():
    for aside, urgent, told in ((7, False, True), (7, True, False), (4, True, True)):
        landing = Track((0, -10, 25), (0, 0, -3), True, urgent=urgent)
        assert bool(give_way(AIR, [landing, None, pilot((aside, -10, 10))])) is told


def test_one_on_its_way_back_to_its_layer_waits_unless_it_is_short_of_charge():
    rising = out((440, 0, 28), (0, 0, 3))
    assert list(give_way(AIR, [out((400, 0, 40)), None, rising])) == [2]
    assert list(give_way(AIR, [out((400, 0, 40)), None, rising._replace(urgent=True)])) == [0]


def test_it_keeps_to_its_way_out_while_that_is_clear_and_leaves_it_when_all_is():
    for side in (-30, 30):
        dodge = (450.0, side, 40.0)
        track = out((420, side * 0.2, 40), STILL, dodge=dodge)
        assert give_way(AIR, [track, None, pilot((460, 0, 40))])[0].point == dodge
        both = [track, pilot((437, side * 0.6, 40)), pilot((460, 0, 40))]
        assert give_way(AIR, both)[0].point != dodge
        assert not give_way(AIR, [track, None, pilot((380, 0, 40))])


@pytest.mark.parametrize("seed", range(3))
def test_no_way_out_leaves_the_fence_or_leads_into_the_ground(seed):
    fence = {"polygon": box(-25, -30, 900, 30), "ceiling": 60}
    air, rng, told = (
        build(simple(fence=fence, keep_out=[box(300, 5, 400, 40)])),
        random.Random(seed),
        0,
    )
    for _ in range(40):
        x, y, z = rng.choice(
            [(0, -10, 2), (0, -10, 20), (350, -12, 40), (350, -19, 58), (600, 19, 9)]
        )
        aim = np.array([rng.gauss(0, 5), rng.gauss(0, 5), rng.gauss(0, 1)])
        velocity = (rng.uniform(-6, 6), rng.uniform(-6, 6), 0) if x else STILL
        coming = pilot(tuple((x, y, z) - 4 * aim), tuple(aim))
        for _, point in give_way(air, [out((x, y, z), velocity), None, coming]).values():
            told += 1
            assert air.allows(point) and air.layout.room.has(point[:2]) and 4.5 <= point[2] <= 57
    assert told > 20


def test_motion_speeds_up_cruises_and_stops_at_a_sharp_corner():
    motion = Motion.of(8, 3, 8)
    at = dict(zip(motion.times, motion.follow(((0, 0, 0), (500, 0, 0))), strict=True))
    assert (at[4][0], at[10][0]) == pytest.approx((16, 64), abs=0.3)
    at = dict(
        zip(motion.times, motion.follow(((0, 0, 0), (32, 0, 0), (32, 99, 0)), 8), strict=True)
    )
    assert np.allclose([at[2], at[6], at[10]], [(16, 0, 0), (32, 0, 0), (32, 16, 0)], atol=0.5)
    assert motion.follow(((0, 0, 0), (32, 0, 0), (200, 0, 9)), 8)[-1, 0] == pytest.approx(96, 1e-3)
    way, seconds = motion.brake((0, 0, 0), EAST)
    assert (*way[-1], seconds) == pytest.approx((*motion.stop((0, 0, 0), EAST), 4.7))
    hurried = Motion.of(250, 100, 250)
    assert hurried.stop(STILL, (250, 0, 0)) == pytest.approx(
        Motion.of(25, 10, 25).stop(STILL, (25, 0, 0))
    )


@pytest.mark.parametrize("seed", [21, 25, 47, 58, 3, 8])
def test_it_keeps_clear_of_a_pilot_who_would_hit_it_and_still_gets_home(seed):
    face, rough = ["standard", "mavros copter", "px4"][seed % 3], seed % 4 == 3
    flock = encounter(seed, face, rough=rough)
    assert min(flock.closest_to_stranger, flock.closest) >= 5


def test_without_giving_way_it_is_hit():
    assert encounter(25, watching=False).closest_to_stranger < 3


@pytest.mark.parametrize("face", ["standard", "mavros copter"])
def test_a_rough_fleet_stays_apart_through_recalls_and_a_silent_server(face):
    rng = random.Random(face)
    flock = Flock(watch(rng, 6, 3, reach=200), face, rough=True, watching=False)
    for _ in range(6):
        flock.goals = [rng.choice([None, *flock.air.places]) for _ in flock.rigs]
        flock.fly(rng.uniform(8, 30))
    flock.silent = True
    flock.settle()
    assert flock.closest >= 5
    assert all(math.dist(rig.position, rig.pad) < 4 for rig in flock.rigs)


def test_a_fleet_stays_apart_while_its_post_is_raised_through_their_layers():
    site = simple(post=(200, 0, 40))
    site["aircraft"][0]["climb_speed"], site["aircraft"][2]["climb_speed"] = 5, 1.5
    flock = Flock(site)
    flock.goals = ["gate"] * 3
    flock.settle()
    flock.posts = (("gate", 200.0, 0.0, 100.0, 25.0),)
    flock.air = flock.air.with_posts({"gate": Place((200, 0, 100), 25)})
    flock.fly(70)
    assert min(rig.position[2] for rig in flock.rigs) > 99
    assert flock.closest >= 5


def test_only_a_change_of_its_own_airspace_voids_a_route():
    assert AIR.with_posts({"gate": Place((0, 700, 40), 25)}).keeps_routes(AIR, 0)
    assert not AIR.with_posts({"gate": Place((0, 700, 70), 25)}).keeps_routes(AIR, 0)
    low = build(simple(post=(800, 0, 57), fence={"ceiling": 60}))
    moved = low.with_posts({"gate": Place((0, 700, 57), 25)})
    assert [moved.keeps_routes(low, index) for index in range(3)] == [True, False, False]


@pytest.mark.parametrize(("beyond", "near"), [(-0.1, True), (0.1, False)])
def test_neighbours_are_those_that_could_meet_within_twelve_seconds_and_a_tenth(beyond, near):
    metres = 13.2 * (8 + 20) + 8 + beyond
    flying = {0: out((0, 0, 40), STILL), 2: pilot((metres, 0, 40), (0, 20, 0))}
    assert _neighbours(AIR, flying) == ({0: [2], 2: [0]} if near else {})


def test_a_simulation_s_hurry_is_that_of_its_first_aircraft():
    site = simple()
    site["aircraft"][0]["cruise_speed"] = 50
    assert _motion(build(site), 1) == (8, 3, 0.5)


@pytest.mark.parametrize(("under", "told"), [(2.9, False), (3.1, True)])
def test_three_metres_from_its_layer_it_is_astray(under, told):
    tracks = [out((400, 0, 42), STILL), out((400, 0, 48 - under), STILL), None]
    assert bool(give_way(AIR, tracks)) is told


def ways_out(track, air=AIR):
    return list(_Aircraft(air, 0, track)._points())


def test_a_halt_is_in_its_own_air_where_it_can_be():
    assert ways_out(out((400, 0, 41), STILL))[0] == ((400, 0, 40), True)
    assert ways_out(out((2.9, -10, 15), STILL))[0] == ((0, -10, 15), True)
    assert ways_out(out((3.1, -10, 15), STILL))[0] == ((3.1, -10, 15), False)
    halt, *others = ways_out(out((-12, 0, 30), EAST))  # it would stop past the middle column
    assert halt[0][:2] == pytest.approx((-12, 0)) and halt[1]
    assert {own for _, own in others} == {True, False}
    fenced = build(simple(fence=box(-50, -50, 900, 50)))
    assert ways_out(out((400, 35, 20), (0, 8, 0)), fenced)[0] == ((400, 35, 20), False)
    low = build(simple(post=(800, 0, 57), fence={"ceiling": 60}))
    x, y, _ = low.station(0, "gate")
    assert ways_out(out((x + 1, y, 50), STILL), low)[0] == ((x, y, 50), True)


def test_its_last_way_out_is_its_halt_if_that_is_near_and_else_one_more_choice():
    fresh = ways_out(out((400, 0, 40), STILL))
    near, far = (404.0, 0.0, 40.0), (420.0, 0.0, 40.0)
    assert ways_out(out((400, 0, 40), STILL, dodge=near)) == [(near, True), *fresh[1:]]
    assert ways_out(out((400, 0, 40), STILL, dodge=far)) == [fresh[0], (far, True), *fresh[1:]]


@pytest.mark.parametrize(
    ("other", "in_lane", "halt"),
    [
        (pilot((0, 50, 0), (1.1, 0, 0)), True, -3),
        (pilot((0, 50, 0), (0.9, 0, 0)), True, 1),
        (pilot((100, 14, 0)), True, -0.4),
        (pilot((100, 14, 0)), False, 1),
    ],
)
def test_a_step_onward_gains_one_and_leaving_its_own_air_costs_three(other, in_lane, halt):
    points, owned = [(0, 0, 0), (14.25, 0, 0), (-14.25, 0, 0)], [in_lane, not in_lane, True]
    costs = _Aircraft(AIR, 0, out(STILL))._costs(points, owned, np.array([100, 0, 0]), other)
    assert costs == pytest.approx([halt, -1 + 3 * in_lane, 1])


def test_a_lane_is_followed_back_too_and_seen_along_one_leg():
    lane = Lane(((0, 0), (50, 0), (50, 50), (0, 50)))
    assert lane.path((10, 50), (10, 0))[2:] == ((50, 50), (50, 0), (10, 0))
    assert [lane.sees((10, 1), b) for b in ((40, 0), (40, 1), (50, 20))] == [True, False, False]


def test_a_hurried_aircraft_is_foreseen_on_the_same_way_and_one_at_rest_stays():
    slow, hurried = Motion.of(25, 10, 25), Motion.of(250, 100, 250)
    assert np.allclose(hurried.brake(STILL, (250, 0, 0))[0], slow.brake(STILL, (25, 0, 0))[0])
    assert not slow.brake(STILL, STILL)[0].any()
    ahead = Motion.of(8, 3, 8).follow((STILL, (500, 0, 0)), 4)[:, 0]
    assert ahead[[0, 7, 47]] == pytest.approx([4 / 4 + 1 / 16, 12, 92], abs=0.25)
