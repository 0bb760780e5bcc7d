"""Coverage, gaps and outages from logs, against what really happened in the simulator."""

from pathlib import Path

import pytest

import true_flights
from flight_logs import Reading, write_csv
from ifdd_ros import settings

CONFIG = Path(__file__).parents[2] / "config"
WATCH = """\
posts: {gate: {position: [200, 0, 30]}}
aircraft: [{name: uav1, pad: [0, 0, 0], endurance_minutes: 20}]
"""


def check(cli, truth, bag):
    """Gives the summary from the server's own word."""
    for options in (["--from-telemetry"], []):
        summary = cli("inspect", bag, *options)
        found = truth.judge(summary)
        assert found.untold <= 0.5 and found.over_its_most <= 0.5 and not found.missed, found
        assert found.gaps or found.outages
    return summary


@pytest.mark.parametrize("seed", [3, 7, 8], ids=["watch", "pst", "rescue"])
def test_a_flight_with_faults(cli, tmp_path, seed):
    bag = tmp_path / "bag"
    check(cli, true_flights.fly(bag, true_flights.faulty_site(seed), 1000), bag)


def test_a_bad_day_is_not_judged_by_its_few_whole_steps(cli, tmp_path):
    site, bag = settings.load(CONFIG / "faults.yaml"), tmp_path / "bag"
    found = check(cli, true_flights.fly(bag, site, 1500), bag)
    assert found["coverage_by"] == "clock" and found["transitions"] < found["steps"] / 2
    assert found["not_monitored"] == {"motor": ["uav4"], "camera": ["uav3", "uav4"]}
    assert found["outages"][0]["in_flight"]


def test_a_handover_within_a_step_is_a_gap(cli, tmp_path):
    calm = "mission.motor_failure=0", "mission.camera_failure=0", "simulation.enabled=true"
    site, bag = settings.load(CONFIG / "pst-site.yaml", calm), tmp_path / "bag"
    truth = true_flights.fly(bag, site, 1800)
    found = check(cli, truth, bag)
    assert abs(truth.judge(found).error) < 0.2
    assert found["longest_gap_seconds"] == pytest.approx(truth.coverage.longest_gap_seconds, abs=2)
    assert 2 < min(g["end_seconds"] - g["start_seconds"] for g in found["gaps"]) < 150


def sortie(cli, tmp_path, silent):
    """It is within 25 m of the post from 37.5 s to 402.5 s, having left the ground at 10 s."""

    def at(t):
        east, up = min(10 * (t - 20), 200, 10 * (420 - t)), min(3 * (t - 10), 30, 3 * (430 - t))
        return Reading(t, 0, max(east, 0), 1 - t / 1500, True, True, 0, max(up, 0))

    (tmp_path / "site.yaml").write_text(WATCH)
    flight = [at(t) for t in range(441) if t not in silent]
    return cli(
        "inspect", write_csv(tmp_path / "log", flight, True), "--config", tmp_path / "site.yaml"
    )


def test_a_short_dropout_on_the_post_is_an_outage_and_no_gap(cli, tmp_path):
    found = sortie(cli, tmp_path, range(100, 140))
    assert found["coverage"] == found["coverage_at_most"] == pytest.approx(365 / 429, abs=0.003)
    ((outage, why),) = [(o["end_seconds"] - o["start_seconds"], o["why"]) for o in found["outages"]]
    assert (outage, why) == (pytest.approx(40, abs=3), "its telemetry was lost")


def test_a_long_dropout_is_a_gap_that_may_have_been_covered(cli, tmp_path):
    found = sortie(cli, tmp_path, range(100, 200))
    assert found["coverage"] == pytest.approx(265 / 429, abs=0.01)
    assert found["coverage_at_most"] == pytest.approx(365 / 429, abs=0.003)
    assert [gap["cause"] for gap in found["gaps"]] == ["first_flight", "unseen", "left"]
