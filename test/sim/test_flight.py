"""The continuous simulator: physics against worked numbers, and each fault's signature."""

import math

import pytest

from ifdd_ros import settings
from ifdd_ros.errors import InputError
from ifdd_ros.settings.simulation import FAULT_KINDS, ON
from ifdd_sim.world import Flight

STEP = 150
TIDY = ["mission.uavs=2", "mission.motor_failure=0", "mission.camera_failure=0"]


def world(*overrides, fault=None, stack="standard"):
    script = f"[{{aircraft: a, kind: {fault}, step: 0.1, steps: 0.2}}]" if fault else "[]"
    fleet = f"aircraft=[{{name: a, stack: {stack}}}, {{name: b}}]"
    return Flight(
        settings.load(None, [ON, *TIDY, fleet, f"simulation.script={script}", *overrides])
    )


def run(flight, seconds, topic=None):
    """Fly on, a second at a time; gives (time, message) for one topic."""
    heard = []
    for _ in range(seconds):
        flight.advance(1.0)
        heard += [(flight.time, m) for t, m in flight.telemetry(flight.time) if t == topic]
    return heard


def test_a_step_aloft_burns_one_unit_and_the_ground_next_to_nothing():
    flight = world()
    flight.fleet[0].setpoint = (0, 0, 40)
    run(flight, 2 * STEP)
    assert flight.fleet[0].charge == pytest.approx(1 - 2 * 0.075, abs=1e-3)
    assert flight.fleet[1].charge == pytest.approx(1, abs=1e-3)
    assert flight.total_reward == pytest.approx(-2, abs=0.01)


def test_an_aircraft_left_hovering_runs_dry_and_counts_once():
    flight = world()
    flight.fleet[0].setpoint = (400, 0, 40)
    run(flight, 13 * STEP)
    assert flight.crashes == 0  # fuel 0 was 2.3 steps ago, but the reserve is real charge
    run(flight, STEP)
    assert flight.crashes == 1
    assert flight.fleet[0].position == (400, 0, 0)


def test_coverage_is_the_time_with_a_relay_and_a_working_camera():
    flight = world()
    flight.fleet[0].setpoint, flight.fleet[1].setpoint = (400, 0, 40), (800, 0, 40)
    run(flight, 100)
    assert flight.covered_steps * STEP == pytest.approx(100 - 775 / 10, abs=1)
    before, flight.fleet[1].camera_ok = flight.covered_steps, False
    run(flight, 50)
    assert flight.covered_steps == before


def test_the_crew_changes_packs_at_refuel_and_repairs_at_base():
    flight = world()
    for craft in flight.fleet:
        craft.position, craft.airborne = (400, 0, 40), True
        craft.charge, craft.motor_ok = 0.5, False
    run(flight, 1)
    for craft, x in zip(flight.fleet, (50, 0), strict=True):
        craft.setpoint = (x, 0, 40)
    run(flight, 45)
    for craft in flight.fleet:
        craft.setpoint = (*craft.setpoint[:2], 0)
    run(flight, 100)
    assert not any(craft.charge > 0.5 or craft.motor_ok for craft in flight.fleet)
    run(flight, 60)
    assert [(c.charge > 0.95, c.motor_ok) for c in flight.fleet] == [(True, False), (False, True)]


def test_parts_fail_at_the_missions_rate_whatever_the_tick():
    flight, failures = world("mission.camera_failure=0.2"), 0
    for craft in flight.fleet:
        craft.zone = 2
    for _ in range(2000):
        for _ in range(5):
            flight.play.tend(flight.fleet, 1 / 5)
        for craft in flight.fleet:
            failures, craft.camera_ok = failures + (not craft.camera_ok), True
    assert failures / 4000 == pytest.approx(0.2, abs=0.02)


def test_voltage_sags_under_load_and_rebounds():
    flight = world()
    craft = flight.fleet[0]
    craft.setpoint = (0, -7, 2)
    run(flight, 5)
    loaded, craft.setpoint = craft.volts, (0, -7, 0)
    run(flight, 60)
    assert craft.volts > loaded + 0.1


def test_a_lost_link_is_silent_for_just_that_long():
    times = [time for time, _ in run(world(fault="link_loss"), 60, "a/pose")]
    assert times == [*range(1, 15), *range(45, 61)]


