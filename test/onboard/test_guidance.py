"""The moving setpoint of a route and of a landing, against kinematics worked by hand."""

import itertools
import math
import random

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from ifdd_ros.airspace import route_seconds
from ifdd_ros.vehicle.descent import Descent
from ifdd_ros.vehicle.guidance import Guidance
from ifdd_ros.vehicle.pace import Pace
from onboard_rig import WATCH, load

START = 5.0, 7.0, 30.0


def at(east=0.0, north=0.0, up=0.0):
    return START[0] + east, START[1] + north, START[2] + up


def guide(*points, tick=0.1, wind=(0.0, 0.0)):
    guidance = Guidance(Pace(8.0, 3.0, 10.0, wind, tick), START)
    guidance.turn(lambda start: (start, *points))
    return guidance


def fly(guidance, seconds=300, tick=0.1, off=(0, 0, 0), trail=0.0, halt=False, blind=False):
    """The setpoints until it arrives, for an aircraft that is `trail` seconds behind and `off`."""
    steps, here = [], guidance.point
    while not guidance.arrived and len(steps) < round(seconds / tick):
        seen = None if blind else tuple(x + d for x, d in zip(here, off, strict=True))
        steps.append(guidance.step(tick, seen, halt))
        point, velocity = steps[-1]
        if trail:
            here = tuple(x + (p - x) * tick / trail for x, p in zip(here, point, strict=True))
        else:
            here = tuple(p + v * tick for p, v in zip(point, velocity, strict=True))
    return steps


def speeds(steps):
    return [math.hypot(*velocity) for _, velocity in steps]


@pytest.mark.parametrize("tick", [0.05, 0.5, 1.0])
@pytest.mark.parametrize(("end", "speed"), [(at(96, 128), 8), (at(up=60), 3), (at(up=-60), 3)])
def test_a_leg_takes_its_length_at_full_speed_and_one_ramp(end, speed, tick):
    steps = fly(guide(end, tick=tick), tick=tick)
    assert (len(steps) - 1) * tick == pytest.approx(20 + speed / 2, abs=tick + 0.1)
    assert max(speeds(steps)) == pytest.approx(speed) and steps[-1] == (end, (0, 0, 0))


CORNERS = st.tuples(*[st.integers(-60, 60).map(float)] * 3)


@hypothesis_settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(CORNERS, min_size=1, max_size=5), st.sampled_from([0.1, 0.5, 1.0]))
def test_its_velocity_is_its_motion_and_keeps_within_what_an_aircraft_can_do(points, tick):
    steps = fly(guide(*points, tick=tick), 400, tick)
    assert not steps or steps[-1][0] == points[-1]
    for (point, velocity), (onward, later) in itertools.pairwise(steps):
        assert math.hypot(*velocity[:2]) <= 8 + 1e-9 and abs(velocity[2]) <= 3 + 1e-9
        assert math.dist(velocity, later) <= 2.3 + 4 * tick
        assert math.dist([p + v * tick for p, v in zip(point, velocity, strict=True)], onward) < 1.3


@pytest.mark.parametrize(("degrees", "slowest"), [(5, 8), (30, 3.9), (55, 2.2), (65, 0), (180, 0)])
def test_it_slows_for_a_corner_by_its_sharpness(degrees, slowest):
    turn = math.radians(degrees)
    steps = fly(guide(at(100), at(100 + 100 * math.cos(turn), 100 * math.sin(turn))))
    assert min(speeds(steps)[50:-50]) == pytest.approx(slowest, abs=0.25)


def test_it_brakes_in_time_for_a_stop_just_beyond_a_gentle_corner():
    taken = speeds(fly(guide(at(100), at(104, 0.1))))
    assert max(a - b for a, b in itertools.pairwise(taken)) < 0.3


def test_an_aircraft_that_trails_does_not_stop_it_at_a_gentle_corner():
    route = at(100), at(200, 0, 30), at(300, 0, 30)
    assert len(fly(guide(*route), trail=1.0)) <= len(fly(guide(*route))) + 12
    assert min(speeds(fly(guide(*route), trail=2.0))[-120:-60]) > 4


def test_it_waits_at_a_sharp_corner_for_one_that_trails():
    guidance, here = guide(at(up=30), at(100, 0, 30)), START
    while (point := guidance.step(0.1, here, False)[0])[0] == START[0]:
        here = *here[:2], here[2] + min(0.1, point[2] - here[2])
    assert at(up=28.9)[2] < here[2] < at(up=29.3)[2]


def test_it_runs_only_so_far_ahead_and_keeps_the_height_of_the_aircrafts_place():
    guidance = guide(at(400, 0, 40))
    for _ in range(300):
        point, velocity = guidance.step(0.1, START, False)
    assert math.dist(point[:2], START[:2]) == pytest.approx(6.2 * 8 + 6, abs=0.1)
    assert point[2] - START[2] == pytest.approx(1.1 * 0.8, abs=0.01) and velocity[0] < 0.01
    assert guidance.stalled == pytest.approx(30, abs=0.2)


@pytest.mark.parametrize(("aside", "speed"), [(1.9, 8), (4, 4), (9, 1.2)])
def test_it_slows_for_one_that_is_blown_aside(aside, speed):
    level = fly(guide(at(300, 400)), 20, off=(0.8 * aside, -0.6 * aside, 5))
    steep = fly(guide(at(up=-100)), 20, off=(0.8 * aside, 0.6 * aside, 0))
    assert (speeds(level)[-1], speeds(steep)[-1]) == pytest.approx((speed, speed * 3 / 8), abs=0.01)


