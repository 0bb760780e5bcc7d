"""The report's numbers and its refusals. What it looks like is for the browser's test."""

import html
import re
import shutil
from itertools import groupby

import pytest

import flight_logs
import recordings
from ifdd_ros.policy import checkpoint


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


def test_a_recordings_numbers_are_those_of_inspect_and_of_its_records(cli, bad_day, tmp_path):
    page, records = tmp_path / "page.html", bad_day.records
    report = cli("report", bad_day.bag, "--out", page, "--steps", "15:30")
    inspected = cli("inspect", bad_day.bag)
    for key in ("messages", "steps", "transitions", "dropped", "total_reward", "coverage"):
        assert report[key] == inspected[key]
    shown = tiles(page)
    assert (shown["steps"], shown["coverage"]) == (
        str(len(records)),
        f"{inspected['coverage']:.1%}",
    )
    gaps = [len(list(run)) for on, run in groupby(r["covered"] for r in records) if not on]
    assert [int(row[1]) for row in cells(page, "gaps")] == sorted(gaps, reverse=True)[:6]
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
