"""Explanations, against Q worked out the slow way and against the states that they describe."""

import itertools
import random
import re
import shutil

import numpy as np
import pytest

from ifdd_ros import Policy, jit, settings
from ifdd_ros.cli.main import main
from ifdd_ros.experiments.train import train
from ifdd_ros.explain import explainer
from ifdd_ros.missions.catalogue import flyable
from ifdd_ros.missions.pst.rows import PstRows
from ifdd_ros.policy import checkpoint, scoring
from ifdd_ros.policy.agent import Agent

STATE = "target,3", "relay,6,no-camera", "refuel,10", "base,10"
ROWS = [(3, 3, 1, 1), (2, 6, 1, 0), (1, 10, 1, 1), (0, 10, 1, 1)]
ZONES = "base", "refuel", "relay", "target"


def met(policy, count):
    """States from its own flights."""
    mission = policy.settings.mission
    states = np.concatenate([e.states for e in scoring.fly(policy.agent, mission, 1, 1, "test")])
    return [flyable(mission).rows_of(s) for s in states[:: max(len(states) // count, 1)]]


def slow_q(policy, rows, commands):
    """From the definition: what is known, and the weight of every set that the afterstate holds."""
    mission, values, stored = (
        PstRows(policy.settings.mission),
        policy.agent.learner.values,
        policy.stored,
    )
    after, active = mission.expected(rows, commands), np.zeros(100, np.int64)
    active = set(active[: values.features.encoder.encode(after.ravel(), active)].tolist())
    sets = zip(stored["features.members"].tolist(), stored["features.sizes"], strict=True)
    first = values.features.encoder.size
    held = [i for i, (members, n) in enumerate(sets, first) if active.issuperset(members[:n])]
    known = mission.reward(rows, commands) + values.trust * 20 * mission.covered(after)
    staying = [row if c == 1 else (0, *row[1:]) for row, c in zip(rows, commands, strict=True)]
    known -= values.task.handover * 20 * (mission.covered(rows) and not mission.covered(staying))
    return known + values.start + stored["theta"][[*active, *held], 0].sum()


def adds_up(found):
    for shares, total in ((found.shares, found.value), (found.difference, found.margin or 0)):
        values = [share.value for share in shares]
        random.Random(0).shuffle(values)
        assert sum(values) == total
        assert all(sum(p.value for p in s.parts) == s.value for s in shares if s.parts)
    for block in found.text().split("\n\n")[1:]:
        if total := re.search(r"= (\S+)  the", block):
            cents = re.findall(r"^ *([-+][\d,]+\.\d\d)  ", block, re.M)
            numbers = [int(re.sub("[.,]", "", text)) for text in (*cents, total[1])]
            assert sum(numbers[:-1]) == numbers[-1]


def test_value_next_best_and_margin_are_those_of_a_search_by_hand(trained):
    policy = Policy.load(trained)
    mission = PstRows(policy.settings.mission)
    for rows in met(policy, 25):
        found = policy.explain(rows)
        allowed = [[c for c in range(3) if c not in mission.ruled_out(row)] for row in rows]
        q = {commands: slow_q(policy, rows, commands) for commands in itertools.product(*allowed)}
        assert found.commands == policy.act(rows)
        assert found.value == pytest.approx(max(q.values()), abs=1e-9)
        worse = [value for value in q.values() if value < found.value - 1e-9]
        assert found.margin == pytest.approx(found.value - max(worse), abs=1e-9)
        assert q[found.next_best] == pytest.approx(max(worse), abs=1e-9)
        for uav, one in enumerate(found.aircraft):
            for option in one.others:
                changed = (*found.commands[:uav], option.command, *found.commands[uav + 1 :])
                assert (changed not in q) == bool(option.ruled_out)
                if changed in q:
                    assert option.change == pytest.approx(q[changed] - found.value, abs=1e-9)
        adds_up(found)
        top = max(found.difference, key=lambda share: share.value)
        assert f"by {found.margin:.1f} (" in found.summary
        assert f": {top.value:+.1f})" in found.summary


def test_what_the_words_say_of_a_named_aircraft_is_true(trained):
    policy, checked = Policy.load(trained), 0
    names = [one.name for one in policy.settings.aircraft]
    phrase = re.compile(
        rf"({'|'.join(names)})(?: as an? \w+ UAV)?( full)? at (\w+)"
        r"(?: (?:with |\()(?:fuel (\d+)( or less| or more)?)?(?:, )?(?:a )?(no fault|failed \w+)?)?"
    )
    for rows in met(policy, 60):
        found = policy.explain(rows)
        after = PstRows(policy.settings.mission).expected(rows, found.commands)
        words = [part.words for share in found.shares for part in (share, *share.parts)]
        for name, full, zone, fuel, bound, health in phrase.findall("; ".join(words)):
            at, has, motor, camera = after[names.index(name)]
            assert ZONES[at] == zone and (has == 10 or not full)
            if fuel:
                assert {"": has == int(fuel), " or less": has <= int(fuel)}.get(
                    bound, has >= int(fuel)
                )
            assert health in (
                "",
                "no fault" if motor and camera else f"failed {'camera' if motor else 'motor'}",
            )
            checked += 1
        for name in re.findall(r"only (\w+) able to watch the target next step", "; ".join(words)):
            at, _, motor, camera = after[names.index(name)]
            assert (at, motor, camera) == (3, 1, 1)
    assert checked > 500


def test_a_planted_conjunction_is_named_with_its_weight():
    site = settings.load(None, ["learner.optimism=0"])
    agent = Agent(site)
    encoder, stored = agent.features.encoder, agent.dump(learning=False)
    wanted = (3, 0, 0, 1, 1), (1, 0, 0, 10, 10)  # zone, whole, first, and the range of spare fuel
    members = [i for i in range(encoder.size) if encoder.meaning(i) in wanted]
    members += [0] * (stored["features.members"].shape[1] - 2)
    stored |= {"features.sizes": np.array([2]), "features.members": np.array([members])}
    stored |= {"theta": np.append(stored["theta"], [[6.1]], 0), "visits": np.ones(encoder.size + 1)}
    policy, rows = Policy(site, stored), [(2, 8, 1, 1), (3, 4, 1, 1), (-1, 0, 0, 0), (1, 4, 1, 1)]
    found = policy.explain(rows, {"uav4": "advance"})
    assert found.commands == (1, 1, 1, 1)
    assert found.summary.endswith("(uav2 at target with fuel 3 and uav4 full at refuel: +6.1)")
    assert [(share.words, round(share.value, 9)) for share in found.difference] == [
        ("uav2 at target with fuel 3 and uav4 full at refuel", 6.1),
        ("less fuel burnt in this step", 1.0),
    ]


@pytest.mark.parametrize(
    ("preset", "overrides", "expected"),
    [
        ("paper", [], r"uav\d at \w+"),
        (None, ["mission.uavs=7", "mission.relays=2", "mission.rules=text"], "able to man relay2"),
        (None, ["mission.name=rescue"], r"people within reach at node\d"),
        ("paper", ["mission.name=rescue"], r"people waiting at node\d"),
    ],
)
def test_other_missions_and_the_papers_form_add_up_too(monkeypatch, preset, overrides, expected):
    monkeypatch.setattr(explainer, "compiled", lambda function, *_: function)  # as without Numba
    monkeypatch.setattr(jit, "ENABLED", jit.ENABLED and not preset)  # quicker than compiling
    short = "learner.keep_best=false", "mission.episode_steps=40"
    learned = train(settings.load(None, [*overrides, *short], preset), 600)
    policy, said = Policy(learned.settings, learned.policy), ""
    for rows in met(policy, 8):
        found = policy.explain(rows)
        assert found.commands == policy.act(rows)
        assert found.value == pytest.approx(policy.agent.value, abs=1e-9)
        assert (found.margin or 0) > -1e-9 and not found.note
        adds_up(found)
        said += " ".join(found.text(in_full=True).split())
    assert re.search(expected, said)


@pytest.mark.parametrize(
    ("features", "expected"), [("ifdd", "angle from"), ("tabular", "no words")]
)
def test_a_domain_without_aircraft_and_features_without_words(monkeypatch, features, expected):
    monkeypatch.setattr(jit, "ENABLED", False)
    overrides = "mission.name=pendulum", f"learner.features={features}", "learner.keep_best=false"
    learned = train(settings.load(None, overrides), 300)
    found = Policy(learned.settings, learned.policy).explain([0.3, 0.9])
    assert expected in str(found)
    adds_up(found)


def test_the_rule_says_what_the_guard_rules_out():
    rows = [(3, 2, 1, 1), (2, 5, 0, 1), (-1, 0, 0, 0), (1, 10, 1, 1)]
    found = Policy(settings.load(), {}).explain(rows)
    assert found.value is None and found.summary == (
        "by the rotation rule; uav1 must retreat to relay: with fuel 2 it could not reach refuel "
        "afterwards; uav2 must retreat to refuel: its motor has failed"
    )
    assert "advance to target is ruled out: its motor has failed" in str(found)


@pytest.mark.parametrize(
    "words",
    [
        STATE,
        [" ".join(STATE).upper().replace(",", ", ")],
        ["osprey=base,10", "merlin=relay,6,no-camera", "hobby=refuel,10", "Kestrel=target,3"],
        [str(ROWS)],
        str([list(row) for row in ROWS]).split(),
    ],
)
def test_a_state_may_be_typed_in_several_ways(cli, trained, words):
    found = cli("explain", trained, "--state", *words)
    assert found["value"] == Policy.load(trained).explain(ROWS).value
    assert found["aircraft"][1]["situation"] == "at relay, fuel 6, camera failed"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (STATE[:3], "has 3 aircraft, and the mission 4"),
        (["taget,3", *STATE[1:]], "did you mean target?"),
        (["target", *STATE[1:]], "kestrel: its fuel"),
        (["target,11", *STATE[1:]], "fuel is 11"),
        (["target,3,broken", *STATE[1:]], "no flag"),
        (["hobby=target,3", *STATE[1:]], "name them all"),
        ([f"hobby={word}" for word in STATE], "hobby twice"),
        (["[" * 5000], "not JSON"),
        ([*STATE, "--instead", "hobby=hover"], "choose one of retreat to base"),
        (["target,2", *STATE[1:], "--instead", "kestrel=loiter"], "could not reach refuel"),
    ],
)
def test_a_mistyped_state_is_named(cli, trained, words, cause):
    assert cause in cli("explain", trained, "--state", *words, code=2)


def test_instead_weighs_the_operators_own_idea(trained, capsys):
    assert main(["explain", str(trained), "--state", *STATE, "--instead", "hobby=base"]) == 0
    policy = Policy.load(trained)
    first, second, _, fourth = policy.act(ROWS)
    loss = policy.explain(ROWS).value - slow_q(policy, ROWS, (first, second, 0, fourth))
    said = " ".join(capsys.readouterr().out.split())
    assert "Instead: hobby retreat to base rather than" in said and f"{loss:.2f} worse." in said


def test_a_recorded_step_is_explained_by_the_policy_that_flew_it(cli, bad_day):
    records = bad_day.records
    planned = next(one["step"] for one in records if "plan" in one and one["source"] == "policy")
    for step in (5, 20, 60, 61, planned):
        found, record = cli("explain", bad_day.bag, "--step", step), records[step]
        assert found["summary"] in record["why"]
        assert found["margin"] == pytest.approx(record["values"]["margin"], abs=1e-9)
    assert records[20]["why"].startswith("the policy failed or was late, so by the rotation rule")
    assert not any("no explanation" in one["why"] for one in records)
    assert f"steps 0 to {len(records) - 1}" in cli("explain", bad_day.bag, "--step", 999, code=2)


def test_another_policys_reasons_are_never_passed_off(cli, bad_day, trained, tmp_path):
    bag = shutil.copytree(bad_day.bag, tmp_path / "bag", ignore=shutil.ignore_patterns("policy-*"))
    assert "name one with --policy" in cli("explain", bag, "--step", 70, code=2)
    found = cli("explain", bag, "--step", 70, "--policy", trained)
    record, loaded = bad_day.records[70], checkpoint.load(trained)
    policy = Policy(loaded.settings, loaded.policy)
    assert tuple(found["commands"]) == policy.act(record.get("plan", record["state"]))
