"""train, evaluate, compare and bench, and the mission file as they read it."""

import json
import subprocess
import sys

import pytest

from ifdd_ros import settings
from ifdd_ros.cli.main import main


@pytest.fixture
def cli(capsys):
    def run(*words):
        assert main([*map(str, words), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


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
        ("mission: !!python/object/apply:os.getpid []", "not valid YAML"),
        ("- 1", "not a mission file"),
        ("a: " + "[" * 5000, "nested deeper than 16"),
        pytest.param("#" * 300_000, "larger than the limit", id="large"),
        pytest.param(BOMB, "a0: unknown key", id="merges"),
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


def test_train_refuses_a_bad_destination_before_it_works(tmp_path, capsys):
    config = tmp_path / "m.yaml"
    config.write_text("mission: {uavs: 3}")
    for out, cause in (
        (tmp_path, "folder"),
        (config, "mission file"),
        (config / "p", "cannot write"),
    ):
        assert main(["train", str(config), "--out", str(out)]) == 2
        assert cause in capsys.readouterr().err
    assert config.read_text() == "mission: {uavs: 3}"
