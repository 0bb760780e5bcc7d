"""The report's numbers and its refusals. What it looks like is for the browser's test."""

import html
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

import flight_logs
import recordings
from ifdd_ros import settings
from ifdd_ros.experiments.train import train
from ifdd_ros.logs.reading import find_logs, messages, recorded_settings
from ifdd_ros.policy import checkpoint

CONFIG = Path(__file__).parents[2] / "config"


def tiles(page):
    return dict(re.findall(r'data-number="(\w+)">([^<]*)<', page.read_text()))


def cells(page, section):
    """The rows of a section's tables, as text."""
    body = re.search(rf'<section id="{section}">.*?</section>', page.read_text(), re.S)[0]
    rows = (re.findall("<td.*?>(.*?)</td>", row) for row in re.findall("<tr>.*?</tr>", body, re.S))
    return [
        [html.unescape(re.sub(" <small.*|<.*?>", "", cell)) for cell in row] for row in rows if row
    ]


def test_a_policys_numbers_are_those_of_evaluate(cli, trained, tmp_path):
    options, page = ("--episodes", 6, "--seed", 3), tmp_path / "page.html"
    report, scored = (
        cli("report", trained, "--out", page, *options),
        cli("evaluate", trained, *options),
    )
    assert scored.items() <= report.items()
    assert tiles(page) == {
        "mean_return": f"{scored['mean_return']:,.0f}",
        "coverage": f"{scored['coverage']:.1%}",
        "crashes": "0",
        "longest_gap": f"{scored['longest_gap']:.1f}",
        "fuel_burnt": f"{scored['fuel_burnt']:,.0f}",
    }
    first = cli("evaluate", trained, "--episodes", 1, "--seed", 3)
    assert int(cells(page, "gaps")[0][1]) == first["longest_gap"]


def commands(page):
    footer = page.read_text().partition("<footer>")[2]
    return [shlex.split(html.unescape(text)) for text in re.findall("<code>(.*?)</code>", footer)]


def test_a_policys_verdict_is_that_of_compare_on_a_site(cli, tmp_path):
    policy, page = tmp_path / "a policy.npz", tmp_path / "page.html"
    checkpoint.save(train(settings.load(CONFIG / "pst-site.yaml"), 5000), policy)
    report = cli("report", policy, "--out", page, "--episodes", 6, "--seed", 3)
    ((program, *words),) = commands(page)
    compared = cli(*words)["policy"]
    assert (program, words[0]) == ("ifdd-ros", "compare")
    assert report["gain"]["mean"] == compared["gain_over_rule"]
    assert report["gain"]["mean"] != report["mean_return"] - report["rule"]["mean_return"]
    assert "in return on this site" in page.read_text()


def test_a_watch_policys_page_is_that_of_compare(cli, watch, tmp_path):
    report = cli("report", watch.policy, "--out", page := tmp_path / "page.html", "--episodes", 20)
    assert cli(*commands(page)[0][1:])["policy"].items() <= report.items()
    assert tiles(page)["coverage"] == f"{report['coverage']:.1%}"


def test_a_watch_is_told_by_the_clock_with_all_that_it_rests_on(cli, watch, tmp_path):
    report, truth = (
        cli("report", watch.bag, "--out", page := tmp_path / "page.html"),
        watch.world.truth,
    )
    assert report["coverage"] - 0.005 < truth.coverage.share < report["coverage_at_most"] + 0.005
    header = page.read_text().partition("</header>")[0]
    assert f"covered for {report['coverage']:.1%}" in header and "The longest gap was" in header
    assert "Not monitored: the camera of merlin" in header
    assert [row[5] for row in cells(page, "aircraft")[:2]] == ["0", "not monitored"]
    assert len(cells(page, "gaps")) == len(report["gaps"]) >= len(truth.coverage.gaps)
    assert [row[0] for row in cells(page, "outages")] == [o["aircraft"] for o in report["outages"]]
    assert cells(page, "outages")[0][0] == "hobby"  # It fell, which is graver than a lost link.
    # A lost link must not lengthen kestrel's endurance: packs differ by a tenth at most.
    assert report["measured"][0]["measured"] == pytest.approx(9, rel=0.11)
    planned, flown = (f"{one['coverage']:.1%}" for one in (report["planned"], report))
    assert cells(page, "planned")[0] == ["Covered", planned, flown]
    assert [cli(*words[1:])["coverage"] for words in commands(page)] == [report["coverage"]] * 2
    assert "by the clock" in cli("report", watch.bag, "--out", page, "--steps", "1:2", code=2)


