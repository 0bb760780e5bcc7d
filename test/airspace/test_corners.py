"""Corner cases of the layout and of giving way, each against a worked example or Shapely."""

import math
import random
import re

import numpy as np
import pytest
import shapely

from airspace_sites import blob, box, build, simple, zones
from ifdd_ros.airspace.fence import Fence, Room
from ifdd_ros.airspace.layout import _straddles
from ifdd_ros.airspace.motion import Motion
from ifdd_ros.airspace.traffic import Track, _Aircraft, give_way
from ifdd_ros.errors import InputError

STILL = 0.0, 0.0, 0.0


def test_a_mixed_fleet_keeps_the_separation_of_its_largest():
    aircraft = [{"name": "u0", "stack": "crazyswarm2"}, {"name": "u1"}]
    assert build(zones(uavs=2, aircraft=aircraft)).separation == 2


def test_layers_share_a_quarter_of_the_height_over_the_pads_wherever_sea_level_is():
    site = zones((173, 0, 114), (173, 123, 114))
    for name in ("base", "refuel"):
        site["zones"][name]["position"] = (*site["zones"][name]["position"][:2], 100)
    assert build(site).layout.ups == (0, 3.5, 7)


def bent(seed):
    rng = random.Random(seed)
    aside = rng.uniform(-9, 9), rng.uniform(-9, 9)
    return aside, (rng.uniform(100, 200), rng.uniform(-90, 90)), (300, rng.uniform(-200, 200))


# Lanes that double back, so that a corner of one alone comes near the other.
HOOKED = [((-7, -7), (-92, 15), (-93, 93)), ((-8, -7), (181, -42), (128, -19))]


@pytest.mark.parametrize(("aside", "relay", "target"), [*map(bent, range(10)), *HOOKED])
def test_lanes_at_one_height_are_refused_by_their_true_distance(aside, relay, target):
    lanes = {"u0": [0, 0, 0], "u1": [*aside, 0.5]}
    onboard = {"lanes": lanes, "separation": 0.99 * math.hypot(*aside)}
    line = np.array([(0, 0), (50, 0), relay, target])
    low, high = shapely.LineString(line), shapely.LineString(line + aside)
    columns = low.distance(shapely.MultiPoint(line[:2] + aside))
    apart = min(math.hypot(low.distance(high), 0.5), columns)
    with pytest.raises(InputError, match="come within") as refusal:
        build(zones((*relay, 40), (*target, 40), 2, 15, onboard=onboard))
    assert re.search(r"within (\S+) m", str(refusal.value))[1] == f"{apart:.2g}"


def test_a_lane_may_not_meet_a_keep_out_area_on_its_last_leg():
    more = {"onboard": {"layer_spacing": 0}, "keep_out": [box(590, -30, 620, 30)]}
    with pytest.raises(InputError, match="must leave its lane"):
        build(zones((400, 0, 40), (800, 0, 40), **more))


def test_a_keep_out_area_inside_a_bend_is_no_matter():
    more = {"onboard": {"layer_spacing": 0}, "keep_out": [box(365, 85, 385, 115)]}
    assert not build(zones((400, 0, 40), (700, 200, 40), **more)).layout.layered


def test_a_leg_that_stays_just_to_one_side_does_not_cross():
    leg = np.array([(0, 0), (1, 0)])
    assert not _straddles(leg, np.array([(0, 0.5), (1, 0.5)])).any()
    with np.errstate(all="raise"):
        assert not _straddles(leg, np.array([(0, 0.5), (1, 0)])).any()


def test_a_site_with_no_edge_has_no_fence():
    assert build(simple()).fence is None


def test_a_way_turns_only_at_the_corners_that_jut_in():
    outline = (0, 0), (100, 0), (100, 30), (30, 30), (30, 100), (0, 100)
    room = Room(Fence(outline, (), None), {"pad": (10, 10)}, 1, 2)
    assert room.corners.tolist() == [[28, 28]]
    outline = (0, 0), (900, 0), (900, 40), (60, 40), (50, 20), (40, 40), (0, 400)
    assert len(Room(Fence(outline, (), None), {"pad": (10, 10)}, 1, 1).corners) == 3  # one is cut


@pytest.mark.parametrize("seed", range(8))
def test_each_dent_of_a_ragged_fence_is_a_corner(seed):
    outline = blob(random.Random(seed), (0, 0), 500)
    polygon, corners = shapely.Polygon(outline), np.array(outline)
    # A dent is a corner whose short cut lies outside.
    cuts = (np.roll(corners, 1, 0) + np.roll(corners, -1, 0)) / 2
    dents = corners[~shapely.contains_xy(polygon, *(corners + (cuts - corners) / 1e3).T)]
    found = Room(Fence(tuple(map(tuple, outline)), (), None), {"pad": (0, 0)}, 0, 0.01).corners
    assert {tuple(at) for at in found.round()} == {tuple(at) for at in dents.round()}


def test_a_fence_that_is_narrow_everywhere_is_refused():
    arm = (5, -5), (50, -5), (50, 5)
    cross = [
        (c * x - s * y, s * x + c * y)
        for c, s in ((1, 0), (0, 1), (-1, 0), (0, -1))
        for x, y in arm
    ]
    with pytest.raises(InputError, match="leaves no room"):
        Room(Fence(tuple(cross), (), None), {"pad": (0, 0)}, 3, 9)


@pytest.mark.parametrize("scale", [0.01, 1])
def test_sight_is_as_shapely_has_it(scale):
    rng = np.random.default_rng(0)
    outline = scale * np.array([(0, 0), (100, 0), (100, 30), (30, 30), (30, 100), (0, 100)])
    room = Room(Fence(tuple(map(tuple, outline)), (), None), {"pad": (scale * 9,) * 2}, 0, scale)
    spots = [spot for spot in scale * rng.uniform(0, 100, (40, 2)) if room.has(spot)]
    for spot in spots:
        seen = room.sees_each(spot, np.array(spots)).tolist()
        assert seen == [room.sees(spot, end) for end in spots]


def test_one_that_is_all_but_on_its_station_is_expected_straight_there():
    air = build(simple([(0, 0)]))
    x, y, z = station = air.station(0, "gate")
    way = _Aircraft(air, 0, Track((x - 2, y, z - 2), STILL, True, "gate")).onward()[0]
    assert way[-1] == pytest.approx(station)
    assert way[:, 0] - x == pytest.approx(way[:, 2] - z)


@pytest.mark.parametrize(("noise", "gives_way"), [(0.9, True), (1.1, False)])
def test_noise_is_no_cause_to_give_way(noise, gives_way):
    air = build(simple([(0, 0), (0, 8)]))
    astray = Track((0, 4, 20), STILL, True, noise=noise)  # 1 m beyond what it may stray
    assert bool(give_way(air, [astray, Track((0, 8, 20), STILL, True)])) == gives_way


def test_a_turn_in_the_last_moment_of_the_look_ahead_is_taken():
    # From rest to rest at 2 m/s² and 8 m/s, 62.5 m take 11.8 s.
    way = Motion.of(8, 3, 8).follow((STILL, (62.5, 0, 0), (62.5, 99, 0)))
    assert way[-2, 1] == 0 < way[-1, 1]
