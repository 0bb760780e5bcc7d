import copy
import itertools
from collections import defaultdict

import numpy as np
import pytest

from ifdd_ros import jit
from ifdd_ros.errors import InputError
from ifdd_ros.learning.features import arifdd, cuts, sdm
from ifdd_ros.learning.loop import Trace
from ifdd_ros.learning.protocols import Phi
from ifdd_ros.policy.agent import GREEDY, Agent

DOMAINS = "pendulum", "blocksworld", "psm", "rescue", "pst"
RULES = "greedy_gq", "q_learning", "sarsa", "td"
OWN = "tabular", "random", "atc", "sdm", "arifdd"
FEATURES = "fixed", "ifdd", "ifdd_plus", *OWN
EAGER = {"split_threshold": 0.5, "split_patience": 3}  # so that short runs cut tiles
# Each rule meets each representation, and each representation each domain.
PAIRINGS = [
    (domain, features, RULES[(i + j) % 4])
    for (i, domain), (j, features) in itertools.product(enumerate(DOMAINS), enumerate(FEATURES))
]


def same(first, second):
    return first.keys() == second.keys() and all(np.array_equal(first[k], second[k]) for k in first)


def active(agent, state):
    phi = Phi.empty(agent.features.most_active + 1)
    agent.features.activate(state, phi)
    return phi.ids[: phi.length[0]], phi.values[: phi.length[0]]


def q_values(agent, state):
    ids, values = active(agent, state)
    return values @ agent.learner.weights.theta[ids]


def visit(agent, run, steps, learn=True):
    trace = Trace.empty(steps, run.state)
    agent.run(run, steps, agent.exploring, learn, trace)
    return trace


@pytest.mark.parametrize("preset", ["paper", None])
@pytest.mark.parametrize(("domain", "features", "rule"), PAIRINGS)
def test_a_restored_learner_goes_on_exactly(plain, trained, domain, features, rule, preset):
    steps = 12 if preset is None and domain in DOMAINS[2:] else 60  # afterstates are slow here
    agent, run = trained(domain, steps, preset, features=features, rule=rule, memory_mb=4, **EAGER)
    restored, other_run = Agent(agent.settings, agent.dump()), copy.deepcopy(run)
    flown = Agent(agent.settings, agent.dump(learning=False))
    assert flown.twin().step(run.state) == agent.twin().step(run.state)
    agent.run(run, steps, agent.exploring, True)
    restored.run(other_run, steps, restored.exploring, True)
    assert same(agent.dump(), restored.dump())
    assert np.isfinite(agent.dump()["theta"]).all()


@pytest.mark.parametrize("features", OWN)
def test_compiled_and_plain_agree(trained, monkeypatch, features):
    options = {"features": features, "xi": 0.005, "split_threshold": 0.05}
    compiled = trained("blocksworld", 500, **options)[0].dump()
    monkeypatch.setattr(jit, "ENABLED", False)
    for name, array in trained("blocksworld", 500, **options)[0].dump().items():
        np.testing.assert_allclose(compiled[name], array, rtol=1e-9, err_msg=name)


def size_of(part, seen):
    if isinstance(part, np.ndarray) and id(part) not in seen:
        seen.add(id(part))
        return part.nbytes
    return sum(size_of(item, seen) for item in part) if isinstance(part, tuple) else 0


@pytest.mark.parametrize("features", OWN)
def test_growth_stops_at_the_budget_and_learning_goes_on(trained, features):
    options = {"features": features, "memory_mb": 0.5, "xi": 0.005, "split_threshold": 0.05}
    agent, run = trained("blocksworld", 50_000, radius=0.1, **options)
    assert agent.features.is_full()
    assert size_of(agent.learner, set()) < 0.55 * 2**20
    before = agent.dump()
    agent.run(run, 1000, agent.exploring, True)
    assert not np.array_equal(agent.dump()["theta"], before["theta"])
    smaller = agent.settings.overridden(["learner.memory_mb=0.2"])
    with pytest.raises(InputError, match="memory_mb"):
        Agent(smaller, before)


@pytest.mark.parametrize("features", OWN)
def test_acting_changes_nothing(trained, features):
    agent, run = trained("blocksworld", 2000, features=features)
    before = agent.dump()
    agent.twin().run(run, 2000, GREEDY, False)
    assert same(agent.dump(), before)


@pytest.mark.parametrize(
    ("features", "name", "damage"),
    [
        ("tabular", "keys", np.zeros_like),
        ("atc", "cuts", lambda array: array + 50),
        ("arifdd", "cuts", lambda array: array - 1000),
        ("sdm", "centres", lambda array: array * np.nan),
    ],
)
def test_damaged_features_are_refused(plain, trained, features, name, damage):
    agent, _ = trained("pendulum", 200, features=features, **EAGER)
    stored = agent.dump()
    stored[f"features.{name}"] = damage(stored[f"features.{name}"])
    with pytest.raises(InputError, match="damaged"):
        Agent(agent.settings, stored)


