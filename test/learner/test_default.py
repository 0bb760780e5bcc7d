"""The default learner: how good it is, and what it never does."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from ifdd_ros import Policy, settings
from ifdd_ros.errors import InputError
from ifdd_ros.experiments.evaluate import evaluate
from ifdd_ros.experiments.train import Training, train
from ifdd_ros.missions.pst.rows import PstRows
from ifdd_ros.settings import simulation

ROW = st.tuples(st.integers(-1, 3), st.integers(0, 10), st.integers(0, 1), st.integers(0, 1))


def score(trained, episodes=40, policy=None):
    return evaluate(trained.settings, trained.policy if policy is None else policy, episodes)


@pytest.mark.bulk
@pytest.mark.parametrize("seed", range(2))
def test_it_passes_13500_with_no_crash(seed):
    training = Training(settings.load(None, [f"learner.seed={seed}"]))
    training.advance(10_000)
    result = score(training.finish()).summary()
    assert result["mean_return"] > 13_500
    assert result["crashes"] == training.terminals == 0


@pytest.mark.bulk
def test_discovery_brings_two_uavs_near_their_exact_optimum():
    returns = {
        features: score(train(settings.load(None, changes), 150_000), 200)["return"].mean
        for features in ("ifdd_plus", "fixed")
        for changes in [["mission.uavs=2", f"learner.features={features}"]]
    }
    assert returns["ifdd_plus"] > 0.97 * 7269 > returns["fixed"]


@pytest.mark.bulk
def test_a_fleet_too_large_to_list_beats_the_rule():
    trained = train(settings.load(None, ["mission.uavs=8", "mission.cameras=2"]), 20_000)
    assert score(trained, 15)["return"].mean > score(trained, 15, {})["return"].mean


@pytest.mark.bulk
def test_the_scale_of_the_rewards_changes_nothing():
    costs = "cover_reward=20480", "fuel_cost=1024", "crash_cost=51200"
    changes = (
        ["learner.keep_best=false"],
        ["learner.keep_best=false", *(f"mission.{c}" for c in costs)],
    )
    small, large = (train(settings.load(None, each), 20_000).policy for each in changes)
    assert len(small["features.sizes"]) > 0
    np.testing.assert_array_equal(large["theta"], 1024 * small["theta"])


@pytest.mark.bulk
def test_train_keeps_the_best_policy_rather_than_the_last(trained):
    changes = ["learner.alpha0=10", "learner.n0=1e9"]  # enough to wreck the weights
    training = Training(trained.settings.overridden(changes), trained)
    training.advance(2000)
    wrecked = training.finish()
    assert score(wrecked, 10, wrecked.learner)["return"].mean < 12_000
    np.testing.assert_array_equal(wrecked.policy["theta"], trained.policy["theta"])


@pytest.mark.bulk
@pytest.mark.parametrize("preset", [None, "paper"])
def test_learning_goes_on_within_a_small_budget_and_says_so(preset):
    changes = ["learner.memory_mb=0.1", "learner.xi=10", "learner.keep_best=false"]
    training = Training(settings.load(None, changes, preset))
    training.advance(20_000)
    features, theta = training.agent.features, training.agent.learner.weights.theta
    assert features.is_full()
    assert features.feature_count() == features.capacity
    before = theta.copy()
    training.advance(1000)
    assert (theta != before).any()


@pytest.fixture(scope="module")
def policy(trained):
    return Policy(trained.settings, trained.policy)


@examples(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(ROW, min_size=4, max_size=4))
def test_act_is_guarded_and_deterministic_in_any_state(policy, rows):
    commands = policy.act(rows)
    assert PstRows(policy.settings.mission).guard(rows, commands) == commands == policy.act(rows)


@pytest.mark.bulk
def test_equal_uavs_never_swap_places(policy):
    for fuel in range(3, 10):
        commands = policy.act([(2, fuel, 1, 1), (3, fuel, 1, 1), (1, 10, 1, 1), (1, 10, 1, 1)])
        assert commands[:2] != (2, 0)


def test_a_policy_learned_without_the_guard_acts_with_it():
    trained = train(settings.load(preset="paper"), 100)
    rows = [(3, 2, 1, 1), (2, 1, 1, 1), (0, 0, 1, 1), (1, 0, 1, 1)]
    assert Policy(trained.settings, trained.policy).act(rows) == (0, 0, 2, 1)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([(0, 10, 1, 1)] * 3, "expected 4 rows"),
        ([(0, 10, 1, 1)] * 3 + [(0, 10, 1)], "expected 4 rows"),
        ([("base", 10, 1, 1)] * 4, "rows of numbers"),
        ([(0, 10, 1, 1)] * 3 + [(0, 11, 1, 1)], "UAV 4: fuel is 11"),
        ([(0, 9.5, 1, 1)] * 4, "UAV 1: fuel is 9.5"),
        ([(4, 9, 1, 1)] * 4, "zone is 4"),
        ([(0, float("nan"), 1, 1)] * 4, "fuel is nan"),
    ],
)
def test_act_names_what_is_wrong_with_a_state(policy, rows, cause):
    with pytest.raises(InputError, match=cause):
        policy.act(rows)


@pytest.mark.bulk
def test_a_loaded_policy_answers_before_it_compiles_and_the_same_after(policy, policy_file):
    script = f"""
