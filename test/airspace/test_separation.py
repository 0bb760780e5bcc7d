"""The layout, judged by the exact distance between every two aircraft's routes."""

import itertools
import math
import random
import sys
from subprocess import run

import numpy as np
import pytest
import shapely

from airspace_sites import box, build, fenced_watch, polar, simple, watch, zones
from ifdd_ros import settings
from ifdd_ros.airspace import Airspace, Place, route_seconds
from ifdd_ros.airspace.routes import _outward
from ifdd_ros.errors import InputError


def least_distance(first, second):
    """Between two sets of legs: the least of a convex quadratic, inside its box or on an edge."""
    p, u = first[:, None, 0], (first[:, 1] - first[:, 0])[:, None]
    w, v = p - second[None, :, 0], (second[:, 1] - second[:, 0])[None]
    a, b, c, d, e = ((x * y).sum(-1) for x, y in ((u, u), (u, v), (v, v), (u, w), (v, w)))
    a, c, zero = a + 1e-12, c + 1e-12, np.zeros(b.shape)
    cross = np.maximum(a * c - b * b, 1e-12)
    tries = [((b * e - c * d) / cross, (a * e - b * d) / cross)]
    tries += [(zero + end, (e + b * end) / c) for end in (0, 1)]
    tries += [((b * end - d) / a, zero + end) for end in (0, 1)]
    return min(
        np.linalg.norm(w + s.clip(0, 1)[..., None] * u - t.clip(0, 1)[..., None] * v, axis=-1).min()
        for s, t in tries
    )


def along(rng, route):
    (a, b), share = rng.choice(list(itertools.pairwise(route))), rng.random()
    return tuple(x + share * (y - x) for x, y in zip(a, b, strict=True))


def routes(air, index, rng, most=30):
    """Between places, and from part of the way: recalled, sent elsewhere or told to hold."""
    goals = [(place, landed) for place in (None, *air.places) for landed in (False, True)]
    ends = list({air.station(index, *goal): goal for goal in goals}.items())
    pairs = list(itertools.permutations(ends, 2))
    found = []
    for (start, _), (end, goal) in rng.sample(pairs, min(most, len(pairs))):
        found.append(route := air.route(index, start, *goal))
        assert (route[0], route[-1]) == (start, end)
        midway = along(rng, route)
        found.append(air.route(index, midway, *rng.choice([goals[0], rng.choice(goals), [midway]])))
    return found


def legs(flown):
    return np.array(list({leg for route in flown for leg in itertools.pairwise(route)}))


def closest(flown):
    return min(least_distance(*pair) for pair in itertools.combinations(map(legs, flown), 2))


def everything(air, seed=0, most=30):
    return [routes(air, index, random.Random(seed + index), most) for index in range(len(air.pads))]


def assert_on_post(air):
    for index, (name, (centre, radius)) in itertools.product(
        range(len(air.pads)), air.places.items()
    ):
        station = air.station(index, name)
        assert math.dist(station[:2], centre[:2]) <= radius - 3.5
        assert centre[2] - 1e-6 <= station[2] <= air.highest + 1e-6


def test_the_measure_agrees_with_a_search():
    rng = np.random.default_rng(0)
    shares = np.linspace(0, 1, 301)[:, None]
    for first, second in rng.uniform(0, 10, (30, 2, 1, 2, 3)):
        a, b = (leg[0, 0] + shares * (leg[0, 1] - leg[0, 0]) for leg in (first, second))
        found = np.linalg.norm(a[:, None] - b, axis=-1).min()
        assert found - 0.05 <= least_distance(first, second) <= found + 1e-9


@pytest.mark.parametrize("seed", range(12))
def test_no_two_routes_of_a_watch_come_near(seed):
    rng = random.Random(seed)
    air = build(watch(rng, rng.randint(2, 9), rng.randint(1, 5)))
    assert closest(everything(air, most=12)) >= 7.3  # 5 m, and over 1.1 m for each to stray
    assert_on_post(air)


def test_the_largest_watch():
    air = build(watch(random.Random(5), 32, 16))
    assert closest(everything(air, most=2)) >= 7.3
    assert_on_post(air)


