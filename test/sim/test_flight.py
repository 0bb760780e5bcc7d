"""Continuous flight on a mission of steps, and each fault's signature on the topics."""

import math

import pytest

from ifdd_ros import settings
from ifdd_ros.errors import InputError
from ifdd_ros.settings.simulation import FAULT_KINDS, ON
from ifdd_sim.world import Flight

STEP = 150
SMOOTH = [f"simulation.{key}=0" for key in ("hold_error", "height_drift")]
SOUND = ["mission.uavs=2", "mission.motor_failure=0", "mission.camera_failure=0", *SMOOTH]
SOUND += ["mission.pack_spread=0"]


def world(*overrides, fault=None, stack="standard"):
    script = f"[{{aircraft: a, kind: {fault}, step: 0.1, steps: 0.2}}]" if fault else "[]"
    fleet = f"aircraft=[{{name: a, stack: {stack}}}, {{name: b}}]"
    return Flight(
        settings.load(None, [ON, *SOUND, fleet, f"simulation.script={script}", *overrides])
    )


def run(flight, seconds, topic=None, *goals):
    """Fly on, a second at a time; gives (time, message) for one topic."""
    heard = []
    for _ in range(seconds):
        for craft, goal in zip(flight.fleet, goals, strict=False):
            craft.autopilot.aim(goal)
        flight.advance(1.0)
        heard += [(flight.time, m) for t, m in flight.telemetry(flight.time) if t == topic]
    return heard


def test_a_step_aloft_burns_one_unit_and_the_ground_next_to_nothing():
    flight = world()
    run(flight, 2 * STEP, None, (0, 0, 10))
    assert flight.fleet[0].pack.charge == pytest.approx(1 - 2 * 0.075, abs=1e-3)
    assert flight.fleet[1].pack.charge == pytest.approx(1, abs=1e-3)
    assert flight.status()["total_reward"] == pytest.approx(-2, abs=0.02)


def test_an_aircraft_left_hovering_runs_dry_and_counts_once():
    flight = world()
    run(flight, 13 * STEP, None, (400, 0, 40))
    assert flight.status()["crashes"] == 0  # fuel 0 was 2.3 steps ago, but the reserve is real
    run(flight, STEP)
    assert flight.status()["crashes"] == 1
    assert flight.fleet[0].body.position == pytest.approx((400, 0, 0))
    assert flight.status()["total_reward"] == pytest.approx(-50 - 1 / 0.075, abs=0.1)


def test_coverage_needs_a_relay_and_a_working_camera():
    flight = world()
    run(flight, 203, None, (400, 0, 40), (800, 0, 40))
    assert flight.status()["coverage"] == pytest.approx(1 - 775 / 8.4 / 200, abs=0.01)
    flight.fleet[1].camera_ok = False
    run(flight, 50)
    assert flight.status()["longest_gap_seconds"] == pytest.approx(50, abs=1)


def test_the_crew_changes_packs_at_refuel_and_repairs_at_base():
    flight = world()
    pads = flight.air.pads[0], flight.air.station(1, "base")
    run(flight, 20, None, *((x, y, 5) for x, y, _ in pads))
    for craft in flight.fleet:
        craft.pack.charge, craft.motor_ok = 0.5, False
    run(flight, 130, None, *pads)
    assert not any(craft.pack.charge > 0.5 or craft.motor_ok for craft in flight.fleet)
    run(flight, 20)
    found = [(craft.pack.charge > 0.95, craft.motor_ok) for craft in flight.fleet]
    assert found == [(True, False), (False, True)]


def test_parts_fail_at_the_missions_rate_whatever_the_tick():
    flight, failures = world("mission.camera_failure=0.2"), 0
    for craft in flight.fleet:
        craft.zone = 2
    for _ in range(2000):
        for _ in range(5):
            flight.steps.play.tend(flight.fleet, 1 / 5)
        for craft in flight.fleet:
            failures, craft.camera_ok = failures + (not craft.camera_ok), True
    assert failures / 4000 == pytest.approx(0.2, abs=0.02)


def test_a_lost_link_is_silent_for_just_that_long():
    times = [time for time, _ in run(world(fault="link_loss"), 60, "a/pose")]
    assert times == [*range(1, 15), *range(45, 61)]


def test_a_delay_keeps_the_old_stamps_and_the_order():
    heard = run(world("control.stale_seconds=10", fault="delay"), 90, "a/pose")
    assert [m.header.stamp.sec for _, m in heard] == list(range(1, 91))
    assert max(time - m.header.stamp.sec for time, m in heard) >= 2


def test_a_frozen_pose_has_fresh_stamps_while_the_aircraft_flies_on():
    heard = dict(run(world(fault="frozen_pose"), 50, "a/pose", (800, 0, 40)))
    assert heard[20].pose.position == heard[40].pose.position
    assert heard[40].header.stamp.sec == 40
    assert heard[50].pose.position.x == pytest.approx(8.4 * 46.5, abs=5)


