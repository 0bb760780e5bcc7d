"""Online learning: what flies, and when it is replaced."""

import contextlib
import dataclasses

import numpy as np
import pytest

from ifdd_ros import Policy, settings
from ifdd_ros.experiments.evaluate import evaluate
from ifdd_ros.experiments.train import train
from ifdd_ros.missions.pst.rows import PstRows
from ifdd_ros.policy import improver
from ifdd_ros.policy.online import OnlineLearner
from ifdd_sim.episodes import Episodes


def fly(pilot, steps, mission=None, seed=0):
    world = Episodes(mission or pilot.settings.mission, seed)
    choice = pilot.decide(world.rows, None)
    for _ in range(steps):
        yield world.rows, choice
        reward, terminal, truncated = world.step(choice.commands)
        choice = pilot.decide(world.rows, choice.commands)
        assert choice.reward == reward
        if terminal or truncated:
            world.reset()
            choice = pilot.decide(world.rows, None)


@pytest.mark.bulk
@pytest.mark.parametrize("preset", [None, "paper"])
def test_direct_learning_is_offline_training(preset):
    chosen = settings.load(None, ["control.learning=direct", "learner.keep_best=false"], preset)
    pilot = OnlineLearner(chosen, None)
    for rows, _ in fly(pilot, 2500):
        pilot.redirect(rows[::-1])
    np.testing.assert_array_equal(
        pilot.snapshot().learner["theta"], train(chosen, 2500).learner["theta"]
    )


def test_with_no_policy_the_rule_flies_while_the_learner_learns():
    pilot = OnlineLearner(settings.load(), None, checks=False)
    rule = PstRows(pilot.settings.mission).rule
    assert all(c.commands == rule(rows) and c.source == "rule" for rows, c in fly(pilot, 300))
    assert pilot.status().steps == 300
    assert pilot.snapshot().policy == {}


@pytest.mark.bulk
def test_by_default_a_given_policy_flies_unchanged_and_never_explores(trained):
    pilot, policy = (
        OnlineLearner(settings.load(), trained, checks=False),
        Policy(trained.settings, trained.policy),
    )
    assert all(choice.commands == policy.act(rows) for rows, choice in fly(pilot, 1500))
    assert pilot.status().steps == 21_500


def test_it_learns_from_what_was_flown_not_from_what_it_asked(trained):
    start, flown = [(1, 10, 1, 1)] * 4, (0, 0, 0, 0)
    pilot = OnlineLearner(settings.load(), trained, checks=False)
    assert pilot.decide(start, None).commands != flown
    pilot.decide([(0, 9, 1, 1)] * 4, flown)
    changed = np.flatnonzero(
        pilot.agent.learner.weights.visits[:300] != trained.learner["visits"][:300]
    )
    assert {pilot.agent.features.encoder.meaning(feature).zone for feature in changed} == {0}


@pytest.mark.bulk
def test_failure_rates_are_estimated_from_the_flight():
    real = settings.load(None, ["mission.motor_failure=0.15", "mission.camera_failure=0.01"])
    pilot = OnlineLearner(settings.load(), None, checks=False)
    list(fly(pilot, 4000, real.mission))
    seen = improver.as_observed(pilot.settings, pilot.snapshot().notes.observed).mission
    assert (seen.motor_failure, seen.camera_failure) == pytest.approx((0.15, 0.01), rel=0.2)


@pytest.mark.bulk
def test_a_ruined_learner_is_never_promoted(trained):
    ruined = trained.learner | {"theta": -trained.learner["theta"]}
    chosen = trained.settings.overridden(["control.rehearse=false"])
    assert (
        improver.better_policy(dataclasses.replace(trained, settings=chosen, learner=ruined))
        is None
    )


@pytest.mark.bulk
def test_a_better_policy_takes_over_and_can_be_rolled_back(trained):
    chosen = settings.load(None, ["control.check_steps=5", "control.rehearse=false"])
    with contextlib.closing(
        OnlineLearner(chosen, dataclasses.replace(trained, policy={}))
    ) as pilot:
        assert not pilot.rollback()
        list(fly(pilot, 4))
        pilot.await_check()
        promoted = pilot.snapshot()
        assert (pilot.status().promotions, pilot.status().flying) == (1, "the policy")
    assert evaluate(chosen, promoted.policy, 20)["return"].mean > 13_800

    with contextlib.closing(OnlineLearner(chosen, promoted)) as restarted:
        assert restarted.rollback()
        assert {choice.source for _, choice in fly(restarted, 20)} == {"rule"}
        restarted.await_check()
        assert restarted.status().flying == "the rule"


def test_the_rule_stands_in_for_a_policy_that_idles(trained):
    at_base = np.zeros_like(trained.policy["theta"])
    encoder = Policy(trained.settings, {}).agent.features.encoder
    at_base[[f for f in range(encoder.size) if encoder.meaning(f).zone == 0]] = 1000
    idler = dataclasses.replace(trained, policy=trained.policy | {"theta": at_base})
    flown = list(fly(OnlineLearner(settings.load(), idler, checks=False), 20))
    assert [choice.source for _, choice in flown] == ["policy"] * 16 + ["rule"] * 3 + ["policy"]
    assert PstRows(trained.settings.mission).covered(flown[-1][0])