import sys, threading
from ifdd_ros import Policy
policy, rows = Policy.load({str(policy_file)!r}), [(0, 10, 1, 1), (2, 6, 1, 0)] * 2
first = policy.act(rows), policy.agent.value
assert "numba" not in sys.modules
while threading.active_count() == 1:
    policy.act(rows)
threading.enumerate()[1].join()
assert "numba" in sys.modules and (policy.act(rows), policy.agent.value) == first
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=300)


def test_without_numba_or_ros_the_same_source_flies_and_learns(policy, policy_file):
    states = np.random.default_rng(0).integers(0, (4, 11, 2, 2), (30, 4, 4)).tolist()
    script = f"""
import json, sys
sys.modules["numba"] = None
from ifdd_ros import Policy, jit, settings
from ifdd_ros.experiments.train import train
policy = Policy.load({str(policy_file)!r})
theta = train(settings.load(None, ["learner.keep_best=false"]), 150).policy["theta"]
assert not jit.ENABLED and "rclpy" not in sys.modules
print(json.dumps([[policy.act(rows) for rows in {states}], theta.tolist()]))
"""
    command = [sys.executable, "-W", "error", "-c", script]
    commands, theta = json.loads(subprocess.check_output(command, env=os.environ))
    assert commands == [list(policy.act(rows)) for rows in states]
    compiled = train(settings.load(None, ["learner.keep_best=false"]), 150).policy["theta"]
    np.testing.assert_allclose(theta, compiled, rtol=1e-9)


@pytest.mark.bulk
def test_it_loses_less_cover_in_handovers_when_trained_for_a_site(trained):
    """The mission counts whole steps. `benchmarks/continuous.py games` flies these by the clock."""
    paper_fleet = "mission={uavs: 4, motor_failure: .05, camera_failure: .05}", "aircraft=[]"
    site = settings.load(Path(__file__).parents[2] / "config/pst-site.yaml", paper_fleet)
    for_site = train(site, 40_000)
    assert for_site.settings.learner.handover == 0.25
    assert Training(settings.load(None, [simulation.ON])).settings.learner.handover == 0
    ours, unaware, rule = (
        score(for_site, 20, policy)["net_return"].mean
        for policy in (for_site.policy, trained.policy, {})
    )
    assert ours > max(unaware, rule)


@pytest.mark.bulk
def test_features_do_not_run_away_when_failures_are_rare():
    changes = "mission.motor_failure=0.001", "mission.camera_failure=0.001", "learner.keep_best=no"
    assert len(train(settings.load(None, changes), 100_000).policy["theta"]) < 3000