@pytest.mark.parametrize("seed", range(12))
def test_routes_keep_inside_the_fence_and_apart(seed):
    site = fenced_watch(seed)
    air, outline = build(site), shapely.Polygon(site["fence"]["polygon"])
    flown = everything(air, most=10)
    assert closest(flown) >= 7.3
    assert_on_post(air)
    every = legs(itertools.chain(*flown))
    tracks = shapely.multilinestrings(every[..., :2])
    edges = [outline.exterior, *map(shapely.Polygon, site["keep_out"])]
    pads = shapely.multipoints(np.array(air.pads)[:, :2])
    margin = min(9.5, *(pads.distance(edge) for edge in edges))
    assert outline.contains(tracks)
    assert min(tracks.distance(edge) for edge in edges) >= 0.97 * margin
    assert (
        every[..., 2].max() <= min(air.highest, (site["fence"]["ceiling"] or math.inf) - 3) + 1e-6
    )


def test_a_low_ceiling_presses_the_layers_under_a_post_that_is_still_reached():
    rng = random.Random(3)
    site = watch(rng, 11, 3) | {"fence": {"ceiling": 120}}
    site["posts"]["p0"]["position"][2] = site["posts"]["p1"]["position"][2] = 117
    site["posts"]["p2"]["position"] = [300, 300, 60]
    air = build(site)
    assert closest(everything(air, most=12)) >= 7.3
    assert_on_post(air)
    assert air.highest == 117


def test_the_closest_pads_allowed_keep_the_separation():
    ring = [polar(2.5001 / math.sin(math.pi / 9), math.tau * k / 9) for k in range(9)]
    for pads in (ring, [(5 * x, 5 * y) for x in range(3) for y in range(3)]):
        assert closest(everything(build(simple(pads)))) >= 5 - 1e-4


def test_pads_at_different_heights():
    air = build(simple([(0, 0, 0), (10, 0, 25), (20, 0, -5)], (800, 0, 90)))
    assert closest(everything(air)) >= 7.3
    assert min(air.route(k, air.pads[k], "gate")[1][2] for k in range(3)) == 55


def test_a_post_over_the_pads_has_room_for_all():
    air = build(simple([(x, y) for x in (-10, 10) for y in (-15, -5, 5, 15)], (0, 0, 100)))
    assert closest(everything(air)) >= 7.3
    assert_on_post(air)


@pytest.mark.parametrize("seed", range(4))
def test_one_that_never_heard_of_a_move_is_still_clear(seed):
    """Posts that follow a topic go anywhere, and each aircraft may know of another moment."""
    rng = random.Random(seed)
    site = watch(rng, 5, 3)
    site["posts"]["p0"] |= {"follow": "boat", "position": [500, 0, 80]}
    air = build(site)
    flown = everything(air, most=6)
    for _ in range(4):
        centre = rng.choice(
            [polar(rng.uniform(60, 200), rng.random() * 6), air.places["p1"][0][:2]]
        )
        moved = air.with_posts(air.places | {"p0": Place((*centre, 80), 25)})
        assert_on_post(moved)
        for index, known in enumerate(flown):
            known += [moved.route(index, along(rng, route), "p0") for route in known[:4]]
            known += routes(moved, index, rng, 3)
    assert closest(flown) >= 7.3


def test_a_new_post_above_the_layers_lifts_them_only_near_it():
    air = build(simple())
    raised = air.with_posts({"mast": Place((0, 900, 110), 25), "gate": air.places["gate"]})
    assert_on_post(raised)
    assert closest(everything(raised)) >= 7.3
    assert [raised.station(k, "mast")[2] for k in range(3)] == [110, 126, 118]
    assert raised.route(1, air.pads[1], "gate") == air.route(1, air.pads[1], "gate")
    assert list(air.with_posts({"mast": raised.places["mast"]}).places) == ["mast"]


def test_it_climbs_over_its_pad_and_then_as_fast_as_it_can():
    air = build(simple([(0, 0)], (800, 0, 60)))
    route = air.route(0, air.pads[0], "gate")
    assert route[:2] == ((0, 0, 0), (0, 0, 30))
    assert route[-1] == (800, 0, 60)
    heights = np.interp([9, 60, 111], *np.array(route[1:])[:, ::2].T)
    assert heights == pytest.approx([30, 30 + 0.3 * 50.5, 60], abs=0.3)
    assert route_seconds(route, 3, 8) == pytest.approx(30 / 3 + 800 / 8, abs=0.3)
    assert "climbs there to 30.0 m, and flies no higher than 60.0 m" in air.describe(0)