@pytest.mark.parametrize(
    ("end", "off", "waits"),
    [
        (at(up=-20), (1.4, 0, 0.9), 0),
        (at(up=-20), (1.6, 0, 0), 4.2),
        (at(up=-20), (0, 0, 1.1), 4.2),
        (at(up=-20), (0, 0, 5.9), 4.2),
        (at(up=-20), (0, 17, 5.9), 12.2),
        (at(up=-20), (0, 19, 0), None),
        (at(up=-20), (0, 0, 6.1), None),
        (at(20), (-17, 0, 0), 12.2),
        (at(20), (-19, 0, 0), None),
    ],
)
def test_it_arrives_once_the_aircraft_is_there_or_comes_no_nearer(end, off, waits):
    guidance = guide(end)
    steps = fly(guidance, 120, off=off)
    waited = 0.1 * (sum(point == end for point, _ in steps) - 1)
    assert guidance.arrived == (waits is not None)
    assert waits is None or waited == pytest.approx(waits, abs=0.25)


def test_it_does_not_arrive_while_the_aircraft_is_still_closing_in():
    guidance, east = guide(at(up=-3)), 10.0
    while not guidance.arrived:
        east -= 0.02
        guidance.step(0.1, (START[0] + east, START[1], guidance.point[2]), False)
    assert 1.2 < east < 1.5


def test_a_halt_brakes_on_the_route_and_is_no_stall_unless_the_aircraft_leaves():
    guidance = guide(at(300))
    before = fly(guidance, 10)[-1][0]
    assert fly(guidance, 30, halt=True)[-1][0][0] - before[0] == pytest.approx(16.4, abs=0.1)
    assert fly(guidance, 10, off=(0, 17, 0), halt=True) and guidance.stalled == 0
    assert fly(guidance, 10, off=(0, 19, 0), halt=True) and guidance.stalled == pytest.approx(10)
    assert fly(guidance) and guidance.arrived and guidance.stalled == 0


def test_a_turn_brakes_first_and_turning_again_and_again_does_not_put_it_off():
    guidance = guide(at(300))
    before = fly(guidance, 10)[-1][0]
    for _ in range(60):
        guidance.turn(lambda start: (start, (start[0], START[1] + 100, START[2])))
        fly(guidance, 0.5)
    assert guidance.point == pytest.approx((before[0] + 16, START[1] + 100, START[2]), abs=1.5)


@pytest.mark.parametrize(
    ("wind", "speed"), [((0, 0), 8), (None, 22 / 3), ((-6, 0), 4), ((-12, 0), 1.2)]
)
def test_unseen_it_goes_no_faster_than_the_wind_lets_it(wind, speed):
    guidance = guide(at(50), at(100, 1), at(100, 1, -30), wind=wind)
    steps = fly(guidance, blind=True)
    assert max(velocity[0] for _, velocity in steps) == pytest.approx(speed, abs=0.01)
    assert min(velocity[2] for _, velocity in steps) == -3 and guidance.stalled == 0
    waits = [
        0.1 * sum(point == end for point, _ in steps) for end in (at(50), at(100, 1), steps[-1][0])
    ]
    assert waits == pytest.approx([0, 8.3, 4.3], abs=0.15)


def descend(up, tick=0.25):
    return Descent(Pace(8.0, 3.0, 10.0, None, tick), at(up=up), START[2])


@pytest.mark.parametrize(
    ("up", "speed", "allowed"), [(20, 3, 300 / 7), (8, 2, 120 / 7), (4, 0.7, 60 / 7), (-2, 0.7, 0)]
)
def test_a_descent_slows_as_it_nears_the_ground(up, speed, allowed):
    descent = descend(up)
    point, velocity = descent.step(0.25, at(up=up))
    assert (point[2], velocity[2]) == pytest.approx((START[2] + up - speed / 4, -speed))
    assert descent.seconds == pytest.approx(allowed)


@pytest.mark.parametrize(
    ("tick", "sinking", "touched"), [(0.25, 0.22, True), (0.25, 0.25, False), (2.0, 0.22, True)]
)
def test_a_descent_has_touched_below_a_third_of_its_speed(tick, sinking, touched):
    descent = descend(0, tick)
    for ticks in range(round(12 / tick)):
        descent.step(tick, at(up=-sinking * ticks * tick))
    assert descent.touched == touched
    assert descent.dropped == pytest.approx(sinking * (12 - max(1.5, tick)))


@pytest.mark.parametrize("tick", [0.05, 0.5])
@pytest.mark.parametrize("seed", range(6))
def test_the_time_that_is_reckoned_for_a_winding_route_is_enough(seed, tick):
    chance, route, heading = random.Random(seed), [START], 0.0
    for _ in range(6):
        (x, y, z), metres = route[-1], chance.choice((10, 60, 200))
        heading += chance.choice((0, 0.2, 0.8, 2.5))
        rise = metres * chance.choice((-0.3, 0, 0.3))
        route.append((x + metres * math.cos(heading), y + metres * math.sin(heading), z + rise))
    flown = (len(fly(guide(*route[1:], tick=tick), tick=tick)) - 1) * tick - 4  # to start and stop
    assert flown <= route_seconds(route, 3.0, 8.0) + tick < flown + 15


def test_over_mavros_a_descent_brakes_no_harder_than_a_stock_arducopter():
    pace = Pace.of(
        load(WATCH, "aircraft.0.stack=mavros", "aircraft.0.shared_frame=true")[0], 0, 0.1, 30.0
    )
    guidance = Guidance(pace, START)
    guidance.turn(lambda start: (start, at(up=-27)))
    changes = [abs(a - b) / 0.1 for a, b in itertools.pairwise(speeds(fly(guidance)))]
    assert max(changes) == pytest.approx(1.0, abs=0.15)
