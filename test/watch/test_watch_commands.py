"""train, evaluate, compare, explain and plan on a watch, and its policy from Python."""

from pathlib import Path

import pytest

from ifdd_ros import Policy, settings
from ifdd_ros.cli.main import main
from ifdd_ros.errors import InputError
from ifdd_ros.experiments.watch_kits import Kit, with_kit
from ifdd_ros.missions.watch.site import Site
from ifdd_ros.policy.watch_training import train
from watch_sites import FOLDER, named, ring

pytestmark = pytest.mark.bulk
CONFIG = Path(__file__).parents[2] / "config"
QUICK = "--set=learner.steps=3000"
STATE = "north,60", "pad,100", "east,50", "pad,25", "packs=1"


def test_the_learner_beats_the_stopwatch_and_every_command_agrees(cli, two_fires_file):
    scored, compared = (cli(name, two_fires_file) for name in ("evaluate", "compare"))
    assert scored.items() <= compared["policy"].items()
    assert scored["coverage"] == compared["coverage"] > compared["stopwatch"]["coverage"] + 0.04
    assert compared["gain_over_stopwatch"] == pytest.approx(
        scored["coverage"] - compared["stopwatch"]["coverage"]
    )
    posts = scored["posts"]
    assert scored["coverage"] == pytest.approx(
        (2 * posts["north"]["coverage"] + posts["east"]["coverage"]) / 3
    )
    assert scored["crashes"] == scored["under_reserve"] == 0


def test_a_post_some_aircraft_and_their_endurance_are_enough(cli, tmp_path, capsys):
    site, out = tmp_path / "site.yaml", tmp_path / "policy.npz"
    site.write_text(
        "posts:\n  gate: {position: [500, 0, 40]}\naircraft:\n"
        "  - {name: a, endurance_minutes: 20}\n  - {name: b, endurance_minutes: 20}\n"
    )
    trained = cli("train", site, "--out", out, QUICK)
    assert trained["coverage"] == cli("evaluate", out)["coverage"] > 0.98
    assert trained["coverage"] >= trained["stopwatch"]["coverage"]
    assert main(["compare", str(out)]) == 0
    assert f"{trained['coverage']:.1%}" in capsys.readouterr().out


def test_a_policy_that_has_learned_nothing_does_not_fly(cli, tmp_path):
    result = cli("train", FOLDER / "docks.yaml", "--out", tmp_path / "p.npz", "--steps=0")
    assert (result["flies"], result["coverage"]) == ("stopwatch", result["stopwatch"]["coverage"])


def test_training_is_repeatable_and_can_be_resumed(cli, two_fires_file, tmp_path):
    first, second = (train(named("ridge", "learner.steps=3000")) for _ in range(2))
    assert (first.learner["theta"] == second.learner["theta"]).all()
    before = cli("evaluate", two_fires_file)["coverage"]
    more = cli("train", "--resume", two_fires_file, "--out", tmp_path / "more.npz", "--steps=500")
    assert more["coverage"] > before - 0.005


def test_compare_answers_what_if(cli, two_fires_file):
    result = cli("compare", two_fires_file, "--set=ground.chargers=2", "--episodes=30", QUICK)
    assert max(result[name]["coverage"] for name in ("policy", "retrained", "stopwatch")) < 0.75
    other = "--set=posts.east.via=north", "--episodes=10", QUICK
    assert "policy" not in cli("compare", two_fires_file, *other)
    assert "other posts" in cli("evaluate", two_fires_file, *other, code=2)


@pytest.mark.parametrize("name", ["site", "relay", "docks"])
def test_the_ready_files_train(cli, name, tmp_path):
    result = cli("train", CONFIG / f"{name}.yaml", "--out", tmp_path / "p.npz", QUICK)
    assert result["coverage"] >= result["stopwatch"]["coverage"] > 0.5


@pytest.mark.parametrize(
    ("change", "key"),
    [
        ("posts.north.position=[0, 20000, 100]", "posts.north: out of reach"),
        ("posts.north.via=north", "posts.north.via"),
        ("ground.packs=3", "ground.packs"),
        ("wind.speed=11.5", "wind.speed"),
    ],
)
def test_a_site_that_cannot_be_flown_is_refused_by_its_key(cli, change, key, tmp_path):
    site, out = FOLDER / "two-fires.yaml", tmp_path / "p.npz"
    assert key in cli("train", site, "--out", out, "--set", change, code=2)
    assert key in cli("plan", site, "--set", change, code=2)
    assert not out.exists()


def test_train_refuses_a_pst_site_that_check_would(cli, tmp_path):
    lines = (CONFIG / "pst-site.yaml").read_text().splitlines()
    site = tmp_path / "site.yaml"
    site.write_text("\n".join(line for line in lines if not line.startswith("  refuel:")))
    assert "refuel" in cli("train", site, "--out", tmp_path / "p.npz", code=2)


