"""Rescue's rules and default learner, against an exact solution that shares no code with them."""

import numpy as np
import pytest

from ifdd_ros import Policy, settings
from ifdd_ros.errors import InputError
from ifdd_ros.experiments.evaluate import evaluate, evaluate_guard
from ifdd_ros.experiments.train import Training
from ifdd_ros.learning.arrays import ints
from ifdd_ros.missions.catalogue import problem_of
from ifdd_ros.missions.rescue.features import Reachable
from ifdd_ros.missions.rescue.rules import HOVER, PERCH
from ifdd_ros.missions.sortie import Sortie
from rescue_exact import Exact
from rescue_flights import other_mission, rescue


@pytest.fixture(scope="module")
def exact():
    return Exact(rescue().mission)


def walk(exact, episodes):
    """The states of seeded random episodes, under the exact rules."""
    chance = np.random.default_rng(0)
    for _ in range(episodes):
        state = exact.start
        while state[1]:
            yield state
            moves = exact.moves(*state[:5])
            outcomes = exact.outcomes(state, moves[chance.integers(len(moves))])
            state = outcomes[chance.integers(len(outcomes))][2]


def test_the_best_possible_returns(exact):
    assert exact.best() == pytest.approx(114.88, abs=0.005)
    assert Exact(exact.mission, guarded=False).best() == pytest.approx(124.03, abs=0.005)


def test_its_size_is_that_of_the_slides():
    loaded = rescue()
    problem = problem_of(loaded.mission, loaded.learner)
    assert problem.actions == 30
    assert problem.actions * np.prod([v.bins for v in problem.variables]) == 185_856_000


@pytest.mark.parametrize("guard", [True, False])
@pytest.mark.parametrize("graph", [[], other_mission(4), ["mission.fuel=3", "mission.fuel_cost=2"]])
def test_options_moves_and_rewards_are_the_exact_rules(graph, guard):
    loaded = rescue(*graph, f"learner.guard={guard}")
    problem, sortie = problem_of(loaded.mission, loaded.learner), Sortie(loaded.mission)
    exact, actions = Exact(loaded.mission, guard), ints(problem.options + 1)
    for state in walk(exact, 12):
        rows, flat = exact.rows(state), sortie.state_of(exact.rows(state))
        options = actions[: problem.task.options(flat, -1, 0, actions)].tolist()
        moves = [exact.move_of(state, sortie.commands_of(action)) for action in options]
        assert sorted(moves) == sorted(exact.moves(*state[:5]))
        assert problem.task.suggest(flat) in options or not guard
        for action, move in zip(options, moves, strict=True):
            outcomes = exact.outcomes(state, move)
            expected = sum(chance * reward for chance, reward, _ in outcomes)
            assert problem.task.foresee(flat, action, flat.copy()) == pytest.approx(expected)
            for _, reward, after in outcomes:
                reached = sortie.state_of(exact.rows(after))
                assert sortie.outcome(flat, action, reached) == (reward, after[1] == 0)
                commands = sortie.commands_between(rows, exact.rows(after))
                assert commands == sortie.commands_of(action)


def test_with_no_safe_command_or_no_partner_it_heads_home():
    sortie = Sortie(rescue().mission)
    for medic, relay, wanted in [
        ((8, 0), (7, 0, 0), (1, 1)),  # to nodes 6 and 4
        ((8, 9), (-1, 0, 0), (1, PERCH)),
        ((-1, 0), (7, 9, 1), (HOVER, HOVER)),
        ((0, 0), (0, 3, 0), (HOVER, PERCH)),
    ]:
        rows = sortie.rows(medic, relay)
        assert sortie.rule(rows) == sortie.guard(rows, (2, 2)) == wanted
    reasons = sortie.ruled_out(sortie.rows((4, 6), (4, 2, 0)), 1)
    assert set(reasons) == {PERCH, HOVER, 3, 4} and "fuel 2" in reasons[HOVER]


def test_the_world_draws_the_chances_of_the_mission_file(exact):
    loaded = rescue()
    rule, truth = evaluate(loaded, {}, 4000, seed=1), exact.value_of(Policy(loaded, {}).act)
    assert truth == pytest.approx(111.384)
    assert abs(rule["return"].mean - truth) < 3 * rule["return"].std_error
    samples = rule.samples
    np.testing.assert_allclose(
        samples["return"], 10 * samples["people_saved"] - samples["fuel_burnt"]
    )
    assert rule["coverage"].mean == pytest.approx(rule["people_saved"].mean / 19)
    assert evaluate_guard(loaded, 1000).summary()["crashes"] == 0


def test_the_default_learner_is_always_home_and_within_3_percent_of_the_best(exact):
    loaded = rescue()
    assert (loaded.learner.rule, loaded.learner.features) == ("greedy_gq", "ifdd_plus")
    training = Training(loaded)
    training.advance(training.planned_steps)
    assert training.crashes == 0
    assert exact.value_of(Policy(loaded, training.finish().policy).act) >= 0.97 * exact.best()


def test_each_default_feature_means_what_it_says(exact):
    sortie = Sortie(exact.mission)
    encoder = Reachable.of(sortie.rules)
    active = ints(encoder.most_active + 1)
    for state in walk(exact, 10):
        flat = sortie.state_of(exact.rows(state))
        for feature in active[: encoder.encode(flat, active)]:
            meaning = encoder.meaning(feature)
            assert meaning and all(flat[entry] == value for entry, value in meaning.items())


def test_the_example_file_holds_the_defaults(pytestconfig):
    loaded = settings.load(pytestconfig.rootpath / "config/rescue.yaml")
    assert loaded.mission == rescue().mission == settings.from_dict(loaded.to_dict()).mission
    assert rescue("mission.fuel=14").mission.episode_steps == 14


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("edges=[]", "edges: missing"),
        ("edges=[[0, 1], [1, 1]]", r"edges\[1\]: \[1, 1\] leads nowhere"),
        ("edges=[[0, 1], [1, 0]]", "given twice"),
        ("edges=[[1, 2]]", "node 0 has none"),
        ("edges=[[0, 1], [2, 3]]", "node 2 cannot be reached"),
        ("edges=[[0, 32]]", "outside 0 to 31"),
        (f"edges={[[0, node] for node in range(1, 10)]}", "node 0 has 9; the limit is 8"),
        ("edges=[[0, 1], [1, 2]]", r"people\[1\].node: 3 is not in mission.edges"),
        ("people=[]", "must list 1 to 16"),
        ("people.1.node=2", "2 is given twice"),
        ("people.0.chance=80", "outside"),
        ("fuel=1", "nobody is in reach"),
        ("uavs=4", "a medic and a relay"),
    ],
)
def test_a_bad_mission_is_refused_with_its_cause(override, cause):
    with pytest.raises(InputError, match=cause):
        rescue(f"mission.{override}")


def test_a_graph_on_another_mission_is_refused():
    with pytest.raises(InputError, match="belong to rescue"):
        settings.load(None, ["mission.edges=[[0, 1]]"])


@pytest.mark.parametrize(
    ("entry", "value", "cause"),
    [((0, 0), 10, "medic's node is 10"), ((0, 2), 1, "perched"), ((2, 0), 3, "node of row 3")],
)
def test_a_bad_state_is_refused(entry, value, cause):
    sortie = Sortie(rescue().mission)
    rows = sortie.rows((0, 10), (0, 10, 0))
    rows[entry] = value
    with pytest.raises(InputError, match=cause):
        sortie.state_of(rows)