@pytest.mark.parametrize(
    ("height", "onboard", "climb"),
    [(15, {}, 15), (0, {}, 30), (60, {"transit_height": 60}, 60), (20, {"transit_height": 45}, 45)],
)
def test_the_height_at_which_it_moves_off(height, onboard, climb):
    air = build(simple([(0, 0)], (800, 0, height), onboard=onboard))
    assert air.route(0, air.pads[0], "gate")[1:] == ((0, 0, climb), (800, 0, climb))


def test_it_flies_at_the_height_of_the_highest_post_but_holds_at_each_one_s_own():
    posts = {"low": {"position": [900, 0, 40]}, "high": {"position": [0, 900, 100]}}
    air = build(simple([(0, 0)], posts=posts))
    assert air.station(0, "low")[2] == 40
    assert max(point[2] for point in air.route(0, air.pads[0], "low")) == 100


def test_lanes_cost_no_time_against_straight_up_and_along():
    for pads, post in [
        ([(0, y) for y in (-15, -5, 5, 15)], (0, 700, 60)),
        ([(x, y) for x in (-10, 10) for y in (-15, -5, 5, 15)], (600, 200, 60)),
    ]:
        air = build(simple(pads, post))
        ways = (itertools.pairwise(air.route(k, pad, "gate")) for k, pad in enumerate(air.pads))
        seconds = [sum(route_seconds(leg, 3, 8) for leg in way) for way in ways]  # but for bends
        assert np.mean(seconds) <= math.hypot(*post[:2]) / 8 + post[2] / 3 + 1


def test_seconds_follow_the_speed_of_each_leg():
    route = ((0, 0, 0), (0, 0, 30), (100, 0, 30), (100, 10, 60))
    share = 2 / math.dist((5, 0, 0), (0, 1, 3))  # at which it takes the one bend
    bend = (5 + math.hypot(1, 3)) / 4 * (1 - share) ** 2
    seconds = route_seconds(route, 3, lambda leg: 5 if leg[0] else 10)
    assert seconds == pytest.approx(10 + 20 + 10 + bend)
    there_and_back = (0, 0, 9), (0, 80, 9), (0, 0, 9)
    assert route_seconds(there_and_back, 3, 8) == 20 + 4 + 1
    assert route_seconds(there_and_back, 30, 80, 0.1) == pytest.approx(2.5)
    assert route_seconds(route, 3, lambda leg: 0) == math.inf


def test_from_off_its_route_it_first_rejoins_its_column_or_its_layer():
    air = build(simple([(0, 0)]))
    assert air.route(0, (2, 0, 0), "gate")[:4] == ((2, 0, 0), (2, 0, 3), (0, 0, 3), (0, 0, 30))
    assert air.route(0, (2, 0, 12), None) == ((2, 0, 12), (0, 0, 12), (0, 0, 0))
    assert air.route(0, (2, 0, 31), "gate")[1] == (2, 0, 30)
    assert air.route(0, (2, 0, 30), None)[1:] == ((0, 0, 30), (0, 0, 0))
    assert air.route(0, (400, 50, 90), None)[1] == (400, 50, 40)
    assert air.route(0, (400, 50, 90), (500, 0, 7))[-1] == (500, 0, 40)
    assert [air.stray(0, at) for at in ((3, 4, 10), (400, 9, 42), (0, 0, -6))] == [5, 2, 6]


def test_one_left_among_the_columns_still_gets_home():
    air = build(simple([(10 * x, 10 * y) for x in range(5) for y in range(5)]))
    lost = (15, 15, 30)
    assert air.route(0, lost, None)[-1] == air.pads[0]
    assert air.stray(0, lost) == pytest.approx(9.5 - math.hypot(5, 5))
    held = air.route(0, air.pads[0], lost)[-1]
    assert min(math.dist(held[:2], pad[:2]) for pad in air.pads[1:]) >= 9.49


