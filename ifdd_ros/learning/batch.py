"""LSPI and batch iFDD⁺: weights by least squares on fixed samples, then the best few features."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ifdd_ros.jit import compiled, inlined
from ifdd_ros.learning.arrays import Floats, Ints, State
from ifdd_ros.learning.features import sets as trie
from ifdd_ros.learning.features.ifdd import FIXED, Conjunctions
from ifdd_ros.learning.protocols import NONE, Phi
from ifdd_ros.learning.step import STEPS, Learner
from ifdd_ros.learning.values import q_value, td_error

MOST_UNKNOWNS = 2000  # The most visited weights are solved for; the others stay as they are.
POLICY_ITERATIONS = 5
TOLERANCE = 1e-3


class Samples(NamedTuple):
    """One row a transition."""

    states: State
    actions: Ints
    rewards: Floats
    next_states: State
    terminal: Ints


class Plan(NamedTuple):
    rounds: int = 8  # each solves for the weights; all but the first add features before that
    added: int = 20  # features a round, at most
    ridge: float = 10.0
    cautious: bool = True  # what the samples never show is presumed bad, not good


AS_PUBLISHED = Plan(ridge=1e-6, cautious=False)


def fit(learner: Learner, samples: Samples, plan: Plan) -> Iterator[None]:
    """Batch iFDD⁺. It pauses after each round, with the learner fit to act."""
    theta, visits = learner.weights.theta, learner.weights.visits
    fresh, visits_before = not visits.any(), visits.copy()
    if plan.cautious and fresh:
        # An optimistic start draws a learner to what it has not tried. A log lets it try nothing,
        # so here the start is taken back, in equal shares, from every feature that a state has.
        active = _visits(learner, samples).sum() / len(samples.actions)
        theta[: learner.values.features.feature_count()] = (
            -getattr(learner.values, "start", 0) / active
        )
    prior = theta.copy()
    learner.counts[STEPS] += len(samples.actions)
    for done in range(plan.rounds):
        if done and not expand(learner, samples, plan.added):
            return
        lspi(learner, samples, prior, plan.ridge)
        # So that online learning, if it follows, does not take these weights for guesses.
        visits[:] = visits_before + _visits(learner, samples).sum(1)
        yield


def lspi(learner: Learner, samples: Samples, prior: Floats, ridge: float) -> None:
    """Least-squares policy iteration. `ridge` pulls the weights toward `prior`."""
    theta = learner.weights.theta
    visits = _visits(learner, samples)
    unknowns, place = _most_visited(visits)
    for _ in range(POLICY_ITERATIONS):
        # With δ under the present weights, LSTD-Q's A θ = b is A Δθ = Σ φ δ.
        a, b = ridge * np.eye(len(unknowns)), ridge * (prior - theta).flat[unknowns]
        compiled(sum_lstd, learner, samples, place, a, b)(learner, samples, place, a, b)
        change = np.linalg.solve(a, b)
        theta.flat[unknowns] += change
        if np.linalg.norm(change) < TOLERANCE:
            break


def expand(learner: Learner, samples: Samples, count: int) -> int:
    """Add the `count` conjunctions of highest |Σδ|/√N, and say how many."""
    features = learner.values.features
    if not isinstance(features, Conjunctions) or features.growth.relevance == FIXED:
        return 0
    active, place = _most_visited(_visits(learner, samples).sum(1))
    psi, visits = np.zeros((2, len(active), len(active)))
    arguments = (learner, samples, place, psi, visits)
    compiled(sum_pairs, *arguments)(*arguments)
    relevance = np.abs(psi) / np.sqrt(np.maximum(visits, 1))
    relevance[visits < features.growth.least_count] = 0
    before, theta = features.feature_count(), learner.weights.theta
    for first, second in _best_pairs(relevance):
        if features.feature_count() - before == count or not trie.has_room(features.sets):
            break
        parents = active[[first, second]]
        if _is_new(features.sets, parents):
            new = trie.add_union(features.sets, *parents)
            theta[new] = theta[parents].sum(0) if features.growth.sparsify else 0
    return features.feature_count() - before


def _best_pairs(relevance: Floats) -> Iterator[tuple[int, int]]:
    first, second = np.nonzero(relevance > TOLERANCE)
    order = np.argsort(-relevance[first, second], kind="stable")
    return zip(first[order], second[order], strict=True)


def _is_new(sets: trie.Sets, parents: Ints) -> bool:
    """Whether two features with no member in common make one that there is not yet."""
    rows = sets.rows
    members = np.union1d(*(row[trie.MEMBERS :][: row[trie.LENGTH]] for row in rows[parents]))
    fits = rows[parents, trie.LENGTH].sum() == len(members) <= rows.shape[1] - trie.MEMBERS
    return bool(fits) and not trie.is_known(sets, np.bitwise_xor.reduce(rows[members, trie.KEY]))


def _visits(learner: Learner, samples: Samples) -> Floats:
    visits = np.zeros_like(learner.weights.theta)
    compiled(count_visits, learner, samples, visits)(learner, samples, visits)
    return visits


def _most_visited(visits: Floats) -> tuple[Ints, Ints]:
    """Their flat indices, and for every entry its place among them, or NONE."""
    visited = np.flatnonzero(visits)
    chosen = np.sort(visited[np.argsort(-visits.flat[visited], kind="stable")[:MOST_UNKNOWNS]])
    place = np.full(visits.shape, NONE, np.int64)
    place.flat[chosen] = np.arange(len(chosen))
    return chosen, place


@inlined
def _td_error(learner: Learner, samples: Samples, i: int) -> float:
    """δ of one sample under the greedy policy. It leaves φ(s, a) and φ(s′, a′) in the learner."""
    values, phi, next_phi, theta = (
        learner.values,
        learner.phi,
        learner.next_phi,
        learner.weights.theta,
    )
    target = samples.rewards[i]
    next_phi.length[0] = 0
    if not samples.terminal[i]:
        state = samples.next_states[i]
        values.phi_of_state(state, next_phi)
        values.phi_of_action(state, values.greedy(state, next_phi, theta, learner.rng), next_phi)
        target += learner.update.gamma * q_value(theta, next_phi)
    values.phi_of_state(samples.states[i], phi)
    values.phi_of_action(samples.states[i], samples.actions[i], phi)
    return td_error(theta, phi, target)


def count_visits(learner: Learner, samples: Samples, visits: Floats) -> None:
    phi = learner.phi
    for i in range(len(samples.actions)):
        learner.values.phi_of_state(samples.states[i], phi)
        learner.values.phi_of_action(samples.states[i], samples.actions[i], phi)
        for j in range(phi.length[0]):
            visits[phi.ids[j], phi.column[0]] += 1


def sum_lstd(learner: Learner, samples: Samples, place: Ints, a: Floats, b: Floats) -> None:
    """A += φ(φ − γφ′)ᵀ and b += φδ."""
    phi, next_phi = learner.phi, learner.next_phi
    for i in range(len(samples.actions)):
        delta = _td_error(learner, samples, i)
        for j in range(phi.length[0]):
            row, value = place[phi.ids[j], phi.column[0]], phi.values[j]
            if row != NONE:
                b[row] += value * delta
                _add_to_row(a[row], place, phi, value)
                _add_to_row(a[row], place, next_phi, -learner.update.gamma * value)


@inlined
def _add_to_row(row: Floats, place: Ints, phi: Phi, scale: float) -> None:
    for k in range(phi.length[0]):
        column = place[phi.ids[k], phi.column[0]]
        if column != NONE:
            row[column] += scale * phi.values[k]


def sum_pairs(learner: Learner, samples: Samples, place: Ints, psi: Floats, visits: Floats) -> None:
    """Σδ and N for each pair of features that are active together."""
    phi = learner.phi
    for i in range(len(samples.actions)):
        delta = _td_error(learner, samples, i)
        for j in range(phi.length[0]):
            for k in range(j):
                first, second = place[phi.ids[j]], place[phi.ids[k]]
                if first != NONE and second != NONE:
                    psi[max(first, second), min(first, second)] += delta
                    visits[max(first, second), min(first, second)] += 1
