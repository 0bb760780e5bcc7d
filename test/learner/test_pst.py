"""PST's rules, guard and rotation rule."""

import functools
import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

import literal_pst
from ifdd_ros import settings
from ifdd_ros.experiments.evaluate import evaluate, evaluate_guard
from ifdd_ros.learning.chance import stream, uniform
from ifdd_ros.missions.pst.features import NO_CAMERA, WHOLE, Meaning, Readiness, Roles
from ifdd_ros.missions.pst.rows import PstRows
from ifdd_ros.policy.agent import Agent
from ifdd_ros.settings.mission import MissionSettings
from ifdd_sim.episodes import Episodes

quick = examples(max_examples=80, deadline=None, derandomize=True)


@st.composite
def missions(draw):
    relays = draw(st.integers(1, 3))
    return MissionSettings(
        rules=draw(st.sampled_from(["reference", "text"])),
        uavs=draw(st.integers(relays + 1, 7)),
        fuel=draw(st.integers(2 * relays + 2, 14)),
        relays=relays,
        cameras=draw(st.integers(1, 3)),
        motor_failure=draw(st.sampled_from([0, 0.05, 0.4])),
        fuel_cost=draw(st.sampled_from([0, 1, 2.5])),
    )


def any_fleet(mission, random):
    zones, fuels = range(-1, mission.relays + 3), range(mission.fuel + 1)
    return [tuple(map(random.choice, (zones, fuels, (0, 1), (0, 1)))) for _ in range(mission.uavs)]


@quick
@given(missions(), st.randoms(use_true_random=False))
def test_the_world_follows_the_written_rules(mission, random):
    world, rng, fleet = Episodes(mission, 5), stream(5, "training"), literal_pst.start(mission)
    for _ in range(40):
        # Leaning outward, or the target would seldom be reached.
        options = [literal_pst.legal(mission, uav) for uav in fleet]
        commands = [random.choice(legal + legal[-1:] * 2) for legal in options]
        fleet, reward, crashed = literal_pst.step(mission, fleet, commands, lambda: uniform(rng))
        assert world.step(commands)[:2] == (reward, crashed)
        assert world.rows.tolist() == [list(uav) for uav in fleet]
        if crashed:
            break


def test_the_papers_sizes():
    problem = Agent(settings.load(preset="paper")).problem
    assert math.prod(v.bins for v in problem.variables) * problem.actions == 77_720_518_656
    assert Agent(settings.load(preset="paper")).features.feature_count() == 68


@pytest.mark.parametrize(("rules", "relays"), [("reference", 1), ("text", 1), ("reference", 3)])
def test_the_guard_allows_exactly_what_can_survive(rules, relays):
    """Against a search of every future in which every part fails as early as it can."""
    mission = MissionSettings(rules=rules, relays=relays, uavs=relays + 1)
    rules = PstRows(mission)

    @functools.cache
    def survives(uav, command, depth):
        (after,), _, crashed = literal_pst.step(mission, [uav], [command], lambda: 0.0)
        if crashed or depth == 0:
            return not crashed
        # Parking at base for ever is no crash, but is no way back to fuel either.
        onward = [2] if after.zone == 0 and after.motor else literal_pst.legal(mission, after)
        return any(survives(after, next_command, depth - 1) for next_command in onward)

    for row in itertools.product(range(relays + 3), range(11), (0, 1), (0, 1)):
        uav, allowed = literal_pst.Uav(*row), {0, 1, 2} - set(rules.ruled_out(row))
        safe = {c for c in literal_pst.legal(mission, uav) if survives(uav, c, 12)}
        homeward = 0 if uav.zone > 1 else 2 if uav.zone == 0 and uav.motor else 1
        assert allowed == (safe or {homeward}), row


@quick
@given(missions(), st.randoms(use_true_random=False))
def test_no_commands_and_no_failures_take_a_guarded_fleet_beyond_its_fuel(mission, random):
    rules = PstRows(mission)
    fleet = [
        literal_pst.Uav(max(zone, 1), max(fuel, zone - 1), *parts)  # any that can get home
        for zone, fuel, *parts in any_fleet(mission, random)
    ]
    for _ in range(30):
        commands = rules.guard(fleet, [random.choice((0, 1, 2, 2)) for _ in fleet])
        assert all(c in literal_pst.legal(mission, u) for c, u in zip(commands, fleet, strict=True))
        fleet, _, crashed = literal_pst.step(mission, fleet, commands, random.random)
        assert not crashed


@quick
@given(missions(), st.randoms(use_true_random=False))
def test_the_rule_obeys_the_guard_in_any_state(mission, random):
    rules = PstRows(mission)
    for _ in range(10):
        rows = any_fleet(mission, random)
        assert rules.guard(rows, rules.rule(rows)) == rules.rule(rows)


@pytest.mark.bulk
@pytest.mark.parametrize(("uavs", "figure"), [(3, 9299), (4, 12157), (6, 14363)])
def test_the_rule_matches_the_best_simple_variants(uavs, figure):
    score = evaluate(settings.load(None, [f"mission.uavs={uavs}"]), {}, 400).summary()
    assert score["mean_return"] >= figure
    assert score["crashes"] == 0


@pytest.mark.bulk
@pytest.mark.parametrize("changes", [[], ["mission.rules=text"], ["mission.uavs=9"]])
def test_random_guarded_commands_never_crash(changes):
    score = evaluate_guard(settings.load(None, changes), 50).summary()
    assert (score["crashes"], score["lowest_reserve"], score["mean_steps"]) == (0, 0, 1000)


def test_roles_describe_a_worked_example_in_any_order():
    roles = Roles.of(PstRows(MissionSettings()).rules)
    rows = [(3, 3, 1, 1), (2, 6, 1, 0), (1, 10, 1, 1), (1, 4, 1, 1)]
    expected = {
        *(Meaning(3, WHOLE, 0, *spare) for spare in ((0, 10), (1, 1))),
        *(Meaning(2, NO_CAMERA, 0, *spare) for spare in ((0, 10), (5, 5))),
        *(Meaning(1, WHOLE, 0, *spare) for spare in ((0, 10), (10, 10))),
        *(Meaning(1, WHOLE, 1, *spare) for spare in ((0, 10), (4, 4))),
        *(Readiness(3, steps, ready, False) for steps, ready in enumerate((1, 1, 2, 1, 1))),
        Readiness(2, 1, 3, True),
    }
    out = np.zeros(roles.most_active, np.int64)
    for order in itertools.permutations(rows):
        count = roles.encode(np.ravel(order), out)
        assert {roles.meaning(feature) for feature in out[:count]} == expected