def test_the_way_round_is_the_shortest():
    air = build(simple([(0, 0)], keep_out=[box(300, -50, 500, 200)]))
    way = np.array(air.route(0, air.pads[0], "gate"))[:, :2]
    length = np.linalg.norm(np.diff(way, axis=0), axis=-1).sum()
    assert length == pytest.approx(2 * math.hypot(290.5, 59.5) + 219)


def test_among_many_areas_it_sees_what_shapely_sees_and_finds_a_way():
    areas = [box(x, y, x + 4, y + 4) for x in range(150, 350, 25) for y in range(-75, 75, 25)]
    air = build(simple([(0, 0)], keep_out=areas))
    room = air.layout.room
    for spot in (0.0, 1.0), *map(tuple, room.corners[::40]):
        assert list(room.sight(spot)) == [room.sees(spot, corner) for corner in room.corners]
    way = shapely.LineString([point[:2] for point in air.route(0, air.pads[0], "gate")])
    assert way.length < 810 and min(way.distance(shapely.Polygon(one)) for one in areas) > 9.4


def test_no_goal_outside_is_given():
    fence = {"polygon": box(-50, -300, 900, 300), "ceiling": 90}
    air = build(simple(fence=fence, keep_out=[box(300, -50, 500, 200)]))
    for goal in ((400, 0, 40), (2000, 0, 40), (100, 0, 500), (math.nan, 0, 0)):
        assert not air.allows(goal)
    for goal in ((400, 0, 40), (2000, 0, 40), (100, 0, 500)):
        assert all(map(air.allows, air.route(1, air.pads[1], goal)))
    assert air.route(0, (400, -45, 40), None)[1] == pytest.approx((400, -59.5, 40))


def test_from_a_gap_too_narrow_to_fly_it_crosses_no_wall():
    walls = [box(300, -100, 302, 100), box(310, -100, 400, 100)]
    air = build(simple([(0, 0)], keep_out=walls))
    way = shapely.LineString([point[:2] for point in air.route(0, (303, 0, 40), None)])
    assert not any(way.intersects(shapely.Polygon(wall)) for wall in walls)


def test_a_post_round_a_keep_out_area_is_watched_from_its_edge():
    air = build(simple(keep_out=[box(795, -5, 805, 5)]))
    assert_on_post(air)
    assert all(air.allows(air.station(k, "gate")) for k in range(3))


def test_degrees_and_metres_give_the_same_fence():
    site = simple([(0, 0)])
    site["aircraft"][0]["pad"] = {"position": [0, 0, 0], "latitude": 47, "longitude": 8}
    datum, corners = build(site).datum, box(300, -50, 500, 200)
    keys = "latitude", "longitude"
    site["keep_out"] = [[dict(zip(keys, datum.to_geodetic(*c), strict=True)) for c in corners]]
    assert np.allclose(build(site).fence.keep_out[0], corners, atol=1e-3)


RING = [*(polar(13.1, math.tau * k / 8) for k in range(8)), (60, 0)]  # the last flies lowest


def test_one_left_inside_a_ring_of_columns_still_gets_home():
    air = build(simple(RING))
    assert air.route(8, (0, 0, 30), None)[-2:] == ((60, 0, 30), (60, 0, 0))
    assert not air.allows((math.nan, 0, 0))


def test_stations_lie_round_the_post_and_the_twelfth_is_over_the_first():
    air = build(simple([(0, 10 * k) for k in range(12)]))
    stations = sorted((air.station(k, "gate") for k in range(12)), key=lambda at: at[2])
    turns = [polar(15, math.tau * k / 11) for k in range(12)]
    assert np.allclose(np.subtract(stations, (800, 0, 0))[:, :2], turns)


