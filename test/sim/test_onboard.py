"""The onboard logic, flying simulated aircraft."""

import itertools
import math

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from ifdd_ros import settings
from ifdd_ros.errors import InputError
from ifdd_ros.fleet.onboard import Onboard
from ifdd_ros.fleet.onboard_simulated import SimulatedFleet
from ifdd_ros.settings.simulation import ON

BASE, REFUEL, RELAY, TARGET = range(4)
TICK = 0.5


def fleet(*overrides):
    return SimulatedFleet(settings.load(None, [ON, *overrides]), TICK)


def fly(sim, zones, seconds, each=lambda: None):
    """Repeat one goal an aircraft, as the server does; with no zones, the server is silent."""
    for _ in range(round(seconds / TICK)):
        for index, zone in enumerate(zones or ()):
            centre, origin = sim.world.centres[zone], sim.world.fleet[index].origin
            sim.command(index, tuple(c - o for c, o in zip(centre, origin, strict=True)), origin)
        sim.advance()
        each()
    return [craft.position for craft in sim.world.fleet]


def near(*point):
    return pytest.approx(point, abs=0.1)


def test_each_aircraft_has_its_own_height_and_its_own_pad():
    sim = fleet("mission.uavs=3", "aircraft=[{name: a}, {name: b, origin: [5, 3, 1]}, {name: c}]")
    assert fly(sim, [RELAY] * 3, 100) == [near(400, -7, 40), near(400, 0, 43), near(400, 7, 46)]
    assert fly(sim, [REFUEL] * 3, 100) == [near(50, -7, 0), near(50, 0, 0), near(50, 7, 0)]


def test_lanes_from_the_mission_file_are_flown():
    sim = fleet("mission.uavs=2", "onboard.lanes={uav1: [1, 4, 10], uav2: [0, -4, 0]}")
    assert fly(sim, [RELAY] * 2, 100) == [near(401, 4, 50), near(400, -4, 40)]


@hypothesis_settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(st.lists(st.integers(0, 3), min_size=4, max_size=4), st.integers(1, 70)),
        min_size=4,
        max_size=6,
    ),
    st.sampled_from(["[50, 0, 0]", "[0, 50, 0]", "[40, -40, 3]"]),
)
def test_no_orders_bring_two_aircraft_together_or_one_low_between_zones(orders, refuel):
    zones = "base: {position: [0, 0, 0], radius: 10}, relay: {position: [400, 0, 40], radius: 25}"
    zones += f", refuel: {{position: {refuel}, radius: 10}}"
    sim = fleet(f"zones={{{zones}, target: {{position: [700, 200, 60], radius: 25}}}}")

    def check():
        for a, b in itertools.combinations(sim.world.fleet, 2):
            assert math.dist(a.position, b.position) > 2.9
        assert all(c.position[2] > 39 for c in sim.world.fleet if c.zone is None)

    for goals, seconds in orders:
        fly(sim, goals, seconds, check)


def test_a_silent_server_sends_the_airborne_home_and_launches_nobody():
    sim = fleet("mission.uavs=2")
    fly(sim, [TARGET, BASE], 150)
    assert fly(sim, None, 4.5)[0] == near(800, -7, 40)
    assert fly(sim, None, 3)[0][0] < 795
    assert fly(sim, None, 150) == [near(50, -7, 0), near(0, 7, 0)]
    assert fly(sim, [RELAY, BASE], 100)[0] == near(400, -7, 40)


def test_a_node_restarted_in_flight_with_no_server_goes_home():
    loaded = settings.load(None, [ON, "mission.uavs=2"])
    sim = SimulatedFleet(loaded, TICK)
    fly(sim, [RELAY, BASE], 100)
    sim.onboards[0] = Onboard(loaded, "uav1", TICK)
    assert fly(sim, None, 100)[0] == near(50, -7, 0)


@pytest.mark.parametrize("fault", ["frozen_pose", "nan"])
@pytest.mark.parametrize("seed", range(3))
def test_it_gets_home_with_no_position(fault, seed):
    script = f"simulation.script=[{{aircraft: uav1, kind: {fault}, step: 0.9, steps: 9}}]"
    sim = fleet("mission.uavs=2", script, f"simulation.seed={seed}")
    fly(sim, [TARGET, BASE], 150)
    assert fly(sim, [REFUEL, BASE], 150)[0] == near(50, -7, 0)


