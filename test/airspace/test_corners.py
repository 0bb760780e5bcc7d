"""Corner cases of the layout and of giving way, each against a worked example or Shapely."""

import math
import random
import re

import numpy as np
import pytest
import shapely

from airspace_sites import box, build, simple, zones
from ifdd_ros.airspace.fence import Fence, Room
from ifdd_ros.airspace.layout import _straddles
from ifdd_ros.airspace.motion import Motion
from ifdd_ros.airspace.traffic import Track, _Aircraft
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


@pytest.mark.parametrize("seed", range(30))
def test_lanes_at_one_height_are_refused_by_their_true_distance(seed):
    rng = random.Random(seed)
    aside = rng.uniform(-9, 9), rng.uniform(-9, 9)
    lanes = {"u0": [0, 0, 0], "u1": [*aside, 0.5]}
    relay, target = (rng.uniform(100, 200), rng.uniform(-90, 90)), (300, rng.uniform(-200, 200))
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


def test_a_turn_in_the_last_moment_of_the_look_ahead_is_taken():
    # From rest to rest at 2 m/s² and 8 m/s, 62.5 m take 11.8 s.
    way = Motion.of(8, 3, 8).follow((STILL, (62.5, 0, 0), (62.5, 99, 0)))
    assert way[-2, 1] == 0 < way[-1, 1]