IN_DEGREES = [{"latitude": 47, "longitude": 8 + k} | {"latitude": 47 + k % 2} for k in range(3)]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"fence": box(-50, -50, 500, 50)}, "posts.gate: lies outside the fence"),
        ({"fence": box(-50, -8, 900, 50)}, r"aircraft\[0\].pad: lies outside the fence"),
        ({"fence": box(-2, -50, 900, 50)}, "pad: lies 2 m from the fence; it must be 3 m clear"),
        ({"keep_out": [box(700, -90, 900, 90)]}, r"posts.gate: lies inside keep_out\[0\]$"),
        ({"keep_out": [box(-5, 5, 5, 15)]}, r"aircraft\[2\].pad: lies inside keep_out\[0\]"),
        (
            {"fence": box(-50, -50, 900, 50), "keep_out": [box(300, -40, 400, 40)]},
            "posts.gate: .* no way there",
        ),
        ({"keep_out": [[[0, 50], [9, 59], [9, 50], [0, 59]]]}, r"keep_out\[0\].polygon: its edges"),
        ({"keep_out": [[[0, 50], [9, 59], [0, 50]]]}, "at least 3 different corners"),
        ({"keep_out": [box(47.39, 8.54, 47.4, 8.55)]}, "degrees are written"),
        ({"keep_out": [IN_DEGREES]}, "is in degrees, and the site is in metres"),
        ({"keep_out": [box(0, 50, 9, 59)] * 251}, "1,004 corners, over the limit"),
        ({"fence": {"ceiling": 48}}, "fence.ceiling: 48 m is too low: 3 aircraft.* need 49 m"),
        (
            {"fence": {"ceiling": 100}, "post": (800, 0, 98)},
            "posts.gate: .* 3 m under fence.ceiling",
        ),
        (
            {
                "pads": [(0, -40), (0, 40)],
                "fence": box(-50, -90, 900, 90),
                "keep_out": [box(-60, -5, 950, 5)],
                "post": (800, -40, 40),
            },
            r"^aircraft: u1 has no way to its pad at \(0, 40\)",
        ),
        (
            {
                "pads": RING,
                "posts": {"gate": {"position": [0, 0, 50], "radius": 3}},
                "fence": box(-99, -99, 99, 99),
            },
            "posts.gate: u8 has no way to a point in it",
        ),
        ({"onboard": {"layer_spacing": 4.9}}, "onboard.layer_spacing: puts layers 4.9 m apart"),
        (
            {"pads": [(10 * x, 10 * y) for x in range(5) for y in range(5)], "post": (20, 20, 50)},
            "posts.gate: u0 has no way to a point in it",
        ),
    ],
)
def test_a_site_that_cannot_be_flown_is_refused_by_its_key(change, said):
    with pytest.raises(InputError, match=said):
        build(simple(**change))


def test_a_move_out_of_the_fence_is_refused():
    air = build(simple(fence=box(-50, -50, 900, 50)))
    with pytest.raises(InputError, match=r"posts\.gate: lies outside the fence"):
        air.with_posts({"gate": Place((800, 200, 40), 25)})


@pytest.mark.parametrize("spacing", [5, 6])
def test_a_watch_keeps_tight_layers_apart_on_slopes(spacing):
    site = watch(random.Random(1), 4, 3) | {"onboard": {"layer_spacing": spacing}}
    assert spacing >= closest(everything(build(site))) - 1e-6 >= 5 - 1e-4


def test_a_watch_takes_lanes():
    lanes = {"u0": [0, 10, 12], "u1": [0, 0, 0], "u2": [-8, -8, 6]}
    air = build(simple(onboard={"lanes": lanes}))
    assert [air.station(k, "gate") for k in range(3)] == [
        (800, 10, 52),
        (800, 0, 40),
        (792, -8, 46),
    ]
    assert closest(everything(air)) >= 5


def test_shapely_is_imported_only_for_a_polygon():
    code = (
        "import sys; from ifdd_ros import settings, airspace; "
        f"airspace.Airspace.of(settings.from_dict({simple(fence={'ceiling': 99})})); "
        "sys.exit('shapely' in sys.modules)"
    )
    assert run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_way_home_from_the_target_clears_a_relief_that_climbs():
    air = build(zones())
    for leaving, relief in itertools.permutations(range(3), 2):
        home = air.route(leaving, air.station(leaving, "target"), None)
        assert closest([[home], [air.route(relief, air.pads[relief], "relay")]]) >= 4 - 1e-6


@pytest.mark.parametrize("seed", range(8))
def test_no_two_routes_between_zones_come_near(seed):
    rng = random.Random(seed)
    relay, target = ((*polar(far, rng.random() * 6.3), rng.choice([30, 70])) for far in (200, 400))
    least = rng.choice([2, 3, 5])
    site = zones(relay, target, rng.randint(2, 6), 22, onboard={"separation": least})
    assert closest(everything(build(site))) >= least * 1.1


