"""Whole missions against the simulator's faults, and the loop against any readings at all."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fault_missions import COARSE_TICKS, fault_settings, fly
from fleet_rig import BETWEEN, CENTRES, Rig, Scripted, battery, health, pose
from ifdd_ros import settings as mission_file
from ifdd_ros.experiments.transitions import Transitions
from ifdd_ros.logs.steps import Step
from ifdd_ros.policy.online import OnlineLearner
from ifdd_ros.settings import simulation


@pytest.mark.parametrize("seed", [0, 11, 22, 33, 4])  # every stack, and every kind of origin
def test_no_aircraft_runs_dry_and_no_bad_reading_is_learned(seed):
    outcome = fly(fault_settings(seed), 200)
    assert (outcome.dry, outcome.misread) == (0, [])
    assert outcome.origin_error < 3
    assert outcome.faults > 30
    assert outcome.learned > 20
    assert outcome.coverage > 0.3


def test_a_policy_that_never_turns_back_loses_nothing():
    outcome = fly(fault_settings(0), 200, Scripted(2, 2, 2, 2))
    assert (outcome.dry, outcome.misread) == (0, [])


places = st.sampled_from([*CENTRES.values(), BETWEEN, (0, 9e3, 0), (math.nan, 0, 0)])
changes = st.one_of(
    st.tuples(st.just("uav1/pose"), st.none() | places.map(pose)),
    st.tuples(st.just("uav1/battery"), st.none() | (st.floats(0, 1) | st.floats()).map(battery)),
    st.tuples(st.just("uav1/health"), st.none() | st.builds(health, st.booleans(), st.booleans())),
    st.tuples(st.just("order"), st.sampled_from(["fly", "hold", "home"])),
    st.tuples(st.just("commands"), st.tuples(st.integers(0, 2), st.integers(0, 2))),
)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.tuples(changes, st.integers(1, 12)), max_size=20))
def test_whatever_happens_no_goal_is_beyond_the_fuel(script):
    rig = Rig(Scripted(2, 2), step_seconds=4)
    one = rig.fleet.aircraft[0]
    rig.tick()
    for (what, value), ticks in script:
        if what == "order":
            rig.fleet.order(value)
        elif what == "commands":
            rig.pilot.commands = value
        else:
            rig.messages[what] = value
        for _ in range(ticks):
            rig.tick()
            goal = rig.order()[1]
            assert all(map(math.isfinite, rig.fleet.goal(0) or ()))
            if one.problem:
                assert goal in ("base", "refuel")
            elif goal in ("relay", "target"):
                assert (one.charge - 0.2) / 0.075 + 0.501 >= (1 if goal == "relay" else 2)
                assert one.motor or goal == "relay"
    assert all(row[0] >= 0 for state, _ in rig.pilot.lessons for row in state)


def test_a_reboot_after_a_flight_behind_a_frozen_pose_never_moves_the_origin_wrongly():
    script = "[{aircraft: uav1, kind: frozen_pose, step: 0, steps: 2.5},"
    script += " {aircraft: uav1, kind: pack_swap, step: 0, steps: 2}]"
    quiet = "simulation.faults={dropout: 0, link_loss: 0, delay: 0, nan: 0, frozen_pose: 0}"
    outcome = fly(fault_settings(2, quiet, f"simulation.script={script}"), 30)
    assert outcome.learned > 0
    assert (outcome.dry, outcome.misread) == (0, [])


def test_failure_rates_are_right_live_and_in_replay_while_an_aircraft_is_out():
    chosen = mission_file.load(None, [simulation.ON, *COARSE_TICKS, "mission.uavs=6"])
    pilot, seen = OnlineLearner(chosen, None, checks=False), Transitions(chosen, lambda _: True)

    def watch(fleet, _, decision):
        fleet.take_out("uav1")  # so that no step is learned
        if decision:
            seen.add(Step(decision.time, decision.state, decision.flown, False, decision.record()))

    assert fly(chosen, 600, pilot, watch=watch).learned == 0
    for observed in (pilot.snapshot().notes.observed, seen.observed):
        failures, trials = map(sum, zip(*observed.values(), strict=True))
        assert failures / trials == pytest.approx(0.05, rel=0.2)
