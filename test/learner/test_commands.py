"""train, evaluate, compare and bench, and the mission file as they read it."""

import errno
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from ifdd_ros import settings
from ifdd_ros.cli.main import main
from ifdd_ros.experiments.train import Training
from ifdd_ros.policy import checkpoint

CONFIG = Path(__file__).parents[2] / "config"
QUICK = "--steps=20", "--set=learner.keep_best=false"


@pytest.mark.bulk
def test_train_then_evaluate_and_compare_agree(cli, tmp_path):
    out = tmp_path / "new" / "policy"
    trained = cli("train", "--steps", "5e3", "--seed", 3, "--out", out)
    assert (trained["steps"], trained["crashes"]) == (5000, 0)
    assert trained["validation_steps"] > 0
    scored, compared = (cli(command, out, "--episodes", 30) for command in ("evaluate", "compare"))
    assert scored.items() <= compared["policy"].items()
    returns = [compared[name]["mean_return"] for name in ("policy", "rule", "guard")]
    assert returns == sorted(returns, reverse=True)
    assert scored["mean_return"] == pytest.approx(
        20_000 * scored["coverage"] - scored["fuel_burnt"]
    )
    assert cli("train", "--resume", out, "--steps", 10, "--out", out)["steps"] == 10


@pytest.mark.bulk
@pytest.mark.parametrize("site", ["pst-site.yaml", "site.yaml"])
def test_after_training_a_server_needs_nothing_more_compiled(site, tmp_path):
    script = f"""
from ifdd_ros.cli.main import main
from ifdd_ros.explain.explainer import Explainer
from ifdd_ros.jit.backend import _entry_points
from ifdd_ros.policy import checkpoint, dispatcher, online
main(["train", {str(CONFIG / site)!r}, "--out=policy.npz", *{QUICK}])
made, trained = set(_entry_points), checkpoint.load("policy.npz")
if trained.settings.posts:
    dispatcher.Dispatcher(trained.settings, trained).close()
else:
    Explainer(online.OnlineLearner(trained.settings, trained).agent).compile()
assert set(_entry_points) == made
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path)


@pytest.mark.bulk
def test_compare_answers_what_if(cli, policy_file):
    def what_if(change):
        return cli(
            "compare", policy_file, "--episodes=10", "--set=learner.steps=2500", "--set", change
        )

    assert set(what_if("mission.uavs=3")) == {"retrained", "rule", "guard"}
    worse = what_if("mission.camera_failure=0.3")
    assert set(worse) == {"policy", "retrained", "rule", "guard"}
    assert worse["policy"]["mean_return"] < 10_000


@pytest.mark.bulk
def test_the_paper_preset_crashes_as_the_paper_does(cli, tmp_path):
    result = cli("train", "--preset=paper", "--steps=20000", "--out", tmp_path / "paper.npz")
    assert result["crashes"] > 500
    assert result["validation_steps"] == 0


@pytest.mark.bulk
def test_bench_times_the_learner(cli):
    result = cli("bench", "--steps=200", "--seconds=0", "--preset=paper")
    assert result["steps"] == 200
    assert 0 < result["call_p50_us"] <= result["call_p99_us"]


def test_help_imports_nothing_heavy():
    script = "import sys, atexit; atexit.register(lambda: print('numpy' in sys.modules));"
    script += "from ifdd_ros.cli.main import main; main(['train', '--help'])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("False\n")


BOMB = "a0: &a0 {k: 1}\n" + "".join(
    f"a{i + 1}: &a{i + 1} {{<<: [*a{i}, *a{i}]}}\n" for i in range(60)
)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("mission: {uav: 3}", "mission.uav: unknown key; did you mean uavs?"),
        ("mission: {uavs: three}", "mission.uavs: 'three' is not a number"),
        ("mission: {uavs: 2.5}", "mission.uavs: 2.5 is not a whole number"),
        ("mission: {uavs: 33}", "mission.uavs: 33 is outside 1 to 32"),
        ("mission: {uavs: [3]}", "mission.uavs: expected one value"),
        ("mission: {uavs: }", "mission.uavs: has no value"),
        ("mission:\n  motor_failure: 0,05", "use a decimal point"),
        ("mission: {motor_failure: .nan}", "mission.motor_failure"),
        ("mission: {rules: txt}", "did you mean text?"),
        ("mission:\n  uavs: 3\n  uavs: 4", "line 3: uavs is given twice"),
        ("mission:\n  uavs: 3\n  UAVs: 4", "uavs is given twice"),
        ("mission: {fuel: 3}", "mission.fuel: the target is out of reach"),
        ("mission: {relays: 4}", "mission.uavs: the target is out of reach"),
        ("mission:\n\tuavs: 3", "indent with spaces"),
        ("mission: 4", "mission: expected `key: value` entries"),
        ("mission: !!python/object/apply:os.getpid []", "remove the tag"),
        ("mission: {uavs: !!int 3}", "remove the tag !!int"),
        ("mission: &m {name: *m}", "limit of 20,000 values"),
        ("mission: {uavs: " + "9" * 5000 + "}", "limit of 4,096 characters"),
        ('control: {checkpoint: "a\\0b"}', "no character"),
        ('mission: {"\\e[2J": 1}', "mission.\\x1b[2J: unknown key"),
        ("- 1", "not a mission file"),
        ("a: " + "[" * 5000, "nested deeper than 16"),
        pytest.param("#" * 300_000, "larger than the limit", id="large"),
        pytest.param(BOMB, "limit of 20,000 values", id="merges"),
        ("mission: {uavs: 8}\nlearner: {afterstates: no}", "learner.afterstates"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_mission_file_exits_2_with_one_line(tmp_path, capsys, text, cause):
    (tmp_path / "m.yaml").write_text(text)
    assert main(["train", str(tmp_path / "m.yaml"), "--out", str(tmp_path / "p.npz")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_mission_file_as_people_type_it(tmp_path, encoding):
    text = "Mission:\r\n  Name: PSM\r\n  motor-failure: 1e-2\r\n\r\n  fuel: '012'\r\nlearner:\r\n"
    (tmp_path / "m.yaml").write_bytes((text + "  guard: OFF # ✓\r\n").encode(encoding))
    read = settings.load(tmp_path / "m.yaml", ["mission.cameras=2"])
    mission = read.mission
    assert (mission.uavs, mission.motor_failure, mission.fuel, mission.cameras) == (3, 0.01, 12, 2)
    assert read.learner.guard is False


def test_train_refuses_a_bad_destination_before_it_works(cli, tmp_path, monkeypatch):
    monkeypatch.delattr(Training, "__init__")
    monkeypatch.setenv("HOME", str(tmp_path))
    config, log = tmp_path / "m.yaml", tmp_path / "flight.csv"
    config.write_text("mission: {uavs: 3}")
    log.write_text("time,x")
    for out, cause in (
        (tmp_path, "is a folder"),
        ("~/m.yaml", "is an input"),
        (log, "is not a policy"),
        (config / "p", "Not a directory"),
        (os.devnull, "not a plain file"),
    ):
        assert cause in cli("train", config, f"--out={out}", code=2)
    assert (config.read_text(), log.read_text()) == ("mission: {uavs: 3}", "time,x")


def test_a_name_may_start_with_a_tilde(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "~site.yaml").write_text("mission: {episode_steps: 5}")
    cli("train", "~site.yaml", *QUICK, "--out=~old.npz")
    assert cli("evaluate", "~old.npz", "--episodes=1")["mean_steps"] == 5


def test_an_interrupted_run_is_kept_but_replaces_no_other(policy_file, monkeypatch):
    def advance(self, steps, report, advance=Training.advance):
        advance(self, 7)
        raise KeyboardInterrupt

    monkeypatch.setattr(Training, "advance", advance)
    before, stopped = policy_file.read_bytes(), policy_file.with_name("policy.interrupted.npz")
    assert main(["train", *QUICK, f"--out={policy_file}"]) == 130
    assert main(["train", f"--resume={stopped}", f"--out={stopped}"]) == 130
    assert checkpoint.load(stopped).notes.policy_steps == 14
    assert policy_file.read_bytes() == before


def test_a_disk_that_fills_during_training_loses_nothing(cli, tmp_path, monkeypatch):
    def full_once(_):
        monkeypatch.setattr(os, "fsync", lambda _: None)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_once)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    error = cli("train", *QUICK, "--out", tmp_path / "full" / "p.npz", code=2)
    assert "No space left" in error
    assert checkpoint.load(error.split()[-2]).notes.policy_steps == 20


@pytest.mark.bulk
def test_weights_that_diverge_are_never_saved_as_a_policy(cli, policy_file, tmp_path):
    wild = [f"--set=learner.{change}" for change in ("alpha0=10", "n0=1e9", "beta=100")]
    words, before = ("train", *wild, "--steps=2000", "--out", policy_file), policy_file.read_bytes()
    assert "diverged" in cli(*words, "--set=learner.keep_best=false", code=2)
    assert policy_file.read_bytes() == before
    result = cli(*words, "--resume", policy_file)
    assert (result["diverged"], result["policy_steps"]) == (True, 20_000)


def test_what_a_policy_cannot_take_is_refused(cli, policy_file):
    assert "2 or more" in cli("compare", policy_file, "--episodes=1", code=2)
    resume = "--resume", policy_file, "--out", policy_file
    assert "--preset" in cli("train", *resume, "--preset=paper", code=2)


def test_closed_standard_streams_are_no_fault(policy_file, monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    assert (
        main(["evaluate", str(policy_file), "--episodes=1", "--set=mission.episode_steps=3"]) == 0
    )