def test_rescue_perches_are_clear_of_the_other_s_routes():
    air = Airspace.of(settings.load("config/rescue.yaml"))
    assert air.station(0, "node3", landed=True)[2] == 0
    assert air.station(0, "node3")[2] == 40
    assert closest(everything(air, most=100)) >= 4 - 1e-6


def test_a_lane_that_passes_near_another_s_column_is_kept():
    site = simple(
        [(0, 0), (30, 0)], (24, 0, 50), onboard={"lanes": {"u0": [0, 0, 0], "u1": [0, 9, 8]}}
    )
    assert build(site).station(0, "gate")[:2] == (24, 0)


def test_zones_keep_their_lanes_and_layers():
    line = {"relay": (400, 0, 40), "target": (800, 0, 40)}
    air = build(zones(**line, onboard={"layer_spacing": 7}))
    assert np.allclose(air.pads, [(50, -7, 0), (50, 0, 0), (50, 7, 0)])
    assert np.allclose(air.station(2, "base"), (0, 7, 0))
    assert np.allclose(air.station(2, "target"), (800, 7, 54))
    lanes = {"u0": [1, -5, 0], "u1": [0, 0, 9], "u2": [2, 6, 0]}
    air = build(zones(**line, onboard={"lanes": lanes}))
    assert [air.station(k, "relay") for k in range(3)] == [
        (401, -5, 40),
        (400, 0, 49),
        (402, 6, 40),
    ]
    assert closest(everything(air)) >= 5 - 1e-6


def test_lanes_at_one_height_follow_the_legs():
    air = build(zones((400, 0, 40), (700, 200, 60), onboard={"layer_spacing": 0}))
    assert closest(everything(air)) >= 6
    assert air.station(0, "relay")[:2] in [
        p[:2] for p in air.route(0, air.station(0, "target"), None)
    ]


def test_zones_go_round_a_keep_out_area_and_under_a_ceiling():
    more = {"keep_out": [box(90, -30, 120, 30)], "fence": {"ceiling": 44}}
    flown = everything(build(zones(**more)))
    every = legs(itertools.chain(*flown))
    assert closest(flown) >= 4 - 1e-6
    assert every[..., 2].max() == 42
    assert shapely.multilinestrings(every[..., :2]).distance(shapely.box(90, -30, 120, 30)) > 4.9


FLAT = {"layer_spacing": 0}
IN_LINE = {"relay": (400, 0, 40), "target": (800, 0, 40)}


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"onboard": FLAT}, "onboard.layer_spacing: lets u0 and u1 come within 0 m"),
        (
            {"onboard": {"lanes": {"u0": [0, 0, 0], "u1": [5, 1, 1], "u2": [0, 6, 0]}}, **IN_LINE},
            "onboard.lanes: lets u0 and u1 come within 1 m",
        ),
        ({"onboard": FLAT, "keep_out": [box(90, -30, 120, 30)], **IN_LINE}, "must leave its lane"),
        (
            {"fence": box(-50, -90, 400, 300), "keep_out": [box(22, -99, 28, 309)]},
            "^zones: u0 has no way to its pad",
        ),
        (
            {
                "uavs": 9,
                "onboard": {
                    "lanes": {
                        f"u{k}": [*polar(2.7 * (k > 0), k * math.tau / 8), 4 * k] for k in range(9)
                    }
                },
            },
            "^zones: u0 has no way to its pad",
        ),
        ({"fence": {"ceiling": 39}}, "from 30 m up, need 40 m"),
        ({"zones": {}}, "^zones"),
        ({"uavs": 9}, "pads of u0 and u1 are 1.7 m apart.* radius of 11.5 m"),
        ({"onboard": {"lanes": {"u0": [0, 0, 0]}}}, "missing u1, u2"),
        ({"onboard": {"lanes": {"u9": [0, 0, 0]}}}, "onboard.lanes.u9: no such aircraft"),
        ({"onboard": {"lanes": {"u0": [10, 0, 0]}}}, "within the smallest radius"),
        ({"onboard": {"lanes": {"u0": [0, 0, -1]}}}, "not below"),
        ({"relay": (173, 0, 0)}, "zones.relay: its height must be above"),
    ],
)
def test_zones_that_cannot_be_flown_are_refused(change, said):
    with pytest.raises(InputError, match=said):
        build(zones(**change))