def test_two_recordings_stay_two_flights(cli, watch, tmp_path):
    (log,) = find_logs(watch.bag)
    texts = (c.decode(data).data for _, c, data in messages(log) if c.name.endswith("snapshot"))
    snapshots = list(map(json.loads, texts))[:400]
    site, page = recorded_settings(log), tmp_path / "page.html"
    short = recordings.write(tmp_path / "short", site, snapshots, "snapshot")  # On the same clock.
    each = [cli("inspect", bag) for bag in (watch.bag, short)]
    both = cli("report", watch.bag, short, "--out", page)
    assert len(both["flights"]) == 2 and len(both["gaps"]) == sum(len(one["gaps"]) for one in each)
    assert both["watched_seconds"] == pytest.approx(sum(one["watched_seconds"] for one in each))
    assert both["longest_gap_seconds"] == pytest.approx(max(o["longest_gap_seconds"] for o in each))


def test_every_outage_is_listed_however_many_with_the_gravest_first(cli, tmp_path):
    (config := tmp_path / "site.yaml").write_text(flight_logs.MISSION_FILE)
    flight = [
        flight_logs.Reading(t, 0, min(t, 400), 0.9, t != 2000, t % 6 > 0, 0, min(t, 40))
        for t in range(1, 2100)
    ]
    log, page = flight_logs.write_csv(tmp_path / "log", flight, True), tmp_path / "page.html"
    cli("report", log, "--config", config, "--out", page)
    whys = [row[4] for row in cells(page, "outages")]
    assert whys.count("its camera has failed") == 349 and whys[0] == "its motor has failed"


def test_a_recordings_numbers_are_those_of_inspect_and_of_its_records(cli, bad_day, tmp_path):
    page, records = tmp_path / "page.html", bad_day.records
    report = cli("report", bad_day.bag, "--out", page, "--steps", "15:30")
    inspected, explained = (cli(*words[1:]) for words in commands(page))
    for key in ("messages", "steps", "transitions", "dropped", "total_reward", "coverage", "gaps"):
        assert report[key] == inspected[key]
    assert explained["recorded"]["step"] == len(records) - 1 == report["steps"] - 1
    assert tiles(page)["coverage"] == f"{inspected['coverage']:.1%}"
    events = cells(page, "events")
    assert events[0] == ["fallback", "the policy failed or was late, and the rule flew", "1", "20"]
    outs = [
        r for r in records if r["state"][0][0] < 0 and records[r["step"] - 1]["state"][0][0] >= 0
    ]
    assert outs and all(
        [str(r["step"]), "other", f"kestrel: {r['reasons'][0]}"] in events for r in outs
    )
    lanes = cells(page, "timeline")
    assert lanes[:16] == [[str(r["step"]), r["why"]] for r in records[15:31]]
    on_target = sum(r["state"][1][0] == 3 for r in records) / len(records)
    assert (lanes[17][0], lanes[17][2]) == ("merlin", f"{on_target:.1%}")


def test_a_log_of_readings_alone_has_a_report_too(cli, tmp_path):
    (config := tmp_path / "site.yaml").write_text(flight_logs.MISSION_FILE)
    log, page = flight_logs.write_csv(tmp_path / "log.csv"), tmp_path / "page.html"
    assert "--config is needed" in cli("report", log, "--out", page, code=2)
    report = cli("report", log, "--config", config, "--out", page)
    assert report["coverage"] == cli("inspect", log, "--config", config)["coverage"] > 0
    assert "do not hold the policy server" in page.read_text()


@pytest.mark.parametrize("steps", [1, 5])
def test_odd_records_and_a_broken_policy_cost_no_report(cli, bad_day, tmp_path, steps):
    odd = (
        {"commands": [[], 7], "timing": [], "why": 3, "reasons": [{}, 1], "cut": ["x"]},
        {"commands": None, "timing": {"decide_us": "slow"}, "features": 10**400, "source": {}},
        {"timing": dict.fromkeys(("decide_us", "slowest_tick_us", "missed_deadlines"), -1e999)},
        {"reward": 1e308, "values": "none", "plan": "none"},
        {},
    )
    records = [record | more for record, more in zip(bad_day.records[:steps], odd, strict=False)]
    bag = recordings.write(tmp_path / "bag", bad_day.settings, records)
    (bag / "start.npz").write_bytes(b"PK\3\4 cut short")
    report = cli("report", bag, "--out", tmp_path / "page.html")
    assert report["steps"] == steps and "its policy is unusable" in report["damage"][0]


def test_no_input_is_overwritten(cli, bad_day, trained, tmp_path):
    policy, bag = shutil.copy(trained, tmp_path / "mine"), bad_day.bag
    for source, target in ((policy, policy), (bag, policy), (policy, next(bag.glob("*.mcap")))):
        assert "never overwritten" in cli("report", source, "--out", target, code=2)
    assert "never overwritten" in cli("report", bag, "--out", bag / "metadata.yaml", code=2)
    assert "there are steps 0 to" in cli(
        "report", bag, "--out", tmp_path / "p", "--steps", "900:910", code=2
    )
    assert checkpoint.load(policy).policy and not (tmp_path / "p").exists()