def test_a_position_that_restarts_at_zero_flies_it_twice_as_far():
    flight = world()
    run(flight, 120, None, (800, 0, 40))
    flight.faults.start(flight.fleet[0], "position_reset", 0)
    assert run(flight, 120, "a/pose")[-1][1].pose.position.x == pytest.approx(800, abs=1)
    assert flight.fleet[0].body.position == pytest.approx((1600, 0, 80), abs=1)


def test_a_height_offset_shows_on_the_pad():
    flights = (world(f"simulation.seed={seed}", fault="height_offset") for seed in range(6))
    read = {round(run(flight, 20, "a/pose")[-1][1].pose.position.z) for flight in flights}
    assert read == {25, -600}


def test_a_twin_shares_its_topics():
    heard = run(world(fault="twin"), 20, "a/pose")
    first, second = (message.pose.position for time, message in heard if time == 20)
    assert math.hypot(first.x - second.x, first.y - second.y) == pytest.approx(800, abs=51)


def test_one_battery_sample_is_zero_and_a_stuck_gauge_stays():
    heard = run(world(fault="zero_sample"), 60, "a/battery")
    assert [time for time, message in heard if message.percentage < 0.9] == [15]
    heard = dict(run(world(fault="stuck_gauge"), 60, "a/battery", (0, 0, 40)))
    assert heard[15].percentage == heard[44].percentage > heard[45].percentage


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
    flights = (world(f"simulation.seed={seed}", fault="nan", stack=stack) for seed in range(5))
    times = {time for flight in flights for time, m in run(flight, 50, topic) if unknown(m)}
    assert times == set(range(15, 45))


@pytest.mark.parametrize(
    ("fault", "astray", "charge"),
    [("pack_swap", 0, 1), ("wrong_pad", 50, 1), ("false_full", 0, 0.3)],
)
def test_a_reboot_at_the_swap_moves_its_origin_and_reads_as_full(fault, astray, charge):
    flight = world("aircraft.0.origin=[0, 0, 0]", fault=fault)
    craft, (x, y, _) = flight.fleet[0], flight.air.pads[0]
    run(flight, 20, None, (x, y, 5))
    craft.pack.charge = 0.3
    heard = run(flight, 20, "a/pose", (x, y, 0)) + run(flight, 2 * STEP, "a/pose")
    assert len(heard) == pytest.approx(20 + 1.1 * STEP, abs=2)
    assert math.hypot(heard[-1][1].pose.position.x, heard[-1][1].pose.position.y) < 0.2
    assert math.dist(craft.body.position, (x, y, 0)) == pytest.approx(astray, abs=0.1)
    assert craft.sense().charge > 0.99 and not craft.faults
    assert craft.pack.charge == pytest.approx(charge, abs=0.02)


@pytest.mark.parametrize("fault", ["takeover", "failsafe"])
def test_a_pilot_or_a_failsafe_outranks_setpoints_and_lands_it_at_home(fault):
    flight = world(fault=fault, stack="mavros")
    flight.ground.launch(0)
    modes = [m.mode for _, m in run(flight, STEP, "a/mavros/state", (800, 0, 40))]
    assert modes[0] == "OFFBOARD" != modes[20]
    assert flight.fleet[0].body.position == pytest.approx(flight.air.pads[0], abs=0.1)
    assert not (flight.fleet[0].faults or flight.fleet[0].autopilot.armed)


def test_a_seed_fixes_everything_and_every_kind_of_fault_is_drawn():
    def flown(seed):
        chances = ", ".join(f"{kind}: 1" for kind in FAULT_KINDS)
        flight, seen = world(f"simulation.faults={{{chances}}}", f"simulation.seed={seed}"), []
        start, kinds = flight.faults.start, set()
        flight.faults.start = lambda *fault: (kinds.add(fault[1]), start(*fault))
        for _ in range(600):
            flight.advance(1.0)
            seen.append(repr(flight.telemetry(flight.time)))
        return seen, kinds

    assert flown(1) == flown(1) != flown(2)
    assert flown(1)[1] == set(FAULT_KINDS)


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("simulation.faults={drop_out: 0.1}", "did you mean dropout"),
        ("simulation.faults={nan: 2}", "simulation.faults.nan"),
        ("simulation.script=[{aircraft: c, kind: nan, step: 1}]", r"script\[0\].aircraft"),
        ("simulation.script=[{aircraft: a, kind: nan}]", r"script\[0\].minute"),
        ("simulation.namespace=/", "simulation.namespace"),
        ("aircraft.0.battery.type=my_msgs/msg/Pack", "cannot publish my_msgs/msg/Pack"),
    ],
)
def test_bad_settings_name_their_key(override, cause):
    with pytest.raises(InputError, match=cause):
        world(override)
