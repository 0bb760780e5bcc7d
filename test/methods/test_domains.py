import itertools
import math

import numpy as np
import pytest

from ifdd_ros import settings
from ifdd_ros.experiments.evaluate import evaluate
from ifdd_ros.experiments.train import train
from ifdd_ros.learning.arrays import ints
from ifdd_ros.learning.chance import stream
from ifdd_ros.learning.features.indicators import Indicators
from ifdd_ros.learning.loop import GOES_ON, TERMINAL, TRUNCATED, play, restart
from ifdd_ros.learning.protocols import NONE
from ifdd_ros.missions.blocksworld import BlocksTask
from ifdd_ros.missions.catalogue import problem_of
from ifdd_sim.blocksworld import BlocksWorld
from ifdd_sim.catalogue import start_run
from ifdd_sim.pendulum import PendulumWorld

INITIAL_FEATURES = {"pst": 68, "psm": 51, "rescue": 60, "pendulum": 40, "blocksworld": 36}


def options(task, state):
    out = ints(100)
    return out[: task.options(state, NONE, 0, out)].tolist()


def wander(loaded, seed):
    problem, rng = problem_of(loaded.mission, loaded.learner), np.random.default_rng(0)
    run, steps = start_run(loaded.mission, problem.blank, seed), []
    for _ in range(400):
        before, action = run.state.copy(), int(rng.choice(options(problem.task, run.state)))
        steps.append((before.tolist(), action, *play(run, action)))
        if steps[-1][-1] != GOES_ON:
            restart(run)
    return steps


@pytest.mark.parametrize("preset", [None, "paper"])
@pytest.mark.parametrize("domain", INITIAL_FEATURES)
def test_every_domain_keeps_the_contract(domain, preset):
    loaded = settings.load(None, [f"mission.name={domain}", "mission.episode_steps=25"], preset)
    problem = problem_of(loaded.mission, loaded.learner)
    task, encoder = problem.task, Indicators.of(problem.variables)
    assert encoder.size == INITIAL_FEATURES[domain]
    steps, age = wander(loaded, seed=1), 0
    assert steps == wander(loaded, seed=1)
    assert steps != wander(loaded, seed=2)
    for values, action, reward, end in steps:
        state = np.array(values, problem.blank.dtype)
        assert all(v.low <= x <= v.high for v, x in zip(problem.variables, state, strict=True))
        allowed = options(task, state)
        assert 0 < len(set(allowed)) == len(allowed) <= problem.options
        assert 0 <= min(allowed) <= max(allowed) < problem.actions
        assert task.suggest(state) in allowed
        active = ints(encoder.most_active + 1)
        active = active[: encoder.encode(state, active)]
        assert len(set(active)) == len(active) and 0 <= min(active) <= max(active) < encoder.size
        if problem.foreseeable:
            assert math.isfinite(task.foresee(state, action, problem.blank.copy()))
        assert state.tolist() == values, "only the world may change a state"
        assert math.isfinite(reward)
        age += 1
        assert end == TERMINAL or (end == TRUNCATED) == (age == loaded.mission.episode_steps)
        age *= end == GOES_ON
    assert any(end != GOES_ON for *_, end in steps)


@pytest.mark.parametrize("action", range(3))
@pytest.mark.parametrize("start", [(0.0, 0.0), (0.3, -0.5), (-0.9, 1.0), (1.5, 1.9)])
def test_the_pendulum_follows_its_equation(start, action):
    (angle, rate), force, dt = start, 50 * (action - 1), 1e-5
    for _ in range(10_000):
        sin, cos = math.sin(angle), math.cos(angle)
        spin = (9.8 * sin - cos * (0.1 * force + 0.1 * rate**2 * sin)) / (2 / 3 - 0.1 * cos**2)
        angle, rate = angle + dt * rate, rate + dt * spin
    state = np.array(start)
    outcome = PendulumWorld(noise=0.0).advance(state, action, stream(0, "test"))
    assert state == pytest.approx([angle, np.clip(rate, -2, 2)], abs=2e-3)
    assert outcome == ((-1, True) if abs(angle) >= math.pi / 2 else (0, False))


def legal_moves(state):
    clear = [b for b in range(6) if all(state[other] != b for other in range(6) if other != b)]
    return [6 * a + b for a, b in itertools.product(clear, clear) if a != b or state[a] != a]


def test_blocksworld_in_every_arrangement():
    task, world, rng = BlocksTask(), BlocksWorld(drop=0.0), stream(0, "test")
    seen, unexplored, goal = set(), [tuple(range(6))], (0, 0, 1, 2, 3, 4)
    while unexplored:
        if (state := unexplored.pop()) not in seen:
            seen.add(state)
            assert options(task, np.array(state)) == legal_moves(state)
            for a, b in (divmod(move, 6) for move in legal_moves(state)):
                unexplored.append((*state[:a], b, *state[a + 1 :]))
    assert len(seen) == 4051  # the ways to put six labelled blocks in piles
    for start in sorted(seen - {goal})[::7]:
        state, outcomes = np.array(start), []
        while tuple(state) != goal and len(outcomes) < 11:
            outcomes.append(world.advance(state, task.suggest(state), rng))
        assert outcomes == [(-0.001, False)] * (len(outcomes) - 1) + [(1, True)]


def test_three_blocks_in_ten_are_dropped():
    rng, dropped = stream(0, "test"), 0
    for _ in range(3000):
        state = np.arange(6)
        BlocksWorld().advance(state, 6 * 1 + 0, rng)
        dropped += state[1] == 1
    assert dropped / 3000 == pytest.approx(0.3, abs=0.03)


@pytest.mark.parametrize(
    ("domain", "measure", "least"), [("pendulum", "steps", 2900), ("blocksworld", "return", 0.98)]
)
def test_the_defaults_learn(domain, measure, least):
    learned = train(settings.load(None, [f"mission.name={domain}"]))
    assert evaluate(learned.settings, learned.policy, 30)[measure].mean > least
