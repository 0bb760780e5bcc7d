"""LSPI and batch iFDD⁺ against their equations, written out with dense vectors."""

import itertools

import numpy as np
import pytest

from ifdd_ros import settings
from ifdd_ros.learning import batch
from ifdd_ros.learning.features.sets import LENGTH, MEMBERS
from ifdd_ros.learning.loop import Trace
from ifdd_ros.policy.agent import AT_RANDOM, Agent
from ifdd_sim.catalogue import start_run


@pytest.fixture
def agent():
    return Agent(settings.load(None, ["mission.uavs=2"]))


@pytest.fixture
def samples(agent):
    run = start_run(agent.settings.mission, agent.problem.blank, 0)
    trace = Trace.empty(301, run.state)
    agent.twin().run(run, 301, AT_RANDOM, False, trace)
    terminal = np.arange(300) % 50 // 49
    return batch.Samples(*(part[:-1] for part in trace[:3]), trace.states[1:], terminal)


def dense(agent, state, action):
    """φ(s, a) as a vector, and the known part of Q."""
    values, phi = agent.learner.values, agent.learner.phi
    values.phi_of_state(state, phi)
    values.phi_of_action(state, action, phi)
    vector = np.zeros(agent.features.feature_count())
    vector[phi.ids[: phi.length[0]]] = 1
    return vector, phi.known[0]


def equations(agent, samples):
    """Φ, γΦ′ under the greedy policy, and the rewards with the known parts of Q moved over."""
    rows, gamma = [], agent.learner.update.gamma
    for state, action, reward, after, terminal in zip(*samples, strict=True):
        phi, known = dense(agent, state, action)
        reward -= agent.problem.task.toll(state, action)
        next_phi, next_known = dense(agent, after, agent.twin().step(after))
        going = gamma * (1 - terminal)
        rows.append((phi, going * next_phi, reward + going * next_known - known))
    return map(np.array, zip(*rows, strict=True))


def test_each_iteration_solves_lstd_q(agent, samples, monkeypatch):
    monkeypatch.setattr(batch, "POLICY_ITERATIONS", 1)
    theta = agent.learner.weights.theta
    for _ in range(2):
        phi, next_phi, rewards = equations(agent, samples)
        expected = np.linalg.solve(
            phi.T @ (phi - next_phi) + 0.5 * np.eye(phi.shape[1]), phi.T @ rewards
        )
        batch.lspi(agent.learner, samples, np.zeros_like(theta), 0.5)
        assert theta[: len(expected), 0] == pytest.approx(expected, abs=1e-6)


def test_expansion_adds_the_pairs_of_highest_relevance(agent, samples):
    theta, size = agent.learner.weights.theta, agent.features.feature_count()
    batch.lspi(agent.learner, samples, np.zeros_like(theta), 1.0)
    phi, next_phi, rewards = equations(agent, samples)
    delta, relevance = rewards + (next_phi - phi) @ theta[:size, 0], {}
    for pair in itertools.combinations(np.flatnonzero(phi.any(0)).tolist(), 2):
        together = phi[:, pair].all(1)
        if together.sum() >= max(agent.features.growth.least_count, 1):
            relevance[pair] = abs(delta[together].sum()) / np.sqrt(together.sum())
    assert batch.expand(agent.learner, samples, 5) == 5
    rows = agent.features.sets.rows[size : size + 5]
    added = [tuple(sorted(row[MEMBERS:][: row[LENGTH]].tolist())) for row in rows]
    best = sorted(relevance.values(), reverse=True)[:5]
    assert [relevance[pair] for pair in added] == pytest.approx(best)