def test_rescue_refuses_lanes_at_one_height():
    with pytest.raises(InputError, match="lanes cross where the legs branch"):
        Airspace.of(settings.load("config/rescue.yaml", ["onboard.layer_spacing=0"]))


def test_a_layer_just_above_the_pads_goes_round_them():
    air = build(simple([(0, 0), (15, 0)], onboard={"transit_height": 5}))
    assert closest(everything(air)) >= 7.3


def test_the_way_out_from_among_the_pads_leads_away_from_their_middle():
    assert _outward([(4, 6, 0), (-2, -2, 0)], 0, 10) == pytest.approx((10, 14))


@pytest.mark.parametrize(
    ("apart", "middle"), [(298, 30), (303, 30 + 0.3 * (math.hypot(50.5, 11 / 3) - 9.5))]
)
def test_pads_over_100_m_from_their_middle_have_a_dip_each(apart, middle):
    air = build(simple([(0, 0), (apart / 2, 1), (apart / 2, -9)], (0, 900, 90)))
    assert air.layout.floor.height(apart / 3, -8 / 3) == pytest.approx(middle)


def test_layers_that_are_too_tight_to_slope_rise_everywhere_for_a_new_post():
    air = build(simple(onboard={"layer_spacing": 5})).with_posts({"a": Place((0, 900, 70), 25)})
    assert air.level(0, (0, 0)) == 70


def test_lanes_must_fit_the_smallest_place():
    site = simple([(0, 0)], onboard={"lanes": {"u0": [9, 0, 0]}})
    site["posts"]["small"] = {"position": [0, 300, 40], "radius": 8}
    other = zones(uavs=2, onboard={"lanes": {"u0": [9, 0, 0], "u1": [0, 0, 4]}})
    other["zones"]["relay"]["radius"] = 8
    for one in site, other:
        with pytest.raises(InputError, match="smallest radius, 8 m"):
            build(one)


def test_zones_are_laid_out_for_the_largest_aircraft_and_a_quarter_of_the_height():
    site = zones((173, 0, 24), (173, 123, 20))
    site["aircraft"][0]["stack"] = "crazyswarm2"
    for name in "base", "refuel":
        site["zones"][name]["position"] = (*site["zones"][name]["position"][:2], 10)
    air = build(site)
    assert (air.separation, air.layout.ups) == (2, (0, 3.5, 7))


def test_each_node_of_a_rescue_has_a_perch_at_the_height_of_base():
    air = Airspace.of(settings.load("config/rescue.yaml"))
    assert [air.station(0, "node1", landed)[2] for landed in (True, False)] == [0, 40]


def test_lanes_at_one_height_may_be_just_the_separation_apart_and_inside_a_fence():
    lanes = {"u0": [0, 0, 0], "u1": [0, 2, 0]}
    site = zones(uavs=2, onboard={"lanes": lanes}, fence=box(-50, -50, 900, 50), **IN_LINE)
    assert closest(everything(build(site))) == pytest.approx(2)
    site["keep_out"] = [box(600, -30, 620, 30)]
    with pytest.raises(InputError, match="must leave its lane"):
        build(site)


def test_only_the_corners_that_jut_in_are_turned_at():
    outline = [[-50, -50], [900, -50], [900, 400], [700, 400], [700, 50], [690, 45], [-50, 45]]
    corners = build(simple(fence=outline)).layout.room.corners
    assert len(corners) == 2 and all(math.dist(corner, (700, 45)) < 15 for corner in corners)


def test_one_that_comes_back_inside_on_a_slope_first_takes_the_height_of_where_it_is():
    air = build(simple([(0, 0)], (800, 0, 90), fence=box(-50, -50, 900, 50)))
    assert air.route(0, (0, 90, 70), None)[1] == pytest.approx((0, 90, 30 + 0.3 * 80.5))


def test_a_hurried_route_is_as_much_shorter_and_a_crawl_still_arrives():
    route = (0, 0, 30), (100, 0, 30), (200, 40, 30), (200, 40, 0)
    assert route_seconds(route, 30, 80, 0.1) == pytest.approx(route_seconds(route, 3, 8) / 10)
    assert route_seconds(route[:2], 3, 0.5) == 200