@pytest.mark.parametrize(
    ("aircraft", "metres", "ground", "limit"),
    [
        (1, 1000, {"packs": 9, "chargers": 6}, "aircraft"),
        (4, 1000, {"packs": 9, "chargers": 1}, "chargers"),
        (3, 500, {"turnaround_minutes": 40}, "crew"),
        (3, 1000, {}, "range"),
        (2, 3600, {}, "range"),
    ],
)
def test_plan_names_what_limits_the_kit(cli, written, aircraft, metres, ground, limit):
    result = cli("plan", written(ring(1, aircraft, metres, **ground)), QUICK)
    assert result["limit"] == limit
    assert result["stopwatch"]["coverage"] <= result["coverage"] <= result["ceiling"] + 0.002
    assert all(option["coverage"] >= result["coverage"] for option in result["options"])
    assert result["bad_night_gap_seconds"] >= result["longest_gap_seconds"]


def test_plan_finds_the_smallest_kit_and_train_then_reaches_it(cli, written, tmp_path):
    content = ring(1, 4, charge_minutes=45, packs=12, chargers=6)
    kit = cli("plan", written(content), "--want=99", QUICK)["want"]["kit"]
    # A pack gives about 21 minutes on the post, and takes 45 to charge.
    assert (kit["aircraft"], kit["crews"]) == (2, 1)
    assert (kit["chargers"], kit["packs"]) in ((2, 5), (2, 6), (2, 7), (3, 4))
    small = ring(1, 2, charge_minutes=45, packs=kit["packs"], chargers=kit["chargers"])
    assert cli("train", written(small), "--out", tmp_path / "p.npz", QUICK)["coverage"] >= 0.99


def test_plan_says_why_no_kit_will_do(cli, written):
    want = cli("plan", written(ring(1, 2)), "--want=99.9", QUICK)["want"]
    assert not want["reached"]
    assert "first flight out" in want["why"]
    assert "percentage" in cli("plan", written(ring(1, 2)), "--want=0.99", code=2)


def test_another_aircraft_gets_a_pad_and_the_posts_stay_put():
    watch = settings.load(CONFIG / "site.yaml", ["posts.gate.position=[800, 5, 40]"])
    for count in 1, 6:
        changed = with_kit(watch, Kit(count, 2, 2, 1))
        assert (len(Site.of(changed).drain), changed.ground.packs) == (count, count + 2)
        here, there = (one.places().datum.to_geodetic(800, 5) for one in (watch, changed))
        assert here == pytest.approx(there, abs=1e-7)


def test_an_explanation_adds_up_and_tells_what_act_does(cli, two_fires_file):
    told = cli("explain", two_fires_file, "--state", *STATE)
    assert "new2 leaves" in told["summary"]
    for choice in told["choices"]:
        assert choice["margin_seconds"] == pytest.approx(-choice["others"][0]["value"])
        assert choice["margin_seconds"] >= 0
        shares = sum(share["value"] for share in choice["difference"])
        assert shares == pytest.approx(choice["margin_seconds"])
    rows = [("north", 0.6), ("pad", 1.0), ("east", 0.5), ("pad", 0.25)]
    bookings = Policy.load(two_fires_file).act(rows, full_packs=1)
    assert [booking.post for booking in bookings] == ["north", "north", "east", None]
    # new1 has 16 minutes above its reserve, and each way takes about 4.
    assert 0 <= bookings[1].leave_seconds < 8.5 * 60
    other = cli("explain", two_fires_file, "--state", *STATE, "--instead", "new2=east")
    assert other["choices"][0]["next_best_words"].endswith("old1 at east")


def test_the_policy_sends_home_one_that_the_guard_would(two_fires_file):
    rows = [("north", 0.25), ("absent", 0), ("absent", 0), ("absent", 0)]
    assert Policy.load(two_fires_file).act(rows)[0].post is None
    with pytest.raises(InputError, match="place and a charge"):
        Policy.load(two_fires_file).act([1, 2, 3, 4])


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        ("north,60 pad,100", "2 aircraft"),
        ("nort,60 pad,100 pad,100 pad,100", "north"),
        ("north pad,100 pad,100 pad,100", "charge in percent"),
        ("north,160 pad,100 pad,100 pad,100", "160%"),
        ("north,60 pad,100 pad,100 pad,100 packs=7", "6 spare packs"),
    ],
)
def test_a_state_that_is_mistyped_is_named(cli, two_fires_file, state, cause):
    assert cause in cli("explain", two_fires_file, "--state", *state.split(), code=2)
