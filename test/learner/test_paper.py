"""The compiled learner against the paper's algorithms, written out literally."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from ifdd_ros import settings
from ifdd_ros.experiments.train import Training
from ifdd_ros.learning.chance import stream, uniform
from ifdd_ros.learning.features import sets as trie
from ifdd_ros.learning.features.ifdd import Conjunctions
from ifdd_ros.learning.features.indicators import Indicators, Variable
from ifdd_ros.learning.protocols import Phi
from ifdd_ros.settings.learner import LearnerSettings
from literal_learner import GreedyGqIfdd


def members(features):
    rows = features.sets.rows[: features.feature_count()].tolist()
    return [frozenset(row[trie.MEMBERS :][: row[trie.LENGTH]]) for row in rows]


@pytest.mark.parametrize(
    ("seed", "changes"),
    [
        (0, []),
        (1, ["learner.xi=60"]),
        (2, ["mission.uavs=3", "learner.beta=0.2", "learner.xi=50", "mission.episode_steps=20"]),
        (3, ["mission.uavs=2", "mission.rules=text", "learner.features=ifdd", "learner.xi=400"]),
    ],
)
def test_matches_algorithms_1_to_3(seed, changes):
    chosen = settings.load(None, [f"learner.seed={seed}", *changes], "paper")
    mine, world = stream(seed, "learner"), stream(seed, "training")
    literal = GreedyGqIfdd(chosen, lambda: uniform(mine), lambda: uniform(world))
    literal.learn(3000)
    training = Training(chosen)
    training.advance(3000)

    found = members(training.agent.features)
    assert found == list(literal.features)
    assert max(map(len, found)) >= 3
    assert training.terminals == literal.crashes > 0
    actions = [a[::-1] for a in itertools.product(range(3), repeat=chosen.mission.uavs)]
    for name in ("theta", "omega"):
        expected = [[getattr(literal, name)[f, a] for a in actions] for f in found]
        actual = getattr(training.agent.learner.weights, name)[: len(found)]
        assert np.any(expected)
        np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-12)


@examples(max_examples=60, deadline=None, derandomize=True)
@given(st.randoms(use_true_random=False), st.booleans(), st.sampled_from([0, 4, 95]))
def test_activation_is_that_of_the_sorted_power_set(random, sparsify, words):
    # 126 initial features, so that many share a bit of the trie's filter.
    encoder = Indicators.of([Variable.discrete(str(i), 21) for i in range(6)])
    learner = LearnerSettings(sparsify=sparsify, memory_mb=1)
    features = Conjunctions.of(encoder, learner, weight_bytes=24)
    # The sieve covers a state until its words run out, and then the trie does.
    features = features._replace(bits=features.bits._replace(filled=features.bits.filled[:words]))
    states = [np.array([random.choice((0, 1)) for _ in range(6)]) for _ in range(5)]
    phi = Phi.empty(features.most_active + 1)
    for _ in range(40):
        features.activate(random.choice(states), phi)
        known, active = members(features), phi.ids[: phi.length[0]].tolist()
        g, h = random.choice(active), random.choice(active)
        if not known[g] & known[h] and known[g] | known[h] not in known:
            trie.add_union(features.sets, g, h)

    known = members(features)
    for state in states:
        left = {21 * i + value for i, value in enumerate(state.tolist())}
        subsets = [frozenset(s) for k in range(1, 7) for s in itertools.combinations(left, k)]
        expected = []
        for size, index in sorted([(len(s), known.index(s)) for s in subsets if s in known])[::-1]:
            if len(known[index] & left) == size:
                expected.append(index)
                left -= known[index] if sparsify else set()
        features.activate(state, phi)
        assert sorted(phi.ids[: phi.length[0]]) == sorted(expected)


def test_features_that_do_not_match_are_never_visited(monkeypatch):
    """So the cost of a step cannot grow with their number."""
    encoder = Indicators.of([Variable.discrete(str(i), 15) for i in range(4)])
    features = Conjunctions.of(encoder, LearnerSettings(sparsify=True), weight_bytes=24)
    trie.add_union(features.sets, 0, 15)

    def probes():
        seen, slot = [], trie._slot
        with monkeypatch.context() as patch:
            patch.setattr(trie, "_slot", lambda *arguments: seen.append(1) or slot(*arguments))
            features.activate(np.zeros(4), Phi.empty(5))
        return len(seen)

    few = probes()
    for a, b in itertools.product(range(15), range(16, 30)):
        pair = trie.add_union(features.sets, a, b)
        for c in range(30, 45):
            trie.add_union(features.sets, pair, c)
    assert features.feature_count() > 3000
    assert probes() == few


def test_the_generator_is_xoshiro128_star_star():
    state = np.array([1, 2, 3, 4])
    assert [int(uniform(state) * 2**32) for _ in range(4)] == [11520, 0, 5927040, 70819200]
