"""Crews, packs, chargers and docks, failures, and the simulator's own score."""

import math

import pytest

from ifdd_ros import settings
from ifdd_sim.ground import Job, Pool
from ifdd_sim.world import Flight

RATE = 0.8 / 600  # from the reserve to full in ten minutes


def watch(count=3, hours_between_failures=1e9, waiting=False, simulation=None, **ground):
    able = {"endurance_minutes": 20, "cruise_speed": 10}
    ground = {"charge_minutes": 10, "turnaround_minutes": 1, "repair_minutes": 5} | ground
    content = {
        "mission": {"name": "watch", "hours_between_failures": hours_between_failures},
        "posts": {"gate": {"position": [500, 0, 40]}},
        "aircraft": [{"name": f"a{i}", "pad": [0, 20 * i, 0]} | able for i in range(count)],
        "ground": ground,
        "fence": {"polygon": [[-100, -100], [700, -100], [700, 200], [-100, 200]]},
        "simulation": {"hold_error": 0, "height_drift": 0} | (simulation or {}),
    }
    return Flight(settings.from_dict(content), waiting)


def run(world, seconds):
    for _ in range(seconds):
        world.advance(1.0)


def come_back(world, *charges):
    """Each hops, and has just stopped its motors with that much left."""
    for craft in world.fleet:
        craft.autopilot.aim((*craft.body.position[:2], 2))
    run(world, 5)
    for craft, charge in zip(world.fleet, charges, strict=True):
        craft.autopilot.aim((*craft.body.position[:2], -1))
        craft.pack.charge = charge + 0.002
    while world.fleet[0].autopilot.armed:
        run(world, 1)


def fresh_after(world, seconds):
    """When each aircraft first had a full pack and was free to go."""
    times = {}
    for second in range(1, seconds):
        run(world, 1)
        for craft in world.fleet:
            if craft.pack.charge > 0.99 and not craft.held:
                times.setdefault(craft.name, second)
    return [times.get(craft.name) for craft in world.fleet]


def test_the_fullest_pack_is_charged_first_and_only_a_full_one_is_fitted():
    pool = Pool(0, 1, 0.01)
    for charge in (0.2, 0.9, 0.5):
        pool.put(charge)
    pool.advance(9)
    assert not pool.take() and pool.charging == pytest.approx([0.99, 0.5, 0.2])
    pool.advance(1)
    assert pool.take() and not pool.take()


@pytest.mark.parametrize(
    ("ground", "seconds"),
    [
        ({}, [60, 120, 180]),
        ({"crews": 2}, [60, 60, 120]),
        ({"packs": 4, "chargers": 1}, [60, 660, 960]),
        ({"packs": 5, "chargers": 2}, [60, 120, 420]),
        ({"packs": 3, "chargers": 1}, [360, 960, 1560]),
        ({"docks": True}, [0.79 / RATE, 0.39 / RATE, 0.79 / RATE]),
    ],
)
def test_a_turnaround_waits_for_a_crew_a_pack_and_a_charger(ground, seconds):
    world = watch(**ground)
    come_back(world, 0.2, 0.6, 0.2)
    assert fresh_after(world, 1700) == pytest.approx(seconds, abs=4)


def test_it_cannot_leave_during_a_swap_but_may_leave_a_dock_before_it_is_full():
    for ground in ({}, {"docks": True}):
        world = watch(1, **ground)
        come_back(world, 0.3)
        craft = world.fleet[0]
        craft.autopilot.aim((0, 0, 20))
        run(world, 55)
        assert not craft.body.airborne
        run(world, 10)
        assert craft.body.airborne and (craft.pack.charge < 0.5) == bool(ground)


def test_a_repair_comes_before_the_swap():
    world = watch(1)
    world.fleet[0].motor_ok = False
    come_back(world, 0.5)
    assert fresh_after(world, 400) == pytest.approx([360], abs=2)
    assert world.fleet[0].motor_ok


def test_a_sorties_drain_varies_by_the_pack_spread():
    world, thirsts = watch(1, turnaround_minutes=0), []
    for _ in range(60):
        come_back(world, 0.5)
        thirsts.append(world.fleet[0].pack.thirst)
    assert 0.9 <= min(thirsts) < 0.92 and 1.08 < max(thirsts) <= 1.1


def test_failures_come_by_the_flight_hour():
    world = watch(2, hours_between_failures=0.5)
    world.fleet[0].body.airborne = True
    for _ in range(20_000):
        world.mission.advance(36.0)
        world.fleet[0].motor_ok = world.fleet[0].camera_ok = True
    assert world.mission.count == pytest.approx(400, rel=0.12)
    assert world.fleet[1].motor_ok and world.fleet[1].camera_ok


def test_the_crew_fetches_an_aircraft_that_fell():
    world = watch(1)
    craft = world.fleet[0]
    craft.autopilot.aim((300, 0, 40))
    run(world, 60)
    world.faults.start(craft, "lost_thrust", 0)
    run(world, 600)
    assert craft.body.position == pytest.approx((300, 0, 0), abs=0.1) and world.truth.dry == 0
    world.ground.fetch(0)
    run(world, 120 + 300 + 60 + 2)
    assert craft.body.position == (0, 0, 0) and craft.motor_ok
    assert world.ground.stands[0].job is Job.NONE


def test_coverage_is_by_the_clock_from_the_first_launch():
    world = watch(1)
    run(world, 500)
    world.fleet[0].autopilot.aim((500, 0, 40))
    run(world, 302)
    status = world.status()
    assert status["first_flight_seconds"] == pytest.approx(475 / 10.5 + 1.3, abs=1)
    assert status["coverage"] == pytest.approx(1 - 46.5 / 299, abs=0.005)


def test_the_closest_approach_is_found_between_ticks():
    world = watch(2)
    for craft, start in zip(world.fleet, ((-50, 0, 40), (403, 3, 44)), strict=True):
        craft.autopilot.aim(start)
    run(world, 90)
    for craft, end in zip(world.fleet, ((600, 0, 40), (-90, 3, 44)), strict=True):
        craft.autopilot.aim(end)
    for _ in range(15):
        world.advance(3.0)
    assert world.status()["closest_commanded_metres"] == pytest.approx(5, abs=0.01)


def test_each_breach_of_the_fence_and_each_dry_aircraft_counts_once():
    world = watch(1)
    world.fleet[0].autopilot.aim((800, 0, 40))
    run(world, 2000)
    status = world.status()
    assert (status["fence_breaches"], status["crashes"]) == (1, 1)
    assert status["lowest_landing_charge"] == 0


def test_a_keep_out_area_that_is_crossed_between_ticks_is_a_breach():
    sliver = [[300, -50], [300.5, -50], [300.5, 50], [300, 50]]
    world = Flight(watch(1).settings.overridden([f"keep_out=[{sliver}]"]))
    world.fleet[0].autopilot.aim((500, 0, 40))
    for _ in range(30):
        world.advance(3.0)
        assert not 300 <= world.fleet[0].body.position[0] <= 300.5
    assert world.status()["fence_breaches"] == 1


def test_nothing_fails_or_counts_until_a_server_answers():
    script = [{"aircraft": "a0", "kind": "noise", "minute": 1, "minutes": 1}]
    world = watch(1, waiting=True, simulation={"script": script})
    run(world, 400)
    assert (world.status()["steps"], world.faults.count, world.fleet[0].pack.charge) == (0, 0, 1)
    world.waiting = False
    run(world, 59)
    assert not world.fleet[0].faults
    run(world, 2)
    assert max(math.hypot(*world.fleet[0].sense().local[:2]) for _ in range(50)) > 2.5
