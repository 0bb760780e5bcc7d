"""Whole missions against the simulator's faults, and the loop against any readings at all."""

import math
from collections import deque

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fault_missions
from fleet_rig import BETWEEN, CENTRES, Rig, Scripted, battery, health, pose
from ifdd_ros import settings as mission_file
from ifdd_ros.experiments.transitions import Transitions
from ifdd_ros.logs.steps import Step
from ifdd_ros.policy.online import OnlineLearner

FAULTS = (
    "simulation.faults={dropout: .03, link_loss: .03, delay: .03, nan: .03, frozen_pose: .03,"
    " weak_pack: .03, pack_swap: .1, takeover: .01, zero_sample: .03}"
)


def game(seed, stack, *overrides, pilot=None):
    """Three aircraft with short steps, and a health topic for what their stack does not report."""
    parts = "camera: {topic: health}" + ", motor: {topic: health, name: motor, keys: []}" * (
        stack != "px4"
    )
    aircraft = ", ".join(f"{{name: uav{n}, stack: {stack}, {parts}}}" for n in (1, 2, 3))
    given = "simulation.enabled=true", "control.step_seconds=20", "mission.uavs=3"
    chosen = mission_file.load(
        None, [*given, f"simulation.seed={seed}", f"aircraft=[{aircraft}]", *overrides]
    )
    return fault_missions.Rig(chosen, lambda _: pilot and pilot(chosen), 0.5, look_seconds=2)


def misreadings(rig):
    """A list that gains whatever is learned, and was not true at any moment of the last seconds."""
    world, wrong, recent, pending = rig.world, [], deque(maxlen=8), []

    def judge(state):
        for index, (zone, fuel, motor, camera) in enumerate(state):
            spots, fuels, motors, cameras = zip(*(moment[index] for moment in recent), strict=True)
            centre, radius = world.steps.places[zone]
            least, most = math.floor(min(fuels) - 0.15), math.floor(max(fuels) + 0.15)
            if zone >= 0 and not (
                min(math.dist(at[:2], centre[:2]) for at in spots) <= 1.21 * radius
                and min(least, 10) <= fuel <= max(most, 0)
                and (motor in motors and camera in cameras)
            ):
                yield world.time, state[index], recent[-1][index]

    def watch(decision):
        recent.append(
            [
                (craft.body.position, world.steps.fuel(index), craft.motor_ok, craft.camera_ok)
                for index, craft in enumerate(world.fleet)
            ]
        )
        if decision:
            before, pending[:] = pending[:], judge(decision.state)
            wrong.extend(before + pending if decision.flown else ())

    rig.watchers.append(watch)
    return wrong


@pytest.mark.parametrize(
    ("seed", "stack"), list(enumerate(["standard", "mavros", "px4", "aerostack2"]))
)
def test_no_aircraft_runs_dry_and_no_bad_reading_is_learned(seed, stack):
    wrong = misreadings(rig := game(seed, stack, FAULTS))
    status = rig.fly(600).world.status()
    assert (status["crashes"], wrong) == (0, [])
    assert rig.world.faults.count > 15
    assert rig.fleet.tally.learned > 2
    assert status["coverage"] > 0.05


def test_a_policy_that_never_turns_back_loses_nothing():
    wrong = misreadings(rig := game(0, "standard", FAULTS, pilot=lambda _: Scripted(2, 2, 2)))
    assert (rig.fly(600).world.truth.dry, wrong) == (0, [])


def test_a_reboot_after_a_flight_behind_a_frozen_pose_never_moves_the_origin_wrongly():
    script = "[{aircraft: uav1, kind: frozen_pose, step: 0.5, steps: 2.5},"
    script += " {aircraft: uav1, kind: pack_swap, step: 0, steps: 2}]"
    wrong = misreadings(rig := game(2, "px4", f"simulation.script={script}"))
    assert (rig.fly(400).world.truth.dry, wrong) == (0, [])
    assert rig.fleet.tally.learned > 0
    assert math.dist(rig.fleet.members[0].origin, rig.world.fleet[0].autopilot.origin) < 3


def test_learning_goes_on_and_counts_failures_alike_live_and_in_replay_while_one_is_out():
    often = "mission.motor_failure=0.2", "mission.camera_failure=0.2"
    rig = game(0, "standard", *often, pilot=lambda chosen: OnlineLearner(chosen, None, False))
    rig.fleet.order("take_out", "uav1")
    seen = Transitions(rig.settings, lambda _: True)
    for one in rig.fly(1500).decisions:
        seen.add(Step(one.time, one.state, one.flown, False, one.record()))
    pilot = rig.fleet.mission.decider
    assert pilot.status().steps >= rig.fleet.tally.learned > 10
    for observed in (pilot.snapshot().notes.observed, seen.observed):
        failures, trials = map(sum, zip(*observed.values(), strict=True))
        assert trials > 50 and failures / trials == pytest.approx(0.2, rel=0.35)


places = st.sampled_from([*CENTRES.values(), BETWEEN, (0, 9e3, 0), (math.nan, 0, 0)])
changes = st.one_of(
    st.tuples(st.just("uav1/pose"), st.none() | places.map(pose)),
    st.tuples(st.just("uav1/battery"), st.none() | (st.floats(0, 1) | st.floats()).map(battery)),
    st.tuples(st.just("uav1/health"), st.none() | st.builds(health, st.booleans(), st.booleans())),
    st.tuples(st.just("order"), st.sampled_from(["resume", "hold", "home"])),
    st.tuples(st.just("commands"), st.tuples(st.integers(0, 2), st.integers(0, 2))),
)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(changes, st.integers(1, 12)), max_size=20))
def test_whatever_happens_no_goal_is_beyond_the_fuel(script):
    rig = Rig(Scripted(2, 2), step_seconds=4)
    rig.tick()
    for (what, value), ticks in script:
        if what == "order":
            rig.fleet.order(value)
        elif what == "commands":
            rig.pilot.commands = value
        else:
            rig.messages[what] = value
            if what == "uav1/pose" and value:
                rig.carry("uav1")
        for _ in range(ticks):
            rig.tick()
            goal, one = rig.order()[1], rig.fleet.estimates[0]
            assert all(map(math.isfinite, rig.fleet.goal(0) or ()))
            if one.problem:
                assert goal in ("base", "refuel")
            elif goal in ("relay", "target"):
                assert (one.charge - 0.2) / 0.075 + 0.501 >= (1 if goal == "relay" else 2)
                assert one.motor or goal == "relay"
            if rig.decisions[-1].time == rig.now and one.problem:
                assert rig.decisions[-1].state[0][0] == -1