def test_the_table_is_a_dictionary(trained):
    options = {"features": "tabular", "rule": "q_learning", "alpha0": 0.5, "n0": 1e12}
    agent, run = trained("blocksworld", 0, **options)
    trace, table = visit(agent, run, 999), defaultdict(lambda: np.zeros(36))
    following, listed = [*trace.states[1:], run.state], np.zeros(37, np.int64)
    assert not trace.ends.any()
    for state, action, reward, *_, after in zip(*trace, following, strict=True):
        allowed = listed[: agent.problem.task.options(after, -1, 0, listed)]
        target = reward + table.get(tuple(after), np.zeros(36))[allowed].max()
        table[tuple(state)][action] += 0.5 * (target - table[tuple(state)][action])
    assert agent.features.feature_count() == len(table) > 200
    for state, values in table.items():
        assert q_values(agent, np.array(state)) == pytest.approx(values)


def test_random_expansion_keeps_pace_with_ifdd_but_picks_others(trained):
    agent, _ = trained("blocksworld", 5000, features="random", xi=0.1)
    own, pacer = (part.dump(False)["members"] for part in agent.features[2:4])
    assert len(own) == len(pacer) > 50
    assert (np.sort(own) != np.sort(pacer)).any(1).mean() > 0.9
    for members, size in zip(own, agent.features.own.dump(False)["sizes"], strict=True):
        assert len(set(members[:size] // 6)) == size, "a block rests on one thing"


def test_atc_cuts_where_the_value_changes(plain, trained):
    agent, _ = trained("pendulum", 0, features="atc", rule="td", alpha0=0.1, n0=1e12)
    states = np.random.default_rng(0).uniform((-1.5, -2), (1.5, 2), (3000, 2))
    for state in states:
        agent.step(state)
        agent.step(state, taken=1, reward=float(state[1] >= 1), terminal=True)
    stored, tiles = agent.features.dump(False), agent.features
    assert stored["cuts"][:2, 1].tolist() == [1, 1] and stored["cut_places"][:2].tolist() == [0, 1]
    for state in states[:300]:
        assert q_values(agent, state) == pytest.approx([float(state[1] >= 1)], abs=0.05)
        low, high = tiles.boxes[cuts.tile_of(tiles.cuts, 0, state)].T
        assert (low <= state).all() and (state < high).all()


@pytest.mark.parametrize("memory_mb", [0.2, 64])
def test_sdm_finds_what_a_scan_finds(trained, memory_mb):
    agent, run = trained("blocksworld", 3000, features="sdm", radius=0.3, memory_mb=memory_mb)
    assert agent.features.is_full() == (memory_mb < 1), "merges are covered too"
    centres, hits = agent.features.dump(False)["centres"], 0
    for state in visit(agent, run, 200, learn=False).states:
        similarity = np.maximum(0, 1 - np.abs(state / 6 - centres) / 0.3).min(1)
        ids, values = active(agent, state)
        assert ids.tolist() == np.flatnonzero(similarity).tolist()
        assert values * similarity.sum() == pytest.approx(similarity[ids])
        hits += len(ids)
    assert hits > 200
    if memory_mb > 1:
        distances = np.abs(centres[:300, None] - centres[:300]).max(2) + np.eye(300)
        assert 1 - distances.min() / 0.3 <= sdm.CLOSEST


@pytest.mark.parametrize("domain", ["pendulum", "psm"])
def test_arifdd_with_an_infinite_threshold_is_ifdd(plain, trained, domain):
    plain_ifdd = trained(domain, 500, features="ifdd")[0]
    theta, initial = plain_ifdd.dump()["theta"], plain_ifdd.features.encoder.size
    assert len(theta) > initial + 20
    adaptive = trained(domain, 500, features="arifdd", split_threshold="inf")[0].dump()["theta"]
    spare = slice(initial, initial + arifdd.SPARE_TILES)
    assert np.array_equal(np.delete(adaptive, spare, axis=0), theta)


@pytest.mark.parametrize(("domain", "sparsify"), [("pendulum", True), ("blocksworld", False)])
def test_an_arifdd_split_is_where_it_should_be_and_leaves_q_alone(plain, trained, domain, sparsify):
    options = {"features": "arifdd", "split_threshold": "inf", "xi": 0.03, "sparsify": sparsify}
    agent, run = trained(domain, 0, **options)
    features, states, errors = agent.features, [], []
    for _ in range(400):
        states.append(visit(agent, run, 1).states[0])
        errors.append(abs(agent.learner.gauges[1]))
    tile, count = int(features.errors.argmax()), features.feature_count()
    before, scratch = [q_values(agent, state) for state in states], features.active
    inside = [tile in scratch[: features.tiles.encode(state, scratch)] for state in states]
    mean = np.average(states, axis=0, weights=np.multiply(errors, inside))
    variance = np.average((states - mean) ** 2, axis=0, weights=np.multiply(errors, inside))
    variable = np.where(variance > 1e-9, variance / features.spans**2, np.inf).argmin()

    assert arifdd.split(features, tile, agent.learner.weights)
    stored = features.dump(False)
    assert stored["cuts"].tolist() == [[tile, variable]]
    assert stored["cut_places"] == pytest.approx([mean[variable]])
    assert features.feature_count() > count
    np.testing.assert_allclose([q_values(agent, state) for state in states], before, atol=1e-12)
