import csv
import json
import subprocess
import sys

import pytest

from ifdd_ros import settings
from ifdd_ros.cli.main import main
from ifdd_ros.experiments.runs import JOURNAL, Point
from ifdd_ros.papers import claims, reproduce
from ifdd_ros.papers.figures import FIGURES, Case, grid_of

GRID = "--set mission.name=pendulum --preset paper --steps 20000 --points 2 --episodes 2"
GRID += " --grid learner.xi=0.1,0.5 --grid learner.rule=sarsa,q_learning"


def sweep(capsys, folder, *more):
    assert main(["sweep", *GRID.split(), "--out", str(folder), "--json", *more]) == 0
    return json.loads(capsys.readouterr().out)


def tables(folder):
    return [(folder / name).read_text() for name in ("runs.csv", "summary.csv")]


def test_results_do_not_depend_on_workers_or_on_being_resumed(tmp_path, capsys):
    whole, resumed = tmp_path / "whole", tmp_path / "resumed"
    result = sweep(capsys, whole, "--seeds=3", "--workers=3")
    assert (result["runs"], result["new_runs"], len(result["results"])) == (12, 12, 4)
    rows = list(csv.DictReader(tables(whole)[0].splitlines()))
    last = [float(row["mean_steps"]) for row in rows[:6] if row["steps"] == "20000"]
    assert result["results"][0]["mean_steps"] == pytest.approx(sum(last) / 3)
    assert len({row["features"] for row in rows}) > 10

    sweep(capsys, resumed, "--seeds=2", "--workers=1")
    journal = resumed / JOURNAL
    journal.write_bytes(journal.read_bytes()[:-20])  # the power failed in the last write
    journal.write_text(journal.read_text().replace("[[10000, ", '[["x", ', 1))
    assert sweep(capsys, resumed, "--seeds=3", "--workers=1")["new_runs"] == 6
    assert sweep(capsys, resumed, "--seeds=3")["new_runs"] == 0
    assert tables(resumed) == tables(whole)


WORKER = "from distributed.cli.dask_worker import main; main()"
DIES_IN_ITS_FOURTH_RUN = """
import itertools, os
from ifdd_ros.experiments import runs
calls, perform = itertools.count(1), runs.perform
runs.perform = lambda job: os._exit(9) if next(calls) == 4 else perform(job)
"""


def test_a_cluster_that_loses_a_worker_gives_the_same_results(tmp_path, capsys):
    distributed = pytest.importorskip("distributed")
    local, remote, started = tmp_path / "local", tmp_path / "remote", []
    sweep(capsys, local, "--seeds=2")

    def start(*words):
        started.append(subprocess.Popen([sys.executable, *words], cwd=tmp_path))
        return started[-1]

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with distributed.LocalCluster(n_workers=0, **options) as cluster:
        address = cluster.scheduler_address
        worker = [address, "--no-nanny", "--no-dashboard", "--nthreads=1", "--host=127.0.0.1"]
        worker.append("--dashboard-address=127.0.0.1:0")
        command = "sweep", *GRID.split(), "--seeds=2", f"--out={remote}", f"--scheduler={address}"
        try:
            client = start("-m", "ifdd_ros", *command)
            assert start("-c", DIES_IN_ITS_FOURTH_RUN + WORKER, *worker).wait(timeout=200) == 9
            start("-c", WORKER, *worker)
            assert client.wait(timeout=200) == 0
        finally:
            for process in started:
                process.kill()
                process.wait()
    assert tables(remote) == tables(local)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("sweep --grid learner.xi", "expected KEY=A,B,C"),
        ("sweep --grid learner.xi=[]", "expected KEY=A,B,C"),
        ("sweep --grid learner.alpha=1,2", "did you mean alpha0"),
        ("sweep --grid learner.xi=1,many", "not a number"),
        ("sweep --grid learner.xi=1,1", "a value twice"),
        ("sweep --grid learner.xi=1 --grid learner.XI=2", "given twice"),
        ("sweep --grid learner.seed=1,2", "--seeds"),
        ("sweep --grid control.rate_hz=1,2", "mission.* and learner.*"),
        ("sweep --grid learner.xi=1,2 --seeds 1e5", "limit"),
        ("sweep --scheduler nonsense://127.0.0.1:1", "--scheduler"),
        ("reproduce figure3", "did you mean figure2"),
    ],
)
def test_bad_requests_name_their_cause(tmp_path, capsys, words, cause):
    assert main([*words.split(), "--out", str(tmp_path)]) == 2
    error = capsys.readouterr().err
    assert cause in error and error.count("\n") == 1


def test_every_recorded_point_lies_on_its_grid():
    for case in {case for cases in FIGURES.values() for case in cases}:
        point = reproduce.recorded(case)
        assert all(point[key] in values for key, values in grid_of(case).items())
        settings.load(None, case.overrides + [f"{k}={v}" for k, v in point.items()], "paper")


def test_reproduce_searches_then_draws(tmp_path, capsys, monkeypatch):
    pytest.importorskip("matplotlib")
    lines = [Case("pendulum", "sarsa", features) for features in ("ifdd", "fixed")]
    monkeypatch.setitem(FIGURES, "slides", lines)  # the others would each need compiling
    monkeypatch.setattr(reproduce, "search_runs", lambda case: 1)
    words = "reproduce slides --quick --search --episodes 2 --json"
    assert main([*words.split(), f"--out={tmp_path}"]) == 0
    (claim,) = json.loads(capsys.readouterr().out)["claims"]
    assert claim["holds"] and "iFDD learns faster than fixed" in claim["claim"]
    assert (tmp_path / "slides.png").read_bytes().startswith(b"\x89PNG")
    rows = list(csv.DictReader((tmp_path / "slides.csv").read_text().splitlines()))
    assert [(row["steps"], row["runs"]) for row in rows[9::10]] == [("100000", "5")] * 2
    assert float(rows[9]["mean_steps"]) > 1000
    runs = [json.loads(line) for line in (tmp_path / JOURNAL).read_text().split("\n")[1:]]
    searched = (18 + 6 * 2 + 2 * 6) + (6 + 2 * 2)  # rounds of 1, 3 and 9 runs, none done twice
    assert sum(run["learner"]["seed"] >= 1000 for run in runs) == searched == len(runs) - 10


@pytest.mark.parametrize(("lead", "word"), [(10, "holds"), (1, "open"), (-10, "FAILS")])
def test_a_claim_holds_only_clear_of_the_noise(lead, word):
    def curves(level):
        return [[Point(1, level + noise, 0, 0, 0)] for noise in (-2, 0, 2)]

    ours, theirs = (Case("psm", "sarsa", features) for features in ("ifdd", "random"))
    assert [v.word for v in claims.judge({ours: curves(lead), theirs: curves(0)})] == [word]
