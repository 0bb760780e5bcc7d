"""The guard alone: worked examples at each edge, and its promise against a flight by the second."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ifdd_ros.fleet import guard
from ifdd_ros.fleet.goals import ADVANCE, LOITER, RETREAT, Goal
from ifdd_ros.fleet.view import Pack, View, Ways, Whereabouts
from ifdd_ros.missions.watch import guard as shared
from ifdd_ros.missions.watch.guard import ground_speed
from ifdd_ros.vehicle.estimate import Estimate
from ifdd_ros.vehicle.reasons import Code

WHY, HERE, THERE = Code.PLANNED.of(words="test"), (5.0, 6.0, 30.0), (7.0, 8.0, 30.0)
OUT, BACK = Goal(ADVANCE, "gate", WHY), Goal(RETREAT, "refuel", WHY, land=True)
# In whole numbers, so that each edge is exact: it burns 1 a second, and its reserve is 100.
DRAIN, RESERVE = 1, 100


def view(charge=1000, ways=(), goal=OUT, zone=None, on_pad=False, out=None, recall=None, **more):
    estimate = Estimate(**{"position": HERE, "airborne": not on_pad, "problem": None} | more)
    where, pack = Whereabouts(zone, on_pad=on_pad), Pack(charge, DRAIN, RESERVE)
    return View("uav1", estimate, out, recall, goal, where, pack, Ways(*ways), 0, 0)


def flight(charge, drain, seconds):
    for _ in range(round(seconds * 10)):
        charge -= drain / 10
    return charge


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.floats(2e-3, 4e-3), st.floats(0, 0.4), st.integers(1, 40), st.integers(0, 40))
def test_at_the_last_moment_it_lands_with_its_reserve_or_just_bears_a_surge(
    drain, reserve, home, there
):
    pack = Pack(1.0, drain, reserve)
    for waited in (
        guard.spare(pack, Ways(home)),
        there + guard.stay(pack, Ways(0, there, home)),
    ):
        left = flight(1.0, drain, waited)
        margins = flight(left, drain, home) - reserve, flight(left, 2.5 * drain, home)
        assert min(margins) == pytest.approx(0, abs=drain / 10)


def test_the_surge_is_two_and_a_half():
    assert shared.spare_seconds(1000, DRAIN, 200, RESERVE, shared.SURGE) == 500


@pytest.mark.parametrize(
    ("charge", "seconds", "hops"),
    [(60, 10, False), (60.5, 10, True), (100, 40, False), (101, 40, True)],
)
def test_a_hop_between_pads_may_use_half_the_reserve(charge, seconds, hops):
    assert guard.can_hop(Pack(charge, DRAIN, RESERVE), seconds) is hops


HELD = OUT._replace(held_at=THERE)
ON_BASE = {"zone": "base", "on_pad": True}


@pytest.mark.parametrize(
    ("seen", "to_pad", "why"),
    [
        (view(120, (20, 0, 0)), False, Code.LOW.of()),
        (view(120.5, (20, 0, 0)), False, None),
        (view(150, (20, 20, 30)), False, Code.OUT_OF_REACH.of(place="gate")),
        (view(150.5, (20, 20, 30)), False, None),
        (view(150, (20, 20, 30), HELD), False, None),  # it is not going there
        (view(120, (20, 20, 0), BACK._replace(held_at=THERE)), True, Code.LOW.of()),
        (view(motor=False), False, Code.MOTOR.of()),
        (view(motor=False, goal=OUT._replace(command=LOITER)), False, Code.MOTOR.of()),
        (view(motor=False, goal=OUT._replace(command=RETREAT)), False, None),
        (view(motor=True), False, None),
        # On its way to a pad, only a nearer one is better.
        (view(50, (20, 20), BACK, motor=False), True, None),
        (view(120, (20, 21), BACK), True, Code.LOW.of()),
        (view(120.5, (20, 21), BACK), True, None),
        (view(50, (21, 20), BACK), True, None),
        (view(60, (99, 10), BACK, **ON_BASE), True, Code.TOO_EMPTY.of(place="base")),
        (view(61, (99, 10), BACK, **ON_BASE), True, None),
        (view(0, (9, 10), BACK, "refuel", on_pad=True), True, None),
        (view(0, (9, 10), BACK, "node1", airborne=False), True, None),  # no pack comes to a perch
    ],
)
def test_objections(seen, to_pad, why):
    assert guard.objection(seen, to_pad) == why


STALE, LOW = Code.REJOINING.of(), Code.LOW.of()
HOME, HOLD = (Code.ORDERED.of(order=order) for order in ("home", "hold"))


@pytest.mark.parametrize("standing", ["fly", "hold", "home"])
@pytest.mark.parametrize("code", [Code.PILOT, Code.OFF_PAD, Code.TWINS])
def test_one_that_is_not_ours_is_sent_nothing_whatever_else_holds(code, standing):
    why = code.of(mode="RTL")
    assert guard.permitted(view(out=why, recall=LOW), standing, "refuel") == Goal(None, None, why)


@pytest.mark.parametrize(
    ("seen", "standing", "goal"),
    [
        (view(), "fly", OUT),
        (view(out=STALE, recall=LOW), "hold", Goal(RETREAT, "refuel", STALE, True)),
        (view(recall=LOW), "hold", Goal(RETREAT, "refuel", LOW, True)),
        (view(recall=LOW), "home", Goal(RETREAT, "refuel", LOW, True)),
        (view(out=STALE, **ON_BASE), "fly", Goal(LOITER, "base", STALE, True)),
        (view(out=STALE, position=None, **ON_BASE), "fly", Goal(RETREAT, None, STALE)),
        (view(zone="gate"), "home", Goal(RETREAT, "refuel", HOME, True)),
        (view(airborne=False), "home", Goal(None, None, HOME)),
        (view(zone="node1", airborne=False), "home", Goal(RETREAT, "refuel", HOME, True)),
        (view(**ON_BASE), "home", Goal(LOITER, "base", HOME, True)),
        (view(airborne=True, **ON_BASE), "hold", Goal(LOITER, "base", HOLD, True)),
        (view(zone="relay"), "hold", Goal(LOITER, "relay", HOLD)),
        (view(zone="node1", airborne=False), "hold", Goal(LOITER, "node1", HOLD, True)),
        (view(), "hold", Goal(LOITER, "gate", HOLD, held_at=HERE)),
        (view(goal=HELD), "hold", Goal(LOITER, "gate", HOLD, held_at=THERE)),
    ],
)
def test_who_outranks_whom(seen, standing, goal):
    assert guard.permitted(seen, standing, "refuel") == goal


@pytest.mark.parametrize(
    ("track", "cruise", "airspeed", "wind", "speed"),
    [
        ((1, 0), 9, 10, None, 7),
        ((1, 0), 9, 20, None, 9),
        ((1, 0), 9, 2, None, 0),
        ((0, 0), 9, 10, (1, 1), 7),
        ((1, 0), 9, 10, (-6, 0), 4),
        ((0, 2), 9, 10, (6, 0), 8),
        ((0, 2), 9, 10, (0, 3), 9),
        ((1, 0), 9, 10, (-11, 0), 0),
        ((1, 0), 9, 10, (5, 10), 0),  # it cannot hold its track, however the wind helps it along
        ((1, 0), 9, 10, (5, -11), 0),
    ],
)
def test_ground_speeds(track, cruise, airspeed, wind, speed):
    assert ground_speed(track, cruise, airspeed, wind) == pytest.approx(speed)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.floats(0, 7), st.floats(0.5, 900), st.floats(-6, 6), st.floats(-6, 6))
def test_the_ground_speed_closes_the_wind_triangle(angle, metres, east, north):
    x, y = math.cos(angle), math.sin(angle)
    speed = ground_speed((metres * x, metres * y), 99, 10, (east, north))
    assert speed > 0 and math.hypot(speed * x - east, speed * y - north) == pytest.approx(10)
