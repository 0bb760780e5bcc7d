"""The update rules, on problems whose answers are known."""

import itertools
from typing import NamedTuple

import numpy as np
import pytest

from ifdd_ros import settings
from ifdd_ros.learning.features.indicators import Variable
from ifdd_ros.learning.problem import Problem
from ifdd_ros.policy.agent import Agent

pytestmark = pytest.mark.usefixtures("plain")
DASHED, SOLID = range(2)


class AnyOf(NamedTuple):
    actions: int
    turns: int = 1

    def options(self, state, incumbent, turn, out):
        out[: self.actions] = range(self.actions)
        return self.actions

    def effort(self, state, action):
        return 0

    def suggest(self, state):
        return 0


def agent_for(variables, actions, **learner):
    overrides = [f"learner.{key}={value}" for key, value in learner.items()]
    blank = np.zeros(len(variables), np.int64)
    problem = Problem(AnyOf(actions), tuple(variables), blank, actions, actions, 1.0, 0)
    return Agent(settings.load(None, overrides, "paper"), problem=problem)


class Star(NamedTuple):
    """Baird's features: 2θᵢ + θ₇ in six outer states, and θ₆ + 2θ₇ in the centre."""

    def activate(self, state, phi):
        phi.length[0], phi.ids[:2] = 2, (state[0], 7)
        phi.values[:2] = (1, 2) if state[0] == 6 else (2, 1)

    def discover(self, *_):
        return False


def baird(rule):
    """The largest weight. It starts at 10, and every true Q is 0."""
    eight = [Variable.discrete("", 8)]
    agent = agent_for(eight, 2, rule=rule, features="fixed", gamma=0.99, alpha0=0.06, beta=10)
    agent.learner = agent.learner._replace(values=agent.learner.values._replace(features=Star()))
    theta, rng = agent.learner.weights.theta, np.random.default_rng(0)
    theta[:, SOLID] = 1, 1, 1, 1, 1, 1, 10, 1
    agent.step([0])
    for _ in range(12_000):
        action = SOLID if rng.random() < 1 / 7 else DASHED
        agent.step([6 if action == SOLID else rng.integers(6)], taken=action)
    return np.abs(theta).max()


def test_q_learning_diverges_on_bairds_counterexample_and_greedy_gq_does_not():
    assert baird("q_learning") > 1000
    assert baird("greedy_gq") < 12


@pytest.mark.parametrize("features", ["ifdd", "ifdd_plus", "fixed"])
def test_td_reaches_true_values_only_with_discovery(features):
    # A ring of eight states that pays for parity, which no sum of one-bit features expresses.
    states = list(itertools.product((0, 1), repeat=3))
    rewards = np.array([sum(state) % 2 for state in states], float)
    true = np.linalg.solve(np.eye(8) - 0.5 * np.roll(np.eye(8), 1, axis=1), rewards)
    bits = [Variable.discrete("", 2)] * 3
    agent = agent_for(bits, 1, rule="td", features=features, gamma=0.5, alpha0=0.3, xi=0.2)
    agent.step(states[0])
    for i in range(3000):
        agent.step(states[(i + 1) % 8], taken=0, reward=rewards[i % 8])
    learned = [(agent.step(state), agent.value)[1] for state in states]
    error = np.abs(learned - true).max()
    assert error > 0.2 if features == "fixed" else error < 1e-6


def test_td_evaluates_the_missions_rule(trained):
    agent, _ = trained("blocksworld", 6000, rule="td", features="tabular", epsilon=0, alpha0=0.1)
    agent.step(np.arange(6))
    assert agent.value == pytest.approx(1 - 0.001 * (5 / 0.7 - 1), abs=1e-3)


@pytest.mark.parametrize("domain", ["pendulum", "psm"])
def test_greedy_gq_with_no_beta_is_q_learning(trained, domain):
    q_learning = trained(domain, 400, rule="q_learning")[0].dump()["theta"]
    assert np.array_equal(trained(domain, 400, beta=0)[0].dump()["theta"], q_learning)
    assert not np.array_equal(trained(domain, 400, beta=0.1)[0].dump()["theta"], q_learning)