def test_a_delay_keeps_the_old_stamps_and_the_order():
    heard = run(world("control.stale_seconds=10", fault="delay"), 90, "a/pose")
    assert [m.header.stamp.sec for _, m in heard] == list(range(1, 91))
    assert max(time - m.header.stamp.sec for time, m in heard) >= 2


def test_a_frozen_pose_has_fresh_stamps_while_the_aircraft_flies_on():
    flight = world(fault="frozen_pose")
    flight.fleet[0].setpoint = (800, 0, 40)
    heard = dict(run(flight, 50, "a/pose"))
    assert heard[20].pose.position == heard[40].pose.position
    assert heard[40].header.stamp.sec == 40
    assert heard[50].pose.position.x == pytest.approx(500, abs=1)


@pytest.mark.parametrize(
    ("stack", "topic", "unknown"),
    [
        ("standard", "a/battery", lambda m: math.isnan(m.percentage)),
        ("mavros", "a/mavros/battery", lambda m: m.percentage == -0.01),
        ("ardupilot_dds", "a/ap/battery", lambda m: not m.present and m.percentage == 1),
        ("px4", "a/fmu/out/battery_status", lambda m: m.remaining == -1),
        ("crazyswarm2", "a/status", lambda m: m.battery_voltage == 0),
        ("aerostack2", "a/sensor_measurements/battery", lambda m: math.isnan(m.percentage)),
    ],
)
def test_each_stack_says_unknown_in_its_own_way(stack, topic, unknown):
    times = {
        time
        for seed in range(5)
        for time, message in run(
            world(f"simulation.seed={seed}", fault="nan", stack=stack), 50, topic
        )
        if unknown(message)
    }
    assert times == set(range(15, 45))


def test_a_swap_reboots_the_aircraft_and_moves_its_origin_to_the_pad():
    flight = world(fault="pack_swap", stack="mavros")
    craft = flight.fleet[0]
    craft.setpoint, craft.charge = (50, -7, 5), 0.4
    run(flight, 20)
    craft.setpoint = (50, -7, 0)
    heard = run(flight, 2 * STEP, "a/mavros/local_position/pose")
    assert len(heard) == pytest.approx(2 * STEP - 0.6 * STEP, abs=2)
    assert math.hypot(heard[-1][1].pose.position.x, heard[-1][1].pose.position.y) < 0.1
    assert craft.armed and craft.charge > 0.95 and not craft.faults


def test_a_pilot_outranks_setpoints_and_lands_it_at_home():
    flight = world(fault="takeover", stack="mavros")
    flight.fleet[0].setpoint = (800, 0, 40)
    modes = [m.mode for _, m in run(flight, STEP, "a/mavros/state")]
    assert (modes[0], modes[20], modes[-1]) == ("OFFBOARD", "POSCTL", "OFFBOARD")
    assert flight.fleet[0].position == pytest.approx((50, -7, 0))


def test_a_seed_fixes_everything_and_every_kind_of_fault_is_drawn():
    def flown(seed):
        chances = ", ".join(f"{kind}: 0.5" for kind in FAULT_KINDS)
        flight, seen = world(f"simulation.faults={{{chances}}}", f"simulation.seed={seed}"), []
        for _ in range(1500):
            flight.advance(1.0)
            seen.append((repr(flight.telemetry(flight.time)), *flight.fleet[0].faults))
        return seen

    assert flown(1) == flown(1) != flown(2)
    assert {kind for moment in flown(1) for kind in moment[1:]} == set(FAULT_KINDS)


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("simulation.faults={drop_out: 0.1}", "did you mean dropout"),
        ("simulation.faults={nan: 2}", "simulation.faults.nan"),
        ("simulation.script=[{aircraft: c, kind: nan, step: 1}]", r"script\[0\].aircraft"),
        ("simulation.namespace=/", "simulation.namespace"),
        ("aircraft.0.battery.type=my_msgs/msg/Pack", "cannot publish my_msgs/msg/Pack"),
    ],
)
def test_bad_settings_name_their_key(override, cause):
    with pytest.raises(InputError, match=cause):
        world(override)