def test_the_setpoint_waits_above_an_aircraft_that_is_not_armed():
    sim = fleet("mission.uavs=2")
    sim.world.fleet[0].armed = False
    sim.world.fleet[0].faults["pack_swap"] = math.inf  # the crew is busy with it
    fly(sim, [TARGET, BASE], 100)
    assert sim.world.fleet[0].setpoint == near(0, -7, 4)


def test_an_aircraft_parked_off_its_pad_is_not_flown_there():
    sim = fleet("mission.uavs=2")
    sim.world.fleet[0].position = (6.0, 2.0, 0.0)
    assert fly(sim, [BASE, BASE], 60)[0] == (6, 2, 0)


def test_a_moved_origin_moves_home_with_it():
    script = "simulation.script=[{aircraft: uav1, kind: pack_swap, step: 0}]"
    sim = fleet("mission.uavs=2", script)
    fly(sim, [REFUEL, BASE], 300)
    assert sim.world.fleet[0].origin == near(50, -7, 0)
    assert fly(sim, [RELAY, BASE], 100)[0] == near(400, -7, 40)
    assert fly(sim, None, 100)[0] == near(50, -7, 0)


@pytest.mark.parametrize("goal", [(math.nan, 0, 0), (math.inf, 0, 40), (5e3, 0, 40), (400, 0, 9e3)])
def test_a_goal_far_outside_the_site_counts_as_silence(goal):
    sim = fleet("mission.uavs=2")
    fly(sim, [RELAY, BASE], 100)
    assert fly(sim, None, 100, lambda: sim.command(0, goal))[0] == near(50, -7, 0)


@pytest.mark.parametrize("height", [0, 43, 900])
def test_a_hold_between_zones_is_flown_at_its_own_height(height):
    sim = fleet("mission.uavs=2")
    fly(sim, [BASE, RELAY], 100)
    assert fly(sim, None, 50, lambda: sim.command(1, (300, 7, height)))[1] == near(300, 7, 43)


def test_nothing_is_sent_until_the_aircraft_says_where_it_is():
    onboard = Onboard(settings.load(None, [ON]), "uav1", TICK)
    onboard.aim((400, 0, 40), 0.0)
    assert onboard.tick(0.0) is None and onboard.farewell() is None


def test_the_last_setpoint_leads_home_at_height_or_keeps_it_down():
    sim = fleet("mission.uavs=2")
    fly(sim, [TARGET, BASE], 150)
    assert [one.farewell().site for one in sim.onboards] == [near(50, -7, 40), near(0, 7, 0)]


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("onboard.lanes={uav9: [0, 0, 0]}", "no such aircraft"),
        ("onboard.lanes={uav1: [0, 3, 0]}", "missing uav2"),
        ("onboard.lanes={uav1: [0, 30, 0], uav2: [0, 0, 3]}", "within the smallest zone"),
        ("zones.relay.position=[400, 0, 0]", "zones.relay: its height"),
    ],
)
def test_unsafe_settings_are_refused(override, cause):
    with pytest.raises(InputError, match=cause):
        Onboard(settings.load(None, [ON, "mission.uavs=2"]).overridden([override]), "uav1", TICK)


def test_too_many_pads_for_a_zone_are_refused_with_the_radius_that_would_do():
    def check(radius):
        zones = [f"zones.{name}.radius={radius}" for name in ("base", "refuel")]
        loaded = settings.load(None, [ON, "mission.uavs=12"]).overridden(zones)
        loaded.onboard.require_separation(Onboard(loaded, "uav1", TICK).lanes, loaded.aircraft)

    with pytest.raises(InputError, match=r"1.3 m apart, under 2 m; .* radius of 15.8 m"):
        check(10)
    check(15.8)


def test_the_last_goal_does_not_launch_an_aircraft_that_has_just_rebooted():
    sim = fleet("mission.uavs=2")
    fly(sim, [REFUEL, BASE], 100)
    craft = sim.world.fleet[0]
    craft.origin, craft.setpoint = craft.position, None
    sim.world.telemetry(sim.world.time)
    fly(sim, None, 30, lambda: pytest.fail("it took off") if craft.airborne else None)
